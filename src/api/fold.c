/* Reductions, scans and dot products.
 *
 * Each is a fold of the values of an expression: gs_reduce and gs_scan use the expression "src",
 * and gs_dot uses "x * y". So all of them go through add_fold(), which builds one job that computes
 * the values and folds them. operator.c chooses the types and writes the operator's text. */
#include "api/fold.h"

#include "api/element.h"
#include "api/operator.h"
#include "api/stage.h"
#include "base/integer.h"

/* The arguments of a fold, in one form for all the public functions. */
typedef struct request {
    gs_element element;
    const gs_array *dst;
    gs_op op;
    gs_scan_options options; /* a reduction's options are a subset of these */
    bool is_scan;
    gs_array staged; /* stands in for a dst that overlaps the source */
} request;

gs_status gs_fold_align(gs_array *aligned, const gs_array *dst, const char *name,
                        const gs_shape *shape, unsigned folded, bool is_scan) {
    gs_shape with_ones = *shape;
    gs_shape without = {0};
    for (int d = 0; d < shape->ndim; d++) {
        if (folded >> d & 1)
            with_ones.extent[d] = 1;
        else
            without.extent[without.ndim++] = shape->extent[d];
    }
    const gs_shape *given = &dst->shape;
    const gs_shape *full = is_scan ? shape : &with_ones;
    bool is_flat =
        without.ndim == 0 && given->ndim == 1 && given->extent[0] == gs_shape_count(full);
    bool fits =
        is_flat || gs_shape_equal(given, full) || (!is_scan && gs_shape_equal(given, &without));
    if (!fits)
        return gs_fail(GS_ERROR_SHAPE, "%s is %s, but the result for %s is %s", name,
                       gs_shape_text(given).text, gs_shape_text(shape).text,
                       gs_shape_text(is_scan ? shape : &without).text);
    gs_array reshaped;
    gs_array_reshaped(&reshaped, dst, full);
    *aligned = gs_array_broadcast(&reshaped, shape);
    return GS_OK;
}

int64_t gs_fold_length(const gs_shape *shape, unsigned folded) {
    int64_t length = 1;
    for (int d = 0; d < shape->ndim; d++)
        if (folded >> d & 1)
            length *= shape->extent[d];
    return length;
}

/* Returns the dimension that is not folded along which an array moves in the smallest steps, or -1
 * if there is none. */
static int fastest_kept(const gs_array *array, unsigned folded) {
    int fastest = -1;
    for (int d = 0; d < array->shape.ndim; d++)
        if (!(folded >> d & 1) && array->shape.extent[d] > 1 && array->strides[d] &&
            (fastest < 0 ||
             gs_magnitude(array->strides[d]) < gs_magnitude(array->strides[fastest])))
            fastest = d;
    return fastest;
}

/* Whether the source and the results disagree on which of the kept dimensions is the fastest. */
static bool orders_differ(const gs_array *aligned, const gs_array *src, unsigned folded) {
    const int from = fastest_kept(src, folded);
    return gs_shape_equal(&src->shape, &aligned->shape) && from >= 0 &&
           from != fastest_kept(aligned, folded);
}

bool gs_fold_scatters(const gs_call *call, const gs_array *aligned, const gs_array *src,
                      unsigned folded) {
    enum {
        LEAST_RESULTS = 1 << 17, /* for another launch to pay */
        MOST_RESULT_BYTES = 1024 /* past this, reading a result's values takes far longer */
    };
    if (!call->stream || call->stream->device->is_host || !orders_differ(aligned, src, folded))
        return false;
    const int64_t length = gs_fold_length(&src->shape, folded);
    return length > 0 && gs_array_count(src) / length >= LEAST_RESULTS &&
           length <= MOST_RESULT_BYTES / gs_type_size(src->type);
}

/* Whether the order of a few results keeps the source's dimensions from merging, which would leave
 * the CPU with short loops. */
static bool shortens_loops(const gs_call *call, const gs_array *aligned, const gs_array *src,
                           unsigned folded) {
    enum { LEAST_VALUES = 1 << 16, LEAST_LENGTH = 256, SHORT_BYTES = 1024 };
    if (!call->stream || !call->stream->device->is_host || !orders_differ(aligned, src, folded))
        return false;
    const int from = fastest_kept(src, folded);
    return from == fastest_kept(src, 0) && gs_array_count(src) >= LEAST_VALUES &&
           gs_fold_length(&src->shape, folded) >= LEAST_LENGTH &&
           src->shape.extent[from] * gs_type_size(src->type) < SHORT_BYTES;
}

