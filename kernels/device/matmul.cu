/* A matrix product for any GPU. A block has GS_HEIGHT by GS_WIDTH results, and each thread GS_ROWS
 * by GS_COLS of them in registers. It goes along k in steps of GS_DEPTH: while one step is
 * multiplied out of shared memory, the next is on its way through registers to the other buffer.
 *
 * The inputs have the types gs_a and gs_b. Each is read GS_x_PACK elements at a time, along k if
 * GS_x_ALONG_K. With GS_SPLIT a block does one part of k, and leaves its sums to matmul_blend.cu.
 * With GS_REDO it does only the strips that the tensor cores have rejected. */
#include "product.cuh"
#include "tensor.h"

constexpr int GS_ACROSS = GS_WIDTH / GS_COLS, GS_DOWN = GS_HEIGHT / GS_ROWS;
constexpr int GS_VECTOR = 16 / sizeof(gs_value);

/* One input's part of a step: EXTENT lines, which are the rows of `a` or the columns of `b`. Only
 * the first step can be short, and lines past the edge repeat the last, so later steps test
 * nothing. */
template <class T, int EXTENT, bool ALONG_K, int PACK>
struct gs_panel {
    /* Writing along k, the threads of a warp would otherwise meet in a few banks. */
    static constexpr int PITCH = EXTENT + (ALONG_K ? GS_VECTOR : 0);
    static constexpr int FAST = (ALONG_K ? GS_DEPTH : EXTENT) / PACK;
    static constexpr int PACKS = EXTENT * GS_DEPTH / PACK;
    static constexpr int ITEMS = (PACKS + GS_THREADS - 1) / GS_THREADS;
    struct alignas(16) buffer {
        gs_value at[GS_DEPTH][PITCH];
    };

    const char *next[ITEMS];
    gs_offset stride;
    gs_run<T, PACK> held[ITEMS];

    static __forceinline__ bool locate(int item, unsigned &line, unsigned &k) {
        const unsigned number = threadIdx.x + item * GS_THREADS;
        (ALONG_K ? k : line) = number % FAST * PACK;
        (ALONG_K ? line : k) = number / FAST;
        return PACKS % GS_THREADS == 0 || number < PACKS;
    }

    /* Fetches a step of `depth`, filled up with zeros. */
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

