/* Making tensor maps, which describe tensors to Hopper's tensor copies. See driver.h for the rules
 * that all the core's functions follow. */
#ifndef GS_DRIVER_TENSOR_MAP_H
#define GS_DRIVER_TENSOR_MAP_H

#include "driver/driver.h"

/* The arguments that cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col share. */
typedef struct drv_tensor {
    int type;
    uint32_t rank;
    const void *data;
    const uint64_t *extents;
    const uint64_t *strides; /* of all dimensions but the first */
    const uint32_t *steps;   /* elementStrides */
    int interleave, swizzle, promotion, fill;
} drv_tensor;

/* What an im2col copy takes of a tensor. */
typedef struct drv_pixel_box {
    const int *lower_corner, *upper_corner;
    uint32_t channels, pixels;
} drv_pixel_box;

/* These fill the 128 bytes at `map` as NVIDIA's driver does for an H100. */
GS_API int drv_encode_tiled(const drv_device *device, void *map, const drv_tensor *tensor,
                            const uint32_t *box);
GS_API int drv_encode_im2col(const drv_device *device, void *map, const drv_tensor *tensor,
                             const drv_pixel_box *box);

GS_API int drv_replace_map_address(const drv_device *device, void *map, const void *data);

#endif
