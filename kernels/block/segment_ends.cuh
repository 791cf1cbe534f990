/* What a block of a reduction of segments leaves for segment_finish.cu. The first segment that ends
 * in a block may have begun in an earlier one, so only that later kernel can store it. */
#pragma once
#include "segment_carry.cuh"
#include "segment_values.cuh"

constexpr int64_t GS_NO_SEGMENT = -1;

/* A block's two ends, in N of its columns. All but `tail` are set only if that has a boundary. */
template <int N>
struct gs_ends {
    gs_tail<N> tail;
    gs_row<N> head;  /* its part of the first segment that ends in it */
    int64_t segment; /* that one's number, or GS_NO_SEGMENT if an offset was bad */
};

/* Stores the results of a segment in N neighbouring columns. */
template <int N>
GS_FN void gs_store_row(const gs_segment_arrays &arrays, char *address, const gs_row<N> &accs) {
#pragma unroll
    for (int k = 0; k < N; k++)
        gs_store_results<1>(address + k * arrays.dst.column_stride, accs.at + k);
}

/* Ends a block that has X parts side by side and Y down, as in gs_segment_carry. A part's leader
 * gives its tail. If that has a boundary, it also gives its part of the first segment that ends in
 * it. That segment is stored here if it began in this block. Each x of each group has an array of
 * `ends`, with one for each tile. */
template <int X, int Y, int N>
GS_FN void gs_end_block(const gs_segment_arrays &arrays, const gs_segment_grid &grid,
                        const gs_segment_block &block, unsigned x, unsigned y, bool is_leader,
                        const gs_tail<N> &tail, const gs_row<N> &head, int64_t segment,
                        gs_ends<N> *ends) {
    static_assert(sizeof(gs_ends<N>) <= GS_ENDS_BYTES(GS_TAIL_BYTES));
    const gs_tail<N> carry =
        gs_segment_carry<X, Y>(tail, x, y, is_leader, grid, block, (gs_node<gs_tail<N>> *)nullptr);
    const gs_index part = (gs_index)block.group * X + x;
    if (!is_leader || part * N >= (gs_index)arrays.width)
        return;
    gs_ends<N> &own = ends[(uint64_t)part * grid.tiles + block.tile];
    if (y == Y - 1 && grid.tiles > 1)
        own.tail = gs_combine(carry, tail);
    if (!tail.has_boundary)
        return;
    const bool is_whole = carry.has_boundary || block.tile == 0;
    if (!is_whole)
        own.segment = segment;
    if (segment == GS_NO_SEGMENT)
        return;
    const gs_row<N> total = gs_combine(carry.accs, head);
    if (is_whole)
        gs_store_row(arrays, gs_address(arrays.dst, (gs_index)segment, part * N), total);
    else
        own.head = total;
}
