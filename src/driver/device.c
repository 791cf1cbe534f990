/* Finding a device, and its identity, attributes and settings.
 *
 * CUDA keeps limits and preferences for each context. Here all the contexts of a device share them.
 */
#include "driver/capture.h"
#include "driver/internal.h"

#include <stdio.h>
#include <string.h>

static const char the_bus_id[] = "0000:00:00.0";
static const char the_uuid[DRV_UUID_BYTES] = "gridstride-sim";

int drv_device_get(int ordinal, drv_device **device) {
    if (ordinal < 0 || ordinal >= DRV_DEVICE_COUNT)
        return drv_error(CUDA_ERROR_INVALID_DEVICE);
    *device = &drv_devices()[ordinal];
    return CUDA_SUCCESS;
}

int drv_device_by_bus_id(const char *bus_id, int *ordinal) {
    DRV_NEED(bus_id && ordinal);
    if (strcmp(bus_id, the_bus_id) != 0)
        return drv_error(CUDA_ERROR_INVALID_DEVICE);
    *ordinal = 0;
    return CUDA_SUCCESS;
}

static int write_text(char *text, int size, const char *value) {
    DRV_NEED(text && size > 0);
    snprintf(text, (size_t)size, "%s", value);
    return CUDA_SUCCESS;
}

int drv_device_bus_id(const drv_device *device, char *text, int size) {
    (void)device;
    return write_text(text, size, the_bus_id);
}

int drv_device_name(const drv_device *device, char *text, int size) {
    (void)device;
    return write_text(text, size, GSIM_NAME);
}

int drv_device_uuid(const drv_device *device, char *uuid) {
    (void)device;
    DRV_NEED(uuid);
    memcpy(uuid, the_uuid, sizeof the_uuid);
    return CUDA_SUCCESS;
}

int drv_device_attribute(const drv_device *device, int attribute, int *value) {
    DRV_NEED(value);
    return gsim_attribute(device->simulated, attribute, value);
}

void drv_device_memory(const drv_device *device, size_t *free_bytes, size_t *total_bytes) {
    size_t unused;
    size_t total;
    gsim_memory_info(device->simulated, &unused, &total);
    if (free_bytes)
        *free_bytes = unused;
    if (total_bytes)
        *total_bytes = total;
}

/* A device is never its own peer, and there is no other. */
int drv_device_can_access_peer(int ordinal, int peer_ordinal, int *can_access) {
    drv_device *device;
    drv_device *peer;
    DRV_TRY(drv_device_get(ordinal, &device));
    DRV_TRY(drv_device_get(peer_ordinal, &peer));
    DRV_NEED(can_access);
    *can_access = 0;
    return CUDA_SUCCESS;
}

void drv_device_reset(drv_device *device) {
    drv_abandon_captures(NULL);
    drv_report(drv_synchronize(&device->primary));
    gsim_reset(device->simulated);
}

bool drv_device_wants_debug_code(const drv_device *device) {
    return gsim_wants_debug_code(device->simulated);
}

int drv_check_fault(const drv_context *context) {
    return gsim_fault(drv_simulated(context));
}

int drv_synchronize(const drv_context *context) {
    DRV_TRY(drv_check_nothing_captured());
    return gsim_device_wait(drv_simulated(context), GSIM_CALL_WAIT_ALL);
}

int drv_get_limit(const drv_context *context, int limit, size_t *value) {
    DRV_NEED(value);
    return gsim_get_limit(drv_simulated(context), limit, value);
}

int drv_set_limit(const drv_context *context, int limit, size_t value) {
    return gsim_set_limit(drv_simulated(context), limit, value);
}

int drv_check_cache_config(int config) {
    DRV_NEED(config >= CUDA_FUNC_CACHE_PREFER_NONE && config <= CUDA_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}

int drv_get_cache_config(const drv_context *context, int *config) {
    DRV_NEED(config);
    *config = context->device->cache_config;
    return CUDA_SUCCESS;
}

int drv_set_cache_config(const drv_context *context, int config) {
    DRV_TRY(drv_check_cache_config(config));
    context->device->cache_config = config;
    return CUDA_SUCCESS;
}

int drv_get_bank_config(int *config) {
    DRV_NEED(config);
    *config = CUDA_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}

int drv_set_bank_config(int config) {
    DRV_NEED(config >= CUDA_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE &&
             config <= CUDA_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}
