/* Launches. */
#include "standin/calls.h"

typedef struct launch_config {
    rt_dim3 grid, block;
    size_t shared_bytes;
    void *stream;
    const rt_launch_attribute *attributes;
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

GS_API int RT_ORDERED(cudaLaunchKernelExC)(const launch_config *config, const void *function,
                                           void **values) {
    gsim_config read = {0};
    RT_NEED(config);
    RT_TRY(rt_read_attributes(config->attributes, config->attribute_count, &read));
    return launch(function, *config, values, read.is_cooperative);
}
