/* A merge sort's first pass: a block sorts one tile of a long row, or several short rows. `team`
 * threads, a power of two, share a row. Keys stay where they are while their numbers are sorted. */
#include "merge.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_merge_tiles(const __grid_constant__ gs_scalars scalars, const gs_rows rows,
                   const unsigned team) {
    __shared__ gs_key staged[GS_STAGED ? GS_TILE : 1];
    __shared__ uint16_t orders[2][GS_TILE];
    const gs_index tiles = ((gs_index)rows.length + GS_TILE - 1) / GS_TILE;
    const gs_index row = blockIdx.x / tiles * (GS_THREADS / team);
    const gs_index passed = blockIdx.x % tiles * GS_TILE;
    const gs_index first = row * (gs_index)rows.length + passed;
    const unsigned length = min((gs_index)rows.length - passed, (gs_index)GS_TILE);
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
#pragma unroll 1
    for (unsigned k = own; k < min(own + GS_ITEMS, end); k++) {
        unsigned place = k;
#pragma unroll 1
        for (; place > own && gs_before(scalars, key(k), key(order[place - 1])); place--)
            order[place] = order[place - 1];
        order[place] = k;
    }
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
        uint16_t *const spent = order;
        order = merged;
        merged = spent;
    }

    for (unsigned k = threadIdx.x; k < count; k += GS_THREADS) {
        const unsigned from = order[k];
        ((gs_key *)rows.sorted_keys)[first + k] = key(from);
        if constexpr (GS_VALUE_SIZE)
            ((gs_payload *)rows.sorted_values)[first + k] =
                rows.values ? ((const gs_payload *)rows.values)[first + from]
                            : gs_position_payload(passed + from % length);
    }
}
