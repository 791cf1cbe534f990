/* Allocating, freeing and describing device, managed and page-locked memory. */
#include "driver/capture.h"
#include "driver/internal.h"

enum {
    PITCH_ALIGNMENT = 512,
    PINNED_FLAGS =
        CUDA_MEMHOSTALLOC_PORTABLE | CUDA_MEMHOSTALLOC_DEVICEMAP | CUDA_MEMHOSTALLOC_WRITECOMBINED,
    REGISTER_FLAGS = CUDA_MEMHOSTREGISTER_PORTABLE | CUDA_MEMHOSTREGISTER_DEVICEMAP |
                     CUDA_MEMHOSTREGISTER_IOMEMORY | CUDA_MEMHOSTREGISTER_READ_ONLY
};

bool drv_find_allocation(const drv_context *context, const void *address, gsim_span *span) {
    return gsim_find(drv_simulated(context), address, span);
}

static int allocate(const drv_context *context, void **data, size_t size, gsim_memory memory,
                    unsigned flags) {
    DRV_NEED(data);
    *data = NULL;
    if (size == 0)
        return CUDA_SUCCESS;
    DRV_TRY(drv_check_unsafe_call());
    return gsim_allocate(drv_simulated(context), data, size, memory, flags);
}

/* `kinds` has a bit for each gsim_memory that the call may free. */
static int free_one_of(const drv_context *context, void *data, unsigned kinds) {
    DRV_TRY(drv_check_unsafe_call());
    if (!data)
        return CUDA_SUCCESS;
    return drv_free_in_order(context->device, data, kinds, NULL);
}

/* ---- Device memory ---- */

int drv_allocate(const drv_context *context, void **data, size_t size) {
    return allocate(context, data, size, GSIM_DEVICE, 0);
}

int drv_allocate_pitched(const drv_context *context, void **data, size_t *pitch, size_t width,
                         size_t height) {
    DRV_NEED(pitch && width <= SIZE_MAX / 2);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    size_t size;
    if (__builtin_mul_overflow(*pitch, height, &size))
        size = SIZE_MAX; /* which is refused as too much */
    return drv_allocate(context, data, size);
}

int drv_free(const drv_context *context, void *data) {
    return free_one_of(context, data, 1 << GSIM_DEVICE | 1 << GSIM_MANAGED);
}

/* ---- Page-locked memory ---- */

int drv_allocate_pinned(const drv_context *context, void **data, size_t size, unsigned flags) {
    DRV_NEED(!(flags & ~(unsigned)PINNED_FLAGS));
    return allocate(context, data, size, GSIM_PINNED, flags);
}

int drv_free_pinned(const drv_context *context, void *data) {
    return free_one_of(context, data, 1 << GSIM_PINNED);
}

int drv_register(const drv_context *context, void *data, size_t size, unsigned flags) {
    DRV_NEED(data && !(flags & ~(unsigned)REGISTER_FLAGS));
    DRV_TRY(drv_check_unsafe_call());
    return gsim_allocate(drv_simulated(context), &data, size, GSIM_REGISTERED, flags);
}

int drv_unregister(const drv_context *context, void *data) {
    gsim_span span;
    DRV_NEED(data);
    if (!drv_find_allocation(context, data, &span))
        return drv_error(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    return free_one_of(context, data, 1 << GSIM_REGISTERED);
}

static int find_page_locked(const drv_context *context, const void *data, gsim_span *span) {
    DRV_NEED(drv_find_allocation(context, data, span) && drv_is_page_locked(span));
    return CUDA_SUCCESS;
}

int drv_pinned_device_pointer(const drv_context *context, void **device_pointer, void *data,
                              unsigned flags) {
    gsim_span span;
    DRV_NEED(device_pointer && flags == 0);
    DRV_TRY(find_page_locked(context, data, &span));
    *device_pointer = data;
    return CUDA_SUCCESS;
}

/* With unified addressing, all page-locked memory is mapped, whether or not that was asked for. */
int drv_pinned_flags(const drv_context *context, unsigned *flags, const void *data) {
    gsim_span span;
    DRV_NEED(flags);
    DRV_TRY(find_page_locked(context, data, &span));
    *flags = span.flags | CUDA_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}

/* ---- Managed memory ---- */

int drv_allocate_managed(const drv_context *context, void **data, size_t size, unsigned flags) {
    DRV_NEED(flags == CUDA_MEM_ATTACH_GLOBAL || flags == CUDA_MEM_ATTACH_HOST);
    return allocate(context, data, size, GSIM_MANAGED, flags);
}

/* Fails unless all these bytes are in one allocation of managed memory. */
static int check_managed(const drv_context *context, const void *data, size_t size) {
    gsim_span span;
    DRV_NEED(drv_find_allocation(context, data, &span));
    DRV_NEED(span.memory == GSIM_MANAGED && drv_fits_in(&span, data, size));
    return CUDA_SUCCESS;
}

int drv_advise(const drv_context *context, const void *data, size_t size, int advice) {
    DRV_NEED(size > 0);
    DRV_NEED(advice >= CUDA_MEM_ADVISE_SET_READ_MOSTLY &&
             advice <= CUDA_MEM_ADVISE_UNSET_ACCESSED_BY);
    return check_managed(context, data, size);
}

int drv_prefetch(const drv_context *context, const void *stream, const void *data, size_t size,
                 drv_location where, unsigned flags) {
    gsim_stream *found;
    drv_device *destination;
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    DRV_NEED(size > 0 && flags == 0);
    if (where.type == CUDA_MEM_LOCATION_TYPE_DEVICE)
        DRV_TRY(drv_device_get(where.id, &destination));
    DRV_TRY(check_managed(context, data, size));
    return gsim_stream_mark(found);
}

int drv_attach(const drv_context *context, const void *stream, const void *data, size_t size,
               unsigned flags) {
    gsim_stream *found;
    DRV_TRY(drv_find_uncaptured_stream(context, stream, &found));
    DRV_NEED(flags == CUDA_MEM_ATTACH_GLOBAL || flags == CUDA_MEM_ATTACH_HOST ||
             flags == CUDA_MEM_ATTACH_SINGLE);
    DRV_TRY(check_managed(context, data, size));
    return gsim_stream_mark(found);
}
