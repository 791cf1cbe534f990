/* The device and its settings, and making streams and events. */
#include "standin/driver/driver.h"

#include <stdio.h>

enum { MAJOR = 75, MINOR = 76, UUID_BYTES = 16 };

/* By this the library tells that it has not found a GPU. */
GS_API const int gridstride_stands_in = 1;

GS_API int cuDriverGetVersion(int *version) {
    RT_NEED(version);
    *version = RT_VERSION;
    return GSIM_OK;
}

static int give(int *place, int value, int device) {
    RT_TRY(drv_check_device(device));
    RT_NEED(place);
    *place = value;
    return GSIM_OK;
}

GS_API int cuDeviceGetCount(int *count) {
    return give(count, 1, 0);
}

GS_API int cuDeviceGet(int *device, int ordinal) {
    return give(device, 0, ordinal);
}

GS_API int cuDeviceCanAccessPeer(int *can, int device, int peer) {
    return give(can, 0, device | peer);
}

GS_API int cuModuleGetLoadingMode(int *mode) {
    enum { LAZY = 2 };
    return give(mode, LAZY, 0);
}

GS_API int cuDeviceGetName(char *name, int size, int device) {
    RT_TRY(drv_check_device(device));
    RT_NEED(name && size > 0);
    snprintf(name, (size_t)size, "%s", GSIM_NAME);
    return GSIM_OK;
}

GS_API int cuDeviceGetUuid_v2(char *uuid, int device) {
    static const char own[UUID_BYTES] = RT_UUID;
    RT_TRY(drv_check_device(device));
    RT_NEED(uuid);
    memcpy(uuid, own, sizeof own);
    return GSIM_OK;
}
DRV_FIRST_NAME(cuDeviceGetUuid);

GS_API int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    RT_TRY(drv_check_device(device));
    RT_NEED(bytes);
    gsim_memory_info(gsim_process_device(), &(size_t){0}, bytes);
    return GSIM_OK;
}

GS_API int cuDeviceGetAttribute(int *value, int which, int device) {
    DRV_PASS(value ? drv_check_device(device) : GSIM_INVALID_VALUE);
    return gsim_attribute(gsim_process_device(), which, value);
}

GS_API int cuDeviceComputeCapability(int *major, int *minor, int device) {
    RT_TRY(cuDeviceGetAttribute(major, MAJOR, device));
    return rt_result(cuDeviceGetAttribute(minor, MINOR, device));
}

GS_API int cuDeviceGetPCIBusId(char *text, int size, int device) {
    return cudaDeviceGetPCIBusId(text, size, device);
}

GS_API int cuDeviceGetByPCIBusId(int *device, const char *text) {
    return cudaDeviceGetByPCIBusId(device, text);
}

GS_API int cuCtxGetLimit(size_t *value, int which) {
    return DRV_FORWARD(cudaDeviceGetLimit(value, which));
}

GS_API int cuCtxSetLimit(int which, size_t value) {
    return DRV_FORWARD(cudaDeviceSetLimit(which, value));
}

GS_API int cuCtxGetCacheConfig(int *config) {
    return DRV_FORWARD(cudaDeviceGetCacheConfig(config));
}

GS_API int cuCtxSetCacheConfig(int config) {
    return DRV_FORWARD(cudaDeviceSetCacheConfig(config));
}

GS_API int cuCtxGetSharedMemConfig(int *config) {
    return DRV_FORWARD(cudaDeviceGetSharedMemConfig(config));
}

GS_API int cuCtxSetSharedMemConfig(int config) {
    return DRV_FORWARD(cudaDeviceSetSharedMemConfig(config));
}

GS_API int cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    return DRV_FORWARD(cudaDeviceGetStreamPriorityRange(least, greatest));
}

GS_API int cuProfilerStart(void) {
    return rt_result(drv_enter());
}

GS_API int cuProfilerStop(void) {
    return rt_result(drv_enter());
}

GS_API int cuStreamCreate(gsim_stream **stream, unsigned flags) {
    return DRV_FORWARD(cudaStreamCreateWithFlags(stream, flags));
}

GS_API int cuStreamCreateWithPriority(gsim_stream **stream, unsigned flags, int priority) {
    (void)priority;
    return cuStreamCreate(stream, flags);
}

GS_API int cuStreamDestroy_v2(gsim_stream *stream) {
    return cudaStreamDestroy(stream);
}
DRV_FIRST_NAME(cuStreamDestroy);

GS_API int cuEventCreate(gsim_event **event, unsigned flags) {
    return DRV_FORWARD(cudaEventCreateWithFlags(event, flags));
}

GS_API int cuEventDestroy_v2(gsim_event *event) {
    return cudaEventDestroy(event);
}
DRV_FIRST_NAME(cuEventDestroy);

GS_API int cuEventQuery(gsim_event *event) {
    return cudaEventQuery(event);
}

GS_API int cuEventSynchronize(gsim_event *event) {
    return cudaEventSynchronize(event);
}

GS_API int cuEventElapsedTime_v2(float *milliseconds, gsim_event *first, gsim_event *last) {
    return cudaEventElapsedTime(milliseconds, first, last);
}

GS_API int cuEventElapsedTime(float *milliseconds, gsim_event *first, gsim_event *last) {
    return cudaEventElapsedTime(milliseconds, first, last);
}
