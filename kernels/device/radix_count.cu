/* The first kernel of a radix sort: one read of the keys gives the histograms of all their
 * digits. It also notes in which digits the keys of a row differ at all, so that the other
 * passes can be skipped.
 *
 * A block counts `share` keys of one row in shared memory, and adds its counts to state.totals.
 * The planner defines GS_COPIES, the copies of each counter. They lie in different banks, and
 * different lanes use different ones, so that atomics collide less often. */
#include "radix.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_radix_count(const gs_rows rows, const gs_radix_state state, const uint64_t share) {
    gs_await_previous();
    constexpr int UNROLL = 16;
    constexpr int COUNTERS = GS_PASSES * GS_RADIX_DIGITS;
    extern __shared__ unsigned counters[];
    const unsigned blocks = (unsigned)((rows.length + share - 1) / share);
    const unsigned row = blockIdx.x / blocks;
    const GS_BITS *row_keys = (const GS_BITS *)rows.keys + row * rows.length;
    const GS_BITS *keys = row_keys + blockIdx.x % blocks * share;
    const unsigned count = (unsigned)min(share, (uint64_t)(row_keys + rows.length - keys));
    const GS_BITS first_key = *row_keys;
    for (int k = threadIdx.x; k < COUNTERS * GS_COPIES; k += GS_THREADS)
        counters[k] = 0;
    __syncthreads();

    auto add = [own = counters + threadIdx.x % GS_COPIES](GS_BITS key) {
#pragma unroll
        for (int pass = 0; pass < GS_PASSES; pass++)
            atomicAdd(own + (pass * GS_RADIX_DIGITS + gs_digit(key, pass)) * GS_COPIES, 1);
    };
    unsigned next = threadIdx.x;
    for (; next + (UNROLL - 1) * GS_THREADS < count; next += UNROLL * GS_THREADS) {
        GS_BITS loaded[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            loaded[u] = (keys + next)[u * GS_THREADS];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            add(loaded[u]);
    }
#pragma unroll 4
    for (; next < count; next += GS_THREADS)
        add(keys[next]);
    __syncthreads();

    /* Add up the copies of each counter. A digit varies if some key's differs from the first
     * key's. */
    for (int k = threadIdx.x; k < COUNTERS; k += GS_THREADS) {
        const unsigned pass = k / GS_RADIX_DIGITS;
        unsigned total = 0;
#pragma unroll
        for (int copy = 0; copy < GS_COPIES; copy++)
            total += counters[k * GS_COPIES + (k + copy) % GS_COPIES];
        if (total)
            atomicAdd((gs_count *)state.totals + (gs_index)row * COUNTERS + k, total);
        const bool varies = total && k % GS_RADIX_DIGITS != gs_digit(first_key, pass);
        if (__any_sync(GS_ALL_LANES, varies) && gs_lane() == 0)
            atomicOr(state.varying, 1u << pass);
    }
}
