/* Allocating and freeing memory, and memory pools. */
#include "standin/driver/driver.h"

/* ---- Device and managed memory ---- */

/* Unlike the runtime, the driver refuses to allocate nothing. */
static int enter_allocation(bool is_empty) {
    if (is_empty)
        return drv_fail(CUDA_ERROR_INVALID_VALUE, "the driver cannot allocate 0 bytes");
    return cu_enter();
}

GS_API int cuMemAlloc_v2(void **data, size_t size) {
    CU_TRY(enter_allocation(size == 0));
    return drv_report(drv_allocate(cu_context(), data, size));
}

GS_API int cuMemAllocPitch_v2(void **data, size_t *pitch, size_t width, size_t height,
                              unsigned element_bytes) {
    CU_TRY(enter_allocation(width == 0 || height == 0));
    CU_NEED(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    return drv_report(drv_allocate_pitched(cu_context(), data, pitch, width, height));
}

GS_API int cuMemAllocManaged(void **data, size_t size, unsigned flags) {
    CU_TRY(enter_allocation(size == 0));
    return drv_report(drv_allocate_managed(cu_context(), data, size, flags));
}

GS_API int cuMemFree_v2(void *data) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_free(cu_context(), data));
}

GS_API int cuMemAdvise_v2(const void *data, size_t size, int advice, drv_location where) {
    (void)where;
    CU_TRY(cu_enter());
    return drv_report(drv_advise(cu_context(), data, size, advice));
}

GS_API int cuMemAdvise(const void *data, size_t size, int advice, int ordinal) {
    const drv_location where = {.type = CUDA_MEM_LOCATION_TYPE_DEVICE, .id = ordinal};
    return cuMemAdvise_v2(data, size, advice, where);
}

GS_API int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    CU_TRY(cu_enter());
    drv_device_memory(drv_context_device(cu_context()), free_bytes, total_bytes);
    return CUDA_SUCCESS;
}

/* ---- Page-locked memory ---- */

GS_API int cuMemHostAlloc(void **data, size_t size, unsigned flags) {
    CU_TRY(cu_enter());
    return drv_report(drv_allocate_pinned(cu_context(), data, size, flags));
}

GS_API int cuMemAllocHost_v2(void **data, size_t size) {
    return cuMemHostAlloc(data, size, 0);
}

GS_API int cuMemFreeHost(void *data) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_free_pinned(cu_context(), data));
}

GS_API int cuMemHostRegister_v2(void *data, size_t size, unsigned flags) {
    CU_TRY(cu_enter());
    return drv_report(drv_register(cu_context(), data, size, flags));
}
CU_ALSO_WITHOUT_V2(cuMemHostRegister);

GS_API int cuMemHostUnregister(void *data) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_unregister(cu_context(), data));
}

GS_API int cuMemHostGetDevicePointer_v2(void **device_pointer, void *data, unsigned flags) {
    CU_TRY(cu_enter());
    return drv_report(drv_pinned_device_pointer(cu_context(), device_pointer, data, flags));
}

GS_API int cuMemHostGetFlags(unsigned *flags, void *data) {
    CU_TRY(cu_enter());
    return drv_report(drv_pinned_flags(cu_context(), flags, data));
}

/* ---- Memory pools ---- */

GS_API int cuDeviceGetDefaultMemPool(drv_pool **pool, int ordinal) {
    drv_device *device;
    CU_TRY(drv_begin_call());
    CU_TRY(drv_device_get(ordinal, &device));
    return drv_report(drv_default_pool(device, pool));
}

GS_API int cuDeviceGetMemPool(drv_pool **pool, int ordinal) {
    drv_device *device;
    CU_TRY(drv_begin_call());
    CU_TRY(drv_device_get(ordinal, &device));
    return drv_report(drv_current_pool(device, pool));
}

GS_API int cuDeviceSetMemPool(int ordinal, drv_pool *pool) {
    drv_device *device;
    CU_TRY(drv_device_get(ordinal, &device));
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_set_current_pool(device, pool));
}

GS_API int cuMemPoolCreate(drv_pool **pool, const drv_memory_properties *properties) {
    CU_TRY(drv_begin_call());
    return drv_report(drv_pool_create(pool, properties));
}

GS_API int cuMemPoolDestroy(drv_pool *pool) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_pool_destroy(cu_context(), pool));
}

GS_API int cuMemPoolTrimTo(drv_pool *pool, size_t bytes_to_keep) {
    (void)bytes_to_keep;
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_pool_trim(cu_context(), pool));
}

GS_API int cuMemPoolGetAttribute(drv_pool *pool, int attribute, void *value) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_pool_get_attribute(cu_context(), pool, attribute, value));
}

GS_API int cuMemPoolSetAttribute(drv_pool *pool, int attribute, const void *value) {
    CU_TRY(cu_enter_with_handle());
    return drv_report(drv_pool_set_attribute(cu_context(), pool, attribute, value));
}
