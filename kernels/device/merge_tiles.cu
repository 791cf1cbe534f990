/* The first pass of the merge sort in merge.cuh. A block sorts one tile of a long row, or
 * several whole short rows. `team` threads, a power of two, share a row.
 *
 * Each thread sorts its own GS_ITEMS keys by insertion, and the team then merges those runs in
 * pairs until one is left. Only the keys' numbers are sorted; the keys and values move once, at
 * the end. */
#include "merge.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_merge_tiles(const __grid_constant__ gs_scalars scalars, const gs_rows rows,
                   const unsigned team) {
    __shared__ gs_key staged[GS_STAGED ? GS_TILE : 1];
    __shared__ uint16_t orders[2][GS_TILE];
    gs_await_previous();
    const gs_index tiles = ((gs_index)rows.length + GS_TILE - 1) / GS_TILE;
    const gs_index row = blockIdx.x / tiles * (GS_THREADS / team);
    const gs_index tile_start = blockIdx.x % tiles * GS_TILE;
    const gs_index first = row * (gs_index)rows.length + tile_start;
    const unsigned length = min((gs_index)rows.length - tile_start, (gs_index)GS_TILE);
    const unsigned count = min((gs_index)rows.count - row, (gs_index)(GS_THREADS / team)) * length;
    const gs_key *keys = (const gs_key *)rows.keys + first;
    auto key = [&](unsigned k) -> const gs_key & { return GS_STAGED ? staged[k] : keys[k]; };
    if constexpr (GS_STAGED) {
        for (unsigned k = threadIdx.x; k < count; k += GS_THREADS)
            staged[k] = keys[k];
        __syncthreads();
    }

    const unsigned member = threadIdx.x % team;
    const unsigned start = min(threadIdx.x / team * length, count);
    const unsigned end = min(start + length, count);
    const unsigned own = start + member * GS_ITEMS;
    uint16_t *order = orders[0];
    uint16_t *merged = orders[1];

    /* The insertion sort. */
#pragma unroll 1
    for (unsigned k = own; k < min(own + GS_ITEMS, end); k++) {
        unsigned hole = k;
#pragma unroll 1
        for (; hole > own && gs_before(scalars, key(k), key(order[hole - 1])); hole--)
            order[hole] = order[hole - 1];
        order[hole] = k;
    }

    /* Merge runs that are `width` threads long, from one array of numbers to the other. */
    for (unsigned width = 1;; width *= 2) {
        __syncthreads();
        if (width == team)
            break;
        const unsigned part = member & (2 * width - 1);
        const unsigned base = min(own - part * GS_ITEMS, end);
        gs_merge_part(
            scalars, merged + base, min(end - base, width * GS_ITEMS),
            min(end - base, 2 * width * GS_ITEMS), part, 2 * width,
            [&](unsigned k) { return order[base + k]; }, key);
        uint16_t *const previous = order;
        order = merged;
        merged = previous;
    }

    for (unsigned k = threadIdx.x; k < count; k += GS_THREADS) {
        const unsigned from = order[k];
        ((gs_key *)rows.sorted_keys)[first + k] = key(from);
        if constexpr (GS_VALUE_SIZE)
            ((gs_payload *)rows.sorted_values)[first + k] =
                rows.values ? ((const gs_payload *)rows.values)[first + from]
                            : gs_position_payload(tile_start + from % length);
    }
}
