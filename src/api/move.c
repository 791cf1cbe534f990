/* Transpose and reverse, which are copies from views; and gather and scatter. */
#include "api/stage.h"
#include "base/integer.h"

#include <gridstride/move.h>

static gs_status add_copy(gs_call *call, const gs_array *dst, const gs_array *view) {
    GS_TRY(gs_call_use(call, dst, "dst"));
    GS_TRY(gs_result_check(dst, "dst", &view->shape));
    return gs_call_copy(call, dst, view);
}

static gs_status add_transpose(gs_call *call, const gs_array *dst, const gs_array *src,
                               const int *axes) {
    gs_array view;
    GS_TRY(gs_call_use(call, src, "src"));
    GS_TRY(gs_array_permuted(&view, src, axes));
    return add_copy(call, dst, &view);
}

gs_status gs_transpose(gs_stream *stream, gs_array *dst, const gs_array *src, const int *axes) {
    gs_call call = {stream};
    return GS_PUBLIC(gs_call_finish(&call, add_transpose(&call, dst, src, axes)));
}

static gs_status add_reverse(gs_call *call, const gs_array *dst, const gs_array *src,
                             uint32_t axes) {
    unsigned reversed;
    GS_TRY(gs_call_use(call, src, "src"));
    GS_TRY(gs_axes_read(axes, &src->shape, &reversed));
    gs_array view = gs_array_reversed(src, reversed);
    return add_copy(call, dst, &view);
}

gs_status gs_reverse(gs_stream *stream, gs_array *dst, const gs_array *src, uint32_t axes) {
    gs_call call = {stream};
    return GS_PUBLIC(gs_call_finish(&call, add_reverse(&call, dst, src, axes)));
}

/* `views` are the four operands of gs_indexing, under one shape that is not empty. */
static gs_status add_job(gs_call *call, gs_indexing indexing, const gs_array views[4]) {
    gs_indexing *kept = gs_arena_alloc(&call->arena, sizeof *kept);
    gs_operand *operands = gs_arena_alloc(&call->arena, 4 * sizeof *operands);
    GS_TRY(gs_arena_status(&call->arena));
    for (int k = 0; k < 4; k++)
        operands[k] = gs_operand_of(&views[k], k == 3 ? GS_INDEX : GS_READ);
    *kept = indexing;
    kept->job = (gs_job){views[0].shape.ndim, .operand_count = 4, .operands = operands};
    memcpy(kept->job.shape, views[0].shape.extent, sizeof views[0].shape.extent);
    gs_job_simplify(&kept->job, false);
    return gs_backend_of(call)->index(call, kept);
}

gs_status gs_call_permute_rows(gs_call *call, const gs_array *dst, const gs_array *src,
                               const gs_array *positions) {
    gs_array views[4] = {*dst, *positions, *src, {.type = positions->type, .shape = dst->shape}};
    views[2].strides[1] = 0;
    return add_job(call, (gs_indexing){.places = src->shape.extent[1], .stride = src->strides[1]},
                   views);
}

/* The shape that indexing an axis gives. */
static gs_status indexed_shape(const gs_array *indexed, int axis, const gs_array *indices,
                               gs_shape *shape) {
    int64_t extents[2 * GS_MAX_DIMS];
    int ndim = 0;
    for (int d = 0; d < indexed->shape.ndim; d++)
        for (int k = 0; k < (d == axis ? indices->shape.ndim : 1); k++)
            extents[ndim++] = d == axis ? indices->shape.extent[k] : indexed->shape.extent[d];
    return gs_shape_make(shape, ndim, extents, 1);
}

