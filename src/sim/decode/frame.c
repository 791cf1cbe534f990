/* Lays out a function's stack frame, which each thread has in its local memory.
 *
 * The frame starts with the function's results, its parameters and its local variables. A gap on
 * each side of a local variable makes an overrun miss its neighbours. The .param variables that the
 * function passes to others follow. Each is declared in braces around its call, and those of
 * sibling braces share their bytes. Last comes the area through which call.c passes registers.
 *
 * A kernel's own parameters are not in the frame, but with the launch. */
#include "base/integer.h"
#include "sim/decode/decoder.h"

enum { LOCAL_GAP = 64, WORD_BYTES = 4 };

/* Puts the variable after `*end`, which it moves on, and returns its address. Sizes stop growing
 * once they are past the stack's, so that the function is refused when it is entered. */
static uint32_t reserve(uint32_t *end, const ptx_variable *v) {
    const int64_t gap = v->space == PTX_LOCAL ? LOCAL_GAP : 0;
    const int64_t start = gs_round_up(*end + gap, gs_larger(v->alignment, WORD_BYTES));
    const int64_t after = gs_round_up(start + (int64_t)v->size + gap, WORD_BYTES);
    *end = (uint32_t)gs_smaller(after, 2 * SIM_STACK_BYTES);
    return (uint32_t)start;
}

static bool is_kernel_parameter(const sim_decoder *d, const ptx_variable *v) {
    return v->space == PTX_PARAM && v->scope == 0 && d->symbol->function->is_entry;
}

/* Whether the function declares the variable to pass it to another. */
static bool is_argument(const ptx_variable *v) {
    return v->space == PTX_PARAM && v->scope != 0;
}

/* The only registers among a body's variables are its results and parameters. */
static bool is_in_frame(const sim_decoder *d, const ptx_variable *v) {
    return v->space == PTX_LOCAL || v->space == PTX_REG ||
           (v->space == PTX_PARAM && !is_kernel_parameter(d, v));
}

static uint32_t count_variables(const ptx_variable *list) {
    uint32_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

/* Records a variable for the scheduler and for observers. */
static void describe(sim_decoder *d, const ptx_variable *v) {
    sim_code *code = d->code;
    gs_arena *kept = &d->linker->kernel->arena;
    code->variables = sim_need(
        d->linker, gs_grow(kept, code->variables, code->variable_count, sizeof *code->variables));
    code->variables[code->variable_count++] =
        (sim_variable){.name = gs_format(kept, "%s", v->name),
                       .address = d->addresses[v->index],
                       .size = (uint32_t)gs_smaller((int64_t)v->size, UINT32_MAX)};
}

void sim_lay_out_frame(sim_decoder *d) {
    d->code->variables = sim_keep(d, sizeof *d->code->variables); /* so that it is never null */
    const ptx_body *body = &d->body;
    sim_code *code = d->code;
    d->addresses = sim_borrow(d, body->variable_count * sizeof *d->addresses);
    code->local_alignment = SIM_FRAME_ALIGNMENT;

    /* At first, an argument's address is from the start of its scope's part of the frame. All other
     * variables count as being in scope 0. */
    uint32_t *sizes = sim_borrow(d, body->scope_count * sizeof *sizes);
    for (const ptx_variable *v = body->variables; v; v = v->next) {
        if (is_kernel_parameter(d, v)) {
            d->addresses[v->index] = d->linker->kernel->info.parameters[v->index].offset;
        } else if (is_in_frame(d, v)) {
            d->addresses[v->index] = reserve(&sizes[is_argument(v) ? v->scope : 0], v);
            code->local_alignment = (uint32_t)gs_larger(code->local_alignment, v->alignment);
        }
    }

    /* A scope's part starts where that of the scope around it ends. */
    uint32_t *ends = sim_borrow(d, body->scope_count * sizeof *ends);
    for (uint32_t scope = 0; scope < body->scope_count; scope++) {
        const uint32_t start = scope ? ends[body->parents[scope]] : 0;
        ends[scope] = (uint32_t)gs_round_up(start + sizes[scope], SIM_FRAME_ALIGNMENT);
        code->local_bytes = (uint32_t)gs_larger(code->local_bytes, ends[scope]);
    }
    d->passing_area = code->local_bytes;

    for (const ptx_variable *v = body->variables; v; v = v->next) {
        if (is_argument(v))
            d->addresses[v->index] += ends[body->parents[v->scope]];
        else if (is_in_frame(d, v))
            describe(d, v);
    }
    if (!d->symbol->function->is_entry) {
        code->result_count = count_variables(d->symbol->function->results);
        code->parameter_count = count_variables(d->symbol->function->parameters);
    }
}
