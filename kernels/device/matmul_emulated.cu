/* An emulation of matmul_hopper.cu in ordinary instructions, with no regard for speed. It takes
 * the same packed inputs, gives each lane the same sums, and has the same epilogue. The
 * simulator has no tensor cores, so tests run this kernel instead, and thereby check everything
 * around them. */
#include "strip.cuh"

/* Returns element k of a line in x. With GS_AS_HALVES, x is its high half and y its low half. */
GS_FN float2 gs_decode(const char *line, int64_t stride, int k) {
    if constexpr (GS_HALVES) {
        const gs_f16 *high = (const gs_f16 *)(line + (int64_t)(k / GS_STEP) * GS_STEP_BYTES);
        return {gs_widen(high[k % GS_STEP]), gs_widen(high[GS_STEP + k % GS_STEP])};
    }
    return {gs_widen(*(const gs_a *)(line + k * stride)), 0};
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_emulated(const __grid_constant__ gs_product_layout layout,
                       const __grid_constant__ gs_factors factors,
                       const __grid_constant__ gs_tensor_plan plan) {
    for (unsigned number = blockIdx.x / GS_CLUSTER; number < plan.cluster_tiles;
         number += gridDim.x / GS_CLUSTER) {
        const gs_tile tile(layout, plan, number);
        const gs_strip strip(tile, threadIdx.x / GS_WARP);
        const int end = min(tile.begin + tile.steps * GS_STEP, (int)layout.k);
        float sums[GS_OWN] = {};
        float corrections[GS_OWN] = {};
#pragma unroll 1
        for (int own = 0; own < GS_OWN; own++) {
            const char *row = layout.a.data + tile.layer(GS_MATRIX_A) * plan.spacing[GS_MATRIX_A] +
                              (strip.top + gs_own_row(own)) * layout.a.row_stride;
            const char *col = layout.b.data + tile.layer(GS_MATRIX_B) * plan.spacing[GS_MATRIX_B] +
                              (tile.left + gs_own_col(own)) * layout.b.col_stride;
            float sum = 0;
            float correction = 0;
            for (int k = tile.begin; k < end && strip.has(own); k++) {
                const float2 x = gs_decode(row, layout.a.col_stride, k);
                const float2 y = gs_decode(col, layout.b.row_stride, k);
                sum = fmaf(x.x, y.x, sum);
                correction = fmaf(x.x, y.y, fmaf(x.y, y.x, correction));
            }
            sums[own] = sum;
            corrections[own] = correction;
        }
        if (GS_HALVES && !strip.join_halves(sums, corrections))
            continue;
        strip.apply_factors(sums, factors);
        strip.store(sums);
    }
}
