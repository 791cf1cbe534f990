/* A matrix product for any GPU. A block has GS_HEIGHT by GS_WIDTH results, and each thread GS_ROWS
 * by GS_COLS of them in registers. It goes along k in steps of GS_DEPTH: while one step is
 * multiplied out of shared memory, the next is on its way through registers to the other buffer.
 *
 * The inputs have the types gs_a and gs_b. Each is read GS_x_PACK elements at a time, along k if
 * GS_x_ALONG_K. With GS_SPLIT a block does one part of k, and leaves its sums to matmul_blend.cu.
 */
#include "product.cuh"

struct gs_split {
    int64_t parts, length;
    gs_value *sums;
};

constexpr int GS_ACROSS = GS_WIDTH / GS_COLS, GS_DOWN = GS_HEIGHT / GS_ROWS;
constexpr int GS_VECTOR = 16 / sizeof(gs_value);

/* Blocks that run together cover a band of this many tiles' rows, so that L2 serves them. */
constexpr unsigned GS_BAND = 8;

/* One input's part of a step: EXTENT lines, which are the rows of `a` or the columns of `b`. */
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

    const char *data;
    gs_offset line_stride, k_stride;
    unsigned lines;
    gs_pack<T, PACK, (PACK > 1 ? PACK * sizeof(T) : alignof(T))> held[ITEMS];

    static __forceinline__ bool locate(int item, unsigned &line, unsigned &k) {
        const unsigned number = threadIdx.x + item * GS_THREADS;
        (ALONG_K ? k : line) = number % FAST * PACK;
        (ALONG_K ? line : k) = number / FAST;
        return PACKS % GS_THREADS == 0 || number < PACKS;
    }

    /* Whatever lies past an edge is zero. */
    __forceinline__ void fetch(gs_index first, gs_index end) {
        const unsigned depth = min(end - first, (gs_index)GS_DEPTH);
#pragma unroll
        for (int item = 0; item < ITEMS; item++) {
            unsigned line, k;
            held[item] = {};
            if (locate(item, line, k) && line < lines && k < depth)
                held[item].load(
                    data + ((gs_offset)line * line_stride + (gs_offset)(first + k) * k_stride),
                    PACK);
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

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_RESIDENT)
    gs_matmul(const __grid_constant__ gs_product_layout layout,
              const __grid_constant__ gs_factors factors, const gs_split split) {
    __shared__ gs_left::buffer lefts[2];
    __shared__ gs_right::buffer rights[2];
    const unsigned down = (layout.m + GS_HEIGHT - 1) / GS_HEIGHT;
    const unsigned across = (layout.n + GS_WIDTH - 1) / GS_WIDTH;
    const unsigned tile = blockIdx.x % (down * across), piece = blockIdx.x / (down * across);
    const unsigned band = tile / across / GS_BAND * GS_BAND, rest = tile - band * across;
    const unsigned band_rows = min(down - band, GS_BAND);
    const gs_index top = (gs_index)(band + rest % band_rows) * GS_HEIGHT;
    const gs_index side = (gs_index)(rest / band_rows) * GS_WIDTH;
    const unsigned number = GS_SPLIT ? piece / (unsigned)split.parts : piece;
    const gs_index begin = GS_SPLIT ? piece % (unsigned)split.parts * (gs_index)split.length : 0;
    const gs_index end = min((gs_index)layout.k, begin + (gs_index)split.length);
    const unsigned height = min((gs_index)layout.m - top, (gs_index)GS_HEIGHT);
    const unsigned width = min((gs_index)layout.n - side, (gs_index)GS_WIDTH);

    /* A warp is 4 by 8 threads, so that one pass of shared memory serves each of its reads. */
    constexpr unsigned LANES = GS_ACROSS > 8 && GS_DOWN >= 4 ? 8 : GS_ACROSS;
    const unsigned x = threadIdx.x % LANES + threadIdx.x / (LANES * GS_DOWN) * LANES;
    const unsigned y = threadIdx.x / LANES % GS_DOWN;

    gs_left a = {gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) +
                     (int64_t)top * layout.a.row_stride,
                 (gs_offset)layout.a.row_stride, (gs_offset)layout.a.col_stride, height};
    gs_right b = {gs_matrix_at(&layout, &layout.b, GS_BATCH_NDIM, number) +
                      (int64_t)side * layout.b.col_stride,
                  (gs_offset)layout.b.col_stride, (gs_offset)layout.b.row_stride, width};
    gs_value sums[GS_ROWS][GS_COLS] = {};
    a.fetch(begin, end);
    b.fetch(begin, end);
    unsigned turn = 0;
    for (gs_index first = begin; first < end; first += GS_DEPTH, turn ^= 1) {
        a.stash(lefts[turn]);
        b.stash(rights[turn]);
        __syncthreads();
        if (first + GS_DEPTH < end) {
            a.fetch(first + GS_DEPTH, end);
            b.fetch(first + GS_DEPTH, end);
        }
#pragma unroll
        for (int k = 0; k < GS_DEPTH; k++) {
            gs_value column[GS_ROWS], row[GS_COLS];
            gs_own_rows::read(column, lefts[turn].at[k], y);
            gs_own_cols::read(row, rights[turn].at[k], x);
#pragma unroll
            for (int i = 0; i < GS_ROWS; i++)
#pragma unroll
                for (int j = 0; j < GS_COLS; j++)
                    sums[i][j] = gs_fused(column[i], row[j], sums[i][j]);
        }
    }

    char *c = gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number);
#pragma unroll
    for (int i = 0; i < GS_ROWS; i++) {
#pragma unroll
        for (int j = 0; j < GS_COLS; j += GS_SPLIT ? 1 : GS_C_PACK) {
            const unsigned down_by = gs_own_rows::line(y, i), across_by = gs_own_cols::line(x, j);
            const int64_t row = top + down_by, col = side + across_by;
            if (down_by >= height || across_by >= width)
                continue;
            if (GS_SPLIT)
                split.sums[(piece * layout.m + row) * layout.n + col] = sums[i][j];
            else
                gs_finish<GS_C_PACK>(c + row * layout.c.row_stride + col * layout.c.col_stride,
                                     &sums[i][j], GS_C_PACK, factors);
        }
    }
}
