/* Matrix products: their shapes and types, and the choice of a way to do them. */
#include "api/stage.h"
#include "base/integer.h"

#include <gridstride/matmul.h>

/* A tile would be nearly empty for matrices of up to this many results. */
enum { FEW_RESULTS = 16 };

/* The operands under one batch, with two axes after it. */
typedef struct operands {
    gs_array a, b, c;
} operands;

static int64_t rows_of(const gs_array *array) {
    return array->shape.extent[array->shape.ndim - 2];
}

static int64_t cols_of(const gs_array *array) {
    return array->shape.extent[array->shape.ndim - 1];
}

/* A new axis of `extent`, along which the array stands still, with `after` axes behind it. */
static gs_array with_axis(gs_array array, int after, int64_t extent) {
    int at = array.shape.ndim++ - after;
    for (int d = array.shape.ndim - 1; d > at; d--) {
        array.shape.extent[d] = array.shape.extent[d - 1];
        array.strides[d] = array.strides[d - 1];
    }
    array.shape.extent[at] = extent;
    array.strides[at] = 0;
    return array;
}

static gs_array transposed(const gs_array *array) {
    gs_array view = *array;
    const int last = view.shape.ndim - 1;
    for (int k = 0; k < 2; k++) {
        view.shape.extent[last - k] = array->shape.extent[last - 1 + k];
        view.strides[last - k] = array->strides[last - 1 + k];
    }
    return view;
}

static gs_array in_batch(const gs_array *array, gs_shape batch) {
    batch.extent[batch.ndim++] = rows_of(array);
    batch.extent[batch.ndim++] = cols_of(array);
    return gs_array_broadcast(array, &batch);
}

/* Sets the inputs of `views`, and gives the shape of the result. */
static gs_status read_inputs(operands *views, gs_shape *result, const gs_array *a,
                             const gs_array *b) {
    GS_NEED(a);
    GS_NEED(b);
    if (a->type.record || b->type.record)
        return gs_fail(GS_ERROR_TYPE, "a is %s and b is %s; both must be numbers",
                       gs_type_name(a->type), gs_type_name(b->type));
    const char *flaw = "each needs a dimension or more";
    if (a->shape.ndim && b->shape.ndim) {
        views->a = a->shape.ndim == 1 ? with_axis(*a, 1, 1) : *a;
        views->b = b->shape.ndim == 1 ? with_axis(*b, 0, 1) : *b;
        gs_shape other = views->b.shape;
        *result = views->a.shape;
        result->ndim -= 2;
        other.ndim -= 2;
        flaw = cols_of(&views->a) != rows_of(&views->b) ? "inner sizes must match"
               : !gs_shape_broadcast(result, &other)    ? "their batches do not broadcast"
                                                        : NULL;
    }
    if (flaw)
        return gs_fail(GS_ERROR_SHAPE, "a is %s and b is %s; %s", gs_shape_text(&a->shape).text,
                       gs_shape_text(&b->shape).text, flaw);
    views->a = in_batch(&views->a, *result);
    views->b = in_batch(&views->b, *result);
    if (a->shape.ndim > 1)
        result->extent[result->ndim++] = rows_of(&views->a);
    if (b->shape.ndim > 1)
        result->extent[result->ndim++] = cols_of(&views->b);
    return GS_OK;
}

static gs_status describe_result(gs_dtype *dtype, int *ndim, int64_t *shape, const gs_array *a,
                                 const gs_array *b) {
    operands views;
    gs_shape result;
    GS_NEED(dtype);
    GS_NEED(ndim);
    GS_NEED(shape);
    GS_TRY(read_inputs(&views, &result, a, b));
    *dtype = gs_dtype_promote(a->type.dtype, b->type.dtype);
    *ndim = result.ndim;
    memcpy(shape, result.extent, (size_t)result.ndim * sizeof *shape);
    return GS_OK;
}

gs_status gs_matmul_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                           const gs_array *a, const gs_array *b) {
    return GS_PUBLIC(describe_result(dtype, ndim, shape, a, b));
}

static gs_dtype working_type(gs_dtype a, gs_dtype b, gs_dtype dst) {
    const gs_dtype all = gs_dtype_promote(gs_dtype_promote(a, b), dst);
    if (gs_kind_of(all) > GS_KIND_INTEGER)
        return gs_dtypes[all].computed;
    /* Wrapping early gives the same low bits as wrapping at the end. */
    return dst != GS_BOOL && gs_dtypes[dst].size <= 4 ? GS_I32 : GS_I64;
}

