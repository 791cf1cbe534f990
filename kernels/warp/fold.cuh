/* Folds within a thread and within a warp, in order, so that the operator need not commute. */
#pragma once
#include "shuffle.cuh"

/* Accumulators for N neighbouring results, which are folded side by side. */
template <int N>
struct gs_row {
    gs_op_acc at[N];

    GS_FN gs_row identity() {
        gs_row row;
#pragma unroll
        for (int k = 0; k < N; k++)
            row.at[k] = gs_op_identity();
        return row;
    }
};

template <int N>
GS_FN gs_row<N> gs_combine(gs_row<N> earlier, const gs_row<N> &later) {
#pragma unroll
    for (int k = 0; k < N; k++)
        earlier.at[k] = gs_op_combine(earlier.at[k], later.at[k]);
    return earlier;
}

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
