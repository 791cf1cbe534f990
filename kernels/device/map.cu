/* Map and parallel_for. A thread has GS_UNROLL packs in flight: it loads all, then computes and
 * stores each. The grid strides over what it does not cover. */
#include "operands.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_map(const __grid_constant__ gs_geometry geometry, const __grid_constant__ gs_scalars scalars,
           const uint64_t total) {
    constexpr gs_index STEP = GS_THREADS * GS_PACK, TILE = STEP * GS_UNROLL;
    const gs_index count = (gs_index)total;
#pragma unroll 1
    for (gs_index first = blockIdx.x * TILE + threadIdx.x * GS_PACK; first < count;
         first += gridDim.x * TILE) {
        gs_operands packs[GS_UNROLL];
        gs_place places[GS_UNROLL];
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            places[u] = gs_advance<0, GS_NDIM>({}, geometry, first + u * STEP);
            packs[u].load(geometry, places[u], gs_valid(first + u * STEP, count));
        }
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            int valid = gs_valid(first + u * STEP, count);
#pragma unroll
            for (int k = 0; k < GS_PACK; k++)
                if (k < valid)
                    packs[u].compute(scalars, k);
            packs[u].store(geometry, places[u], valid);
        }
    }
}
