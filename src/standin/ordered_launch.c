/* Launches. */
#include "standin/runtime.h"

enum {
    COOPERATIVE = 2,
    CLUSTER_SIZE = 4,
    LAUNCH_EVENT = 7,
    COMPLETION_EVENT = 12,
    GRAPH_NODE = 13
};

typedef struct launch_attribute {
    int which;
    _Alignas(8) int value[16];
} launch_attribute;

typedef struct launch_config {
    rt_dim3 grid, block;
    size_t shared_bytes;
    void *stream;
    const launch_attribute *attributes;
    unsigned attribute_count;
} launch_config;

static int launch(const void *function, launch_config c, void **values, bool is_cooperative) {
    gsim_config config = {{c.grid.x, c.grid.y, c.grid.z},
                          {c.block.x, c.block.y, c.block.z},
                          c.shared_bytes,
                          is_cooperative,
                          values};
    return rt_launch(function, config, RT_STREAM(c.stream));
}

GS_API int RT_ORDERED(cudaLaunchKernel)(const void *function, rt_dim3 grid, rt_dim3 block,
                                        void **values, size_t shared_bytes, void *stream) {
    return launch(function, (launch_config){grid, block, shared_bytes, stream}, values, false);
}

GS_API int RT_ORDERED(__cudaLaunchKernel)(const void *handle, rt_dim3 grid, rt_dim3 block,
                                          void **values, size_t shared_bytes, void *stream) {
    return launch(handle, (launch_config){grid, block, shared_bytes, stream}, values, false);
}

GS_API int RT_ORDERED(cudaLaunchCooperativeKernel)(const void *function, rt_dim3 grid,
                                                   rt_dim3 block, void **values,
                                                   size_t shared_bytes, void *stream) {
    return launch(function, (launch_config){grid, block, shared_bytes, stream}, values, true);
}

/* The attributes that are not named here only allow or advise. */
GS_API int RT_ORDERED(cudaLaunchKernelExC)(const launch_config *config, const void *function,
                                           void **values) {
    bool is_cooperative = false;
    RT_NEED(config && (config->attributes || !config->attribute_count));
    for (unsigned k = 0; k < config->attribute_count; k++) {
        const launch_attribute *a = &config->attributes[k];
        bool has_clusters =
            a->which == CLUSTER_SIZE && (a->value[0] > 1 || a->value[1] > 1 || a->value[2] > 1);
        if (has_clusters || a->which == LAUNCH_EVENT || a->which == COMPLETION_EVENT ||
            a->which == GRAPH_NODE)
            return rt_result(rt_refuse(GSIM_NOT_SUPPORTED,
                                       "cudaLaunchKernelEx: the simulator has no %s",
                                       has_clusters ? "clusters" : "launch events or graphs"));
        is_cooperative |= a->which == COOPERATIVE && a->value[0];
    }
    return launch(function, *config, values, is_cooperative);
}
