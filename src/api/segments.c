/* Checks and stages offsets and other vectors of integers. segments.h describes each function. */
#include "api/segments.h"

gs_status gs_integers_check(gs_call *call, const gs_array *array, const char *name) {
    GS_TRY(gs_call_use(call, array, name));
    if (gs_kind_of(array->type.dtype) != GS_KIND_INTEGER)
        return gs_fail(GS_ERROR_TYPE, "%s is %s, but must hold integers", name,
                       gs_type_name(array->type));
    if (array->shape.ndim != 1)
        return gs_fail(GS_ERROR_SHAPE, "%s is %s, but must have one dimension", name,
                       gs_shape_text(&array->shape).text);
    return GS_OK;
}

gs_status gs_integers_stage(gs_call *call, const gs_array *array, int64_t most,
                            const gs_array *output, gs_integers *integers) {
    gs_type type = array->type;
    if (gs_type_size(type) < (int)sizeof(int32_t))
        type.dtype = GS_I32;
    else if (type.dtype == GS_U32 && most > INT32_MAX)
        type.dtype = GS_I64;
    gs_array packed;
    GS_TRY(gs_stage_packed(call, array, type, &packed));
    GS_TRY(gs_stage_apart(call, &packed, output));
    *integers = (gs_integers){.data = packed.data,
                              .size = gs_type_size(type),
                              .is_unsigned = gs_dtypes[type.dtype].least == 0};
    return GS_OK;
}

gs_status gs_segments_open(gs_call *call, const gs_array *offsets, int64_t length,
                           const gs_array *output, gs_segments *segments) {
    GS_TRY(gs_integers_check(call, offsets, "offsets"));
    if (!offsets->shape.extent[0])
        return gs_fail(GS_ERROR_SHAPE,
                       "offsets is empty, but needs one more entry than there are segments");
    segments->count = offsets->shape.extent[0] - 1;
    segments->length = length;
    return gs_integers_stage(call, offsets, length, output, &segments->offsets);
}

gs_keys gs_keys_of(const gs_array *keys) {
    static const uint64_t infinities[GS_STRUCT] = {[GS_F16] = 0x7c00,
                                                   [GS_BF16] = 0x7f80,
                                                   [GS_F32] = 0x7f800000,
                                                   [GS_F64] = 0x7ff0000000000000};
    const gs_dtype part = gs_dtype_part(keys->type.dtype);
    const int size = gs_dtypes[part].size;
    const bool is_float = gs_kind_of(part) == GS_KIND_REAL;
    return (gs_keys){.data = keys->data,
                     .stride = keys->strides[0],
                     .magnitude = is_float ? UINT64_MAX >> (65 - 8 * size) : UINT64_MAX,
                     .infinity = is_float ? infinities[part] : UINT64_MAX,
                     .size = (int16_t)size,
                     .parts = (int16_t)(gs_type_size(keys->type) / size),
                     .is_bool = part == GS_BOOL};
}
