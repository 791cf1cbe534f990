/* Turning the runtime's descriptions of copies into the core's. */
#include "standin/runtime/array.h"

int rt_direct_copy(gsim_copy *copy, int kind) {
    if (kind < CUDA_MEMCPY_HOST_TO_HOST || kind > CUDA_MEMCPY_DEFAULT)
        return drv_error(CUDA_ERROR_INVALID_MEMCPY_DIRECTION);
    if (kind != CUDA_MEMCPY_DEFAULT && ((copy->to.must_be_reachable && !rt_is_to_device(kind)) ||
                                        (copy->from.must_be_reachable && !rt_is_from_device(kind))))
        return drv_fail(CUDA_ERROR_INVALID_MEMCPY_DIRECTION,
                        "the copy's direction says that memory of the device's is the host's");
    if (!drv_has_valid_pitches(copy))
        return drv_error(CUDA_ERROR_INVALID_PITCH_VALUE);
    copy->to.must_be_reachable |= rt_is_to_device(kind);
    copy->from.must_be_reachable |= rt_is_from_device(kind);
    return CUDA_SUCCESS;
}

/* If the side is an array, sets `bytes` to the size of its texels. 0 is for no size yet. */
static int find_texel_bytes(const rt_side_3d *side, size_t *bytes) {
    if (!side->array)
        return CUDA_SUCCESS;
    if (side->memory.data)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "one side has both an array and a pointer");
    DRV_TRY(drv_array_check(side->array));
    if (*bytes && *bytes != side->array->format.bytes)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "the two arrays' texels differ in size");
    *bytes = side->array->format.bytes;
    return CUDA_SUCCESS;
}

static int read_side(const rt_side_3d *given, drv_xyz extent, gsim_side *side) {
    const rt_pitched *memory = &given->memory;
    drv_xyz position = given->position;
    if (!given->array) {
        *side = drv_pitched_side(memory->data, memory->pitch, memory->height, position);
        return CUDA_SUCCESS;
    }
    DRV_NEED(!__builtin_mul_overflow(position.x, given->array->format.bytes, &position.x));
    return drv_array_box(given->array, position, extent, side);
}

static int check_box_in_memory(const rt_side_3d *side, drv_xyz extent) {
    const rt_pitched *memory = &side->memory;
    if (side->array)
        return CUDA_SUCCESS;
    if (extent.z > 1 && extent.y > memory->height)
        return drv_fail(CUDA_ERROR_INVALID_PITCH_VALUE,
                        "the copy has %zu rows, but the pointer's ysize is %zu", extent.y,
                        memory->height);
    if ((extent.y > 1 && side->position.x + extent.x > memory->pitch) ||
        (extent.z > 1 && side->position.y + extent.y > memory->height))
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "the copy does not fit the pointer's pitch and ysize");
    return CUDA_SUCCESS;
}

int rt_read_copy_3d(const rt_copy_3d *given, gsim_copy *copy) {
    DRV_NEED(given);
    drv_xyz extent = given->extent;
    size_t texel_bytes = 0;
    DRV_TRY(find_texel_bytes(&given->from, &texel_bytes));
    DRV_TRY(find_texel_bytes(&given->to, &texel_bytes));
    if (texel_bytes)
        DRV_NEED(!__builtin_mul_overflow(extent.x, texel_bytes, &extent.x));
    *copy = (gsim_copy){.width = extent.x, .rows = extent.y, .slices = extent.z};
    DRV_TRY(read_side(&given->from, extent, &copy->from));
    DRV_TRY(read_side(&given->to, extent, &copy->to));
    if (!texel_bytes)
        return rt_direct_copy(copy, given->kind);

    /* With an array, the runtime has one code for most mistakes, and takes host-to-host for any
     * direction. */
    DRV_TRY(check_box_in_memory(&given->from, extent));
    DRV_TRY(check_box_in_memory(&given->to, extent));
    const bool names_direction = given->kind != CUDA_MEMCPY_HOST_TO_HOST;
    return rt_direct_copy(copy, names_direction ? given->kind : CUDA_MEMCPY_DEFAULT)
               ? CUDA_ERROR_INVALID_VALUE
               : CUDA_SUCCESS;
}
