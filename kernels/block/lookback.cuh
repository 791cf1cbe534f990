/* The carry into a tile, from the totals of all the tiles before it, in one pass and in one order.
 *
 * The usual decoupled look-back (Merrill and Garland, 2016) adds whatever it finds finished, so its
 * rounding changes from run to run. Here the totals form a fixed tree with 32 children to a node,
 * and a tile folds the earlier siblings of each of its ancestors: a warp's load for each level. The
 * last tile under a node publishes the node's total, which needs nothing from outside the node, so
 * no chain of waits grows with the array.
 *
 * A tile waits only for earlier ones, and ticket.cuh says why those are running or done. */
#pragma once
#include "fold.cuh"
#include "relaxed.cuh"
#include "ticket.cuh"

/* Each 32 bits of a total travel with a flag in one 64-bit word, so no fence is needed. */
template <class Row>
struct gs_node {
    uint64_t words[gs_words<Row>::count];

    __forceinline__ void publish(const Row &total) {
        gs_words<Row> bits = gs_to_words(total);
#pragma unroll
        for (int k = 0; k < bits.count; k++)
            gs_publish(words + k, bits.at[k] | (uint64_t)1 << 32);
    }

    __forceinline__ gs_node peek() const {
        gs_node seen;
#pragma unroll
        for (int k = 0; k < gs_words<Row>::count; k++)
            seen.words[k] = gs_peek(words + k);
        return seen;
    }

    __forceinline__ bool unpack(Row &total) const {
        gs_words<Row> bits;
        unsigned published = 1;
#pragma unroll
        for (int k = 0; k < bits.count; k++) {
            bits.at[k] = (unsigned)words[k];
            published &= (unsigned)(words[k] >> 32);
        }
        total = gs_from_words(bits);
        return published;
    }
};

/* Called by a whole warp, with the tile's total in every lane; lane 0 gets the carry. `nodes`
 * starts zeroed, and holds the levels one after another: level k has tiles >> 5k nodes. */
template <int LEVELS, class Row>
GS_FN Row gs_look_back(gs_node<Row> *nodes, unsigned tiles, unsigned tile, Row total) {
    gs_node<Row> *own[LEVELS], seen[LEVELS];
    unsigned rank[LEVELS];
    if (gs_lane() == 0)
        nodes[tile].publish(total);
#pragma unroll
    for (int level = 0; level < LEVELS; level++, nodes += tiles, tiles /= 32, tile /= 32) {
        own[level] = nodes + tile;
        rank[level] = tile % 32;
        if (gs_lane() < rank[level])
            seen[level] = (own[level] - rank[level])[gs_lane()].peek();
    }
    Row carry = Row::identity();
    bool is_last = true;
#pragma unroll
    for (int level = 0; level < LEVELS; level++) {
        Row sibling = Row::identity();
        while (gs_lane() < rank[level] && !seen[level].unpack(sibling)) {
            __nanosleep(GS_POLL_NANOSECONDS);
            seen[level] = (own[level] - rank[level])[gs_lane()].peek();
        }
        Row siblings = gs_warp_reduce<32, 1>(sibling);
        carry = gs_combine(siblings, carry);
        is_last &= rank[level] == 31;
        if (level + 1 < LEVELS && is_last && gs_lane() == 0) {
            total = gs_combine(siblings, total);
            own[level + 1]->publish(total);
        }
    }
    return carry;
}

/* For a block whose warps each have a total in every lane: all that comes before this warp. */
template <class Row>
GS_FN Row gs_block_carry(gs_node<Row> *nodes, unsigned tile, const Row &total) {
    constexpr int WARPS = GS_THREADS / 32;
    __shared__ Row totals[WARPS], carry;
    const unsigned warp = threadIdx.x / 32;
    if (gs_lane() == 0)
        totals[warp] = total;
    __syncthreads();
    if (warp == 0) {
        Row earlier = gs_look_back<GS_LEVELS>(nodes, gridDim.x, tile,
                                              gs_tree<WARPS>([&](int w) { return totals[w]; }));
        if (gs_lane() == 0)
            carry = earlier;
    }
    Row before = Row::identity();
#pragma unroll 1
    for (unsigned w = 0; w < warp; w++)
        before = gs_combine(before, totals[w]);
    __syncthreads();
    return gs_combine(carry, before);
}
