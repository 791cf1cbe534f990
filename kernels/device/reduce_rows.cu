/* One pass of a reduction in batches, where neighbours in memory go to the same result, as in the
 * row sums of a matrix. A team of GS_Y threads folds one chunk of a row. Thread y takes packs y,
 * y + GS_Y and so on.
 *
 * Rows of an odd length do not start on 16-byte boundaries. There are two ways to keep the loads
 * wide. A long row is peeled: the few values before its first aligned pack, and after its last, are
 * loaded one at a time. Short rows are staged: the block copies all of its rows to shared memory.
 *
 * Besides the macros of batch.cuh, the planner defines:
 *
 *   GS_Y              a power of two
 *   GS_UNROLL         the packs that a thread loads at once
 *   GS_REPEAT         0, unless a team loads a whole row at once, within one warp. It then has this
 *                     many rows, so that a thread still has enough loads in flight.
 *   GS_PEELED         the operand by whose address rows are peeled, or 0. GS_Y is then at least 2.
 *   GS_PEELED_SIZE    the size of that operand's elements
 *   GS_STAGED_WORDS   the most 16-byte words that a thread copies, or 0 if rows are not staged.
 *                     Operand 1 is then a packed matrix, and the only input.
 */
#include "batch.cuh"

constexpr int GS_TEAMS = GS_THREADS / GS_Y;
constexpr int GS_LANES = GS_Y < GS_WARP ? GS_Y : GS_WARP;
constexpr int GS_WARPS = GS_Y / GS_LANES;
constexpr int GS_STEP = GS_Y * GS_PACK; /* from one of a thread's packs to its next */
constexpr int GS_TILE = GS_STEP * GS_UNROLL;

/* Folds the first `count` values of some loaded packs. The first is at `first` in its row. */
template <int PACKS>
GS_FN gs_op_acc gs_fold_packs(const gs_scalars &scalars, gs_operands (&packs)[PACKS],
                              gs_index first, int count) {
    gs_t0 values[PACKS * GS_PACK] = {};
#pragma unroll
    for (int k = 0; k < PACKS * GS_PACK; k++) {
        if (k < count) {
            packs[k / GS_PACK].compute(scalars, k % GS_PACK);
            values[k] = *packs[k / GS_PACK].operand0.element(k % GS_PACK);
        }
    }
    return gs_fold_batch(values, count,
                         [&](unsigned k) { return first + k / GS_PACK * GS_STEP + k % GS_PACK; });
}

/* Loads `count` full packs, from position `first` on. */
GS_FN void gs_load_packs(gs_operands (&packs)[GS_UNROLL], const gs_geometry &geometry,
                         const gs_offsets &start, gs_index first, int count) {
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++)
        packs[u].load(geometry, gs_advance<GS_KEPT, GS_NDIM>(start, geometry, first + u * GS_STEP),
                      u < count ? GS_PACK : 0);
}

/* Loads and folds them. */
GS_FN gs_op_acc gs_fold_tile(const gs_geometry &geometry, const gs_scalars &scalars,
                             const gs_offsets &start, gs_index first, int count) {
    gs_operands packs[GS_UNROLL];
    gs_load_packs(packs, geometry, start, first, count);
    return gs_fold_packs(scalars, packs, first, count * GS_PACK);
}

/* Returns how many values of a row come before its first aligned pack. */
GS_FN gs_index gs_head_length(const gs_geometry &geometry, const gs_offsets &start) {
#if GS_PEELED
    const uint64_t address = (uint64_t)geometry.operands[GS_PEELED].data + start.of[GS_PEELED];
    return (0 - (unsigned)address) / GS_PEELED_SIZE % GS_PACK;
#else
    return 0;
#endif
}

/* Returns this thread's total of one chunk of a row. */
GS_FN gs_op_acc gs_thread_total(const gs_geometry &geometry, const gs_scalars &scalars,
                                const gs_offsets &start, gs_index length, unsigned chunk,
                                gs_index rounds) {
    const unsigned y = threadIdx.x % GS_Y;
    const gs_index head = min(gs_head_length(geometry, start), length);
    const gs_index tail = GS_PEELED ? (length - head) % GS_PACK : 0;

    /* The head goes to thread 0, and the tail to thread 1. They are loaded first and folded last,
     * so that nothing waits for them. */
    gs_operands edge[1];
    const gs_index edge_first = y == 0 ? 0 : length - tail;
    const int edge_count = GS_PEELED && chunk == 0 && y < 2 ? (y == 0 ? head : tail) % GS_PACK : 0;
    edge[0].load(geometry, gs_advance<GS_KEPT, GS_NDIM>(start, geometry, edge_first), edge_count);

    gs_index at = head + chunk * rounds * GS_TILE;
    const gs_index end = min(at + rounds * GS_TILE, length - tail);
    gs_op_acc total = gs_op_identity();
#pragma unroll 1
    for (; at + GS_TILE <= end; at += GS_TILE)
        total = gs_op_combine(total,
                              gs_fold_tile(geometry, scalars, start, at + y * GS_PACK, GS_UNROLL));
    at += y * GS_PACK;
    if (at < end) {
        const int count = (unsigned)(end - at + GS_STEP - 1) / GS_STEP;
        total = gs_op_combine(total, gs_fold_tile(geometry, scalars, start, at, count));
    }
    if (edge_count)
        total = gs_op_combine(total, gs_fold_packs(scalars, edge, edge_first, edge_count));
    return total;
}

