/* A tile of results from a tile of elements in shared memory. Beyond window.cuh:
 *
 *   GS_ACROSS             threads side by side
 *   GS_ROWS, GS_RUN       a thread's results: a column of them, or an odd number in a row, so that
 *                         its neighbours read other banks. It reads each element once for them all.
 *   GS_STEP_Y, GS_STEP_X  the window's strides
 *   GS_TAPS_Y, GS_TAPS_X  the window; or with GS_PIECES a piece of it, for which the tile is
 * reloaded
 *   GS_LAST_Y, GS_LAST_X  the taps of the last piece
 */
#include "shuffle.cuh"
#include "window.cuh"

constexpr int GS_HEIGHT = GS_THREADS / GS_ACROSS * GS_ROWS, GS_WIDTH = GS_ACROSS * GS_RUN;
constexpr int GS_LINES = (GS_HEIGHT - 1) * GS_STEP_Y + GS_TAPS_Y;
constexpr int GS_PITCH = (GS_WIDTH - 1) * GS_STEP_X + GS_TAPS_X;
constexpr int GS_CELLS = GS_LINES * GS_PITCH, GS_TAPS = GS_TAPS_Y * GS_TAPS_X;

struct gs_tiling {
    uint64_t down, across;
};

GS_FN void gs_load_tile(gs_value *tile, const gs_window &window, const char *src, bool has_plane,
                        gs_offset top, gs_offset left) {
    constexpr int LOADS = (GS_CELLS + GS_THREADS - 1) / GS_THREADS;
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];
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
        for (int n = 0; n < LOADS; n++)
            if (const unsigned k = n * GS_THREADS + threadIdx.x; n + 1 < LOADS || k < GS_CELLS)
                tile[k] = loaded[n];
        return;
    }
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
            loaded[n] =
                exists && has_plane && k < GS_CELLS ? gs_load(src + (row + col)) : gs_value{};
        }
#pragma unroll
        for (int n = 0; n < BATCH; n++)
            if (const unsigned k = first + n * GS_THREADS; k < GS_CELLS)
                tile[k] = loaded[n];
    }
}

struct gs_results {
    gs_value at[GS_ROWS][GS_RUN];

    __forceinline__ gs_results() {
#pragma unroll
        for (int k = 0; k < GS_ROWS * GS_RUN; k++)
            at[k / GS_RUN][k % GS_RUN] = gs_op_identity();
    }

    template <int TAPS_Y, int TAPS_X>
    __forceinline__ void take(const gs_value *tile, const gs_value *weights) {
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
                    at[row][col] = gs_take(
                        at[row][col], tile[(row * GS_STEP_Y + y) * GS_PITCH + col * GS_STEP_X + x],
                        weight);
                }
            }
        }
    }

    /* The last piece along an axis may be short, and then has a size of its own. */
    __forceinline__ void take_piece(const gs_value *tile, const gs_value *weights, bool is_low,
                                    bool is_narrow) {
        gs_results piece;
        if (is_low && is_narrow)
            piece.take<GS_LAST_Y, GS_LAST_X>(tile, weights);
        else if (is_low)
            piece.take<GS_LAST_Y, GS_TAPS_X>(tile, weights);
        else if (is_narrow)
            piece.take<GS_TAPS_Y, GS_LAST_X>(tile, weights);
        else
            piece.take<GS_TAPS_Y, GS_TAPS_X>(tile, weights);
#pragma unroll
        for (int k = 0; k < GS_ROWS * GS_RUN; k++) {
            gs_value &own = at[k / GS_RUN][k % GS_RUN];
            gs_value each = piece.at[k / GS_RUN][k % GS_RUN];
            own = GS_PIECES ? gs_op_combine(own, each) : each;
        }
    }
};

GS_FN void gs_store_tile(const gs_results &results, const gs_window &window, char *dst,
                         gs_offset top, gs_offset left) {
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];
    const unsigned height = min((gs_offset)down.results - top, (gs_offset)GS_HEIGHT);
    const unsigned width = min((gs_offset)across.results - left, (gs_offset)GS_WIDTH);
    dst += top * (gs_offset)down.dst_stride + left * (gs_offset)across.dst_stride;
    auto store = [&](unsigned row, unsigned col, gs_value acc) {
        if (row < height && col < width)
            *(gs_result *)(dst + ((gs_offset)row * (gs_offset)down.dst_stride +
                                  (gs_offset)col * (gs_offset)across.dst_stride)) =
                gs_finish(window, acc);
    };
    if constexpr (GS_RUN == 1) {
#pragma unroll
        for (int k = 0; k < GS_ROWS; k++)
            store(threadIdx.x / GS_ACROSS * GS_ROWS + k, threadIdx.x % GS_ACROSS, results.at[k][0]);
    } else {
        /* The warp trades results, so that its stores are coalesced. */
        __shared__ gs_value traded[GS_THREADS * GS_RUN];
#pragma unroll
        for (int k = 0; k < GS_RUN; k++)
            traded[threadIdx.x * GS_RUN + k] = results.at[0][k];
        __syncwarp();
#pragma unroll
        for (int k = 0; k < GS_RUN; k++) {
            const unsigned number = (threadIdx.x / 32 * GS_RUN + k) * 32 + gs_lane();
            const unsigned row = GS_HEIGHT > 1 ? number / GS_WIDTH : 0;
            store(row, number - row * GS_WIDTH, traded[number]);
        }
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_BLOCKS)
    gs_window_tiled(const __grid_constant__ gs_geometry geometry,
                    const __grid_constant__ gs_window window, const gs_tiling tiling) {
    __shared__ gs_value tile[GS_CELLS];
    __shared__ __align__(16) gs_value weights[GS_TAPS + 3]; /* they are read four at a time */
    const gs_axis &deep = window.axes[0];
    const gs_axis &down = window.axes[1];
    const gs_axis &across = window.axes[2];
    const unsigned line = blockIdx.x / (unsigned)tiling.across;
    const unsigned layer = line / (unsigned)tiling.down;
    const gs_offset left = (gs_offset)(blockIdx.x % (unsigned)tiling.across) * GS_WIDTH;
    const gs_offset top = (gs_offset)(line % (unsigned)tiling.down) * GS_HEIGHT;
    const gs_offset front = layer % (unsigned)deep.results;
    const gs_place start = gs_advance<0, GS_NDIM>({}, geometry, layer / (unsigned)deep.results);
    const gs_offset taps_z = GS_PIECES ? deep.taps : 1;
    const gs_offset taps_y = GS_PIECES ? down.taps : GS_TAPS_Y;
    const gs_offset taps_x = GS_PIECES ? across.taps : GS_TAPS_X;

    gs_results results;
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
                             left * GS_STEP_X - (gs_offset)across.origin + x);
                if (GS_WEIGHTED && threadIdx.x < GS_TAPS)
                    weights[threadIdx.x] = weight;
                __syncthreads();
                results.take_piece(tile, weights, GS_LAST_Y < GS_TAPS_Y && piece_y < GS_TAPS_Y,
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
