/* Allocating, freeing and describing memory. */
#include "standin/runtime/runtime.h"

/* ---- Device and managed memory ---- */

GS_API int cudaMalloc(void **data, size_t size) {
    RT_TRY(rt_enter());
    return rt_result(drv_allocate(rt_context(), data, size));
}

GS_API int cudaMallocPitch(void **data, size_t *pitch, size_t width, size_t height) {
    RT_TRY(rt_enter());
    return rt_result(drv_allocate_pitched(rt_context(), data, pitch, width, height));
}

GS_API int cudaMalloc3D(rt_pitched *memory, drv_xyz extent) {
    size_t rows;
    const bool overflows = __builtin_mul_overflow(extent.y, extent.z, &rows);
    RT_NEED(memory && !overflows);
    memory->width = extent.x;
    memory->height = extent.y;
    return cudaMallocPitch(&memory->data, &memory->pitch, extent.x, rows);
}

GS_API int cudaMallocManaged(void **data, size_t size, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_allocate_managed(rt_context(), data, size, flags));
}

GS_API int cudaFree(void *data) {
    RT_TRY(rt_enter());
    return rt_result(drv_free(rt_context(), data));
}

GS_API int cudaMemAdvise(const void *data, size_t size, int advice, drv_location where) {
    (void)where;
    RT_TRY(rt_enter());
    return rt_result(drv_advise(rt_context(), data, size, advice));
}

GS_API int cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    RT_TRY(rt_enter());
    drv_device_memory(drv_context_device(rt_context()), free_bytes, total_bytes);
    return CUDA_SUCCESS;
}

/* ---- Page-locked memory ---- */

GS_API int cudaHostAlloc(void **data, size_t size, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_allocate_pinned(rt_context(), data, size, flags));
}

GS_API int cudaMallocHost(void **data, size_t size) {
    return cudaHostAlloc(data, size, 0);
}

GS_API int cudaFreeHost(void *data) {
    RT_TRY(rt_enter());
    return rt_result(drv_free_pinned(rt_context(), data));
}

GS_API int cudaHostRegister(void *data, size_t size, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_register(rt_context(), data, size, flags));
}

GS_API int cudaHostUnregister(void *data) {
    RT_TRY(rt_enter());
    return rt_result(drv_unregister(rt_context(), data));
}

GS_API int cudaHostGetDevicePointer(void **device_pointer, void *data, unsigned flags) {
    RT_TRY(rt_enter());
    return rt_result(drv_pinned_device_pointer(rt_context(), device_pointer, data, flags));
}

GS_API int cudaHostGetFlags(unsigned *flags, void *data) {
    RT_TRY(rt_enter());
    return rt_result(drv_pinned_flags(rt_context(), flags, data));
}

/* ---- Pointers and symbols ---- */

/* cudaPointerAttributes. */
typedef struct pointer_attributes {
    int type;
    int device;
    const void *device_pointer;
    const void *host_pointer;
    long reserved[8];
} pointer_attributes;

static int type_of(const gsim_span *span) {
    if (span->memory == GSIM_MANAGED)
        return CUDA_MEMORY_TYPE_MANAGED;
    return drv_is_page_locked(span) ? CUDA_MEMORY_TYPE_HOST : CUDA_MEMORY_TYPE_DEVICE;
}

GS_API int cudaPointerGetAttributes(pointer_attributes *attributes, const void *data) {
    gsim_span span;
    RT_NEED(attributes);
    RT_TRY(rt_enter());
    if (!drv_find_allocation(rt_context(), data, &span)) {
        *attributes = (pointer_attributes){.type = CUDA_MEMORY_TYPE_UNREGISTERED,
                                           .device = CUDA_DEVICE_INVALID,
                                           .host_pointer = data};
        return CUDA_SUCCESS;
    }
    const int type = type_of(&span);
    *attributes =
        (pointer_attributes){.type = type,
                             .device = drv_context_ordinal(rt_context()),
                             .device_pointer = data,
                             .host_pointer = type == CUDA_MEMORY_TYPE_DEVICE ? NULL : data};
    return CUDA_SUCCESS;
}

GS_API int cudaGetSymbolAddress(void **data, const void *symbol) {
    RT_NEED(data);
    return rt_result(rt_enter_symbol(symbol, data, NULL));
}

GS_API int cudaGetSymbolSize(size_t *size, const void *symbol) {
    RT_NEED(size);
    return rt_result(rt_enter_symbol(symbol, NULL, size));
}

/* ---- Memory pools ---- */

GS_API int cudaDeviceGetDefaultMemPool(drv_pool **pool, int ordinal) {
    drv_device *device;
    RT_TRY(rt_start_on(ordinal, &device));
    return rt_result(drv_default_pool(device, pool));
}

GS_API int cudaDeviceGetMemPool(drv_pool **pool, int ordinal) {
    drv_device *device;
    RT_TRY(rt_start_on(ordinal, &device));
    return rt_result(drv_current_pool(device, pool));
}

GS_API int cudaDeviceSetMemPool(int ordinal, drv_pool *pool) {
    drv_device *device;
    RT_TRY(drv_device_get(ordinal, &device));
    RT_TRY(rt_enter());
    return rt_result(drv_set_current_pool(device, pool));
}

GS_API int cudaMemPoolCreate(drv_pool **pool, const drv_memory_properties *properties) {
    RT_TRY(rt_start());
    return rt_result(drv_pool_create(pool, properties));
}

GS_API int cudaMemPoolDestroy(drv_pool *pool) {
    RT_TRY(rt_enter());
    return rt_result(drv_pool_destroy(rt_context(), pool));
}

GS_API int cudaMemPoolTrimTo(drv_pool *pool, size_t bytes_to_keep) {
    (void)bytes_to_keep;
    RT_TRY(rt_enter());
    return rt_result(drv_pool_trim(rt_context(), pool));
}

GS_API int cudaMemPoolGetAttribute(drv_pool *pool, int attribute, void *value) {
    RT_TRY(rt_enter());
    return rt_result(drv_pool_get_attribute(rt_context(), pool, attribute, value));
}

GS_API int cudaMemPoolSetAttribute(drv_pool *pool, int attribute, const void *value) {
    RT_TRY(rt_enter());
    return rt_result(drv_pool_set_attribute(rt_context(), pool, attribute, value));
}
