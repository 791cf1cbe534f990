/* Stable merging, by parts that are found along the merge path (Odeh and others, 2012). A thread's
 * part is GS_ITEMS long, which is odd so that threads keep to different banks. */
#pragma once
#include "key.cuh"

constexpr int GS_TILE = GS_THREADS * GS_ITEMS;

/* Larger keys are compared where they lie. */
constexpr bool GS_STAGED = sizeof(gs_key) <= 16;

/* A part of a merge takes [a, a_end) from the first run and [b, b_end) from the second. */
template <class Index>
struct gs_part {
    Index a, a_end, b, b_end;
};

/* Part `number` of `parts`, a power of two, each `length` long. overtakes(b, a) says whether that
 * element of the second run goes first. Each cut is searched for between two earlier cuts, so the
 * parts cover both runs exactly even if the comparison contradicts itself. */
template <class Index>
GS_FN gs_part<Index> gs_find_part(Index a_count, Index b_count, Index number, Index parts,
                                  Index length, auto overtakes) {
    gs_part<Index> part = {0, a_count, 0, b_count};
    for (Index half = parts / 2; half; half /= 2) {
        const Index cut = min(part.a + part.b + half * length, part.a_end + part.b_end);
        Index low = cut - min(cut - part.a, part.b_end);
        Index high = min(part.a_end, cut - part.b);
        while (low < high) {
            const Index middle = low + (high - low) / 2;
            if (overtakes(cut - 1 - middle, middle))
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

/* One thread's part of the merge of elements [0, a_count) with [a_count, count). name(k) is what
 * goes to `merged` for element k, and key(name) is its key. */
GS_FN void gs_merge_part(const gs_scalars &scalars, uint16_t *merged, unsigned a_count,
                         unsigned count, unsigned number, unsigned parts, auto name, auto key) {
    auto overtakes = [&](unsigned b, unsigned a) {
        return gs_before(scalars, key(name(a_count + b)), key(name(a)));
    };
    auto [a, a_end, b, b_end] =
        gs_find_part<unsigned>(a_count, count - a_count, number, parts, GS_ITEMS, overtakes);
#pragma unroll 1
    for (unsigned k = a + b; k < a_end + b_end; k++)
        merged[k] = name(a == a_end || (b < b_end && overtakes(b, a)) ? a_count + b++ : a++);
}

/* Which tile of which row a number stands for, and the two runs of `run` tiles that it is part of.
 */
struct gs_merging {
    gs_index start, first; /* of the runs, and of the tile, among all elements */
    gs_index a_count, b_count, part;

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
