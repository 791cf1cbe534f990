/* What a block of a reduction of segments leaves for segment_finish.cu. The first segment that ends
 * in a block may have begun in an earlier one, so only that later kernel can store it. */
#pragma once
#include "segment_carry.cuh"
#include "segment_values.cuh"

/* What stands for a segment's number if none ends in a tile, and if the tile has a bad offset. */
constexpr int64_t GS_NO_SEGMENT = -1;
constexpr int64_t GS_BAD_SEGMENT = -2;

/* A tile's two ends, in N of its columns. */
template <int N>
struct gs_ends {
    gs_row<N> head; /* its part of the first segment that ends in it, if there is one */
    gs_row<N> tail; /* as in gs_tail */
};

/* Returns the ends of all the tiles in one part of the columns. */
template <int N>
GS_FN gs_ends<N> *gs_ends_of(const gs_tile_ends &all, const gs_segment_grid &grid, gs_index part) {
    return (gs_ends<N> *)all.ends + (uint64_t)part * grid.tiles;
}

/* Stores the results of a segment in N neighbouring columns. */
template <int N>
GS_FN void gs_store_row(const gs_segment_arrays &arrays, char *address, const gs_row<N> &accs) {
#pragma unroll
    for (int k = 0; k < N; k++)
        gs_store_results<1>(address + k * arrays.dst.column_stride, accs.at + k);
}

/* Ends a block that has X parts side by side and Y down, as in gs_segment_carry. A part's leader
 * gives its tail. If that has a boundary, it also gives its part of the first segment that ends in
 * it. That segment is stored here if it began in this block. */
template <int X, int Y, int N>
GS_FN void gs_end_block(const gs_segment_arrays &arrays, const gs_segment_grid &grid,
                        const gs_segment_block &block, unsigned x, unsigned y, bool is_leader,
                        const gs_tail<N> &tail, const gs_row<N> &head, int64_t segment,
                        const gs_tile_ends &all) {
    const gs_tail<N> carry =
        gs_segment_carry<X, Y>(tail, x, y, is_leader, grid, block, (gs_node<gs_tail<N>> *)nullptr);
    const gs_index part = (gs_index)block.group * X + x;
    if (!is_leader || part * N >= (gs_index)arrays.width)
        return;
    gs_ends<N> *own = gs_ends_of<N>(all, grid, part) + block.tile;
    if (grid.tiles > 1 && y == Y - 1)
        own->tail = gs_combine(carry, tail).accs;
    if (grid.tiles > 1 && part == 0 && !carry.has_boundary && (tail.has_boundary || y == Y - 1))
        all.segments[block.tile] = tail.has_boundary ? segment : GS_NO_SEGMENT;
    if (!tail.has_boundary || segment == GS_BAD_SEGMENT)
        return;
    const gs_row<N> total = gs_combine(carry.accs, head);
    if (carry.has_boundary || block.tile == 0)
        gs_store_row(arrays, gs_address(arrays.dst, (gs_index)segment, part * N), total);
    else
        own->head = total;
}
