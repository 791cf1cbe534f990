/* Checking the description of a tensor, and encoding it. As with NVIDIA's driver, the memory that a
 * map describes need not exist until a copy uses it. */
#include "driver/tensor_map.h"

#include "driver/internal.h"
#include "sim/hopper/swizzle.h"
#include "sim/hopper/tensor_map.h"

#include <inttypes.h>

enum {
    LONGEST_BOX = 256,
    LONGEST_STEP = 8,
    MOST_PIXELS = 1024,
    STRIDE_BITS = 40,
    ADDRESS_BITS = 57,
    MOST_BOX_BYTES = 228 << 10,
    SPANS_IN_PERIOD = 8
};

#define LONGEST_EXTENT ((uint64_t)1 << 32)

/* Fails with that cause unless the condition holds. */
#define NEED(condition, ...)                                                                       \
    DRV_TRY((condition) ? CUDA_SUCCESS : drv_fail(CUDA_ERROR_INVALID_VALUE, __VA_ARGS__))

static sim_map_type type_of(const drv_tensor *t) {
    switch (t->type) {
    case CUDA_TENSOR_MAP_DATA_TYPE_FLOAT64: return SIM_MAP_F64;
    case CUDA_TENSOR_MAP_DATA_TYPE_BFLOAT16: return SIM_MAP_BF16;
    case CUDA_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ: return SIM_MAP_F32_FTZ;
    default: return (sim_map_type)t->type; /* the others have the same numbers */
    }
}

static uint32_t element_size(const drv_tensor *t) {
    return ptx_types[sim_element_type(type_of(t))].size;
}

static int check_map(const drv_device *device, const void *map) {
    int is_supported = 0;
    DRV_TRY(drv_device_attribute(device, CUDA_TENSOR_MAP_ACCESS_SUPPORTED, &is_supported));
    if (!is_supported)
        return drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                          "tensor maps need compute capability 9.0; use --arch 90 or --arch 90a");
    DRV_NEED(map);
    return CUDA_SUCCESS;
}

static int check_address(const void *data, uint32_t alignment) {
    NEED((uintptr_t)data % alignment == 0 && !((uintptr_t)data >> ADDRESS_BITS),
         "a tensor's address must be a multiple of %u below 2^%d", alignment, ADDRESS_BITS);
    return CUDA_SUCCESS;
}

static int check_settings(const drv_tensor *t) {
    const struct {
        const char *name;
        int value, most;
    } settings[] = {
        {.name = "type", .value = t->type, .most = CUDA_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ},
        {.name = "interleave", .value = t->interleave, .most = CUDA_TENSOR_MAP_INTERLEAVE_32B},
        {.name = "swizzle", .value = t->swizzle, .most = CUDA_TENSOR_MAP_SWIZZLE_128B},
        {.name = "L2 promotion",
         .value = t->promotion,
         .most = CUDA_TENSOR_MAP_L2_PROMOTION_L2_256B},
        {.name = "fill",
         .value = t->fill,
         .most = CUDA_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA}};
    for (size_t k = 0; k < GS_LENGTH(settings); k++)
        NEED(settings[k].value >= 0 && settings[k].value <= settings[k].most,
             "%d is no %s of a tensor map at compute capability 9.0", settings[k].value,
             settings[k].name);
    NEED(!t->fill || type_of(t) >= SIM_MAP_F16, "a tensor of integers cannot be filled with NaN");
    return CUDA_SUCCESS;
}

/* `inner` is the elements in a row of the box. */
static int check_tensor(const drv_tensor *t, uint32_t least_rank, uint32_t inner) {
    const uint32_t alignment = SIM_UNIT_BYTES << (t->interleave == CUDA_TENSOR_MAP_INTERLEAVE_32B);
    DRV_TRY(check_settings(t));
    if (t->interleave)
        least_rank = SIM_LEAST_PIXEL_RANK;
    NEED(t->rank >= least_rank && t->rank <= SIM_MAP_RANK,
         "this tensor map must have from %u to %d dimensions, not %u", least_rank, SIM_MAP_RANK,
         t->rank);
    DRV_NEED(t->extents && t->steps && (t->strides || t->rank == 1));
    DRV_TRY(check_address(t->data, alignment));
    for (uint32_t d = 0; d < t->rank; d++) {
        NEED(t->extents[d] >= 1 && t->extents[d] <= LONGEST_EXTENT,
             "globalDim[%u] is %" PRIu64 ", but must be from 1 to 2^32", d, t->extents[d]);
        NEED(t->steps[d] >= 1 && t->steps[d] <= LONGEST_STEP,
             "elementStrides[%u] is %u, but must be from 1 to %d", d, t->steps[d], LONGEST_STEP);
    }
    for (uint32_t d = 0; d + 1 < t->rank; d++)
        NEED(t->strides[d] % alignment == 0 && !(t->strides[d] >> STRIDE_BITS),
             "globalStrides[%u] is %" PRIu64 ", but must be a multiple of %u bytes below 2^%d", d,
             t->strides[d], alignment, STRIDE_BITS);
    const uint64_t row_bytes = (uint64_t)inner * element_size(t);
    NEED(inner >= 1 && inner <= LONGEST_BOX,
         "a row of the box has %u elements, but must have from 1 to %d", inner, LONGEST_BOX);
    NEED(row_bytes % SIM_UNIT_BYTES == 0,
         "a row of the box has %" PRIu64 " bytes, which is not a multiple of %d", row_bytes,
         SIM_UNIT_BYTES);
    NEED(t->interleave || !t->swizzle || row_bytes <= (uint64_t)SIM_UNIT_BYTES << t->swizzle,
         "a row of the box has %" PRIu64 " bytes, which is more than the swizzle's %d", row_bytes,
         SIM_UNIT_BYTES << t->swizzle);
    return CUDA_SUCCESS;
}

