/* The second half of a pass of the tile sort, or of a merge; see common/tile_sort.h. A block loads
 * what lies between a part's two cuts, merges it in registers, and stores it with coalesced
 * accesses. A merge whose cuts crossed is copied as it is.
 *
 * Besides the macros of held.cuh and parts.cuh, the planner defines GS_MARKS, which is 1 for a set
 * operation. */
#include "held.cuh"
#include "parts.cuh"

static_assert(GS_SLOTS == GS_PART);

/* A part takes `a_count` elements of the first run from `a` on, and the rest from `b` on. */
struct gs_sources {
    gs_index a, b;
    unsigned a_count, count;
};

GS_FN gs_sources gs_find_sources(const gs_run_merge &merge, const gs_cut *own, unsigned pass) {
    const gs_index taken = merge.part * GS_PART;
    const gs_index total = merge.a_count + merge.b_count;
    const gs_index end = min(taken + GS_PART, total);
    gs_index a = (gs_index)own[0].a;
    gs_index a_end = end < total ? (gs_index)own[1].a : merge.a_count;
    if (GS_CHECKED && (own - merge.part)->stamp == pass + 1) {
        a = min(taken, merge.a_count);
        a_end = min(end, merge.a_count);
    }
    return {
        .a = a, .b = taken - a, .a_count = (unsigned)(a_end - a), .count = (unsigned)(end - taken)};
}

#if GS_MARKS
typedef gs_key gs_set_item;

GS_FN bool gs_set_before(const void *scalars, const gs_key *a, const gs_key *b) {
    return gs_precedes(*(const gs_scalars *)scalars, gs_hold(a), gs_hold(b));
}

GS_FN bool gs_set_holds_nan(const void *, const gs_key *key) {
#if GS_COMPARED
    return false;
#else
    const gs_order_rule rule = gs_rule();
    return gs_number_holds_nan(&rule, key);
#endif
}

#undef GS_NAME
#define GS_NAME(name) gs_set_##name
#include "set_rule.h"

/* Returns how many equal keys precede keys[at]. It steps back twice as far each time, and then
 * bisects, so a key that has no equal costs one comparison. */
GS_FN gs_index gs_count_repeats(const gs_scalars &scalars, const gs_key *keys, gs_index at) {
    auto equals = [&](gs_index back) {
        return back <= at && !gs_set_before(&scalars, keys + at - back, keys + at);
    };
    gs_index step = 1;
    while (equals(step))
        step *= 2;
    gs_index repeats = step / 2;
    for (step /= 4; step; step /= 2)
        repeats += equals(repeats + step) ? step : 0;
    return repeats;
}

/* Marks element `position` of the merge, which was loaded into slot `number`. If the input is not
 * sorted, the other array's share of the position may be out of its range. */
GS_FN void gs_mark(const gs_scalars &scalars, const gs_work &work, const gs_sources &from,
                   gs_index position, unsigned number) {
    const bool from_b = number >= from.a_count;
    const gs_index own = from_b ? from.b + (number - from.a_count) : from.a + number;
    const gs_index other =
        min(position - min(own, position), (gs_index)(from_b ? work.a_count : work.b_count));
    const gs_index repeats =
        gs_count_repeats(scalars, (const gs_key *)(from_b ? work.b_keys : work.a_keys), own);
    work.kept[position] = gs_set_is_kept(&scalars, &work, from_b ? other : own,
                                         from_b ? own : other, from_b, repeats);
}
#endif

GS_FN void gs_load_part(gs_shared &shared, const gs_run_merge &merge, const gs_sources &from) {
    const unsigned slot = gs_first_striped_slot();
    const gs_key *a = merge.a_keys + from.a + slot;
    const gs_key *b = merge.b_keys + from.b + slot - from.a_count;
    const int a_left = from.a_count - slot;
    const int left = from.count - slot;
    gs_held keys[GS_ITEMS] = {};
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        if (k * GS_WARP < left)
            keys[k] = gs_hold((k * GS_WARP < a_left ? a : b) + k * GS_WARP);
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        shared.keys[slot + k * GS_WARP] = keys[k];
}

/* All the loads of values start before the first store. */
GS_FN void gs_store_part(const gs_shared &shared, const gs_run_merge &merge,
                         const gs_sources &from) {
    const unsigned slot = gs_first_striped_slot();
    const gs_index first = merge.part * GS_PART + slot;
    const gs_payload *a = merge.a_values + from.a;
    const gs_payload *b = merge.b_values + from.b - from.a_count;
    const int left = from.count - slot;
    gs_payload values[GS_ITEMS] = {};
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        if (GS_VALUE_SIZE && k * GS_WARP < left) {
            const unsigned number = shared.numbers[slot + k * GS_WARP];
            values[k] = (number < from.a_count ? a : b)[number];
        }
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        if (k * GS_WARP < left) {
            (merge.keys + first)[k * GS_WARP] = gs_key_of(shared.keys[slot + k * GS_WARP]);
            if constexpr (GS_VALUE_SIZE)
                (merge.values + first)[k * GS_WARP] = values[k];
        }
    }
}

GS_FN void gs_merge_part(const gs_scalars &scalars, const gs_work &work, gs_shared &shared,
                         const gs_run_merge &merge, const gs_sources &from) {
    gs_items items = {};
    gs_load_part(shared, merge, from);
    if (GS_CHECKED && threadIdx.x == 0)
        shared.crossed[0] = 0;
    gs_merge_group(scalars, shared, items, GS_THREADS, from.a_count, from.count,
                   [](unsigned slot) { return slot; });
    items.store(shared);
    __syncwarp();
    gs_store_part(shared, merge, from);
#if GS_MARKS
    const unsigned first = gs_first_striped_slot();
#pragma unroll 1
    for (unsigned slot = first; slot < min(first + GS_ITEMS * GS_WARP, from.count); slot += GS_WARP)
        gs_mark(scalars, work, from, merge.part * GS_PART + slot, shared.numbers[slot]);
#endif
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_sort_pass(const __grid_constant__ gs_scalars scalars, const __grid_constant__ gs_work work,
                 const gs_cut *cuts, const unsigned pass) {
    extern __shared__ uint4 memory[];
    gs_await_previous();
    gs_shared &shared = *(gs_shared *)memory;
    const gs_index parts = gs_parts_in_pass(work, pass);
    for (gs_index number = blockIdx.x; number < parts; number += gridDim.x) {
        const gs_run_merge merge = gs_merge_of(work, number, pass);
        if (merge.is_needed)
            gs_merge_part(scalars, work, shared, merge,
                          gs_find_sources(merge, cuts + number, pass));
        /* Only for segments does the host not know how many blocks to launch. */
        if constexpr (GS_LINES != GS_SEGMENTS)
            break;
        __syncthreads();
    }
}
