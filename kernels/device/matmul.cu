/* A tiled matrix product in ordinary arithmetic, for any GPU and any type.
 *
 * A block computes a tile of the result, and each thread keeps a small rectangle of that tile in
 * registers. The block goes along k in steps. Shared memory is double-buffered: while one step
 * is multiplied out of one buffer, the next is on its way from global memory, through registers,
 * to the other. So each step needs one barrier.
 *
 * A line is a row of `a` or a column of `b`. Besides the macros of product.cuh, the planner
 * defines:
 *
 *   GS_HEIGHT, GS_WIDTH          the size of a tile
 *   GS_ROWS, GS_COLS             the size of a thread's rectangle
 *   GS_DEPTH                     the values of k in a step
 *   GS_A_PACK, GS_B_PACK         the elements of each input that one load takes
 *   GS_A_ALONG_K, GS_B_ALONG_K   1 if those lie along k, 0 if they are in neighbouring lines
 *   GS_C_PACK                    the results that one store takes
 *   GS_SPLIT                     1 if a block does only one part of k (split-k), and leaves its
 *                                sums to matmul_blend.cu
 *   GS_REDO                      1 to store only the strips that the tensor cores rejected
 */
#include "product.cuh"
#include "tensor.h"

/* The threads of a block form a grid of GS_DOWN by GS_ACROSS. */
constexpr int GS_ACROSS = GS_WIDTH / GS_COLS;
constexpr int GS_DOWN = GS_HEIGHT / GS_ROWS;

/* The values in the widest access. */
constexpr int GS_VECTOR = 16 / sizeof(gs_value);

/* Carries one input's part of each step, which is EXTENT lines, from global to shared memory.
 * Only the first step can be short, and lines past the edge of the matrix repeat the last one.
 * So later steps need no bounds checks. */
template <class T, int EXTENT, bool ALONG_K, int PACK>
struct gs_panel {
    /* The padding keeps a warp that writes along k from meeting in a few banks. */
    static constexpr int PITCH = EXTENT + (ALONG_K ? GS_VECTOR : 0);
    static constexpr int FAST = (ALONG_K ? GS_DEPTH : EXTENT) / PACK;
    static constexpr int PACKS = EXTENT * GS_DEPTH / PACK;
    static constexpr int ITEMS = (PACKS + GS_THREADS - 1) / GS_THREADS;
    struct alignas(16) buffer {
        gs_value at[GS_DEPTH][PITCH];
    };

    const char *next[ITEMS];              /* where this thread's packs of the next step are */
    gs_offset stride;                     /* from one step to the next */
    gs_aligned_pack<T, PACK> held[ITEMS]; /* loaded, and not yet written to shared memory */

    /* Finds where in a step this thread's pack number `item` lies. Returns false if it has no
     * such pack. */
    static __forceinline__ bool locate(int item, unsigned &line, unsigned &k) {
        const unsigned number = threadIdx.x + item * GS_THREADS;
        const unsigned fast = number % FAST * PACK;
        const unsigned slow = number / FAST;
        line = ALONG_K ? slow : fast;
        k = ALONG_K ? fast : slow;
        return PACKS % GS_THREADS == 0 || number < PACKS;
    }

    /* Loads the first step, which has only `depth` values of k and is filled up with zeros. */
    __forceinline__ gs_panel(const char *data, gs_offset line_stride, gs_offset k_stride,
                             unsigned lines, unsigned depth)
        : stride(k_stride * GS_DEPTH) {
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            unsigned line, k;
            const bool exists = locate(item, line, k);
            line = min(line, lines - (ALONG_K ? 1 : PACK));
            next[item] = data + (gs_offset)line * line_stride + (int64_t)k * k_stride;
            held[item] = {};
            if (exists && k < depth)
                held[item].load(next[item], PACK);
            next[item] += (int64_t)depth * k_stride;
        }
    }

    __forceinline__ void load_next() {
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            unsigned line, k;
            if (locate(item, line, k))
                held[item].load(next[item], PACK);
            next[item] += stride;
        }
    }

    __forceinline__ void write_to(buffer &tile) const {
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            unsigned line, k;
            if (!locate(item, line, k))
                continue;
#pragma unroll
            for (int j = 0; j < PACK; j++)
                tile.at[k + (ALONG_K ? j : 0)][line + (ALONG_K ? 0 : j)] =
                    gs_widen(held[item].at[j]);
        }
    }
};

