/* Reductions, scans, moments and products. */
#include "algorithms.h"

FUNCTION(op_result) {
    gs_op op;
    gs_dtype dtype;
    PARSE("O&i", to_operator, &op, &dtype);
    return PyLong_FromLong(gs_op_result(&op, dtype));
}

FUNCTION(reduce) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    gs_op op;
    code_options code;
    gs_reduce_options options = {.size = sizeof options, .code = &code.options};
    PARSE("O&O&O&O&IO&", STREAM, DST(dst), SRC(src), to_operator, &op, &options.axes,
          to_code_options, &code);
    return RUN(gs_reduce(stream, dst, src, &op, &options));
}

FUNCTION(largest) {
    gs_stream *stream;
    const gs_array *src;
    uint64_t largest;
    PARSE("O&O&", STREAM, SRC(src));
    const bool is_done = UNLOCKED(gs_reduce_to_host(stream, &largest, GS_U64, src, GS_MAX, NULL));
    return is_done ? PyLong_FromUnsignedLongLong(largest) : NULL;
}

FUNCTION(map_reduce) {
    gs_stream *stream;
    gs_array *dst;
    expression e;
    gs_op op;
    gs_reduce_options options = {.size = sizeof options, .code = &e.code.options};
    PARSE("O&O&sO&O&O&I", STREAM, DST(dst), EXPRESSION(e), to_operator, &op, &options.axes);
    return RUN(gs_map_reduce(stream, dst, TEXT_AND_ARGS(e), &op, &options));
}

FUNCTION(scan) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    gs_op op;
    code_options code;
    gs_scan_options options = {.size = sizeof options, .code = &code.options};
    PARSE("O&O&O&O&IO&K", STREAM, DST(dst), SRC(src), to_operator, &op, &options.axes,
          to_code_options, &code, &options.exclusive);
    return RUN(gs_scan(stream, dst, src, &op, &options));
}

FUNCTION(map_scan) {
    gs_stream *stream;
    gs_array *dst;
    expression e;
    gs_op op;
    gs_scan_options options = {.size = sizeof options, .code = &e.code.options};
    PARSE("O&O&sO&O&O&IK", STREAM, DST(dst), EXPRESSION(e), to_operator, &op, &options.axes,
          &options.exclusive);
    return RUN(gs_map_scan(stream, dst, TEXT_AND_ARGS(e), &op, &options));
}

/* Gives the types of a mean and of a variance. */
FUNCTION(moments_result) {
    gs_dtype dtype;
    PARSE("i", &dtype);
    return Py_BuildValue("ii", gs_mean_result(dtype), gs_var_result(dtype));
}

FUNCTION(moment) {
    enum { MEAN, VAR, STD } which; /* as in _moments.py */
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    gs_moments_options options = {.size = sizeof options};
    PARSE("iO&O&O&Id", &which, STREAM, DST(dst), SRC(src), &options.axes, &options.ddof);
    if (which == MEAN)
        return RUN(gs_mean(stream, dst, src, &options));
    if (which == VAR)
        return RUN(gs_var(stream, dst, src, &options));
    return RUN(gs_std(stream, dst, src, &options));
}

FUNCTION(mean_var) {
    gs_stream *stream;
    gs_array *dst_mean, *dst_var;
    const gs_array *src;
    gs_moments_options options = {.size = sizeof options};
    PARSE("O&O&O&O&Id", STREAM, DST(dst_mean), DST(dst_var), SRC(src), &options.axes,
          &options.ddof);
    return RUN(gs_mean_var(stream, dst_mean, dst_var, src, &options));
}

FUNCTION(dot) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *x, *y;
    gs_reduce_options options = {.size = sizeof options};
    PARSE("O&O&O&O&I", STREAM, DST(dst), SRC(x), SRC(y), &options.axes);
    return RUN(gs_dot(stream, dst, x, y, &options));
}

FUNCTION(matmul) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *a, *b;
    gs_matmul_options options = {.size = sizeof options};
    PARSE("O&O&O&O&i|O&O&", STREAM, DST(dst), SRC(a), SRC(b), &options.mode, to_argument,
          &options.alpha, to_argument, &options.beta);
    return RUN(gs_matmul(stream, dst, a, b, &options));
}

FUNCTION(matmul_result) {
    const gs_array *a, *b;
    gs_dtype dtype;
    extents shape;
    PARSE("O&O&", SRC(a), SRC(b));
    if (!succeeded(gs_matmul_result(&dtype, &shape.count, shape.each, a, b)))
        return NULL;
    return Py_BuildValue("iN", dtype, from_extents(shape.count, shape.each));
}

PyMethodDef fold_functions[] = {ENTRY(op_result),
                                ENTRY(reduce),
                                ENTRY(map_reduce),
                                ENTRY(scan),
                                ENTRY(map_scan),
                                ENTRY(moments_result),
                                ENTRY(moment),
                                ENTRY(mean_var),
                                ENTRY(dot),
                                ENTRY(matmul),
                                ENTRY(matmul_result),
                                ENTRY(largest),
                                {0}};
