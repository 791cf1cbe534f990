/* Algorithms whose result has a length that depends on the data. All read their source in C order
 * and keep that order.
 *
 * That length goes to `*count`, and the call then blocks. To go on without waiting, as a plan must,
 * pass NULL and set `options.count` to a GS_I64 array of one element, which gets it on the device.
 *
 * A destination is filled from its start, in C order, and the rest of it is left alone. If it is
 * too small it is filled, the count is the length that was needed, and the stream fails with
 * GS_ERROR_SHAPE: in this call if it blocks or is on "cpu", and otherwise at the next wait. */
#ifndef GRIDSTRIDE_SELECT_H
#define GRIDSTRIDE_SELECT_H

#include "algorithm.h"

typedef struct gs_select_options {
    uint64_t size;
    const gs_code_options *code;
    gs_array *count;
} gs_select_options;

/* ---- By a test: an expression that may write no array. It knows the element of `src` as `x`,
 * unless an argument has that name. Other arrays must broadcast to the shape of `src`. */

/* The elements that pass: gs_filter(s, dst, &count, src, "x > 0", NULL, 0, NULL). */
GS_API gs_status gs_filter(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                           const char *test, const gs_arg *args, size_t arg_count,
                           const gs_select_options *options);

/* Their positions in C order. `dst` has an integer type that can hold any position in `src`. */
GS_API gs_status gs_filter_indices(gs_stream *stream, gs_array *dst, int64_t *count,
                                   const gs_array *src, const char *test, const gs_arg *args,
                                   size_t arg_count, const gs_select_options *options);

/* The elements that pass, which are those counted, and then the others. `dst` has as many elements
 * as `src`. The test is run twice on each. */
GS_API gs_status gs_partition(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                              const char *test, const gs_arg *args, size_t arg_count,
                              const gs_select_options *options);

/* How many elements pass. */
GS_API gs_status gs_count(gs_stream *stream, int64_t *count, const gs_array *src, const char *test,
                          const gs_arg *args, size_t arg_count, const gs_select_options *options);

/* The position in C order of the first element that passes, or -1, given as a count is. The search
 * stops soon after it, but the test must be safe to run on every element. */
GS_API gs_status gs_find(gs_stream *stream, int64_t *index, const gs_array *src, const char *test,
                         const gs_arg *args, size_t arg_count, const gs_select_options *options);

/* ---- By runs of equal numbers. Zeros of both signs are equal, and the first stands for a run. */

typedef struct gs_unique_options {
    uint64_t size;
    gs_array *count;
    gs_array *indices; /* gets where in `src` each value first occurs */
    gs_array *repeats; /* gets how often it occurs */
} gs_unique_options;

/* NumPy's unique: the distinct values in ascending order, with at most one NaN, which is last. */
GS_API gs_status gs_unique(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                           const gs_unique_options *options);

/* Thrust's unique: each element that differs from the one before it. NaN differs from NaN. */
GS_API gs_status gs_unique_consecutive(gs_stream *stream, gs_array *dst, int64_t *count,
                                       const gs_array *src, const gs_unique_options *options);

/* Folds the values beside each run that gs_unique_consecutive finds in `keys`, by the rules of
 * gs_reduce. `values` must broadcast to the shape of `keys`, and `dst_keys` may be NULL. Argmin and
 * argmax give positions in the whole of `keys`. */
GS_API gs_status gs_reduce_by_key(gs_stream *stream, gs_array *dst_keys, gs_array *dst_values,
                                  int64_t *count, const gs_array *keys, const gs_array *values,
                                  const gs_op *op, const gs_select_options *options);

#endif
