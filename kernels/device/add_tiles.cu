/* The second half of add_windows.cu. A team of GS_TEAM lanes adds up the tiles' totals of one
 * place, and adds that to its sum. It needs the macros of terms.cuh. */
#include "shuffle.cuh"
#include "terms.cuh"

/* A lane adds at most this many totals one after another, which bounds the error. */
constexpr unsigned GS_SERIAL_TOTALS = 64;

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_add_tiles(const __grid_constant__ gs_geometry geometry, const uint64_t places,
                 const gs_window_sums layout) {
    gs_await_previous();
    const uint64_t place = ((uint64_t)blockIdx.x * GS_THREADS + threadIdx.x) / GS_TEAM;
    const gs_total *partials = (const gs_total *)layout.partials + place * layout.tiles;
    const unsigned tiles = place < places ? layout.tiles : 0;
    gs_total all = GS_NO_TOTAL;
    for (unsigned first = threadIdx.x % GS_TEAM; first < tiles;
         first += GS_SERIAL_TOTALS * GS_TEAM) {
        const unsigned end = min(first + GS_SERIAL_TOTALS * GS_TEAM, tiles);
        gs_total some = GS_NO_TOTAL;
#pragma unroll 8
        for (unsigned tile = first; tile < end; tile += GS_TEAM)
            some = gs_plus(some, partials[tile]);
        all = gs_plus(all, some);
    }
#pragma unroll
    for (int distance = 1; distance < GS_TEAM; distance *= 2)
        all = gs_plus(all, gs_shuffle(all, gs_lane() ^ distance));
    /* A sum that got no term keeps its bits, even if it is a signalling NaN. */
    if (tiles && threadIdx.x % GS_TEAM == 0 && !(all == 0 && signbit(all)))
        gs_add_total(
            *(gs_sum *)(geometry.operands[GS_SUMS_OPERAND].data + place * layout.place_stride),
            all);
}
