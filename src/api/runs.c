/* The entry points of unique and reduce-by-key, which check their arguments and describe the work
 * as runs.h says. gs_unique sorts its keys first. */
#include "api/runs.h"

#include "api/fold.h"
#include "api/operator.h"

#include <gridstride/select.h>

static gs_status add_runs(gs_call *call, const gs_runs *runs) {
    return gs_backend_of(call)->find_runs ? gs_runs_add_in_one_pass(call, runs)
                                          : gs_runs_add_by_marks(call, runs);
}

/* Describes the fold of `values` into the type of `dst`, and checks the types and the operator. */
static gs_status describe_fold(gs_call *call, const gs_array *dst, const gs_array *values,
                               const gs_op *op, const gs_code_options *code, gs_fold *fold) {
    gs_type value;
    gs_array packed;
    *fold = (gs_fold){0};
    GS_TRY(gs_fold_value_type(fold, op, values->type, dst->type, &value));
    /* find_runs converts the values as it loads them. */
    GS_TRY(gs_stage_packed(call, values, gs_backend_of(call)->find_runs ? values->type : value,
                           &packed));
    gs_element element = {.call = call,
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", &packed)),
                          .builtin = GS_BUILTIN_COPY,
                          .wants_value = true};
    GS_TRY(gs_element_parse(&element, code));
    GS_TRY(gs_element_build(&element, &fold->job,
                            &(gs_array){.type = dst->type, .shape = packed.shape}, value));
    GS_TRY(gs_fold_describe(fold, element.translation.unit, op, value, dst->type));
    fold->job.declarations = gs_unit_declarations(element.translation.unit);
    return GS_OK;
}

static gs_status check_keys(gs_call *call, const gs_array *keys, const char *name) {
    GS_TRY(gs_call_use(call, keys, name));
    if (keys->type.record)
        return gs_fail(GS_ERROR_TYPE,
                       "%s is struct %s, which has no equality; use a field, or gs_filter", name,
                       gs_type_name(keys->type));
    return GS_OK;
}

static gs_status add_folds(gs_call *call, const gs_array *dst_keys, const gs_array *dst_values,
                           int64_t *count, const gs_array *keys, const gs_array *values,
                           const gs_op *op, const gs_code_options *code) {
    gs_array broadcast_values;
    gs_fold fold;
    gs_op chosen;
    GS_TRY(check_keys(call, keys, "keys"));
    GS_TRY(gs_call_use(call, values, "values"));
    GS_TRY(gs_call_write(call, dst_values, "dst_values"));
    if (dst_keys) {
        GS_TRY(gs_call_write(call, dst_keys, "dst_keys"));
        GS_TRY(gs_conversion_check(dst_keys, "dst_keys", keys, "keys"));
    }
    GS_TRY(gs_outputs_check(dst_keys, "dst_keys", dst_values, "dst_values"));
    GS_TRY(gs_broadcast_check(values, "values", &keys->shape, &broadcast_values));
    GS_TRY(gs_op_read(&chosen, op));
    if (gs_op_finds_place(chosen.kind))
        GS_TRY(gs_positions_check(dst_values, "dst_values", gs_array_count(keys)));
    if (!gs_array_count(keys)) {
        GS_TRY(describe_fold(call, dst_values, &broadcast_values, &chosen, code, &fold));
        return gs_length_set(call, count, 0);
    }
    gs_runs runs = {.count = count, .firsts = dst_keys, .totals = dst_values, .fold = &fold};
    GS_TRY(gs_stage_flat(call, keys, keys->type, GS_STAGE_FILLED, &runs.keys));
    GS_TRY(gs_stage_apart(call, &runs.keys, dst_keys));
    GS_TRY(gs_stage_apart(call, &broadcast_values, dst_keys));
    GS_TRY(gs_stage_apart(call, &broadcast_values, dst_values));
    GS_TRY(describe_fold(call, dst_values, &broadcast_values, &chosen, code, &fold));
    return add_runs(call, &runs);
}

static gs_status add_reduce_by_key(gs_call *call, const gs_array *dst_keys,
                                   const gs_array *dst_values, gs_length length,
                                   const gs_array *keys, const gs_array *values, const gs_op *op,
                                   const gs_select_options *options) {
    gs_select_options chosen;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_NEED(call->stream);
    length.array = chosen.count;
    GS_TRY(gs_length_open(call, &length));
    GS_TRY(add_folds(call, dst_keys, dst_values, length.data, keys, values, op, chosen.code));
    return gs_length_close(call, &length);
}

