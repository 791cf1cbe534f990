/* A tiled transpose: a map with one input, whose neighbours in memory lie along a different
 * dimension than the output's.
 *
 * A block reads a tile down its columns into shared memory, and writes it along its rows, so
 * that both are coalesced. Besides the macros of geometry.cuh, the planner defines:
 *
 *   GS_HEIGHT, GS_WIDTH   the size of a tile
 *   GS_FIRST_ROW          the dimensions before this one number the matrices
 *   GS_FIRST_COL          those from GS_FIRST_ROW to this one number the rows, and the rest the
 *                         columns
 */
#include "geometry.cuh"

constexpr int GS_ITEMS = GS_HEIGHT * GS_WIDTH / GS_THREADS;

/* Columns are padded, so that the elements which a warp reads along the rows are in different
 * banks. */
constexpr int GS_PITCH = GS_HEIGHT + (GS_WIDTH < GS_WARP ? GS_WARP / GS_WIDTH : 1);

/* Finds the coordinates of a thread's element number k, when the threads walk through the tile
 * in lines of FAST elements. */
template <int FAST>
GS_FN void gs_walk(int k, unsigned &fast, unsigned &slow) {
    fast = threadIdx.x % FAST + k * GS_THREADS % FAST;
    slow = threadIdx.x / FAST + k * GS_THREADS / FAST;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_transpose(const __grid_constant__ gs_geometry geometry,
                 const __grid_constant__ gs_scalars scalars, const gs_transpose_tiling tiling) {
    __shared__ gs_t0 tile[GS_WIDTH][GS_PITCH];
    gs_await_previous();
    const unsigned down = (unsigned)tiling.down;
    const unsigned across = (unsigned)tiling.across;
    const unsigned number = blockIdx.x % (down * across);
    const gs_index top = (gs_index)(number / across) * GS_HEIGHT;
    const gs_index left = (gs_index)(number % across) * GS_WIDTH;
    const unsigned height = min((gs_index)tiling.rows - top, (gs_index)GS_HEIGHT);
    const unsigned width = min((gs_index)tiling.cols - left, (gs_index)GS_WIDTH);
    const gs_offsets start =
        gs_advance<0, GS_FIRST_ROW>({}, geometry, blockIdx.x / (down * across));
    auto address = [&](int operand, unsigned row, unsigned col) {
        const gs_offsets in_row =
            gs_advance<GS_FIRST_ROW, GS_FIRST_COL>(start, geometry, top + row);
        return geometry.operands[operand].data +
               gs_advance<GS_FIRST_COL, GS_NDIM>(in_row, geometry, left + col).of[operand];
    };

    gs_t1 loaded[GS_ITEMS];
    unsigned row, col;
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        gs_walk<GS_HEIGHT>(k, row, col);
        if (row < height && col < width)
            loaded[k] = *(const gs_t1 *)address(1, row, col);
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        gs_walk<GS_HEIGHT>(k, row, col);
        if (row < height && col < width)
            gs_element(&scalars, &tile[col][row], &loaded[k]);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        gs_walk<GS_WIDTH>(k, col, row);
        if (row < height && col < width)
            *(gs_t0 *)address(0, row, col) = tile[col][row];
    }
}