/* `walked` has that shape. */
static gs_status add_indexing(gs_call *call, gs_indexing indexing, const gs_array *walked,
                              const gs_array *indexed, int axis, const gs_array *indices) {
    const gs_array numbers = gs_array_packed(NULL, (gs_type){GS_U8, NULL}, &indices->shape);
    gs_array views[4] = {*walked, *indices, *indexed, numbers};
    for (int d = 0, k = -axis; d < walked->shape.ndim; d++, k++) {
        bool is_index = k >= 0 && k < indices->shape.ndim;
        views[1].strides[d] = is_index ? indices->strides[k] : 0;
        views[2].strides[d] =
            is_index ? 0 : indexed->strides[k < 0 ? d : d + 1 - indices->shape.ndim];
        views[3].strides[d] = is_index ? numbers.strides[k] : 0;
    }
    for (int k = 1; k < 4; k++)
        views[k].shape = walked->shape;
    indexing.places = indexed->shape.extent[axis];
    indexing.stride = indexed->strides[axis];
    return add_job(call, indexing, views);
}

/* Sums what goes to each place first, so that the order of the additions is fixed. */
static gs_status add_in_order(gs_call *call, const gs_array *dst, int axis, const gs_array *src,
                              const gs_array *indices) {
    const gs_type place_type = {gs_array_count(dst) < INT32_MAX ? GS_I32 : GS_I64, NULL};
    const gs_array numbers = gs_array_packed(NULL, (gs_type){GS_U8, NULL}, &dst->shape);
    int64_t most = gs_smaller(gs_array_count(src), gs_array_count(dst) + 1);
    int64_t *count;
    gs_array places, values, distinct, sums, flat;
    GS_TRY(gs_call_temporary(call, place_type, &src->shape, &places));
    GS_TRY(gs_call_temporary(call, src->type, &src->shape, &values));
    GS_TRY(gs_call_vector(call, place_type.dtype, most, &distinct));
    GS_TRY(gs_call_vector(call, dst->type.dtype, most, &sums));
    GS_TRY(gs_call_scratch(call, sizeof *count, (char **)&count));
    GS_TRY(add_indexing(call, (gs_indexing){.mode = GS_LOCATE}, &places, &numbers, axis, indices));
    GS_TRY(gs_call_sort(call, &places, &values, &places, src, NULL));
    GS_TRY(gs_call_reduce_by_key(call, &distinct, &sums, count, &places, &values, GS_SUM, NULL));
    GS_TRY(gs_stage_flat(call, dst, dst->type, GS_STAGE_FILLED, &flat));
    GS_TRY(add_indexing(call,
                        (gs_indexing){.mode = GS_SCATTER_ADD, .distinct = true, .count = count},
                        &sums, &flat, 0, &distinct));
    return gs_stage_finish(call, dst, &flat);
}

typedef struct request {
    gs_indexing indexing;
    const gs_array *dst, *src;
    gs_array indices;
    int axis;       /* or -1 for the flat array */
    gs_shape shape; /* of the array that is not indexed */
} request;

static gs_status read_request(gs_call *call, request *r, const gs_array *indices,
                              const gs_index_options *options) {
    const gs_array *indexed = r->indexing.mode == GS_GATHER ? r->src : r->dst;
    gs_index_options chosen;
    unsigned axes;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_call_write(call, r->dst, "dst"));
    GS_TRY(gs_call_use(call, r->src, "src"));
    GS_TRY(gs_call_use(call, indices, "indices"));
    GS_TRY(gs_conversion_check(r->dst, "dst", r->src, "src"));
    if (gs_kind_of(indices->type.dtype) != GS_KIND_INTEGER)
        return gs_fail(GS_ERROR_TYPE, "indices is %s, but must be integers",
                       gs_type_name(indices->type));
    GS_TRY(gs_axes_read(chosen.axes, &indexed->shape, &axes));
    if (chosen.axes && (axes & (axes - 1)))
        return gs_fail(GS_ERROR_INVALID, "indices go along one axis, but `axes` has several");
    r->indexing.distinct = chosen.distinct;
    r->axis = chosen.axes ? __builtin_ctz(axes) : -1;
    r->indices = *indices;
    r->shape = indices->shape;
    if (chosen.axes)
        GS_TRY(indexed_shape(indexed, r->axis, indices, &r->shape));
    if (indices->type.dtype == GS_I32 || gs_type_size(indices->type) == 8)
        return gs_stage_apart(call, &r->indices, r->dst);
    gs_type wide = {indices->type.dtype == GS_U32 ? GS_I64 : GS_I32, NULL};
    GS_TRY(gs_call_temporary(call, wide, &indices->shape, &r->indices));
    return gs_call_copy(call, &r->indices, indices);
}

