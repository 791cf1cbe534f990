/* Ends one pass of the radix select; see digits.cuh. A block for each line finds every target's
 * next digit, and clears the histograms for the next pass. After the last pass it stores the
 * quantiles. */
#include "digits.cuh"
#include "nth.cuh"

/* Finds a target's bin in a histogram of BINS counters. */
template <int BINS>
GS_FN gs_bin<gs_count> find(const gs_count *counters, gs_count n, gs_bin_shared<gs_count> &shared) {
    typedef gs_own_bins<gs_count, BINS / GS_THREADS> own_bins;
    return gs_find_bin(((const own_bins *)counters)[threadIdx.x], n, shared);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_quantile_choose(const gs_line_source source, const __grid_constant__ gs_picks picks,
                       const gs_rank_search search, const uint32_t pass) {
    __shared__ gs_bin_shared<gs_count> shared;
    __shared__ gs_rank_progress known, found;
    gs_await_previous();
    const gs_digit_place digit(pass);
    gs_count *counters = (gs_count *)search.counters + (size_t)blockIdx.x * GS_COUNTERS;
    if (threadIdx.x == 0) {
        known = search.progress[blockIdx.x];
        found = known;
    }
    __syncthreads();

#pragma unroll 1
    for (int t = 0; t < GS_TARGETS && !known.has_nan; t++) {
        const gs_pick &pick = picks.at[t / 2];
        const gs_count n = (gs_count)((t % 2 ? pick.upper : pick.lower) - known.before[t]);
        int table = 0;
        while (known.prefix[table] != known.prefix[t])
            table++;
        const gs_bin<gs_count> bin =
            pass ? find<GS_LATER_BINS>(counters + table * GS_LATER_BINS, n, shared)
                 : find<GS_FIRST_BINS>(counters, n, shared);
        if (threadIdx.x == 0) {
            found.prefix[t] |= (gs_rank)bin.number << digit.shift;
            found.before[t] += bin.before;
        }
    }
    __syncthreads();

    if (!digit.is_last) {
        for (unsigned k = threadIdx.x; k < GS_COUNTERS; k += GS_THREADS)
            counters[k] = 0;
        if (threadIdx.x == 0)
            search.progress[blockIdx.x] = found;
    } else if (threadIdx.x < GS_TARGETS / 2) {
        gs_store_quantile(picks, threadIdx.x, gs_place_of(source, blockIdx.x),
                          (gs_rank)found.prefix[2 * threadIdx.x],
                          (gs_rank)found.prefix[2 * threadIdx.x + 1], found.has_nan);
    }
}