/* Which lines of a tile a thread multiplies. Each of THREADS threads has OWN lines, in runs that
 * one access can read, and the threads' runs are interleaved. */
template <int OWN, int THREADS>
struct gs_share {
    static constexpr int RUN = OWN < GS_VECTOR ? OWN : GS_VECTOR;

    static __forceinline__ unsigned line(unsigned thread, int own) {
        return (own / RUN * THREADS + thread) * RUN + own % RUN;
    }

    static __forceinline__ void read(gs_value *own, const gs_value *lines, unsigned thread) {
#pragma unroll
        for (int first = 0; first < OWN; first += RUN) {
            gs_pack<gs_value, RUN, RUN * sizeof(gs_value)> run;
            run.load((const char *)&lines[line(thread, first)], RUN);
#pragma unroll
            for (int j = 0; j < RUN; j++)
                own[first + j] = run.at[j];
        }
    }
};

typedef gs_panel<gs_a, GS_HEIGHT, GS_A_ALONG_K, GS_A_PACK> gs_a_panel;
typedef gs_panel<gs_b, GS_WIDTH, GS_B_ALONG_K, GS_B_PACK> gs_b_panel;
typedef gs_share<GS_ROWS, GS_DOWN> gs_own_rows;
typedef gs_share<GS_COLS, GS_ACROSS> gs_own_cols;

/* Returns the thread's column (x) and row (y) in the block's grid of threads. Shared memory
 * serves a wide read twice as fast if each lane shares it with lane ^ 1, or each with lane ^ 2.
 * So every four lanes form a 2 by 2 square. */