gs_status gs_fold_turn(gs_call *call, gs_array *aligned, const gs_array *src, unsigned folded,
                       gs_turned_results *turned) {
    *turned = (gs_turned_results){0};
    if (!gs_fold_scatters(call, aligned, src, folded) &&
        !shortens_loops(call, aligned, src, folded))
        return GS_OK;
    gs_array *staged = &turned->staged;
    turned->dst = *aligned;
    for (int d = 0; d < src->shape.ndim; d++)
        if (folded >> d & 1)
            turned->dst.shape.extent[d] = 1;
    GS_TRY(gs_call_temporary(call, aligned->type, &turned->dst.shape, staged));
    int64_t stride = gs_type_size(staged->type);
    for (unsigned placed = folded;;) {
        int d = fastest_kept(src, placed);
        d = d < 0 ? fastest_kept(aligned, placed) : d;
        if (d < 0)
            break;
        staged->strides[d] = stride;
        stride *= staged->shape.extent[d];
        placed |= 1u << d;
    }
    *aligned = gs_array_broadcast(staged, &src->shape);
    return GS_OK;
}

gs_status gs_fold_turn_back(gs_call *call, const gs_turned_results *turned) {
    return turned->staged.data ? gs_call_copy(call, &turned->dst, &turned->staged) : GS_OK;
}

static gs_status align_destination(const request *r, unsigned folded, gs_array *aligned) {
    return gs_fold_align(aligned, r->dst, "dst", &r->element.shape, folded, r->is_scan);
}

/* Checks that the operator can fold `length` elements into one result. */
static gs_status check_length(const request *r, int64_t length) {
    if (!length && !r->is_scan && r->op.kind >= GS_OP_MIN && r->op.kind <= GS_OP_ARGMAX)
        return gs_fail(GS_ERROR_SHAPE, "there is no %s of no elements: the shape %s is empty",
                       gs_op_name(r->op.kind), gs_shape_text(&r->element.shape).text);
    return gs_op_finds_place(r->op.kind) ? gs_positions_check(r->dst, "dst", length) : GS_OK;
}

/* Fills `dst` with the operator's identity, which is the result of reducing no elements. */
static gs_status fill_identity(const request *r, const gs_array *dst) {
    gs_call *call = r->element.call;
    if (r->op.kind == GS_OP_CUSTOM)
        return gs_call_map(call, dst, r->op.identity, NULL, 0, r->options.code, GS_BUILTIN_NONE);
    bool is_one = r->op.kind == GS_OP_PROD || r->op.kind == GS_OP_ALL;
    return gs_call_fill(call, dst, gs_arg_int(NULL, is_one ? 1 : 0));
}

static gs_status build_job(request *r, gs_fold *fold, const gs_array *aligned) {
    gs_translation *translation = &r->element.translation;
    gs_type source = translation->type;
    gs_type value;
    if (!translation->is_exact)
        source.dtype = gs_dtypes[source.dtype].computed;
    fold->is_scan = r->is_scan;
    fold->exclusive = r->options.exclusive;
    GS_TRY(gs_fold_value_type(fold, &r->op, source, r->dst->type, &value));
    GS_TRY(gs_element_build(&r->element, &fold->job, aligned, value));
    GS_TRY(gs_fold_describe(fold, translation->unit, &r->op, value, r->dst->type));
    fold->job.declarations = gs_unit_declarations(translation->unit);
    return GS_OK;
}

/* Deals with a `dst` that overlaps an input. A scan copies that input. A reduction's result is
 * usually the smaller array, so it goes to scratch memory, and add_fold() copies it to `dst`. */
static gs_status resolve_overlap(request *r, unsigned folded, gs_array *aligned) {
    gs_element *element = &r->element;
    if (r->is_scan)
        return gs_element_protect(element, aligned, true);
    for (size_t k = 0; k < element->arg_count; k++) {
        if (gs_variable_is_array(&element->variables[k]) &&
            gs_arrays_may_overlap(r->dst, &element->arrays[k])) {
            GS_TRY(gs_call_temporary(element->call, r->dst->type, &r->dst->shape, &r->staged));
            r->dst = &r->staged;
            return align_destination(r, folded, aligned);
        }
    }
    return GS_OK;
}

/* Whether a scan should first copy its source to `dst`, and run there. A transposing copy and a
 * scan together are faster than a scan that scatters its results. The copy must lose nothing. */
