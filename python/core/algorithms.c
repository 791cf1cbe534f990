/* The algorithms as Python functions. Each parses its arguments and calls the C API with the GIL
 * released. C functions that have the same parameters share one Python function, whose first
 * argument chooses among them. */
#include "core.h"

/* The two arguments that PARSE needs for one "O&". */
#define STREAM to_stream, &stream
#define DST(array) to_destination, &(array)
#define SRC(array) to_source, &(array)

/* An expression: its text, its options and its arguments. */
typedef struct expression {
    const char *text;
    code_options code;
    arguments args;
} expression;

/* The arguments that PARSE needs for an expression, whose format is "sO&O&". */
#define EXPRESSION(e) &(e).text, to_code_options, &(e).code, to_arguments, &(e).args

/* The parameters `code, args, arg_count` of the C API. */
#define TEXT_AND_ARGS(e) (e).text, (e).args.each, (e).args.count

/* Converts the number of a gs_op_kind, or the tuple (combine, identity, commutative). */
static int to_operator(PyObject *object, gs_op *op) {
    *op = (gs_op){.size = sizeof *op};
    if (PyTuple_CheckExact(object))
        return PyArg_ParseTuple(object, "ssK", &op->combine, &op->identity, &op->commutative);
    op->kind = (gs_op_kind)PyLong_AsLong(object);
    return !PyErr_Occurred();
}

/* ---- Making values */

FUNCTION(fill) {
    gs_stream *stream;
    gs_array *dst;
    gs_arg value;
    PARSE("O&O&O&", STREAM, DST(dst), to_argument, &value);
    return RUN(gs_fill(stream, dst, value));
}

FUNCTION(iota) {
    gs_stream *stream;
    gs_array *dst;
    gs_arg start, step;
    PARSE("O&O&O&O&", STREAM, DST(dst), to_argument, &start, to_argument, &step);
    return RUN(gs_iota(stream, dst, start, step));
}

FUNCTION(copy) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    PARSE("O&O&O&", STREAM, DST(dst), SRC(src));
    return RUN(gs_copy(stream, dst, src));
}

FUNCTION(random_reals) {
    int is_normal;
    gs_stream *stream;
    gs_array *dst;
    uint64_t seed;
    double a, b; /* the mean and the deviation, or the two bounds */
    gs_random_options options = {.size = sizeof options};
    PARSE("pO&O&O&ddO&", &is_normal, STREAM, DST(dst), to_unsigned, &seed, &a, &b, to_unsigned,
          &options.offset);
    if (is_normal)
        return RUN(gs_random_normal(stream, dst, seed, a, b, &options));
    return RUN(gs_random_uniform(stream, dst, seed, a, b, &options));
}

FUNCTION(random_integers) {
    gs_stream *stream;
    gs_array *dst;
    uint64_t seed;
    unsigned long long low, high; /* modulo 2^64 */
    gs_random_options options = {.size = sizeof options};
    PARSE("O&O&O&KKO&", STREAM, DST(dst), to_unsigned, &seed, &low, &high, to_unsigned,
          &options.offset);
    return RUN(gs_random_integers(stream, dst, seed, (int64_t)low, (int64_t)high, &options));
}

/* ---- Expressions */

FUNCTION(map) {
    gs_stream *stream;
    gs_array *dst;
    expression e;
    PARSE("O&O&sO&O&", STREAM, DST(dst), EXPRESSION(e));
    return RUN(gs_map(stream, dst, TEXT_AND_ARGS(e), &e.code.options));
}

FUNCTION(map_result) {
    expression e;
    gs_dtype dtype;
    extents shape;
    gs_op op = {.size = 0}; /* the size stays 0 if no operator is given */
    PARSE("sO&O&|O&", EXPRESSION(e), to_operator, &op);
    if (!describe_map(&dtype, &shape, e.text, &e.args, op.size ? &op : NULL, &e.code.options))
        return NULL;
    return Py_BuildValue("iN", dtype, from_extents(shape.count, shape.each));
}

FUNCTION(parallel_for) {
    gs_stream *stream;
    long long count;
    expression e;
    PARSE("O&LsO&O&", STREAM, &count, EXPRESSION(e));
    return RUN(gs_parallel_for(stream, count, TEXT_AND_ARGS(e), &e.code.options));
}

/* ---- Reductions, scans and products */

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

/* ---- Results whose length depends on the data
 *
 * Each function returns that length. If it is given an array to receive the length instead, it does
 * not wait, and returns 0. */

/* The `count` parameter of the C API. */
#define COUNT_OR_NULL(options) ((options).count ? NULL : &count)

