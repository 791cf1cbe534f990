/* The operations of `gridstride apply` that pick, order, move and count elements. */
#include "base/error.h"
#include "cli/apply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A test's source is its first file. That is `x` already if it has the name, and otherwise stays an
 * argument too. */
typedef struct test {
    const gs_array *src;
    gs_arg args[GS_MAX_ARGS];
    size_t count;
} test;

static gs_status read_test(const apply_request *request, test *t) {
    t->src = NULL;
    t->count = 0;
    for (size_t k = 0; k < request->arg_count; k++) {
        const gs_arg *arg = &request->args[k];
        bool is_source = !t->src && arg->kind == GS_ARG_ARRAY;
        if (is_source)
            t->src = arg->pointer;
        if (!is_source || strcmp(arg->name, "x") != 0)
            t->args[t->count++] = *arg;
    }
    return t->src ? GS_OK : apply_fail("%s needs a file", request->operation->name);
}

static gs_status shorten(gs_array **result, int64_t count) {
    gs_array *whole = *result;
    gs_status status = gs_array_slice(result, whole, 0, 0, count, 1);
    gs_array_release(whole);
    return status;
}

gs_status apply_filter(const apply_request *request, gs_array **result) {
    bool gives_indices = request->given & TAKES(INDICES);
    test t;
    int64_t count;
    GS_TRY(read_test(request, &t));
    GS_TRY(gives_indices
               ? apply_create(request, result, GS_I64, GS_SHAPE(gs_array_count(t.src)))
               : apply_create_like(request, result, t.src, GS_SHAPE(gs_array_count(t.src))));
    GS_TRY((gives_indices ? gs_filter_indices : gs_filter)(
        request->stream, *result, &count, t.src, request->expression, t.args, t.count,
        GS_OPTIONS(gs_select_options, .code = &request->code)));
    return shorten(result, count);
}

static gs_status count_or_find(const apply_request *request, gs_array **result, bool finds) {
    test t;
    int64_t number;
    GS_TRY(read_test(request, &t));
    GS_TRY((finds ? gs_find : gs_count)(request->stream, &number, t.src, request->expression,
                                        t.args, t.count,
                                        GS_OPTIONS(gs_select_options, .code = &request->code)));
    GS_TRY(apply_create(request, result, GS_I64, 0, NULL));
    return gs_fill(request->stream, *result, gs_arg_int(NULL, number));
}

gs_status apply_count(const apply_request *request, gs_array **result) {
    return count_or_find(request, result, false);
}

gs_status apply_find_first(const apply_request *request, gs_array **result) {
    return count_or_find(request, result, true);
}

/* With no axis it is the last, as in NumPy. */
static gs_sort_options sort_options(const apply_request *request) {
    bool has_axes = gs_array_ndim(apply_input(request, 0)) > 0;
    return (gs_sort_options){sizeof(gs_sort_options),
                             request->axes || !has_axes ? request->axes : GS_AXIS(-1),
                             (request->given & TAKES(DESCENDING)) != 0};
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
    GS_TRY((request->given & TAKES(CONSECUTIVE) ? gs_unique_consecutive : gs_unique)(
        request->stream, *result, &count, src, NULL));
    return shorten(result, count);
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
        return apply_fail("--order names %d axes, but the array has %d", request->order.count,
                          ndim);
    for (int d = 0; d < ndim; d++) {
        int64_t axis = request->order.count ? request->order.at[d] : -1 - d;
        if (axis < -ndim || axis >= ndim)
            return apply_fail("the array has no axis %lld", (long long)axis);
        axes[d] = (int)axis;
        shape[d] = gs_array_shape(src)[(axis + ndim) % ndim];
    }
    GS_TRY(apply_create_like(request, result, src, ndim, shape));
    return gs_transpose(request->stream, *result, src, axes);
}

/* As NumPy does with no range: an empty one is widened, and the edges of f32 are computed in f32.
 */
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
        return apply_fail("the data runs from %g to %g, so give --range", low, high);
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
    status = status ? status : gs_histogram_edges(stream, counts, src, edges, NULL);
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
    if (request->given & TAKES(RANGE))
        return gs_histogram(request->stream, *result, src, request->range[0], request->range[1],
                            NULL);
    return histogram_of_all(request, *result);
}
