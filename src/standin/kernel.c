/* Kernels' attributes and occupancy, and the configuration between <<< and >>>. */
#include "standin/calls.h"

/* An argument of a launch may itself come from a function that launches. */
enum { MAX_NESTING = 64, MOST_DYNAMIC_SHARED = 8, CARVEOUT = 9, LAST_CACHE_CONFIG = 3 };

static _Thread_local struct configuration {
    rt_dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} pushed[MAX_NESTING];
static _Thread_local int depth;

GS_API unsigned __cudaPushCallConfiguration(rt_dim3 grid, rt_dim3 block, size_t shared_bytes,
                                            void *stream) {
    if (depth == MAX_NESTING)
        return (unsigned)rt_result(
            rt_refuse(GSIM_INVALID_CONFIGURATION,
                      "launches nest in each other's arguments more than %d deep", MAX_NESTING));
    pushed[depth++] = (struct configuration){grid, block, shared_bytes, stream};
    return GSIM_OK;
}

GS_API int __cudaPopCallConfiguration(rt_dim3 *grid, rt_dim3 *block, size_t *shared_bytes,
                                      void **stream) {
    RT_TRY(depth ? GSIM_OK : RT_MISSING_CONFIGURATION);
    const struct configuration *top = &pushed[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return GSIM_OK;
}

/* A kernel's handle is its function on the host. */
GS_API int __cudaGetKernel(const void **handle, const void *function) {
    *handle = function;
    return GSIM_OK;
}

static int find(const void *function, gsim_kernel **kernel) {
    int code = function ? rt_enter() : GSIM_INVALID_FUNCTION;
    return code ? code : rt_find_kernel(function, kernel);
}

static int describe(const void *function, gsim_kernel_info *info) {
    gsim_kernel *kernel;
    int code = find(function, &kernel);
    return code ? code : gsim_kernel_describe(kernel, info);
}

GS_API int cudaGetKernel(const void **handle, const void *function) {
    RT_NEED(handle);
    RT_TRY(find(function, &(gsim_kernel *){NULL}));
    return __cudaGetKernel(handle, function);
}

/* The attributes that are not named here only allow or advise. */
int rt_read_attributes(const rt_launch_attribute *attributes, unsigned count, gsim_config *config) {
    enum { COOPERATIVE = 2, CLUSTER_SIZE = 4, LAUNCH_EVENT = 7, COMPLETION = 12, GRAPH_NODE = 13 };
    if (count && !attributes)
        return GSIM_INVALID_VALUE;
    for (unsigned k = 0; k < count; k++) {
        const rt_launch_attribute *a = &attributes[k];
        bool has_clusters =
            a->which == CLUSTER_SIZE && (a->value[0] > 1 || a->value[1] > 1 || a->value[2] > 1);
        if (has_clusters || a->which == LAUNCH_EVENT || a->which == COMPLETION ||
            a->which == GRAPH_NODE)
            return rt_refuse(GSIM_NOT_SUPPORTED, "a launch's attributes: the simulator has no %s",
                             has_clusters ? "clusters" : "launch events or graphs");
        config->is_cooperative |= a->which == COOPERATIVE && a->value[0];
    }
    return GSIM_OK;
}

int rt_launch(const void *function, gsim_config config, const void *handle) {
    gsim_kernel *kernel;
    gsim_stream *stream;
    RT_TRY(find(function, &kernel));
    RT_TRY(gsim_stream_find(gsim_process_device(), handle, &stream));
    int code = gsim_launch(stream, kernel, &config);
    if (code == GSIM_NOT_SUPPORTED || code == GSIM_INVALID_PTX || code == GSIM_OUT_OF_RESOURCES)
        rt_refuse(code, "%s", gsim_explain());
    return rt_result(code);
}

GS_API int cudaFuncGetAttributes(gsim_kernel_attributes *attributes, const void *function) {
    gsim_kernel *kernel;
    RT_NEED(attributes);
    RT_TRY(find(function, &kernel));
    return rt_result(gsim_kernel_measure(kernel, attributes));
}

GS_API int cudaFuncGetName(const char **name, const void *function) {
    gsim_kernel_info info;
    RT_NEED(name);
    RT_TRY(describe(function, &info));
    *name = info.symbol;
    return GSIM_OK;
}

GS_API int cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size) {
    gsim_kernel_info info;
    RT_TRY(describe(function, &info));
    RT_NEED(offset && index < info.parameter_count);
    *offset = info.parameters[index].offset;
    if (size)
        *size = info.parameters[index].size;
    return GSIM_OK;
}

GS_API int cudaFuncSetAttribute(const void *function, int which, int value) {
    gsim_kernel *kernel;
    RT_TRY(find(function, &kernel));
    if (which == MOST_DYNAMIC_SHARED)
        return rt_result(gsim_kernel_allow_shared(kernel, value));
    if (which > CARVEOUT)
        return rt_result(
            rt_refuse(GSIM_NOT_SUPPORTED, "cudaFuncSetAttribute: the simulator has no clusters"));
    RT_NEED(which == CARVEOUT && value >= -1 && value <= 100);
    return GSIM_OK;
}

GS_API int cudaFuncSetCacheConfig(const void *function, int config) {
    RT_NEED(config >= 0 && config <= LAST_CACHE_CONFIG);
    return rt_result(find(function, &(gsim_kernel *){NULL}));
}

GS_API int cudaFuncSetSharedMemConfig(const void *function, int config) {
    return cudaFuncSetCacheConfig(function, config);
}

GS_API int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function,
                                                                  int threads, size_t shared_bytes,
                                                                  unsigned flags) {
    gsim_kernel *kernel;
    RT_NEED(blocks && flags <= 1);
    RT_TRY(find(function, &kernel));
    return rt_result(gsim_kernel_occupancy(kernel, threads, shared_bytes, blocks));
}

GS_API int cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                         int threads, size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                  shared_bytes, 0);
}

GS_API int cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function,
                                                     int blocks, int threads) {
    gsim_kernel *kernel;
    RT_NEED(bytes);
    RT_TRY(find(function, &kernel));
    return rt_result(gsim_kernel_room_for_shared(kernel, blocks, threads, bytes));
}