FUNCTION(select) {
    enum { FILTER, FILTER_INDICES, PARTITION } which; /* as in _select.py */
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    expression e;
    int64_t count = 0;
    gs_select_options options = {.size = sizeof options, .code = &e.code.options};
    PARSE("iO&O&O&O&sO&O&", &which, STREAM, DST(dst), DST(options.count), SRC(src), EXPRESSION(e));
    __typeof__(gs_filter) *algorithm = gs_partition;
    if (which == FILTER)
        algorithm = gs_filter;
    else if (which == FILTER_INDICES)
        algorithm = gs_filter_indices;
    bool is_done =
        UNLOCKED(algorithm(stream, dst, COUNT_OR_NULL(options), src, TEXT_AND_ARGS(e), &options));
    return is_done ? PyLong_FromLongLong(count) : NULL;
}

FUNCTION(count) {
    int finds;
    gs_stream *stream;
    const gs_array *src;
    expression e;
    int64_t count = 0;
    gs_select_options options = {.size = sizeof options, .code = &e.code.options};
    PARSE("pO&O&O&sO&O&", &finds, STREAM, DST(options.count), SRC(src), EXPRESSION(e));
    __typeof__(gs_count) *algorithm = finds ? gs_find : gs_count;
    bool is_done =
        UNLOCKED(algorithm(stream, COUNT_OR_NULL(options), src, TEXT_AND_ARGS(e), &options));
    return is_done ? PyLong_FromLongLong(count) : NULL;
}

FUNCTION(unique) {
    int is_consecutive;
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    int64_t count = 0;
    gs_unique_options options = {.size = sizeof options};
    PARSE("pO&O&O&O&O&O&", &is_consecutive, STREAM, DST(dst), DST(options.count), SRC(src),
          DST(options.indices), DST(options.repeats));
    __typeof__(gs_unique) *algorithm = is_consecutive ? gs_unique_consecutive : gs_unique;
    bool is_done = UNLOCKED(algorithm(stream, dst, COUNT_OR_NULL(options), src, &options));
    return is_done ? PyLong_FromLongLong(count) : NULL;
}

FUNCTION(reduce_by_key) {
    gs_stream *stream;
    gs_array *dst_keys, *dst_values;
    const gs_array *keys, *values;
    gs_op op;
    code_options code;
    int64_t count = 0;
    gs_select_options options = {.size = sizeof options, .code = &code.options};
    PARSE("O&O&O&O&O&O&O&O&", STREAM, DST(dst_keys), DST(dst_values), DST(options.count), SRC(keys),
          SRC(values), to_operator, &op, to_code_options, &code);
    bool is_done = UNLOCKED(gs_reduce_by_key(stream, dst_keys, dst_values, COUNT_OR_NULL(options),
                                             keys, values, &op, &options));
    return is_done ? PyLong_FromLongLong(count) : NULL;
}

/* ---- Sorts, searches and histograms */

typedef struct order {
    const gs_comparison *chosen; /* NULL for the natural order */
    gs_comparison comparison;
    expression before;
} order;

/* Converts None, or the tuple (text, options, arguments) of a comparison. */
static int to_order(PyObject *object, order *o) {
    o->chosen = NULL;
    if (object == Py_None)
        return 1;
    if (!PyArg_ParseTuple(object, "sO&O&", EXPRESSION(o->before)))
        return 0;
    o->comparison = (gs_comparison){.size = sizeof o->comparison,
                                    .before = o->before.text,
                                    .args = o->before.args.each,
                                    .arg_count = o->before.args.count,
                                    .code = &o->before.code.options};
    o->chosen = &o->comparison;
    return 1;
}

FUNCTION(sort) {
    int gives_positions;
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    order o;
    gs_sort_options options = {.size = sizeof options};
    PARSE("pO&O&O&IKO&", &gives_positions, STREAM, DST(dst), SRC(src), &options.axes,
          &options.descending, to_order, &o);
    options.comparison = o.chosen;
    if (gives_positions)
        return RUN(gs_argsort(stream, dst, src, &options));
    return RUN(gs_sort(stream, dst, src, &options));
}

FUNCTION(sort_pairs) {
    gs_stream *stream;
    gs_array *dst_keys, *dst_values;
    const gs_array *keys, *values;
    order o;
    gs_sort_options options = {.size = sizeof options};
    PARSE("O&O&O&O&O&IKO&", STREAM, DST(dst_keys), DST(dst_values), SRC(keys), SRC(values),
          &options.axes, &options.descending, to_order, &o);
    options.comparison = o.chosen;
    return RUN(gs_sort_pairs(stream, dst_keys, dst_values, keys, values, &options));
}