    __forceinline__ void fetch() {
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            unsigned line, k;
            if (locate(item, line, k))
                held[item].load(next[item], PACK);
            next[item] += stride;
        }
    }

    __forceinline__ void stash(buffer &tile) const {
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

/* A thread's OWN lines, among those of THREADS, come in runs that one access can read. */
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

typedef gs_panel<gs_a, GS_HEIGHT, GS_A_ALONG_K, GS_A_PACK> gs_left;
typedef gs_panel<gs_b, GS_WIDTH, GS_B_ALONG_K, GS_B_PACK> gs_right;
typedef gs_share<GS_ROWS, GS_DOWN> gs_own_rows;
typedef gs_share<GS_COLS, GS_ACROSS> gs_own_cols;

/* A thread's column and row among the block's. Shared memory serves a wide read twice as fast if
 * each lane shares it with lane ^ 1, or each with lane ^ 2; so four lanes are a square. */
GS_FN uint2 gs_own_place() {
    constexpr unsigned LANES = GS_ACROSS > 8 && GS_DOWN >= 4 ? 8 : GS_ACROSS;
    const unsigned t = threadIdx.x;
    const unsigned first = t / (LANES * GS_DOWN) * LANES;
    if (GS_DOWN == 1)
        return {t, 0};
    return {first + t / 2 % LANES, t % 2 + t / (2 * LANES) * 2 % GS_DOWN};
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_RESIDENT)
    gs_matmul(const __grid_constant__ gs_product_layout layout,
              const __grid_constant__ gs_factors factors, const gs_parts parts,
              const uint64_t *rejected) {
    __shared__ gs_left::buffer lefts[2];
    __shared__ gs_right::buffer rights[2];
    const unsigned down = (layout.m + GS_HEIGHT - 1) / GS_HEIGHT;
    const unsigned across = (layout.n + GS_WIDTH - 1) / GS_WIDTH;
    const unsigned piece = blockIdx.x / (down * across);
    const uint2 tile = gs_tile_at(blockIdx.x % (down * across), down, across);
    const uint64_t strips = GS_REDO ? rejected[(piece * down + tile.x) * across + tile.y] : 1;
    if (!strips)
        return;
    const int64_t top = (int64_t)tile.x * GS_HEIGHT;
    const int64_t side = (int64_t)tile.y * GS_WIDTH;
    const unsigned number = GS_SPLIT ? piece / (unsigned)parts.count : piece;
    const int64_t begin = GS_SPLIT ? piece % (unsigned)parts.count * parts.length : 0;
    const gs_index length = min(layout.k - begin, parts.length);
    const unsigned height = min(layout.m - top, (int64_t)GS_HEIGHT);
    const unsigned width = min(layout.n - side, (int64_t)GS_WIDTH);
    const unsigned x = gs_own_place().x;
    const unsigned y = gs_own_place().y;

    gs_left a(gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) + top * layout.a.row_stride +
                  begin * layout.a.col_stride,
              layout.a.row_stride, layout.a.col_stride, height, (length - 1) % GS_DEPTH + 1);
    gs_right b(gs_matrix_at(&layout, &layout.b, GS_BATCH_NDIM, number) +
                   side * layout.b.col_stride + begin * layout.b.row_stride,
               layout.b.col_stride, layout.b.row_stride, width, (length - 1) % GS_DEPTH + 1);
    a.stash(lefts[0]);
    b.stash(rights[0]);
    __syncthreads();

    /* The factors of the next k are read while those of this one are multiplied. */
    gs_value sums[GS_ROWS][GS_COLS] = {};
    gs_value column[2][GS_ROWS];
    gs_value row[2][GS_COLS];
    gs_own_rows::read(column[0], lefts[0].at[0], y);
    gs_own_cols::read(row[0], rights[0].at[0], x);
    gs_index steps = (length + GS_DEPTH - 1) / GS_DEPTH;
    if (steps > 1) {
        a.fetch();
        b.fetch();
    }
#pragma unroll 1
    for (unsigned turn = 0; steps; steps--) {
#pragma unroll
        for (int k = 0; k < GS_DEPTH; k++) {
            if (k == GS_DEPTH - 1) {
                turn ^= 1;
                a.stash(lefts[turn]);
                b.stash(rights[turn]);
                __syncthreads();
                /* At the top of the loop, the compiler would move this down to the stash. */
                if (steps > 2) {
                    a.fetch();
                    b.fetch();
                }
            }
            gs_own_rows::read(column[(k + 1) % 2], lefts[turn].at[(k + 1) % GS_DEPTH], y);
            gs_own_cols::read(row[(k + 1) % 2], rights[turn].at[(k + 1) % GS_DEPTH], x);
#pragma unroll
            for (int i = 0; i < GS_ROWS; i++) {
                /* To and fro, so that each product shares a register with the one before. */
#pragma unroll
                for (int step = 0; step < GS_COLS; step++) {
                    const int j = i % 2 ? GS_COLS - 1 - step : step;
                    sums[i][j] = gs_fused(column[k % 2][i], row[k % 2][j], sums[i][j]);
                }
            }
        }
    }

    char *c = gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number);
#pragma unroll
    for (int i = 0; i < GS_ROWS; i++) {
#pragma unroll
        for (int j = 0; j < GS_COLS; j += GS_C_PACK) {
            const unsigned down_by = gs_own_rows::line(y, i);
            const unsigned across_by = gs_own_cols::line(x, j);
            const int64_t row = top + down_by;
            const int64_t col = side + across_by;
            if (down_by >= height || across_by >= width ||
                (GS_REDO && !(strips >> down_by / GS_STRIP_ROWS * 8 & 1)))
                continue;
            if (GS_SPLIT) {
                gs_run<gs_value, GS_C_PACK> run;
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
