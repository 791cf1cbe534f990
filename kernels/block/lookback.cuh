/* Decoupled look-back: how a tile of a single-pass scan learns its carry, which is the fold of
 * all the tiles before it.
 *
 * Each tile publishes its own total in global memory as soon as it has it, and then reads the
 * totals of earlier tiles. The usual method (Merrill and Garland, 2016) walks backwards and adds
 * whatever it finds finished, so its rounding changes from run to run. Here the order is fixed.
 * The totals are the leaves of a tree with 32 children to a node. A tile's carry is the fold of
 * the earlier siblings of its leaf and of each of its ancestors, and a warp reads the siblings
 * of one level in one load. For example, tile 70 = 2 * 32 + 6 combines nodes 0 and 1 of level 1,
 * which cover tiles 0 to 63, with tiles 64 to 69.
 *
 * The last tile under a node publishes that node's total. This needs nothing from outside the
 * node, so the longest chain of waits is the depth of the tree, and not the length of the array.
 *
 * A tile waits only for earlier ones, and ticket.cuh says why those are running or done.
 *
 * The planner defines:
 *
 *   GS_LEVELS             the levels of the tree
 *   GS_POLL_NANOSECONDS   how long to sleep before reading an unpublished node again
 */
#pragma once
#include "fold.cuh"
#include "relaxed.cuh"
#include "ticket.cuh"

constexpr unsigned GS_CHILDREN = 1 << GS_LEVEL_BITS;
static_assert(GS_CHILDREN == GS_WARP, "each lane reads one sibling");

/* A node of the tree. Each 64-bit word holds 32 bits of the total and a flag that says it has
 * been published. Flag and data arrive together, so no fence is needed. */
template <class Row>
struct gs_node {
    static constexpr uint64_t PUBLISHED = (uint64_t)1 << 32;
    uint64_t words[gs_words<Row>::count];
    static_assert(sizeof words == GS_NODE_BYTES(sizeof(Row)));

    __forceinline__ void publish(const Row &total) {
        gs_words<Row> bits = gs_to_words(total);
#pragma unroll
        for (int k = 0; k < bits.count; k++)
            gs_store_relaxed(words + k, bits.at[k] | PUBLISHED);
    }

    /* Returns a copy of the node as it is at this moment. */
    __forceinline__ gs_node read() const {
        gs_node seen;
#pragma unroll
        for (int k = 0; k < gs_words<Row>::count; k++)
            seen.words[k] = gs_load_relaxed(words + k);
        return seen;
    }

    /* Extracts the total from such a copy. Returns false if some of it was not yet published. */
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

/* Publishes the tile's total, and returns its carry in lane 0. A whole warp calls it, with the
 * total in every lane. `nodes` starts zeroed and holds the levels one after another. Level k has
 * tiles / 32^k nodes. */
template <int LEVELS, class Row>
GS_FN Row gs_look_back(gs_node<Row> *nodes, unsigned tiles, unsigned tile, Row total) {
    gs_node<Row> *own[LEVELS]; /* this tile's leaf and its ancestors */
    gs_node<Row> seen[LEVELS]; /* a copy of the sibling that this lane reads */
    unsigned rank[LEVELS];     /* how many earlier siblings own[level] has */
    if (gs_lane() == 0)
        nodes[tile].publish(total);

        /* Start the loads of all levels before waiting for any. */
#pragma unroll
    for (int level = 0; level < LEVELS;
         level++, nodes += tiles, tiles /= GS_CHILDREN, tile /= GS_CHILDREN) {
        own[level] = nodes + tile;
        rank[level] = tile % GS_CHILDREN;
        if (gs_lane() < rank[level])
            seen[level] = (own[level] - rank[level])[gs_lane()].read();
    }

    /* Go up the tree. While this tile is the last under its ancestor, it publishes that
     * ancestor's total. */
    Row carry = Row::identity();
    bool is_last = true;
#pragma unroll
    for (int level = 0; level < LEVELS; level++) {
        Row sibling = Row::identity();
        while (gs_lane() < rank[level] && !seen[level].unpack(sibling)) {
            __nanosleep(GS_POLL_NANOSECONDS);
            seen[level] = (own[level] - rank[level])[gs_lane()].read();
        }
        Row siblings = gs_warp_reduce<GS_WARP, 1>(sibling);
        carry = gs_combine(siblings, carry);
        is_last &= rank[level] == GS_CHILDREN - 1;
        if (level + 1 < LEVELS && is_last && gs_lane() == 0) {
            total = gs_combine(siblings, total);
            own[level + 1]->publish(total);
        }
    }
    return carry;
}

/* Returns the fold of everything before this warp: the earlier tiles, and the earlier warps of
 * this block. The whole block calls it, each warp with its own total in every lane. */
template <class Row>
GS_FN Row gs_block_carry(gs_node<Row> *nodes, unsigned tile, const Row &total) {
    constexpr int WARPS = GS_THREADS / GS_WARP;
    __shared__ Row totals[WARPS];
    __shared__ Row carry;
    const unsigned warp = threadIdx.x / GS_WARP;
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
