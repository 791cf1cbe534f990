/* A sliding window through shared memory. A block loads the elements that a tile of results
 * needs, including the halo around it, and each thread computes several results from them.
 *
 * The loops over the taps are fully unrolled, so a thread reads each element once for all of its
 * results. A window that is too large for that is cut into pieces, and the tile is loaded again
 * for each piece.
 *
 * Besides the macros of window.cuh, the planner defines:
 *
 *   GS_ACROSS              the threads side by side
 *   GS_ROWS, GS_RUN        a thread's results: GS_ROWS in a column, or GS_RUN in a row. GS_RUN is
 *                          odd, so that neighbouring threads read different banks.
 *   GS_STEP_Y, GS_STEP_X   the window's strides
 *   GS_PIECES              1 if the window is cut into pieces
 *   GS_TAPS_Y, GS_TAPS_X   the size of the window, or of a piece
 *   GS_LAST_Y, GS_LAST_X   the size of the last piece along each axis
 */
#include "shuffle.cuh"
#include "window.cuh"

/* The size of a tile of results. */
constexpr int GS_HEIGHT = GS_THREADS / GS_ACROSS * GS_ROWS;
constexpr int GS_WIDTH = GS_ACROSS * GS_RUN;

/* The elements that it needs are GS_LINES by GS_PITCH. */
constexpr int GS_LINES = (GS_HEIGHT - 1) * GS_STEP_Y + GS_TAPS_Y;
constexpr int GS_PITCH = (GS_WIDTH - 1) * GS_STEP_X + GS_TAPS_X;
constexpr int GS_CELLS = GS_LINES * GS_PITCH;

constexpr int GS_TAPS = GS_TAPS_Y * GS_TAPS_X;

/* Loads the elements from (top, left) of the plane at `src` into `tile`. Without `has_plane`,
 * the whole plane lies in the boundary's filling. */
GS_FN void gs_load_tile(gs_value *tile, const gs_window &window, const char *src, bool has_plane,
                        gs_offset top, gs_offset left, gs_value filling) {
    constexpr int LOADS = (GS_CELLS + GS_THREADS - 1) / GS_THREADS;
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];

    /* A tile that lies wholly inside the source needs no test of the boundary. */
    if (has_plane && top >= 0 && left >= 0 && top + GS_LINES <= (gs_offset)down.extent &&
        left + GS_PITCH <= (gs_offset)across.extent) {
        gs_value loaded[LOADS];
        src += top * (gs_offset)down.src_stride + left * (gs_offset)across.src_stride;
#pragma unroll
        for (int n = 0; n < LOADS; n++) {
            const unsigned k = n * GS_THREADS + threadIdx.x;
            const unsigned line = GS_LINES > 1 ? k / GS_PITCH : 0;
            if (n + 1 < LOADS || k < GS_CELLS)
                loaded[n] = gs_load(
                    src + ((gs_offset)line * (gs_offset)down.src_stride +
                           (gs_offset)(k - line * GS_PITCH) * (gs_offset)across.src_stride));
        }
#pragma unroll
        for (int n = 0; n < LOADS; n++) {
            const unsigned k = n * GS_THREADS + threadIdx.x;
            if (n + 1 < LOADS || k < GS_CELLS)
                tile[k] = loaded[n];
        }
        return;
    }

    /* A tile at an edge goes a few loads at a time, so that this rarer path needs few registers. */
    constexpr int BATCH = LOADS < 6 ? LOADS : 6;
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < GS_CELLS; first += BATCH * GS_THREADS) {
        gs_value loaded[BATCH];
#pragma unroll
        for (int n = 0; n < BATCH; n++) {
            const unsigned k = first + n * GS_THREADS;
            const unsigned line = GS_LINES > 1 ? k / GS_PITCH : 0;
            gs_offset row, col;
            const bool exists = gs_locate(down, top + (gs_offset)line, row) &
                                gs_locate(across, left + (gs_offset)(k - line * GS_PITCH), col);
            loaded[n] = exists && has_plane && k < GS_CELLS ? gs_load(src + (row + col)) : filling;
        }
#pragma unroll
        for (int n = 0; n < BATCH; n++) {
            const unsigned k = first + n * GS_THREADS;
            if (k < GS_CELLS)
                tile[k] = loaded[n];
        }
    }
}

