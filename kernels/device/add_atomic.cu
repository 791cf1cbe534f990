/* A scatter-add in any order. Each point of the job is a pack of one index's terms, which it adds
 * to the destination with one atomic instruction. If the indices are distinct, a plain load and
 * store serve instead. Besides the macros of terms.cuh, the planner defines:
 *
 *   GS_ITEMS      the points that a thread takes
 *   GS_DISTINCT   1 if no two indices name the same place
 */
#include "red.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_add_atomic(const __grid_constant__ gs_geometry geometry, const uint64_t points,
                  const __grid_constant__ gs_index_list indices, const gs_atomic_sums layout,
                  gs_outcome *outcome) {
    gs_await_previous();
    const gs_index first = (gs_index)blockIdx.x * GS_THREADS * GS_ITEMS + threadIdx.x;
    gs_offsets offsets[GS_ITEMS];
    int64_t places[GS_ITEMS]; /* -1 if there is nothing to add */
    gs_aligned_pack<gs_term> terms[GS_ITEMS];
    gs_aligned_pack<gs_sum> sums[GS_ITEMS];
    auto exists = [&](int k) { return first + k * GS_THREADS < (gs_index)points; };
    auto address = [&](int k) {
        return geometry.operands[GS_SUMS_OPERAND].data + offsets[k].of[GS_SUMS_OPERAND] +
               places[k] * layout.place_stride;
    };

    /* The terms do not depend on the indices, so all loads are in flight together. */
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        offsets[k] = gs_advance<0, GS_NDIM>({}, geometry, first + k * GS_THREADS);
        if (exists(k)) {
            places[k] = gs_index_at(indices, offsets[k]);
            terms[k] = gs_terms_at(geometry, offsets[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        places[k] = exists(k) ? gs_place_of(&indices, places[k], GS_UNSIGNED, outcome) : -1;
        if (GS_DISTINCT && places[k] >= 0)
            sums[k].load(address(k), GS_PACK);
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        if (places[k] < 0)
            continue;
#pragma unroll
        for (int c = 0; c < GS_PACK; c++) {
            if constexpr (GS_DISTINCT)
                gs_add_total(sums[k].at[c], gs_widen(terms[k].at[c]));
            else
                sums[k].at[c] = terms[k].at[c];
        }
#if GS_DISTINCT
        sums[k].store(address(k), GS_PACK);
#else
        if constexpr (GS_PACK == 1 && GS_HAS_PAIRS)
            gs_red_in_pair((gs_sum *)address(k), sums[k].at[0], layout);
        else
            gs_red<GS_PACK>((gs_sum *)address(k), sums[k].at);
#endif
    }
}
