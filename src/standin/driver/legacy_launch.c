/* The oldest way to launch. The block's shape and the arguments are set on the function, one call
 * at a time, and the launch then gives only the grid. */
#include "standin/driver/driver.h"

#include <string.h>

static int find_settings(drv_function *function, drv_legacy_launch **settings) {
    DRV_TRY(drv_function_check(function));
    return drv_function_legacy_launch(function, settings);
}

GS_API int cuFuncSetBlockShape(drv_function *function, int x, int y, int z) {
    drv_legacy_launch *settings;
    CU_TRY(find_settings(function, &settings));
    settings->block[0] = (uint32_t)x;
    settings->block[1] = (uint32_t)y;
    settings->block[2] = (uint32_t)z;
    return CUDA_SUCCESS;
}

GS_API int cuFuncSetSharedSize(drv_function *function, unsigned bytes) {
    drv_legacy_launch *settings;
    CU_TRY(find_settings(function, &settings));
    settings->shared_bytes = bytes;
    return CUDA_SUCCESS;
}

GS_API int cuParamSetSize(drv_function *function, unsigned bytes) {
    drv_legacy_launch *settings;
    CU_TRY(find_settings(function, &settings));
    CU_NEED(bytes <= DRV_LEGACY_ARGUMENT_BYTES);
    settings->argument_bytes = bytes;
    return CUDA_SUCCESS;
}

GS_API int cuParamSetv(drv_function *function, int offset, const void *value, unsigned bytes) {
    drv_legacy_launch *settings;
    CU_TRY(find_settings(function, &settings));
    CU_NEED(value && offset >= 0 && (int64_t)offset + bytes <= DRV_LEGACY_ARGUMENT_BYTES);
    memcpy(settings->arguments + offset, value, bytes);
    settings->has_arguments = true;
    return CUDA_SUCCESS;
}

GS_API int cuParamSeti(drv_function *function, int offset, unsigned value) {
    return cuParamSetv(function, offset, &value, sizeof value);
}

GS_API int cuParamSetf(drv_function *function, int offset, float value) {
    return cuParamSetv(function, offset, &value, sizeof value);
}

GS_API int cuLaunchGridAsync(drv_function *function, int width, int height, void *stream) {
    drv_legacy_launch *settings;
    CU_TRY(find_settings(function, &settings));
    CU_TRY(cu_enter());
    gsim_config config = {.grid = {(uint32_t)width, (uint32_t)height, 1},
                          .shared_bytes = settings->shared_bytes};
    memcpy(config.block, settings->block, sizeof config.block);
    if (!settings->has_arguments)
        return drv_report(drv_launch(cu_context(), stream, function, &config));
    return drv_report(drv_launch_packed(cu_context(), stream, function, config, settings->arguments,
                                        settings->argument_bytes));
}

GS_API int cuLaunchGrid(drv_function *function, int width, int height) {
    return cuLaunchGridAsync(function, width, height, NULL);
}

GS_API int cuLaunch(drv_function *function) {
    return cuLaunchGridAsync(function, 1, 1, NULL);
}
