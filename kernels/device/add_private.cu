/* A scatter-add in any order, into so few sums that atomics on global memory would queue up. Each
 * block adds its share of one line's terms into totals of its own in shared memory, and adds those
 * to the destination at the end. Neighbouring indices use different copies of the totals, so that
 * lanes collide less often. Besides the macros of terms.cuh, the planner defines:
 *
 *   GS_ITEMS       the points that a thread loads at once
 *   GS_LINE_DIMS   the dimensions that number the lines; the rest number the points of one
 */
#include "red.cuh"

/* Shared memory adds 32-bit integers in one step, and anything else in a loop. The planner gives a
 * block fewer than 2^32 terms. */
#if GS_COUNTS
typedef unsigned gs_private;
#else
typedef gs_total gs_private;
#endif

/* `points` is the number in one line. */
extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_add_private(const __grid_constant__ gs_geometry geometry, const uint64_t points,
                   const __grid_constant__ gs_index_list indices, const gs_private_sums layout,
                   gs_outcome *outcome) {
    gs_await_previous();
    constexpr int TILE = GS_THREADS * GS_ITEMS;
    constexpr gs_private NONE = (gs_private)GS_NO_TOTAL;
    extern __shared__ gs_private totals[];
    const gs_offsets line =
        gs_advance<0, GS_LINE_DIMS>({}, geometry, blockIdx.x / layout.line_blocks);
    auto total = [&](unsigned place, unsigned copy, unsigned column) {
        return totals + (place * layout.copies + (copy & (layout.copies - 1))) * layout.width +
               column;
    };
    for (unsigned k = threadIdx.x; k < layout.slots * layout.copies; k += GS_THREADS)
        totals[k] = NONE;
    __syncthreads();

#pragma unroll 1
    for (gs_index first = (gs_index)(blockIdx.x % layout.line_blocks) * TILE + threadIdx.x;
         first < (gs_index)points; first += (gs_index)layout.line_blocks * TILE) {
        int64_t loaded[GS_ITEMS];
        gs_term terms[GS_ITEMS];
        auto exists = [&](int k) { return first + k * GS_THREADS < (gs_index)points; };
        auto point = [&](int k) {
            return gs_advance<GS_LINE_DIMS, GS_NDIM>(line, geometry, first + k * GS_THREADS);
        };
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            if (exists(k)) {
                loaded[k] = gs_index_at(indices, point(k));
                terms[k] = gs_terms_at(geometry, point(k)).at[0];
            }
        }
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            const int64_t place =
                exists(k) ? gs_place_of(&indices, loaded[k], GS_UNSIGNED, outcome) : -1;
            const gs_offsets at = point(k);
            if (place >= 0)
                atomicAdd(total(place, at.of[GS_NUMBER_OPERAND], at.of[GS_COLUMN_OPERAND]),
                          (gs_private)gs_widen(terms[k]));
        }
    }
    __syncthreads();

    /* Add up the copies. Each place starts at a different one, to avoid bank conflicts. */
    char *sums = geometry.operands[GS_SUMS_OPERAND].data + line.of[GS_SUMS_OPERAND];
    for (unsigned slot = threadIdx.x; slot < layout.slots; slot += GS_THREADS) {
        const unsigned place = slot / layout.width;
        const unsigned column = slot % layout.width;
        gs_private all = NONE;
        for (unsigned copy = 0; copy < layout.copies; copy++)
            all += *total(place, place + copy, column);
        gs_sum amount;
        gs_narrow(amount, all);
        if (all != 0)
            gs_red<1>(
                (gs_sum *)(sums + place * layout.place_stride + column * layout.column_stride),
                &amount);
    }
}
