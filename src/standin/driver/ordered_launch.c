/* Launches. This file is built twice: see standin/per_thread.h. */
#include "standin/driver/driver.h"
#include "standin/per_thread.h"

/* CUlaunchConfig. */
typedef struct launch_config {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    const drv_launch_attribute *attributes;
    unsigned attribute_count;
} launch_config;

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

GS_API int PTSZ(cuLaunchKernelEx)(const launch_config *given, const drv_function *function,
                                  void **arguments, void **extra) {
    CU_NEED(given);
    gsim_config config = {.grid = {given->grid[0], given->grid[1], given->grid[2]},
                          .block = {given->block[0], given->block[1], given->block[2]},
                          .shared_bytes = given->shared_bytes,
                          .values = arguments};
    CU_TRY(drv_read_launch_attributes(given->attributes, given->attribute_count, &config));
    return launch(function, config, extra, given->stream);
}
