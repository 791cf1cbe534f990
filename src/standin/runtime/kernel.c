/* Kernels' attributes and occupancy. A program names a kernel by its function on the host, and that
 * address is the kernel's handle too. */
#include "standin/runtime/runtime.h"

int rt_enter_launch(const void *kernel, drv_function **function) {
    const int code = rt_enter_kernel(kernel, function);
    if (code == CUDA_SUCCESS)
        drv_function_set_on_host(*function, kernel);
    if (code != CUDA_ERROR_INVALID_HANDLE)
        return code;
    *function = (drv_function *)kernel;
    return drv_function_check(*function);
}

/* nvcc's generated code calls this before each launch, and leaves any error to the launch. */
GS_API int __cudaGetKernel(const void **handle, const void *kernel) {
    *handle = kernel;
    return CUDA_SUCCESS;
}

GS_API int cudaGetKernel(const void **handle, const void *kernel) {
    drv_function *function;
    RT_NEED(handle);
    RT_TRY(rt_enter_kernel(kernel, &function));
    *handle = kernel;
    return CUDA_SUCCESS;
}

GS_API int cudaGetFuncBySymbol(drv_function **function, const void *kernel) {
    RT_NEED(function);
    const int code = rt_enter_launch(kernel, function);
    return rt_result(code == CUDA_ERROR_INVALID_HANDLE ? CUDA_ERROR_INVALID_DEVICE_FUNCTION : code);
}

GS_API int cudaFuncGetAttributes(gsim_kernel_attributes *attributes, const void *kernel) {
    drv_function *function;
    RT_NEED(attributes);
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_attributes(function, attributes));
}

GS_API int cudaFuncGetName(const char **name, const void *kernel) {
    drv_function *function;
    RT_NEED(name);
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_name(function, name));
}

GS_API int cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *size) {
    drv_function *function;
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_parameter(function, index, offset, size));
}

GS_API int cudaFuncSetAttribute(const void *kernel, int attribute, int value) {
    drv_function *function;
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_set_attribute(function, attribute, value));
}

GS_API int cudaFuncSetCacheConfig(const void *kernel, int config) {
    drv_function *function;
    RT_TRY(drv_check_cache_config(config));
    return rt_result(rt_enter_kernel(kernel, &function));
}

/* The width of the banks has no more effect than a preference for caches. */
GS_API int cudaFuncSetSharedMemConfig(const void *kernel, int config) {
    return cudaFuncSetCacheConfig(kernel, config);
}

GS_API int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                  int threads, size_t shared_bytes,
                                                                  unsigned flags) {
    drv_function *function;
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_occupancy(function, threads, shared_bytes, flags, blocks));
}

GS_API int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                         int threads, size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads,
                                                                  shared_bytes, 0);
}

GS_API int cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *kernel,
                                                     int blocks, int threads) {
    drv_function *function;
    RT_TRY(rt_enter_kernel(kernel, &function));
    return rt_result(drv_function_room_for_shared(function, blocks, threads, shared_bytes));
}

int rt_read_launch_config(const rt_launch_config *given, gsim_config *config) {
    DRV_NEED(given);
    *config = (gsim_config){.grid = {given->grid.x, given->grid.y, given->grid.z},
                            .block = {given->block.x, given->block.y, given->block.z},
                            .shared_bytes = given->shared_bytes};
    return drv_read_launch_attributes(given->attributes, given->attribute_count, config);
}

GS_API int cudaOccupancyMaxActiveClusters(int *count, const void *kernel,
                                          const rt_launch_config *given) {
    drv_function *function;
    gsim_config config;
    RT_TRY(rt_enter_kernel(kernel, &function));
    RT_TRY(rt_read_launch_config(given, &config));
    return rt_result(drv_function_resident_clusters(function, &config, count));
}

GS_API int cudaOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel,
                                                const rt_launch_config *given) {
    drv_function *function;
    gsim_config config;
    RT_TRY(rt_enter_kernel(kernel, &function));
    RT_TRY(rt_read_launch_config(given, &config));
    return rt_result(drv_function_largest_cluster(function, &config, blocks));
}
