/* Sorts and binary search. The back ends sort packed rows, so other layouts are copied. */
#include "api/order.h"

/* Keys or values on their way through a sort. */
typedef struct column {
    const gs_array *given_src, *given_dst; /* either may be NULL */
    gs_array dst;                          /* with the sorted axes last */
    gs_array in, out;                      /* packed */
} column;

static gs_array sorted_axes_last(const gs_array *array, unsigned axes) {
    gs_array view = *array;
    for (int last = 0, next = 0; last < 2; last++) {
        for (int d = 0; d < array->shape.ndim; d++) {
            if ((int)(axes >> d & 1) == last) {
                view.shape.extent[next] = array->shape.extent[d];
                view.strides[next++] = array->strides[d];
            }
        }
    }
    return view;
}

static gs_status check_column(gs_call *call, column *c, const char *dst_name, const char *src_name,
                              const gs_shape *shape, unsigned axes) {
    const gs_array *dst = c->given_dst;
    gs_array view;
    if (c->given_src) {
        GS_TRY(gs_call_use(call, c->given_src, src_name));
        GS_TRY(gs_broadcast_check(c->given_src, src_name, shape, &view));
        c->in = sorted_axes_last(&view, axes);
    }
    if (!dst)
        return GS_OK;
    GS_TRY(gs_call_write(call, dst, dst_name));
    if (axes + 1 != 1u << shape->ndim || dst->shape.ndim != 1 ||
        dst->shape.extent[0] != gs_shape_count(shape))
        GS_TRY(gs_result_check(dst, dst_name, shape));
    gs_array_reshaped(&view, dst, shape);
    c->dst = sorted_axes_last(&view, axes);
    return c->given_src ? gs_conversion_check(dst, dst_name, c->given_src, src_name) : GS_OK;
}

static bool is_direct(const column *c, gs_type type) {
    return c->given_dst && gs_type_equal(type, c->dst.type) && gs_array_is_contiguous(&c->dst);
}

/* Sorts straight into the destination if it can, or else in place in a copy. */
static gs_status stage(gs_call *call, column *c, const column *other, bool may_coincide) {
    const gs_type type = c->in.type;
    GS_TRY(gs_stage_packed(call, &c->in, type, &c->in));
    GS_TRY(gs_stage_apart(call, &c->in, other->given_dst));
    if (is_direct(c, type)) {
        GS_TRY(gs_stage_flat(call, &c->dst, type, 0, &c->out));
        return may_coincide && c->in.data == c->out.data ? GS_OK
                                                         : gs_stage_apart(call, &c->in, &c->out);
    }
    c->out = c->in;
    if (may_coincide && c->in.data != c->given_src->data)
        return GS_OK;
    return gs_call_temporary(call, type, &c->in.shape, &c->out);
}

/* Whether the back ends can move it beside the keys. */
static bool is_word(const column *c) {
    int size = gs_type_size(c->in.type);
    return size <= GS_MAX_ALIGNMENT && (size & (size - 1)) == 0 &&
           ((uintptr_t)c->in.data | (uintptr_t)c->dst.data) % (uintptr_t)size == 0;
}

/* Positions go through the sort in 32 bits if they can. */
static gs_status stage_positions(gs_call *call, const column *c, const gs_rows *rows,
                                 gs_array *positions) {
    gs_dtype dtype = rows->length <= INT32_MAX ? GS_I32 : GS_I64;
    if (!c->given_src && gs_type_size(c->dst.type) <= gs_dtypes[dtype].size)
        return gs_stage_flat(call, &c->dst, c->dst.type, GS_STAGE_PACKED, positions);
    return gs_call_vector(call, dtype, rows->count * rows->length, positions);
}

static gs_status permute(gs_call *call, const column *values, const gs_rows *rows,
                         const gs_array *positions) {
    const gs_shape shape = {2, {rows->count, rows->length}};
    const gs_array dst = gs_array_packed(values->out.data, values->out.type, &shape);
    const gs_array src = gs_array_packed(values->in.data, values->in.type, &shape);
    const gs_array order = gs_array_packed(positions->data, positions->type, &shape);
    return gs_call_permute_rows(call, &dst, &src, &order);
}

