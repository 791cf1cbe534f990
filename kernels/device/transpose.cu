/* A tiled transpose: a map with one input, whose neighbours in memory lie along a different
 * dimension than the output's.
 *
 * A block reads a tile down its columns into shared memory, and writes it along its rows, so
 * that both are coalesced. Besides the macros of geometry.cuh, the planner defines:
 *
 *   GS_HEIGHT, GS_WIDTH   the size of a tile
 *   GS_LOAD_PACK          the elements of a column that one access loads
 *   GS_STORE_PACK         the elements of a row that one access stores
 *   GS_FIRST_ROW          the dimensions before this one number the matrices
 *   GS_FIRST_COL          those from GS_FIRST_ROW to this one number the rows, and the rest the
 *                         columns
 */
#include "geometry.cuh"

constexpr int GS_ITEMS = GS_HEIGHT * GS_WIDTH / GS_THREADS;

/* The packs in a row of the tile. */
constexpr int GS_ROW_PACKS = GS_WIDTH / GS_STORE_PACK;

/* Columns are padded, so that the elements which a warp reads along the rows are in different
 * banks. */
constexpr int GS_PADDING = GS_HEIGHT == GS_LOAD_PACK ? 0
                           : GS_ROW_PACKS < GS_WARP  ? GS_WARP / GS_ROW_PACKS
                                                     : 1;
constexpr int GS_COLUMN_PACKS = (GS_HEIGHT + GS_PADDING + GS_LOAD_PACK - 1) / GS_LOAD_PACK;

template <class T, int N>
using gs_moved = gs_pack<T, N, N == 1 ? alignof(T) : sizeof(T) * N>;

/* What shared memory holds for one loaded pack. */
struct alignas(GS_LOAD_PACK == 1 || sizeof(gs_t0) > 4 ? alignof(gs_t0)
                                                      : sizeof(gs_t0) * GS_LOAD_PACK) gs_cells {
    gs_t0 at[GS_LOAD_PACK];
};

/* Finds the coordinates of a thread's pack number k, when the threads walk through the tile in
 * lines of FAST elements. */
template <int FAST, int PACK>
GS_FN void gs_walk(int k, unsigned &fast, unsigned &slow) {
    fast = threadIdx.x * PACK % FAST + k * GS_THREADS * PACK % FAST;
    slow = threadIdx.x * PACK / FAST + k * GS_THREADS * PACK / FAST;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_transpose(const __grid_constant__ gs_geometry geometry,
                 const __grid_constant__ gs_scalars scalars, const gs_transpose_tiling tiling) {
    /* The columns of one stored pack lie apart, so that those of neighbouring lanes are adjacent.
     */
    __shared__ gs_cells tile[GS_STORE_PACK][GS_ROW_PACKS][GS_COLUMN_PACKS];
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

    gs_moved<gs_t1, GS_LOAD_PACK> loaded[GS_ITEMS / GS_LOAD_PACK];
    unsigned row, col;
#pragma unroll
    for (int k = 0; k < GS_ITEMS / GS_LOAD_PACK; k++) {
        gs_walk<GS_HEIGHT, GS_LOAD_PACK>(k, row, col);
        if (row < height && col < width)
            loaded[k].load(address(1, row, col), GS_LOAD_PACK);
    }
#pragma unroll
    for (int k = 0; k < GS_ITEMS / GS_LOAD_PACK; k++) {
        gs_walk<GS_HEIGHT, GS_LOAD_PACK>(k, row, col);
        if (row < height && col < width) {
            gs_cells cells;
#pragma unroll
            for (int n = 0; n < GS_LOAD_PACK; n++)
                gs_element(&scalars, cells.at + n, loaded[k].at + n);
            tile[col % GS_STORE_PACK][col / GS_STORE_PACK][row / GS_LOAD_PACK] = cells;
        }
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < GS_ITEMS / GS_STORE_PACK; k++) {
        gs_walk<GS_WIDTH, GS_STORE_PACK>(k, col, row);
        if (row < height && col < width) {
            gs_moved<gs_t0, GS_STORE_PACK> stored;
#pragma unroll
            for (int n = 0; n < GS_STORE_PACK; n++)
                stored.at[n] = ((const gs_t0 *)tile[n][col / GS_STORE_PACK])[row];
            stored.store(address(0, row, col), GS_STORE_PACK);
        }
    }
}
