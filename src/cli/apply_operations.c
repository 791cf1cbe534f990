#include "cli/apply.h"

#include <string.h>

static const gs_array *input(const apply_request *request, int k) {
    return request->args[k].pointer;
}

static gs_status create(const apply_request *request, gs_array **result, gs_dtype natural, int ndim,
                        const int64_t *shape) {
    /* For a struct there is no natural type, and the algorithm will say why. */
    gs_dtype dtype = request->dtype ? request->dtype : gs_dtype_size(natural) ? natural : GS_F64;
    return gs_array_create(request->stream, result, dtype, ndim, shape, NULL);
}

static gs_status create_reduced(const apply_request *request, gs_array **result, gs_dtype natural) {
    int ndim = gs_array_ndim(input(request, 0)), kept = 0;
    int64_t shape[GS_MAX_DIMS];
    for (int d = 0; request->axes && d < ndim; d++)
        if (!(request->axes & (GS_AXIS(d) | GS_AXIS(d - ndim))))
            shape[kept++] = gs_array_shape(input(request, 0))[d];
    return create(request, result, natural, kept, shape);
}

static gs_status reduce(const apply_request *request, gs_array **result) {
    const gs_op *op = gs_op_builtin(request->operation->kind);
    gs_status status =
        create_reduced(request, result, gs_op_result(op, gs_array_dtype(input(request, 0))));
    return status ? status
                  : gs_reduce(request->stream, *result, input(request, 0), op,
                              GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

static gs_status dot(const apply_request *request, gs_array **result) {
    const gs_array *x = input(request, 0), *y = input(request, 1);
    gs_status status =
        create_reduced(request, result, gs_dot_result(gs_array_dtype(x), gs_array_dtype(y)));
    return status ? status
                  : gs_dot(request->stream, *result, x, y,
                           GS_OPTIONS(gs_reduce_options, .axes = request->axes));
}

/* With no axis the result is flat, as NumPy's cumsum is. */
static gs_status scan(const apply_request *request, gs_array **result) {
    const gs_array *src = input(request, 0);
    gs_dtype dtype = gs_op_result(request->scan_op, gs_array_dtype(src));
    gs_status status = request->axes
                           ? create(request, result, dtype, gs_array_ndim(src), gs_array_shape(src))
                           : create(request, result, dtype, GS_SHAPE(gs_array_count(src)));
    return status ? status
                  : gs_scan(request->stream, *result, src, request->scan_op,
                            GS_OPTIONS(gs_scan_options, .axes = request->axes,
                                       .exclusive = request->exclusive));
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
    const gs_struct *type = NULL;
    for (size_t k = 0; dtype == GS_STRUCT && !type && k < request->arg_count; k++)
        type =
            request->args[k].kind == GS_ARG_ARRAY ? gs_array_struct(input(request, (int)k)) : NULL;
    status = type && !request->dtype ? gs_array_create(request->stream, result, dtype, ndim, shape,
                                                       GS_OPTIONS(gs_array_options, .type = type))
                                     : create(request, result, dtype, ndim, shape);
    return status ? status
                  : gs_map(request->stream, *result, request->expression, request->args,
                           request->arg_count, &request->code);
}

const apply_operation *apply_find(const char *name) {
    static const apply_operation operations[] = {
        {"sum", reduce, 1, TAKES_AXIS, GS_OP_SUM},
        {"prod", reduce, 1, TAKES_AXIS, GS_OP_PROD},
        {"min", reduce, 1, TAKES_AXIS, GS_OP_MIN},
        {"max", reduce, 1, TAKES_AXIS, GS_OP_MAX},
        {"argmin", reduce, 1, TAKES_AXIS, GS_OP_ARGMIN},
        {"argmax", reduce, 1, TAKES_AXIS, GS_OP_ARGMAX},
        {"any", reduce, 1, TAKES_AXIS, GS_OP_ANY},
        {"all", reduce, 1, TAKES_AXIS, GS_OP_ALL},
        {"dot", dot, 2, TAKES_AXIS},
        {"scan", scan, 1, TAKES_AXIS | TAKES_SCAN},
        {"map", map, 0, TAKES_CODE},
    };
    for (size_t k = 0; k < sizeof operations / sizeof operations[0]; k++)
        if (strcmp(name, operations[k].name) == 0)
            return &operations[k];
    return NULL;
}
