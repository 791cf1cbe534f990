/* Launches. This file is built twice: see standin/per_thread.h. */
#include "standin/driver/driver.h"
#include "standin/per_thread.h"

/* `extra` is a list of keys, each followed by a pointer, that ends with NULL. It gives a buffer of
 * all the arguments, and that buffer's size. */
static int read_extra(void **extra, char **buffer, size_t *size) {
    for (void **pair = extra; pair[0]; pair += 2) {
        DRV_NEED(pair[1]);
        switch ((uintptr_t)pair[0]) {
        case CUDA_LAUNCH_PARAM_BUFFER_POINTER: *buffer = pair[1]; break;
        case CUDA_LAUNCH_PARAM_BUFFER_SIZE: *size = *(const size_t *)pair[1]; break;
        default: return drv_error(CUDA_ERROR_INVALID_VALUE);
        }
    }
    return CUDA_SUCCESS;
}

/* The arguments are either in `config` or in `extra`. */
static int launch(const drv_function *function, gsim_config config, void **extra,
                  const void *stream) {
    CU_TRY(cu_enter());
    CU_TRY(drv_function_check(function));
    if (!extra || !*extra)
        return drv_report(drv_launch(cu_context(), standin_stream(stream), function, &config));
    char *buffer = NULL;
    size_t size = 0;
    CU_NEED(!config.values);
    CU_TRY(read_extra(extra, &buffer, &size));
    return drv_report(
        drv_launch_packed(cu_context(), standin_stream(stream), function, config, buffer, size));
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
