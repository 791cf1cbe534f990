/* The cuda and sim devices, with their streams and events. Both are the same back end, on different
 * tables of driver functions.
 *
 * Everything runs in each GPU's primary context. CUDA's runtime uses that context too, so memory
 * and streams can be shared with PyTorch and the like. */
#include "base/string.h"
#include "cuda/cuda.h"
#include "jit/nvrtc.h"

#include <stdio.h>

enum { MAX_GPUS = 64, OLDEST_CAPABILITY = 75 };

static gs_gpu gpus[MAX_GPUS];
static gs_gpu simulated;
static gs_gpu simulated_for_host; /* runs the user's kernels for the cpu device */
static pthread_mutex_t gpus_lock = PTHREAD_MUTEX_INITIALIZER;

void *gs_gpu_enter(const gs_gpu *gpu) {
    void *previous = NULL;
    gpu->driver->CtxGetCurrent(&previous);
    if (previous != gpu->context)
        gpu->driver->CtxSetCurrent(gpu->context);
    /* A thread with no context may keep the first GPU's, which the runtime would give it anyway. */
    if (!previous && gpu == &gpus[0])
        return gpu->context;
    return previous;
}

gs_status gs_gpu_leave(const gs_gpu *gpu, void *previous, int result, const char *doing) {
    if (previous != gpu->context)
        gpu->driver->CtxSetCurrent(previous);
    return gs_driver_check(gpu->driver, result, doing);
}

/* ---- Finding and describing devices ---- */

static int count_gpus(void) {
    const gs_driver *driver;
    int found = 0;
    if (gs_driver_load(&driver) != GS_OK || driver->DeviceGetCount(&found) != 0)
        return 0;
    return found < MAX_GPUS ? found : MAX_GPUS;
}

static int attribute(const gs_gpu *gpu, int which) {
    int value = 0;
    gpu->driver->DeviceGetAttribute(&value, which, gpu->handle);
    return value;
}

