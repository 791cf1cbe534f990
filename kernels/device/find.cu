/* The first position that passes a test. Warps go through the stretches together, from the start,
 * and each stops once something before its next one is found. `found` starts as all ones. */
#include "relaxed.cuh"
#include "values.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_find(const __grid_constant__ gs_geometry geometry,
            const __grid_constant__ gs_scalars scalars, const uint64_t count, uint64_t *found) {
    const gs_index warps = gridDim.x * (GS_THREADS / 32);
    const gs_index none = ~(gs_index)0;
    for (gs_index first = ((gs_index)blockIdx.x * GS_THREADS + threadIdx.x) / 32 * GS_STRETCH;
         first < count; first += warps * GS_STRETCH) {
        const uint64_t so_far = gs_lane() == 0 ? gs_peek(found) : ~(uint64_t)0;
        gs_index own = none;
        gs_for_stretch(geometry, scalars, first, (gs_index)count,
                       [&](gs_index position, gs_operands &pack, int valid) {
#pragma unroll
                           for (int k = 0; k < GS_PACK; k++)
                               if (k < valid && *pack.operand0.element(k))
                                   own = min(own, position + k);
                       });
        if (!__any_sync(~0u, own != none || so_far < first))
            continue;
#pragma unroll
        for (int step = 1; step < 32; step *= 2)
            own = min(own, gs_shuffle(own, gs_lane() ^ step));
        if (gs_lane() == 0 && own != none && own < so_far)
            atomicMin((unsigned long long *)found, (unsigned long long)own);
        return;
    }
}
