/* Memory pools. They hold nothing back, so that every use after a free is seen; their settings are
 * only kept. */
#include "standin/calls.h"

#include <stdatomic.h>

enum { MAX_POOLS = 256, REUSE_SETTINGS = 3, THRESHOLD = 4, PINNED = 1, ON_DEVICE = 1 };

struct rt_pool {
    atomic_bool exists;
    atomic_bool forbids_reuse[REUSE_SETTINGS + 1];
    _Atomic uint64_t threshold;
};

static rt_pool pools[MAX_POOLS] = {{true}};
static rt_pool *_Atomic current = pools;

int rt_check_pool(const void *handle) {
    size_t offset = (uintptr_t)handle - (uintptr_t)pools;
    bool exists = offset < sizeof pools && offset % sizeof(rt_pool) == 0 &&
                  pools[offset / sizeof(rt_pool)].exists;
    return exists ? rt_enter() : GSIM_INVALID_VALUE;
}

GS_API int cudaDeviceGetDefaultMemPool(rt_pool **found, int device) {
    RT_NEED(found);
    *found = pools;
    return rt_result(rt_check_device(device));
}

GS_API int cudaDeviceGetMemPool(rt_pool **found, int device) {
    RT_NEED(found);
    *found = current;
    return rt_result(rt_check_device(device));
}

GS_API int cudaDeviceSetMemPool(int device, rt_pool *chosen) {
    RT_TRY(rt_check_device(device));
    RT_TRY(rt_check_pool(chosen));
    current = chosen;
    return GSIM_OK;
}

GS_API int cudaMemPoolCreate(rt_pool **made, const rt_pool_properties *wanted) {
    RT_NEED(made && wanted);
    if (wanted->kind != PINNED || wanted->handle_types || wanted->where.type != ON_DEVICE)
        return rt_result(rt_refuse(GSIM_NOT_SUPPORTED,
                                   "cudaMemPoolCreate: the simulator has only "
                                   "pools of device memory that no other process shares"));
    RT_TRY(rt_check_device(wanted->where.id));
    for (rt_pool *each = pools; each < pools + MAX_POOLS; each++) {
        if (!atomic_exchange(&each->exists, true)) {
            *each = (rt_pool){true};
            *made = each;
            return GSIM_OK;
        }
    }
    return rt_result(
        rt_refuse(GSIM_OUT_OF_MEMORY, "cudaMemPoolCreate: the limit is %d pools", MAX_POOLS));
}

GS_API int cudaMemPoolDestroy(rt_pool *old) {
    RT_TRY(rt_check_pool(old));
    RT_NEED(old != pools);
    current = current == old ? pools : current;
    old->exists = false;
    return GSIM_OK;
}

GS_API int cudaMemPoolTrimTo(rt_pool *handle, size_t keep) {
    (void)keep;
    return rt_result(rt_check_pool(handle));
}

static int check_setting(const char *call, const rt_pool *handle, int which, const void *value) {
    if (which > THRESHOLD)
        return rt_refuse(GSIM_NOT_SUPPORTED, "%s: the simulator keeps no statistics for pools",
                         call);
    return value && which > 0 ? rt_check_pool(handle) : GSIM_INVALID_VALUE;
}

GS_API int cudaMemPoolSetAttribute(rt_pool *handle, int which, const void *value) {
    RT_TRY(check_setting(__func__, handle, which, value));
    if (which == THRESHOLD)
        handle->threshold = *(const uint64_t *)value;
    else
        handle->forbids_reuse[which] = !*(const int *)value;
    return GSIM_OK;
}

GS_API int cudaMemPoolGetAttribute(rt_pool *handle, int which, void *value) {
    RT_TRY(check_setting(__func__, handle, which, value));
    if (which == THRESHOLD)
        *(uint64_t *)value = handle->threshold;
    else
        *(int *)value = !handle->forbids_reuse[which];
    return GSIM_OK;
}
