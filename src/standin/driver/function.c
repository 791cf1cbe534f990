/* Kernels' attributes and occupancy. */
#include "standin/driver/driver.h"

enum { CARVEOUT = 9, LAST_ATTRIBUTE = 15, PROCESSORS = 16, WARP = 32 };

int rt_find_kernel(const void *handle, gsim_kernel **kernel) {
    const drv_function *function = handle;
    if (!drv_handle_is(function, DRV_FUNCTION) || !drv_handle_is(function->module, DRV_MODULE))
        return GSIM_INVALID_HANDLE;
    *kernel = function->kernel;
    return GSIM_OK;
}

/* The driver knows variables only by their modules. */
int rt_find_symbol(const void *symbol, void **data, size_t *size) {
    (void)symbol;
    *data = NULL;
    *size = 0;
    return RT_INVALID_SYMBOL;
}

static int check_function(const drv_function *function) {
    return rt_find_kernel(function, &(gsim_kernel *){NULL});
}

GS_API int cuFuncGetAttribute(int *value, int which, const drv_function *function) {
    gsim_kernel_attributes a;
    RT_TRY(check_function(function));
    RT_NEED(value && which >= 0 && which <= LAST_ATTRIBUTE);
    DRV_PASS(cudaFuncGetAttributes(&a, function));
    const int values[LAST_ATTRIBUTE + 1] = {a.max_threads,         (int)a.shared_bytes,
                                            (int)a.constant_bytes, (int)a.local_bytes,
                                            a.registers,           a.target,
                                            a.capability,          a.caches_loads,
                                            a.max_dynamic_shared,  function->carveout};
    *value = values[which];
    return GSIM_OK;
}

GS_API int cuFuncSetAttribute(drv_function *function, int which, int value) {
    RT_TRY(check_function(function));
    DRV_PASS(cudaFuncSetAttribute(function, which, value));
    function->carveout = which == CARVEOUT ? value : function->carveout;
    return GSIM_OK;
}

GS_API int cuFuncSetCacheConfig(const drv_function *function, int config) {
    RT_TRY(check_function(function));
    return cudaFuncSetCacheConfig(function, config);
}

GS_API int cuFuncSetSharedMemConfig(const drv_function *function, int config) {
    return cuFuncSetCacheConfig(function, config);
}

GS_API int cuFuncGetName(const char **name, const drv_function *function) {
    RT_TRY(check_function(function));
    return cudaFuncGetName(name, function);
}

/* Callers count the parameters by asking until it fails. */
GS_API int cuFuncGetParamInfo(const drv_function *function, size_t index, size_t *offset,
                              size_t *size) {
    gsim_kernel_info info;
    RT_TRY(check_function(function));
    RT_TRY(gsim_kernel_describe(function->kernel, &info));
    DRV_PASS(offset && index < info.parameter_count ? GSIM_OK : GSIM_INVALID_VALUE);
    *offset = info.parameters[index].offset;
    if (size)
        *size = info.parameters[index].size;
    return GSIM_OK;
}

GS_API int cuFuncGetModule(drv_module **module, const drv_function *function) {
    RT_TRY(check_function(function));
    RT_NEED(module);
    *module = function->module;
    return GSIM_OK;
}

GS_API int cuFuncLoad(const drv_function *function) {
    return cuFuncGetName(&(const char *){NULL}, function);
}

GS_API int cuKernelGetFunction(drv_function **function, drv_function *kernel) {
    RT_TRY(check_function(kernel));
    RT_NEED(function);
    *function = kernel;
    return GSIM_OK;
}

GS_API int cuKernelGetAttribute(int *value, int which, const drv_function *kernel, int device) {
    RT_TRY(drv_check_device(device));
    return cuFuncGetAttribute(value, which, kernel);
}

GS_API int cuKernelSetAttribute(int which, int value, drv_function *kernel, int device) {
    RT_TRY(drv_check_device(device));
    return cuFuncSetAttribute(kernel, which, value);
}

GS_API int cuKernelSetCacheConfig(const drv_function *kernel, int config, int device) {
    RT_TRY(drv_check_device(device));
    return cuFuncSetCacheConfig(kernel, config);
}

GS_API int cuKernelGetName(const char **name, const drv_function *kernel) {
    return cuFuncGetName(name, kernel);
}

GS_API int cuKernelGetLibrary(drv_module **library, const drv_function *kernel) {
    return cuFuncGetModule(library, kernel);
}

GS_API int cuKernelGetParamInfo(const drv_function *kernel, size_t index, size_t *offset,
                                size_t *size) {
    return cuFuncGetParamInfo(kernel, index, offset, size);
}

GS_API int cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                const drv_function *function,
                                                                int threads, size_t shared_bytes,
                                                                unsigned flags) {
    RT_TRY(check_function(function));
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                  shared_bytes, flags);
}

GS_API int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const drv_function *function,
                                                       int threads, size_t shared_bytes) {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}

GS_API int cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const drv_function *function,
                                                   int blocks, int threads) {
    RT_TRY(check_function(function));
    return cudaOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads);
}

/* The largest of the blocks that keep the most threads resident. */
GS_API int cuOccupancyMaxPotentialBlockSize(int *grid, int *block, const drv_function *function,
                                            size_t (*shared_for)(int threads), size_t shared_bytes,
                                            int limit) {
    int most = 0;
    int processors;
    int best = 0;
    RT_NEED(grid && block && limit >= 0);
    DRV_PASS(cuFuncGetAttribute(&most, 0, function));
    RT_TRY(gsim_attribute(gsim_process_device(), PROCESSORS, &processors));
    *grid = *block = 0;
    for (int threads = limit && limit < most ? limit : most, blocks; threads > 0;
         threads = (threads - 1) / WARP * WARP) {
        RT_TRY(gsim_kernel_occupancy(function->kernel, threads,
                                     shared_for ? shared_for(threads) : shared_bytes, &blocks));
        if (blocks * threads > best) {
            best = blocks * threads;
            *block = threads;
            *grid = blocks * processors;
        }
    }
    return GSIM_OK;
}

GS_API int cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block,
                                                     const drv_function *function,
                                                     size_t (*shared_for)(int threads),
                                                     size_t shared_bytes, int limit,
                                                     unsigned flags) {
    RT_NEED(flags <= 1);
    return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared_bytes, limit);
}
