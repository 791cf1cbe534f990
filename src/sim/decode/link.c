/* Decoding a kernel with every function that it may call, and placing its shared variables. */
#include "base/integer.h"
#include "sim/decode/decoder.h"
#include "sim/run/builtin.h"

enum { BANK_ROW = 128, MAX_SHARED_ALIGNMENT = 1024, SLOT_MIDDLE = 1 << (SIM_SLOT_BITS - 1) };

void *sim_need(sim_linker *linker, const void *allocated) {
    if (!allocated)
        longjmp(linker->out_of_memory, 1);
    return (void *)allocated;
}

void *sim_keep(sim_decoder *d, size_t bytes) {
    return sim_need(d->linker, gs_arena_alloc(&d->linker->kernel->arena, bytes));
}

void *sim_borrow(sim_decoder *d, size_t bytes) {
    return sim_need(d->linker, gs_arena_alloc(&d->scratch, bytes));
}

const sim_code *sim_reach_function(sim_linker *linker, const sim_symbol *symbol) {
    const ptx_function *function = symbol->function;
    const sim_code **known = &linker->kernel->code.functions[symbol->index];
    const sim_builtin *builtin = function->body ? NULL : sim_builtin_named(function->name);
    if (*known || (!function->body && !builtin))
        return *known;
    sim_code *code = sim_need(linker, gs_arena_alloc(&linker->kernel->arena, sizeof *code));
    *code = (sim_code){function->name, builtin, symbol->module};
    if (function->body)
        linker->pending[linker->pending_count++] = symbol;
    return *known = code;
}

static void add_slot(sim_linker *linker, sim_variable variable) {
    sim_kernel_code *code = &linker->kernel->code;
    code->shared = sim_need(
        linker, gs_grow(&linker->kernel->arena, code->shared, code->slot_count, sizeof variable));
    variable.address += code->slot_count << SIM_SLOT_BITS | SLOT_MIDDLE;
    code->shared[code->slot_count++] = variable;
}

uint32_t sim_shared_address(sim_decoder *d, const ptx_variable *v, const void *owner) {
    sim_linker *linker = d->linker;
    sim_kernel_code *code = &linker->kernel->code;
    const char *name = sim_need(linker, gs_format(&linker->kernel->arena, "%s", v->name));
    const ptx_declared *declared =
        gs_dict_get(&sim_debug_of(linker->kernel->program, d->symbol->module)->declared, name);
    if (!v->size) {
        code->shared[SIM_DYNAMIC_SLOT].name = name;
        return code->shared[SIM_DYNAMIC_SLOT].address;
    }
    uint64_t tag = (uintptr_t)owner + v->index;
    uintptr_t slot = (uintptr_t)gs_dict_find(&linker->shared, name, strlen(name), tag);
    if (slot)
        return code->shared[slot].address;
    int64_t storage = gs_round_up(code->shared_bytes, v->alignment);
    if (storage + v->size > SIM_STATIC_SHARED || v->alignment > MAX_SHARED_ALIGNMENT)
        sim_refuse(d,
                   "uses %s, which takes the kernel past the limit of %d bytes of static shared "
                   "memory",
                   v->name, SIM_STATIC_SHARED);
    if (code->slot_count == SIM_SHARED_SLOTS)
        sim_refuse(d, "uses more shared variables than the limit of %d", SIM_SHARED_SLOTS - 2);
    slot = code->slot_count;
    add_slot(linker, (sim_variable){name, (uint32_t)storage, (uint32_t)v->size, (uint32_t)storage,
                                    declared});
    code->shared_bytes = (uint32_t)(storage + v->size);
    gs_dict_set(&linker->shared, name, strlen(name), tag, (void *)slot);
    return code->shared[slot].address;
}

static void mark_taken(const sim_module *module, const char *name) {
    sim_symbol *symbol = gs_dict_get(&module->symbols, name);
    if (symbol && symbol->function && !symbol->function->is_entry)
        symbol->is_address_taken = true;
}

/* Any kernel may have stored a pointer that this one calls, so the whole program is read. */
static void scan_program(sim_linker *linker, gsim_program *program) {
    for (const sim_symbol *each = program->symbols; each; each = each->next) {
        gs_arena scratch = {0};
        ptx_body body = {0};
        for (const ptx_relocation *r = each->variable ? each->variable->relocations : NULL; r;
             r = r->next)
            mark_taken(each->module, r->symbol);
        bool is_read = !each->function || !each->function->body ||
                       ptx_parse_body(&scratch, each->function, &body) == GS_OK;
        for (uint32_t k = 0; is_read && k < body.instruction_count; k++) {
            const ptx_instruction *text = &body.instructions[k];
            for (uint32_t j = 0; strncmp(text->opcode, "call", 4) != 0 && j < text->operand_count;
                 j++)
                if (text->operands[j].kind == PTX_NAME)
                    mark_taken(each->module, text->operands[j].name);
        }
        gs_arena_free(&scratch);
        sim_need(linker, is_read ? program : NULL);
    }
    program->is_scanned = true;
}

static void decode_pending(sim_linker *linker, sim_decoder *d, size_t first) {
    for (size_t k = first; k < linker->pending_count; k++) {
        const sim_symbol *symbol = linker->pending[k];
        *d = (sim_decoder){linker, symbol,
                           (sim_code *)linker->kernel->code.functions[symbol->index]};
        sim_decode_function(d);
        gs_arena_free(&d->scratch);
    }
}

static int decode_all(sim_linker *linker, sim_decoder *d) {
    gsim_kernel *kernel = linker->kernel;
    gsim_program *program = kernel->program;
    if (setjmp(linker->out_of_memory))
        return sim_fail_memory();
    size_t table_bytes = program->function_count * sizeof(void *);
    kernel->code = (sim_kernel_code){0};
    kernel->code.functions = sim_need(linker, gs_arena_alloc(&kernel->arena, table_bytes));
    linker->pending = sim_need(linker, gs_arena_alloc(&linker->scratch, table_bytes));
    add_slot(linker, (sim_variable){0});
    add_slot(linker, (sim_variable){0});
    kernel->code.entry = sim_reach_function(linker, kernel->symbol);
    decode_pending(linker, d, 0);

    size_t named = linker->pending_count;
    linker->is_direct = false;
    if (linker->calls_pointers && !program->is_scanned)
        scan_program(linker, program);
    for (uint32_t k = 0; linker->calls_pointers && k < program->function_count; k++)
        if (program->functions[k]->is_address_taken)
            sim_reach_function(linker, program->functions[k]);
    decode_pending(linker, d, named);
    kernel->code.shared[SIM_DYNAMIC_SLOT].storage =
        (uint32_t)gs_round_up(kernel->code.shared_bytes, BANK_ROW);
    return kernel->arena.failed || linker->scratch.failed ? sim_fail_memory() : GSIM_OK;
}

int sim_decode(gsim_kernel *kernel) {
    sim_linker linker = {kernel, .forms = {&linker.scratch}, {&linker.scratch}, .is_direct = true};
    sim_decoder decoder = {0};
    int result = decode_all(&linker, &decoder);
    gs_arena_free(&decoder.scratch);
    gs_arena_free(&linker.scratch);
    return result;
}
