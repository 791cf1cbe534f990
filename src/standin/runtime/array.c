/* Arrays, and the runtime's way of describing their channels. */
#include "standin/runtime/array.h"

enum {
    FIRST_NORMALIZED = CUDA_CHANNEL_FORMAT_KIND_UNSIGNED_NORMALIZED_8X1,
    LAST_NORMALIZED = CUDA_CHANNEL_FORMAT_KIND_SIGNED_NORMALIZED_16X4
};

/* ---- Formats ---- */

GS_API rt_channels cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (rt_channels){.bits = {x, y, z, w}, .kind = kind};
}

/* The driver's format, or 0. For a kind that the core refuses, it is any format of that family. */
static unsigned code_of(const rt_channels *given) {
    const int kind = given->kind;
    if (kind >= FIRST_NORMALIZED && kind <= LAST_NORMALIZED)
        return CUDA_AD_FORMAT_UNORM_INT8X1 + (unsigned)(kind - FIRST_NORMALIZED);
    if (kind >= CUDA_CHANNEL_FORMAT_KIND_UNSIGNED_BLOCK_COMPRESSED_1 &&
        kind <= CUDA_CHANNEL_FORMAT_KIND_UNSIGNED_BLOCK_COMPRESSED_7_SRGB)
        return CUDA_AD_FORMAT_BC1_UNORM;
    switch (kind) {
    case CUDA_CHANNEL_FORMAT_KIND_SIGNED: return drv_plain_format(GSIM_SIGNED, given->bits[0]);
    case CUDA_CHANNEL_FORMAT_KIND_UNSIGNED: return drv_plain_format(GSIM_UNSIGNED, given->bits[0]);
    case CUDA_CHANNEL_FORMAT_KIND_FLOAT: return drv_plain_format(GSIM_REAL, given->bits[0]);
    case CUDA_CHANNEL_FORMAT_KIND_NV12: return CUDA_AD_FORMAT_NV12;
    case CUDA_CHANNEL_FORMAT_KIND_UNSIGNED_NORMALIZED_1010102:
        return CUDA_AD_FORMAT_UNORM_INT_101010_2;
    default: return 0;
    }
}

int rt_read_channels(const rt_channels *given, drv_format *format) {
    DRV_NEED(given);
    const int *bits = given->bits;
    *format = (drv_format){.code = code_of(given)};
    while (format->channels < GSIM_CHANNELS && bits[format->channels])
        format->channels++;
    gsim_format texel = {0};
    const int code = drv_read_format(*format, &texel);
    if (code == CUDA_ERROR_NOT_SUPPORTED)
        return code;
    bool is_valid = code == CUDA_SUCCESS;
    for (int k = 0; k < GSIM_CHANNELS; k++)
        is_valid &= bits[k] == texel.bits[k];
    if (!is_valid)
        return drv_fail(
            CUDA_ERROR_INVALID_CHANNEL_DESCRIPTOR,
            "no texel of kind %d has channels of %d, %d, %d and %d bits. A texel has 1, "
            "2 or 4 channels, each of 8, 16 or 32 bits",
            given->kind, bits[0], bits[1], bits[2], bits[3]);
    return CUDA_SUCCESS;
}

rt_channels rt_channels_of(drv_format format) {
    static const int kinds[] = {[GSIM_UNSIGNED] = CUDA_CHANNEL_FORMAT_KIND_UNSIGNED,
                                [GSIM_SIGNED] = CUDA_CHANNEL_FORMAT_KIND_SIGNED,
                                [GSIM_REAL] = CUDA_CHANNEL_FORMAT_KIND_FLOAT};
    gsim_format texel = {0};
    drv_read_format(format, &texel);
    rt_channels channels = {.kind = kinds[texel.kind]};
    for (int k = 0; k < GSIM_CHANNELS; k++)
        channels.bits[k] = texel.bits[k];
    if (format.code == CUDA_AD_FORMAT_UNORM_INT_101010_2)
        channels.kind = CUDA_CHANNEL_FORMAT_KIND_UNSIGNED_NORMALIZED_1010102;
    else if (texel.is_normalized)
        channels.kind = FIRST_NORMALIZED + (int)(format.code - CUDA_AD_FORMAT_UNORM_INT8X1);
    return channels;
}

/* ---- Arrays ---- */

/* Like rt_enter, for a call that describes a new array. */
static int enter_shape(const rt_channels *channels, drv_xyz extent, unsigned flags,
                       drv_array_shape *shape) {
    *shape =
        (drv_array_shape){.width = extent.x, .height = extent.y, .depth = extent.z, .flags = flags};
    DRV_TRY(rt_enter());
    return rt_read_channels(channels, &shape->format);
}

GS_API int cudaMalloc3DArray(drv_array **array, const rt_channels *channels, drv_xyz extent,
                             unsigned flags) {
    drv_array_shape shape;
    RT_TRY(enter_shape(channels, extent, flags, &shape));
    return rt_result(drv_array_create(rt_context(), array, &shape));
}

GS_API int cudaMallocArray(drv_array **array, const rt_channels *channels, size_t width,
                           size_t height, unsigned flags) {
    drv_array_shape shape;
    RT_TRY(enter_shape(channels, (drv_xyz){.x = width, .y = height}, flags, &shape));
    return rt_result(drv_array_create(rt_context(), array, &shape));
}

GS_API int cudaFreeArray(drv_array *array) {
    RT_TRY(rt_enter());
    return array ? rt_result(drv_array_destroy(array)) : CUDA_SUCCESS;
}

/* Each of the first three may be NULL. */
GS_API int cudaArrayGetInfo(rt_channels *channels, drv_xyz *extent, unsigned *flags,
                            const drv_array *array) {
    RT_TRY(rt_enter());
    RT_TRY(drv_array_check(array));
    const drv_array_shape *shape = &array->shape;
    if (channels)
        *channels = rt_channels_of(shape->format);
    if (extent)
        *extent = (drv_xyz){.x = shape->width, .y = shape->height, .z = shape->depth};
    if (flags)
        *flags = shape->flags;
    return CUDA_SUCCESS;
}

GS_API int cudaGetChannelDesc(rt_channels *channels, const drv_array *array) {
    RT_TRY(rt_enter());
    RT_NEED(channels);
    RT_TRY(drv_array_check(array));
    *channels = rt_channels_of(array->shape.format);
    return CUDA_SUCCESS;
}

GS_API int cudaMallocMipmappedArray(drv_mipmap **mipmap, const rt_channels *channels,
                                    drv_xyz extent, unsigned level_count, unsigned flags) {
    drv_array_shape shape;
    RT_TRY(enter_shape(channels, extent, flags, &shape));
    return rt_result(drv_mipmap_create(rt_context(), mipmap, &shape, level_count));
}

GS_API int cudaGetMipmappedArrayLevel(drv_array **array, const drv_mipmap *mipmap, unsigned level) {
    RT_TRY(rt_enter());
    return rt_result(drv_mipmap_level(mipmap, level, array));
}

GS_API int cudaFreeMipmappedArray(drv_mipmap *mipmap) {
    RT_TRY(rt_enter());
    return mipmap ? rt_result(drv_mipmap_destroy(mipmap)) : CUDA_SUCCESS;
}