/* A thread's accumulators. */
struct gs_results {
    gs_value at[GS_ROWS][GS_RUN];

    __forceinline__ gs_results() {
#pragma unroll
        for (int k = 0; k < GS_ROWS * GS_RUN; k++)
            at[k / GS_RUN][k % GS_RUN] = gs_op_identity();
    }

    /* Adds TAPS_Y by TAPS_X taps to each. The weights are stored column by column. */
    template <int TAPS_Y, int TAPS_X>
    __forceinline__ void add_taps(const gs_value *tile, const gs_value *weights) {
        tile += threadIdx.x / GS_ACROSS * GS_ROWS * GS_STEP_Y * GS_PITCH +
                threadIdx.x % GS_ACROSS * GS_RUN * GS_STEP_X;
#pragma unroll
        for (int x = 0; x < TAPS_X; x++) {
#pragma unroll
            for (int y = 0; y < TAPS_Y; y++) {
                const gs_value weight = GS_WEIGHTED ? weights[x * GS_TAPS_Y + y] : gs_value{};
#pragma unroll
                for (int k = 0; k < GS_ROWS * GS_RUN; k++) {
                    const int row = k / GS_RUN;
                    const int col = k % GS_RUN;
                    at[row][col] = gs_accumulate(
                        at[row][col], tile[(row * GS_STEP_Y + y) * GS_PITCH + col * GS_STEP_X + x],
                        weight);
                }
            }
        }
    }

    /* Adds one piece of the window. The last piece along an axis may be smaller, and has its own
     * unrolled code. */
    __forceinline__ void add_piece(const gs_value *tile, const gs_value *weights, bool is_short,
                                   bool is_narrow) {
        gs_results piece;
        if (is_short && is_narrow)
            piece.add_taps<GS_LAST_Y, GS_LAST_X>(tile, weights);
        else if (is_short)
            piece.add_taps<GS_LAST_Y, GS_TAPS_X>(tile, weights);
        else if (is_narrow)
            piece.add_taps<GS_TAPS_Y, GS_LAST_X>(tile, weights);
        else
            piece.add_taps<GS_TAPS_Y, GS_TAPS_X>(tile, weights);
#pragma unroll
        for (int k = 0; k < GS_ROWS * GS_RUN; k++) {
            gs_value &own = at[k / GS_RUN][k % GS_RUN];
            gs_value each = piece.at[k / GS_RUN][k % GS_RUN];
            own = GS_PIECES ? gs_op_combine(own, each) : each;
        }
    }
};