/* Fills in `gpu` from what the driver says. Its back end is set last, to mark it as described. */
static gs_status describe(gs_gpu *gpu, const gs_driver *driver, int ordinal) {
    size_t bytes = 0;
    *gpu = (gs_gpu){.driver = driver, .functions = GS_TABLE_INIT};
    GS_TRY(gs_driver_check(driver, driver->DeviceGet(&gpu->handle, ordinal), "opening the GPU"));
    driver->DeviceGetName(gpu->model, sizeof gpu->model - 1, gpu->handle);
    driver->DeviceTotalMem(&bytes, gpu->handle);
    int capability = 10 * attribute(gpu, CUDA_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(gpu, CUDA_COMPUTE_CAPABILITY_MINOR);
    if (capability < OLDEST_CAPABILITY)
        return gs_fail(GS_ERROR_UNAVAILABLE, "%s has compute capability %d.%d; CUDA 13 needs 7.5",
                       gpu->model, capability / 10, capability % 10);
    if (driver->is_simulated)
        snprintf(gpu->name, sizeof gpu->name, "sim");
    else
        snprintf(gpu->name, sizeof gpu->name, "cuda:%d", ordinal % MAX_GPUS);
    snprintf(gpu->architecture, sizeof gpu->architecture, "sm_%d", capability);
    gpu->has_pools = attribute(gpu, CUDA_MEMORY_POOLS_SUPPORTED);
    gpu->reaches_host = attribute(gpu, CUDA_PAGEABLE_MEMORY_ACCESS);
    gpu->device.info = (gs_device_info){
        .name = gpu->name,
        .model = gpu->model,
        .instructions = gpu->architecture,
        .memory_bytes = bytes,
        .cache_bytes = (uint64_t)attribute(gpu, CUDA_L2_CACHE_SIZE),
        .max_shared_bytes = (uint64_t)attribute(gpu, CUDA_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .processors = attribute(gpu, CUDA_MULTIPROCESSOR_COUNT),
        .max_block_threads = attribute(gpu, CUDA_MAX_THREADS_PER_BLOCK),
        .warp_size = attribute(gpu, CUDA_WARP_SIZE),
        .capability = capability,
        .driver_version = driver->version,
    };
    gpu->device.backend = driver->is_simulated ? &gs_sim_backend : &gs_cuda_backend;
    return GS_OK;
}

static gs_status describe_once(gs_gpu *gpu, const gs_driver *driver, int ordinal) {
    pthread_mutex_lock(&gpus_lock);
    gs_status status = gpu->device.backend ? GS_OK : describe(gpu, driver, ordinal);
    pthread_mutex_unlock(&gpus_lock);
    return status;
}

static gs_status open_gpu(int ordinal, gs_device **device) {
    const gs_driver *driver;
    GS_TRY(gs_driver_load(&driver));
    const int count = count_gpus();
    if (ordinal >= count)
        return gs_fail(GS_ERROR_UNAVAILABLE, "there is no cuda:%d; the driver finds %d GPU%s",
                       ordinal, count, gs_plural(count));
    *device = &gpus[ordinal].device;
    return describe_once(&gpus[ordinal], driver, ordinal);
}

/* The simulator itself always works, but without NVRTC it has no kernels to run. */
static int count_simulated(void) {
    const char *compiler;
    return gs_nvrtc_describe(&compiler) == GS_OK ? 1 : 0;
}

static gs_status open_simulated(int ordinal, gs_device **device) {
    const gs_driver *driver;
    if (ordinal != 0)
        return gs_fail(GS_ERROR_UNAVAILABLE, "there is only one sim device");
    GS_TRY(gs_simulator_load(&driver));
    *device = &simulated.device;
    return describe_once(&simulated, driver, 0);
}

gs_status gs_gpu_for_kernels(gs_device *device, gs_gpu **gpu) {
    const gs_driver *driver;
    if (!device->is_host) {
        *gpu = (gs_gpu *)device;
        return GS_OK;
    }
    *gpu = &simulated_for_host;
    GS_TRY(gs_simulator_load_for_host(&driver));
    return describe_once(*gpu, driver, 0);
}

/* Whether the pointer is to memory that a GPU can reach, and if so, which GPU it belongs to. */
static bool gpu_owns(const void *pointer, int *ordinal) {
    const gs_driver *driver;
    *ordinal = 0;
    return gs_driver_load(&driver) == GS_OK &&
           driver->PointerGetAttribute(ordinal, CUDA_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) ==
               0;
}

static bool simulator_owns(const void *pointer, int *ordinal) {
    const gs_driver *driver;
    void *address;
    *ordinal = 0;
    return gs_simulator_load(&driver) == GS_OK &&
           driver->PointerGetAttribute(&address, CUDA_POINTER_ATTRIBUTE_DEVICE_POINTER, pointer) ==
               0;
}

/* ---- Streams and events ---- */

/* Gives the GPU its context and its memory pool, unless it has them. */
static gs_status start(gs_gpu *gpu) {
    if (!gpu->context)
        GS_TRY(gs_driver_check(gpu->driver,
                               gpu->driver->DevicePrimaryCtxRetain(&gpu->context, gpu->handle),
                               "starting the GPU"));
    void *previous = gs_gpu_enter(gpu);
    return gs_gpu_leave(gpu, previous, gs_cuda_make_pool(gpu), "making a memory pool");
}

/* Makes a CUDA stream, or checks that the caller's own is in the right context. */
static gs_status stream_create(gs_stream *stream) {
    gs_gpu *gpu = gs_gpu_of(stream);
    pthread_mutex_lock(&gpus_lock);
    gs_status status = start(gpu);
    pthread_mutex_unlock(&gpus_lock);
    GS_TRY(status);
    void *previous = gs_gpu_enter(gpu);
    void *context = gpu->context;
    int result = stream->owns_native
                     ? gpu->driver->StreamCreate(&stream->native, CUDA_STREAM_NON_BLOCKING)
                     : gpu->driver->StreamGetCtx(stream->native, &context);
    GS_TRY(gs_gpu_leave(gpu, previous, result, "opening the stream"));
    if (context != gpu->context)
        return gs_fail(GS_ERROR_INVALID, "the CUDA stream is not of %s's primary context",
                       gpu->name);
    return GS_OK;
}

static void stream_destroy(gs_stream *stream) {
    gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    gpu->driver->StreamDestroy(stream->native);
    gs_gpu_leave(gpu, previous, CUDA_SUCCESS, "");
}

static gs_status stream_wait(gs_stream *stream) {
    gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    return gs_gpu_leave(gpu, previous, gpu->driver->StreamSynchronize(stream->native),
                        "queued work");
}

static gs_status stream_follow(gs_stream *stream, void *event) {
    gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    return gs_gpu_leave(gpu, previous, gpu->driver->StreamWaitEvent(stream->native, event, 0),
                        "ordering the stream");
}

/* The first record creates the event. */
static gs_status event_record(gs_stream *stream, void **event) {
    gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    int result = CUDA_SUCCESS;
    if (!*event)
        result = gpu->driver->EventCreate(event, 0);
    if (!result)
        result = gpu->driver->EventRecord(*event, stream->native);
    return gs_gpu_leave(gpu, previous, result, "recording an event");
}

static void event_destroy(gs_device *device, void *event) {
    gs_gpu *gpu = (gs_gpu *)device;
    gs_kept_error error;
    gs_error_keep(&error);
    void *previous = gs_gpu_enter(gpu);
    gpu->driver->EventDestroy(event);
    gs_gpu_leave(gpu, previous, CUDA_SUCCESS, "");
    gs_error_restore(&error);
}

static gs_status event_wait(gs_device *device, void *event, bool block, int *reached) {
    gs_gpu *gpu = (gs_gpu *)device;
    void *previous = gs_gpu_enter(gpu);
    int result = block ? gpu->driver->EventSynchronize(event) : gpu->driver->EventQuery(event);
    *reached = result == CUDA_SUCCESS;
    if (result == CUDA_ERROR_NOT_READY)
        result = CUDA_SUCCESS;
    return gs_gpu_leave(gpu, previous, result, "queued work");
}

static gs_status event_elapsed(gs_device *device, void *first, void *last, double *seconds) {
    gs_gpu *gpu = (gs_gpu *)device;
    float milliseconds = 0;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->EventElapsedTime(&milliseconds, first, last);
    *seconds = milliseconds * 1e-3;
    return gs_gpu_leave(gpu, previous, result, "timing the events");
}

/* What the two back ends have in common. */
#define OPERATIONS                                                                                 \
    .compiler = gs_nvrtc_describe, .stream_create = stream_create,                                 \
    .stream_destroy = stream_destroy, .stream_wait = stream_wait, .stream_follow = stream_follow,  \
    .event_record = event_record, .event_destroy = event_destroy, .event_wait = event_wait,        \
    .event_elapsed = event_elapsed, .allocate = gs_cuda_allocate, .free = gs_cuda_free,            \
    .trim = gs_cuda_trim, .check_pointer = gs_cuda_check_pointer,                                  \
    .copy_bytes = gs_cuda_copy_bytes, .map = gs_cuda_map, .reduce = gs_cuda_reduce,                \
    .scan = gs_cuda_scan, .random = gs_cuda_random, .select = gs_cuda_select,                      \
    .find = gs_cuda_find, .find_runs = gs_cuda_find_runs, .index = gs_cuda_index,                  \
    .sort = gs_cuda_sort, .search = gs_cuda_search, .histogram = gs_cuda_histogram,                \
    .window = gs_cuda_window, .multiply = gs_cuda_multiply, .suits_vector = gs_cuda_suits_vector,  \
    .blend = gs_cuda_blend, .map_rows = gs_cuda_map_rows, .fold_segments = gs_cuda_fold_segments,  \
    .multiply_sparse = gs_cuda_multiply_sparse, .sort_segments = gs_cuda_sort_segments,            \
    .merge = gs_cuda_merge, .top = gs_cuda_top, .rank = gs_cuda_rank,                              \
    .accumulate = gs_cuda_accumulate, .stencil = gs_cuda_stencil, .join = gs_cuda_join

const gs_backend gs_cuda_backend = {
    .name = "cuda", .count = count_gpus, .open = open_gpu, .owns = gpu_owns, OPERATIONS};

const gs_backend gs_sim_backend = {.name = "sim",
                                   .count = count_simulated,
                                   .open = open_simulated,
                                   .owns = simulator_owns,
                                   OPERATIONS};
