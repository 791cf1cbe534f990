/* Algorithms that rearrange elements of any type. None takes ownership of an array. */
#ifndef GRIDSTRIDE_MOVE_H
#define GRIDSTRIDE_MOVE_H

#include "algorithm.h"

/* Queues a copy in which axis k of `dst` is axis axes[k] of `src`. If `axes` is NULL, the axes are
 * reversed. It is a gs_copy from the view that gs_array_transpose gives, except that nothing
 * broadcasts. The arrays may overlap, and may be empty. Fails with GS_ERROR_SHAPE for a bad axis,
 * or unless `dst` has exactly the transposed shape. */
GS_API gs_status gs_transpose(gs_stream *stream, gs_array *dst, const gs_array *src,
                              const int *axes);

/* Queues a copy of `src` that is reversed along a set of axes made with GS_AXIS, or along all axes
 * if `axes` is 0. The arrays may overlap, and may be empty. Fails with GS_ERROR_SHAPE for a bad
 * axis, or unless `dst` has the shape of `src`. */
GS_API gs_status gs_reverse(gs_stream *stream, gs_array *dst, const gs_array *src, uint32_t axes);

/* ---- Gather and scatter
 *
 * One array is indexed: `src` in a gather, and `dst` in a scatter. By default it is treated as
 * flat, in C order, and the other array has the shape of `indices`. If `options.axes` names an
 * axis, only that axis is indexed. The other array then has the indexed array's shape, with that
 * axis replaced by the shape of `indices`.
 *
 * An index into n elements lies in [-n, n), where -1 is the last element. An index outside that
 * range moves nothing, while the other indices still take effect. The stream then fails with
 * GS_ERROR_INVALID: in the same call on "cpu", and otherwise at the next wait. */

typedef struct gs_index_options {
    uint32_t size;
    uint32_t axes;     /* one GS_AXIS, or 0 for the flat array */
    uint64_t distinct; /* 1 promises that no two indices name the same element, which is faster */
} gs_index_options;

/* Queues dst[k] = src[indices[k]], as NumPy's take does. `dst` may overlap the inputs, and
 * `indices` may be empty. Fails with GS_ERROR_TYPE unless the indices are integers, and with
 * GS_ERROR_SHAPE if `dst` has the wrong shape. An index out of range fails the stream. */
GS_API gs_status gs_gather(gs_stream *stream, gs_array *dst, const gs_array *src,
                           const gs_array *indices, const gs_index_options *options);

/* Queues dst[indices[k]] = src[k], where `src` may broadcast. If several indices name the same
 * element, the last one wins. `dst` may overlap the inputs, and `indices` may be empty. Fails with
 * GS_ERROR_TYPE unless the indices are integers, and with GS_ERROR_SHAPE if `src` does not
 * broadcast. An index out of range fails the stream. */
GS_API gs_status gs_scatter(gs_stream *stream, gs_array *dst, const gs_array *src,
                            const gs_array *indices, const gs_index_options *options);

/* Queues dst[indices[k]] += src[k], as NumPy's add.at does, after converting `src` to the type of
 * `dst`. Floats that go to the same element are summed as gs_reduce sums them, so every run gives
 * the same bits. That needs a sort of the indices, with scratch memory of several times their size.
 *
 * Overlap, empty input and the errors are as in gs_scatter. Also fails with GS_ERROR_TYPE for
 * structs. */
GS_API gs_status gs_scatter_add(gs_stream *stream, gs_array *dst, const gs_array *src,
                                const gs_array *indices, const gs_index_options *options);

#endif