static bool scans_a_copy(const request *r, const gs_fold *fold, const gs_array *aligned) {
    const gs_array *src = &r->element.arrays[0];
    return r->is_scan && r->element.builtin == GS_BUILTIN_COPY && !gs_op_finds_place(r->op.kind) &&
           gs_fold_scatters(r->element.call, aligned, src, 0) &&
           (gs_type_equal(src->type, aligned->type) || fold->value_dtype == aligned->type.dtype);
}

static gs_status add_fold(request *r, const gs_op *op) {
    gs_element *element = &r->element;
    gs_call *call = element->call;
    const gs_array *dst = r->dst;
    unsigned folded;
    gs_array aligned;
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_op_read(&r->op, op));
    element->wants_value = true;
    element->has_no_shape = true;
    element->result = dst->type.record;
    GS_TRY(gs_element_parse(element, r->options.code));
    GS_TRY(gs_element_use(element));
    GS_TRY(gs_element_forbid_writes(element, "the expression of a fold"));
    GS_TRY(gs_axes_read(r->options.axes, &element->shape, &folded));
    GS_TRY(align_destination(r, folded, &aligned));
    int64_t length = gs_fold_length(&element->shape, folded);
    GS_TRY(check_length(r, length));
    GS_TRY(resolve_overlap(r, folded, &aligned));
    gs_turned_results turned = {0};
    if (!r->is_scan && element->arg_count && gs_variable_is_array(&element->variables[0]))
        GS_TRY(gs_fold_turn(call, &aligned, &element->arrays[0], folded, &turned));

    gs_fold *fold = gs_arena_alloc(&call->arena, sizeof *fold);
    if (!fold)
        return gs_fail_memory();
    GS_TRY(build_job(r, fold, &aligned));
    if (gs_array_count(dst) == 0)
        return GS_OK;
    if (length == 0)
        return fill_identity(r, dst);
    if (scans_a_copy(r, fold, &aligned)) {
        GS_TRY(gs_call_copy(call, &aligned, &element->arrays[0]));
        request in_place = {.element = {.call = call,
                                        .code = "src",
                                        .args = GS_ARGS(gs_arg_array("src", &aligned)),
                                        .builtin = GS_BUILTIN_COPY},
                            .dst = &aligned,
                            .options = r->options,
                            .is_scan = true};
        return add_fold(&in_place, op);
    }
    gs_fold_simplify(fold, folded);
    const gs_backend *backend = call->stream->device->backend;
    GS_TRY(r->is_scan ? backend->scan(call, fold) : backend->reduce(call, fold));
    GS_TRY(gs_fold_turn_back(call, &turned));
    return r->dst == dst ? GS_OK : gs_call_copy(call, dst, r->dst);
}

static gs_status reduce(gs_element element, const gs_array *dst, const gs_op *op,
                        const gs_reduce_options *options) {
    gs_reduce_options chosen;
    gs_status status = GS_READ_OPTIONS(chosen, options);
    request r = {
        .element = element, .dst = dst, .options = {.axes = chosen.axes, .code = chosen.code}};
    return gs_call_finish(element.call, status ? status : add_fold(&r, op));
}

static gs_status scan(gs_element element, const gs_array *dst, const gs_op *op,
                      const gs_scan_options *options) {
    request r = {.element = element, .dst = dst, .is_scan = true};
    gs_status status = GS_READ_OPTIONS(r.options, options);
    return gs_call_finish(element.call, status ? status : add_fold(&r, op));
}

gs_status gs_reduce(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_op *op,
                    const gs_reduce_options *options) {
    gs_element element = {.call = &(gs_call){.stream = stream},
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", src)),
                          .builtin = GS_BUILTIN_COPY};
    return GS_PUBLIC(reduce(element, dst, op, options));
}

gs_status gs_map_reduce(gs_stream *stream, gs_array *dst, const char *code, const gs_arg *args,
                        size_t arg_count, const gs_op *op, const gs_reduce_options *options) {
    gs_element element = {
        .call = &(gs_call){.stream = stream}, .code = code, .args = args, .arg_count = arg_count};
    return GS_PUBLIC(reduce(element, dst, op, options));
}

/* A fold takes the values as C computes them, so 8- and 16-bit integers have become `int`. A custom
 * operator works in the destination's type, so it does not need that wider type. */
