/* gs_map_rows and gs_softmax. This file decides what each array is to a row program: whether it
 * varies along the row, and whether an output is by element or by row. src/dialect/rows.h says how
 * the code is then translated. */
#include "dialect/rows.h"
#include "api/element.h"
#include "api/fold.h"
#include "api/stage.h"

#include <gridstride/rows.h>

typedef struct request {
    gs_element element;
    gs_rows_options options;
    gs_row_builtin builtin;
    bool has_dst;
    gs_array dst;    /* an output by row becomes a view with an extent of 1 along the folded axes */
    unsigned folded; /* bit d is set if dimension d is folded */
    int64_t length;  /* of a row */
    gs_shape with_ones, without; /* the two shapes of an output by row */
    bool has_row_output;
} request;

static bool is_output(const gs_variable *variable) {
    return variable->kind == GS_VARIABLE_ELEMENT && variable->written;
}

/* An output that has all the dimensions helps to give the shape, as it does in a map. If it does
 * not broadcast, place_output() reports that. */
static void widen_by_output(gs_shape *shape, const gs_array *output) {
    if (output->shape.ndim >= shape->ndim)
        gs_shape_broadcast(shape, &output->shape);
}

static gs_status find_rows(request *r) {
    gs_element *element = &r->element;
    gs_shape *shape = &element->shape;
    if (r->has_dst)
        widen_by_output(shape, &r->dst);
    for (size_t k = 0; k < element->arg_count; k++)
        if (is_output(&element->variables[k]))
            widen_by_output(shape, &element->arrays[k]);
    GS_TRY(gs_shape_make(&(gs_shape){0}, shape->ndim, shape->extent, 1));
    GS_TRY(gs_axes_read(r->options.axes ? r->options.axes : GS_AXIS(-1), shape, &r->folded));
    r->length = 1;
    r->with_ones = *shape;
    r->without = (gs_shape){0};
    for (int d = 0; d < shape->ndim; d++) {
        if (r->folded >> d & 1) {
            r->length *= shape->extent[d];
            r->with_ones.extent[d] = 1;
        } else {
            r->without.extent[r->without.ndim++] = shape->extent[d];
        }
    }
    return GS_OK;
}

/* Whether the shapes are equal once `given` has gained leading extents of 1. */
static bool is_padded_to(gs_shape given, const gs_shape *shape) {
    gs_shape ones = {.ndim = shape->ndim};
    for (int d = 0; d < ones.ndim; d++)
        ones.extent[d] = 1;
    return gs_shape_broadcast(&given, &ones) && gs_shape_equal(&given, shape);
}

/* Decides whether an output is by element or by row. */
static gs_status place_output(request *r, gs_variable *variable, gs_array *array) {
    const gs_shape *shape = &r->element.shape;
    variable->varies = is_padded_to(array->shape, shape);
    if (variable->varies)
        return GS_OK;
    if (!gs_shape_equal(&array->shape, &r->without) && !is_padded_to(array->shape, &r->with_ones))
        return gs_fail(GS_ERROR_SHAPE,
                       "%s is %s, but an output must be %s to have a value for each element, or %s "
                       "or %s to have one for each row",
                       variable->name, gs_shape_text(&array->shape).text, gs_shape_text(shape).text,
                       gs_shape_text(&r->without).text, gs_shape_text(&r->with_ones).text);
    const gs_array given = *array;
    gs_array_reshaped(array, &given, &r->with_ones);
    r->has_row_output = true;
    return GS_OK;
}

/* Whether an input has a folded axis. An extent of 1 counts only with `counts_one`. */
static bool runs_along_rows(const request *r, const gs_shape *shape, bool counts_one) {
    const int missing = r->element.shape.ndim - shape->ndim;
    for (int d = 0; d < shape->ndim; d++)
        if ((r->folded >> (missing + d) & 1) && (counts_one || shape->extent[d] != 1))
            return true;
    return false;
}

/* Sets `varies` in every variable, and in the one for dst. */
static gs_status place_variables(request *r, bool counts_one) {
    gs_element *element = &r->element;
    for (int k = 0; k < element->translation.variable_count; k++) {
        gs_variable *variable = &element->variables[k];
        if (is_output(variable)) {
            GS_TRY(place_output(r, variable, &element->arrays[k]));
        } else if (variable->kind == GS_VARIABLE_ELEMENT) {
            variable->varies = runs_along_rows(r, &element->arrays[k].shape,
                                               counts_one || (variable->escapes && r->length == 1));
        } else if (variable->kind == GS_VARIABLE_INPUT) {
            int axis = gs_index_axis(variable);
            variable->varies = axis == GS_FLAT_INDEX || (r->folded >> axis & 1);
        } else {
            variable->varies = variable->written || variable->escapes;
        }
    }
    if (!r->has_dst)
        return GS_OK;
    gs_variable *result = gs_rows_result(&element->translation);
    *result = (gs_variable){.name = "dst",
                            .kind = GS_VARIABLE_ELEMENT,
                            .type = r->dst.type,
                            .written = true,
                            .assigned_first = true};
    return place_output(r, result, &r->dst);
}