/* Stores the tile of results that starts at (top, left) of the plane at `dst`. */
GS_FN void gs_store_tile(const gs_results &results, const gs_window &window, char *dst,
                         gs_offset top, gs_offset left) {
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];
    const unsigned height = min((gs_offset)down.results - top, (gs_offset)GS_HEIGHT);
    const unsigned width = min((gs_offset)across.results - left, (gs_offset)GS_WIDTH);
    dst += top * (gs_offset)down.dst_stride + left * (gs_offset)across.dst_stride;
    auto store = [&](unsigned row, unsigned col, gs_value acc) {
        if (row < height && col < width)
            *(gs_stored *)(dst + ((gs_offset)row * (gs_offset)down.dst_stride +
                                  (gs_offset)col * (gs_offset)across.dst_stride)) =
                gs_finish(window, acc);
    };
    if constexpr (GS_RUN == 1) {
#pragma unroll
        for (int k = 0; k < GS_ROWS; k++)
            store(threadIdx.x / GS_ACROSS * GS_ROWS + k, threadIdx.x % GS_ACROSS, results.at[k][0]);
    } else {
        /* The lanes exchange results through shared memory, so that their stores are coalesced. */
        __shared__ gs_value exchanged[GS_THREADS * GS_RUN];
#pragma unroll
        for (int k = 0; k < GS_RUN; k++)
            exchanged[threadIdx.x * GS_RUN + k] = results.at[0][k];
        __syncwarp();
#pragma unroll
        for (int k = 0; k < GS_RUN; k++) {
            const unsigned number = (threadIdx.x / GS_WARP * GS_RUN + k) * GS_WARP + gs_lane();
            const unsigned row = GS_HEIGHT > 1 ? number / GS_WIDTH : 0;
            store(row, number - row * GS_WIDTH, exchanged[number]);
        }
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_window_tiled(const __grid_constant__ gs_geometry geometry,
                    const __grid_constant__ gs_window window, const gs_window_constant constant,
                    const gs_window_tiling tiling) {
    __shared__ gs_value tile[GS_CELLS];
    __shared__ __align__(16) gs_value weights[GS_TAPS + GS_WEIGHT_PADDING];
    gs_await_previous();
    const gs_axis &deep = window.axes[0];
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];
    const unsigned line = blockIdx.x / (unsigned)tiling.across;
    const unsigned layer = line / (unsigned)tiling.down;
    const gs_offset left = (gs_offset)(blockIdx.x % (unsigned)tiling.across) * GS_WIDTH;
    const gs_offset top = (gs_offset)(line % (unsigned)tiling.down) * GS_HEIGHT;
    const gs_offset front = layer % (unsigned)deep.results;
    const gs_offsets start = gs_advance<0, GS_NDIM>({}, geometry, layer / (unsigned)deep.results);
    const gs_offset taps_z = GS_PIECES ? deep.taps : 1;
    const gs_offset taps_y = GS_PIECES ? down.taps : GS_TAPS_Y;
    const gs_offset taps_x = GS_PIECES ? across.taps : GS_TAPS_X;

    gs_results results;
    /* Go through the pieces of the window. A piece is one plane deep. */
    for (gs_offset z = 0; z < taps_z; z++) {
        gs_offset plane;
        const bool has_plane =
            gs_locate(deep, front * (gs_offset)deep.step - (gs_offset)deep.origin + z, plane);
        for (gs_offset y = 0; y < taps_y; y += GS_TAPS_Y) {
            for (gs_offset x = 0; x < taps_x; x += GS_TAPS_X) {
                const int piece_y = min(taps_y - y, (gs_offset)GS_TAPS_Y);
                const int piece_x = min(taps_x - x, (gs_offset)GS_TAPS_X);
                const int tap_y = threadIdx.x % GS_TAPS_Y;
                const int tap_x = threadIdx.x / GS_TAPS_Y;
                gs_value weight = {};
                if (GS_WEIGHTED && tap_y < piece_y && tap_x < piece_x)
                    weight = gs_weight(window, (z * taps_y + y + tap_y) * taps_x + x + tap_x);
                gs_load_tile(tile, window, geometry.operands[1].data + start.of[1] + plane,
                             has_plane, top * GS_STEP_Y - (gs_offset)down.origin + y,
                             left * GS_STEP_X - (gs_offset)across.origin + x, gs_filling(constant));
                if (GS_WEIGHTED && threadIdx.x < GS_TAPS)
                    weights[threadIdx.x] = weight;
                __syncthreads();
                results.add_piece(tile, weights, GS_LAST_Y < GS_TAPS_Y && piece_y < GS_TAPS_Y,
                                  GS_LAST_X < GS_TAPS_X && piece_x < GS_TAPS_X);
                if constexpr (GS_PIECES) {
                    __syncthreads();
                }
            }
        }
    }
    gs_store_tile(results, window,
                  geometry.operands[0].data + start.of[0] + front * (gs_offset)deep.dst_stride, top,
                  left);
}
