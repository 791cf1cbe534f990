/* Tensor maps. */
#include "driver/tensor_map.h"

#include "standin/driver/driver.h"

static drv_device *device(void) {
    return drv_context_device(cu_context());
}

GS_API int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, const void *data,
                                  const uint64_t *extents, const uint64_t *strides,
                                  const uint32_t *box, const uint32_t *steps, int interleave,
                                  int swizzle, int promotion, int fill) {
    const drv_tensor tensor = {.type = type,
                               .rank = rank,
                               .data = data,
                               .extents = extents,
                               .strides = strides,
                               .steps = steps,
                               .interleave = interleave,
                               .swizzle = swizzle,
                               .promotion = promotion,
                               .fill = fill};
    CU_TRY(cu_start_in_context());
    return drv_report(drv_encode_tiled(device(), map, &tensor, box));
}

GS_API int cuTensorMapEncodeIm2col(void *map, int type, uint32_t rank, const void *data,
                                   const uint64_t *extents, const uint64_t *strides,
                                   const int *lower_corner, const int *upper_corner,
                                   uint32_t channels, uint32_t pixels, const uint32_t *steps,
                                   int interleave, int swizzle, int promotion, int fill) {
    const drv_tensor tensor = {.type = type,
                               .rank = rank,
                               .data = data,
                               .extents = extents,
                               .strides = strides,
                               .steps = steps,
                               .interleave = interleave,
                               .swizzle = swizzle,
                               .promotion = promotion,
                               .fill = fill};
    const drv_pixel_box box = {.lower_corner = lower_corner,
                               .upper_corner = upper_corner,
                               .channels = channels,
                               .pixels = pixels};
    CU_TRY(cu_start_in_context());
    return drv_report(drv_encode_im2col(device(), map, &tensor, &box));
}

GS_API int cuTensorMapReplaceAddress(void *map, const void *data) {
    CU_TRY(cu_start_in_context());
    return drv_report(drv_replace_map_address(device(), map, data));
}
