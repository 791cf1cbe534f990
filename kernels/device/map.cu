/* Map and parallel_for: calls the job's gs_element at every point.
 *
 * A thread loads GS_UNROLL packs of every input, so that several loads are in flight, and then
 * computes and stores each. A block handles one tile at a time, in a grid-stride loop.
 *
 * With GS_STRIPED the tiles are divided into stripes, and consecutive blocks take a tile from
 * each stripe in turn. This is for a broadcast row that is too long for L2: the blocks that read
 * one part of it then run together, so that part comes from DRAM only once. */
#include "operands.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_map(const __grid_constant__ gs_geometry geometry, const __grid_constant__ gs_scalars scalars,
           const gs_map_tiling tiling) {
    gs_await_previous();
    constexpr gs_index STEP = GS_THREADS * GS_PACK;
    constexpr gs_index TILE = STEP * GS_UNROLL;
    const gs_index count = (gs_index)tiling.count;
    const gs_index stripe_tiles = (gs_index)tiling.stripe_tiles;
    const gs_index stripes = GS_STRIPED ? (gs_index)tiling.stripes : 1;
#pragma unroll 1
    for (gs_index tile = blockIdx.x; tile < stripes * stripe_tiles; tile += gridDim.x) {
        const gs_index first =
            (tile % stripes * stripe_tiles + tile / stripes) * TILE + threadIdx.x * GS_PACK;
        gs_operands packs[GS_UNROLL];
        gs_offsets offsets[GS_UNROLL];
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            offsets[u] = gs_advance<0, GS_NDIM>({}, geometry, first + u * STEP);
            packs[u].load(geometry, offsets[u], gs_valid(first + u * STEP, count));
        }
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            int valid = gs_valid(first + u * STEP, count);
#pragma unroll
            for (int k = 0; k < GS_PACK; k++)
                if (k < valid)
                    packs[u].compute(scalars, k);
            packs[u].store(geometry, offsets[u], valid);
        }
    }
}
