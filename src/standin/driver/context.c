/* Contexts. All of them share the one device and its memory, which is freed with the last. */
#include "standin/driver/driver.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_DEPTH = 256, API_VERSION = 3020, PEER_UNSUPPORTED = 217, CONTEXT_FLAGS = 0xFF };

typedef struct context {
    int users;
    unsigned flags;
} context;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_initialised;
static context primary;
static int others;
static _Thread_local context *stack[MAX_DEPTH];
static _Thread_local int depth;

void rt_claim_thread(void) {}

void *drv_primary_context(void) {
    return &primary;
}

static bool exists(const context *c) {
    return c == &primary || drv_handle_is(c, DRV_CONTEXT);
}

/* The runtime makes the primary context current for a thread that has none. */
static context *current(void) {
    return depth ? stack[depth - 1] : gsim_runtime_thread(false) ? &primary : NULL;
}

bool drv_syncs_memops(void) {
    return current()->flags & RT_SYNC_MEMOPS;
}

GS_API int cuInit(unsigned flags) {
    RT_NEED(!flags);
    is_initialised = true;
    return rt_result(rt_start());
}

int drv_start(void) {
    if (is_initialised || gsim_runtime_thread(false))
        return rt_start();
    gs_error_set("cuInit has not been called");
    return DRV_NOT_INITIALIZED;
}

int drv_check_device(int device) {
    return device ? RT_INVALID_DEVICE : drv_start();
}

int drv_enter(void) {
    DRV_PASS(drv_start());
    if (exists(current()))
        return GSIM_OK;
    gs_error_set("this thread has no current context");
    return DRV_INVALID_CONTEXT;
}

static int check_context(const context *c) {
    return c ? (exists(c) ? drv_start() : DRV_INVALID_CONTEXT) : drv_enter();
}

/* With the lock held. */
static int reset_if_unused(void) {
    const bool is_used =
        primary.users || others || gsim_runtime_thread(false) || gsim_library_retains(false);
    return is_used ? GSIM_OK : cudaDeviceReset();
}

GS_API int cuCtxPushCurrent_v2(context *c) {
    RT_TRY(c ? check_context(c) : DRV_INVALID_CONTEXT);
    if (depth == MAX_DEPTH)
        return rt_result(rt_refuse(GSIM_OUT_OF_MEMORY,
                                   "a thread's stack of contexts holds at most %d", MAX_DEPTH));
    stack[depth++] = c;
    return GSIM_OK;
}
DRV_FIRST_NAME(cuCtxPushCurrent);

GS_API int cuCtxPopCurrent_v2(context **popped) {
    DRV_PASS(drv_start());
    if (popped)
        *popped = current();
    DRV_PASS(current() ? GSIM_OK : DRV_INVALID_CONTEXT);
    depth -= depth > 0;
    return GSIM_OK;
}
DRV_FIRST_NAME(cuCtxPopCurrent);

GS_API int cuCtxSetCurrent(context *c) {
    RT_TRY(c ? check_context(c) : drv_start());
    depth -= depth > 0;
    return c ? cuCtxPushCurrent_v2(c) : GSIM_OK;
}

GS_API int cuCtxGetCurrent(void **c) {
    DRV_PASS(c ? drv_start() : GSIM_INVALID_VALUE);
    *c = current();
    return GSIM_OK;
}

GS_API int cuCtxCreate_v2(context **made, unsigned flags, int device) {
    RT_TRY(drv_check_device(device));
    RT_NEED(made && !(flags & ~CONTEXT_FLAGS));
    RT_TRY((*made = drv_handle_make(DRV_CONTEXT, sizeof **made)) ? GSIM_OK : GSIM_OUT_OF_MEMORY);
    **made = (context){1, flags};
    pthread_mutex_lock(&lock);
    others++;
    pthread_mutex_unlock(&lock);
    return cuCtxPushCurrent_v2(*made);
}
DRV_FIRST_NAME(cuCtxCreate);

GS_API int cuCtxCreate_v3(context **made, const void *affinities, int count, unsigned flags,
                          int device) {
    if (affinities && count)
        return rt_result(rt_refuse(GSIM_NOT_SUPPORTED, "cuCtxCreate: the simulator cannot give a "
                                                       "context part of the device"));
    return cuCtxCreate_v2(made, flags, device);
}

typedef struct creation {
    const void *affinities;
    int count;
} creation;

GS_API int cuCtxCreate_v4(context **made, const creation *wanted, unsigned flags, int device) {
    return cuCtxCreate_v3(made, wanted ? wanted->affinities : NULL, wanted ? wanted->count : 0,
                          flags, device);
}

GS_API int cuCtxDestroy_v2(context *c) {
    RT_TRY(drv_handle_is(c, DRV_CONTEXT) ? GSIM_OK : DRV_INVALID_CONTEXT);
    drv_handle_end(c);
    depth -= depth && current() == c;
    pthread_mutex_lock(&lock);
    others--;
    const int code = reset_if_unused();
    pthread_mutex_unlock(&lock);
    return code;
}
DRV_FIRST_NAME(cuCtxDestroy);

