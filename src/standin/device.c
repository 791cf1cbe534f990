/* The one device: its properties, limits and flags. */
#include "standin/calls.h"

#include <stdatomic.h>
#include <stdio.h>

enum { MAP_HOST = 8, KNOWN_FLAGS = 0x9F, LAST_CACHE_CONFIG = 3, FOUR_BYTE_BANKS = 1 };

static const char bus_id[] = "0000:00:00.0";
static atomic_uint device_flags;
static atomic_int cache_config;

/* cudaDeviceProp. What has no name here stays 0. */
typedef struct properties {
    char name[256], uuid[16], luid[8];
    unsigned luid_mask;
    size_t memory, block_shared;
    int block_registers, warp_size;
    size_t pitch;
    int block_threads, block_sides[3], grid_sides[3];
    size_t constant;
    int major, minor;
    size_t alignment, pitch_alignment;
    int processors, is_integrated, maps_host, texture_sizes[39];
    size_t surface_alignment;
    int concurrent_kernels, ecc_and_bus[5], copy_engines, unified, bus_width, l2, persisting_l2;
    int processor_threads, has_priorities, caches_global, caches_local;
    size_t processor_shared;
    int processor_registers, managed, board[2], host_atomics, pageable, concurrent_managed;
    int preempts, registers_in_place, cooperative;
    size_t most_block_shared;
    int host_tables[2], processor_blocks, policy_window;
    size_t reserved_shared;
    int registers_host, interoperation[3], pools, rest[71];
} properties;

static int attribute(int which) {
    int value = 0;
    gsim_attribute(gsim_process_device(), which, &value);
    return value;
}

GS_API int cudaGetDeviceProperties(properties *p, int device) {
    RT_NEED(p);
    RT_TRY(rt_check_device(device));
    *p = (properties){
        GSIM_NAME,
        RT_UUID,
        .block_shared = (size_t)attribute(8),
        .block_registers = attribute(12),
        .warp_size = attribute(10),
        .pitch = (size_t)attribute(11),
        .block_threads = attribute(1),
        .block_sides = {attribute(2), attribute(3), attribute(4)},
        .grid_sides = {attribute(5), attribute(6), attribute(7)},
        .constant = (size_t)attribute(9),
        .major = attribute(75),
        .minor = attribute(76),
        .alignment = (size_t)attribute(14),
        .pitch_alignment = (size_t)attribute(51),
        .processors = attribute(16),
        .maps_host = attribute(19),
        .concurrent_kernels = attribute(31),
        .copy_engines = attribute(40),
        .unified = attribute(41),
        .bus_width = attribute(37),
        .l2 = attribute(38),
        .processor_threads = attribute(39),
        .caches_global = attribute(79),
        .caches_local = attribute(80),
        .processor_shared = (size_t)attribute(81),
        .processor_registers = attribute(82),
        .managed = attribute(83),
        .host_atomics = attribute(86),
        .concurrent_managed = attribute(89),
        .preempts = attribute(90),
        .registers_in_place = attribute(91),
        .cooperative = attribute(95),
        .most_block_shared = (size_t)attribute(97),
        .processor_blocks = attribute(106),
        .reserved_shared = (size_t)attribute(111),
        .registers_host = attribute(99),
        .pools = attribute(115),
    };
    gsim_memory_info(gsim_process_device(), &(size_t){0}, &p->memory);
    return GSIM_OK;
}

GS_API int cudaDeviceGetAttribute(int *value, int which, int device) {
    RT_NEED(value);
    RT_TRY(rt_check_device(device));
    return rt_result(gsim_attribute(gsim_process_device(), which, value));
}

static int give(int *place, int value) {
    RT_NEED(place);
    *place = value;
    return rt_result(rt_start());
}

GS_API int cudaGetDeviceCount(int *count) {
    return give(count, 1);
}

GS_API int cudaGetDevice(int *device) {
    return give(device, 0);
}

