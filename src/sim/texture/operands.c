/* Reading the operands that the instructions for textures and surfaces have in common. */
#include "sim/decode/decoder.h"
#include "sim/texture/texture.h"

enum { PADDED_LENGTH = 4, WIDEST_ORDER = 3 };

sim_geometry sim_decode_geometry(sim_decoder *d) {
    static const struct {
        const char *word;
        sim_geometry geometry;
    } geometries[] = {{"1d", {.axes = 1}},
                      {"2d", {.axes = 2}},
                      {"3d", {.axes = 3}},
                      {"a1d", {.axes = 1, .has_layer = true}},
                      {"a2d", {.axes = 2, .has_layer = true}},
                      {"cube", {.axes = 3, .is_cube = true}},
                      {"acube", {.axes = 3, .has_layer = true, .is_cube = true}}};
    for (size_t k = 0; k < GS_LENGTH(geometries); k++)
        if (sim_find_word(d, geometries[k].word))
            return geometries[k].geometry;
    sim_refuse(d, "is not supported: the simulator has no multisample textures");
}

void sim_decode_handle(sim_decoder *d, sim_instruction *i, const ptx_operand *text) {
    if (text->kind != PTX_ADDRESS || text->count == 0)
        sim_refuse(d, "needs a texture or a surface in square brackets");
    if (text->count > 2)
        sim_refuse(d, "is not supported: the simulator has no samplers apart from textures");
    if (text->items[0].kind == PTX_VARIABLE)
        sim_refuse(d, "is not supported with a reference that is a parameter");
    sim_decode_operand(d, i, &text->items[0], PTX_U64, SIM_SOURCE);
}

/* The elements of a vector of at least `count`. A scalar counts as a vector of one. */
static const ptx_operand *elements_of(sim_decoder *d, const ptx_operand *text, uint32_t count) {
    if (text->kind != PTX_VECTOR && count == 1)
        return text;
    if (text->kind != PTX_VECTOR || text->count < count || text->count > PADDED_LENGTH)
        sim_refuse(d, "needs a vector of %u", count == 3 ? PADDED_LENGTH : count);
    return text->items;
}

void sim_decode_padded(sim_decoder *d, sim_instruction *i, const ptx_operand *text, ptx_type type,
                       uint32_t count) {
    const ptx_operand *elements = elements_of(d, text, count);
    for (uint32_t k = 0; k < count; k++)
        sim_decode_operand(d, i, &elements[k], type, SIM_SOURCE);
}

void sim_decode_place(sim_decoder *d, sim_instruction *i, const ptx_operand *text,
                      sim_geometry geometry, ptx_type type) {
    sim_decode_handle(d, i, text);
    if (text->count != 2)
        sim_refuse(d, "needs coordinates after its handle");
    const uint32_t count = geometry.has_layer + geometry.axes;
    const ptx_operand *elements = elements_of(d, &text->items[1], count);
    for (uint32_t k = 0; k < count; k++)
        sim_decode_operand(d, i, &elements[k], k < geometry.has_layer ? PTX_U32 : type, SIM_SOURCE);
}

sim_instruction sim_companion(const sim_instruction *i, sim_operation op, sim_handler *run) {
    sim_instruction companion = {.run = run,
                                 .op = op,
                                 .access = sim_operation_traits[op].access,
                                 .guard = i->guard,
                                 .detail = i->detail,
                                 .types = i->types,
                                 .form = i->form,
                                 .opcode = i->opcode};
    sim_give(&companion, MOD_IMPLIED);
    return companion;
}

int sim_size_access(sim_instruction *i, int order) {
    static const ptx_type types[SIM_TEXEL_SIZES] = {PTX_B8, PTX_B16, PTX_B32, PTX_B64, PTX_B64};
    i->space = PTX_GLOBAL;
    i->size = (uint8_t)(1 << order);
    i->type = types[order];
    return order > WIDEST_ORDER ? 2 : 1;
}
