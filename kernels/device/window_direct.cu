/* A sliding window without shared memory: each thread computes one of the `count` results
 * straight from global memory. The planner chooses it when neighbouring windows share few
 * elements, or when the results would leave most of a tile of window_tiled.cu empty. */
#include "window.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_window_direct(const __grid_constant__ gs_geometry geometry,
                     const __grid_constant__ gs_window window, const gs_window_constant constant,
                     const uint64_t count) {
    gs_await_previous();
    gs_index rest = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (rest >= count)
        return;

    /* Find the result's offset, and where its window starts along each axis. */
    gs_offset first[3];
    gs_offset out = 0;
#pragma unroll
    for (int d = 2; d >= 0; d--) {
        const gs_axis &axis = window.axes[d];
        const gs_offset at = rest % (gs_index)axis.results;
        rest /= (gs_index)axis.results;
        first[d] = at * (gs_offset)axis.step - (gs_offset)axis.origin;
        out += at * (gs_offset)axis.dst_stride;
    }
    const gs_offsets start = gs_advance<0, GS_NDIM>({}, geometry, rest);
    const char *src = geometry.operands[1].data + start.of[1];

    /* Each row of the window is folded by itself, and then added to the total. */
    const gs_value filling = gs_filling(constant);
    gs_value total = gs_op_identity();
    gs_index tap = 0;
    gs_offset plane, row, col;
    for (gs_offset z = 0; z < (gs_offset)window.axes[0].taps; z++) {
        const bool has_plane = gs_locate(window.axes[0], first[0] + z, plane);
        for (gs_offset y = 0; y < (gs_offset)window.axes[1].taps; y++) {
            const bool has_row = gs_locate(window.axes[1], first[1] + y, row) && has_plane;
            gs_value acc = gs_op_identity();
#pragma unroll 4
            for (gs_offset x = 0; x < (gs_offset)window.axes[2].taps; x++, tap++) {
                const bool exists = gs_locate(window.axes[2], first[2] + x, col) && has_row;
                acc = gs_accumulate(acc, exists ? gs_load(src + plane + row + col) : filling,
                                    GS_WEIGHTED ? gs_weight(window, tap) : gs_value{});
            }
            total = gs_op_combine(total, acc);
        }
    }
    *(gs_stored *)(geometry.operands[0].data + start.of[0] + out) = gs_finish(window, total);
}
