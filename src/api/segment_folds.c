/* Reductions and scans of segments, and sparse products, which are sums of segments.
 *
 * Each entry point sees its source and its destination as matrices whose rows lie along the first
 * axis, and builds one job over the rows and columns of the values that are folded. */
#include "api/element.h"
#include "api/operator.h"
#include "api/segments.h"
#include "core/segment.h"

#include <gridstride/segment.h>

/* The arguments of a fold of segments, in one form for all the public functions. */
typedef struct request {
    gs_call *call;
    const gs_array *dst, *src;
    const gs_array *offsets, *keys; /* one of these is NULL */
    const char *src_name;
    const gs_op *op;
    gs_segment_scan_options options; /* a reduction's options are a subset of these */
    bool is_scan;
} request;

static gs_status check_rows(gs_call *call, const gs_array *array, const char *name) {
    GS_TRY(gs_call_use(call, array, name));
    if (!array->shape.ndim)
        return gs_fail(GS_ERROR_SHAPE, "%s has no axis, so it has no rows", name);
    return GS_OK;
}

/* Fails unless `dst` has `count` rows that are shaped as those of `src`. */
static gs_status check_result(const gs_array *dst, const gs_array *src, int64_t count) {
    gs_shape shape = src->shape;
    shape.extent[0] = count;
    return gs_result_check(dst, "dst", &shape);
}

/* Returns the shape with its axes after the first merged into one. */
static gs_shape matrix_shape(const gs_shape *shape) {
    gs_shape matrix = {.ndim = 2, .extent = {shape->extent[0], 1}};
    for (int d = 1; d < shape->ndim; d++)
        matrix.extent[1] *= shape->extent[d];
    return matrix;
}

/* Gives an input as a matrix. It is copied if no strides can express that. */
static gs_status input_matrix(gs_call *call, const gs_array *array, gs_array *matrix) {
    const gs_shape shape = matrix_shape(&array->shape);
    if (gs_array_reshaped(matrix, array, &shape))
        return GS_OK;
    gs_array copy = *array;
    GS_TRY(gs_call_detach(call, &copy));
    *matrix = gs_array_packed(copy.data, copy.type, &shape);
    return GS_OK;
}

/* Gives `dst` as a matrix, or scratch memory in its place if no strides can express that or if
 * `is_read`. Call gs_stage_finish afterwards. */
static gs_status output_matrix(gs_call *call, const gs_array *dst, bool is_read, gs_array *matrix) {
    const gs_shape shape = matrix_shape(&dst->shape);
    if (!is_read && gs_array_reshaped(matrix, dst, &shape))
        return GS_OK;
    return gs_call_temporary(call, dst->type, &shape, matrix);
}

/* Builds the job of `work` from an element whose arrays are matrices of one shape. `source` is the
 * type of its values. Operand 0 gets the strides of `dst`, which may have other rows. */
static gs_status build_fold(gs_segment_fold *work, gs_element *element, const gs_op *op,
                            const gs_code_options *code, gs_type source, const gs_array *dst) {
    gs_fold *fold = &work->fold;
    gs_type value;
    element->wants_value = true;
    element->result = dst->type.record;
    GS_TRY(gs_fold_value_type(fold, op, source, dst->type, &value));
    GS_TRY(gs_element_parse(element, code));
    gs_array aligned = *dst;
    aligned.shape = element->shape;
    GS_TRY(gs_element_build(element, &fold->job, &aligned, value));
    GS_TRY(gs_fold_describe(fold, element->translation.unit, op, value, dst->type));
    fold->job.declarations = gs_unit_declarations(element->translation.unit);
    return GS_OK;
}

static gs_status open_keys(const request *r, const gs_array *dst, gs_segment_fold *work) {
    gs_array keys = *r->keys;
    GS_TRY(gs_stage_apart(r->call, &keys, dst));
    work->segments.length = keys.shape.extent[0];
    work->keys = gs_keys_of(&keys);
    return GS_OK;
}

static gs_status check_keys(const request *r) {
    GS_TRY(gs_call_use(r->call, r->keys, "keys"));
    if (r->keys->type.record)
        return gs_fail(GS_ERROR_TYPE, "keys is struct %s, which has no equality; use a field",
                       gs_type_name(r->keys->type));
    if (r->keys->shape.ndim != 1 || r->keys->shape.extent[0] != r->src->shape.extent[0])
        return gs_fail(GS_ERROR_SHAPE, "keys is %s and values is %s; each row needs one key",
                       gs_shape_text(&r->keys->shape).text, gs_shape_text(&r->src->shape).text);
    return GS_OK;
}

