/* Loads the values that a fold of segments folds, and stores its results.
 *
 * Loading has steps, so that a thread can have many loads in flight: it requests several packs,
 * then gathers each, and only then uses them. Gathering does something only in a sparse product,
 * whose requests fetch the entries of the sparse matrix. Besides the macros of access.cuh, the
 * planner defines:
 *
 *   GS_COLUMN_SIZE     the size of a column number of a sparse product, or 0 for any other fold
 *   GS_PACKED_SOURCE   1 if a sparse product's source has its rows one element apart
 *   GS_EVICT_FIRST     1 if data that is read once should be the first to leave the caches
 */
#pragma once
#include "access.cuh"
#include "row.cuh"
#include "segment_parameters.h"

constexpr bool GS_IS_SPARSE = GS_COLUMN_SIZE != 0;

/* The planner asks for packs of several elements only where they are aligned to their size. */
template <class T, int N>
using gs_aligned_pack =
    gs_pack<T, N, N == 1 ? alignof(T) : (sizeof(T) * N < 16 ? sizeof(T) * N : 16)>;

/* Loads a full pack that no other thread will read. */
template <class Pack>
GS_FN void gs_load_once(Pack &pack, const char *address) {
    typename Pack::word raw[Pack::words];
#pragma unroll
    for (int k = 0; k < Pack::words; k++) {
        const auto *word = (const typename Pack::word *)address + k;
        raw[k] = GS_EVICT_FIRST ? __ldcs(word) : *word;
    }
    memcpy(pack.at, raw, sizeof pack.at);
}

GS_FN char *gs_address(const gs_strided_rows &matrix, gs_index row, gs_index column) {
    return matrix.data + ((gs_offset)row * (gs_offset)matrix.row_stride +
                          (gs_offset)column * (gs_offset)matrix.column_stride);
}

#if GS_COLUMN_SIZE == 0

/* N values that are neighbours in memory. They are in N rows if DOWN, and otherwise in one. */
template <int N, bool DOWN>
struct gs_values {
    gs_aligned_pack<gs_t1, N> source;

    /* The first value is in `row`, and at `address`. */
    __forceinline__ void request(const gs_segment_arrays &, gs_index row, const char *address) {
        if (N > 1)
            gs_load_once(source, address);
        else
            source.load(address, N);
    }

    __forceinline__ void gather(const gs_segment_arrays &, gs_index, bool &) {}

    /* Returns value k, which is in `row`. */
    __forceinline__ gs_op_acc lift(int k, gs_index row) {
        const gs_scalars scalars = {};
        gs_value value;
        gs_element(&scalars, &value, &source.at[k]);
        return gs_op_lift(value, row);
    }
};

#else

/* N products. They come from N entries of the sparse matrix if DOWN, and otherwise from one. */
template <int N, bool DOWN>
struct gs_values {
    static constexpr int ENTRIES = DOWN ? N : 1;
    typedef typename gs_counter<GS_COLUMN_SIZE>::type column_number;
    gs_aligned_pack<column_number, ENTRIES> columns;
    gs_aligned_pack<gs_t2, ENTRIES> factors;
    gs_aligned_pack<gs_t1, N / ENTRIES> sources[ENTRIES];

    __forceinline__ void request(const gs_segment_arrays &arrays, gs_index row, const char *) {
        const char *column = arrays.columns.data + (uint64_t)row * sizeof(column_number);
        const char *factor = arrays.factors + row * sizeof(gs_t2);
        if (DOWN) {
            gs_load_once(columns, column);
            gs_load_once(factors, factor);
        } else {
            columns.load(column, ENTRIES);
            factors.load(factor, ENTRIES);
        }
    }

    /* A column that is out of range reads the last row instead, and sets `has_bad_column`. A branch
     * would keep the loads from overlapping. The planner sees to it that there is a last row. */
    __forceinline__ void gather(const gs_segment_arrays &arrays, gs_index column,
                                bool &has_bad_column) {
        /* Read as unsigned, a negative number is above this too. */
        const column_number last = (column_number)arrays.last_column;
        const char *source = gs_address(arrays.src, 0, column);
        column_number highest = 0;
#pragma unroll
        for (int k = 0; k < ENTRIES; k++) {
            const int64_t row = (gs_index)min(columns.at[k], last);
            const int64_t stride =
                GS_PACKED_SOURCE ? sizeof(gs_t1) : (gs_offset)arrays.src.row_stride;
            sources[k].load(source + row * stride, N / ENTRIES);
            highest = max(highest, columns.at[k]);
        }
        has_bad_column |= highest > last;
    }

    __forceinline__ gs_op_acc lift(int k, gs_index) {
        const gs_scalars scalars = {};
        const int entry = DOWN ? k : 0;
        gs_value value;
        gs_element(&scalars, &value, &sources[entry].at[k - entry], &factors.at[entry]);
        return value;
    }
};

#endif

/* Checks the columns of entries `first`, `first + step` and so on, up to `end`, and records a bad
 * one. */
GS_FN void gs_check_columns(const gs_segment_arrays &arrays, gs_index first, gs_index end,
                            gs_index step, gs_outcome *outcome) {
#pragma unroll 1
    for (gs_index entry = first; entry < end; entry += step)
        gs_column_check(&arrays.columns, entry, arrays.source_rows, outcome);
}

/* Stores N results that are neighbours in memory. */
template <int N>
GS_FN void gs_store_results(char *address, const gs_op_acc *accs) {
    gs_aligned_pack<gs_result, N> results;
#pragma unroll
    for (int k = 0; k < N; k++)
        results.at[k] = gs_op_finish(accs[k]);
    results.store(address, N);
}
