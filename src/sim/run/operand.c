/* Reads and writes operands of any width, as 64-bit values. This is the general path. The
 * whole-warp handlers in fast/ use the rows of registers directly. */
#include "sim/state.h"

void sim_get(const sim_warp *w, sim_operand from, uint64_t values[SIM_LANES]) {
    if (from.width == SIM_PREDICATE_WIDTH) {
        uint32_t bits = sim_predicate(w, from);
        for (int lane = 0; lane < SIM_LANES; lane++)
            values[lane] = bits >> lane & 1;
        return;
    }
    const uint32_t *narrow = sim_row(w, from);
    int bits = 8 * ptx_types[from.type].size;
    uint64_t kept = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    uint64_t sign = ptx_types[from.type].kind == PTX_KIND_SIGNED ? kept / 2 + 1 : 0;
    if (from.width == 8)
        memcpy(values, narrow, SIM_LANES * sizeof *values);
    else
        for (int lane = 0; lane < SIM_LANES; lane++)
            values[lane] = narrow[lane];
    for (int lane = 0; lane < SIM_LANES; lane++)
        values[lane] = ((values[lane] & kept) ^ sign) - sign;
}

uint64_t sim_get_lane(const sim_warp *w, sim_operand from, uint32_t lane) {
    if (from.width == SIM_PREDICATE_WIDTH)
        return sim_predicate(w, from) >> lane & 1;
    const void *row = sim_row(w, from);
    return sim_extend(
        from.width == 8 ? ((const uint64_t *)row)[lane] : ((const uint32_t *)row)[lane], from.type);
}

uint64_t sim_address_in_lane(const sim_warp *w, const sim_instruction *i, sim_address address,
                             uint32_t lane) {
    const uint64_t window = sim_window(address.space);
    const uint64_t in_space = sim_get_lane(w, i->sources[address.source], lane) + address.offset;
    return window ? window + (uint32_t)in_space : in_space;
}

void sim_put(const sim_warp *w, sim_operand to, const uint64_t values[SIM_LANES], uint32_t mask) {
    if (to.width == SIM_PREDICATE_WIDTH) {
        uint32_t bits = 0;
        SIM_EACH_LANE(lane, mask)
            bits |= (uint32_t)(values[lane] & 1) << lane;
        sim_set_predicate(w, to, bits, mask);
        return;
    }
    void *row = sim_row(w, to);
    uint64_t kept = sim_extend(UINT64_MAX, to.type);
    uint64_t sign = 0;
    if (ptx_types[to.type].kind == PTX_KIND_SIGNED) {
        sign = (uint64_t)1 << (8 * ptx_types[to.type].size - 1);
        kept = 2 * sign - 1;
    }
    if (mask == SIM_ALL_LANES && to.width == 4)
        for (int lane = 0; lane < SIM_LANES; lane++)
            ((uint32_t *)row)[lane] = (uint32_t)(((values[lane] & kept) ^ sign) - sign);
    else if (to.width == 4)
        SIM_EACH_LANE(lane, mask)
            ((uint32_t *)row)[lane] = (uint32_t)(((values[lane] & kept) ^ sign) - sign);
    else
        SIM_EACH_LANE(lane, mask)
            ((uint64_t *)row)[lane] = ((values[lane] & kept) ^ sign) - sign;
}
