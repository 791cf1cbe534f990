/* matmul_hopper.cu in ordinary instructions, and with no regard for speed. It takes the same inputs
 * and ends in the same way, so that the simulator can check everything around the tensor cores. */
#include "strip.cuh"

/* Element k of a line, and its low half if it has one. */
GS_FN float2 gs_decode(const char *line, int64_t stride, int k) {
    if constexpr (GS_HALVES) {
        const gs_f16 *high = (const gs_f16 *)(line + (int64_t)(k / GS_STEP) * GS_STEP_BYTES);
        return {gs_widen(high[k % GS_STEP]), gs_widen(high[GS_STEP + k % GS_STEP])};
    }
    return {gs_widen(*(const gs_a *)(line + k * stride)), 0};
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_twin(const __grid_constant__ gs_product_layout layout,
                   const __grid_constant__ gs_factors factors,
                   const __grid_constant__ gs_tensor_work work) {
    for (unsigned turn = blockIdx.x / GS_CLUSTER; turn < work.turns;
         turn += gridDim.x / GS_CLUSTER) {
        const gs_tile tile(layout, work, turn);
        const gs_strip strip(tile, threadIdx.x / 32);
        const int end = min(tile.begin + tile.steps * GS_STEP, (int)layout.k);
        float sums[GS_OWN] = {};
        float corrections[GS_OWN] = {};
#pragma unroll 1
        for (int own = 0; own < GS_OWN; own++) {
            const char *row = layout.a.data + tile.layer(0) * work.spacing[0] +
                              (strip.top + gs_own_row(own)) * layout.a.row_stride;
            const char *col = layout.b.data + tile.layer(1) * work.spacing[1] +
                              (tile.side + gs_own_col(own)) * layout.b.col_stride;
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
        if (GS_HALVES && !strip.rejoin(sums, corrections))
            continue;
        strip.apply(sums, factors);
        strip.store(sums);
    }
}
