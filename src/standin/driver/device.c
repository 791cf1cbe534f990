/* Finding a device, and asking about it. */
#include "standin/driver/driver.h"

GS_API int cuDeviceGetCount(int *count) {
    CU_TRY(cu_start());
    CU_NEED(count);
    *count = DRV_DEVICE_COUNT;
    return CUDA_SUCCESS;
}

GS_API int cuDeviceGet(int *handle, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    CU_NEED(handle);
    *handle = ordinal;
    return CUDA_SUCCESS;
}

GS_API int cuDeviceGetByPCIBusId(int *ordinal, const char *bus_id) {
    CU_TRY(drv_begin_call());
    return drv_report(drv_device_by_bus_id(bus_id, ordinal));
}

GS_API int cuDeviceGetPCIBusId(char *text, int size, int ordinal) {
    drv_device *device;
    CU_TRY(drv_begin_call());
    CU_TRY(drv_device_get(ordinal, &device));
    return drv_report(drv_device_bus_id(device, text, size));
}

GS_API int cuDeviceGetName(char *name, int size, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    return drv_report(drv_device_name(device, name, size));
}

GS_API int cuDeviceGetUuid_v2(char *uuid, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    return drv_report(drv_device_uuid(device, uuid));
}
CU_ALSO_WITHOUT_V2(cuDeviceGetUuid);

GS_API int cuDeviceTotalMem_v2(size_t *bytes, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    CU_NEED(bytes);
    drv_device_memory(device, NULL, bytes);
    return CUDA_SUCCESS;
}

/* This is a query: libraries ask for attributes that are newer than the driver. */
GS_API int cuDeviceGetAttribute(int *value, int attribute, int ordinal) {
    drv_device *device;
    DRV_NEED(value);
    DRV_TRY(cu_start_on(ordinal, &device));
    return drv_device_attribute(device, attribute, value);
}

GS_API int cuDeviceComputeCapability(int *major, int *minor, int ordinal) {
    CU_TRY(cuDeviceGetAttribute(major, CUDA_COMPUTE_CAPABILITY_MAJOR, ordinal));
    return drv_report(cuDeviceGetAttribute(minor, CUDA_COMPUTE_CAPABILITY_MINOR, ordinal));
}

GS_API int cuDeviceCanAccessPeer(int *can_access, int ordinal, int peer_ordinal) {
    CU_TRY(cu_start());
    return drv_report(drv_device_can_access_peer(ordinal, peer_ordinal, can_access));
}
