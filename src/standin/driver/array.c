/* Arrays, and texture and surface objects. An object's handle is a void * here. */
#include "driver/array.h"

#include "standin/driver/driver.h"

/* ---- Arrays ---- */

GS_API int cuArray3DCreate_v2(drv_array **array, const drv_array_shape *shape) {
    CU_TRY(cu_enter());
    return drv_report(drv_array_create(cu_context(), array, shape));
}

GS_API int cuArrayCreate_v2(drv_array **array, const drv_shape_2d *given) {
    CU_TRY(cu_enter());
    CU_NEED(given);
    const drv_array_shape shape = {
        .width = given->width, .height = given->height, .format = given->format};
    return drv_report(drv_array_create(cu_context(), array, &shape));
}

GS_API int cuArrayDestroy(drv_array *array) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_array_destroy(array));
}

GS_API int cuArray3DGetDescriptor_v2(drv_array_shape *shape, const drv_array *array) {
    CU_TRY(cu_enter_with_handle());
    CU_NEED(shape);
    CU_TRY(drv_array_check(array));
    *shape = array->shape;
    return CUDA_SUCCESS;
}

GS_API int cuArrayGetDescriptor_v2(drv_shape_2d *shape, const drv_array *array) {
    CU_TRY(cu_enter_with_handle());
    CU_TRY(drv_array_check(array));
    CU_NEED(shape);
    *shape = (drv_shape_2d){
        .width = array->shape.width, .height = array->shape.height, .format = array->shape.format};
    return CUDA_SUCCESS;
}

GS_API int cuMipmappedArrayCreate(drv_mipmap **mipmap, const drv_array_shape *shape,
                                  unsigned level_count) {
    CU_TRY(cu_enter());
    return drv_report(drv_mipmap_create(cu_context(), mipmap, shape, level_count));
}

GS_API int cuMipmappedArrayGetLevel(drv_array **array, const drv_mipmap *mipmap, unsigned level) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_mipmap_level(mipmap, level, array));
}

GS_API int cuMipmappedArrayDestroy(drv_mipmap *mipmap) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_mipmap_destroy(mipmap));
}

/* ---- Objects ---- */

GS_API int cuTexObjectCreate(void **handle, const drv_resource *resource,
                             const gsim_sampler *sampler, const drv_view *view) {
    CU_TRY(cu_enter());
    return drv_report(drv_texture_create(cu_context(), handle, resource, sampler, view));
}

GS_API int cuSurfObjectCreate(void **handle, const drv_resource *resource) {
    CU_TRY(cu_enter());
    return drv_report(drv_surface_create(cu_context(), handle, resource));
}

/* As on a GPU, this and the next succeed for a stale handle. Only a checker hears of it. */
GS_API int cuTexObjectDestroy(void *handle) {
    CU_TRY(cu_enter_with_handle());
    drv_report(drv_texture_destroy(cu_context(), handle, GSIM_TEXTURE));
    return CUDA_SUCCESS;
}

GS_API int cuSurfObjectDestroy(void *handle) {
    CU_TRY(cu_enter_with_handle());
    drv_report(drv_texture_destroy(cu_context(), handle, GSIM_SURFACE));
    return CUDA_SUCCESS;
}

static int get_resource(drv_resource *resource, const void *handle, gsim_memory kind) {
    drv_texture texture;
    DRV_TRY(cu_enter());
    DRV_NEED(resource);
    DRV_TRY(drv_texture_find(cu_context(), handle, kind, &texture));
    *resource = texture.resource;
    return CUDA_SUCCESS;
}

GS_API int cuTexObjectGetResourceDesc(drv_resource *resource, const void *handle) {
    return drv_report(get_resource(resource, handle, GSIM_TEXTURE));
}

GS_API int cuSurfObjectGetResourceDesc(drv_resource *resource, const void *handle) {
    return drv_report(get_resource(resource, handle, GSIM_SURFACE));
}

GS_API int cuTexObjectGetTextureDesc(gsim_sampler *sampler, const void *handle) {
    drv_texture texture;
    CU_TRY(cu_enter());
    CU_NEED(sampler);
    CU_TRY(drv_texture_find(cu_context(), handle, GSIM_TEXTURE, &texture));
    *sampler = texture.simulated.sampler;
    return CUDA_SUCCESS;
}

GS_API int cuTexObjectGetResourceViewDesc(drv_view *view, const void *handle) {
    CU_TRY(cu_enter());
    return drv_report(drv_texture_view(cu_context(), handle, view));
}

GS_API int cuDeviceGetTexture1DLinearMaxWidth(size_t *width, unsigned code, unsigned channels,
                                              int ordinal) {
    const drv_format format = {.code = code, .channels = channels};
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    return drv_report(drv_linear_texture_width(format, width));
}
