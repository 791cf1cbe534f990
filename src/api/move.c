/* Transpose and reverse, which are copies from a view of the source; and gather and scatter, which
 * become the back ends' `index` primitive. */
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
    gs_call call = {.stream = stream};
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
    gs_call call = {.stream = stream};
    return GS_PUBLIC(gs_call_finish(&call, add_reverse(&call, dst, src, axes)));
}

/* ---- Gather and scatter */

/* The operands of a gs_indexing. */
enum { WALKED, INDICES, INDEXED, NUMBERING, OPERAND_COUNT };

/* Adds a gs_indexing of these operands, which are all seen under one shape that is not empty. */
static gs_status add_job(gs_call *call, gs_indexing indexing, const gs_array views[OPERAND_COUNT]) {
    gs_indexing *kept = gs_arena_alloc(&call->arena, sizeof *kept);
    gs_operand *operands = gs_arena_alloc(&call->arena, OPERAND_COUNT * sizeof *operands);
    GS_TRY(gs_arena_status(&call->arena));
    for (int k = 0; k < OPERAND_COUNT; k++)
        operands[k] = gs_operand_of(&views[k], k == NUMBERING ? GS_INDEX : GS_READ);
    *kept = indexing;
    const gs_shape *shape = &views[WALKED].shape;
    kept->job = (gs_job){.ndim = shape->ndim, .operand_count = OPERAND_COUNT, .operands = operands};
    memcpy(kept->job.shape, shape->extent, sizeof shape->extent);
    gs_job_simplify(&kept->job, false);
    return gs_backend_of(call)->index(call, kept);
}

gs_status gs_call_permute_rows(gs_call *call, const gs_array *dst, const gs_array *src,
                               const gs_array *positions) {
    gs_array views[OPERAND_COUNT] = {[WALKED] = *dst,
                                     [INDICES] = *positions,
                                     [INDEXED] = *src,
                                     [NUMBERING] = {.type = positions->type, .shape = dst->shape}};
    views[INDEXED].strides[1] = 0;
    gs_indexing gather = {
        .mode = GS_GATHER, .places = src->shape.extent[1], .stride = src->strides[1]};
    return add_job(call, gather, views);
}

/* Gives the shape of `indexed` with `axis` replaced by the shape of `indices`. */
static gs_status indexed_shape(const gs_array *indexed, int axis, const gs_array *indices,
                               gs_shape *shape) {
    int64_t extents[2 * GS_MAX_DIMS];
    int ndim = 0;
    for (int d = 0; d < axis; d++)
        extents[ndim++] = indexed->shape.extent[d];
    for (int d = 0; d < indices->shape.ndim; d++)
        extents[ndim++] = indices->shape.extent[d];
    for (int d = axis + 1; d < indexed->shape.ndim; d++)
        extents[ndim++] = indexed->shape.extent[d];
    return gs_shape_make(shape, ndim, extents, 1);
}

/* Adds a gather or scatter along one axis of `indexed`. `walked` is the other array, which is
 * visited in order and has the shape that indexed_shape() gives. Along the dimensions that come
 * from `indices`, only the indices move; along the others, only `indexed` does. */
static gs_status add_indexing(gs_call *call, gs_indexing indexing, const gs_array *walked,
                              const gs_array *indexed, int axis, const gs_array *indices) {
    /* The strides of a packed array of bytes count elements. */
    const gs_array numbers = gs_array_packed(NULL, (gs_type){.dtype = GS_U8}, &indices->shape);
    const int index_ndim = indices->shape.ndim;
    gs_array views[OPERAND_COUNT] = {
        [WALKED] = *walked, [INDICES] = *indices, [INDEXED] = *indexed, [NUMBERING] = numbers};
    for (int d = 0; d < walked->shape.ndim; d++) {
        if (d >= axis && d < axis + index_ndim) {
            views[INDICES].strides[d] = indices->strides[d - axis];
            views[NUMBERING].strides[d] = numbers.strides[d - axis];
            views[INDEXED].strides[d] = 0;
        } else {
            views[INDICES].strides[d] = 0;
            views[NUMBERING].strides[d] = 0;
            views[INDEXED].strides[d] = indexed->strides[d < axis ? d : d + 1 - index_ndim];
        }
    }
    for (int k = INDICES; k < OPERAND_COUNT; k++)
        views[k].shape = walked->shape;
    indexing.places = indexed->shape.extent[axis];
    indexing.stride = indexed->strides[axis];
    return add_job(call, indexing, views);
}