/* Replaces the array by one of a type that the back ends take, if it has none. */
static gs_status stage(gs_call *call, gs_array *array, gs_dtype working, bool is_read) {
    const gs_array given = *array;
    if (given.type.dtype == working ||
        (working == GS_F32 && gs_dtypes[given.type.dtype].computed == GS_F32))
        return GS_OK;
    GS_TRY(gs_call_temporary(call, (gs_type){working, NULL}, &given.shape, array));
    return is_read ? gs_call_copy(call, array, &given) : GS_OK;
}

static gs_status read_factor(gs_call *call, gs_dtype dtype, const char *what, char *place,
                             gs_arg given, int usual) {
    const gs_dtype_info *type = &gs_dtypes[dtype];
    const gs_arg value = given.kind ? given : gs_arg_int(NULL, usual);
    gs_slot slot = {NULL, what, place, type->size, {dtype, NULL}, type->least, type->most, dtype};
    return gs_call_scalar(call, slot, &value);
}

static gs_matrices matrices_of(const gs_array *array) {
    const int last = array->shape.ndim - 1;
    return (gs_matrices){array->data, rows_of(array) > 1 ? array->strides[last - 1] : 0,
                         cols_of(array) > 1 ? array->strides[last] : 0};
}

/* Leaves out the batch's axes of 1. Those along which `b` stands still become more rows, if the
 * strides of `a` and `c` allow it. */
static void lay_out(gs_product *product, const operands *views) {
    const gs_array *const arrays[] = {&views->a, &views->b, &views->c};
    gs_product_layout *layout = &product->layout;
    gs_matrices *a = &layout->a;
    gs_matrices *b = &layout->b;
    gs_matrices *c = &layout->c;
    gs_matrices *const all[] = {a, b, c};
    *layout = (gs_product_layout){rows_of(&views->a), cols_of(&views->b), cols_of(&views->a)};
    for (int k = 0; k < 3; k++) {
        *all[k] = matrices_of(arrays[k]);
        product->dtypes[k] = arrays[k]->type.dtype;
    }
    for (int d = 0; d < views->c.shape.ndim - 2; d++) {
        for (int k = 0; k < 3; k++)
            all[k]->batch_strides[layout->batch_ndim] = arrays[k]->strides[d];
        layout->batch[layout->batch_ndim] = views->c.shape.extent[d];
        layout->batch_ndim += views->c.shape.extent[d] > 1;
    }
    for (int d = (int)layout->batch_ndim - 1; d >= 0 && !b->batch_strides[d]; d--) {
        if (layout->m == 1) {
            a->row_stride = a->batch_strides[d];
            c->row_stride = c->batch_strides[d];
        } else if (a->batch_strides[d] != layout->m * a->row_stride ||
                   c->batch_strides[d] != layout->m * c->row_stride)
            break;
        layout->m *= layout->batch[d];
        layout->batch_ndim--;
    }
    product->count = 1;
    for (int d = 0; d < layout->batch_ndim; d++)
        product->count *= layout->batch[d];
}

/* One operand, or the sums, with an axis for each of the batch's, and then for m, n and k. */
static gs_array spread(const gs_product *product, const gs_matrices *matrices, gs_dtype dtype,
                       const int64_t strides[3], int axes) {
    const gs_product_layout *layout = &product->layout;
    const int64_t extents[] = {layout->m, layout->n, layout->k};
    gs_array view = {.data = matrices->data, .type = {dtype, NULL}};
    for (int d = 0, k = -(int)layout->batch_ndim; k < axes; d++, k++, view.shape.ndim++) {
        view.shape.extent[d] = k < 0 ? layout->batch[d] : extents[k];
        view.strides[d] = k < 0 ? matrices->batch_strides[d] : strides[k];
    }
    return view;
}

/* Each result is a dot product, which reads a matrix once for each vector at the speed of memory.
 */
