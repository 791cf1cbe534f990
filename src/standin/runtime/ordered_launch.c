/* Launches. This file is built twice: see standin/per_thread.h. */
#include "standin/per_thread.h"
#include "standin/runtime/runtime.h"

static gsim_config configure(rt_dim3 grid, rt_dim3 block, size_t shared_bytes, void **arguments) {
    return (gsim_config){.grid = {grid.x, grid.y, grid.z},
                         .block = {block.x, block.y, block.z},
                         .shared_bytes = shared_bytes,
                         .values = arguments};
}

static int launch(const void *kernel, gsim_config config, const void *stream) {
    drv_function *function;
    RT_TRY(rt_enter_launch(kernel, &function));
    return rt_result(drv_launch(rt_context(), standin_stream(stream), function, &config));
}

GS_API int PTSZ(cudaLaunchKernel)(const void *kernel, rt_dim3 grid, rt_dim3 block, void **arguments,
                                  size_t shared_bytes, void *stream) {
    return launch(kernel, configure(grid, block, shared_bytes, arguments), stream);
}

/* This is what <<< >>> calls. */
GS_API int PTSZ(__cudaLaunchKernel)(const void *kernel, rt_dim3 grid, rt_dim3 block,
                                    void **arguments, size_t shared_bytes, void *stream) {
    return launch(kernel, configure(grid, block, shared_bytes, arguments), stream);
}

GS_API int PTSZ(cudaLaunchCooperativeKernel)(const void *kernel, rt_dim3 grid, rt_dim3 block,
                                             void **arguments, size_t shared_bytes, void *stream) {
    gsim_config config = configure(grid, block, shared_bytes, arguments);
    config.is_cooperative = true;
    return launch(kernel, config, stream);
}

GS_API int PTSZ(cudaLaunchKernelExC)(const rt_launch_config *given, const void *kernel,
                                     void **arguments) {
    gsim_config config;
    RT_TRY(rt_read_launch_config(given, &config));
    config.values = arguments;
    return launch(kernel, config, given->stream);
}
