/* Algorithms that move elements, of any type, to other places. */
#ifndef GRIDSTRIDE_MOVE_H
#define GRIDSTRIDE_MOVE_H

#include "algorithm.h"

/* Axis k of `dst` is axis axes[k] of `src`; NULL reverses them all. This is gs_copy from the view
 * that gs_array_transpose gives, but for an exact shape. */
GS_API gs_status gs_transpose(gs_stream *stream, gs_array *dst, const gs_array *src,
                              const int *axes);

/* Reverses `src` along a set of axes made with GS_AXIS, or along all of them if that is 0. `dst`
 * has its shape. */
GS_API gs_status gs_reverse(gs_stream *stream, gs_array *dst, const gs_array *src, uint32_t axes);

/* ---- By an array of integer indices into n places, where -1 is the last.
 *
 * The indexed array is taken as flat, in C order, and the other has the shape of `indices`. With an
 * axis, the other has the indexed array's shape with that of `indices` in place of the axis.
 *
 * An index outside [-n, n) moves nothing, and the stream fails with GS_ERROR_INVALID: in this call
 * on "cpu", and otherwise at the next wait. The other indices have done their work. */

typedef struct gs_index_options {
    uint32_t size;
    uint32_t axes;     /* one GS_AXIS, or 0 */
    uint64_t distinct; /* 1 promises that no two indices name one place, which is faster */
} gs_index_options;

/* dst[k] = src[indices[k]], as NumPy's take. */
GS_API gs_status gs_gather(gs_stream *stream, gs_array *dst, const gs_array *src,
                           const gs_array *indices, const gs_index_options *options);

/* dst[indices[k]] = src[k], where `src` may broadcast. Of several for one place, the last wins. */
GS_API gs_status gs_scatter(gs_stream *stream, gs_array *dst, const gs_array *src,
                            const gs_array *indices, const gs_index_options *options);

/* dst[indices[k]] += src[k], as NumPy's add.at, with `src` converted to the type of `dst` first.
 * Floats for one place are summed as gs_reduce does, so every run gives the same bits. That sorts
 * the indices, which takes scratch memory of several times their size. */
GS_API gs_status gs_scatter_add(gs_stream *stream, gs_array *dst, const gs_array *src,
                                const gs_array *indices, const gs_index_options *options);

#endif