static gs_status add_rows(gs_call *call, gs_sorting *sorting, column *keys, column *values) {
    gs_rows *rows = &sorting->rows;
    bool moves_values = values->given_src && is_word(values);
    gs_array moved = {0};
    GS_TRY(gs_stage_bools(call, &keys->in));
    GS_TRY(stage(call, keys, values, true));
    if (values->given_src)
        GS_TRY(stage(call, values, keys, moves_values));
    if (moves_values)
        moved = values->out;
    else if (values->given_dst)
        GS_TRY(stage_positions(call, values, rows, &moved));
    *rows = (gs_rows){rows->count,    rows->length,
                      keys->in.data,  moves_values ? values->in.data : NULL,
                      keys->out.data, moved.data};
    sorting->value_size = moved.data ? gs_type_size(moved.type) : 0;
    GS_TRY(gs_backend_of(call)->sort(call, sorting));
    if (values->given_src && !moves_values)
        GS_TRY(permute(call, values, rows, &moved));
    if (keys->given_dst)
        GS_TRY(gs_stage_finish(call, &keys->dst, &keys->out));
    if (values->given_dst)
        GS_TRY(gs_stage_finish(call, &values->dst, values->given_src ? &values->out : &moved));
    return GS_OK;
}

gs_status gs_call_sort(gs_call *call, const gs_array *dst_keys, const gs_array *dst_values,
                       const gs_array *keys, const gs_array *values,
                       const gs_sort_options *options) {
    column key_column = {keys, dst_keys};
    column value_column = {values, dst_values};
    const char *key_name = values ? "keys" : "src";
    gs_sort_options chosen;
    unsigned axes;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    if (!keys)
        return gs_fail(GS_ERROR_INVALID, "%s is NULL", key_name);
    GS_TRY(gs_axes_read(chosen.axes, &keys->shape, &axes));
    GS_TRY(
        check_column(call, &key_column, values ? "dst_keys" : "dst", key_name, &keys->shape, axes));
    GS_TRY(check_column(call, &value_column, values ? "dst_values" : "dst", "values", &keys->shape,
                        axes));
    GS_TRY(gs_outputs_check(dst_keys, "dst_keys", dst_values, "dst_values"));
    gs_sorting *sorting = gs_arena_alloc(&call->arena, sizeof *sorting);
    if (!sorting)
        return gs_fail_memory();
    sorting->rows = (gs_rows){1, 1};
    for (int d = 0; d < keys->shape.ndim; d++)
        *(axes >> d & 1 ? &sorting->rows.length : &sorting->rows.count) *= keys->shape.extent[d];
    if (dst_values && !values)
        GS_TRY(gs_positions_check(dst_values, "dst", sorting->rows.length));
    GS_TRY(gs_order_read(call, &sorting->order, keys->type, chosen.descending, chosen.comparison,
                         (const gs_array *[]){dst_keys, dst_values}));
    return gs_array_count(keys) ? add_rows(call, sorting, &key_column, &value_column) : GS_OK;
}

static gs_status sort(gs_stream *stream, const gs_array *dst, const gs_array *src,
                      const gs_sort_options *options, bool gives_positions) {
    gs_call call = {stream};
    GS_NEED(dst);
    return gs_call_finish(&call, gs_call_sort(&call, gives_positions ? NULL : dst,
                                              gives_positions ? dst : NULL, src, NULL, options));
}

gs_status gs_sort(gs_stream *stream, gs_array *dst, const gs_array *src,
                  const gs_sort_options *options) {
    return GS_PUBLIC(sort(stream, dst, src, options, false));
}

gs_status gs_argsort(gs_stream *stream, gs_array *dst, const gs_array *src,
                     const gs_sort_options *options) {
    return GS_PUBLIC(sort(stream, dst, src, options, true));
}

