/* Contexts, and the settings of the current one. */
#include "standin/driver/driver.h"

/* CUDA 3.2 was the last release to change the interface of contexts. */
enum { CONTEXT_API_VERSION = 3020 };

/* Begins a call that names a context. NULL stands for the current one, and is replaced by it. */
static int start_in(drv_context **context) {
    if (*context) {
        DRV_TRY(drv_context_check(*context));
        return cu_start();
    }
    DRV_TRY(cu_start());
    return drv_context_require(context);
}

/* ---- The thread's stack of contexts ---- */

GS_API int cuCtxPushCurrent_v2(drv_context *context) {
    CU_TRY(drv_context_check(context));
    CU_TRY(cu_start());
    return drv_report(drv_context_push(context));
}
CU_ALSO_WITHOUT_V2(cuCtxPushCurrent);

/* This is a query: a program may pop until it fails. */
GS_API int cuCtxPopCurrent_v2(drv_context **popped) {
    DRV_TRY(cu_start());
    return drv_context_pop(popped);
}
CU_ALSO_WITHOUT_V2(cuCtxPopCurrent);

GS_API int cuCtxSetCurrent(drv_context *context) {
    CU_TRY(context ? start_in(&context) : cu_start());
    return drv_report(drv_context_set_current(context));
}

GS_API int cuCtxGetCurrent(drv_context **context) {
    DRV_NEED(context);
    DRV_TRY(cu_start());
    *context = drv_context_current();
    return CUDA_SUCCESS;
}

/* ---- Created contexts ---- */

GS_API int cuCtxCreate_v2(drv_context **context, unsigned flags, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    return drv_report(drv_context_create(device, flags, context));
}
CU_ALSO_WITHOUT_V2(cuCtxCreate);

GS_API int cuCtxCreate_v3(drv_context **context, const void *affinities, int affinity_count,
                          unsigned flags, int ordinal) {
    if (affinities && affinity_count)
        return drv_report(drv_refuse(CUDA_ERROR_NOT_SUPPORTED,
                                     "cuCtxCreate: the simulator cannot limit a context to part of "
                                     "the device"));
    return cuCtxCreate_v2(context, flags, ordinal);
}

/* The start of CUctxCreateParams. */
typedef struct context_parameters {
    const void *affinities;
    int affinity_count;
} context_parameters;

GS_API int cuCtxCreate_v4(drv_context **context, const context_parameters *given, unsigned flags,
                          int ordinal) {
    if (!given)
        return cuCtxCreate_v2(context, flags, ordinal);
    return cuCtxCreate_v3(context, given->affinities, given->affinity_count, flags, ordinal);
}

GS_API int cuCtxDestroy_v2(drv_context *context) {
    CU_TRY(drv_context_check(context));
    CU_TRY(drv_begin_call());
    return drv_report(drv_context_destroy(context));
}
CU_ALSO_WITHOUT_V2(cuCtxDestroy);

GS_API int cuCtxAttach(drv_context **context, unsigned flags) {
    CU_TRY(cu_start_in_context());
    CU_NEED(context && flags == 0);
    *context = cu_context();
    drv_context_retain(*context);
    return CUDA_SUCCESS;
}

/* As with cuDevicePrimaryCtxRelease, one release too many is not reported. */
GS_API int cuCtxDetach(drv_context *context) {
    CU_TRY(drv_context_check(context));
    CU_TRY(cu_start());
    return drv_context_release(context);
}

/* ---- Primary contexts ---- */

GS_API int cuDevicePrimaryCtxRetain(drv_context **context, int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    CU_NEED(context);
    *context = drv_primary_context(device);
    drv_context_retain(*context);
    return CUDA_SUCCESS;
}

/* This is a query: a program may release until it fails. */
GS_API int cuDevicePrimaryCtxRelease_v2(int ordinal) {
    drv_device *device;
    DRV_TRY(cu_start_on(ordinal, &device));
    return drv_context_release(drv_primary_context(device));
}
CU_ALSO_WITHOUT_V2(cuDevicePrimaryCtxRelease);

GS_API int cuDevicePrimaryCtxReset_v2(int ordinal) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    drv_primary_reset(device);
    return CUDA_SUCCESS;
}
CU_ALSO_WITHOUT_V2(cuDevicePrimaryCtxReset);