FUNCTION(search_sorted) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *sorted, *values;
    order o;
    gs_search_options options = {.size = sizeof options};
    PARSE("O&O&O&O&IKO&", STREAM, DST(dst), SRC(sorted), SRC(values), &options.right,
          &options.descending, to_order, &o);
    options.comparison = o.chosen;
    return RUN(gs_search_sorted(stream, dst, sorted, values, &options));
}

FUNCTION(histogram) {
    gs_stream *stream;
    gs_array *counts;
    const gs_array *src;
    double low, high;
    PARSE("O&O&O&dd", STREAM, DST(counts), SRC(src), &low, &high);
    return RUN(gs_histogram(stream, counts, src, low, high, NULL));
}

FUNCTION(histogram_edges) {
    gs_stream *stream;
    gs_array *counts;
    const gs_array *src, *edges;
    PARSE("O&O&O&O&", STREAM, DST(counts), SRC(src), SRC(edges));
    return RUN(gs_histogram_edges(stream, counts, src, edges, NULL));
}

/* ---- Moves */

FUNCTION(reverse) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    uint32_t axes;
    PARSE("O&O&O&I", STREAM, DST(dst), SRC(src), &axes);
    return RUN(gs_reverse(stream, dst, src, axes));
}

FUNCTION(index) {
    enum { GATHER, SCATTER, SCATTER_ADD } which; /* as in _move.py */
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src, *indices;
    gs_index_options options = {.size = sizeof options};
    PARSE("iO&O&O&O&IK", &which, STREAM, DST(dst), SRC(src), SRC(indices), &options.axes,
          &options.distinct);
    if (which == GATHER)
        return RUN(gs_gather(stream, dst, src, indices, &options));
    if (which == SCATTER)
        return RUN(gs_scatter(stream, dst, src, indices, &options));
    return RUN(gs_scatter_add(stream, dst, src, indices, &options));
}

/* ---- Windows */

/* Converts the tuple (boundary, origins, strides, full). */
static int to_window_options(PyObject *tuple, gs_window_options *o) {
    *o = (gs_window_options){.size = sizeof *o};
    return PyArg_ParseTuple(tuple, "i(LLL)(LLL)K", &o->boundary, &o->origin[0], &o->origin[1],
                            &o->origin[2], &o->stride[0], &o->stride[1], &o->stride[2], &o->full);
}

FUNCTION(correlate) {
    int convolves;
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src, *filter;
    gs_window_options options;
    PARSE("pO&O&O&O&O&", &convolves, STREAM, DST(dst), SRC(src), SRC(filter), to_window_options,
          &options);
    if (convolves)
        return RUN(gs_convolve(stream, dst, src, filter, &options));
    return RUN(gs_correlate(stream, dst, src, filter, &options));
}

FUNCTION(pool) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    gs_pool_kind kind;
    extents window;
    gs_window_options options;
    PARSE("O&O&O&iO&O&", STREAM, DST(dst), SRC(src), &kind, to_extents, &window, to_window_options,
          &options);
    return RUN(gs_pool(stream, dst, src, kind, window.count, window.each, &options));
}

FUNCTION(stencil) {
    gs_stream *stream;
    gs_array *dst;
    const gs_array *src;
    expression e;
    gs_stencil_options options = {.size = sizeof options, .code = &e.code.options};
    PARSE("O&O&O&sO&O&i", STREAM, DST(dst), SRC(src), EXPRESSION(e), &options.boundary);
    return RUN(gs_stencil(stream, dst, src, TEXT_AND_ARGS(e), &options));
}

PyMethodDef algorithm_functions[] = {ENTRY(fill),
                                     ENTRY(iota),
                                     ENTRY(copy),
                                     ENTRY(random_reals),
                                     ENTRY(random_integers),
                                     ENTRY(map),
                                     ENTRY(map_result),
                                     ENTRY(parallel_for),
                                     ENTRY(op_result),
                                     ENTRY(reduce),
                                     ENTRY(map_reduce),
                                     ENTRY(scan),
                                     ENTRY(map_scan),
                                     ENTRY(dot),
                                     ENTRY(matmul),
                                     ENTRY(matmul_result),
                                     ENTRY(select),
                                     ENTRY(count),
                                     ENTRY(unique),
                                     ENTRY(reduce_by_key),
                                     ENTRY(sort),
                                     ENTRY(sort_pairs),
                                     ENTRY(search_sorted),
                                     ENTRY(histogram),
                                     ENTRY(histogram_edges),
                                     ENTRY(reverse),
                                     ENTRY(index),
                                     ENTRY(correlate),
                                     ENTRY(pool),
                                     ENTRY(stencil),
                                     {0}};