/* A scatter-add without atomics, whose additions therefore happen in a fixed order. It finds the
 * flat position in `dst` that each value goes to, sorts the values by that, and sums each run of
 * equal positions. The sums then go to distinct elements. */
static gs_status add_in_order(gs_call *call, const gs_array *dst, int axis, const gs_array *src,
                              const gs_array *indices) {
    const gs_type target_type = {.dtype = gs_array_count(dst) < INT32_MAX ? GS_I32 : GS_I64};
    const gs_array numbers = gs_array_packed(NULL, (gs_type){.dtype = GS_U8}, &dst->shape);
    /* There is at most one run for each element of `dst`, and one for all bad indices. */
    int64_t most_runs = gs_smaller(gs_array_count(src), gs_array_count(dst) + 1);
    int64_t *count;
    gs_array targets, values, distinct, sums, flat;
    GS_TRY(gs_call_temporary(call, target_type, &src->shape, &targets));
    GS_TRY(gs_call_temporary(call, src->type, &src->shape, &values));
    GS_TRY(gs_call_vector(call, target_type.dtype, most_runs, &distinct));
    GS_TRY(gs_call_vector(call, dst->type.dtype, most_runs, &sums));
    GS_TRY(gs_call_scratch(call, sizeof *count, (char **)&count));
    GS_TRY(add_indexing(call, (gs_indexing){.mode = GS_LOCATE}, &targets, &numbers, axis, indices));
    GS_TRY(gs_call_sort(call, &targets, &values, &targets, src, NULL));
    GS_TRY(gs_call_reduce_by_key(call, &distinct, &sums, count, &targets, &values, GS_SUM, NULL));
    GS_TRY(gs_stage_flat(call, dst, dst->type, GS_STAGE_FILLED, &flat));
    const gs_indexing scatter = {.mode = GS_SCATTER_ADD, .distinct = true, .count = count};
    GS_TRY(add_indexing(call, scatter, &sums, &flat, 0, &distinct));
    return gs_stage_finish(call, dst, &flat);
}

/* The arguments of a gather or a scatter. */
typedef struct request {
    gs_indexing indexing;
    const gs_array *dst, *src;
    gs_array indices;
    int axis;       /* or -1 for the flat array */
    gs_shape shape; /* of the array that is not indexed */
} request;

/* Checks the arguments and completes the request. Its indices get a type that the back ends take,
 * and do not overlap `dst`. */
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
    gs_type wide = {.dtype = indices->type.dtype == GS_U32 ? GS_I64 : GS_I32};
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
        /* The gather goes to scratch memory and is converted afterwards. A bad index skips its
         * element, which must not be left undefined. */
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
    gs_array values;
    if (adds && type.record)
        return gs_fail(GS_ERROR_TYPE, "dst is struct %s, not a number", gs_type_name(type));
    GS_TRY(gs_broadcast_check(r->src, "src", &r->shape, &values));
    if (!gs_array_count(&values))
        return GS_OK;
    if (!gs_type_equal(src.type, type) || gs_arrays_may_overlap(&src, &dst)) {
        GS_TRY(gs_call_temporary(call, type, &r->src->shape, &src));
        GS_TRY(gs_call_copy(call, &src, r->src));
        values = gs_array_broadcast(&src, &r->shape);
    }
    if (r->axis < 0)
        GS_TRY(gs_stage_flat(call, r->dst, type, GS_STAGE_FILLED, &dst));
    /* Atomics serve only for integers of 32 and 64 bits, whose sums do not depend on the order. */
    bool suits_atomics = gs_kind_of(type.dtype) == GS_KIND_INTEGER && gs_type_size(type) >= 4;
    if (adds && !r->indexing.distinct && !suits_atomics)
        GS_TRY(add_in_order(call, &dst, axis, &values, &r->indices));
    else
        GS_TRY(add_indexing(call, r->indexing, &values, &dst, axis, &r->indices));
    return gs_stage_finish(call, r->dst, &dst);
}

static gs_status run(gs_stream *stream, gs_index_mode mode, const gs_array *dst,
                     const gs_array *src, const gs_array *indices,
                     const gs_index_options *options) {
    gs_call call = {.stream = stream};
    request r = {.indexing = {.mode = mode}, .dst = dst, .src = src};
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
