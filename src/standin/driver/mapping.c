/* Virtual memory management. driver/mapping.c says how it is imitated. Some of these calls have
 * more parameters, which are only hints or must be 0. */
#include "standin/driver/driver.h"

static drv_device *device(void) {
    return drv_context_device(cu_context());
}

GS_API int cuMemGetAllocationGranularity(size_t *size, const drv_memory_properties *properties) {
    CU_NEED(size && properties);
    *size = DRV_MAPPING_GRANULARITY;
    return CUDA_SUCCESS;
}

GS_API int cuMemAddressReserve(void **start, size_t size, size_t alignment) {
    CU_TRY(cu_start());
    return drv_report(drv_range_reserve(device(), start, size, alignment));
}

GS_API int cuMemAddressFree(void *start, size_t size) {
    CU_TRY(cu_start());
    return drv_report(drv_range_free(device(), start, size));
}

GS_API int cuMemCreate(drv_physical **physical, size_t size,
                       const drv_memory_properties *properties) {
    CU_TRY(cu_start());
    return drv_report(drv_physical_create(physical, size, properties));
}

GS_API int cuMemRelease(drv_physical *physical) {
    CU_TRY(drv_begin_call());
    return drv_report(drv_physical_release(physical));
}

GS_API int cuMemMap(void *start, size_t size, size_t offset, drv_physical *physical) {
    CU_TRY(cu_start());
    return drv_report(drv_map(device(), start, size, offset, physical));
}

GS_API int cuMemUnmap(const void *start, size_t size) {
    CU_TRY(cu_start());
    return drv_report(drv_unmap(device(), start, size));
}

/* Whatever access is asked for, the device may read and write. */
GS_API int cuMemSetAccess(const void *start, size_t size, const void *access, size_t count) {
    CU_NEED(access && count > 0);
    CU_TRY(cu_start());
    return drv_report(drv_range_check(device(), start, size));
}