static gs_status describe_fold(gs_element *element, const gs_op *op, const gs_code_options *options,
                               gs_dtype *dtype, int *ndim, int64_t *shape) {
    gs_op chosen;
    GS_TRY(gs_op_read(&chosen, op));
    GS_TRY(gs_element_describe(element, options, dtype, ndim, shape));
    if (chosen.kind != GS_OP_CUSTOM && gs_kind_of(*dtype) == GS_KIND_INTEGER &&
        !element->translation.is_exact)
        *dtype = gs_dtypes[*dtype].computed;
    *dtype = gs_op_result(&chosen, *dtype);
    return GS_OK;
}

gs_status gs_map_fold_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                             const char *code, const gs_arg *args, size_t arg_count,
                             const gs_op *op, const gs_code_options *options) {
    gs_call call = {.stream = NULL};
    gs_element element = {.call = &call, .code = code, .args = args, .arg_count = arg_count};
    gs_status status = describe_fold(&element, op, options, dtype, ndim, shape);
    gs_call_free(&call);
    return GS_PUBLIC(status);
}

gs_status gs_scan(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_op *op,
                  const gs_scan_options *options) {
    gs_element element = {.call = &(gs_call){.stream = stream},
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", src)),
                          .builtin = GS_BUILTIN_COPY};
    return GS_PUBLIC(scan(element, dst, op, options));
}

gs_status gs_call_scan(gs_call *call, const gs_array *dst, const gs_array *src, const gs_op *op) {
    gs_element element = {.call = call,
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", src)),
                          .builtin = GS_BUILTIN_COPY};
    return add_fold(&(request){.element = element, .dst = dst, .is_scan = true}, op);
}

gs_status gs_map_scan(gs_stream *stream, gs_array *dst, const char *code, const gs_arg *args,
                      size_t arg_count, const gs_op *op, const gs_scan_options *options) {
    gs_element element = {
        .call = &(gs_call){.stream = stream}, .code = code, .args = args, .arg_count = arg_count};
    return GS_PUBLIC(scan(element, dst, op, options));
}

gs_dtype gs_dot_result(gs_dtype x, gs_dtype y) {
    if (!gs_dtype_is_number(x) || !gs_dtype_is_number(y))
        return 0;
    return gs_op_result(GS_SUM, gs_dtype_promote(x, y));
}

gs_status gs_call_dot(gs_call *call, const gs_array *dst, const gs_array *x, const gs_array *y,
                      gs_dtype working, uint32_t axes) {
    /* Each side is widened before the product, to the type that the sum is in. */
    static const char *const products[GS_STRUCT] = {
        [GS_I32] = "(int32_t)x * (int32_t)y",   [GS_I64] = "(int64_t)x * (int64_t)y",
        [GS_U64] = "(uint64_t)x * (uint64_t)y", [GS_F32] = "(float)x * (float)y",
        [GS_F64] = "(double)x * (double)y",     [GS_C64] = "(gs_c64)x * (gs_c64)y",
        [GS_C128] = "(gs_c128)x * (gs_c128)y"};
    gs_element element = {.call = call,
                          .code = products[working],
                          .args = GS_ARGS(gs_arg_array("x", x), gs_arg_array("y", y)),
                          .builtin = GS_BUILTIN_PRODUCT};
    return add_fold(&(request){.element = element, .dst = dst, .options = {.axes = axes}}, GS_SUM);
}

static gs_status add_dot(gs_call *call, gs_array *dst, const gs_array *x, const gs_array *y,
                         const gs_reduce_options *options) {
    gs_reduce_options chosen;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_NEED(dst);
    GS_NEED(x);
    GS_NEED(y);
    if (!gs_shape_equal(&x->shape, &y->shape))
        return gs_fail(GS_ERROR_SHAPE, "x is %s and y is %s; the shapes must match",
                       gs_shape_text(&x->shape).text, gs_shape_text(&y->shape).text);
    if (x->type.record || y->type.record)
        return gs_fail(GS_ERROR_TYPE, "x is %s and y is %s; both must be numbers",
                       gs_type_name(x->type), gs_type_name(y->type));
    gs_type product = {.dtype = gs_dtype_promote(x->type.dtype, y->type.dtype)};
    gs_type value;
    GS_TRY(gs_fold_value_type(&(gs_fold){0}, GS_SUM, product, dst->type, &value));
    return gs_call_dot(call, dst, x, y, value.dtype, chosen.axes);
}

gs_status gs_dot(gs_stream *stream, gs_array *dst, const gs_array *x, const gs_array *y,
                 const gs_reduce_options *options) {
    gs_call call = {.stream = stream};
    return GS_PUBLIC(gs_call_finish(&call, add_dot(&call, dst, x, y, options)));
}
