/* What a device says about itself: its attributes and its limits. */
#include "sim/device.h"
#include "sim/sim_texture.h"

/* Only the heap's limit is enforced. The simulator has more room than the others ask for. */
static const size_t default_limits[CUDA_LIMIT_COUNT] = {
    [CUDA_LIMIT_STACK_SIZE] = 1024,
    [CUDA_LIMIT_PRINTF_FIFO_SIZE] = 8650752,
    [CUDA_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
    [CUDA_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2,
    [CUDA_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
    [CUDA_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
    [CUDA_LIMIT_PERSISTING_L2_CACHE_SIZE] = 0};

void sim_restore_limits(gsim_device *device) {
    for (int limit = 0; limit < CUDA_LIMIT_COUNT; limit++)
        device->limits[limit] = default_limits[limit];
}

static int check_limit(int limit) {
    if (limit < 0 || limit >= CUDA_LIMIT_COUNT)
        return sim_fail(CUDA_ERROR_UNSUPPORTED_LIMIT, "there is no limit number %d", limit);
    return CUDA_SUCCESS;
}

int gsim_get_limit(const gsim_device *device, int limit, size_t *value) {
    SIM_TRY(check_limit(limit));
    *value = device->limits[limit];
    return CUDA_SUCCESS;
}

int gsim_set_limit(gsim_device *device, int limit, size_t value) {
    SIM_TRY(check_limit(limit));
    if (limit == CUDA_LIMIT_STACK_SIZE && value > SIM_STACK_BYTES)
        return sim_fail(CUDA_ERROR_INVALID_VALUE, "a thread's stack can have %d bytes at most",
                        SIM_STACK_BYTES);
    device->limits[limit] = value;
    return CUDA_SUCCESS;
}

/* These are the figures of NVIDIA's devices of each compute capability. */
int sim_shared_limit(const gsim_device *device) {
    const int capability = device->settings.capability;
    if (capability < 80)
        return 64 << 10;
    if (capability == 80 || capability == 87)
        return 163 << 10;
    if (capability < 90 || capability >= 120)
        return 99 << 10;
    return 227 << 10;
}

sim_processor sim_processor_of(const gsim_device *device) {
    const int capability = device->settings.capability;
    return (sim_processor){.capability = capability,
                           .threads = SIM_PROCESSOR_THREADS,
                           .blocks = SIM_PROCESSOR_BLOCKS,
                           .shared_bytes =
                               sim_shared_limit(device) + sim_reserved_shared(capability)};
}

/* The largest textures and surfaces. These are an H100's. */
static const int texture_limits[CUDA_LAST_ATTRIBUTE + 1] = {
    [CUDA_MAXIMUM_TEXTURE1D_LINEAR_WIDTH] = 1 << 28,
    [CUDA_MAXIMUM_TEXTURE1D_WIDTH] = 131072,
    [CUDA_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_WIDTH] = 131072,
    [CUDA_MAXIMUM_TEXTURE2D_HEIGHT] = 65536,
    [CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_LINEAR_WIDTH] = 131072,
    [CUDA_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT] = 65000,
    [CUDA_MAXIMUM_TEXTURE2D_LINEAR_PITCH] = 2097120,
    [CUDA_MAXIMUM_TEXTURE2D_GATHER_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_GATHER_HEIGHT] = 32768,
    [CUDA_MAXIMUM_TEXTURE3D_WIDTH] = 16384,
    [CUDA_MAXIMUM_TEXTURE3D_HEIGHT] = 16384,
    [CUDA_MAXIMUM_TEXTURE3D_DEPTH] = 16384,
    [CUDA_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE] = 8192,
    [CUDA_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE] = 8192,
    [CUDA_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE] = 32768,
    [CUDA_MAXIMUM_TEXTURECUBEMAP_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE1D_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE1D_LAYERED_LAYERS] = 2048,
    [CUDA_MAXIMUM_TEXTURE2D_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT] = 32768,
    [CUDA_MAXIMUM_TEXTURE2D_LAYERED_LAYERS] = 2048,
    [CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS] = 2046,
    [CUDA_MAXIMUM_SURFACE1D_WIDTH] = 32768,
    [CUDA_MAXIMUM_SURFACE2D_WIDTH] = 131072,
    [CUDA_MAXIMUM_SURFACE2D_HEIGHT] = 65536,
    [CUDA_MAXIMUM_SURFACE3D_WIDTH] = 16384,
    [CUDA_MAXIMUM_SURFACE3D_HEIGHT] = 16384,
    [CUDA_MAXIMUM_SURFACE3D_DEPTH] = 16384,
    [CUDA_MAXIMUM_SURFACE1D_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_SURFACE1D_LAYERED_LAYERS] = 2048,
    [CUDA_MAXIMUM_SURFACE2D_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_SURFACE2D_LAYERED_HEIGHT] = 32768,
    [CUDA_MAXIMUM_SURFACE2D_LAYERED_LAYERS] = 2048,
    [CUDA_MAXIMUM_SURFACECUBEMAP_WIDTH] = 32768,
    [CUDA_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH] = 32768,
    [CUDA_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS] = 2046};

/* An attribute that is in neither list is 0: a feature that the simulator lacks. */
int gsim_attribute(const gsim_device *device, int attribute, int *value) {
    enum { KILOHERTZ = 1000000 };
    const int capability = device->settings.capability;
    const int values[CUDA_LAST_ATTRIBUTE + 1] = {
        [CUDA_MAX_THREADS_PER_BLOCK] = SIM_BLOCK_THREADS,
        [CUDA_MAX_BLOCK_DIM_X] = SIM_BLOCK_THREADS,
        [CUDA_MAX_BLOCK_DIM_Y] = SIM_BLOCK_THREADS,
        [CUDA_MAX_BLOCK_DIM_Z] = SIM_BLOCK_DEPTH,
        [CUDA_MAX_GRID_DIM_X] = INT32_MAX,
        [CUDA_MAX_GRID_DIM_Y] = UINT16_MAX,
        [CUDA_MAX_GRID_DIM_Z] = UINT16_MAX,
        [CUDA_MAX_SHARED_MEMORY_PER_BLOCK] = SIM_STATIC_SHARED,
        [CUDA_TOTAL_CONSTANT_MEMORY] = SIM_CONSTANT_BYTES,
        [CUDA_WARP_SIZE] = SIM_LANES,
        [CUDA_MAX_PITCH] = INT32_MAX,
        [CUDA_MAX_REGISTERS_PER_BLOCK] = SIM_REGISTERS,
        [CUDA_CLOCK_RATE] = KILOHERTZ,
        [CUDA_TEXTURE_ALIGNMENT] = GSIM_TEXTURE_ALIGNMENT,
        [CUDA_SURFACE_ALIGNMENT] = GSIM_TEXTURE_ALIGNMENT,
        [CUDA_GPU_OVERLAP] = true,
        [CUDA_MULTIPROCESSOR_COUNT] = SIM_PROCESSORS,
        [CUDA_CAN_MAP_HOST_MEMORY] = true,
        [CUDA_CONCURRENT_KERNELS] = true,
        [CUDA_MEMORY_CLOCK_RATE] = KILOHERTZ,
        [CUDA_GLOBAL_MEMORY_BUS_WIDTH] = 256,
        [CUDA_L2_CACHE_SIZE] = 4 << 20,
        [CUDA_MAX_THREADS_PER_MULTIPROCESSOR] = SIM_PROCESSOR_THREADS,
        [CUDA_ASYNC_ENGINE_COUNT] = 2,
        [CUDA_UNIFIED_ADDRESSING] = true,
        [CUDA_TEXTURE_PITCH_ALIGNMENT] = GSIM_TEXTURE_PITCH_ALIGNMENT,
        [CUDA_COMPUTE_CAPABILITY_MAJOR] = capability / 10,
        [CUDA_COMPUTE_CAPABILITY_MINOR] = capability % 10,
        [CUDA_STREAM_PRIORITIES_SUPPORTED] = true,
        [CUDA_GLOBAL_L1_CACHE_SUPPORTED] = true,
        [CUDA_LOCAL_L1_CACHE_SUPPORTED] = true,
        [CUDA_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = sim_processor_of(device).shared_bytes,
        [CUDA_MAX_REGISTERS_PER_MULTIPROCESSOR] = SIM_REGISTERS,
        [CUDA_MANAGED_MEMORY] = true,
        [CUDA_HOST_NATIVE_ATOMIC_SUPPORTED] = true,
        [CUDA_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO] = 2,
        [CUDA_CONCURRENT_MANAGED_ACCESS] = true,
        [CUDA_COMPUTE_PREEMPTION_SUPPORTED] = true,
        [CUDA_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = true,
        [CUDA_COOPERATIVE_LAUNCH] = true,
        [CUDA_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = sim_shared_limit(device),
        [CUDA_HOST_REGISTER_SUPPORTED] = true,
        [CUDA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = true,
        [CUDA_MAX_BLOCKS_PER_MULTIPROCESSOR] = SIM_PROCESSOR_BLOCKS,
        [CUDA_RESERVED_SHARED_MEMORY_PER_BLOCK] = sim_reserved_shared(capability),
        [CUDA_MEMORY_POOLS_SUPPORTED] = true,
        [CUDA_CLUSTER_LAUNCH] = capability >= SIM_CLUSTER_CAPABILITY,
        [CUDA_TENSOR_MAP_ACCESS_SUPPORTED] = capability >= SIM_CLUSTER_CAPABILITY,
    };
    if (attribute < 1 || attribute > CUDA_LAST_ATTRIBUTE)
        return sim_fail(CUDA_ERROR_INVALID_VALUE, "there is no attribute number %d", attribute);
    *value = values[attribute] ? values[attribute] : texture_limits[attribute];
    return CUDA_SUCCESS;
}
