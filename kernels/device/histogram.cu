/* A histogram of a job's values. bins.h defines thresholds and slots.
 *
 * Each block counts into its own counters in shared memory, and adds them to the result at the
 * end. With many bins the thresholds are computed each time, to leave room for the counters. With
 * more still, threads add to the result directly. Besides the macros of values.cuh, the planner
 * defines:
 *
 *   GS_SLOTS        the thresholds that shared memory has room for, or 0 to use none of it
 *   GS_WIDE         the bytes of dynamic shared memory for counters without thresholds, or 0
 *   GS_COPIES       copies of each counter, in different banks, so that lanes collide less often
 *   GS_GUESS        1 if the nearest edge can be computed, and need not be searched for
 *   GS_COUNT_SIZE   the size of the result's integers, which start zeroed
 */
#include "bins.h"
#include "failure.h"
#include "values.cuh"

typedef gs_counter<GS_COUNT_SIZE>::type gs_total;

GS_FN gs_t0 gs_threshold(const gs_bins &bins, int k) {
    return sizeof(gs_t0) == 4 ? gs_f32_threshold(&bins, k) : gs_f64_threshold(&bins, k);
}

/* Returns how many thresholds x has reached. threshold(k) gives the one at edge k. Even if the
 * nearest edge is computed, a comparison with its exact threshold decides the side. */
GS_FN int gs_slot(const gs_bins &bins, gs_t0 x, auto threshold) {
    if constexpr (GS_GUESS) {
        const gs_t0 position = (x - (gs_t0)bins.start) * (gs_t0)bins.scale;
        const int nearest =
            sizeof position == 4 ? __float2int_rn(position) : __double2int_rn(position);
        const int edge = min(max(nearest, 0), (int)bins.count);
        return edge + (x >= threshold(edge));
    }
    int low = 0;
    for (int remaining = (int)bins.count + 1; remaining > 1; remaining -= remaining / 2)
        low += x >= threshold(low + remaining / 2) ? remaining / 2 : 0;
    return low + (x >= threshold(low));
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_histogram(const __grid_constant__ gs_geometry geometry,
                 const __grid_constant__ gs_scalars scalars, const uint64_t count,
                 const __grid_constant__ gs_bins bins, gs_total *totals, gs_outcome *outcome) {
    __shared__ gs_t0 thresholds[GS_SLOTS + 1];
    __shared__ unsigned counters[GS_SLOTS + 1][GS_COPIES];
    extern __shared__ unsigned wide_counters[];
    gs_await_previous();
    const gs_index thread = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index threads = (gs_index)gridDim.x * GS_THREADS;
    const int bin_count = (int)bins.count;

    /* Edges that the user gave are on the device, so this is where their order is checked. */
    for (gs_index k = thread; bins.edges && k <= bin_count; k += threads)
        if (gs_edge_is_bad(&bins, k))
            gs_outcome_set(outcome, GS_FAILED_EDGE, k, 0);

    if constexpr (GS_SLOTS) {
        for (int k = threadIdx.x; k <= bin_count; k += GS_THREADS)
            thresholds[k] = gs_threshold(bins, k);
        for (int k = threadIdx.x; k < (bin_count + 2) * GS_COPIES; k += GS_THREADS)
            counters[k / GS_COPIES][k % GS_COPIES] = 0;
        __syncthreads();
    } else if constexpr (GS_WIDE) {
        for (int k = threadIdx.x; k < bin_count + 2; k += GS_THREADS)
            wide_counters[k] = 0;
        __syncthreads();
    }

    auto add = [&](gs_index, gs_operands &pack, int valid) {
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            if (k >= valid)
                continue;
            const int slot = gs_slot(bins, *pack.operand0.element(k), [&](int edge) {
                return GS_SLOTS ? thresholds[edge] : gs_threshold(bins, edge);
            });
            if constexpr (GS_SLOTS)
                atomicAdd(&counters[slot][threadIdx.x % GS_COPIES], 1);
            else if constexpr (GS_WIDE)
                atomicAdd(&wide_counters[slot], 1);
            else if (slot >= 1 && slot <= bin_count)
                atomicAdd(totals + slot - 1, 1);
        }
    };
#pragma unroll 1
    for (gs_index first = thread / GS_WARP * GS_STRETCH; first < count;
         first += threads / GS_WARP * GS_STRETCH)
        gs_for_stretch(geometry, scalars, first, (gs_index)count, add);

    if constexpr (GS_SLOTS) {
        __syncthreads();
        /* Add up the copies of each counter. Threads start at different copies, to avoid bank
         * conflicts. */
        for (int k = threadIdx.x; k < bin_count; k += GS_THREADS) {
            unsigned total = 0;
#pragma unroll
            for (int copy = 0; copy < GS_COPIES; copy++)
                total += counters[k + 1][(k + copy) % GS_COPIES];
            if (total)
                atomicAdd(totals + k, total);
        }
    } else if constexpr (GS_WIDE) {
        __syncthreads();
        for (int k = threadIdx.x; k < bin_count; k += GS_THREADS)
            if (wide_counters[k + 1])
                atomicAdd(totals + k, wide_counters[k + 1]);
    }
}
