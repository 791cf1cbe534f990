/* The vector code of lockstep/gather.c.
 *
 * A gather from a large array waits for memory most of the time, so this keeps the host's queue of
 * misses full. All bounds are tested first. Then each warp's elements are prefetched while the
 * previous warp's are read. Prefetching further ahead would only wait for room in the queue. */
#include "sim/fast/elements.h"
#include "sim/fast/handlers.h"

/* An element is read once, so the hint is for data of little locality. */
SIM_INLINE void prefetch_element(const char *element) {
    __builtin_prefetch(element, 0, 1);
}

/* ---- Locating ---- */

/* The first warp's elements can be on their way while the other warps are located. */
SIM_INLINE void prefetch_first_warp(const sim_gather *g) {
    SIM_ALL(lane)
        prefetch_element(g->region.bytes + g->offsets[lane]);
}

SIM_INLINE bool looks_regular(const uint64_t *addresses, uint64_t size) {
    const uint64_t step = addresses[1] - addresses[0];
    return (!step || step == size) &&
           addresses[SIM_LANES - 1] - addresses[0] == (SIM_LANES - 1) * step;
}

/* False if a lane of the mask is stray. */
SIM_INLINE bool find_offsets(const sim_gather *g, const uint64_t *restrict addresses, uint32_t mask,
                             uint32_t *restrict offsets) {
    const uint64_t sign_bit = (uint64_t)1 << 63;
    const uint64_t size = g->instruction->size;
    const uint64_t to_offset = g->instruction->offset - g->region.start;
    const uint64_t last_offset = (g->region.size & -size) - size;
    uint64_t all_bits = 0;
    SIM_ALL(lane) {
        uint64_t offset = addresses[lane] + to_offset;
        if (mask != SIM_ALL_LANES)
            offset &= (uint64_t)(int32_t)sim_lane_in(mask, lane);
        /* An offset outside the region sets the sign bit here, and a misaligned one a low bit. */
        all_bits |= offset | (last_offset - offset);
        offsets[lane] = (uint32_t)offset;
    }
    return !(all_bits & (sign_bit | (size - 1)));
}

static uint32_t locate(sim_gather *g, sim_rows addresses) {
    uint32_t *offsets = g->offsets;
    uint32_t located = 0;
    SIM_EACH_LANE(warp, g->warps) {
        const uint64_t *row = sim_row_of_warp(addresses, warp);
        if (looks_regular(row, g->instruction->size) ||
            !find_offsets(g, row, g->masks[warp], offsets))
            continue;
        if (!located)
            prefetch_first_warp(g);
        located |= 1U << warp;
        offsets += SIM_LANES;
    }
    return located;
}

/* False if a lane of the mask is not in the range. */
SIM_INLINE bool scale_indices(const uint32_t *restrict indices, sim_index_range range,
                              uint32_t mask, uint32_t *restrict offsets) {
    uint32_t furthest = 0;
    SIM_ALL(lane) {
        uint32_t place = indices[lane] - range.least;
        if (mask != SIM_ALL_LANES)
            place &= sim_lane_in(mask, lane);
        furthest = place > furthest ? place : furthest;
        offsets[lane] = range.least_offset + place * range.scale;
    }
    return furthest <= range.spread;
}

static bool locate_by_indices(sim_gather *g, sim_rows indices, sim_index_range range) {
    uint32_t *offsets = g->offsets;
    SIM_EACH_LANE(warp, g->warps) {
        if (!scale_indices(sim_row_of_warp(indices, warp), range, g->masks[warp], offsets))
            return false;
        if (offsets == g->offsets)
            prefetch_first_warp(g);
        offsets += SIM_LANES;
    }
    return true;
}

/* ---- Reading. `size` and `prefetches` are constants. ---- */

/* The offsets are volatile to keep the loop scalar. The compiler would otherwise move each out of a
 * vector, and its element into another. */
SIM_INLINE void read_warp(sim_values *to, const char *bytes, const volatile uint32_t *offsets,
                          bool prefetches, int size) {
#pragma GCC unroll 8
    SIM_ALL(lane) {
        if (prefetches)
            prefetch_element(bytes + offsets[lane + SIM_LANES]);
        sim_read_element(to, lane, bytes + offsets[lane], size);
    }
}

SIM_INLINE void read_warps(const sim_gather *g, uint32_t warps, int element, sim_rows rows,
                           int size) {
    const sim_operand result = g->instruction->results[element];
    const char *bytes = g->region.bytes + element * size;
    const uint32_t *offsets = g->offsets;
    SIM_EACH_LANE(warp, warps) {
        const uint32_t mask = g->masks[warp];
        const bool fills_row = mask == SIM_ALL_LANES && result.width == size;
        const bool is_last = warps >> warp == 1;
        sim_values *row = sim_row_of_warp(rows, warp);
        sim_values values;
        sim_values *to = fills_row ? row : &values;
        if (element || is_last)
            read_warp(to, bytes, offsets, false, size);
        else
            read_warp(to, bytes, offsets, true, size);
        if (!fills_row)
            sim_put_elements(row, result, &values, size, mask);
        offsets += SIM_LANES;
    }
}

static void read_elements(const sim_gather *g, uint32_t warps, int element, sim_rows result) {
    switch (ptx_types[g->instruction->first_result.type].size) {
    case 1: read_warps(g, warps, element, result, 1); break;
    case 2: read_warps(g, warps, element, result, 2); break;
    case 4: read_warps(g, warps, element, result, 4); break;
    default: read_warps(g, warps, element, result, 8);
    }
}

const sim_gatherer *SIM_FOR_ISA(sim_fast_gatherer, GS_ISA)(void) {
    static const sim_gatherer gatherer = {
        .locate = locate, .locate_by_indices = locate_by_indices, .read = read_elements};
    return &gatherer;
}
