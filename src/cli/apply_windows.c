/* The operations of `gridstride apply` that slide a window. */
#include "base/error.h"
#include "base/integer.h"
#include "cli/apply.h"

#include <string.h>

/* A boundary with no mode means "same". */
static apply_mode mode_of(const apply_request *request, apply_mode usual) {
    return request->given & TAKES(MODE)       ? request->mode
           : request->given & TAKES(BOUNDARY) ? MODE_SAME
                                              : usual;
}

/* Sets the options, and makes the result. A window that makes no sense is left for the library to
 * describe. One stride serves every axis. */
static gs_status prepare(const apply_request *request, gs_array **result, gs_dtype dtype,
                         apply_mode mode, int rank, const int64_t *window,
                         gs_window_options *options) {
    const gs_array *src = apply_input(request, 0);
    const apply_list *stride = &request->stride;
    int ndim = gs_array_ndim(src);
    int64_t shape[GS_MAX_DIMS];
    if (stride->count > 1 && stride->count != rank)
        return apply_fail("--stride has %d numbers, but the window has %d dimensions",
                          stride->count, rank);
    memcpy(shape, gs_array_shape(src), (size_t)ndim * sizeof *shape);
    *options = (gs_window_options){sizeof *options, .full = mode == MODE_FULL};
    if (mode != MODE_VALID)
        options->boundary = request->boundary ? request->boundary : GS_BOUNDARY_ZERO;
    for (int k = 0; k < rank && rank <= gs_smaller(ndim, 3); k++) {
        int64_t *extent = &shape[ndim - rank + k];
        int64_t beyond =
            window[k] < 1 || window[k] > (int64_t)1 << 40 || !*extent ? 0 : window[k] - 1;
        options->stride[k] = stride->count ? stride->at[k % stride->count] : 1;
        options->origin[k] = mode == MODE_SAME ? GS_CENTER : 0;
        *extent += mode == MODE_FULL ? beyond : mode == MODE_VALID ? -beyond : 0;
        *extent = gs_ceil_div(gs_larger(*extent, 0), options->stride[k]);
    }
    return apply_create(request, result, dtype, ndim, shape);
}

/* In one dimension NumPy lets the filter be the longer one, and gives that part of the full result
 * which it would with their roles swapped. */
static gs_status cut_as_numpy(gs_array **result, apply_mode mode, bool convolves, int64_t length,
                              int64_t taps) {
    int64_t first = mode == MODE_VALID ? length - 1 : (length - convolves) / 2;
    gs_array *full = *result;
    gs_status status =
        gs_array_slice(result, full, 0, first, mode == MODE_VALID ? taps : first + taps, 1);
    gs_array_release(full);
    return status;
}

static gs_status slide_filter(const apply_request *request, gs_array **result, bool convolves) {
    const gs_array *src = apply_input(request, 0);
    const gs_array *filter = apply_input(request, 1);
    const int64_t length = gs_array_count(src);
    const int64_t taps = gs_array_count(filter);
    apply_mode mode = mode_of(request, convolves ? MODE_FULL : MODE_VALID);
    bool swaps = gs_array_ndim(src) == 1 && gs_array_ndim(filter) == 1 && length && taps > length &&
                 mode != MODE_FULL && !(request->given & (TAKES(BOUNDARY) | TAKES(STRIDE)));
    gs_window_options options;
    GS_TRY(prepare(request, result, gs_dot_result(gs_array_dtype(src), gs_array_dtype(filter)),
                   swaps ? MODE_FULL : mode, gs_array_ndim(filter), gs_array_shape(filter),
                   &options));
    GS_TRY(
        (convolves ? gs_convolve : gs_correlate)(request->stream, *result, src, filter, &options));
    return swaps ? cut_as_numpy(result, mode, convolves, length, taps) : GS_OK;
}

gs_status apply_correlate(const apply_request *request, gs_array **result) {
    return slide_filter(request, result, false);
}

gs_status apply_convolve(const apply_request *request, gs_array **result) {
    return slide_filter(request, result, true);
}

gs_status apply_pool(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    gs_dtype dtype = gs_array_dtype(src);
    gs_window_options options;
    if (request->pool_kind == GS_POOL_SUM)
        dtype = gs_op_result(GS_SUM, dtype);
    else if (request->pool_kind == GS_POOL_MEAN && dtype <= GS_U64)
        dtype = GS_F64;
    GS_TRY(prepare(request, result, dtype, mode_of(request, MODE_VALID), request->window.count,
                   request->window.at, &options));
    return gs_pool(request->stream, *result, src, request->pool_kind, request->window.count,
                   request->window.at, &options);
}
