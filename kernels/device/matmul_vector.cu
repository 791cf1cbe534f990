/* Matrix-vector products: `b` has one column. Each element of `a` is used once, so the aim is to
 * read `a` at the speed of memory, whichever way it is laid out.
 *
 * The `count` rows of the whole batch are numbered together, and a block takes neighbouring
 * ones. A team of threads shares the k of a row, and adds its sums by shuffles and then through
 * shared memory. Besides the macros of product.cuh, the planner defines:
 *
 *   GS_TEAM      the threads in a team
 *   GS_A_PACK    the elements of `a` that one load takes
 *   GS_ALONG_K   1 if those lie along a row, 0 if they lie down a column
 *   GS_B_PACK    the elements of `b` that one load takes
 *   GS_LOADS     the loads from `a` that a thread has in flight
 *   GS_SPLIT     1 if a block does only one part of k, and leaves its sums to matmul_blend.cu
 */
#include "product.cuh"

/* A pack of `a` has GS_RUN values of k for each of GS_OWN rows. One of the two is 1. */
constexpr int GS_RUN = GS_ALONG_K ? GS_A_PACK : 1;
constexpr int GS_OWN = GS_A_PACK / GS_RUN;

/* The teams and the rows of a block. */
constexpr int GS_TEAMS = GS_THREADS / GS_TEAM;
constexpr int GS_ROWS = GS_TEAMS * GS_OWN;

/* A team's threads are GS_APART from each other, and GS_LANES of them are in any one warp. */
constexpr int GS_APART = GS_ALONG_K ? 1 : GS_TEAMS;
constexpr int GS_MOST_LANES = GS_APART > GS_WARP ? 1 : GS_WARP / GS_APART;
constexpr int GS_LANES = GS_TEAM < GS_MOST_LANES ? GS_TEAM : GS_MOST_LANES;

/* Loads the thread's next GS_LOADS packs, the first at `k`, and adds their products to `sums`.
 * Only with MAY_END does it check them against `end`. */
template <bool MAY_END>
GS_FN void gs_add_round(gs_value (&sums)[GS_OWN], const char *a, const char *b, gs_index k,
                        gs_index end, const gs_product_layout &layout) {
    const gs_offset a_stride = layout.a.col_stride;
    const gs_offset b_stride = layout.b.row_stride;
    gs_aligned_pack<gs_a, GS_A_PACK> a_packs[GS_LOADS] = {};
    gs_aligned_pack<gs_b, GS_B_PACK> b_packs[GS_LOADS][GS_RUN / GS_B_PACK] = {};
#pragma unroll
    for (int load = 0; load < GS_LOADS; load++, k += GS_TEAM * GS_RUN) {
        if (MAY_END && k >= end)
            continue;
        a_packs[load].load(a + (gs_offset)k * a_stride, GS_A_PACK);
#pragma unroll
        for (int j = 0; j < GS_RUN; j += GS_B_PACK)
            b_packs[load][j / GS_B_PACK].load(b + (gs_offset)(k + j) * b_stride, GS_B_PACK);
    }
#pragma unroll
    for (int load = 0; load < GS_LOADS; load++)
#pragma unroll
        for (int j = 0; j < GS_A_PACK; j++)
            sums[j % GS_OWN] =
                gs_fma(gs_widen(a_packs[load].at[j]),
                       gs_widen(b_packs[load][j % GS_RUN / GS_B_PACK].at[j % GS_B_PACK]),
                       sums[j % GS_OWN]);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_vector(const __grid_constant__ gs_product_layout layout,
                     const __grid_constant__ gs_factors factors, const gs_parts parts,
                     int64_t count) {
    gs_await_previous();
    constexpr int ROUND = GS_LOADS * GS_TEAM * GS_RUN;
    __shared__ gs_value warp_sums[GS_TEAM / GS_LANES][GS_ROWS];
    const unsigned member = threadIdx.x / GS_APART % GS_TEAM;
    const unsigned team = GS_ALONG_K ? threadIdx.x / GS_TEAM : threadIdx.x % GS_TEAMS;
    const unsigned blocks = (count + GS_ROWS - 1) / GS_ROWS;
    const unsigned part = GS_SPLIT ? blockIdx.x / blocks : 0;
    const gs_index first = (gs_index)(blockIdx.x - part * blocks) * GS_ROWS;
    const gs_index m = layout.m;
    const auto number_of = [&](gs_index row) { return GS_BATCH_NDIM ? row / m : 0; };

    gs_value sums[GS_OWN] = {};
    const gs_index own_row = first + team * GS_OWN;
    const gs_index own_number = number_of(own_row);
    if (own_row < count) {
        const char *a = gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, own_number) +
                        (int64_t)(own_row - own_number * m) * layout.a.row_stride;
        const char *b = gs_matrix_at(&layout, &layout.b, GS_BATCH_NDIM, own_number);
        const gs_index end = min(layout.k, (part + 1) * parts.length);
        gs_index k = part * parts.length + member * GS_RUN;
#pragma unroll 1
        for (; k + (ROUND - GS_TEAM * GS_RUN) < end; k += ROUND)
            gs_add_round<false>(sums, a, b, k, end, layout);
        if (k < end)
            gs_add_round<true>(sums, a, b, k, end, layout);
    }

    /* Add each team's sums within each warp. */
#pragma unroll
    for (int own = 0; own < GS_OWN; own++) {
        sums[own] = gs_warp_reduce<GS_LANES, GS_APART>(gs_partial{sums[own]}).sum;
        if (member % GS_LANES == 0)
            warp_sums[member / GS_LANES][team * GS_OWN + own] = sums[own];
    }
    __syncthreads();

    /* Add them across the warps, with a thread for each row. */
    for (unsigned own = threadIdx.x; own < GS_ROWS && first + own < count; own += GS_THREADS) {
        const int64_t number = number_of(first + own);
        const int64_t row = first + own - number * m;
        gs_value sum = warp_sums[0][own];
#pragma unroll
        for (int warp = 1; warp < GS_TEAM / GS_LANES; warp++)
            sum = gs_plus(sum, warp_sums[warp][own]);
        if (GS_SPLIT)
            ((gs_value *)parts.sums)[(number * parts.count + part) * m + row] = sum;
        else
            gs_finish<1>(gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) +
                             row * layout.c.row_stride,
                         &sum, 1, factors);
    }
}
