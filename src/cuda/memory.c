/* Device memory, and copies. Each buffer is a whole allocation from a driver pool of our own,
 * and never a piece of a larger one. A checker behind the driver therefore sees the bounds and
 * the lifetime of every buffer. */
#include "cuda/cuda.h"

int gs_cuda_make_pool(gs_gpu *gpu) {
    if (gpu->pool || !gpu->has_pools)
        return 0;
    gs_pool_properties properties = {.allocation_type = CUDA_MEM_ALLOCATION_TYPE_PINNED,
                                     .location_type = CUDA_MEM_LOCATION_TYPE_DEVICE,
                                     .ordinal = gpu->handle};
    int result = gpu->driver->MemPoolCreate(&gpu->pool, &properties);
    if (result)
        return result;
    /* By default a pool empties at every wait, and refilling it takes milliseconds. */
    uint64_t keep_everything = UINT64_MAX;
    return gpu->driver->MemPoolSetAttribute(gpu->pool, CUDA_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                            &keep_everything);
}

static int allocate(const gs_gpu *gpu, void *stream, gs_memory memory, size_t bytes, void **data) {
    if (memory == GS_MEMORY_PINNED)
        return gpu->driver->MemHostAlloc(data, bytes,
                                         CUDA_MEMHOSTALLOC_PORTABLE | CUDA_MEMHOSTALLOC_DEVICEMAP);
    if (memory == GS_MEMORY_MANAGED)
        return gpu->driver->MemAllocManaged(data, bytes, CUDA_MEM_ATTACH_GLOBAL);
    if (bytes > gpu->device.info.memory_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    return gpu->pool ? gpu->driver->MemAllocFromPoolAsync(data, bytes, gpu->pool, stream)
                     : gpu->driver->MemAlloc(data, bytes);
}

gs_status gs_cuda_allocate(gs_stream *stream, gs_memory memory, size_t bytes, void **data) {
    const gs_gpu *gpu = gs_gpu_of(stream);
    size_t unused = 0;
    size_t total = 0;
    void *previous = gs_gpu_enter(gpu);
    int result = allocate(gpu, stream->native, memory, bytes, data);
    /* Buffers that were released may still be waiting in some stream's queue. Wait for them, and
     * try again. */
    if (result == CUDA_ERROR_OUT_OF_MEMORY && gpu->pool && gpu->driver->CtxSynchronize() == 0 &&
        gpu->driver->MemPoolTrimTo(gpu->pool, 0) == 0)
        result = allocate(gpu, stream->native, memory, bytes, data);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        gpu->driver->MemGetInfo(&unused, &total);
    gs_status status = gs_gpu_leave(gpu, previous, result, "allocating memory");
    if (result == CUDA_ERROR_OUT_OF_MEMORY && memory != GS_MEMORY_PINNED)
        return gs_fail(GS_ERROR_MEMORY,
                       "out of memory on %s: cannot allocate %zu bytes with %zu of %zu free",
                       gpu->name, bytes, unused, total);
    return status;
}

void gs_cuda_free(gs_stream *stream, gs_memory memory, void *data) {
    const gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    if (memory == GS_MEMORY_DEVICE && gpu->pool) {
        gpu->driver->MemFreeAsync(data, stream->native);
    } else {
        gpu->driver->StreamSynchronize(stream->native);
        if (memory == GS_MEMORY_PINNED)
            gpu->driver->MemFreeHost(data);
        else
            gpu->driver->MemFree(data);
    }
    gs_gpu_leave(gpu, previous, 0, "");
}

gs_status gs_cuda_trim(gs_stream *stream) {
    const gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->pool ? gpu->driver->MemPoolTrimTo(gpu->pool, 0) : 0;
    return gs_gpu_leave(gpu, previous, result, "trimming the pool");
}

gs_status gs_cuda_check_pointer(gs_stream *stream, const void *data) {
    const gs_gpu *gpu = gs_gpu_of(stream);
    if (gpu->reaches_host)
        return GS_OK;
    void *address = NULL;
    void *previous = gs_gpu_enter(gpu);
    int result =
        gpu->driver->PointerGetAttribute(&address, CUDA_POINTER_ATTRIBUTE_DEVICE_POINTER, data);
    gs_gpu_leave(gpu, previous, 0, "");
    if (result == 0)
        return GS_OK;
    return gs_fail(GS_ERROR_INVALID,
                   "%p is not memory that %s can reach; for ordinary host memory, use "
                   "gs_array_from_host",
                   data, gpu->name);
}

typedef struct bytes_task {
    gs_task task;
    void *dst;
    const void *src; /* NULL for zeros */
    size_t bytes;
} bytes_task;

static gs_status run_bytes(const gs_task *task, gs_stream *stream) {
    const bytes_task *copy = (const bytes_task *)task;
    const gs_gpu *gpu = gs_gpu_of(stream);
    void *previous = gs_gpu_enter(gpu);
    int result = copy->src
                     ? gpu->driver->MemcpyAsync(copy->dst, copy->src, copy->bytes, stream->native)
                     : gpu->driver->MemsetD8Async(copy->dst, 0, copy->bytes, stream->native);
    return gs_gpu_leave(gpu, previous, result, "a copy");
}

gs_status gs_cuda_copy_bytes(gs_call *call, void *dst, const void *src, size_t bytes) {
    bytes_task *task = gs_call_task(call, sizeof *task, run_bytes);
    if (!task)
        return GS_ERROR_MEMORY;
    *task = (bytes_task){.task = task->task, .dst = dst, .src = src, .bytes = bytes};
    return GS_OK;
}
