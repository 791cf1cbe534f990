/* A sliding window without shared memory: each of `count` threads computes a run of results in a
 * row, straight from global memory. The planner chooses it when neighbouring windows share few
 * elements, or when the results would leave much of a tile of window_tiled.cu empty.
 *
 * Besides the macros of window.cuh, the planner defines:
 *
 *   GS_TAPS_Z, _Y, _X   the extents of a small window, whose loops are unrolled; or else 0
 *   GS_RUN              the results in a run
 *   GS_ALIGNMENT        the size of the loads that fetch a row of a run's windows, if these lie
 * side by side inside the source. Otherwise it is 0, and GS_RUN is 1.
 */
#include "window.cuh"

/* Where the taps of a window lie along one axis. A small window finds them all at the start. */
template <int TAPS>
struct gs_tap_places {
    const gs_axis &axis;
    gs_offset first;
    gs_offset offsets[TAPS ? TAPS : 1];
    bool exist[TAPS ? TAPS : 1];

    __forceinline__ gs_tap_places(const gs_axis &axis, gs_offset first) : axis(axis), first(first) {
#pragma unroll
        for (int k = 0; k < TAPS; k++)
            exist[k] = locate(k, offsets[k]);
    }

    __forceinline__ bool locate(gs_offset tap, gs_offset &offset) const {
        if (!GS_ALIGNMENT)
            return gs_locate(axis, first + tap, offset);
        offset = (first + tap) * (gs_offset)axis.src_stride;
        return true;
    }

    /* Calls visit(exists, offset) for each tap. A large window unrolls UNROLL of them. */
    template <int UNROLL>
    __forceinline__ void for_each(auto visit) const {
        if constexpr (TAPS > 0) {
#pragma unroll
            for (int k = 0; k < TAPS; k++)
                visit(exist[k], offsets[k]);
        } else {
#pragma unroll UNROLL
            for (gs_offset k = 0; k < (gs_offset)axis.taps; k++) {
                gs_offset offset;
                const bool exists = locate(k, offset);
                visit(exists, offset);
            }
        }
    }
};

GS_FN gs_value gs_weight_if_any(const gs_window &window, gs_index tap) {
    return GS_WEIGHTED ? gs_weight(window, tap) : gs_value{};
}

#if GS_ALIGNMENT
/* Adds one row of each window of a run to its total. The row starts with tap number `tap`. */
GS_FN void gs_add_rows(gs_value (&totals)[GS_RUN], const gs_window &window, const char *address,
                       gs_index tap) {
    gs_pack<gs_t1, GS_RUN * GS_TAPS_X, GS_ALIGNMENT> row;
    row.load(address, GS_RUN * GS_TAPS_X);
#pragma unroll
    for (int k = 0; k < GS_RUN; k++) {
        gs_value acc = gs_op_identity();
#pragma unroll
        for (int x = 0; x < GS_TAPS_X; x++)
            acc = gs_accumulate(acc, gs_to_value(row.at + k * GS_TAPS_X + x),
                                gs_weight_if_any(window, tap + x));
        totals[k] = gs_op_combine(totals[k], acc);
    }
}
#endif

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_window_direct(const __grid_constant__ gs_geometry geometry,
                     const __grid_constant__ gs_window window, const gs_window_constant constant,
                     const gs_window_runs runs) {
    gs_await_previous();
    gs_index rest = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (rest >= runs.count)
        return;

    /* Find the first result's offset, and where its window starts along each axis. */
    gs_offset first[3];
    gs_offset out = 0;
#pragma unroll
    for (int d = 2; d >= 0; d--) {
        const gs_axis &axis = window.axes[d];
        const gs_index outer = gs_divide(rest, runs.along[d]);
        const gs_offset at =
            (rest - outer * (gs_index)runs.along[d].extent) * (d == 2 ? GS_RUN : 1);
        first[d] = at * (gs_offset)axis.step - (gs_offset)axis.origin;
        out += at * (gs_offset)axis.dst_stride;
        rest = outer;
    }
    const gs_offsets start = gs_advance<0, GS_NDIM>({}, geometry, rest);
    const char *src = geometry.operands[1].data + start.of[1];
    const gs_tap_places<GS_TAPS_Z> planes(window.axes[0], first[0]);
    const gs_tap_places<GS_TAPS_Y> rows(window.axes[1], first[1]);
    const gs_tap_places<GS_TAPS_X> cols(window.axes[2], first[2]);

    /* Each row of the window is folded by itself, and then added to the total. */
    const gs_value filling = gs_filling(constant);
    gs_value totals[GS_RUN];
#pragma unroll
    for (gs_value &total : totals)
        total = gs_op_identity();
    gs_index tap = 0;
    planes.for_each<1>([&](bool has_plane, gs_offset plane) {
        rows.for_each<1>([&](bool has_row, gs_offset row) {
#if GS_ALIGNMENT
            gs_add_rows(totals, window, src + (plane + row + cols.offsets[0]), tap);
            tap += GS_TAPS_X;
#else
            gs_value acc = gs_op_identity();
            cols.for_each<4>([&](bool has_col, gs_offset col) {
                const bool exists = has_plane & has_row & has_col;
                acc = gs_accumulate(acc, exists ? gs_load(src + (plane + row + col)) : filling,
                                    gs_weight_if_any(window, tap++));
            });
            totals[0] = gs_op_combine(totals[0], acc);
#endif
        });
    });
    char *dst = geometry.operands[0].data + (start.of[0] + out);
#pragma unroll
    for (int k = 0; k < GS_RUN; k++)
        *(gs_stored *)(dst + k * (gs_offset)window.axes[2].dst_stride) =
            gs_finish(window, totals[k]);
}
