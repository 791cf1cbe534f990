/* Matrix products.
 *
 * This file brings the three arrays to one form: a batch of matrices, in types that the back ends
 * take, with the rows of the result contiguous where possible. It then chooses a method. Products
 * with a vector, and very small matrices, are reductions; the others go to the back end's
 * `multiply`. */
#include "api/stage.h"
#include "base/integer.h"

#include <gridstride/matmul.h>

/* For a result of up to this many elements, a tile of the matrix kernels would be nearly empty. */
enum { FEW_RESULTS = 16 };

/* The operands, in the order of gs_product's `dtypes`. */
enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_COUNT };

/* The three arrays of c = a @ b. */
typedef struct operands {
    gs_array a, b, c;
} operands;

static int64_t rows_of(const gs_array *array) {
    return array->shape.extent[array->shape.ndim - 2];
}

static int64_t cols_of(const gs_array *array) {
    return array->shape.extent[array->shape.ndim - 1];
}

/* Inserts an axis of extent 1, so that `after` axes follow it. */
static gs_array with_axis(gs_array array, int after) {
    int at = array.shape.ndim - after;
    array.shape.ndim++;
    for (int d = array.shape.ndim - 1; d > at; d--) {
        array.shape.extent[d] = array.shape.extent[d - 1];
        array.strides[d] = array.strides[d - 1];
    }
    array.shape.extent[at] = 1;
    array.strides[at] = 0;
    return array;
}

/* Swaps the last two axes. */
static gs_array transposed(const gs_array *array) {
    gs_array view = *array;
    const int last = view.shape.ndim - 1;
    for (int k = 0; k < 2; k++) {
        view.shape.extent[last - k] = array->shape.extent[last - 1 + k];
        view.strides[last - k] = array->strides[last - 1 + k];
    }
    return view;
}

/* Broadcasts the array's matrices over the batch. */
static gs_array in_batch(const gs_array *array, gs_shape batch) {
    batch.extent[batch.ndim++] = rows_of(array);
    batch.extent[batch.ndim++] = cols_of(array);
    return gs_array_broadcast(array, &batch);
}

static gs_status fail_shapes(const gs_array *a, const gs_array *b, const char *reason) {
    return gs_fail(GS_ERROR_SHAPE, "a is %s and b is %s; %s", gs_shape_text(&a->shape).text,
                   gs_shape_text(&b->shape).text, reason);
}

/* Checks the inputs. Sets `views->a` and `views->b` to them as batches of matrices with a common
 * batch shape, and gives the shape of the result. */
