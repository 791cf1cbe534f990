/* Launches with their arguments in one buffer, the oldest way to launch among them. */
#include "standin/driver/driver.h"

#include <stdlib.h>

enum { BUFFER = 1, BUFFER_SIZE = 2, MAX_PARAMETER_BYTES = 4096 };

static int unpack(const drv_function *function, void **extra, void ***values) {
    gsim_kernel_info info;
    char *buffer = NULL;
    size_t size = 0;
    for (; *extra; extra += 2) {
        DRV_PASS((uintptr_t)*extra <= BUFFER_SIZE && extra[1] ? GSIM_OK : GSIM_INVALID_VALUE);
        if ((uintptr_t)*extra == BUFFER)
            buffer = extra[1];
        else
            size = *(const size_t *)extra[1];
    }
    DRV_PASS(gsim_kernel_describe(function->kernel, &info));
    if ((buffer ? size : 0) < info.parameter_bytes)
        return rt_refuse(GSIM_INVALID_VALUE,
                         "%s has %u parameters in %u bytes, but was given %zu bytes of arguments",
                         info.symbol, info.parameter_count, info.parameter_bytes, size);
    DRV_PASS((*values = calloc(info.parameter_count + 1, sizeof(void *))) ? 0 : GSIM_OUT_OF_MEMORY);
    for (uint32_t k = 0; k < info.parameter_count; k++)
        (*values)[k] = buffer + info.parameters[k].offset;
    return GSIM_OK;
}

int drv_launch(const drv_function *function, gsim_config config, void **extra, const void *stream) {
    RT_TRY(drv_enter());
    RT_TRY(rt_find_kernel(function, &(gsim_kernel *){NULL}));
    if (!extra || !*extra)
        return rt_launch(function, config, stream);
    RT_NEED(!config.values);
    RT_TRY(unpack(function, extra, &config.values));
    const int code = rt_launch(function, config, stream);
    free(config.values);
    return code;
}

static int check_function(const drv_function *function) {
    return rt_find_kernel(function, &(gsim_kernel *){NULL});
}

GS_API int cuFuncSetBlockShape(drv_function *function, int x, int y, int z) {
    RT_TRY(check_function(function));
    memcpy(function->block, (int[]){x, y, z}, sizeof function->block);
    return GSIM_OK;
}

GS_API int cuFuncSetSharedSize(drv_function *function, unsigned bytes) {
    RT_TRY(check_function(function));
    function->shared_bytes = bytes;
    return GSIM_OK;
}

GS_API int cuParamSetSize(drv_function *function, unsigned bytes) {
    RT_TRY(check_function(function));
    RT_NEED(bytes <= MAX_PARAMETER_BYTES);
    function->parameter_bytes = bytes;
    return GSIM_OK;
}

GS_API int cuParamSetv(drv_function *function, int offset, const void *value, unsigned bytes) {
    RT_TRY(check_function(function));
    RT_NEED(value && offset >= 0 && (int64_t)offset + bytes <= MAX_PARAMETER_BYTES);
    if (!function->parameters)
        function->parameters = drv_handle_make(DRV_GONE, MAX_PARAMETER_BYTES);
    RT_TRY(function->parameters ? GSIM_OK : GSIM_OUT_OF_MEMORY);
    memcpy(function->parameters + offset, value, bytes);
    return GSIM_OK;
}

GS_API int cuParamSeti(drv_function *function, int offset, unsigned value) {
    return cuParamSetv(function, offset, &value, sizeof value);
}

GS_API int cuParamSetf(drv_function *function, int offset, float value) {
    return cuParamSetv(function, offset, &value, sizeof value);
}

GS_API int cuLaunchGridAsync(const drv_function *function, int width, int height, void *stream) {
    RT_TRY(check_function(function));
    gsim_config config = {{(uint32_t)width, (uint32_t)height, 1}, {0}, function->shared_bytes};
    size_t size = function->parameter_bytes;
    void *extra[] = {(void *)BUFFER, function->parameters, (void *)BUFFER_SIZE, &size, NULL};
    memcpy(config.block, function->block, sizeof config.block);
    return drv_launch(function, config, function->parameters ? extra : NULL, stream);
}

GS_API int cuLaunchGrid(const drv_function *function, int width, int height) {
    return cuLaunchGridAsync(function, width, height, NULL);
}

GS_API int cuLaunch(const drv_function *function) {
    return cuLaunchGridAsync(function, 1, 1, NULL);
}
