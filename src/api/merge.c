/* Merges and set operations. The back ends merge packed arrays of one type.
 *
 * Small values travel beside their keys. For other values the merge carries positions, and a gather
 * then moves the values. A set operation is a merge that marks what to keep, and then a selection.
 */
#include "api/list.h"
#include "api/order.h"
#include "core/sorting.h"

#include <gridstride/merge.h>

/* The keys or the values of a merge, with the names that messages give them. */
typedef struct column {
    const gs_array *dst, *inputs[2];
    const char *dst_name, *names[2];
    gs_array in[2], out; /* the packed arrays that the back end reads and writes */
} column;

static gs_status check_column(gs_call *call, const column *c) {
    if (c->dst)
        GS_TRY(gs_call_write(call, c->dst, c->dst_name));
    for (int k = 0; k < 2; k++) {
        GS_TRY(gs_call_use(call, c->inputs[k], c->names[k]));
        if (c->dst)
            GS_TRY(gs_conversion_check(c->dst, c->dst_name, c->inputs[k], c->names[k]));
    }
    return GS_OK;
}

/* Checks the keys, describes their order, and stages them apart from the outputs. `other` is the
 * destination of the values, or NULL. */
static gs_status open_keys(gs_call *call, column *keys, const gs_array *other, bool descending,
                           const gs_comparison *comparison, gs_merging **made) {
    const gs_array *a = keys->inputs[0];
    const gs_array *b = keys->inputs[1];
    GS_TRY(check_column(call, keys));
    GS_TRY(gs_conversion_check(a, keys->names[0], b, keys->names[1]));
    gs_merging *merging = gs_arena_alloc(&call->arena, sizeof *merging);
    *made = merging;
    if (!merging)
        return gs_fail_memory();
    const gs_type type = gs_order_type(a->type, b->type);
    GS_TRY(gs_order_read(call, &merging->order, type, descending, comparison,
                         (const gs_array *[]){keys->dst, other}));
    for (int k = 0; k < 2; k++) {
        GS_TRY(gs_vector_check(keys->inputs[k], keys->names[k]));
        GS_TRY(gs_stage_packed(call, keys->inputs[k], type, &keys->in[k]));
        GS_TRY(gs_stage_bools(call, &keys->in[k]));
        GS_TRY(gs_stage_apart(call, &keys->in[k], keys->dst));
        GS_TRY(gs_stage_apart(call, &keys->in[k], other));
    }
    merging->arrays = (gs_merge_arrays){.a_keys = keys->in[0].data,
                                        .b_keys = keys->in[1].data,
                                        .a_count = gs_array_count(a),
                                        .b_count = gs_array_count(b)};
    return GS_OK;
}

static gs_shape merged_shape(const gs_merging *merging) {
    return (gs_shape){.ndim = 1, .extent = {merging->arrays.a_count + merging->arrays.b_count}};
}

/* Checks the shape of the column's destination, and chooses its `out`. */
static gs_status stage_output(gs_call *call, column *c, const gs_shape *shape) {
    if (!c->dst)
        return gs_call_temporary(call, c->in[0].type, shape, &c->out);
    GS_TRY(gs_result_check(c->dst, c->dst_name, shape));
    return gs_stage_flat(call, c->dst, c->in[0].type, GS_STAGE_PACKED, &c->out);
}

static gs_status stage_values(gs_call *call, column *values, const column *keys,
                              const gs_shape *shape) {
    for (int k = 0; k < 2; k++) {
        gs_array *in = &values->in[k];
        GS_TRY(gs_broadcast_check(values->inputs[k], values->names[k], &keys->in[k].shape, in));
        GS_TRY(gs_stage_packed(call, in, values->dst->type, in));
        GS_TRY(gs_stage_apart(call, in, keys->dst));
        GS_TRY(gs_stage_apart(call, in, values->dst));
    }
    return stage_output(call, values, shape);
}

static gs_status merge_with_words(gs_call *call, gs_merging *merging, const char *a, const char *b,
                                  const gs_array *out) {
    merging->arrays.a_values = a;
    merging->arrays.b_values = b;
    merging->arrays.values = out->data;
    merging->value_size = gs_type_size(out->type);
    return gs_backend_of(call)->merge(call, merging);
}

/* Joins the two arrays of values, merges their positions in that, and gathers by those. */
static gs_status merge_with_positions(gs_call *call, gs_merging *merging, const column *values) {
    const int64_t count = gs_array_count(&values->out);
    const gs_shape row = {.ndim = 2, .extent = {1, count}};
    gs_array joined, numbers, positions;
    GS_TRY(gs_call_temporary(call, values->out.type, &row, &joined));
    char *next = joined.data;
    for (const gs_array *in = values->in; in < values->in + 2; in++) {
        const gs_array part = gs_array_packed(next, in->type, &in->shape);
        GS_TRY(gs_call_copy(call, &part, in));
        next += gs_array_bytes(in);
    }
    GS_TRY(gs_call_vector(call, count <= INT32_MAX ? GS_I32 : GS_I64, count, &numbers));
    GS_TRY(gs_call_temporary(call, numbers.type, &row, &positions));
    gs_slot *const slots = call->slots;
    GS_TRY(gs_call_map(call, &numbers, "start + i * step",
                       GS_ARGS(gs_arg_int("start", 0), gs_arg_int("step", 1)), NULL,
                       GS_BUILTIN_IOTA));
    call->slots = slots; /* those two names are not the user's */
    GS_TRY(merge_with_words(call, merging, numbers.data,
                            numbers.data + merging->arrays.a_count * numbers.strides[0],
                            &positions));
    const gs_array out = gs_array_packed(values->out.data, values->out.type, &row);
    return gs_call_permute_rows(call, &out, &joined, &positions);
}

