/* Virtual memory. A reserved range is an ordinary allocation, so its unmapped parts do not fault.
 * A piece of physical memory is mapped in one place at a time, and is a copy while it is in none.
 */
#include "standin/driver/driver.h"

#include <pthread.h>

enum { GRANULE = 2 << 20, ON_DEVICE = 1 };

typedef struct physical {
    size_t size;
    char *mapped, *saved;
    struct physical *next; /* that is mapped */
} physical;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static physical *mappings;

static int check_range(const char *start, size_t size) {
    gsim_span span;
    return size && size % GRANULE == 0 && gsim_find(gsim_process_device(), start, &span) &&
                   size <= span.size - (size_t)(start - (char *)span.start)
               ? drv_start()
               : GSIM_INVALID_VALUE;
}

/* It has a stream of its own, so that it orders none of the program's. */
static int copy(void *to, const void *from, size_t size) {
    enum { NON_BLOCKING = 1 };
    const gsim_copy whole = {
        .to = {to}, .from = {from}, .width = size, .rows = 1, .slices = 1, .call = GSIM_CALL_REMAP};
    gsim_stream *stream;
    RT_TRY(gsim_stream_create(gsim_process_device(), &stream, NON_BLOCKING));
    int code = gsim_transfer(stream, &whole);
    code = code ? code : gsim_stream_synchronize(stream);
    gsim_stream_destroy(gsim_process_device(), stream);
    return rt_result(code);
}

/* Virtual memory belongs to no context. */
static int allocate(void **data, size_t size) {
    return rt_allocate(data, size, GSIM_DEVICE, GSIM_OUTLIVES_RESET);
}

GS_API int cuMemGetAllocationGranularity(size_t *size, const rt_pool_properties *wanted) {
    RT_NEED(size && wanted);
    *size = GRANULE;
    return GSIM_OK;
}

/* The address is only a hint. */
GS_API int cuMemAddressReserve(void **start, size_t size, size_t alignment) {
    RT_TRY(drv_start());
    RT_NEED(size && size % GRANULE == 0 && !(alignment & (alignment - 1)));
    return allocate(start, size);
}

GS_API int cuMemAddressFree(void *start, size_t size) {
    RT_TRY(check_range(start, size));
    return cudaFree(start);
}

GS_API int cuMemCreate(physical **made, size_t size, const rt_pool_properties *wanted) {
    RT_TRY(drv_start());
    RT_NEED(made && size && size % GRANULE == 0 && wanted && wanted->where.type == ON_DEVICE);
    RT_TRY(drv_check_device(wanted->where.id));
    RT_TRY((*made = drv_handle_make(DRV_PHYSICAL, sizeof **made)) ? GSIM_OK : GSIM_OUT_OF_MEMORY);
    (*made)->size = size;
    return GSIM_OK;
}

GS_API int cuMemRelease(physical *p) {
    RT_NEED(drv_handle_is(p, DRV_PHYSICAL));
    drv_handle_end(p);
    return cudaFree(p->saved);
}

static int map(char *start, physical *p) {
    if (p->mapped)
        return rt_result(rt_refuse(GSIM_NOT_SUPPORTED, "cuMemMap: the simulator maps memory in one "
                                                       "place at a time; unmap it first"));
    for (const physical *other = mappings; other; other = other->next)
        RT_NEED(start >= other->mapped + other->size || other->mapped >= start + p->size);
    DRV_PASS(p->saved ? copy(start, p->saved, p->size) : GSIM_OK);
    DRV_PASS(cudaFree(p->saved));
    *p = (physical){p->size, start, NULL, mappings};
    mappings = p;
    return GSIM_OK;
}

GS_API int cuMemMap(char *start, size_t size, size_t offset, physical *p) {
    RT_TRY(check_range(start, size));
    RT_NEED(drv_handle_is(p, DRV_PHYSICAL) && size == p->size && !offset);
    pthread_mutex_lock(&lock);
    const int code = map(start, p);
    pthread_mutex_unlock(&lock);
    return code;
}

static int unmap(const char *start, size_t size) {
    for (physical **link = &mappings, *p; (p = *link);) {
        if (p->mapped < start || p->mapped + p->size > start + size) {
            link = &p->next;
            continue;
        }
        DRV_PASS(drv_handle_is(p, DRV_PHYSICAL) ? allocate((void **)&p->saved, p->size) : 0);
        DRV_PASS(p->saved ? copy(p->saved, p->mapped, p->size) : GSIM_OK);
        p->mapped = NULL;
        *link = p->next;
    }
    return GSIM_OK;
}

GS_API int cuMemUnmap(const char *start, size_t size) {
    RT_TRY(check_range(start, size));
    pthread_mutex_lock(&lock);
    const int code = unmap(start, size);
    pthread_mutex_unlock(&lock);
    return code;
}

/* Whatever is asked for, the device may read and write. */
GS_API int cuMemSetAccess(const char *start, size_t size, const void *rights, size_t count) {
    RT_NEED(rights && count);
    return rt_result(check_range(start, size));
}
