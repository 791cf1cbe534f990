/* Moves between registers, and between the addresses of a space and generic addresses. */
#include "sim/isa/move.h"
#include "sim/decode/decoder.h"
#include "sim/fast/rows.h"
#include "sim/isa/integer.h"

enum { MOST_MOVED_BYTES = 16 };

/* Packs, unpacks or copies a vector. It joins the sources into one value of up to 128 bits, with
 * the first at the bottom, and cuts that into the results. */
static void regroup(sim_warp *w, const sim_instruction *i, uint32_t mask) {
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

/* The next two are short cuts for the commonest regroupings, between 64 bits and two words. */

static void split_into_words(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint64_t *whole = sim_row(w, i->sources[0]);
    uint32_t low[SIM_LANES];
    uint32_t high[SIM_LANES];
    SIM_ALL(lane) {
        low[lane] = (uint32_t)whole[lane];
        high[lane] = (uint32_t)(whole[lane] >> 32);
    }
    sim_write_32(sim_row(w, i->results[0]), low, mask);
    sim_write_32(sim_row(w, i->results[1]), high, mask);
}

static void join_words(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint32_t *low = sim_row(w, i->sources[0]);
    const uint32_t *high = sim_row(w, i->sources[1]);
    uint64_t whole[SIM_LANES];
    SIM_ALL(lane)
        whole[lane] = (uint64_t)high[lane] << 32 | low[lane];
    sim_write_64(sim_row(w, i->results[0]), whole, mask);
}

/* Whether the operands are 64 bits in all, in parts of `size` bytes that fill their rows. */
static bool is_64_bits_in(int size, const sim_operand *operands, int count) {
    for (int k = 0; k < count; k++)
        if (operands[k].width != size || ptx_types[operands[k].type].size != size)
            return false;
    return count * size == 8;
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
    if (i->result_count == 1 && i->source_count == 1)
        return;
    i->run = regroup;
    if (is_64_bits_in(4, i->results, i->result_count) &&
        is_64_bits_in(8, i->sources, i->source_count))
        i->run = split_into_words;
    if (is_64_bits_in(8, i->results, i->result_count) &&
        is_64_bits_in(4, i->sources, i->source_count))
        i->run = join_words;
}

/* cvta adds the generic address at which the space starts, and cvta.to subtracts it. That number
 * becomes the second source of an addition. */
static void add_window(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const uint64_t window = sim_window(i->space);
    (void)text;
    sim_append(d, i, sim_constant(d, sim_has(i, MOD_to) ? 0 - window : window, PTX_U64), SIM_SOURCE);
}

/* Constant memory has no window of its own, so the address's allocation is looked up. */
static bool is_in_space(gsim_device *device, uint64_t address, ptx_space space) {
    const uint64_t window = sim_window_of(address);
    if (space == PTX_GLOBAL)
        return window != SIM_SHARED_WINDOW && window != SIM_LOCAL_WINDOW;
    if (space != PTX_CONST)
        return window == sim_window(space);
    sim_allocation *found = sim_allocation_at(device, address);
    const bool is_constant = found && found->is_constant;
    sim_allocation_release(found);
    return is_constant;
}

/* isspacep */
static void test_space(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t addresses[SIM_LANES];
    uint32_t inside = 0;
    sim_get(w, i->sources[0], addresses);
    SIM_EACH_LANE(lane, mask)
        if (is_in_space(sim_device_of(w), addresses[lane], i->space))
            inside |= 1U << lane;
    sim_set_predicate(w, i->results[0], inside, mask);
}

#define SPACES "(global const shared shared::cta local param param::entry)"
#define VALUES SIM_BITS " " SIM_INTS " f32 f64"

const sim_form sim_move_forms[] = {
    SIM_FORM(OP_MOV, "mov", VALUES, "[v2 v4]", NULL, .lane = sim_copy_source, .decode = decode_move),
    SIM_FORM(OP_MOV, "mov", "pred b128", "", NULL, .lane = sim_copy_source, .decode = decode_move),
    SIM_FORM(OP_CVTA, "cvta", "u64", "[to] " SPACES, "T = T", .lane = sim_add,
             .decode = add_window),
    SIM_FORM(OP_OTHER, "isspacep", "", SPACES, "pred = u64", .run = test_space),
    {0}};
