/* Several accumulators of the job's operator as one value. A thread that folds neighbouring
 * results side by side passes them through fold.cuh and lookback.cuh in this form. */
#pragma once

/* Accumulators for N neighbouring results. */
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