static gs_status sort_pairs(gs_stream *stream, const gs_array *dst_keys, const gs_array *dst_values,
                            const gs_array *keys, const gs_array *values,
                            const gs_sort_options *options) {
    gs_call call = {stream};
    GS_NEED(dst_values);
    GS_NEED(values);
    return gs_call_finish(&call, gs_call_sort(&call, dst_keys, dst_values, keys, values, options));
}

gs_status gs_sort_pairs(gs_stream *stream, gs_array *dst_keys, gs_array *dst_values,
                        const gs_array *keys, const gs_array *values,
                        const gs_sort_options *options) {
    return GS_PUBLIC(sort_pairs(stream, dst_keys, dst_values, keys, values, options));
}

/* A type that holds both where there is one, and otherwise NumPy's choice. */
static gs_type common_type(gs_type a, gs_type b) {
    gs_kind kind =
        gs_kind_of(a.dtype) > gs_kind_of(b.dtype) ? gs_kind_of(a.dtype) : gs_kind_of(b.dtype);
    bool has_u64 = a.dtype == GS_U64 || b.dtype == GS_U64;
    bool has_sign = gs_dtypes[a.dtype].least < 0 || gs_dtypes[b.dtype].least < 0;
    if (a.dtype == b.dtype)
        return a;
    if (kind <= GS_KIND_INTEGER && !(has_u64 && has_sign))
        return (gs_type){has_u64 ? GS_U64 : GS_I64, NULL};
    return (gs_type){kind == GS_KIND_COMPLEX ? GS_C128 : GS_F64, NULL};
}

static gs_status add_search(gs_call *call, const gs_array *dst, const gs_array *sorted,
                            const gs_array *values, const gs_search_options *options) {
    gs_search_options chosen;
    gs_array table, queries, places;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_call_use(call, sorted, "sorted"));
    GS_TRY(gs_call_use(call, values, "values"));
    if (sorted->shape.ndim != 1)
        return gs_fail(GS_ERROR_SHAPE, "sorted is %s, but must have one dimension",
                       gs_shape_text(&sorted->shape).text);
    GS_TRY(gs_conversion_check(sorted, "sorted", values, "values"));
    GS_TRY(gs_result_check(dst, "dst", &values->shape));
    GS_TRY(gs_positions_check(dst, "dst", gs_array_count(sorted) + 1));
    gs_searching *searching = gs_arena_alloc(&call->arena, sizeof *searching);
    if (!searching)
        return gs_fail_memory();
    gs_type type = common_type(sorted->type, values->type);
    GS_TRY(gs_order_read(call, &searching->order, type, chosen.descending, chosen.comparison,
                         (const gs_array *[]){dst, NULL}));
    if (!gs_array_count(dst))
        return GS_OK;
    GS_TRY(gs_stage_packed(call, sorted, type, &table));
    GS_TRY(gs_stage_packed(call, values, type, &queries));
    GS_TRY(gs_stage_bools(call, &table));
    GS_TRY(gs_stage_bools(call, &queries));
    GS_TRY(gs_stage_apart(call, &table, dst));
    GS_TRY(gs_stage_apart(call, &queries, dst));
    GS_TRY(gs_stage_flat(call, dst, dst->type, GS_STAGE_PACKED, &places));
    searching->queries = (gs_queries){table.data,          queries.data,
                                      places.data,         gs_array_count(sorted),
                                      gs_array_count(dst), gs_type_size(dst->type)};
    searching->right = chosen.right;
    GS_TRY(gs_backend_of(call)->search(call, searching));
    return gs_stage_finish(call, dst, &places);
}

gs_status gs_search_sorted(gs_stream *stream, gs_array *dst, const gs_array *sorted,
                           const gs_array *values, const gs_search_options *options) {
    gs_call call = {stream};
    return GS_PUBLIC(gs_call_finish(&call, add_search(&call, dst, sorted, values, options)));
}
