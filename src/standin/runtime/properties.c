/* cudaGetDeviceProperties, which gathers many of a device's attributes in one struct. */
#include "base/cuda_texture_constants.h"
#include "standin/runtime/runtime.h"

/* The attributes behind the members from maxTexture1D to maxSurfaceCubemapLayered, in order. */
static const int texture_limits[] = {CUDA_MAXIMUM_TEXTURE1D_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE2D_LINEAR_PITCH,
                                     CUDA_MAXIMUM_TEXTURE2D_GATHER_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_GATHER_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE3D_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE3D_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE3D_DEPTH,
                                     CUDA_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
                                     CUDA_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
                                     CUDA_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE,
                                     CUDA_MAXIMUM_TEXTURECUBEMAP_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE1D_LAYERED_LAYERS,
                                     CUDA_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
                                     CUDA_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
                                     CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS,
                                     CUDA_MAXIMUM_SURFACE1D_WIDTH,
                                     CUDA_MAXIMUM_SURFACE2D_WIDTH,
                                     CUDA_MAXIMUM_SURFACE2D_HEIGHT,
                                     CUDA_MAXIMUM_SURFACE3D_WIDTH,
                                     CUDA_MAXIMUM_SURFACE3D_HEIGHT,
                                     CUDA_MAXIMUM_SURFACE3D_DEPTH,
                                     CUDA_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_SURFACE1D_LAYERED_LAYERS,
                                     CUDA_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
                                     CUDA_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
                                     CUDA_MAXIMUM_SURFACECUBEMAP_WIDTH,
                                     CUDA_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH,
                                     CUDA_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS};

/* cudaDeviceProp. Members that the simulator leaves 0 are grouped in arrays. */
typedef struct device_properties {
    char name[256];
    char uuid[DRV_UUID_BYTES];
    char luid[8];
    unsigned luid_node_mask;
    size_t total_memory;
    size_t shared_per_block;
    int registers_per_block;
    int warp_size;
    size_t max_pitch;
    int max_threads_per_block;
    int max_block[3];
    int max_grid[3];
    size_t constant_memory;
    int major;
    int minor;
    size_t texture_alignment;
    size_t texture_pitch_alignment;
    int multiprocessors;
    int is_integrated;
    int can_map_host_memory;
    int texture_limits[GS_LENGTH(texture_limits)];
    size_t surface_alignment;
    int concurrent_kernels;
    int ecc_pci_and_tcc[5];
    int async_engines;
    int unified_addressing;
    int memory_bus_width;
    int l2_bytes;
    int persisting_l2_bytes;
    int max_threads_per_multiprocessor;
    int stream_priorities;
    int global_l1_cache;
    int local_l1_cache;
    size_t shared_per_multiprocessor;
    int registers_per_multiprocessor;
    int managed_memory;
    int multi_gpu_board[2];
    int host_native_atomics;
    int pageable_memory_access;
    int concurrent_managed_access;
    int compute_preemption;
    int host_pointer_for_registered_memory;
    int cooperative_launch;
    size_t shared_per_block_opt_in;
    int host_page_tables[2];
    int max_blocks_per_multiprocessor;
    int max_access_policy_window;
    size_t reserved_shared_per_block;
    int host_register;
    int interoperation[3];
    int memory_pools;
    int rdma_and_handles[6];
    int cluster_launch;
    int rest[64];
} device_properties;

static int attribute(const drv_device *device, int which) {
    int value = 0;
    drv_device_attribute(device, which, &value);
    return value;
}

static size_t size(const drv_device *device, int which) {
    return (size_t)attribute(device, which);
}

