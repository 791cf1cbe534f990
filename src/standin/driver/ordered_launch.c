/* Launches. This file is built twice: see standin/per_thread.h. */
#include "standin/driver/driver.h"
#include "standin/per_thread.h"

/* The arguments are either in `config` or in `extra`. */
static int launch(const drv_function *function, gsim_config config, void **extra,
                  const void *stream) {
    CU_TRY(cu_enter());
    CU_TRY(drv_function_check(function));
    if (!extra || !*extra)
        return drv_report(drv_launch(cu_context(), standin_stream(stream), function, &config));
    return drv_report(
        drv_launch_extra(cu_context(), standin_stream(stream), function, config, extra));
}

GS_API int PTSZ(cuLaunchKernel)(const drv_function *function, unsigned grid_x, unsigned grid_y,
                                unsigned grid_z, unsigned block_x, unsigned block_y,
                                unsigned block_z, unsigned shared_bytes, void *stream,
                                void **arguments, void **extra) {
    const gsim_config config = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .values = arguments};
    return launch(function, config, extra, stream);
}

GS_API int PTSZ(cuLaunchCooperativeKernel)(const drv_function *function, unsigned grid_x,
                                           unsigned grid_y, unsigned grid_z, unsigned block_x,
                                           unsigned block_y, unsigned block_z,
                                           unsigned shared_bytes, void *stream, void **arguments) {
    const gsim_config config = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .is_cooperative = true,
                                .values = arguments};
    return launch(function, config, NULL, stream);
}

GS_API int PTSZ(cuLaunchKernelEx)(const cu_launch_config *given, const drv_function *function,
                                  void **arguments, void **extra) {
    gsim_config config;
    CU_TRY(cu_read_launch_config(given, &config));
    config.values = arguments;
    return launch(function, config, extra, given->stream);
}
