/* The first kernel of a sort of segments; see common/tile_sort.h. It checks the offsets, lists each
 * short segment with its class, and lists the parts of the long ones. Empty segments are dropped.
 *
 * A thread of the later kernels holds `items` keys, a part has `part` and a tile has `tile`. Bad
 * offsets can make segments overlap, and so outnumber the room in the lists. */
#include "access.cuh"
#include "segments.h"
#include "shuffle.cuh"
#include "tile_sort.h"

constexpr unsigned GS_NOT_SHORT = GS_SORT_CLASSES;

/* Lists the parts of the segment of each lane that has a long one. The whole warp calls it. */
GS_FN void gs_list_parts(const gs_sort_lists &lists, int64_t start, int64_t length, unsigned part,
                         unsigned tile) {
    for (unsigned lanes = __ballot_sync(GS_ALL_LANES, length > tile); lanes; lanes &= lanes - 1) {
        const unsigned owner = __ffs(lanes) - 1;
        gs_line_part line = {.start = gs_shuffle(start, owner),
                             .length = gs_shuffle(length, owner)};
        const gs_index tiles = ((gs_index)line.length + tile - 1) / tile;
        const int64_t parts = tiles * (tile / part);
        int64_t first = 0;
        if (gs_lane() == 0) {
            first = atomicAdd(&lists.census->parts, parts);
            atomicMax(&lists.census->passes, gs_passes_for(tiles));
        }
        first = gs_shuffle(first, 0);
        if (first + parts > lists.part_room)
            continue;
        for (line.number = gs_lane(); line.number < parts; line.number += GS_WARP)
            lists.parts[first + line.number] = line;
    }
}

/* Returns this lane's place among the block's segments of its class. Neighbours in a warp stay
 * neighbours, which keeps the accesses of the sort coalesced. */
GS_FN unsigned gs_take_place(unsigned *counts, unsigned size_class) {
    const unsigned peers = __match_any_sync(GS_ALL_LANES, size_class);
    const unsigned leader = __ffs(peers) - 1;
    unsigned first = 0;
    if (gs_lane() == leader && size_class != GS_NOT_SHORT)
        first = atomicAdd(counts + size_class, __popc(peers));
    return gs_shuffle(first, leader) + __popc(peers & gs_earlier_lanes());
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, 4)
    gs_sort_classes(const gs_segments segments, const __grid_constant__ gs_sort_lists lists,
                    const unsigned items, const unsigned part, const unsigned tile,
                    gs_outcome *outcome) {
    __shared__ unsigned counts[GS_SORT_CLASSES];
    __shared__ int64_t firsts[GS_SORT_CLASSES];
    gs_await_previous();
    const int64_t own = (int64_t)blockIdx.x * GS_THREADS * GS_CLASSES_UNROLL + threadIdx.x;
    int64_t starts[GS_CLASSES_UNROLL];
    int64_t ends[GS_CLASSES_UNROLL];
    unsigned classes[GS_CLASSES_UNROLL];
    unsigned places[GS_CLASSES_UNROLL];
#pragma unroll
    for (int u = 0; u < GS_CLASSES_UNROLL; u++) {
        starts[u] = gs_integer_at(&segments.offsets, min(own + u * GS_THREADS, segments.count));
        ends[u] = gs_integer_at(&segments.offsets, min(own + u * GS_THREADS + 1, segments.count));
    }
    if (threadIdx.x < GS_SORT_CLASSES)
        counts[threadIdx.x] = 0;
    __syncthreads();

#pragma unroll
    for (int u = 0; u < GS_CLASSES_UNROLL; u++) {
        const int64_t segment = own + u * GS_THREADS;
        const bool is_good = segment < segments.count
                                 ? gs_segment_check(&segments, segment, starts[u], ends[u], outcome)
                                 : segment || gs_offset_check(&segments, 0, starts[u], outcome);
        if (!is_good)
            atomicExch(&lists.census->is_bad, 1);
        const int64_t length = is_good ? ends[u] - starts[u] : 0;
        const bool is_short = length && length <= tile;
        classes[u] = is_short ? 32 - __clz(((unsigned)length - 1) / items) : GS_NOT_SHORT;
        places[u] = gs_take_place(counts, classes[u]);
        gs_list_parts(lists, starts[u], length, part, tile);
    }
    __syncthreads();
    if (threadIdx.x < GS_SORT_CLASSES && counts[threadIdx.x])
        firsts[threadIdx.x] = lists.starts[threadIdx.x] +
                              atomicAdd(lists.census->shorts + threadIdx.x, counts[threadIdx.x]);
    __syncthreads();

#pragma unroll
    for (int u = 0; u < GS_CLASSES_UNROLL; u++) {
        if (classes[u] == GS_NOT_SHORT)
            continue;
        const int64_t place = firsts[classes[u]] + places[u];
        if (place < lists.starts[classes[u] + 1])
            lists.shorts[place] = starts[u] << GS_SHORT_LENGTH_BITS | (ends[u] - starts[u]);
    }
}