/* Translates the code, for a shape of at least `least_ndim` dimensions. */
static gs_status parse(request *r, int least_ndim) {
    gs_element *element = &r->element;
    element->is_rows = true;
    element->has_no_shape = true;
    element->shape = (gs_shape){.ndim = least_ndim};
    for (int d = 0; d < least_ndim; d++)
        element->shape.extent[d] = 1;
    GS_TRY(gs_element_parse(element, r->options.code));
    return find_rows(r);
}

/* A dst by row cannot tell how long the rows are, so the arguments and their subscripts are asked
 * for the shape first. If they cannot give it, dst does, as in a map. */
static gs_status parse_and_place(request *r) {
    const request given = *r;
    gs_status status = parse(r, 0);
    if (status == GS_OK)
        status = place_variables(r, false);
    if (status == GS_OK || !r->has_dst || given.dst.shape.ndim == 0)
        return status;
    *r = given;
    GS_TRY(parse(r, r->dst.shape.ndim));
    return place_variables(r, false);
}

/* Code that is right for longer rows must be right for rows of one element too. */
static void infer_outputs(request *r) {
    gs_element *element = &r->element;
    element->translation.parser->rows->infers_outputs = true;
    for (size_t k = 0; k < element->arg_count; k++)
        if (is_output(&element->variables[k]))
            element->variables[k].varies = false;
}

static gs_status check_length(const request *r, const gs_row_program *program) {
    for (int k = 0; k < program->fold_count; k++)
        if (r->length == 0 && r->has_row_output && program->folds[k].op != GS_OP_SUM)
            return gs_fail(GS_ERROR_SHAPE, "there is no %s of no elements: the shape %s is empty",
                           program->folds[k].op == GS_OP_MIN ? "min" : "max",
                           gs_shape_text(&r->element.shape).text);
    return GS_OK;
}

/* Sorts and merges the dimensions of the program's job as those of a sum are. */
static void simplify(const request *r, gs_row_program *program) {
    gs_fold fold = {.job = program->job, .op = GS_OP_SUM, .commutative = true};
    for (int d = 0; d < fold.job.ndim; d++)
        if (r->length == 0 && (r->folded >> d & 1))
            fold.job.shape[d] = 1;
    gs_fold_simplify(&fold, r->folded);
    program->job = fold.job;
    program->kept = fold.kept;
    program->across = fold.across;
    program->length = r->length;
    program->job.operands[program->job.operand_count - 1].data = (char *)r->length;
}

/* If an input lies in another order than dst, a GPU would scatter the results. It is faster to
 * copy that input into dst, which transposes it in tiles, and then to work in place. */
static gs_status turn_input(request *r) {
    gs_element *element = &r->element;
    gs_array *turned = NULL;
    for (size_t k = 0; k < element->arg_count; k++) {
        const gs_variable *variable = &element->variables[k];
        gs_array *array = &element->arrays[k];
        if (element->args[k].kind != GS_ARG_ARRAY)
            continue;
        if (gs_arrays_may_overlap(array, &r->dst))
            return GS_OK;
        if (variable->kind == GS_VARIABLE_ELEMENT && !variable->written && !variable->escapes &&
            gs_shape_equal(&array->shape, &element->shape) &&
            gs_type_equal(array->type, r->dst.type) &&
            gs_fold_scatters(element->call, &r->dst, array, 0))
            turned = array;
    }
    if (!turned)
        return GS_OK;
    GS_TRY(gs_call_copy(element->call, &r->dst, turned));
    *turned = r->dst;
    return GS_OK;
}

