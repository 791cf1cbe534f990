/* Finds the first position at which a job's value is true.
 *
 * The warps of the grid go through the stretches of values.cuh together, from the start. A warp
 * that finds a position lowers `*found` to it with an atomic, and stops. A warp also stops when
 * `*found` lies before its current stretch, so an early match spares reading the rest. `*found`
 * starts as all ones. */
#include "relaxed.cuh"
#include "values.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_find(const __grid_constant__ gs_geometry geometry,
            const __grid_constant__ gs_scalars scalars, const uint64_t count, uint64_t *found) {
    gs_await_previous();
    const gs_index warps = gridDim.x * (GS_THREADS / GS_WARP);
    const gs_index none = ~(gs_index)0;
    for (gs_index first = ((gs_index)blockIdx.x * GS_THREADS + threadIdx.x) / GS_WARP * GS_STRETCH;
         first < count; first += warps * GS_STRETCH) {
        const uint64_t best_so_far = gs_lane() == 0 ? gs_load_relaxed(found) : ~(uint64_t)0;
        gs_index own = none;
        gs_for_stretch(geometry, scalars, first, (gs_index)count,
                       [&](gs_index position, gs_operands &pack, int valid) {
#pragma unroll
                           for (int k = 0; k < GS_PACK; k++)
                               if (k < valid && *pack.operand0.element(k))
                                   own = min(own, position + k);
                       });
        if (!__any_sync(GS_ALL_LANES, own != none || best_so_far < first))
            continue;

            /* The warp is done. Report the least position that any of its lanes found. */
#pragma unroll
        for (int step = 1; step < GS_WARP; step *= 2)
            own = min(own, gs_shuffle(own, gs_lane() ^ step));
        if (gs_lane() == 0 && own != none && own < best_so_far)
            atomicMin((unsigned long long *)found, (unsigned long long)own);
        return;
    }
}
