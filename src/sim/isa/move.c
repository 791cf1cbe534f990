/* mov, which copies a value, packs several into one, or unpacks one into several. */
#include "sim/isa/move.h"
#include "sim/decode/decoder.h"
#include "sim/fast/rows.h"

enum { MOST_MOVED_BYTES = 16 };

void sim_regroup(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t joined[MOST_MOVED_BYTES / sizeof(uint64_t)][SIM_LANES] = {{0}};
    uint64_t part[SIM_LANES];
    const int source_bits = sim_bits(i->sources[0].type);
    const int result_bits = sim_bits(i->results[0].type);
    for (int k = 0; k < i->source_count; k++) {
        const int position = k * source_bits;
        sim_get(w, i->sources[k], part);
        SIM_ALL(lane)
            joined[position / 64][lane] |= (part[lane] & sim_ones(source_bits)) << position % 64;
    }
    for (int k = 0; k < i->result_count; k++) {
        const int position = k * result_bits;
        SIM_ALL(lane)
            part[lane] = joined[position / 64][lane] >> position % 64;
        sim_put(w, i->results[k], part, mask);
    }
}

/* Reads one side of a mov without .v2 or .v4. A vector there holds the parts of the value. */
static void add_parts(sim_decoder *d, sim_instruction *i, const ptx_operand *text, sim_side side) {
    if (text->kind != PTX_VECTOR) {
        sim_decode_operand(d, i, text, i->type, side);
        return;
    }
    const uint32_t size = ptx_types[i->type].size;
    const bool is_vector_length = text->count == 1 || text->count == 2 || text->count == 4;
    if (!is_vector_length || size < text->count || i->type == PTX_PRED)
        sim_refuse(d, "cannot cut its value into %u parts", text->count);
    const ptx_type part = ptx_type_of(PTX_KIND_BITS, (int)(size / text->count));
    sim_decode_vector(d, i, text, part, text->count, side);
}

static void decode_move(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const uint32_t length = sim_vector_length(i);
    if (text->operand_count != 2)
        sim_refuse(d, "needs two operands");
    if (length * ptx_types[i->type].size > MOST_MOVED_BYTES)
        sim_refuse(d, "moves more than %d bytes", MOST_MOVED_BYTES);
    if (length > 1) {
        sim_decode_vector(d, i, &text->operands[0], i->type, length, SIM_RESULT);
        sim_decode_vector(d, i, &text->operands[1], i->type, length, SIM_SOURCE);
    } else {
        add_parts(d, i, &text->operands[0], SIM_RESULT);
        add_parts(d, i, &text->operands[1], SIM_SOURCE);
    }
    if (i->result_count > 1 || i->source_count > 1)
        i->run = sim_regroup;
}

#define VALUES SIM_BITS " " SIM_INTS " f32 f64"

const sim_form sim_move_forms[] = {
    SIM_FORM(OP_MOV, "mov", VALUES, "[v2 v4]", NULL, .lane = sim_copy_source,
             .decode = decode_move),
    SIM_FORM(OP_MOV, "mov", "pred b128", "", NULL, .lane = sim_copy_source, .decode = decode_move),
    {0}};