static device_properties attributes_of(const drv_device *device) {
    return (device_properties){
        .shared_per_block = size(device, CUDA_MAX_SHARED_MEMORY_PER_BLOCK),
        .registers_per_block = attribute(device, CUDA_MAX_REGISTERS_PER_BLOCK),
        .warp_size = attribute(device, CUDA_WARP_SIZE),
        .max_pitch = size(device, CUDA_MAX_PITCH),
        .max_threads_per_block = attribute(device, CUDA_MAX_THREADS_PER_BLOCK),
        .max_block = {attribute(device, CUDA_MAX_BLOCK_DIM_X),
                      attribute(device, CUDA_MAX_BLOCK_DIM_Y),
                      attribute(device, CUDA_MAX_BLOCK_DIM_Z)},
        .max_grid = {attribute(device, CUDA_MAX_GRID_DIM_X), attribute(device, CUDA_MAX_GRID_DIM_Y),
                     attribute(device, CUDA_MAX_GRID_DIM_Z)},
        .constant_memory = size(device, CUDA_TOTAL_CONSTANT_MEMORY),
        .major = attribute(device, CUDA_COMPUTE_CAPABILITY_MAJOR),
        .minor = attribute(device, CUDA_COMPUTE_CAPABILITY_MINOR),
        .texture_alignment = size(device, CUDA_TEXTURE_ALIGNMENT),
        .texture_pitch_alignment = size(device, CUDA_TEXTURE_PITCH_ALIGNMENT),
        .multiprocessors = attribute(device, CUDA_MULTIPROCESSOR_COUNT),
        .can_map_host_memory = attribute(device, CUDA_CAN_MAP_HOST_MEMORY),
        .surface_alignment = size(device, CUDA_SURFACE_ALIGNMENT),
        .concurrent_kernels = attribute(device, CUDA_CONCURRENT_KERNELS),
        .async_engines = attribute(device, CUDA_ASYNC_ENGINE_COUNT),
        .unified_addressing = attribute(device, CUDA_UNIFIED_ADDRESSING),
        .memory_bus_width = attribute(device, CUDA_GLOBAL_MEMORY_BUS_WIDTH),
        .l2_bytes = attribute(device, CUDA_L2_CACHE_SIZE),
        .max_threads_per_multiprocessor = attribute(device, CUDA_MAX_THREADS_PER_MULTIPROCESSOR),
        .stream_priorities = attribute(device, CUDA_STREAM_PRIORITIES_SUPPORTED),
        .global_l1_cache = attribute(device, CUDA_GLOBAL_L1_CACHE_SUPPORTED),
        .local_l1_cache = attribute(device, CUDA_LOCAL_L1_CACHE_SUPPORTED),
        .shared_per_multiprocessor = size(device, CUDA_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .registers_per_multiprocessor = attribute(device, CUDA_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .managed_memory = attribute(device, CUDA_MANAGED_MEMORY),
        .host_native_atomics = attribute(device, CUDA_HOST_NATIVE_ATOMIC_SUPPORTED),
        .concurrent_managed_access = attribute(device, CUDA_CONCURRENT_MANAGED_ACCESS),
        .compute_preemption = attribute(device, CUDA_COMPUTE_PREEMPTION_SUPPORTED),
        .host_pointer_for_registered_memory =
            attribute(device, CUDA_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
        .cooperative_launch = attribute(device, CUDA_COOPERATIVE_LAUNCH),
        .shared_per_block_opt_in = size(device, CUDA_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .max_blocks_per_multiprocessor = attribute(device, CUDA_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .reserved_shared_per_block = size(device, CUDA_RESERVED_SHARED_MEMORY_PER_BLOCK),
        .host_register = attribute(device, CUDA_HOST_REGISTER_SUPPORTED),
        .cluster_launch = attribute(device, CUDA_CLUSTER_LAUNCH),
        .memory_pools = attribute(device, CUDA_MEMORY_POOLS_SUPPORTED),
    };
}

GS_API int cudaGetDeviceProperties(device_properties *properties, int ordinal) {
    drv_device *device;
    RT_NEED(properties);
    RT_TRY(rt_start_on(ordinal, &device));
    *properties = attributes_of(device);
    for (size_t k = 0; k < GS_LENGTH(texture_limits); k++)
        properties->texture_limits[k] = attribute(device, texture_limits[k]);
    drv_device_memory(device, NULL, &properties->total_memory);
    RT_TRY(drv_device_name(device, properties->name, sizeof properties->name));
    return rt_result(drv_device_uuid(device, properties->uuid));
}
