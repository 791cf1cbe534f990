/* The operations of `gridstride apply` that pick, order, move and count elements. */

#include "cli/apply/apply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The inputs of filter, count and find, as the library takes them. The first file is the source,
 * which the expression always sees as `x`. If the user named it something else, it is an argument
 * as well. */
typedef struct selection {
    const gs_array *src;
    gs_arg args[GS_MAX_ARGS];
    size_t arg_count;
    gs_select_options options;
} selection;

static gs_status read_selection(const apply_request *request, selection *s) {
    *s = (selection){.options = {.size = sizeof s->options, .code = &request->code}};
    for (size_t k = 0; k < request->arg_count; k++) {
        const gs_arg *arg = &request->args[k];
        bool is_source = !s->src && arg->kind == GS_ARG_ARRAY;
        if (is_source)
            s->src = arg->pointer;
        if (!is_source || strcmp(arg->name, "x") != 0)
            s->args[s->arg_count++] = *arg;
    }
    return s->src ? GS_OK : apply_fail("%s needs a file", request->operation->name);
}

gs_status apply_keep_part(gs_array **result, int64_t first, int64_t end) {
    gs_array *whole = *result;
    gs_status status = gs_array_slice(result, whole, 0, first, end, 1);
    gs_array_release(whole);
    return status;
}

gs_status apply_filter(const apply_request *request, gs_array **result) {
    selection s;
    int64_t count;
    GS_TRY(read_selection(request, &s));
    if (apply_has(request, INDICES)) {
        GS_TRY(apply_create(request, result, GS_I64, GS_SHAPE(gs_array_count(s.src))));
        GS_TRY(gs_filter_indices(request->stream, *result, &count, s.src, request->expression,
                                 s.args, s.arg_count, &s.options));
    } else {
        GS_TRY(apply_create_like(request, result, s.src, GS_SHAPE(gs_array_count(s.src))));
        GS_TRY(gs_filter(request->stream, *result, &count, s.src, request->expression, s.args,
                         s.arg_count, &s.options));
    }
    return apply_keep_part(result, 0, count);
}

/* Makes a result with no dimensions that holds the number. */
static gs_status create_number(const apply_request *request, gs_array **result, int64_t number) {
    GS_TRY(apply_create(request, result, GS_I64, 0, NULL));
    return gs_fill(request->stream, *result, gs_arg_int(NULL, number));
}

gs_status apply_count(const apply_request *request, gs_array **result) {
    selection s;
    int64_t count;
    GS_TRY(read_selection(request, &s));
    GS_TRY(gs_count(request->stream, &count, s.src, request->expression, s.args, s.arg_count,
                    &s.options));
    return create_number(request, result, count);
}

gs_status apply_find_first(const apply_request *request, gs_array **result) {
    selection s;
    int64_t position;
    GS_TRY(read_selection(request, &s));
    GS_TRY(gs_find(request->stream, &position, s.src, request->expression, s.args, s.arg_count,
                   &s.options));
    return create_number(request, result, position);
}

/* Without --axis, the last axis is sorted, as in NumPy. */
static gs_sort_options sort_options(const apply_request *request) {
    gs_sort_options options = {.size = sizeof options,
                               .axes = request->axes,
                               .descending = apply_has(request, DESCENDING)};
    if (!options.axes && gs_array_ndim(apply_input(request, 0)) > 0)
        options.axes = GS_AXIS(-1);
    return options;
}

gs_status apply_sort(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    const gs_sort_options options = sort_options(request);
    GS_TRY(apply_create_like(request, result, src, gs_array_ndim(src), gs_array_shape(src)));
    return gs_sort(request->stream, *result, src, &options);
}

gs_status apply_argsort(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    const gs_sort_options options = sort_options(request);
    GS_TRY(apply_create(request, result, GS_I64, gs_array_ndim(src), gs_array_shape(src)));
    return gs_argsort(request->stream, *result, src, &options);
}

gs_status apply_unique(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    int64_t count;
    GS_TRY(apply_create_like(request, result, src, GS_SHAPE(gs_array_count(src))));
    if (apply_has(request, CONSECUTIVE))
        GS_TRY(gs_unique_consecutive(request->stream, *result, &count, src, NULL));
    else
        GS_TRY(gs_unique(request->stream, *result, &count, src, NULL));
    return apply_keep_part(result, 0, count);
}

gs_status apply_reverse(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    GS_TRY(apply_create_like(request, result, src, gs_array_ndim(src), gs_array_shape(src)));
    return gs_reverse(request->stream, *result, src, request->axes);
}

gs_status apply_transpose(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    int ndim = gs_array_ndim(src);
    int axes[GS_MAX_DIMS];
    int64_t shape[GS_MAX_DIMS];
    if (request->order.count && request->order.count != ndim)
        return apply_fail("--order names %d %s, but the array has %d", request->order.count,
                          request->order.count == 1 ? "axis" : "axes", ndim);
    for (int d = 0; d < ndim; d++) {
        int64_t axis = request->order.count ? request->order.items[d] : -1 - d;
        if (axis < -ndim || axis >= ndim)
            return apply_fail("the array has no axis %lld", (long long)axis);
        axes[d] = (int)axis;
        shape[d] = gs_array_shape(src)[(axis + ndim) % ndim];
    }
    GS_TRY(apply_create_like(request, result, src, ndim, shape));
    return gs_transpose(request->stream, *result, src, axes);
}

/* Counts over the range of the data itself, just as NumPy does. A range of no width is widened by
 * 0.5 on each side, and the edges for f32 data are computed in f32. */
static gs_status histogram_of_all(const apply_request *request, gs_array *counts) {
    const gs_array *src = apply_input(request, 0);
    gs_stream *stream = request->stream;
    double low = 0;
    double high = 1;
    if (gs_array_count(src)) {
        GS_TRY(gs_reduce_to_host(stream, &low, GS_F64, src, GS_MIN, NULL));
        GS_TRY(gs_reduce_to_host(stream, &high, GS_F64, src, GS_MAX, NULL));
    }
    if (!isfinite(low) || !isfinite(high))
        return apply_fail(
            "the data runs from %g to %g, which is not a finite range, so give --range", low, high);
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    float step = ((float)high - (float)low) / (float)request->bins;
    if (gs_array_dtype(src) != GS_F32 || !isnormal(step))
        return gs_histogram(stream, counts, src, low, high, NULL);
    float *host = malloc((size_t)(request->bins + 1) * sizeof *host);
    if (!host)
        return apply_fail("out of host memory");
    for (int64_t k = 0; k < request->bins; k++)
        host[k] = fminf((float)k * step + (float)low, (float)high);
    host[request->bins] = (float)high;
    gs_array *edges = NULL;
    gs_status status =
        gs_array_from_host(stream, &edges, host, GS_F32, GS_SHAPE(request->bins + 1), NULL);
    if (status == GS_OK)
        status = gs_histogram_edges(stream, counts, src, edges, NULL);
    gs_array_release(edges);
    free(host);
    return status;
}

gs_status apply_histogram(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    const gs_array *edges = request->arg_count > 1 ? apply_input(request, 1) : NULL;
    if (edges && gs_array_count(edges) < 2)
        return apply_fail("a histogram needs at least two edges");
    GS_TRY(apply_create(request, result, GS_I64,
                        GS_SHAPE(edges ? gs_array_count(edges) - 1 : request->bins)));
    if (edges)
        return gs_histogram_edges(request->stream, *result, src, edges, NULL);
    if (apply_has(request, RANGE))
        return gs_histogram(request->stream, *result, src, request->range[0], request->range[1],
                            NULL);
    return histogram_of_all(request, *result);
}