GS_API int cudaChooseDevice(int *device, const properties *wanted) {
    RT_NEED(wanted);
    return give(device, 0);
}

GS_API int cudaSetDevice(int device) {
    return rt_result(rt_check_device(device));
}

GS_API int cudaSetValidDevices(const int *devices, int count) {
    RT_NEED(count == 0 || (devices && count > 0));
    for (int k = 0; k < count; k++)
        RT_TRY(rt_check_device(devices[k]));
    return GSIM_OK;
}

GS_API int cudaSetDeviceFlags(unsigned flags) {
    RT_NEED(!(flags & ~KNOWN_FLAGS));
    device_flags = flags;
    return rt_result(rt_start());
}

bool rt_syncs_memops(void) {
    return device_flags & RT_SYNC_MEMOPS;
}

void rt_reset_device_flags(void) {
    device_flags = 0;
}

GS_API int cudaGetDeviceFlags(int *flags) {
    return give(flags, (int)(device_flags | MAP_HOST));
}

GS_API int cudaInitDevice(int device, unsigned flags, unsigned are_flags_valid) {
    RT_TRY(rt_check_device(device));
    return are_flags_valid ? cudaSetDeviceFlags(flags) : GSIM_OK;
}

GS_API int cudaDriverGetVersion(int *version) {
    return give(version, RT_VERSION);
}

GS_API int cudaRuntimeGetVersion(int *version) {
    return give(version, RT_VERSION);
}

GS_API int cudaDeviceGetLimit(size_t *value, int which) {
    RT_NEED(value);
    RT_TRY(rt_enter());
    return rt_result(gsim_get_limit(gsim_process_device(), which, value));
}

GS_API int cudaDeviceSetLimit(int which, size_t value) {
    RT_TRY(rt_enter());
    return rt_result(gsim_set_limit(gsim_process_device(), which, value));
}

/* Caches, and so the preferences for them, change nothing but speed. */
GS_API int cudaDeviceSetCacheConfig(int config) {
    RT_NEED(config >= 0 && config <= LAST_CACHE_CONFIG);
    cache_config = config;
    return rt_result(rt_enter());
}

GS_API int cudaDeviceGetCacheConfig(int *config) {
    return give(config, cache_config);
}

GS_API int cudaDeviceSetSharedMemConfig(int config) {
    RT_NEED(config >= 0 && config <= 2);
    return rt_result(rt_enter());
}

GS_API int cudaDeviceGetSharedMemConfig(int *config) {
    return give(config, FOUR_BYTE_BANKS);
}

GS_API int cudaCtxResetPersistingL2Cache(void) {
    return rt_result(rt_enter());
}

/* As on a GPU that has no priorities. */
GS_API int cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return rt_result(rt_enter());
}

GS_API int cudaDeviceGetPCIBusId(char *text, int size, int device) {
    RT_NEED(text && size > 0);
    snprintf(text, (size_t)size, "%s", bus_id);
    return rt_result(rt_check_device(device));
}

GS_API int cudaDeviceGetByPCIBusId(int *device, const char *text) {
    RT_NEED(text);
    return strcmp(text, bus_id) == 0 ? give(device, 0) : rt_result(RT_INVALID_DEVICE);
}

GS_API int cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    RT_TRY(rt_check_device(device));
    RT_TRY(rt_check_device(peer));
    return give(can, 0);
}

GS_API int cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    (void)peer;
    (void)flags;
    return rt_result(RT_INVALID_DEVICE);
}

GS_API int cudaDeviceDisablePeerAccess(int peer) {
    return rt_result(peer ? RT_INVALID_DEVICE : RT_PEER_NOT_ENABLED);
}

/* With no profiler attached, these do nothing on a GPU either. */
GS_API int cudaProfilerStart(void) {
    return rt_result(rt_enter());
}

GS_API int cudaProfilerStop(void) {
    return rt_result(rt_enter());
}