/* `values` is NULL for keys alone. */
static gs_status add_merge(gs_call *call, column *keys, column *values,
                           const gs_merge_options *options) {
    gs_merge_options chosen;
    gs_merging *merging;
    const gs_array *dst_values = values ? values->dst : NULL;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    if (values ? !dst_values : !keys->dst)
        return gs_fail(GS_ERROR_INVALID, "%s is NULL", (values ? values : keys)->dst_name);
    if (values)
        GS_TRY(check_column(call, values));
    GS_TRY(open_keys(call, keys, dst_values, chosen.descending, chosen.comparison, &merging));
    GS_TRY(gs_outputs_check(keys->dst, "dst_keys", dst_values, "dst_values"));
    const gs_shape shape = merged_shape(merging);
    GS_TRY(stage_output(call, keys, &shape));
    if (values)
        GS_TRY(stage_values(call, values, keys, &shape));
    if (!shape.extent[0])
        return GS_OK;
    merging->arrays.keys = keys->out.data;
    if (!values)
        GS_TRY(gs_backend_of(call)->merge(call, merging));
    else if (gs_values_are_words(&values->in[0]) && gs_values_are_words(&values->in[1]) &&
             gs_values_are_words(&values->out))
        GS_TRY(
            merge_with_words(call, merging, values->in[0].data, values->in[1].data, &values->out));
    else
        GS_TRY(merge_with_positions(call, merging, values));
    if (keys->dst)
        GS_TRY(gs_stage_finish(call, keys->dst, &keys->out));
    return values ? gs_stage_finish(call, dst_values, &values->out) : GS_OK;
}

gs_status gs_merge(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                   const gs_merge_options *options) {
    gs_call call = {.stream = stream};
    column keys = {.dst = dst, .inputs = {a, b}, .dst_name = "dst", .names = {"a", "b"}};
    return GS_PUBLIC(gs_call_finish(&call, add_merge(&call, &keys, NULL, options)));
}

gs_status gs_merge_pairs(gs_stream *stream, gs_array *dst_keys, gs_array *dst_values,
                         const gs_array *a_keys, const gs_array *a_values, const gs_array *b_keys,
                         const gs_array *b_values, const gs_merge_options *options) {
    gs_call call = {.stream = stream};
    column keys = {.dst = dst_keys,
                   .inputs = {a_keys, b_keys},
                   .dst_name = "dst_keys",
                   .names = {"a_keys", "b_keys"}};
    column values = {.dst = dst_values,
                     .inputs = {a_values, b_values},
                     .dst_name = "dst_values",
                     .names = {"a_values", "b_values"}};
    return GS_PUBLIC(gs_call_finish(&call, add_merge(&call, &keys, &values, options)));
}

static gs_status add_set_operation(gs_call *call, const gs_array *dst, gs_length length,
                                   const gs_array *a, const gs_array *b, int keeps,
                                   const gs_set_options *options) {
    column keys = {.dst = dst, .inputs = {a, b}, .dst_name = "dst", .names = {"a", "b"}};
    gs_set_options chosen;
    gs_merging *merging;
    gs_array kept;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_NEED(dst);
    GS_TRY(open_keys(call, &keys, NULL, chosen.descending, chosen.comparison, &merging));
    length.array = chosen.count;
    GS_TRY(gs_length_open(call, &length));
    const gs_shape shape = merged_shape(merging);
    if (!shape.extent[0]) {
        GS_TRY(gs_length_set(call, length.data, 0));
        return gs_length_close(call, &length);
    }
    GS_TRY(gs_call_temporary(call, keys.in[0].type, &shape, &keys.out));
    GS_TRY(gs_call_vector(call, GS_BOOL, shape.extent[0], &kept));
    merging->arrays.keys = keys.out.data;
    merging->arrays.kept = kept.data;
    merging->arrays.keeps = keeps | (chosen.distinct ? GS_KEEP_DISTINCT : 0);
    GS_TRY(gs_backend_of(call)->merge(call, merging));
    GS_TRY(gs_select_marked(call, dst, length.data, &kept, &keys.out));
    return gs_length_close(call, &length);
}

static gs_status operate(gs_stream *stream, const gs_array *dst, int64_t *count, const gs_array *a,
                         const gs_array *b, int keeps, const gs_set_options *options) {
    gs_call call = {.stream = stream};
    const gs_length length = {.host = count};
    return gs_call_finish(&call, add_set_operation(&call, dst, length, a, b, keeps, options));
}

gs_status gs_set_union(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *a,
                       const gs_array *b, const gs_set_options *options) {
    const int keeps = GS_KEEP_MATCHED | GS_KEEP_ONLY_A | GS_KEEP_ONLY_B;
    return GS_PUBLIC(operate(stream, dst, count, a, b, keeps, options));
}

gs_status gs_set_intersection(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *a,
                              const gs_array *b, const gs_set_options *options) {
    return GS_PUBLIC(operate(stream, dst, count, a, b, GS_KEEP_MATCHED, options));
}

gs_status gs_set_difference(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *a,
                            const gs_array *b, const gs_set_options *options) {
    return GS_PUBLIC(operate(stream, dst, count, a, b, GS_KEEP_ONLY_A, options));
}

gs_status gs_set_symmetric_difference(gs_stream *stream, gs_array *dst, int64_t *count,
                                      const gs_array *a, const gs_array *b,
                                      const gs_set_options *options) {
    return GS_PUBLIC(operate(stream, dst, count, a, b, GS_KEEP_ONLY_A | GS_KEEP_ONLY_B, options));
}