static gs_status add_rows(request *r, const gs_array *dst) {
    gs_element *element = &r->element;
    gs_call *call = element->call;
    GS_NEED(call->stream);
    if (dst) {
        GS_TRY(gs_call_use(call, dst, "dst"));
        r->has_dst = true;
        r->dst = *dst;
        element->wants_value = true;
        element->result = dst->type.record;
    }
    GS_TRY(parse_and_place(r));
    GS_TRY(gs_element_use(element));
    GS_TRY(gs_element_check_outputs(element, dst ? &r->dst : NULL));
    if (r->length == 1)
        infer_outputs(r);
    GS_TRY(gs_rows_analyse(&element->translation, true));
    if (dst && r->length > 1)
        GS_TRY(turn_input(r));

    gs_row_program *program = element->translation.parser->rows->program;
    gs_array full = dst ? gs_array_broadcast(&r->dst, &element->shape) : (gs_array){0};
    GS_TRY(gs_element_build(element, &program->job, dst ? &full : NULL, full.type));
    GS_TRY(check_length(r, program));
    if (gs_shape_count(&r->without) == 0 || (r->length == 0 && !r->has_row_output))
        return GS_OK;
    program->builtin = r->builtin;
    program->job.declarations = gs_unit_declarations(element->translation.unit);
    program->job.closing = gs_unit_closing(element->translation.unit);
    simplify(r, program);
    GS_TRY(gs_backend_of(call)->map_rows(call, program));
    return gs_element_write_back(element);
}

gs_status gs_map_rows(gs_stream *stream, gs_array *dst, const char *code, const gs_arg *args,
                      size_t arg_count, const gs_rows_options *options) {
    gs_call call = {.stream = stream};
    request r = {.element = {.call = &call, .code = code, .args = args, .arg_count = arg_count}};
    gs_status status = GS_READ_OPTIONS(r.options, options);
    return GS_PUBLIC(gs_call_finish(&call, status ? status : add_rows(&r, dst)));
}

static gs_status describe(request *r, const gs_rows_options *options, gs_dtype *dtype, int *ndim,
                          int64_t *shape) {
    gs_element *element = &r->element;
    GS_NEED(dtype);
    GS_NEED(ndim);
    GS_NEED(shape);
    GS_TRY(GS_READ_OPTIONS(r->options, options));
    element->wants_value = true;
    element->may_lack_value = true;
    GS_TRY(parse(r, 0));
    /* Nothing varies along a row of one element, but the result should have the axes that it has
     * for longer rows. */
    const bool is_single = r->length == 1;
    GS_TRY(place_variables(r, is_single));
    GS_TRY(gs_rows_analyse(&element->translation, !is_single));
    const bool has_value = element->translation.wants_value;
    const bool is_by_row = has_value && !gs_rows_result(&element->translation)->varies;
    const gs_shape *result = is_by_row ? &r->without : &element->shape;
    *dtype = has_value ? gs_element_result_type(element) : 0;
    *ndim = result->ndim;
    memcpy(shape, result->extent, (size_t)*ndim * sizeof *shape);
    return GS_OK;
}

gs_status gs_map_rows_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                             const char *code, const gs_arg *args, size_t arg_count,
                             const gs_rows_options *options) {
    gs_call call = {.stream = NULL};
    request r = {.element = {.call = &call, .code = code, .args = args, .arg_count = arg_count}};
    gs_status status = describe(&r, options, dtype, ndim, shape);
    gs_call_free(&call);
    return GS_PUBLIC(status);
}

static gs_status add_softmax(gs_call *call, const gs_array *dst, const gs_array *src,
                             const gs_softmax_options *options) {
    gs_softmax_options chosen;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_NEED(dst);
    GS_NEED(src);
    if (chosen.log > 1)
        return gs_fail(GS_ERROR_INVALID, "options->log must be 0 or 1");
    const gs_kind kind = gs_kind_of(src->type.dtype);
    if (gs_kind_of(dst->type.dtype) != GS_KIND_REAL || kind > GS_KIND_REAL)
        return gs_fail(GS_ERROR_TYPE,
                       "src is %s and dst is %s; src must be real, and dst a real floating type",
                       gs_type_name(src->type), gs_type_name(dst->type));
    GS_TRY(gs_result_check(dst, "dst", &src->shape));
    const bool is_wide =
        kind != GS_KIND_REAL || src->type.dtype == GS_F64 || dst->type.dtype == GS_F64;
    const char *type = is_wide ? "double" : "float";
    /* The folds are in the order that cpu/softmax.c expects. */
    const char *rest = chosen.log ? "shift = log(sum(exp(d))); d - shift"
                                  : "e = exp(d), scale = 1 / sum(e); e * scale";
    request r = {.element = {.call = call,
                             .code = gs_format(&call->arena, "%s d = src - max((%s)src), %s", type,
                                               type, rest),
                             .args = GS_ARGS(gs_arg_array("src", src))},
                 .options = {.axes = chosen.axes},
                 .builtin = chosen.log ? GS_ROWS_LOG_SOFTMAX : GS_ROWS_SOFTMAX};
    return add_rows(&r, dst);
}

gs_status gs_softmax(gs_stream *stream, gs_array *dst, const gs_array *src,
                     const gs_softmax_options *options) {
    gs_call call = {.stream = stream};
    return GS_PUBLIC(gs_call_finish(&call, add_softmax(&call, dst, src, options)));
}
