/* Describing copies of boxes, and the sides of copies that lie in arrays. */
#include "driver/array.h"

static bool is_within(size_t start, size_t count, size_t size) {
    return start <= size && count <= size - start;
}

static gsim_side side_at(const gsim_level *texels, drv_xyz position) {
    gsim_side side =
        drv_pitched_side((void *)texels->address, texels->row_pitch, texels->size[1], position);
    side.must_be_reachable = true;
    return side;
}

int drv_array_box(const drv_array *array, drv_xyz position, drv_xyz extent, gsim_side *side) {
    DRV_TRY(drv_array_check(array));
    const gsim_level *texels = &array->texels;
    if (!is_within(position.x, extent.x, texels->row_pitch) ||
        !is_within(position.y, extent.y, texels->size[1]) ||
        !is_within(position.z, extent.z, texels->size[2]))
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "%zu bytes x %zu rows x %zu slices at (%zu, %zu, %zu) do not fit in an "
                        "array of %zu bytes x %u rows x %u slices",
                        extent.x, extent.y, extent.z, position.x, position.y, position.z,
                        texels->row_pitch, texels->size[1], texels->size[2]);
    *side = side_at(texels, position);
    return CUDA_SUCCESS;
}

int drv_array_run(const drv_array *array, size_t x, size_t y, size_t size, gsim_side *side) {
    DRV_TRY(drv_array_check(array));
    const gsim_level *texels = &array->texels;
    if (x > texels->slice_pitch || y >= texels->size[1] ||
        !is_within(y * texels->row_pitch + x, size, texels->slice_pitch))
        return drv_fail(CUDA_ERROR_INVALID_VALUE,
                        "%zu bytes at (%zu, %zu) do not fit in an array of %zu bytes x %u rows",
                        size, x, y, texels->row_pitch, texels->size[1]);
    *side = side_at(texels, (drv_xyz){.x = x, .y = y});
    return CUDA_SUCCESS;
}

/* A pitch or a height of 0 stands for the copy's own width or height. */
static int read_side(const drv_side_3d *given, drv_xyz extent, gsim_side *side) {
    const drv_typed_memory *memory = &given->memory;
    DRV_NEED(memory->type >= CUDA_MEMORYTYPE_HOST && memory->type <= CUDA_MEMORYTYPE_UNIFIED);
    DRV_NEED(memory->type != CUDA_MEMORYTYPE_ARRAY || memory->array);
    if (memory->type == CUDA_MEMORYTYPE_ARRAY)
        return drv_array_box(memory->array, given->position, extent, side);
    const void *start = memory->type == CUDA_MEMORYTYPE_HOST ? memory->host : memory->device;
    const size_t pitch = given->pitch ? given->pitch : extent.x;
    const size_t height = given->height ? given->height : extent.y;
    *side = drv_pitched_side(start, pitch, height, given->position);
    side->must_be_reachable = memory->type == CUDA_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
}

int drv_read_copy_3d(const drv_copy_3d *given, gsim_copy *copy) {
    DRV_NEED(given);
    const drv_xyz extent = given->extent;
    *copy = (gsim_copy){.width = extent.x, .rows = extent.y, .slices = extent.z};
    DRV_TRY(read_side(&given->from, extent, &copy->from));
    return read_side(&given->to, extent, &copy->to);
}
