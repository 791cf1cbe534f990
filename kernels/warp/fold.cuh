/* Folds within a thread and within a warp, in order, so that the operator need not commute.
 * What is folded has a static identity(), and a gs_combine(earlier, later). */
#pragma once
#include "shuffle.cuh"

/* get(FIRST) to get(FIRST + COUNT - 1), as a balanced tree. */
template <int COUNT, int FIRST = 0>
GS_FN auto gs_tree(auto get) {
    if constexpr (COUNT == 1) {
        return get(FIRST);
    } else {
        auto earlier = gs_tree<COUNT / 2, FIRST>(get);
        return gs_combine(earlier, gs_tree<COUNT - COUNT / 2, FIRST + COUNT / 2>(get));
    }
}

/* These two work on teams of COUNT lanes that are STRIDE apart. The team's first lane gets the
 * total from one, and each lane the fold up to itself from the other. */
template <int COUNT, int STRIDE, class Row>
GS_FN Row gs_warp_reduce(Row row) {
#pragma unroll
    for (int step = 1; step < COUNT; step *= 2)
        row = gs_combine(row, gs_shuffle(row, gs_lane() ^ step * STRIDE));
    return row;
}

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
