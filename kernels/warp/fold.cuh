/* Reductions and scans within a thread and within a warp. They keep their operands in order, so
 * the operator need not commute.
 *
 * The type that is folded must have a static identity(), and an overload of gs_combine(earlier,
 * later). */
#pragma once
#include "shuffle.cuh"

/* Combines get(FIRST) to get(FIRST + COUNT - 1) as a balanced tree. */
template <int COUNT, int FIRST = 0>
GS_FN auto gs_tree(auto get) {
    if constexpr (COUNT == 1) {
        return get(FIRST);
    } else {
        auto earlier = gs_tree<COUNT / 2, FIRST>(get);
        return gs_combine(earlier, gs_tree<COUNT - COUNT / 2, FIRST + COUNT / 2>(get));
    }
}

/* Reduces within teams of COUNT lanes that are STRIDE apart. The first lane of each team gets
 * the total. The other lanes combine in a different order, so their results must not be used. */
template <int COUNT, int STRIDE, class Row>
GS_FN Row gs_warp_reduce(Row row) {
#pragma unroll
    for (int step = 1; step < COUNT; step *= 2)
        row = gs_combine(row, gs_shuffle(row, gs_lane() ^ step * STRIDE));
    return row;
}

/* An inclusive scan within teams of COUNT lanes that are STRIDE apart. */
template <int COUNT, int STRIDE, class Row>
GS_FN Row gs_warp_scan(Row row) {
#pragma unroll
    for (int step = 1; step < COUNT; step *= 2) {
        Row earlier = gs_shuffle(row, gs_lane() - step * STRIDE);
        if (gs_lane() / STRIDE % COUNT >= step)
            row = gs_combine(earlier, row);
    }
    return row;
}
