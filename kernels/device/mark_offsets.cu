/* Checks offsets, and sets the bits of the heads that they give a scan: the first row of each
 * segment, and each row that is in no segment. The bits start as 0. If they cover no rows, this
 * only checks. The planner defines GS_OFFSET_SIZE, the size of an offset. */
#include "merge_path.cuh"

/* Returns the bits of the rows before `row`, in the word whose first row is `first`. */
GS_FN unsigned gs_bits_before(gs_index row, gs_index first) {
    if (row <= first)
        return 0;
    return row - first < GS_HEAD_BITS ? (1u << (row - first)) - 1 : ~0u;
}

/* Sets the bits of those rows from `first` up to `end` that `heads` covers. The whole grid calls
 * it. */
GS_FN void gs_mark_rows(const gs_heads &heads, gs_index first, gs_index end) {
    const gs_index base = (gs_index)heads.first;
    first = max(first, base) - base;
    end = max(min(end, (gs_index)heads.end), base) - base;
    const gs_index words = first < end ? (end + GS_HEAD_BITS - 1) / GS_HEAD_BITS : 0;
    for (gs_index word = first / GS_HEAD_BITS + (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
         word < words; word += (gs_index)gridDim.x * GS_THREADS)
        atomicOr(heads.words + word, gs_bits_before(end, word * GS_HEAD_BITS) &
                                         ~gs_bits_before(first, word * GS_HEAD_BITS));
}

/* Checks and marks GS_MARKED_SEGMENTS segments. Heads that share a word share an atomic. */
GS_FN void gs_mark_segments(const gs_segments &segments, const gs_heads &heads, gs_index first,
                            gs_outcome *outcome) {
    const gs_index count = (gs_index)segments.count;
    gs_stored_offset offsets[GS_MARKED_SEGMENTS + 1];
    if ((uint64_t)segments.offsets.data % 16 == 0 && first + GS_MARKED_SEGMENTS <= count) {
        gs_pack<gs_stored_offset, GS_MARKED_SEGMENTS, 16> pack;
        pack.load(segments.offsets.data + (uint64_t)first * GS_OFFSET_SIZE, GS_MARKED_SEGMENTS);
        memcpy(offsets, pack.at, sizeof pack.at);
        offsets[GS_MARKED_SEGMENTS] = gs_load_offset(segments, first + GS_MARKED_SEGMENTS);
    } else {
#pragma unroll
        for (int k = 0; k <= GS_MARKED_SEGMENTS; k++)
            offsets[k] = gs_load_offset(segments, min(first + k, count));
    }
    bool is_good = offsets[GS_MARKED_SEGMENTS] <= min((gs_index)segments.length, GS_MOST_ROW);
#pragma unroll
    for (int k = 0; k < GS_MARKED_SEGMENTS; k++)
        is_good &= offsets[k] <= offsets[k + 1];
    if (!is_good)
        return gs_check_segments(segments, first, min(first + GS_MARKED_SEGMENTS, count), 1,
                                 outcome);

    const gs_index rows = (gs_index)(heads.end - heads.first);
    gs_index word = 0;
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < GS_MARKED_SEGMENTS; k++) {
        const gs_index row = (gs_index)offsets[k] - (gs_index)heads.first;
        if (offsets[k] == offsets[k + 1] || row >= rows)
            continue;
        if (bits && row / GS_HEAD_BITS != word) {
            atomicOr(heads.words + word, bits);
            bits = 0;
        }
        word = row / GS_HEAD_BITS;
        bits |= 1u << row % GS_HEAD_BITS;
    }
    if (bits)
        atomicOr(heads.words + word, bits);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_mark_offsets(const __grid_constant__ gs_segments segments, const gs_heads heads,
                    gs_outcome *outcome) {
    gs_await_previous();
    const gs_index thread = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index length = (gs_index)segments.length;
    const gs_stored_offset base = gs_load_offset(segments, 0);
    const gs_stored_offset last = gs_load_offset(segments, (gs_index)segments.count);
    if (thread * GS_MARKED_SEGMENTS < (gs_index)segments.count)
        gs_mark_segments(segments, heads, thread * GS_MARKED_SEGMENTS, outcome);
    if (thread == 0 && segments.count == 0)
        gs_offset_check(&segments, 0, gs_integer_at(&segments.offsets, 0), outcome);
    gs_mark_rows(heads, 0, gs_nearest_row(base, 0, length));
    gs_mark_rows(heads, gs_nearest_row(last, 0, length), length);
}