static gs_status add_gather(gs_call *call, const request *r) {
    gs_array src = *r->src;
    gs_array dst = *r->dst;
    GS_TRY(gs_result_check(r->dst, "dst", &r->shape));
    if (!gs_array_count(r->dst))
        return GS_OK;
    if (r->axis < 0)
        GS_TRY(gs_stage_flat(call, r->src, src.type, GS_STAGE_FILLED, &src));
    GS_TRY(gs_stage_apart(call, &src, r->dst));
    if (!gs_type_equal(src.type, dst.type)) {
        /* A bad index leaves its place as it was, and that must not be undefined. */
        GS_TRY(gs_call_temporary(call, src.type, &r->shape, &dst));
        GS_TRY(gs_call_fill(call, &dst, gs_arg_int(NULL, 0)));
    }
    GS_TRY(add_indexing(call, r->indexing, &dst, &src, r->axis < 0 ? 0 : r->axis, &r->indices));
    return gs_stage_finish(call, r->dst, &dst);
}

static gs_status add_scatter(gs_call *call, const request *r) {
    const gs_type type = r->dst->type;
    const bool adds = r->indexing.mode == GS_SCATTER_ADD;
    const int axis = r->axis < 0 ? 0 : r->axis;
    gs_array src = *r->src;
    gs_array dst = *r->dst;
    gs_array each;
    if (adds && type.record)
        return gs_fail(GS_ERROR_TYPE, "dst is struct %s, not a number", gs_type_name(type));
    GS_TRY(gs_broadcast_check(r->src, "src", &r->shape, &each));
    if (!gs_array_count(&each))
        return GS_OK;
    if (!gs_type_equal(src.type, type) || gs_arrays_may_overlap(&src, &dst)) {
        GS_TRY(gs_call_temporary(call, type, &r->src->shape, &src));
        GS_TRY(gs_call_copy(call, &src, r->src));
        each = gs_array_broadcast(&src, &r->shape);
    }
    if (r->axis < 0)
        GS_TRY(gs_stage_flat(call, r->dst, type, GS_STAGE_FILLED, &dst));
    if (adds && !r->indexing.distinct &&
        (gs_kind_of(type.dtype) != GS_KIND_INTEGER || gs_type_size(type) < 4))
        GS_TRY(add_in_order(call, &dst, axis, &each, &r->indices));
    else
        GS_TRY(add_indexing(call, r->indexing, &each, &dst, axis, &r->indices));
    return gs_stage_finish(call, r->dst, &dst);
}

static gs_status run(gs_stream *stream, gs_index_mode mode, const gs_array *dst,
                     const gs_array *src, const gs_array *indices,
                     const gs_index_options *options) {
    gs_call call = {stream};
    request r = {{.mode = mode}, dst, src};
    gs_status status = read_request(&call, &r, indices, options);
    if (status == GS_OK)
        status = mode == GS_GATHER ? add_gather(&call, &r) : add_scatter(&call, &r);
    return gs_call_finish(&call, status);
}

gs_status gs_gather(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_array *indices,
                    const gs_index_options *options) {
    return GS_PUBLIC(run(stream, GS_GATHER, dst, src, indices, options));
}

gs_status gs_scatter(gs_stream *stream, gs_array *dst, const gs_array *src, const gs_array *indices,
                     const gs_index_options *options) {
    return GS_PUBLIC(run(stream, GS_SCATTER, dst, src, indices, options));
}

gs_status gs_scatter_add(gs_stream *stream, gs_array *dst, const gs_array *src,
                         const gs_array *indices, const gs_index_options *options) {
    return GS_PUBLIC(run(stream, GS_SCATTER_ADD, dst, src, indices, options));
}
