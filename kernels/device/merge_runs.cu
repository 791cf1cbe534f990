/* The second half of a pass of the merge sort in merge.cuh. A block takes the part that
 * merge_cuts.cu found for its output tile. Its threads merge the numbers of those elements in
 * shared memory, and then copy the keys and values out in that order, with coalesced stores. */
#include "merge.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_merge_runs(const __grid_constant__ gs_scalars scalars, const gs_rows rows,
                  const uint64_t run, const gs_part<gs_index> *parts) {
    __shared__ gs_key staged[GS_STAGED ? GS_TILE : 1];
    __shared__ uint16_t order[GS_TILE];
    gs_await_previous();
    const gs_merging runs(rows, blockIdx.x, (gs_index)run);
    const gs_part<gs_index> part = parts[blockIdx.x];
    const unsigned a_count = part.a_end - part.a;
    const unsigned count = a_count + (part.b_end - part.b);
    const gs_key *keys = (const gs_key *)rows.keys;
    /* Where the part's element k is in the input. */
    auto source = [&](unsigned k) {
        return runs.start + (k < a_count ? part.a + k : runs.a_count + part.b + (k - a_count));
    };
    auto key = [&](unsigned k) -> const gs_key & {
        return GS_STAGED ? staged[k] : keys[source(k)];
    };
    if constexpr (GS_STAGED) {
#pragma unroll
        for (int n = 0; n < GS_ITEMS; n++) {
            const unsigned k = n * GS_THREADS + threadIdx.x;
            if (k < count)
                staged[k] = keys[source(k)];
        }
        __syncthreads();
    }
    gs_merge_part(
        scalars, order, a_count, count, threadIdx.x, GS_THREADS, [](unsigned k) { return k; }, key);
    __syncthreads();
    for (unsigned k = threadIdx.x; k < count; k += GS_THREADS) {
        ((gs_key *)rows.sorted_keys)[runs.first + k] = key(order[k]);
        if constexpr (GS_VALUE_SIZE)
            ((gs_payload *)rows.sorted_values)[runs.first + k] =
                ((const gs_payload *)rows.values)[source(order[k])];
    }
}