#if GS_STAGED_WORDS
/* Copies `bytes` from `source` to shared memory, and returns where they are. They keep their place
 * within 16-byte words, so that all but the two ends are copied in such words. */
GS_FN char *gs_stage(const char *source, unsigned bytes) {
    constexpr unsigned WORD = sizeof(uint4);
    __shared__ uint4 staged[GS_STAGED_WORDS * GS_THREADS + 1];
    char *copy = (char *)staged + (uint64_t)source % WORD;
    const unsigned head = min((0 - (unsigned)(uint64_t)source) % WORD, bytes);
    const unsigned words = (bytes - head) / WORD;
    uint4 held[GS_STAGED_WORDS];
#pragma unroll
    for (int u = 0; u < GS_STAGED_WORDS; u++)
        if (u * GS_THREADS + threadIdx.x < words)
            held[u] = ((const uint4 *)(source + head))[u * GS_THREADS + threadIdx.x];
    const unsigned odd = threadIdx.x < head ? threadIdx.x : threadIdx.x + words * WORD;
    if (odd < bytes)
        copy[odd] = source[odd];
#pragma unroll
    for (int u = 0; u < GS_STAGED_WORDS; u++)
        if (u * GS_THREADS + threadIdx.x < words)
            ((uint4 *)(copy + head))[u * GS_THREADS + threadIdx.x] = held[u];
    __syncthreads();
    return copy;
}
#endif

/* The kernel where a team has several whole rows. Every thread has at least one pack of each. */
template <int REPEAT>
GS_FN void gs_reduce_short(const gs_geometry &geometry, const gs_scalars &scalars,
                           const gs_batch_pass &pass) {
    const gs_index last = (gs_index)pass.extent.results - 1;
    const unsigned first = threadIdx.x % GS_Y * GS_PACK;
    /* Only the last pack can be missing, and only if the team has several threads. */
    const bool has_all = GS_Y == 1 || first + GS_TILE - GS_STEP < (unsigned)pass.extent.length;
    const int count = has_all ? GS_UNROLL : GS_UNROLL - 1;
    auto result = [&](int r) {
        return ((gs_index)blockIdx.x * REPEAT + r) * GS_TEAMS + threadIdx.x / GS_Y;
    };
    /* A team past the end loads the last row again, so that its loads have no condition. */
    auto start = [&](int r) { return gs_advance<0, GS_KEPT>({}, geometry, min(result(r), last)); };
    gs_operands packs[REPEAT][GS_UNROLL];
#pragma unroll
    for (int r = 0; r < REPEAT; r++)
        gs_load_packs(packs[r], geometry, start(r), first, count);
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        gs_row<1> total = {gs_fold_packs(scalars, packs[r], first, count * GS_PACK)};
        total = gs_warp_reduce<GS_LANES, 1>(total);
        if (first == 0 && result(r) <= last)
            gs_store_results(geometry, pass, start(r), 0, total);
    }
}

/* The kernel for rows of any length. */
GS_FN void gs_reduce_long(const gs_geometry &geometry, const gs_scalars &scalars,
                          const gs_batch_pass &pass) {
    const unsigned group = GS_PARTIAL ? blockIdx.x / (unsigned)pass.extent.chunks : blockIdx.x;
    const unsigned chunk = GS_PARTIAL ? blockIdx.x - group * (unsigned)pass.extent.chunks : 0;
    const gs_index results = (gs_index)pass.extent.results;
    const gs_index first_result = (gs_index)group * GS_TEAMS;
    const gs_index result = first_result + threadIdx.x / GS_Y;
    const gs_index length = result < results ? (gs_index)pass.extent.length : 0;
    gs_offsets start = gs_advance<0, GS_KEPT>({}, geometry, result);

#if GS_STAGED_WORDS
    const unsigned row_bytes = (unsigned)pass.extent.length * sizeof(gs_t1);
    gs_geometry inputs = geometry;
    inputs.operands[1].data =
        gs_stage(geometry.operands[1].data + first_result * row_bytes,
                 (unsigned)min(results - first_result, (gs_index)GS_TEAMS) * row_bytes);
    inputs.operands[1].strides[GS_KEPT] = sizeof(gs_t1);
    start.of[1] = threadIdx.x / GS_Y * row_bytes;
#else
    const gs_geometry &inputs = geometry;
#endif

    gs_row<1> total = {
        gs_thread_total(inputs, scalars, start, length, chunk, (gs_index)pass.chunking.rounds)};
    total = gs_warp_reduce<GS_LANES, 1>(total);
    const bool is_leader = threadIdx.x % GS_Y == 0 && length;
    if constexpr (GS_WARPS > 1) {
        __shared__ gs_row<1> totals[GS_THREADS / GS_WARP];
        if (gs_lane() == 0)
            totals[threadIdx.x / GS_WARP] = total;
        __syncthreads();
        if (is_leader)
            total = gs_tree<GS_WARPS>([&](int w) { return totals[threadIdx.x / GS_WARP + w]; });
    }
    if (is_leader)
        gs_store_results(geometry, pass, start, chunk, total);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_reduce_rows(const __grid_constant__ gs_geometry geometry,
                   const __grid_constant__ gs_scalars scalars,
                   const __grid_constant__ gs_batch_pass pass) {
    gs_await_previous();
#if GS_REPEAT
    gs_reduce_short<GS_REPEAT>(geometry, scalars, pass);
#else
    gs_reduce_long(geometry, scalars, pass);
#endif
}