gs_status gs_reduce_by_key(gs_stream *stream, gs_array *dst_keys, gs_array *dst_values,
                           int64_t *count, const gs_array *keys, const gs_array *values,
                           const gs_op *op, const gs_select_options *options) {
    gs_call call = {.stream = stream};
    gs_status status = add_reduce_by_key(&call, dst_keys, dst_values, (gs_length){.host = count},
                                         keys, values, op, options);
    return GS_PUBLIC(gs_call_finish(&call, status));
}

static gs_status check_inverse(gs_call *call, const gs_array *dst, const gs_array *src,
                               const gs_unique_options *options) {
    const gs_array *inverse = options->inverse;
    const char *name = "options->inverse";
    GS_TRY(gs_call_write(call, inverse, name));
    GS_TRY(gs_positions_check(inverse, name, gs_array_count(src)));
    GS_TRY(gs_result_check(inverse, name, &src->shape));
    GS_TRY(gs_outputs_check(dst, "dst", inverse, name));
    GS_TRY(gs_outputs_check(options->indices, "options->indices", inverse, name));
    return gs_outputs_check(options->repeats, "options->repeats", inverse, name);
}

static gs_status check_unique(gs_call *call, const gs_array *dst, const gs_array *src,
                              const gs_unique_options *options) {
    const gs_array *indices = options->indices;
    const gs_array *repeats = options->repeats;
    GS_TRY(check_keys(call, src, "src"));
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_conversion_check(dst, "dst", src, "src"));
    if (indices) {
        GS_TRY(gs_call_write(call, indices, "options->indices"));
        GS_TRY(gs_positions_check(indices, "options->indices", gs_array_count(src)));
    }
    if (repeats) {
        GS_TRY(gs_call_write(call, repeats, "options->repeats"));
        GS_TRY(gs_positions_check(repeats, "options->repeats", gs_array_count(src) + 1));
    }
    if (options->inverse)
        GS_TRY(check_inverse(call, dst, src, options));
    GS_TRY(gs_outputs_check(dst, "dst", indices, "options->indices"));
    GS_TRY(gs_outputs_check(dst, "dst", repeats, "options->repeats"));
    return gs_outputs_check(indices, "options->indices", repeats, "options->repeats");
}

/* `sorts` is true for gs_unique, and false for gs_unique_consecutive. */
static gs_status add_unique(gs_call *call, const gs_array *dst, gs_length length,
                            const gs_array *src, const gs_unique_options *options, bool sorts) {
    gs_unique_options chosen;
    gs_array order;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(check_unique(call, dst, src, &chosen));
    length.array = chosen.count;
    GS_TRY(gs_length_open(call, &length));
    int64_t count = gs_array_count(src);
    if (!count) {
        GS_TRY(gs_length_set(call, length.data, 0));
        return gs_length_close(call, &length);
    }
    gs_runs runs = {.nans_equal = sorts,
                    .count = length.data,
                    .firsts = dst,
                    .indices = chosen.indices,
                    .inverse = chosen.inverse,
                    .totals = chosen.repeats};
    if (sorts && (chosen.indices || chosen.inverse)) {
        const gs_dtype position = count <= INT32_MAX ? GS_I32 : GS_I64;
        GS_TRY(gs_call_vector(call, chosen.indices ? chosen.indices->type.dtype : position, count,
                              &order));
        runs.order = &order;
    }
    if (sorts) {
        GS_TRY(gs_call_vector(call, src->type.dtype, count, &runs.keys));
        GS_TRY(gs_call_sort(call, &runs.keys, runs.order, src, NULL, NULL));
    } else {
        GS_TRY(gs_stage_flat(call, src, src->type, GS_STAGE_FILLED, &runs.keys));
        GS_TRY(gs_stage_apart(call, &runs.keys, dst));
    }
    GS_TRY(add_runs(call, &runs));
    return gs_length_close(call, &length);
}

gs_status gs_unique(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                    const gs_unique_options *options) {
    gs_call call = {.stream = stream};
    gs_status status = add_unique(&call, dst, (gs_length){.host = count}, src, options, true);
    return GS_PUBLIC(gs_call_finish(&call, status));
}

gs_status gs_unique_consecutive(gs_stream *stream, gs_array *dst, int64_t *count,
                                const gs_array *src, const gs_unique_options *options) {
    gs_call call = {.stream = stream};
    gs_status status = add_unique(&call, dst, (gs_length){.host = count}, src, options, false);
    return GS_PUBLIC(gs_call_finish(&call, status));
}