/* Checks that `dst` can hold the results of argmin or argmax. */
static gs_status check_positions(const request *r) {
    GS_TRY(gs_positions_check(r->dst, "dst", r->src->shape.extent[0]));
    if ((!r->is_scan || r->options.exclusive) && gs_dtypes[r->dst->type.dtype].least == 0)
        return gs_fail(GS_ERROR_TYPE, "dst is %s, which cannot hold the -1 that stands for no row",
                       gs_type_name(r->dst->type));
    return GS_OK;
}

/* `has_keys` tells a missing `keys` from a missing `offsets`. */
static gs_status add_fold(const request *r, bool has_keys) {
    gs_call *call = r->call;
    gs_op op;
    gs_array src, dst;
    GS_TRY(gs_call_write(call, r->dst, "dst"));
    GS_TRY(check_rows(call, r->src, r->src_name));
    GS_TRY(gs_op_read(&op, r->op));
    if (gs_op_finds_place(op.kind))
        GS_TRY(check_positions(r));
    gs_segment_fold *work = gs_arena_alloc(&call->arena, sizeof *work);
    if (!work)
        return gs_fail_memory();
    const int64_t length = r->src->shape.extent[0];
    if (has_keys) {
        GS_TRY(check_keys(r));
        GS_TRY(open_keys(r, r->dst, work));
    } else {
        GS_TRY(gs_segments_open(call, r->offsets, length, r->dst, &work->segments));
    }
    GS_TRY(check_result(r->dst, r->src, r->is_scan ? length : work->segments.count));

    const bool is_in_place = r->is_scan && gs_arrays_coincide(r->dst, r->src);
    GS_TRY(input_matrix(call, r->src, &src));
    GS_TRY(output_matrix(call, r->dst, !is_in_place && gs_arrays_may_overlap(r->dst, &src), &dst));
    gs_element element = {.call = call,
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", &src)),
                          .builtin = GS_BUILTIN_COPY};
    work->fold.is_scan = r->is_scan;
    work->fold.exclusive = r->options.exclusive;
    work->input_bytes = gs_array_bytes(&src) + gs_array_bytes(has_keys ? r->keys : r->offsets);
    GS_TRY(build_fold(work, &element, &op, r->options.code, src.type, &dst));
    if (has_keys && !gs_segment_has_results(work))
        return GS_OK;
    GS_TRY(gs_backend_of(call)->fold_segments(call, work));
    return gs_stage_finish(call, r->dst, &dst);
}

gs_status gs_segment_reduce(gs_stream *stream, gs_array *dst, const gs_array *src,
                            const gs_array *offsets, const gs_op *op,
                            const gs_segment_reduce_options *options) {
    gs_call call = {.stream = stream};
    gs_segment_reduce_options chosen;
    const gs_status status = GS_READ_OPTIONS(chosen, options);
    const request r = {.call = &call,
                       .dst = dst,
                       .src = src,
                       .offsets = offsets,
                       .src_name = "src",
                       .op = op,
                       .options = {.code = chosen.code}};
    return GS_PUBLIC(gs_call_finish(&call, status ? status : add_fold(&r, false)));
}

static gs_status scan(gs_stream *stream, request r, bool has_keys,
                      const gs_segment_scan_options *options) {
    gs_call call = {.stream = stream};
    const gs_status status = GS_READ_OPTIONS(r.options, options);
    r.call = &call;
    r.is_scan = true;
    return gs_call_finish(&call, status ? status : add_fold(&r, has_keys));
}

gs_status gs_segment_scan(gs_stream *stream, gs_array *dst, const gs_array *src,
                          const gs_array *offsets, const gs_op *op,
                          const gs_segment_scan_options *options) {
    const request r = {.dst = dst, .src = src, .offsets = offsets, .src_name = "src", .op = op};
    return GS_PUBLIC(scan(stream, r, false, options));
}

gs_status gs_scan_by_key(gs_stream *stream, gs_array *dst, const gs_array *keys,
                         const gs_array *values, const gs_op *op,
                         const gs_segment_scan_options *options) {
    const request r = {.dst = dst, .src = values, .keys = keys, .src_name = "values", .op = op};
    return GS_PUBLIC(scan(stream, r, true, options));
}