static gs_status read_inputs(operands *views, gs_shape *result, const gs_array *a,
                             const gs_array *b) {
    GS_NEED(a);
    GS_NEED(b);
    if (a->type.record || b->type.record)
        return gs_fail(GS_ERROR_TYPE, "a is %s and b is %s; both must be numbers",
                       gs_type_name(a->type), gs_type_name(b->type));
    if (!a->shape.ndim || !b->shape.ndim)
        return fail_shapes(a, b, "each needs a dimension or more");
    views->a = a->shape.ndim == 1 ? with_axis(*a, 1) : *a;
    views->b = b->shape.ndim == 1 ? with_axis(*b, 0) : *b;
    if (cols_of(&views->a) != rows_of(&views->b))
        return fail_shapes(a, b, "inner sizes must match");
    gs_shape other_batch = views->b.shape;
    other_batch.ndim -= 2;
    *result = views->a.shape;
    result->ndim -= 2;
    if (!gs_shape_broadcast(result, &other_batch))
        return fail_shapes(a, b, "their batches do not broadcast");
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

/* The type that the product is computed in. */
static gs_dtype working_type(gs_dtype a, gs_dtype b, gs_dtype dst) {
    const gs_dtype all = gs_dtype_promote(gs_dtype_promote(a, b), dst);
    if (gs_kind_of(all) > GS_KIND_INTEGER)
        return gs_dtypes[all].computed;
    /* Wrapping early gives the same low bits as wrapping at the end. */
    return dst != GS_BOOL && gs_dtypes[dst].size <= 4 ? GS_I32 : GS_I64;
}

/* Unless the back ends take the array's type as it is, replaces the array by scratch memory of the
 * working type. With `is_read`, that starts as a copy. */
static gs_status stage(gs_call *call, gs_array *array, gs_dtype working, bool is_read) {
    const gs_array given = *array;
    if (given.type.dtype == working ||
        (working == GS_F32 && gs_dtypes[given.type.dtype].computed == GS_F32))
        return GS_OK;
    GS_TRY(gs_call_temporary(call, (gs_type){.dtype = working}, &given.shape, array));
    return is_read ? gs_call_copy(call, array, &given) : GS_OK;
}

/* Stores alpha or beta at `address`, or `default_value` if the user gave none. */
static gs_status read_factor(gs_call *call, gs_dtype dtype, const char *what, char *address,
                             gs_arg given, int default_value) {
    const gs_dtype_info *type = &gs_dtypes[dtype];
    const gs_arg value = given.kind ? given : gs_arg_int(NULL, default_value);
    gs_slot slot = {.what = what,
                    .address = address,
                    .size = type->size,
                    .type = {.dtype = dtype},
                    .least = type->least,
                    .most = type->most,
                    .bounded_by = dtype};
    return gs_call_scalar(call, slot, &value);
}

static gs_matrices matrices_of(const gs_array *array) {
    const int last = array->shape.ndim - 1;
    return (gs_matrices){.data = array->data,
                         .row_stride = rows_of(array) > 1 ? array->strides[last - 1] : 0,
                         .col_stride = cols_of(array) > 1 ? array->strides[last] : 0};
}

/* Sets the product's layout, leaving out batch axes of extent 1. If the last batch axes all use the
 * same `b`, and the strides of `a` and `c` allow it, those axes become more rows of one product. */
static void lay_out(gs_product *product, const operands *views) {
    const gs_array *const arrays[] = {&views->a, &views->b, &views->c};
    gs_product_layout *layout = &product->layout;
    gs_matrices *a = &layout->a;
    gs_matrices *b = &layout->b;
    gs_matrices *c = &layout->c;
    gs_matrices *const all[] = {a, b, c};
    *layout = (gs_product_layout){
        .m = rows_of(&views->a), .n = cols_of(&views->b), .k = cols_of(&views->a)};
    for (int k = 0; k < OPERAND_COUNT; k++) {
        *all[k] = matrices_of(arrays[k]);
        product->dtypes[k] = arrays[k]->type.dtype;
    }
    for (int d = 0; d < views->c.shape.ndim - 2; d++) {
        for (int k = 0; k < OPERAND_COUNT; k++)
            all[k]->batch_strides[layout->batch_ndim] = arrays[k]->strides[d];
        layout->batch[layout->batch_ndim] = views->c.shape.extent[d];
        if (views->c.shape.extent[d] > 1)
            layout->batch_ndim++;
    }
    for (int d = (int)layout->batch_ndim - 1; d >= 0 && !b->batch_strides[d]; d--) {
        if (layout->m == 1) {
            a->row_stride = a->batch_strides[d];
            c->row_stride = c->batch_strides[d];
        } else if (a->batch_strides[d] != layout->m * a->row_stride ||
                   c->batch_strides[d] != layout->m * c->row_stride) {
            break;
        }
        layout->m *= layout->batch[d];
        layout->batch_ndim--;
    }
    product->count = 1;
    for (int d = 0; d < layout->batch_ndim; d++)
        product->count *= layout->batch[d];
}

/* Makes a view of an operand that has the batch's axes, followed by the first `axes` of m, n and k.
 * `strides` are the operand's along those three. */
static gs_array spread(const gs_product *product, const gs_matrices *matrices, gs_dtype dtype,
                       const int64_t strides[3], int axes) {
    const gs_product_layout *layout = &product->layout;
    const int64_t extents[] = {layout->m, layout->n, layout->k};
    const int batch_ndim = (int)layout->batch_ndim;
    gs_array view = {
        .data = matrices->data, .type = {.dtype = dtype}, .shape = {.ndim = batch_ndim + axes}};
    for (int d = 0; d < batch_ndim; d++) {
        view.shape.extent[d] = layout->batch[d];
        view.strides[d] = matrices->batch_strides[d];
    }
    for (int k = 0; k < axes; k++) {
        view.shape.extent[batch_ndim + k] = extents[k];
        view.strides[batch_ndim + k] = strides[k];
    }
    return view;
}

/* Computes each result as a dot product along k. That reads a matrix once for each vector, at the
 * speed of memory. With alpha or beta, the sums go to scratch memory and are then blended into
 * c. */
static gs_status add_dots(gs_call *call, const gs_product *product, bool has_factors) {
    const gs_matrices *a = &product->layout.a;
    const gs_matrices *b = &product->layout.b;
    const gs_matrices *c = &product->layout.c;
    const int64_t a_strides[] = {a->row_stride, 0, a->col_stride};
    const int64_t b_strides[] = {0, b->col_stride, b->row_stride};
    const int64_t c_strides[] = {c->row_stride, c->col_stride, 0};
    gs_array x = spread(product, a, product->dtypes[OPERAND_A], a_strides, 3);
    gs_array y = spread(product, b, product->dtypes[OPERAND_B], b_strides, 3);
    gs_array sums = spread(product, c, product->dtypes[OPERAND_C], c_strides, 2);
    if (has_factors)
        GS_TRY(gs_call_temporary(call, (gs_type){.dtype = product->working}, &sums.shape, &sums));
    GS_TRY(gs_call_dot(call, &sums, &x, &y, product->working, GS_AXIS(-1)));
    return has_factors ? gs_backend_of(call)->blend(call, product, sums.data, 1) : GS_OK;
}

/* Whether dot products beat tiles: one side is a vector, or the result is tiny compared with k. */
static bool suits_dots(const gs_product_layout *layout) {
    if (layout->batch_ndim + 3 > GS_MAX_DIMS) /* no room for the axes m, n and k */
        return false;
    if (gs_smaller(layout->m, layout->n) == 1)
        return true;
    const int64_t results = layout->m * layout->n;
    return results <= FEW_RESULTS && results / (layout->m + layout->n) < layout->k;
}

static gs_status add_product(gs_call *call, const gs_product *product, bool has_factors) {
    const gs_backend *backend = gs_backend_of(call);
    if (!product->layout.k)
        return backend->blend(call, product, NULL, 0);
    if (backend->suits_vector && backend->suits_vector(call->stream, product))
        return backend->multiply(call, product);
    if (suits_dots(&product->layout))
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
        return gs_fail(GS_ERROR_INVALID, "mode is %d, which is not a gs_matmul_mode",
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

    operands staged = {.a = *a, .b = *b, .c = *dst};
    operands views;
    GS_TRY(stage(call, &staged.a, working, true));
    GS_TRY(stage(call, &staged.b, working, true));
    GS_TRY(stage(call, &staged.c, working, chosen.beta.kind));
    GS_TRY(read_inputs(&views, &(gs_shape){0}, &staged.a, &staged.b));
    views.c = b->shape.ndim == 1 ? with_axis(staged.c, 0) : staged.c;
    if (a->shape.ndim == 1)
        views.c = with_axis(views.c, 1);
    /* If c is stored by columns, compute its transpose instead, which is b' @ a'. */
    const gs_matrices c = matrices_of(&views.c);
    if (c.row_stride && gs_magnitude(c.row_stride) < gs_magnitude(c.col_stride))
        views = (operands){
            .a = transposed(&views.b), .b = transposed(&views.a), .c = transposed(&views.c)};
    lay_out(product, &views);
    GS_TRY(add_product(call, product, chosen.alpha.kind || chosen.beta.kind));
    return gs_stage_finish(call, dst, &staged.c);
}

gs_status gs_matmul(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                    const gs_matmul_options *options) {
    gs_call call = {.stream = stream};
    return GS_PUBLIC(gs_call_finish(&call, add_matmul(&call, dst, a, b, options)));
}
