/* Allocating and describing memory. */
#include "standin/calls.h"

enum { PITCH_ALIGNMENT = 512, HOST_FLAGS = 7, MAPPED = 2, REGISTER_FLAGS = 15, LAST_ADVICE = 6 };
enum { UNREGISTERED, ON_HOST, ON_DEVICE, IS_MANAGED, NO_DEVICE = -2 };

typedef struct pointer_attributes {
    int type, device;
    const void *device_pointer, *host_pointer;
    long reserved[8];
} pointer_attributes;

int rt_allocate(void **data, size_t size, gsim_memory memory, unsigned flags) {
    RT_NEED(data);
    RT_TRY(rt_enter());
    *data = NULL;
    return size ? rt_result(gsim_allocate(gsim_process_device(), data, size, memory, flags))
                : GSIM_OK;
}

GS_API int cudaMalloc(void **data, size_t size) {
    return rt_allocate(data, size, GSIM_DEVICE, 0);
}

GS_API int cudaMallocManaged(void **data, size_t size, unsigned flags) {
    RT_NEED(flags == 1 || flags == 2);
    return rt_allocate(data, size, GSIM_MANAGED, flags);
}

GS_API int cudaHostAlloc(void **data, size_t size, unsigned flags) {
    RT_NEED(!(flags & ~HOST_FLAGS));
    return rt_allocate(data, size, GSIM_PINNED, flags);
}

GS_API int cudaMallocHost(void **data, size_t size) {
    return cudaHostAlloc(data, size, 0);
}

GS_API int cudaMallocPitch(void **data, size_t *pitch, size_t width, size_t height) {
    size_t size;
    RT_NEED(pitch && width <= SIZE_MAX / 2);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return cudaMalloc(data, __builtin_mul_overflow(*pitch, height, &size) ? SIZE_MAX : size);
}

GS_API int cudaMalloc3D(rt_pitched *made, rt_extent extent) {
    size_t rows;
    RT_NEED(made && !__builtin_mul_overflow(extent.height, extent.depth, &rows));
    made->width = extent.width;
    made->height = extent.height;
    return cudaMallocPitch(&made->data, &made->pitch, extent.width, rows);
}

static int release(void *data, unsigned kinds) {
    RT_TRY(rt_enter());
    return data ? rt_result(gsim_free(gsim_process_device(), data, kinds, NULL)) : GSIM_OK;
}

GS_API int cudaFree(void *data) {
    return release(data, 1 << GSIM_DEVICE | 1 << GSIM_MANAGED);
}

GS_API int cudaFreeHost(void *data) {
    return release(data, 1 << GSIM_PINNED);
}

GS_API int cudaHostRegister(void *data, size_t size, unsigned flags) {
    RT_NEED(data && !(flags & ~REGISTER_FLAGS));
    RT_TRY(rt_enter());
    return rt_result(gsim_allocate(gsim_process_device(), &data, size, GSIM_REGISTERED, flags));
}

GS_API int cudaHostUnregister(void *data) {
    RT_NEED(data);
    RT_TRY(gsim_find(gsim_process_device(), data, &(gsim_span){0}) ? GSIM_OK : GSIM_NOT_REGISTERED);
    return release(data, 1 << GSIM_REGISTERED);
}

static bool is_pinned(const void *data, gsim_span *span) {
    return gsim_find(gsim_process_device(), data, span) &&
           (span->memory == GSIM_PINNED || span->memory == GSIM_REGISTERED);
}

GS_API int cudaHostGetDevicePointer(void **device_pointer, void *data, unsigned flags) {
    RT_TRY(rt_enter());
    RT_NEED(device_pointer && !flags && is_pinned(data, &(gsim_span){0}));
    *device_pointer = data;
    return GSIM_OK;
}

GS_API int cudaHostGetFlags(unsigned *flags, void *data) {
    gsim_span span;
    RT_TRY(rt_enter());
    RT_NEED(flags && is_pinned(data, &span));
    *flags = span.flags | MAPPED;
    return GSIM_OK;
}

GS_API int cudaPointerGetAttributes(pointer_attributes *found, const void *data) {
    gsim_span span;
    RT_NEED(found);
    RT_TRY(rt_enter());
    if (!gsim_find(gsim_process_device(), data, &span))
        *found = (pointer_attributes){UNREGISTERED, NO_DEVICE, NULL, data};
    else if (span.memory == GSIM_MANAGED || is_pinned(data, &span))
        *found =
            (pointer_attributes){span.memory == GSIM_MANAGED ? IS_MANAGED : ON_HOST, 0, data, data};
    else
        *found = (pointer_attributes){ON_DEVICE, 0, data, NULL};
    return GSIM_OK;
}

GS_API int cudaMemGetInfo(size_t *unused, size_t *total) {
    size_t ignored;
    RT_TRY(rt_enter());
    gsim_memory_info(gsim_process_device(), unused ? unused : &ignored,
                     total ? total : &(size_t){0});
    return GSIM_OK;
}

int rt_check_managed(const void *data, size_t size) {
    gsim_span span;
    bool fits = gsim_find(gsim_process_device(), data, &span) && span.memory == GSIM_MANAGED &&
                size <= span.size - (size_t)((const char *)data - (const char *)span.start);
    return fits ? GSIM_OK : GSIM_INVALID_VALUE;
}

/* Managed memory has one home here, so advice and prefetches have nothing to move. */
GS_API int cudaMemAdvise(const void *data, size_t size, int advice, rt_location where) {
    (void)where;
    RT_TRY(rt_enter());
    RT_NEED(size && advice >= 1 && advice <= LAST_ADVICE);
    return rt_result(rt_check_managed(data, size));
}

GS_API int cudaGetSymbolAddress(void **data, const void *symbol) {
    RT_NEED(data);
    RT_TRY(rt_enter());
    return rt_result(rt_find_symbol(symbol, data, &(size_t){0}));
}

GS_API int cudaGetSymbolSize(size_t *size, const void *symbol) {
    RT_NEED(size);
    RT_TRY(rt_enter());
    return rt_result(rt_find_symbol(symbol, &(void *){NULL}, size));
}
