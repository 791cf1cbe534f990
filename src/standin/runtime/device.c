/* Choosing a device, and its attributes, flags and limits. */
#include "standin/runtime/runtime.h"

enum {
    DEVICE_FLAGS =
        CUDA_CTX_SCHED_MASK | CUDA_CTX_MAP_HOST | CUDA_CTX_LMEM_RESIZE_TO_MAX | CUDA_CTX_SYNC_MEMOPS
};

/* The whole of a call that only gives a number. */
static int answer(int *result, int value) {
    RT_NEED(result);
    *result = value;
    return rt_result(rt_start());
}

GS_API int cudaDriverGetVersion(int *version) {
    return answer(version, DRV_VERSION);
}

GS_API int cudaRuntimeGetVersion(int *version) {
    return answer(version, DRV_VERSION);
}

/* ---- Choosing a device ---- */

GS_API int cudaGetDeviceCount(int *count) {
    return answer(count, DRV_DEVICE_COUNT);
}

GS_API int cudaGetDevice(int *ordinal) {
    return answer(ordinal, drv_context_ordinal(rt_context()));
}

/* No device matches better than the first. */
GS_API int cudaChooseDevice(int *ordinal, const void *wanted_properties) {
    RT_NEED(wanted_properties);
    return answer(ordinal, 0);
}

/* The only device is always the current one. */
GS_API int cudaSetDevice(int ordinal) {
    drv_device *device;
    return rt_result(rt_start_on(ordinal, &device));
}

GS_API int cudaSetValidDevices(const int *ordinals, int count) {
    drv_device *device;
    RT_NEED(count == 0 || (ordinals && count > 0));
    for (int k = 0; k < count; k++)
        RT_TRY(rt_start_on(ordinals[k], &device));
    return CUDA_SUCCESS;
}

GS_API int cudaDeviceGetByPCIBusId(int *ordinal, const char *bus_id) {
    RT_TRY(rt_start());
    return rt_result(drv_device_by_bus_id(bus_id, ordinal));
}

GS_API int cudaDeviceGetPCIBusId(char *text, int size, int ordinal) {
    drv_device *device;
    RT_TRY(rt_start_on(ordinal, &device));
    return rt_result(drv_device_bus_id(device, text, size));
}

GS_API int cudaDeviceGetAttribute(int *value, int attribute, int ordinal) {
    drv_device *device;
    RT_TRY(rt_start_on(ordinal, &device));
    return rt_result(drv_device_attribute(device, attribute, value));
}

/* ---- The current device ---- */

/* The wait itself returns a kernel's fault. */
GS_API int cudaDeviceSynchronize(void) {
    RT_TRY(rt_start());
    return rt_result(drv_synchronize(rt_context()));
}

GS_API int cudaSetDeviceFlags(unsigned flags) {
    RT_NEED(!(flags & ~(unsigned)DEVICE_FLAGS));
    RT_TRY(rt_start());
    return rt_result(drv_context_set_flags(rt_context(), flags));
}

/* With unified addressing, pinned memory is always mapped. */
GS_API int cudaGetDeviceFlags(int *flags) {
    const unsigned set = drv_context_flags(rt_context()) & DEVICE_FLAGS;
    return answer(flags, (int)(set | CUDA_CTX_MAP_HOST));
}

GS_API int cudaInitDevice(int ordinal, unsigned flags, unsigned are_flags_valid) {
    drv_device *device;
    RT_TRY(rt_start_on(ordinal, &device));
    return are_flags_valid ? cudaSetDeviceFlags(flags) : CUDA_SUCCESS;
}

GS_API int cudaDeviceGetLimit(size_t *value, int limit) {
    RT_TRY(rt_enter());
    return rt_result(drv_get_limit(rt_context(), limit, value));
}

GS_API int cudaDeviceSetLimit(int limit, size_t value) {
    RT_TRY(rt_enter());
    return rt_result(drv_set_limit(rt_context(), limit, value));
}

GS_API int cudaDeviceGetCacheConfig(int *config) {
    RT_TRY(rt_start());
    return rt_result(drv_get_cache_config(rt_context(), config));
}

GS_API int cudaDeviceSetCacheConfig(int config) {
    RT_TRY(rt_enter());
    return rt_result(drv_set_cache_config(rt_context(), config));
}

GS_API int cudaDeviceGetSharedMemConfig(int *config) {
    RT_TRY(rt_start());
    return rt_result(drv_get_bank_config(config));
}

GS_API int cudaDeviceSetSharedMemConfig(int config) {
    RT_TRY(rt_enter());
    return rt_result(drv_set_bank_config(config));
}

GS_API int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    drv_stream_priority_range(least, greatest);
    return rt_result(rt_enter());
}

/* The simulator has no caches. */
GS_API int cudaCtxResetPersistingL2Cache(void) {
    return rt_result(rt_enter());
}

/* With no profiler attached, this and cudaProfilerStop do nothing on a GPU either. */
GS_API int cudaProfilerStart(void) {
    return rt_result(rt_enter());
}

GS_API int cudaProfilerStop(void) {
    return rt_result(rt_enter());
}

/* ---- Peers. A device is never its own peer, and there is no other. ---- */

GS_API int cudaDeviceCanAccessPeer(int *can_access, int ordinal, int peer_ordinal) {
    RT_TRY(rt_start());
    return rt_result(drv_device_can_access_peer(ordinal, peer_ordinal, can_access));
}

GS_API int cudaDeviceEnablePeerAccess(int peer_ordinal, unsigned flags) {
    (void)peer_ordinal;
    (void)flags;
    return rt_result(drv_error(CUDA_ERROR_INVALID_DEVICE));
}

GS_API int cudaDeviceDisablePeerAccess(int peer_ordinal) {
    drv_device *peer;
    RT_TRY(drv_device_get(peer_ordinal, &peer));
    return rt_result(drv_error(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED));
}
