/* Top-k of short lines, for a small k. A team of neighbouring lanes takes each line. Every lane
 * keeps its best GS_KEPT entries sorted in registers, and merges into them each batch that it
 * reads. The lanes then merge their lists. No step depends on the data.
 *
 * Besides the macros of line.cuh, the planner defines GS_TEAM, GS_KEPT (k, rounded up to a power of
 * two) and GS_ITEMS (a lane's batch, a multiple of GS_KEPT and of GS_PACK). */
#include "bitonic.cuh"
#include "line.cuh"

#if GS_SIZE <= 2
typedef gs_packed_entry<uint32_t> entry;
#elif GS_SIZE == 4
typedef gs_packed_entry<uint64_t> entry;
#else
typedef gs_entry<uint64_t, uint32_t> entry;
#endif

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_top_short(const gs_line_source source, const gs_top_outputs outputs) {
    gs_await_previous();
    constexpr unsigned SPACING = GS_TEAM * GS_PACK;
    const gs_index number = (gs_index)blockIdx.x * (GS_THREADS / GS_TEAM) + threadIdx.x / GS_TEAM;
    const unsigned member = threadIdx.x % GS_TEAM;
    const gs_line_place place = gs_place_of(source, min(number, (gs_index)source.count - 1));
    const gs_line line(source, place);

    entry best[GS_KEPT];
#pragma unroll
    for (int k = 0; k < GS_KEPT; k++)
        best[k] = entry::of(GS_WORST_RANK, ~(gs_index)0);
#pragma unroll 1
    for (unsigned first = member * GS_PACK; first < line.length; first += GS_TEAM * GS_ITEMS) {
        /* An item past the end has the worst rank and a later position, so it is never chosen. */
        gs_rank ranks[GS_ITEMS];
        line.load(ranks, first, SPACING);
        entry batch[GS_ITEMS];
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            batch[k] = entry::of(ranks[k], first + k / GS_PACK * SPACING + k % GS_PACK);
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k += GS_KEPT) {
            gs_bitonic_sort<GS_KEPT>(batch + k);
            gs_keep_least<GS_KEPT>(best, batch + k);
        }
    }
#pragma unroll 1
    for (unsigned apart = 1; apart < GS_TEAM; apart *= 2) {
        entry theirs[GS_KEPT];
#pragma unroll
        for (int k = 0; k < GS_KEPT; k++)
            theirs[k] = gs_shuffle(best[k], gs_lane() ^ apart);
        gs_keep_least<GS_KEPT>(best, theirs);
    }

    /* Every lane has the result, and they store neighbouring parts of it. */
#pragma unroll
    for (int first = 0; first < GS_KEPT; first += GS_TEAM) {
        gs_index position = best[first].position();
#pragma unroll
        for (int k = 1; k < GS_TEAM && k < GS_KEPT; k++)
            position = member == k ? best[first + k].position() : position;
        if (number < source.count && first + member < outputs.k)
            gs_top_store(&outputs, &source.lines, GS_SIZE, place, first + member, position);
    }
}
