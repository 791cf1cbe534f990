/* Stable merging of two sorted runs by many threads, with the merge path method (Odeh and
 * others, 2012).
 *
 * The first n elements of a merge are the first i of run A and the first n - i of run B, for
 * some i that a binary search can find. Such a pair is a cut. Cuts at regular values of n divide
 * the merge into parts of equal length, which can be merged independently. The merge sort does
 * this at two scales: among the blocks of a grid, and among the threads of a block.
 *
 * Its kernels are merge_tiles.cu, which sorts each tile, and then merge_cuts.cu and
 * merge_runs.cu in turn, which double the length of the sorted runs.
 *
 * Besides the macros of key.cuh, the planner defines GS_ITEMS, the length of a thread's part. It
 * is odd, so that neighbouring threads use different banks of shared memory. */
#pragma once
#include "key.cuh"

constexpr int GS_TILE = GS_THREADS * GS_ITEMS;

/* Whether keys are copied to shared memory. Larger ones are compared in global memory. */
constexpr bool GS_STAGED = sizeof(gs_key) <= 16;

/* A part of a merge takes [a, a_end) from the first run and [b, b_end) from the second. */
template <class Index>
struct gs_part {
    Index a, a_end, b, b_end;
};
static_assert(sizeof(gs_part<gs_index>) <= GS_MERGE_PART_BYTES);

/* Finds part `number` of a merge that has `parts` parts of `length` elements. `parts` is a power
 * of two. b_goes_first(b, a) says whether element b of the second run goes before element a of
 * the first.
 *
 * It halves the whole merge again and again, and keeps the half that holds the part. So each cut
 * is searched for between two earlier cuts, and the parts cover both runs exactly even if the
 * user's comparison contradicts itself. */
template <class Index>
GS_FN gs_part<Index> gs_find_part(Index a_count, Index b_count, Index number, Index parts,
                                  Index length, auto b_goes_first) {
    gs_part<Index> part = {.a = 0, .a_end = a_count, .b = 0, .b_end = b_count};
    for (Index half = parts / 2; half; half /= 2) {
        /* Find how many of the first `cut` elements come from the first run. */
        const Index cut = min(part.a + part.b + half * length, part.a_end + part.b_end);
        Index low = cut - min(cut - part.a, part.b_end);
        Index high = min(part.a_end, cut - part.b);
        while (low < high) {
            const Index middle = low + (high - low) / 2;
            if (b_goes_first(cut - 1 - middle, middle))
                high = middle;
            else
                low = middle + 1;
        }
        if (number & half) {
            part.a = low;
            part.b = cut - low;
        } else {
            part.a_end = low;
            part.b_end = cut - low;
        }
    }
    return part;
}

/* Merges one thread's part of the runs [0, a_count) and [a_count, count). Keys do not move:
 * `merged` gets id_of(k) for element k, and key(id) gives the key that an id stands for. */
GS_FN void gs_merge_part(const gs_scalars &scalars, uint16_t *merged, unsigned a_count,
                         unsigned count, unsigned number, unsigned parts, auto id_of, auto key) {
    auto b_goes_first = [&](unsigned b, unsigned a) {
        return gs_before(scalars, key(id_of(a_count + b)), key(id_of(a)));
    };
    auto [a, a_end, b, b_end] =
        gs_find_part<unsigned>(a_count, count - a_count, number, parts, GS_ITEMS, b_goes_first);
#pragma unroll 1
    for (unsigned k = a + b; k < a_end + b_end; k++) {
        const bool takes_b = a == a_end || (b < b_end && b_goes_first(b, a));
        merged[k] = id_of(takes_b ? a_count + b++ : a++);
    }
}

/* The merge that output tile `number` belongs to, in a pass whose input runs are `run` tiles
 * long. Tiles are numbered through all rows. */
struct gs_merging {
    gs_index start;            /* of the first run, among the elements of all rows */
    gs_index first;            /* the tile's first element, likewise */
    gs_index a_count, b_count; /* the lengths of the two runs */
    gs_index part;             /* which part of their merge the tile is */

    __forceinline__ gs_merging(const gs_rows &rows, gs_index number, gs_index run) {
        const gs_index length = (gs_index)rows.length;
        const gs_index tiles = (length + GS_TILE - 1) / GS_TILE;
        const gs_index tile = number % tiles;
        part = tile & (2 * run - 1);
        const gs_index left = length - (tile - part) * GS_TILE;
        a_count = min(left, run * GS_TILE);
        b_count = min(left - a_count, run * GS_TILE);
        start = number / tiles * length + (length - left);
        first = start + part * GS_TILE;
    }
};
