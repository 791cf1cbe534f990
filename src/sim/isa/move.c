/* Moves between registers, and between the spaces' addresses. */
#include "sim/decode/decoder.h"
#include "sim/fast/rows.h"

static uint64_t copy(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0];
}

/* Joins the sources into one value of up to 128 bits, and cuts that into the results. */
static void regroup(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    uint64_t words[2][SIM_LANES] = {{0}};
    uint64_t part[SIM_LANES];
    int from = sim_bits(i->sources[0].type);
    int to = sim_bits(i->results[0].type);
    for (int k = 0; k < i->source_count; k++) {
        sim_get(w, i->sources[k], part);
        for (int lane = 0; lane < SIM_LANES; lane++)
            words[k * from / 64][lane] |= part[lane] << k * from % 64;
    }
    for (int k = 0; k < i->result_count; k++) {
        for (int lane = 0; lane < SIM_LANES; lane++)
            part[lane] = words[k * to / 64][lane] >> k * to % 64;
        sim_put(w, i->results[k], part, mask);
    }
}

static void split_double(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint64_t *whole = sim_row(w, i->sources[0]);
    uint32_t low[SIM_LANES], high[SIM_LANES];
    SIM_ALL(lane) {
        low[lane] = (uint32_t)whole[lane];
        high[lane] = (uint32_t)(whole[lane] >> 32);
    }
    sim_write_32(sim_row(w, i->results[0]), low, mask);
    sim_write_32(sim_row(w, i->results[1]), high, mask);
}

static void join_double(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const uint32_t *low = sim_row(w, i->sources[0]);
    const uint32_t *high = sim_row(w, i->sources[1]);
    uint64_t whole[SIM_LANES];
    SIM_ALL(lane)
        whole[lane] = (uint64_t)high[lane] << 32 | low[lane];
    sim_write_64(sim_row(w, i->results[0]), whole, mask);
}

static bool has_widths(const sim_operand *two, int first, int second) {
    return two[0].width == first && two[1].width == second && !two[2].width;
}

static void add_side(sim_decoder *d, sim_instruction *i, const ptx_operand *text, bool is_result) {
    if (text->kind != PTX_VECTOR) {
        sim_add_operands(d, i, text, i->type, is_result);
        return;
    }
    int halvings = text->count == 4 ? 2 : text->count == 2;
    if (text->count != 1U << halvings || ptx_types[i->type].size < text->count ||
        i->type == PTX_PRED)
        sim_refuse(d, "cannot cut its value into %u parts", text->count);
    ptx_type part = PTX_B8 + __builtin_ctz(ptx_types[i->type].size) - halvings;
    for (uint32_t k = 0; k < text->count; k++)
        sim_add_operands(d, i, &text->items[k], part, is_result);
}

static void decode_move(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    static const sim_form regrouping = {"mov"};
    if (text->operand_count != 2)
        sim_refuse(d, "needs two operands");
    add_side(d, i, &text->operands[0], true);
    add_side(d, i, &text->operands[1], false);
    if (i->result_count + i->source_count > 2) {
        i->form = &regrouping;
        i->run = regroup;
    }
    if (ptx_types[i->type].size == 8 && has_widths(i->results, 4, 4) &&
        has_widths(i->sources, 8, 0))
        i->run = split_double;
    if (ptx_types[i->type].size == 8 && has_widths(i->results, 8, 0) &&
        has_widths(i->sources, 4, 4))
        i->run = join_double;
}

static uint64_t shift_address(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0] + x[1];
}

static void add_window(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    uint64_t window = sim_window(i->space);
    (void)text;
    i->sources[i->source_count++] =
        sim_constant(d, sim_has(i, MOD_to) ? 0 - window : window, PTX_U64);
}

static uint64_t is_in_space(const sim_instruction *i, const uint64_t *x) {
    uint64_t window = x[0] >> 32 << 32;
    if (i->space == PTX_GLOBAL)
        return window != SIM_SHARED_WINDOW && window != SIM_LOCAL_WINDOW;
    if (i->space != PTX_CONST)
        return window == sim_window(i->space);
    sim_allocation *found = sim_allocation_at(gsim_process_device(), x[0]);
    bool is_constant = found && found->is_constant;
    sim_allocation_release(found);
    return is_constant;
}

#define SPACES "(global const shared shared::cta local param param::entry)"

const sim_form sim_move_forms[] = {
    {"mov", "pred " SIM_BITS " b128 " SIM_INTS " f32 f64", "", NULL, copy, .decode = decode_move},
    {"cvta", "u64", "[to] " SPACES, "T=T", shift_address, .decode = add_window},
    {"isspacep", "", SPACES, "P=L", is_in_space},
    {0}};
