/* Virtual memory management: reserving addresses, and mapping physical memory to them.
 *
 * The simulator has no page tables, so this imitates them with copies. A reserved range is an
 * ordinary allocation, and so its unmapped parts do not fault. The bytes of physical memory live in
 * the range while it is mapped. Unmapping saves them in an allocation of their own, and the next
 * mapping copies them back. That is why it can be mapped at only one address at a time. */
#include "driver/internal.h"

struct drv_physical {
    drv_device *device;
    size_t size;
    char *address;      /* where it is mapped, or NULL */
    void *saved;        /* its bytes since it was unmapped, or NULL */
    drv_physical *next; /* in the device's list of those that are mapped */
};

static bool is_whole_granules(size_t size) {
    return size > 0 && size % DRV_MAPPING_GRANULARITY == 0;
}

static int allocate(drv_device *device, void **data, size_t size) {
    DRV_TRY(drv_check_fault(&device->primary));
    return gsim_allocate(device->simulated, data, size, GSIM_DEVICE, GSIM_OUTLIVES_RESET);
}

static int release(drv_device *device, void *data) {
    DRV_TRY(drv_check_fault(&device->primary));
    return drv_free(&device->primary, data);
}

/* The copy has a stream of its own, so that it orders none of the program's. */
static int copy_aside(const drv_device *device, void *to, const void *from, size_t size) {
    gsim_copy copy = drv_linear_copy((gsim_side){.data = to}, (gsim_side){.data = from}, size);
    copy.call = GSIM_CALL_REMAP;
    gsim_stream *stream;
    DRV_TRY(gsim_stream_create(device->simulated, &stream, CUDA_STREAM_NON_BLOCKING));
    int code = gsim_transfer(stream, &copy);
    if (code == CUDA_SUCCESS)
        code = gsim_stream_synchronize(stream);
    gsim_stream_destroy(device->simulated, stream);
    return code;
}

int drv_range_check(const drv_device *device, const void *start, size_t size) {
    gsim_span span;
    DRV_NEED(is_whole_granules(size));
    DRV_NEED(gsim_find(device->simulated, start, &span) && drv_fits_in(&span, start, size));
    return CUDA_SUCCESS;
}

int drv_range_reserve(drv_device *device, void **start, size_t size, size_t alignment) {
    DRV_NEED(start && is_whole_granules(size) && (alignment & (alignment - 1)) == 0);
    *start = NULL;
    return allocate(device, start, size);
}

int drv_range_free(drv_device *device, void *start, size_t size) {
    DRV_TRY(drv_range_check(device, start, size));
    return release(device, start);
}

int drv_physical_create(drv_physical **physical, size_t size,
                        const drv_memory_properties *properties) {
    drv_device *device;
    DRV_NEED(physical && is_whole_granules(size));
    DRV_NEED(properties && properties->location.type == CUDA_MEM_LOCATION_TYPE_DEVICE);
    DRV_TRY(drv_device_get(properties->location.id, &device));
    *physical = drv_handle_create(DRV_HANDLE_PHYSICAL, sizeof **physical);
    if (!*physical)
        return drv_error(CUDA_ERROR_OUT_OF_MEMORY);
    **physical = (drv_physical){.device = device, .size = size};
    return CUDA_SUCCESS;
}

int drv_physical_release(drv_physical *physical) {
    DRV_NEED(drv_handle_is(physical, DRV_HANDLE_PHYSICAL));
    drv_handle_retire(physical);
    return release(physical->device, physical->saved);
}

static bool overlaps(const drv_physical *mapped, const char *start, size_t size) {
    return start < mapped->address + mapped->size && mapped->address < start + size;
}

static bool lies_within(const drv_physical *mapped, const char *start, size_t size) {
    return mapped->address >= start && mapped->address + mapped->size <= start + size;
}

/* It needs the device's mapping_lock. */
static int map(drv_device *device, char *start, drv_physical *physical) {
    if (physical->address)
        return drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                          "cuMemMap: the simulator maps physical memory at only one address at a "
                          "time; unmap it first");
    for (const drv_physical *other = device->mapped; other; other = other->next)
        DRV_NEED(!overlaps(other, start, physical->size));
    if (physical->saved)
        DRV_TRY(copy_aside(device, start, physical->saved, physical->size));
    DRV_TRY(release(device, physical->saved));
    physical->saved = NULL;
    physical->address = start;
    physical->next = device->mapped;
    device->mapped = physical;
    return CUDA_SUCCESS;
}

int drv_map(drv_device *device, void *start, size_t size, size_t offset, drv_physical *physical) {
    DRV_TRY(drv_range_check(device, start, size));
    DRV_NEED(drv_handle_is(physical, DRV_HANDLE_PHYSICAL));
    DRV_NEED(size == physical->size && offset == 0);
    pthread_mutex_lock(&device->mapping_lock);
    const int code = map(device, start, physical);
    pthread_mutex_unlock(&device->mapping_lock);
    return code;
}

/* Saves the bytes of mapped memory, unless it was released and so can never be mapped again. */
static int save(drv_physical *physical) {
    if (!drv_handle_is(physical, DRV_HANDLE_PHYSICAL))
        return CUDA_SUCCESS;
    DRV_TRY(allocate(physical->device, &physical->saved, physical->size));
    return copy_aside(physical->device, physical->saved, physical->address, physical->size);
}

/* It needs the device's mapping_lock. */
static int unmap(drv_device *device, const char *start, size_t size) {
    drv_physical **link = &device->mapped;
    while (*link) {
        drv_physical *physical = *link;
        if (lies_within(physical, start, size)) {
            DRV_TRY(save(physical));
            physical->address = NULL;
            *link = physical->next;
        } else {
            link = &physical->next;
        }
    }
    return CUDA_SUCCESS;
}

int drv_unmap(drv_device *device, const void *start, size_t size) {
    DRV_TRY(drv_range_check(device, start, size));
    pthread_mutex_lock(&device->mapping_lock);
    const int code = unmap(device, start, size);
    pthread_mutex_unlock(&device->mapping_lock);
    return code;
}
