/* Allocating and describing memory. */
#include "standin/driver/driver.h"

enum { ON_HOST = 1, ON_DEVICE = 2 };

/* Unlike the runtime's, these refuse a size of 0. */
static int check_size(size_t size) {
    if (!size)
        gs_error_set("the driver cannot allocate 0 bytes");
    return size ? drv_enter() : GSIM_INVALID_VALUE;
}

GS_API int cuMemAlloc_v2(void **data, size_t size) {
    RT_TRY(check_size(size));
    return cudaMalloc(data, size);
}

GS_API int cuMemAllocManaged(void **data, size_t size, unsigned flags) {
    RT_TRY(check_size(size));
    return cudaMallocManaged(data, size, flags);
}

GS_API int cuMemAllocPitch_v2(void **data, size_t *pitch, size_t width, size_t height,
                              unsigned item) {
    RT_TRY(check_size(width && height));
    RT_NEED(item == 4 || item == 8 || item == 16);
    return cudaMallocPitch(data, pitch, width, height);
}

GS_API int cuMemHostAlloc(void **data, size_t size, unsigned flags) {
    return DRV_FORWARD(cudaHostAlloc(data, size, flags));
}

GS_API int cuMemAllocHost_v2(void **data, size_t size) {
    return cuMemHostAlloc(data, size, 0);
}

GS_API int cuMemFree_v2(void *data) {
    return cudaFree(data);
}

GS_API int cuMemFreeHost(void *data) {
    return cudaFreeHost(data);
}

GS_API int cuMemHostRegister_v2(void *data, size_t size, unsigned flags) {
    return DRV_FORWARD(cudaHostRegister(data, size, flags));
}
DRV_FIRST_NAME(cuMemHostRegister);

GS_API int cuMemHostUnregister(void *data) {
    return cudaHostUnregister(data);
}

GS_API int cuMemHostGetDevicePointer_v2(void **device_pointer, void *data, unsigned flags) {
    return DRV_FORWARD(cudaHostGetDevicePointer(device_pointer, data, flags));
}

GS_API int cuMemHostGetFlags(unsigned *flags, void *data) {
    return DRV_FORWARD(cudaHostGetFlags(flags, data));
}

GS_API int cuMemGetInfo_v2(size_t *unused, size_t *total) {
    return DRV_FORWARD(cudaMemGetInfo(unused, total));
}

GS_API int cuMemAdvise_v2(const void *data, size_t size, int advice, rt_location where) {
    return DRV_FORWARD(cudaMemAdvise(data, size, advice, where));
}

GS_API int cuMemAdvise(const void *data, size_t size, int advice, int device) {
    return cuMemAdvise_v2(data, size, advice, (rt_location){1, device});
}

GS_API int cuMemGetAddressRange_v2(void **start, size_t *size, const void *data) {
    gsim_span span;
    DRV_PASS(drv_enter());
    DRV_PASS(gsim_find(gsim_process_device(), data, &span) ? GSIM_OK : GSIM_NOT_FOUND);
    if (start)
        *start = span.start;
    if (size)
        *size = span.size;
    return GSIM_OK;
}

/* All is zero for memory that the device does not know, whose span is empty. */
static int describe(void *value, int which, const void *data, const gsim_span *span) {
    enum { CONTEXT = 1, TYPE, DEVICE_POINTER, HOST_POINTER, SYNCS = 6, ID, IS_MANAGED, ORDINAL };
    enum { IS_SHAREABLE = 10, START, SIZE, IS_MAPPED, POOL = 17, NO_DEVICE = -2 };
    const bool is_known = span->size;
    const bool is_managed = is_known && span->memory == GSIM_MANAGED;
    const bool is_pinned =
        is_known && (span->memory == GSIM_PINNED || span->memory == GSIM_REGISTERED);
    switch (value ? which : 0) {
    case CONTEXT: *(void **)value = is_known ? drv_primary_context() : NULL; break;
    case TYPE: *(unsigned *)value = !is_known ? 0 : is_pinned ? ON_HOST : ON_DEVICE; break;
    case DEVICE_POINTER: *(const void **)value = is_known ? data : NULL; break;
    case HOST_POINTER: *(const void **)value = is_pinned || is_managed ? data : NULL; break;
    case ID:
    case START: *(void **)value = span->start; break;
    case SIZE: *(size_t *)value = span->size; break;
    case POOL: *(void **)value = NULL; break;
    case ORDINAL: *(int *)value = is_known ? 0 : NO_DEVICE; break;
    case IS_MANAGED: *(unsigned *)value = is_managed; break;
    case IS_MAPPED: *(bool *)value = is_known; break;
    case SYNCS:
    case IS_SHAREABLE: *(bool *)value = false; break;
    default: return GSIM_INVALID_VALUE;
    }
    return GSIM_OK;
}

GS_API int cuPointerGetAttribute(void *value, int which, const void *data) {
    gsim_span span;
    DRV_PASS(drv_start());
    return gsim_find(gsim_process_device(), data, &span) ? describe(value, which, data, &span)
                                                         : GSIM_INVALID_VALUE;
}

GS_API int cuPointerGetAttributes(unsigned count, const int *which, void **values,
                                  const void *data) {
    gsim_span span;
    DRV_PASS(which && values ? drv_start() : GSIM_INVALID_VALUE);
    if (!gsim_find(gsim_process_device(), data, &span))
        span = (gsim_span){0};
    for (unsigned k = 0; k < count; k++)
        DRV_PASS(describe(values[k], which[k], data, &span));
    return GSIM_OK;
}

GS_API int cuDeviceGetDefaultMemPool(rt_pool **found, int device) {
    return cudaDeviceGetDefaultMemPool(found, device);
}

GS_API int cuDeviceGetMemPool(rt_pool **found, int device) {
    return cudaDeviceGetMemPool(found, device);
}

GS_API int cuDeviceSetMemPool(int device, rt_pool *chosen) {
    return cudaDeviceSetMemPool(device, chosen);
}

GS_API int cuMemPoolCreate(rt_pool **made, const rt_pool_properties *wanted) {
    return cudaMemPoolCreate(made, wanted);
}

GS_API int cuMemPoolDestroy(rt_pool *old) {
    return cudaMemPoolDestroy(old);
}

GS_API int cuMemPoolTrimTo(rt_pool *pool, size_t keep) {
    return cudaMemPoolTrimTo(pool, keep);
}

GS_API int cuMemPoolGetAttribute(rt_pool *pool, int which, void *value) {
    return cudaMemPoolGetAttribute(pool, which, value);
}

GS_API int cuMemPoolSetAttribute(rt_pool *pool, int which, const void *value) {
    return cudaMemPoolSetAttribute(pool, which, value);
}