GS_API int cuCtxAttach(context **c, unsigned flags) {
    RT_TRY(drv_enter());
    RT_NEED(c && !flags && (*c = current()));
    pthread_mutex_lock(&lock);
    (*c)->users++;
    pthread_mutex_unlock(&lock);
    return GSIM_OK;
}

GS_API int cuDevicePrimaryCtxRetain(context **c, int device) {
    RT_TRY(drv_check_device(device));
    RT_NEED(c);
    pthread_mutex_lock(&lock);
    (*c = &primary)->users++;
    pthread_mutex_unlock(&lock);
    return GSIM_OK;
}

GS_API int cuDevicePrimaryCtxRelease_v2(int device) {
    DRV_PASS(drv_check_device(device));
    pthread_mutex_lock(&lock);
    const int code = primary.users ? (primary.users--, reset_if_unused()) : DRV_INVALID_CONTEXT;
    pthread_mutex_unlock(&lock);
    return code;
}
DRV_FIRST_NAME(cuDevicePrimaryCtxRelease);

GS_API int cuCtxDetach(context *c) {
    if (c == &primary)
        return cuDevicePrimaryCtxRelease_v2(0);
    RT_TRY(exists(c) ? GSIM_OK : DRV_INVALID_CONTEXT);
    pthread_mutex_lock(&lock);
    const bool is_last = --c->users == 0;
    pthread_mutex_unlock(&lock);
    return is_last ? cuCtxDestroy_v2(c) : GSIM_OK;
}

GS_API int cuDevicePrimaryCtxReset_v2(int device) {
    RT_TRY(drv_check_device(device));
    pthread_mutex_lock(&lock);
    const int code = others ? GSIM_OK : cudaDeviceReset();
    pthread_mutex_unlock(&lock);
    return code;
}
DRV_FIRST_NAME(cuDevicePrimaryCtxReset);

GS_API int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    RT_TRY(drv_check_device(device));
    RT_NEED(!(flags & ~CONTEXT_FLAGS));
    primary.flags = flags;
    return GSIM_OK;
}
DRV_FIRST_NAME(cuDevicePrimaryCtxSetFlags);

GS_API int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    DRV_PASS(flags && is_active ? drv_check_device(device) : GSIM_INVALID_VALUE);
    *flags = primary.flags;
    *is_active = primary.users || gsim_runtime_thread(false);
    return GSIM_OK;
}

GS_API int cuCtxGetDevice_v2(int *device, const context *c) {
    DRV_PASS(device ? check_context(c) : GSIM_INVALID_VALUE);
    *device = 0;
    return GSIM_OK;
}

GS_API int cuCtxGetDevice(int *device) {
    return cuCtxGetDevice_v2(device, NULL);
}

GS_API int cuCtxSynchronize_v2(const context *c) {
    RT_TRY(check_context(c));
    return cudaDeviceSynchronize();
}

GS_API int cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}

GS_API int cuCtxGetApiVersion(const context *c, unsigned *version) {
    DRV_PASS(version ? check_context(c) : GSIM_INVALID_VALUE);
    *version = API_VERSION;
    return GSIM_OK;
}

GS_API int cuCtxGetId(const context *c, uint64_t *id) {
    DRV_PASS(id ? check_context(c) : GSIM_INVALID_VALUE);
    *id = (uintptr_t)(c ? c : current());
    return GSIM_OK;
}

GS_API int cuCtxGetFlags(unsigned *flags) {
    DRV_PASS(flags ? drv_enter() : GSIM_INVALID_VALUE);
    *flags = current()->flags;
    return GSIM_OK;
}

GS_API int cuCtxSetFlags(unsigned flags) {
    RT_TRY(drv_enter());
    RT_NEED(!(flags & ~CONTEXT_FLAGS));
    current()->flags = flags;
    return GSIM_OK;
}

/* A device is never its own peer. */
GS_API int cuCtxEnablePeerAccess(const context *peer, unsigned flags) {
    (void)flags;
    RT_TRY(check_context(peer));
    return rt_result(PEER_UNSUPPORTED);
}

GS_API int cuCtxDisablePeerAccess(const context *peer) {
    RT_TRY(check_context(peer));
    return rt_result(RT_PEER_NOT_ENABLED);
}

/* Nothing is ever captured, but libraries set the mode around their own calls. */
GS_API int cuThreadExchangeStreamCaptureMode(int *mode) {
    enum { RELAXED = 2 };
    static _Thread_local int own;
    RT_NEED(mode && *mode >= 0 && *mode <= RELAXED);
    const int before = own;
    own = *mode;
    *mode = before;
    return GSIM_OK;
}