static gs_status add_dots(gs_call *call, const gs_product *product, bool has_factors) {
    const gs_matrices *a = &product->layout.a;
    const gs_matrices *b = &product->layout.b;
    const gs_matrices *c = &product->layout.c;
    const gs_dtype *dtypes = product->dtypes;
    gs_array x = spread(product, a, dtypes[0], (int64_t[]){a->row_stride, 0, a->col_stride}, 3);
    gs_array y = spread(product, b, dtypes[1], (int64_t[]){0, b->col_stride, b->row_stride}, 3);
    gs_array sums = spread(product, c, dtypes[2], (int64_t[]){c->row_stride, c->col_stride, 0}, 2);
    if (has_factors)
        GS_TRY(gs_call_temporary(call, (gs_type){product->working, NULL}, &sums.shape, &sums));
    GS_TRY(gs_call_dot(call, &sums, &x, &y, product->working, GS_AXIS(-1)));
    return has_factors ? gs_backend_of(call)->blend(call, product, sums.data, 1) : GS_OK;
}

static gs_status add_product(gs_call *call, const gs_product *product, bool has_factors) {
    const gs_product_layout *layout = &product->layout;
    const int64_t results = layout->m * layout->n;
    if (!layout->k)
        return gs_backend_of(call)->blend(call, product, NULL, 0);
    const gs_backend *backend = gs_backend_of(call);
    if (backend->suits_vector && backend->suits_vector(call->stream, product))
        return backend->multiply(call, product);
    if (layout->batch_ndim + 3 <= GS_MAX_DIMS &&
        (gs_smaller(layout->m, layout->n) == 1 ||
         (results <= FEW_RESULTS && results / (layout->m + layout->n) < layout->k)))
        return add_dots(call, product, has_factors);
    return backend->multiply(call, product);
}

static gs_status check_arrays(gs_call *call, const gs_array *dst, const gs_array *a,
                              const gs_array *b) {
    operands views;
    gs_shape shape;
    GS_TRY(gs_call_write(call, dst, "dst"));
    GS_TRY(gs_call_use(call, a, "a"));
    GS_TRY(gs_call_use(call, b, "b"));
    GS_TRY(read_inputs(&views, &shape, a, b));
    GS_TRY(gs_conversion_check(dst, "dst", a, "a"));
    GS_TRY(gs_result_check(dst, "dst", &shape));
    if (gs_arrays_may_overlap(dst, a) || gs_arrays_may_overlap(dst, b))
        return gs_fail(GS_ERROR_INVALID, "dst overlaps %s; multiply into an array of its own",
                       gs_arrays_may_overlap(dst, a) ? "a" : "b");
    return GS_OK;
}

static gs_status add_matmul(gs_call *call, const gs_array *dst, const gs_array *a,
                            const gs_array *b, const gs_matmul_options *options) {
    gs_matmul_options chosen;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    if ((unsigned)chosen.mode > GS_MATMUL_TF32)
        return gs_fail(GS_ERROR_INVALID, "mode is %d, which is no gs_matmul_mode",
                       (int)chosen.mode);
    GS_TRY(check_arrays(call, dst, a, b));
    gs_product *product = gs_arena_alloc(&call->arena, sizeof *product);
    if (!product)
        return gs_fail_memory();
    const gs_dtype working = working_type(a->type.dtype, b->type.dtype, dst->type.dtype);
    product->working = working;
    product->mode = chosen.mode;
    GS_TRY(read_factor(call, working, "alpha", product->factors.alpha, chosen.alpha, 1));
    GS_TRY(read_factor(call, working, "beta", product->factors.beta, chosen.beta, 0));
    if (!gs_array_count(dst))
        return GS_OK;

    operands staged = {*a, *b, *dst};
    operands views;
    GS_TRY(stage(call, &staged.a, working, true));
    GS_TRY(stage(call, &staged.b, working, true));
    GS_TRY(stage(call, &staged.c, working, chosen.beta.kind));
    GS_TRY(read_inputs(&views, &(gs_shape){0}, &staged.a, &staged.b));
    views.c = b->shape.ndim == 1 ? with_axis(staged.c, 0, 1) : staged.c;
    views.c = a->shape.ndim == 1 ? with_axis(views.c, 1, 1) : views.c;
    const gs_matrices c = matrices_of(&views.c);
    if (c.row_stride && gs_magnitude(c.row_stride) < gs_magnitude(c.col_stride))
        views = (operands){transposed(&views.b), transposed(&views.a), transposed(&views.c)};
    lay_out(product, &views);
    GS_TRY(add_product(call, product, chosen.alpha.kind || chosen.beta.kind));
    return gs_stage_finish(call, dst, &staged.c);
}

gs_status gs_matmul(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                    const gs_matmul_options *options) {
    gs_call call = {stream};
    return GS_PUBLIC(gs_call_finish(&call, add_matmul(&call, dst, a, b, options)));
}
