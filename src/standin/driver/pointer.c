/* Queries about the memory that a pointer points into. Libraries use them to tell the device's
 * memory from the host's. */
#include "standin/driver/driver.h"

GS_API int cuMemGetAddressRange_v2(void **start, size_t *size, const void *data) {
    gsim_span span;
    DRV_TRY(cu_start_in_context());
    if (!drv_find_allocation(cu_context(), data, &span))
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = span.start;
    if (size)
        *size = span.size;
    return CUDA_SUCCESS;
}

typedef struct pointer_attributes {
    gsim_span span;
    drv_context *context;
    int ordinal;
    unsigned memory_type;
    const void *device_pointer, *host_pointer;
    bool is_managed;
    bool is_known; /* it is in an allocation; if not, all but the ordinal are 0 */
} pointer_attributes;

static pointer_attributes attributes_of(const void *data) {
    gsim_span span;
    if (!drv_find_allocation(cu_context(), data, &span))
        return (pointer_attributes){.ordinal = CUDA_DEVICE_INVALID};
    const bool is_managed = span.memory == GSIM_MANAGED;
    const bool is_on_host = drv_is_page_locked(&span);
    return (pointer_attributes){.span = span,
                                .context = drv_primary_context(drv_context_device(cu_context())),
                                .ordinal = drv_context_ordinal(cu_context()),
                                .memory_type =
                                    is_on_host ? CUDA_MEMORYTYPE_HOST : CUDA_MEMORYTYPE_DEVICE,
                                .device_pointer = data,
                                .host_pointer = is_on_host || is_managed ? data : NULL,
                                .is_managed = is_managed,
                                .is_known = true};
}

/* The type of the value depends on the attribute. */
static int pick(const pointer_attributes *all, int attribute, void *value) {
    DRV_NEED(value);
    switch (attribute) {
    case CUDA_POINTER_ATTRIBUTE_CONTEXT: *(void **)value = all->context; break;
    case CUDA_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)value = all->memory_type; break;
    case CUDA_POINTER_ATTRIBUTE_DEVICE_POINTER: *(const void **)value = all->device_pointer; break;
    case CUDA_POINTER_ATTRIBUTE_HOST_POINTER: *(const void **)value = all->host_pointer; break;
    case CUDA_POINTER_ATTRIBUTE_BUFFER_ID:
    case CUDA_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(void **)value = all->span.start; break;
    case CUDA_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = all->span.size; break;
    case CUDA_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(void **)value = NULL; break;
    case CUDA_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = all->ordinal; break;
    case CUDA_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = all->is_managed; break;
    case CUDA_POINTER_ATTRIBUTE_MAPPED: *(bool *)value = all->is_known; break;
    case CUDA_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CUDA_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: *(bool *)value = false; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

GS_API int cuPointerGetAttribute(void *value, int attribute, const void *data) {
    DRV_TRY(cu_start());
    const pointer_attributes all = attributes_of(data);
    DRV_NEED(all.is_known);
    return pick(&all, attribute, value);
}

/* Unlike the call for one attribute, this accepts any pointer. */
GS_API int cuPointerGetAttributes(unsigned count, const int *attributes, void **values,
                                  const void *data) {
    DRV_NEED(attributes && values);
    DRV_TRY(cu_start());
    const pointer_attributes all = attributes_of(data);
    for (unsigned k = 0; k < count; k++)
        DRV_TRY(pick(&all, attributes[k], values[k]));
    return CUDA_SUCCESS;
}
