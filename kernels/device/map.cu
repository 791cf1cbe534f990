/* Map and parallel_for. A thread has GS_UNROLL packs in flight: it loads all, then computes and
 * stores each. The grid strides over what it does not cover.
 *
 * With GS_STRIPED the tiles are cut into stripes, and blocks take one from each stripe in turn.
 * When every stripe reads the same long row, each part of it then comes from DRAM only once. */
#include "operands.cuh"

struct gs_tiling {
    uint64_t count, stripes, stripe_tiles;
};

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_map(const __grid_constant__ gs_geometry geometry, const __grid_constant__ gs_scalars scalars,
           const gs_tiling tiling) {
    constexpr gs_index STEP = GS_THREADS * GS_PACK;
    constexpr gs_index TILE = STEP * GS_UNROLL;
    const gs_index count = (gs_index)tiling.count;
    const gs_index stripe_tiles = (gs_index)tiling.stripe_tiles;
    const gs_index stripes = GS_STRIPED ? (gs_index)tiling.stripes : 1;
#pragma unroll 1
    for (gs_index turn = blockIdx.x; turn < stripes * stripe_tiles; turn += gridDim.x) {
        const gs_index first =
            (turn % stripes * stripe_tiles + turn / stripes) * TILE + threadIdx.x * GS_PACK;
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
