#include "cli/apply.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gs_status apply_create(const apply_request *request, gs_array **result, gs_dtype natural, int ndim,
                       const int64_t *shape) {
    /* For a struct there is no natural type, and the algorithm will say why. */
    gs_dtype dtype = request->dtype ? request->dtype : gs_dtype_size(natural) ? natural : GS_F64;
    return gs_array_create(request->stream, result, dtype, ndim, shape, NULL);
}

gs_status apply_create_like(const apply_request *request, gs_array **result, const gs_array *like,
                            int ndim, const int64_t *shape) {
    if (request->dtype || !gs_array_struct(like))
        return apply_create(request, result, gs_array_dtype(like), ndim, shape);
    return gs_array_create(request->stream, result, GS_STRUCT, ndim, shape,
                           GS_OPTIONS(gs_array_options, .type = gs_array_struct(like)));
}

gs_status apply_fail(const char *format, ...) {
    va_list list;
    va_start(list, format);
    fputs("gridstride: ", stderr);
    vfprintf(stderr, format, list);
    fputc('\n', stderr);
    va_end(list);
    return APPLY_REPORTED;
}

static gs_status create_reduced(const apply_request *request, gs_array **result, gs_dtype natural) {
    int ndim = gs_array_ndim(apply_input(request, 0));
    int kept = 0;
    int64_t shape[GS_MAX_DIMS];
    for (int d = 0; request->axes && d < ndim; d++)
        if (!(request->axes & (GS_AXIS(d) | GS_AXIS(d - ndim))))
            shape[kept++] = gs_array_shape(apply_input(request, 0))[d];
    return apply_create(request, result, natural, kept, shape);
}

static gs_status reduce(const apply_request *request, gs_array **result) {
    const gs_op *op = gs_op_builtin(request->operation->kind);
    gs_status status =
        create_reduced(request, result, gs_op_result(op, gs_array_dtype(apply_input(request, 0))));
    return status ? status
                  : gs_reduce(request->stream, *result, apply_input(request, 0), op,
                              GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

static gs_status dot(const apply_request *request, gs_array **result) {
    const gs_array *x = apply_input(request, 0);
    const gs_array *y = apply_input(request, 1);
    gs_status status =
        create_reduced(request, result, gs_dot_result(gs_array_dtype(x), gs_array_dtype(y)));
    return status ? status
                  : gs_dot(request->stream, *result, x, y,
                           GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

static gs_status matmul(const apply_request *request, gs_array **result) {
    const gs_array *a = apply_input(request, 0);
    const gs_array *b = apply_input(request, 1);
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    gs_status status = gs_matmul_result(&dtype, &ndim, shape, a, b);
    status = status ? status : apply_create(request, result, dtype, ndim, shape);
    return status ? status
                  : gs_matmul(request->stream, *result, a, b,
                              GS_OPTIONS(gs_matmul_options, .mode = request->matmul_mode));
}

/* With no axis the result is flat, as NumPy's cumsum is. */
static gs_status scan(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    gs_dtype dtype = gs_op_result(request->scan_op, gs_array_dtype(src));
    gs_status status =
        request->axes
            ? apply_create(request, result, dtype, gs_array_ndim(src), gs_array_shape(src))
            : apply_create(request, result, dtype, GS_SHAPE(gs_array_count(src)));
    return status ? status
                  : gs_scan(request->stream, *result, src, request->scan_op,
                            GS_OPTIONS(gs_scan_options, .axes = request->axes,
                                       .exclusive = (request->given & TAKES(EXCLUSIVE)) != 0));
}

static gs_status map(const apply_request *request, gs_array **result) {
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    gs_status status = gs_map_result(&dtype, &ndim, shape, request->expression, request->args,
                                     request->arg_count, &request->code);
    if (status != GS_OK)
        return status;
    /* A struct that comes out is one that went in. */
    const gs_array *like = NULL;
    for (int k = 0; dtype == GS_STRUCT && !like && k < (int)request->arg_count; k++)
        if (request->args[k].kind == GS_ARG_ARRAY && gs_array_struct(apply_input(request, k)))
            like = apply_input(request, k);
    status = like ? apply_create_like(request, result, like, ndim, shape)
                  : apply_create(request, result, dtype, ndim, shape);
    return status ? status
                  : gs_map(request->stream, *result, request->expression, request->args,
                           request->arg_count, &request->code);
}

const apply_operation *apply_find(const char *name) {
    enum {
        CODE = TAKES(HEADER) | TAKES(FAST_MATH),
        SLIDING = TAKES(MODE) | TAKES(BOUNDARY) | TAKES(STRIDE)
    };
    static const apply_operation operations[] = {
        {"sum", reduce, 1, TAKES(AXIS), GS_OP_SUM},
        {"prod", reduce, 1, TAKES(AXIS), GS_OP_PROD},
        {"min", reduce, 1, TAKES(AXIS), GS_OP_MIN},
        {"max", reduce, 1, TAKES(AXIS), GS_OP_MAX},
        {"argmin", reduce, 1, TAKES(AXIS), GS_OP_ARGMIN},
        {"argmax", reduce, 1, TAKES(AXIS), GS_OP_ARGMAX},
        {"any", reduce, 1, TAKES(AXIS), GS_OP_ANY},
        {"all", reduce, 1, TAKES(AXIS), GS_OP_ALL},
        {"dot", dot, 2, TAKES(AXIS)},
        {"matmul", matmul, 2, TAKES(MODE)},
        {"scan", scan, 1, TAKES(AXIS) | TAKES(EXCLUSIVE) | TAKES(OP)},
        {"map", map, 0, CODE},
        {"filter", apply_filter, 0, CODE | TAKES(INDICES)},
        {"count", apply_count, 0, CODE},
        {"find", apply_find_first, 0, CODE},
        {"sort", apply_sort, 1, TAKES(AXIS) | TAKES(DESCENDING)},
        {"argsort", apply_argsort, 1, TAKES(AXIS) | TAKES(DESCENDING)},
        {"unique", apply_unique, 1, TAKES(CONSECUTIVE)},
        {"reverse", apply_reverse, 1, TAKES(AXIS)},
        {"transpose", apply_transpose, 1, TAKES(ORDER)},
        {"histogram", apply_histogram, 1, TAKES(BINS) | TAKES(RANGE), .more_files = 1},
        {"correlate", apply_correlate, 2, SLIDING},
        {"convolve", apply_convolve, 2, SLIDING},
        {"pool", apply_pool, 1, SLIDING | TAKES(WINDOW) | TAKES(OP)},
    };
    for (size_t k = 0; k < sizeof operations / sizeof operations[0]; k++)
        if (strcmp(name, operations[k].name) == 0)
            return &operations[k];
    return NULL;
}
