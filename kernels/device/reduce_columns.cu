/* One pass of a reduction in batches, where neighbours in memory go to different results, as in the
 * column sums of a matrix.
 *
 * A block's threads form a rectangle of any width, so that a matrix of 3 or 33 columns keeps nearly
 * all of them busy. Thread (x, y) has pack x of the block's columns, in rows y, y + height and so
 * on. At the end the rows of threads combine as a tree, through shared memory.
 *
 * Besides the macros of batch.cuh, the planner defines:
 *
 *   GS_UNROLL   the rows that a thread loads at once
 *   GS_TALL     0 if the rectangle's height is 1
 *   GS_REPEAT   0, unless the columns have exactly GS_UNROLL rows. A thread then has this many
 * packs of whole columns, so that it still has enough loads in flight.
 */
#include "batch.cuh"

typedef gs_row<GS_PACK> gs_accs;

/* A thread's batch: `count` rows that are `step` apart, from row `first` on. */
struct gs_rows_held {
    gs_operands packs[GS_UNROLL];
    gs_index first;
    unsigned step;
    int count;
};

GS_FN gs_rows_held gs_load_rows(const gs_geometry &geometry, const gs_offsets &start,
                                gs_index first, unsigned step, int count) {
    gs_rows_held held;
    held.first = first;
    held.step = step;
    held.count = count;
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++)
        held.packs[u].load(geometry,
                           gs_advance<GS_KEPT, GS_NDIM>(start, geometry, first + u * step),
                           u < count ? GS_PACK : 0);
    return held;
}

GS_FN gs_accs gs_fold_rows(const gs_scalars &scalars, gs_rows_held held) {
    gs_accs accs;
#pragma unroll
    for (int k = 0; k < GS_PACK; k++) {
        gs_t0 values[GS_UNROLL] = {};
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            if (u < held.count) {
                held.packs[u].compute(scalars, k);
                values[u] = *held.packs[u].operand0.element(k);
            }
        }
        accs.at[k] = gs_fold_batch(values, held.count,
                                   [&](unsigned u) { return held.first + u * held.step; });
    }
    return accs;
}

/* Leaves the total of each column of threads in its top thread. Each step halves the rows. A thread
 * hands over its accumulators only once, so one barrier for each step is enough. */
GS_FN void gs_fold_down(gs_accs &total, gs_column_block block, unsigned y) {
    /* Word by word, neighbouring threads' accumulators would be in the same banks. */
    constexpr size_t ALIGNMENT = sizeof(gs_op_acc) % 16 ? alignof(gs_op_acc) : 16;
    struct alignas(ALIGNMENT) slot {
        gs_op_acc acc;
    };
    __shared__ slot handed[GS_PACK][GS_THREADS];
#pragma unroll 1
    for (unsigned rows = block.height; rows > 1;) {
        const unsigned half = (rows + 1) / 2;
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (y >= half && y < rows)
                handed[k][threadIdx.x] = slot{total.at[k]};
        __syncthreads();
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (y + half < rows) {
                const slot other = handed[k][threadIdx.x + half * block.width];
                total.at[k] = gs_op_combine(total.at[k], other.acc);
            }
        rows = half;
    }
}

/* The kernel where a thread has whole columns. */
template <int REPEAT>
GS_FN void gs_reduce_short(const gs_geometry &geometry, const gs_scalars &scalars,
                           const gs_batch_pass &pass) {
    const gs_index last = (gs_index)pass.extent.results - GS_PACK;
    auto result = [&](int r) {
        return (((gs_index)blockIdx.x * REPEAT + r) * GS_THREADS + threadIdx.x) * GS_PACK;
    };
    /* A thread past the end loads the last columns again, so that no load has a condition. */
    auto start = [&](int r) { return gs_advance<0, GS_KEPT>({}, geometry, min(result(r), last)); };
    gs_rows_held held[REPEAT];
#pragma unroll
    for (int r = 0; r < REPEAT; r++)
        held[r] = gs_load_rows(geometry, start(r), 0, 1, GS_UNROLL);
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        const gs_accs total = gs_fold_rows(scalars, held[r]);
        if (result(r) <= last)
            gs_store_results(geometry, pass, start(r), 0, total);
    }
}

/* The kernel for columns of any length. */
GS_FN void gs_reduce_long(const gs_geometry &geometry, const gs_scalars &scalars,
                          const gs_batch_pass &pass, gs_column_block block) {
    const unsigned height = GS_TALL ? block.height : 1;
    const unsigned y = threadIdx.x / block.width;
    const unsigned x = threadIdx.x - y * block.width;
    const unsigned chunk = GS_PARTIAL ? blockIdx.x / (unsigned)pass.extent.groups : 0;
    const unsigned group = blockIdx.x - chunk * (unsigned)pass.extent.groups;
    const gs_index result = ((gs_index)group * block.width + x) * GS_PACK;
    const bool has_result = result < (gs_index)pass.extent.results && y < height;
    const gs_offsets start = gs_advance<0, GS_KEPT>({}, geometry, result);

    const gs_index tile = height * GS_UNROLL;
    const gs_index share = tile * (gs_index)pass.chunking.rounds;
    const gs_index end = has_result ? min((chunk + 1) * share, (gs_index)pass.extent.length) : 0;
    gs_index top = chunk * share;
    gs_accs total = gs_accs::identity();
#pragma unroll 1
    for (; top + tile <= end; top += tile)
        total = gs_combine(total, gs_fold_rows(scalars, gs_load_rows(geometry, start, top + y,
                                                                     height, GS_UNROLL)));
    if (top + y < end) {
        const int count = (unsigned)(end - top - y + height - 1) / height;
        total = gs_combine(
            total, gs_fold_rows(scalars, gs_load_rows(geometry, start, top + y, height, count)));
    }

    if constexpr (GS_TALL)
        gs_fold_down(total, block, y);
    if (has_result && y == 0)
        gs_store_results(geometry, pass, start, chunk, total);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_reduce_columns(const __grid_constant__ gs_geometry geometry,
                      const __grid_constant__ gs_scalars scalars,
                      const __grid_constant__ gs_batch_pass pass, const gs_column_block block) {
    gs_await_previous();
#if GS_REPEAT
    gs_reduce_short<GS_REPEAT>(geometry, scalars, pass);
#else
    gs_reduce_long(geometry, scalars, pass, block);
#endif
}
