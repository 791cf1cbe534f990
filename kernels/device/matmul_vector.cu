/* Matrices times vectors: `b` has one column. A block takes neighbouring rows of the whole batch,
 * and GS_TEAM threads share out the k of each.
 *
 * `a` is read GS_A_PACK elements at a time and GS_LOADS times at once, along k if GS_ALONG_K and
 * else down a column. GS_B_PACK is the same for `b`, or 1. GS_SPLIT is as in matmul.cu. */
#include "product.cuh"

constexpr int GS_RUN = GS_ALONG_K ? GS_A_PACK : 1, GS_OWN = GS_A_PACK / GS_RUN;
constexpr int GS_TEAMS = GS_THREADS / GS_TEAM, GS_ROWS = GS_TEAMS * GS_OWN;

/* Of a team's threads, GS_LANES are in one warp, and GS_APART from each other. */
constexpr int GS_APART = GS_ALONG_K ? 1 : GS_TEAMS;
constexpr int GS_LANES = GS_APART > 32 ? 1 : GS_TEAM < 32 / GS_APART ? GS_TEAM : 32 / GS_APART;

/* Adds the products at k, and at the thread's next GS_LOADS - 1 places. */
template <bool MAY_END>
GS_FN void gs_add_round(gs_value (&sums)[GS_OWN], const char *a, const char *b, gs_index k,
                        gs_index end, const gs_product_layout &layout) {
    const gs_offset a_stride = layout.a.col_stride;
    const gs_offset b_stride = layout.b.row_stride;
    gs_run<gs_a, GS_A_PACK> x[GS_LOADS] = {};
    gs_run<gs_b, GS_B_PACK> y[GS_LOADS][GS_RUN / GS_B_PACK] = {};
#pragma unroll
    for (int turn = 0; turn < GS_LOADS; turn++, k += GS_TEAM * GS_RUN) {
        if (MAY_END && k >= end)
            continue;
        x[turn].load(a + (gs_offset)k * a_stride, GS_A_PACK);
#pragma unroll
        for (int j = 0; j < GS_RUN; j += GS_B_PACK)
            y[turn][j / GS_B_PACK].load(b + (gs_offset)(k + j) * b_stride, GS_B_PACK);
    }
#pragma unroll
    for (int turn = 0; turn < GS_LOADS; turn++)
#pragma unroll
        for (int j = 0; j < GS_A_PACK; j++)
            sums[j % GS_OWN] = gs_fused(gs_widen(x[turn].at[j]),
                                        gs_widen(y[turn][j % GS_RUN / GS_B_PACK].at[j % GS_B_PACK]),
                                        sums[j % GS_OWN]);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_vector(const __grid_constant__ gs_product_layout layout,
                     const __grid_constant__ gs_factors factors, const gs_parts parts,
                     int64_t count) {
    constexpr int ROUND = GS_LOADS * GS_TEAM * GS_RUN;
    __shared__ gs_value warps[GS_TEAM / GS_LANES][GS_ROWS];
    const unsigned member = threadIdx.x / GS_APART % GS_TEAM;
    const unsigned team = GS_ALONG_K ? threadIdx.x / GS_TEAM : threadIdx.x % GS_TEAMS;
    const unsigned blocks = (count + GS_ROWS - 1) / GS_ROWS;
    const unsigned part = GS_SPLIT ? blockIdx.x / blocks : 0;
    const gs_index first = (gs_index)(blockIdx.x - part * blocks) * GS_ROWS;
    const gs_index m = layout.m;
    const auto number_of = [&](gs_index row) { return GS_BATCH_NDIM ? row / m : 0; };

    gs_value sums[GS_OWN] = {};
    if (const gs_index row = first + team * GS_OWN, number = number_of(row); row < count) {
        const char *a = gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) +
                        (int64_t)(row - number * m) * layout.a.row_stride;
        const char *b = gs_matrix_at(&layout, &layout.b, GS_BATCH_NDIM, number);
        const gs_index end = min(layout.k, (part + 1) * parts.length);
        gs_index k = part * parts.length + member * GS_RUN;
#pragma unroll 1
        for (; k + (ROUND - GS_TEAM * GS_RUN) < end; k += ROUND)
            gs_add_round<false>(sums, a, b, k, end, layout);
        if (k < end)
            gs_add_round<true>(sums, a, b, k, end, layout);
    }
#pragma unroll
    for (int own = 0; own < GS_OWN; own++) {
        sums[own] = gs_warp_reduce<GS_LANES, GS_APART>(gs_partial{sums[own]}).sum;
        if (member % GS_LANES == 0)
            warps[member / GS_LANES][team * GS_OWN + own] = sums[own];
    }
    __syncthreads();

    for (unsigned own = threadIdx.x; own < GS_ROWS && first + own < count; own += GS_THREADS) {
        const int64_t number = number_of(first + own);
        const int64_t row = first + own - number * m;
        gs_value sum = warps[0][own];
#pragma unroll
        for (int warp = 1; warp < GS_TEAM / GS_LANES; warp++)
            sum = gs_plus(sum, warps[warp][own]);
        if (GS_SPLIT)
            ((gs_value *)parts.sums)[(number * parts.count + part) * m + row] = sum;
        else
            gs_finish<1>(gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) +
                             row * layout.c.row_stride,
                         &sum, 1, factors);
    }
}
