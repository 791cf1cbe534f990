/* Telling a function's local variables apart, which the compiler joins into one "depot".
 *
 * It takes each one's address as `add.u64 r, %SP, offset`, and never folds an index into that. Each
 * such address gets a tag in its high bits, which then says what a pointer was derived from. */
#include "sim/decode/decoder.h"

#include <stdlib.h>

static ptx_operand *offset_taken(const ptx_instruction *text) {
    ptx_operand *x = text->operands;
    bool takes = text->operand_count == 3 && strcmp(text->opcode, "add.u64") == 0 &&
                 x[1].kind == PTX_REGISTER && x[2].kind == PTX_INTEGER &&
                 (strcmp(x[1].name, "%SP") == 0 || strcmp(x[1].name, "%SPL") == 0);
    return takes ? &x[2] : NULL;
}

static const ptx_variable *find_depot(const ptx_body *body) {
    const ptx_variable *v = body->variables;
    while (v && !(v->space == PTX_LOCAL && sim_is_depot(v->name)))
        v = v->next;
    return v && v->size <= SIM_STACK_BYTES ? v : NULL;
}

static int by_value(const void *a, const void *b) {
    const ptx_operand *x = *(ptx_operand *const *)a;
    const ptx_operand *y = *(ptx_operand *const *)b;
    return (x->value > y->value) - (x->value < y->value);
}

/* It reaches to the next one, unless -G gave its size. Variables that never live together may share
 * a place. */
static sim_object describe(const ptx_declared *list, uint64_t offset, uint64_t next) {
    const ptx_declared *largest = NULL;
    int sharers = 0;
    for (; list; list = list->next) {
        if (list->offset == offset && list->size && list->size <= next - offset) {
            largest = largest && largest->size >= list->size ? largest : list;
            sharers++;
        }
    }
    return (sim_object){(uint32_t)offset, (uint32_t)(sharers == 1 ? largest->size : next - offset),
                        .declared = largest};
}

void sim_find_objects(sim_decoder *d) {
    const ptx_variable *depot = find_depot(&d->body);
    if (!depot)
        return;
    const ptx_debug *debug = sim_debug_of(d->linker->kernel->program, d->symbol->module);
    ptx_operand **taken = sim_borrow(d, (d->body.instruction_count + 1) * sizeof *taken);
    sim_code *code = d->code;
    size_t count = 0;
    for (uint32_t k = 0; k < d->body.instruction_count; k++)
        if ((taken[count] = offset_taken(&d->body.instructions[k])))
            count += taken[count]->value < depot->size;
    qsort(taken, count, sizeof *taken, by_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t offset = taken[first]->value;
        uint32_t tag = d->linker->object_count++ % SIM_TAGS + 1;
        for (; end < count && taken[end]->value == offset; end++)
            taken[end]->value += (uint64_t)tag << SIM_TAG_SHIFT;
        code->objects = sim_need(d->linker, gs_grow(&d->linker->kernel->arena, code->objects,
                                                    code->object_count, sizeof *code->objects));
        sim_object *added = &code->objects[code->object_count++];
        *added = describe(gs_dict_get(&debug->declared, depot->name), offset,
                          end < count ? taken[end]->value : depot->size);
        added->address += d->addresses[depot->index];
        added->tag = tag;
    }
}
