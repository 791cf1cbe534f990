/* The table of operations, and those that compute: reductions, products, scans and maps. */
#include "cli/apply/apply.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gs_status apply_create(const apply_request *request, gs_array **result, gs_dtype natural, int ndim,
                       const int64_t *shape) {
    gs_dtype dtype = request->dtype ? request->dtype : natural;
    /* An input of structs has no natural result. Any type will do, as the algorithm will refuse it.
     */
    if (!gs_dtype_size(dtype))
        dtype = GS_F64;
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

/* Creates a result with the first input's shape, less the axes that are reduced. Those are all of
 * them, unless --axis was given. */
static gs_status create_reduced(const apply_request *request, gs_array **result, gs_dtype natural) {
    const gs_array *src = apply_input(request, 0);
    int ndim = gs_array_ndim(src);
    int kept = 0;
    int64_t shape[GS_MAX_DIMS];
    for (int d = 0; d < ndim; d++) {
        bool is_named = request->axes & (GS_AXIS(d) | GS_AXIS(d - ndim));
        if (request->axes && !is_named)
            shape[kept++] = gs_array_shape(src)[d];
    }
    return apply_create(request, result, natural, kept, shape);
}

static gs_status reduce(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    const gs_op *op = gs_op_builtin(request->operation->kind);
    GS_TRY(create_reduced(request, result, gs_op_result(op, gs_array_dtype(src))));
    return gs_reduce(request->stream, *result, src, op,
                     GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

static gs_status dot(const apply_request *request, gs_array **result) {
    const gs_array *x = apply_input(request, 0);
    const gs_array *y = apply_input(request, 1);
    GS_TRY(create_reduced(request, result, gs_dot_result(gs_array_dtype(x), gs_array_dtype(y))));
    return gs_dot(request->stream, *result, x, y,
                  GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

static gs_status matmul(const apply_request *request, gs_array **result) {
    const gs_array *a = apply_input(request, 0);
    const gs_array *b = apply_input(request, 1);
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    GS_TRY(gs_matmul_result(&dtype, &ndim, shape, a, b));
    GS_TRY(apply_create(request, result, dtype, ndim, shape));
    return gs_matmul(request->stream, *result, a, b,
                     GS_OPTIONS(gs_matmul_options, .mode = request->matmul_mode));
}

/* With no axis the result is flat, as that of NumPy's cumsum is. */
static gs_status scan(const apply_request *request, gs_array **result) {
    const gs_array *src = apply_input(request, 0);
    gs_dtype dtype = gs_op_result(request->scan_op, gs_array_dtype(src));
    if (request->axes)
        GS_TRY(apply_create(request, result, dtype, gs_array_ndim(src), gs_array_shape(src)));
    else
        GS_TRY(apply_create(request, result, dtype, GS_SHAPE(gs_array_count(src))));
    return gs_scan(request->stream, *result, src, request->scan_op,
                   GS_OPTIONS(gs_scan_options, .axes = request->axes,
                              .exclusive = apply_has(request, EXCLUSIVE)));
}

static const gs_array *first_struct_input(const apply_request *request) {
    for (int k = 0; k < (int)request->arg_count; k++)
        if (request->args[k].kind == GS_ARG_ARRAY && gs_array_struct(apply_input(request, k)))
            return apply_input(request, k);
    return NULL;
}

static gs_status map(const apply_request *request, gs_array **result) {
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    GS_TRY(gs_map_result(&dtype, &ndim, shape, request->expression, request->args,
                         request->arg_count, &request->code));
    /* If the expression gives a struct, it can only have got that from an input. */
    const gs_array *like = dtype == GS_STRUCT ? first_struct_input(request) : NULL;
    if (like)
        GS_TRY(apply_create_like(request, result, like, ndim, shape));
    else
        GS_TRY(apply_create(request, result, dtype, ndim, shape));
    return gs_map(request->stream, *result, request->expression, request->args, request->arg_count,
                  &request->code);
}

enum {
    CODE_OPTIONS = OPTION_BIT(HEADER) | OPTION_BIT(FAST_MATH),
    SCAN_OPTIONS = OPTION_BIT(AXIS) | OPTION_BIT(EXCLUSIVE) | OPTION_BIT(OP),
    SORT_OPTIONS = OPTION_BIT(AXIS) | OPTION_BIT(DESCENDING),
    BIN_OPTIONS = OPTION_BIT(BINS) | OPTION_BIT(RANGE),
    WINDOW_OPTIONS = OPTION_BIT(MODE) | OPTION_BIT(BOUNDARY) | OPTION_BIT(STRIDE),
    POOL_OPTIONS = WINDOW_OPTIONS | OPTION_BIT(WINDOW) | OPTION_BIT(OP)
};

static const apply_operation operations[] = {
    {"sum", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_SUM},
    {"prod", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_PROD},
    {"min", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_MIN},
    {"max", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_MAX},
    {"argmin", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_ARGMIN},
    {"argmax", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_ARGMAX},
    {"any", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_ANY},
    {"all", reduce, .files = 1, .options = OPTION_BIT(AXIS), .kind = GS_OP_ALL},
    {"dot", dot, .files = 2, .options = OPTION_BIT(AXIS)},
    {"matmul", matmul, .files = 2, .options = OPTION_BIT(MODE)},
    {"scan", scan, .files = 1, .options = SCAN_OPTIONS},
    {"map", map, .options = CODE_OPTIONS},
    {"filter", apply_filter, .options = CODE_OPTIONS | OPTION_BIT(INDICES)},
    {"count", apply_count, .options = CODE_OPTIONS},
    {"find", apply_find_first, .options = CODE_OPTIONS},
    {"sort", apply_sort, .files = 1, .options = SORT_OPTIONS},
    {"argsort", apply_argsort, .files = 1, .options = SORT_OPTIONS},
    {"unique", apply_unique, .files = 1, .options = OPTION_BIT(CONSECUTIVE)},
    {"reverse", apply_reverse, .files = 1, .options = OPTION_BIT(AXIS)},
    {"transpose", apply_transpose, .files = 1, .options = OPTION_BIT(ORDER)},
    {"histogram", apply_histogram, .files = 1, .optional_files = 1, .options = BIN_OPTIONS},
    {"correlate", apply_correlate, .files = 2, .options = WINDOW_OPTIONS},
    {"convolve", apply_convolve, .files = 2, .options = WINDOW_OPTIONS},
    {"pool", apply_pool, .files = 1, .options = POOL_OPTIONS},
};

const apply_operation *apply_operation_named(const char *name) {
    for (size_t k = 0; k < GS_LENGTH(operations); k++)
        if (strcmp(name, operations[k].name) == 0)
            return &operations[k];
    return NULL;
}