GS_FN uint2 gs_thread_position() {
    constexpr unsigned LANES = GS_ACROSS > 8 && GS_DOWN >= 4 ? 8 : GS_ACROSS;
    const unsigned t = threadIdx.x;
    const unsigned first = t / (LANES * GS_DOWN) * LANES;
    if (GS_DOWN == 1)
        return {t, 0};
    return {first + t / 2 % LANES, t % 2 + t / (2 * LANES) * 2 % GS_DOWN};
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_matmul(const __grid_constant__ gs_product_layout layout,
              const __grid_constant__ gs_factors factors, const gs_parts parts,
              const uint64_t *rejected) {
    __shared__ gs_a_panel::buffer a_buffers[2];
    __shared__ gs_b_panel::buffer b_buffers[2];
    gs_await_previous();
    const unsigned down = (layout.m + GS_HEIGHT - 1) / GS_HEIGHT;
    const unsigned across = (layout.n + GS_WIDTH - 1) / GS_WIDTH;
    const unsigned piece = blockIdx.x / (down * across);
    const uint2 tile = gs_tile_at(blockIdx.x % (down * across), down, across);
    /* With GS_REDO, this has a byte for each strip of the tile, which is 1 if it was rejected. */
    const uint64_t strips = GS_REDO ? rejected[(piece * down + tile.x) * across + tile.y] : 1;
    if (!strips)
        return;
    const int64_t top = (int64_t)tile.x * GS_HEIGHT;
    const int64_t left = (int64_t)tile.y * GS_WIDTH;
    const unsigned number = GS_SPLIT ? piece / (unsigned)parts.count : piece;
    const int64_t begin = GS_SPLIT ? piece % (unsigned)parts.count * parts.length : 0;
    const gs_index length = min(layout.k - begin, parts.length);
    const unsigned height = min(layout.m - top, (int64_t)GS_HEIGHT);
    const unsigned width = min(layout.n - left, (int64_t)GS_WIDTH);
    const unsigned x = gs_thread_position().x;
    const unsigned y = gs_thread_position().y;

    gs_a_panel a(gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) +
                     top * layout.a.row_stride + begin * layout.a.col_stride,
                 layout.a.row_stride, layout.a.col_stride, height, (length - 1) % GS_DEPTH + 1);
    gs_b_panel b(gs_matrix_at(&layout, &layout.b, GS_BATCH_NDIM, number) +
                     left * layout.b.col_stride + begin * layout.b.row_stride,
                 layout.b.col_stride, layout.b.row_stride, width, (length - 1) % GS_DEPTH + 1);
    a.write_to(a_buffers[0]);
    b.write_to(b_buffers[0]);
    __syncthreads();

    /* Registers are double-buffered too: the column of `a` and the row of `b` for the next k are
     * read while those for this k are multiplied. */
    gs_value sums[GS_ROWS][GS_COLS] = {};
    gs_value column[2][GS_ROWS];
    gs_value row[2][GS_COLS];
    gs_own_rows::read(column[0], a_buffers[0].at[0], y);
    gs_own_cols::read(row[0], b_buffers[0].at[0], x);
    gs_index steps = (length + GS_DEPTH - 1) / GS_DEPTH;
    if (steps > 1) {
        a.load_next();
        b.load_next();
    }
#pragma unroll 1
    for (unsigned current = 0; steps; steps--) {
#pragma unroll
        for (int k = 0; k < GS_DEPTH; k++) {
            if (k == GS_DEPTH - 1) {
                current ^= 1;
                a.write_to(a_buffers[current]);
                b.write_to(b_buffers[current]);
                __syncthreads();
                /* If these loads were at the top of the loop, the compiler would delay them
                 * until they are written. */
                if (steps > 2) {
                    a.load_next();
                    b.load_next();
                }
            }
            gs_own_rows::read(column[(k + 1) % 2], a_buffers[current].at[(k + 1) % GS_DEPTH], y);
            gs_own_cols::read(row[(k + 1) % 2], b_buffers[current].at[(k + 1) % GS_DEPTH], x);
#pragma unroll
            for (int i = 0; i < GS_ROWS; i++) {
                /* Odd rows go backwards, so that each FMA shares a register with the one before. */
#pragma unroll
                for (int step = 0; step < GS_COLS; step++) {
                    const int j = i % 2 ? GS_COLS - 1 - step : step;
                    sums[i][j] = gs_fma(column[k % 2][i], row[k % 2][j], sums[i][j]);
                }
            }
        }
    }

    /* Store the results, or with GS_SPLIT the partial sums. */
    char *c = gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number);
#pragma unroll
    for (int i = 0; i < GS_ROWS; i++) {
#pragma unroll
        for (int j = 0; j < GS_COLS; j += GS_C_PACK) {
            const unsigned tile_row = gs_own_rows::line(y, i);
            const unsigned tile_col = gs_own_cols::line(x, j);
            const int64_t row = top + tile_row;
            const int64_t col = left + tile_col;
            if (tile_row >= height || tile_col >= width ||
                (GS_REDO && !(strips >> tile_row / GS_STRIP_ROWS * 8 & 1)))
                continue;
            if (GS_SPLIT) {
                gs_aligned_pack<gs_value, GS_C_PACK> run;
                memcpy(run.at, &sums[i][j], sizeof run);
                run.store(parts.sums +
                              ((piece * layout.m + row) * layout.n + col) * sizeof(gs_value),
                          GS_C_PACK);
            } else {
                gs_finish<GS_C_PACK>(c + row * layout.c.row_stride + col * layout.c.col_stride,
                                     &sums[i][j], GS_C_PACK, factors);
            }
        }
    }
}