/* `elements` is how many the box has. */
static int encode_tensor(uint8_t *map, const drv_tensor *t, uint64_t elements) {
    const uint64_t bytes = elements * element_size(t);
    const uint64_t span = (uint64_t)SIM_UNIT_BYTES << t->swizzle;
    NEED(bytes <= MOST_BOX_BYTES, "the box has %" PRIu64 " bytes, but may have at most %d", bytes,
         MOST_BOX_BYTES);
    memset(map, 0, SIM_MAP_BYTES);
    sim_set_map_field(map, SIM_MAP_ADDRESS, 0, (uintptr_t)t->data);
    sim_set_map_field(map, SIM_MAP_LAST_DIMENSION, 0, t->rank - 1);
    sim_set_map_field(map, SIM_MAP_TYPE, 0, type_of(t));
    sim_set_map_field(map, SIM_MAP_INTERLEAVE, 0, (uint64_t)t->interleave);
    sim_set_map_field(map, SIM_MAP_SWIZZLE, 0, (uint64_t)t->swizzle);
    sim_set_map_field(map, SIM_MAP_FILL, 0, (uint64_t)t->fill);
    sim_set_map_field(map, SIM_MAP_PROMOTION, 0, (uint64_t)t->promotion);
    for (uint32_t d = 0; d < t->rank; d++) {
        sim_set_map_field(map, SIM_MAP_EXTENT, d, t->extents[d]);
        sim_set_map_field(map, SIM_MAP_STEP, d, t->steps[d]);
    }
    for (uint32_t d = 0; d + 1 < t->rank; d++)
        sim_set_map_field(map, SIM_MAP_STRIDE, d, t->strides[d]);
    sim_set_map_field(map, SIM_MAP_BOX_BYTES, 0, bytes);
    sim_set_map_field(map, SIM_MAP_PERIOD, 0, t->swizzle ? SPANS_IN_PERIOD * span : span);
    return CUDA_SUCCESS;
}

int drv_encode_tiled(const drv_device *device, void *map, const drv_tensor *tensor,
                     const uint32_t *box) {
    DRV_TRY(check_map(device, map));
    DRV_NEED(box);
    DRV_TRY(check_tensor(tensor, 1, box[0]));
    for (uint32_t d = 1; d < tensor->rank; d++)
        NEED(box[d] >= 1 && box[d] <= LONGEST_BOX, "boxDim[%u] is %u, but must be from 1 to %d", d,
             box[d], LONGEST_BOX);
    uint64_t elements = 1;
    for (uint32_t d = 0; d < tensor->rank; d++)
        elements *= box[d] / tensor->steps[d]; /* NVIDIA's driver rounds down, unlike a copy */
    DRV_TRY(encode_tensor(map, tensor, elements));
    for (uint32_t d = 0; d < tensor->rank; d++)
        sim_set_map_field(map, SIM_MAP_BOX, d, box[d]);
    return CUDA_SUCCESS;
}

int drv_encode_im2col(const drv_device *device, void *map, const drv_tensor *tensor,
                      const drv_pixel_box *box) {
    DRV_TRY(check_map(device, map));
    DRV_TRY(check_tensor(tensor, SIM_LEAST_PIXEL_RANK, box->channels));
    DRV_NEED(box->lower_corner && box->upper_corner);
    NEED(box->pixels >= 1 && box->pixels <= MOST_PIXELS,
         "pixelsPerColumn is %u, but must be from 1 to %d", box->pixels, MOST_PIXELS);
    const int limit = 1 << (sim_corner_bits(tensor->rank) - 1);
    for (uint32_t d = 0; d < tensor->rank - 2; d++) {
        const int lower = box->lower_corner[d];
        const int upper = box->upper_corner[d];
        NEED(lower >= -limit && lower < limit && upper >= -limit && upper < limit,
             "with %u dimensions, a corner must be from %d to %d", tensor->rank, -limit, limit - 1);
        NEED((int64_t)(uint32_t)tensor->extents[d + 1] + upper > lower,
             "the corners %d and %d leave no pixel between them", lower, upper);
    }
    DRV_TRY(encode_tensor(map, tensor, (uint64_t)box->channels * box->pixels));
    sim_set_map_field(map, SIM_MAP_IS_IM2COL, 0, true);
    sim_set_map_field(map, SIM_MAP_BOX, 0, box->channels);
    sim_set_map_field(map, SIM_MAP_PIXELS, 0, box->pixels);
    sim_set_map_corners(map, box->lower_corner, box->upper_corner);
    return CUDA_SUCCESS;
}

int drv_replace_map_address(const drv_device *device, void *map, const void *data) {
    DRV_TRY(check_map(device, map));
    DRV_NEED(data);
    DRV_TRY(check_address(data, SIM_UNIT_BYTES));
    sim_set_map_field(map, SIM_MAP_ADDRESS, 0, (uintptr_t)data);
    return CUDA_SUCCESS;
}
