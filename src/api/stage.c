/* Checks on an algorithm's arrays, and copies of them in scratch memory. stage.h describes each
 * function. */
#include "api/stage.h"

#include <inttypes.h>

gs_status gs_call_write(gs_call *call, const gs_array *dst, const char *name) {
    GS_TRY(gs_call_use(call, dst, name));
    if (gs_array_repeats(dst))
        return gs_fail(GS_ERROR_INVALID, "%s overlaps itself, so it cannot be written", name);
    return GS_OK;
}

gs_status gs_conversion_check(const gs_array *dst, const char *dst_name, const gs_array *src,
                              const char *src_name) {
    if ((dst->type.record || src->type.record) && !gs_type_equal(dst->type, src->type))
        return gs_fail(GS_ERROR_TYPE, "%s is %s and %s is %s; a struct converts to no other type",
                       src_name, gs_type_name(src->type), dst_name, gs_type_name(dst->type));
    return GS_OK;
}

gs_status gs_positions_check(const gs_array *dst, const char *name, int64_t count) {
    const gs_dtype_info *type = &gs_dtypes[dst->type.dtype];
    if (type->kind != GS_KIND_INTEGER || (count && (uint64_t)count - 1 > type->most))
        return gs_fail(GS_ERROR_TYPE,
                       "%s is %s, which cannot hold positions among %" PRId64 " elements", name,
                       gs_type_name(dst->type), count);
    return GS_OK;
}

gs_status gs_result_check(const gs_array *dst, const char *name, const gs_shape *shape) {
    if (!gs_shape_equal(&dst->shape, shape))
        return gs_fail(GS_ERROR_SHAPE, "%s is %s, but the result is %s", name,
                       gs_shape_text(&dst->shape).text, gs_shape_text(shape).text);
    return GS_OK;
}

gs_status gs_broadcast_check(const gs_array *array, const char *name, const gs_shape *shape,
                             gs_array *view) {
    gs_shape both = *shape;
    if (!gs_shape_broadcast(&both, &array->shape) || !gs_shape_equal(&both, shape))
        return gs_fail(GS_ERROR_SHAPE, "%s is %s, which does not broadcast to %s", name,
                       gs_shape_text(&array->shape).text, gs_shape_text(shape).text);
    *view = gs_array_broadcast(array, shape);
    return GS_OK;
}

gs_status gs_outputs_check(const gs_array *a, const char *a_name, const gs_array *b,
                           const char *b_name) {
    if (a && b && gs_arrays_may_overlap(a, b))
        return gs_fail(GS_ERROR_INVALID, "the outputs %s and %s overlap", a_name, b_name);
    return GS_OK;
}

gs_status gs_stage_apart(gs_call *call, gs_array *input, const gs_array *output) {
    return output && gs_arrays_may_overlap(input, output) ? gs_call_detach(call, input) : GS_OK;
}

gs_status gs_stage_flat(gs_call *call, const gs_array *array, gs_type type, unsigned flags,
                        gs_array *view) {
    const gs_array given = *array;
    const gs_shape flat = {.ndim = 1, .extent = {gs_array_count(&given)}};
    bool layout_suits = !(flags & GS_STAGE_PACKED) || gs_array_is_contiguous(&given);
    if (gs_type_equal(type, given.type) && layout_suits && gs_array_reshaped(view, &given, &flat))
        return GS_OK;
    gs_array copy;
    GS_TRY(gs_call_temporary(call, type, &given.shape, &copy));
    *view = gs_array_packed(copy.data, type, &flat);
    return flags & GS_STAGE_FILLED ? gs_call_copy(call, &copy, &given) : GS_OK;
}

gs_status gs_stage_bools(gs_call *call, gs_array *array) {
    if (array->type.dtype != GS_BOOL)
        return GS_OK;
    gs_array bytes;
    GS_TRY(gs_call_temporary(call, (gs_type){.dtype = GS_U8}, &array->shape, &bytes));
    GS_TRY(gs_call_copy(call, &bytes, array));
    *array = gs_array_packed(bytes.data, array->type, &bytes.shape);
    return GS_OK;
}

gs_status gs_stage_finish(gs_call *call, const gs_array *dst, const gs_array *view) {
    if (view->data == dst->data || !gs_array_count(dst))
        return GS_OK;
    gs_array copy = gs_array_packed(view->data, view->type, &dst->shape);
    return gs_call_copy(call, dst, &copy);
}