GS_API int cuDevicePrimaryCtxSetFlags_v2(int ordinal, unsigned flags) {
    drv_device *device;
    CU_TRY(cu_start_on(ordinal, &device));
    return drv_report(drv_context_set_flags(drv_primary_context(device), flags));
}
CU_ALSO_WITHOUT_V2(cuDevicePrimaryCtxSetFlags);

GS_API int cuDevicePrimaryCtxGetState(int ordinal, unsigned *flags, int *is_active) {
    drv_device *device;
    DRV_NEED(flags && is_active);
    DRV_TRY(cu_start_on(ordinal, &device));
    *flags = drv_context_flags(drv_primary_context(device));
    *is_active = drv_primary_is_active(device);
    return CUDA_SUCCESS;
}

/* ---- Queries about a context ---- */

GS_API int cuCtxGetDevice_v2(int *ordinal, drv_context *context) {
    DRV_NEED(ordinal);
    DRV_TRY(start_in(&context));
    *ordinal = drv_context_ordinal(context);
    return CUDA_SUCCESS;
}

GS_API int cuCtxGetDevice(int *ordinal) {
    return cuCtxGetDevice_v2(ordinal, NULL);
}

GS_API int cuCtxGetApiVersion(drv_context *context, unsigned *version) {
    DRV_NEED(version);
    DRV_TRY(start_in(&context));
    *version = CONTEXT_API_VERSION;
    return CUDA_SUCCESS;
}

/* No two contexts ever have the same address. */
GS_API int cuCtxGetId(drv_context *context, uint64_t *id) {
    DRV_NEED(id);
    DRV_TRY(start_in(&context));
    *id = (uintptr_t)context;
    return CUDA_SUCCESS;
}

GS_API int cuCtxGetFlags(unsigned *flags) {
    DRV_NEED(flags);
    DRV_TRY(cu_start_in_context());
    *flags = drv_context_flags(cu_context());
    return CUDA_SUCCESS;
}

/* ---- Using a context ---- */

/* The wait itself returns a kernel's fault. */
GS_API int cuCtxSynchronize_v2(drv_context *context) {
    CU_TRY(start_in(&context));
    return drv_report(drv_synchronize(context));
}

GS_API int cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}

GS_API int cuCtxSetFlags(unsigned flags) {
    CU_TRY(cu_start_in_context());
    return drv_report(drv_context_set_flags(cu_context(), flags));
}

GS_API int cuCtxGetLimit(size_t *value, int limit) {
    CU_TRY(cu_enter());
    return drv_report(drv_get_limit(cu_context(), limit, value));
}

GS_API int cuCtxSetLimit(int limit, size_t value) {
    CU_TRY(cu_enter());
    return drv_report(drv_set_limit(cu_context(), limit, value));
}

GS_API int cuCtxGetCacheConfig(int *config) {
    CU_TRY(cu_start_in_context());
    return drv_report(drv_get_cache_config(cu_context(), config));
}

GS_API int cuCtxSetCacheConfig(int config) {
    CU_TRY(cu_enter());
    return drv_report(drv_set_cache_config(cu_context(), config));
}

GS_API int cuCtxGetSharedMemConfig(int *config) {
    CU_TRY(cu_start_in_context());
    return drv_report(drv_get_bank_config(config));
}

GS_API int cuCtxSetSharedMemConfig(int config) {
    CU_TRY(cu_enter());
    return drv_report(drv_set_bank_config(config));
}

GS_API int cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    CU_TRY(cu_enter());
    drv_stream_priority_range(least, greatest);
    return CUDA_SUCCESS;
}

/* With no profiler attached, this and cuProfilerStop do nothing on a GPU either. */
GS_API int cuProfilerStart(void) {
    return drv_report(cu_start_in_context());
}

GS_API int cuProfilerStop(void) {
    return drv_report(cu_start_in_context());
}

/* ---- Peers. A device is never its own peer, and there is no other. ---- */

GS_API int cuCtxEnablePeerAccess(drv_context *peer, unsigned flags) {
    (void)flags;
    CU_TRY(start_in(&peer));
    return drv_report(drv_error(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED));
}

GS_API int cuCtxDisablePeerAccess(drv_context *peer) {
    CU_TRY(start_in(&peer));
    return drv_report(drv_error(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED));
}
