/* The first half of a repeatable scatter-add of single numbers that needs no sort. It suits few
 * places, or few terms.
 *
 * The places are cut into windows that fit in shared memory, and the terms into tiles. A block adds
 * up one tile's terms for one window. Each of its warps has totals of its own, so no atomic decides
 * the order. add_tiles.cu then adds the tiles' totals to the sums. Besides the macros of terms.cuh,
 * the planner defines:
 *
 *   GS_WINDOW   the places in a window
 *   GS_ITEMS    the terms that a thread loads at once
 */
#include "shuffle.cuh"
#include "terms.cuh"

constexpr int GS_WARPS = GS_THREADS / GS_WARP;
constexpr unsigned GS_NO_SLOT = ~0u;

/* Adds each lane's term to its slot. Lanes that have the same slot first sum their terms as a tree.
 * In each step, a lane takes the total of the next one that it has not yet reached. */
GS_FN void gs_add_terms(gs_total *totals, unsigned slot, gs_total term) {
    if (__all_sync(GS_ALL_LANES, slot == GS_NO_SLOT))
        return;
    const unsigned same = __match_any_sync(GS_ALL_LANES, slot);
    const unsigned peers = slot == GS_NO_SLOT ? 0 : same;
    int next = __ffs(peers & ~1u << gs_lane()) - 1;
    while (__any_sync(GS_ALL_LANES, next >= 0)) {
        const gs_total more = gs_shuffle(term, next);
        const int after = gs_shuffle(next, next);
        if (next >= 0) {
            term = gs_plus(term, more);
            next = after;
        }
    }
    if (peers && !(peers & gs_earlier_lanes()))
        totals[slot] = gs_plus(totals[slot], term);
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_add_windows(const __grid_constant__ gs_geometry geometry,
                   const __grid_constant__ gs_index_list indices, const gs_window_sums layout,
                   gs_outcome *outcome) {
    __shared__ gs_total totals[GS_WARPS][GS_WINDOW];
    const unsigned tile = blockIdx.x / layout.windows;
    const int64_t first_place = (int64_t)(blockIdx.x % layout.windows) * GS_WINDOW;
    const unsigned slots = (unsigned)min(indices.places - first_place, (int64_t)GS_WINDOW);
    gs_total *own = totals[threadIdx.x / GS_WARP];
    for (unsigned slot = gs_lane(); slot < slots; slot += GS_WARP)
        own[slot] = GS_NO_TOTAL;
    __syncwarp();
    gs_await_previous();

    const gs_index start = (gs_index)tile * layout.tile_terms;
    const gs_index end = min(start + layout.tile_terms, (gs_index)indices.count);
#pragma unroll 1
    for (gs_index first = start; first < end; first += GS_THREADS * GS_ITEMS) {
        int64_t loaded[GS_ITEMS];
        gs_term terms[GS_ITEMS] = {};
        auto number = [&](int k) { return first + k * GS_THREADS + threadIdx.x; };
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            if (number(k) < end) {
                const gs_offsets at = gs_advance<0, GS_NDIM>({}, geometry, number(k));
                loaded[k] = gs_index_at(indices, at);
                terms[k] = gs_terms_at(geometry, at).at[0];
            }
        }
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            const int64_t place =
                number(k) < end ? gs_place_of(&indices, loaded[k], GS_UNSIGNED, outcome) : -1;
            const uint64_t slot = place - first_place;
            gs_add_terms(own, slot < slots ? (unsigned)slot : GS_NO_SLOT, gs_widen(terms[k]));
        }
    }
    __syncthreads();

    gs_total *partials = (gs_total *)layout.partials + first_place * layout.tiles + tile;
    for (unsigned slot = threadIdx.x; slot < slots; slot += GS_THREADS) {
        gs_total all = GS_NO_TOTAL;
#pragma unroll
        for (int warp = 0; warp < GS_WARPS; warp++)
            all = gs_plus(all, totals[warp][slot]);
        partials[(uint64_t)slot * layout.tiles] = all;
    }
}