static gs_status check_sparse(gs_call *call, const gs_array *dst, const gs_array *columns,
                              const gs_array *values, const gs_array *x) {
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_integers_check(call, columns, "columns"));
    GS_TRY(gs_call_use(call, values, "values"));
    GS_TRY(check_rows(call, x, "x"));
    if (!gs_shape_equal(&values->shape, &columns->shape))
        return gs_fail(GS_ERROR_SHAPE, "columns is %s and values is %s; the shapes must match",
                       gs_shape_text(&columns->shape).text, gs_shape_text(&values->shape).text);
    if (values->type.record || x->type.record || dst->type.record)
        return gs_fail(GS_ERROR_TYPE, "values is %s, x is %s and dst is %s; all must be numbers",
                       gs_type_name(values->type), gs_type_name(x->type), gs_type_name(dst->type));
    return GS_OK;
}

/* Builds the job whose values are the products. `factors` is a vector, and `x` and `dst` are
 * matrices. */
static gs_status build_products(gs_call *call, gs_segment_fold *sums, const gs_array *dst,
                                gs_array factors, gs_array x) {
    /* Each side is widened before the product, to the type that the sum is in. */
    static const char *const spellings[GS_STRUCT] = {
        [GS_I32] = "int32_t", [GS_I64] = "int64_t", [GS_U64] = "uint64_t", [GS_F32] = "float",
        [GS_F64] = "double",  [GS_C64] = "gs_c64",  [GS_C128] = "gs_c128"};
    const gs_type product = {.dtype = gs_dtype_promote(factors.type.dtype, x.type.dtype)};
    gs_type working;
    GS_TRY(gs_fold_value_type(&sums->fold, GS_SUM, product, dst->type, &working));
    const char *type = spellings[working.dtype];
    /* The job has a row for each factor. The back end chooses the row of x that goes with it. */
    x.shape.extent[0] = factors.shape.extent[0];
    factors.shape = x.shape;
    factors.strides[1] = 0;
    gs_element element = {.call = call,
                          .code = gs_format(&call->arena, "(%s)x * (%s)factor", type, type),
                          .args = GS_ARGS(gs_arg_array("x", &x), gs_arg_array("factor", &factors)),
                          .builtin = GS_BUILTIN_PRODUCT};
    GS_TRY(gs_arena_status(&call->arena));
    return build_fold(sums, &element, GS_SUM, NULL, product, dst);
}

static gs_status add_csr_matmul(gs_call *call, const gs_array *dst, const gs_array *offsets,
                                const gs_array *columns, const gs_array *values, const gs_array *x,
                                const gs_csr_options *options) {
    gs_csr_options chosen;
    gs_array factors, source, result;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(check_sparse(call, dst, columns, values, x));
    gs_sparse_product *product = gs_arena_alloc(&call->arena, sizeof *product);
    if (!product)
        return gs_fail_memory();
    gs_segment_fold *sums = &product->sums;
    GS_TRY(gs_segments_open(call, offsets, values->shape.extent[0], dst, &sums->segments));
    GS_TRY(check_result(dst, x, sums->segments.count));
    product->source_rows = x->shape.extent[0];
    GS_TRY(gs_integers_stage(call, columns, product->source_rows, dst, &product->columns));
    GS_TRY(gs_stage_packed(call, values, values->type, &factors));
    GS_TRY(input_matrix(call, x, &source));
    /* Each entry reads a row of x. If they are read often, it pays to close the gaps in them. */
    if (source.shape.extent[1] > 1 && source.strides[1] != gs_type_size(source.type) &&
        gs_array_count(values) >= product->source_rows)
        GS_TRY(gs_call_detach(call, &source));
    const bool is_read =
        gs_arrays_may_overlap(dst, &source) || gs_arrays_may_overlap(dst, &factors);
    GS_TRY(output_matrix(call, dst, is_read, &result));
    GS_TRY(build_products(call, sums, &result, factors, source));
    /* The job's source has a row for each factor, so its stride may have been dropped. */
    sums->fold.job.operands[GS_SEGMENT_SRC].strides[GS_SEGMENT_ROWS] = source.strides[0];
    sums->input_bytes = gs_array_bytes(offsets) + gs_array_bytes(columns) + gs_array_bytes(values) +
                        gs_array_bytes(x);
    if (!gs_segment_has_results(sums))
        return gs_backend_of(call)->fold_segments(call, sums);
    GS_TRY(gs_backend_of(call)->multiply_sparse(call, product));
    return gs_stage_finish(call, dst, &result);
}

gs_status gs_csr_matmul(gs_stream *stream, gs_array *dst, const gs_array *offsets,
                        const gs_array *columns, const gs_array *values, const gs_array *x,
                        const gs_csr_options *options) {
    gs_call call = {.stream = stream};
    const gs_status status = add_csr_matmul(&call, dst, offsets, columns, values, x, options);
    return GS_PUBLIC(gs_call_finish(&call, status));
}
