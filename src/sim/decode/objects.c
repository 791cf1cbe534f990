/* Tells a function's local variables apart.
 *
 * The compiler joins them all into one PTX variable, the "depot", so an overrun from one into the
 * next would go unseen. But it takes each one's address as `add.u64 r, %SP, offset`, and never
 * folds an index into that offset. So each distinct offset starts an *object*. This step adds the
 * object's tag to the high bits of the offset, and any pointer that is derived from it keeps the
 * tag. */
#include "sim/decode/decoder.h"

#include <stdlib.h>

/* The offset, if the instruction takes the address of a local variable; otherwise NULL. */
static ptx_operand *offset_taken(sim_decoder *d, const ptx_instruction *text) {
    ptx_operand *operands = text->operands;
    if (text->operand_count != 3 || operands[1].kind != PTX_REGISTER ||
        operands[2].kind != PTX_INTEGER)
        return NULL;
    const char *base = operands[1].name;
    if (strcmp(base, "%SP") != 0 && strcmp(base, "%SPL") != 0)
        return NULL;
    const sim_instruction *i = &sim_look_up_opcode(d, text->opcode)->blank;
    return i->op == OP_ADD && i->type == PTX_U64 && !sim_has(i, MOD_cc) ? &operands[2] : NULL;
}

static const ptx_variable *find_depot(const ptx_body *body) {
    for (const ptx_variable *v = body->variables; v; v = v->next)
        if (v->space == PTX_LOCAL && sim_is_depot(v->name))
            return v->size <= SIM_STACK_BYTES ? v : NULL;
    return NULL;
}

static int by_value(const void *a, const void *b) {
    const ptx_operand *x = *(ptx_operand *const *)a;
    const ptx_operand *y = *(ptx_operand *const *)b;
    return (x->value > y->value) - (x->value < y->value);
}

/* The object at that offset in the depot. It fills the room up to the next one, unless -G declares
 * exactly one variable there. There may be several, if they are never live together. */
static sim_object describe(const ptx_declared *declared, uint64_t offset, uint64_t room) {
    const ptx_declared *largest = NULL;
    int count = 0;
    for (const ptx_declared *v = declared; v; v = v->next) {
        if (v->offset != offset || !v->size || v->size > room)
            continue;
        if (!largest || v->size > largest->size)
            largest = v;
        count++;
    }
    return (sim_object){.address = (uint32_t)offset,
                        .size = (uint32_t)(count == 1 ? largest->size : room),
                        .declared = largest};
}

void sim_find_objects(sim_decoder *d) {
    const ptx_variable *depot = find_depot(&d->body);
    if (!depot)
        return;
    ptx_operand **offsets = sim_borrow(d, (d->body.instruction_count + 1) * sizeof *offsets);
    size_t count = 0;
    for (uint32_t k = 0; k < d->body.instruction_count; k++) {
        ptx_operand *offset = offset_taken(d, &d->body.instructions[k]);
        if (offset && offset->value < depot->size)
            offsets[count++] = offset;
    }
    qsort(offsets, count, sizeof *offsets, by_value);

    gsim_kernel *kernel = d->linker->kernel;
    const ptx_debug *debug = sim_debug_of(kernel->program, d->symbol->module);
    const ptx_declared *declared = gs_dict_get(&debug->declared, depot->name);
    sim_code *code = d->code;
    for (size_t next = 0; next < count;) {
        const uint64_t offset = offsets[next]->value;
        const uint32_t tag = d->linker->object_count++ % SIM_TAGS + 1;
        for (; next < count && offsets[next]->value == offset; next++)
            offsets[next]->value += (uint64_t)tag << SIM_TAG_SHIFT;
        const uint64_t end = next < count ? offsets[next]->value : depot->size;
        sim_object object = describe(declared, offset, end - offset);
        object.address += d->addresses[depot->index];
        object.tag = tag;
        code->objects = sim_need(
            d->linker, gs_grow(&kernel->arena, code->objects, code->object_count, sizeof object));
        code->objects[code->object_count++] = object;
    }
}
