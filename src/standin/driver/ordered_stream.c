/* Launches, waits, events, callbacks and allocations in a stream. */
#include "standin/driver/driver.h"

typedef struct launch_config {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    const rt_launch_attribute *attributes;
    unsigned attribute_count;
} launch_config;

GS_API int RT_ORDERED(cuLaunchKernel)(const drv_function *function, unsigned grid_x,
                                      unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                                      unsigned z, unsigned shared_bytes, void *stream,
                                      void **values, void **extra) {
    const gsim_config config = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, false, values};
    return drv_launch(function, config, extra, RT_STREAM(stream));
}

GS_API int RT_ORDERED(cuLaunchCooperativeKernel)(const drv_function *function, unsigned grid_x,
                                                 unsigned grid_y, unsigned grid_z, unsigned x,
                                                 unsigned y, unsigned z, unsigned shared_bytes,
                                                 void *stream, void **values) {
    const gsim_config config = {{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, true, values};
    return drv_launch(function, config, NULL, RT_STREAM(stream));
}

GS_API int RT_ORDERED(cuLaunchKernelEx)(const launch_config *c, const drv_function *function,
                                        void **values, void **extra) {
    RT_NEED(c);
    gsim_config config = {.shared_bytes = c->shared_bytes, .values = values};
    memcpy(config.grid, c->grid, sizeof config.grid);
    memcpy(config.block, c->block, sizeof config.block);
    RT_TRY(rt_read_attributes(c->attributes, c->attribute_count, &config));
    return drv_launch(function, config, extra, RT_STREAM(c->stream));
}

/* A stream of the program's own names its context; a default one needs the thread's. */
#define IN_STREAM(stream, call) ((uintptr_t)(stream) > 2 ? (call) : DRV_FORWARD(call))

GS_API int RT_ORDERED(cuStreamSynchronize)(void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaStreamSynchronize)(stream));
}

GS_API int RT_ORDERED(cuStreamQuery)(void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaStreamQuery)(stream));
}

GS_API int RT_ORDERED(cuStreamWaitEvent)(void *stream, gsim_event *event, unsigned flags) {
    return IN_STREAM(stream, RT_ORDERED(cudaStreamWaitEvent)(stream, event, flags));
}

GS_API int RT_ORDERED(cuEventRecordWithFlags)(gsim_event *event, void *stream, unsigned flags) {
    return IN_STREAM(stream, RT_ORDERED(cudaEventRecordWithFlags)(event, stream, flags));
}

GS_API int RT_ORDERED(cuEventRecord)(gsim_event *event, void *stream) {
    return RT_ORDERED(cuEventRecordWithFlags)(event, stream, 0);
}

GS_API int RT_ORDERED(cuStreamAddCallback)(void *stream, rt_stream_callback *function, void *data,
                                           unsigned flags) {
    return IN_STREAM(stream, RT_ORDERED(cudaStreamAddCallback)(stream, function, data, flags));
}

GS_API int RT_ORDERED(cuLaunchHostFunc)(void *stream, void (*function)(void *), void *data) {
    return IN_STREAM(stream, RT_ORDERED(cudaLaunchHostFunc)(stream, function, data));
}

GS_API int RT_ORDERED(cuStreamGetFlags)(void *stream, unsigned *flags) {
    return RT_ORDERED(cudaStreamGetFlags)(stream, flags);
}

GS_API int RT_ORDERED(cuStreamGetId)(void *stream, uint64_t *id) {
    return RT_ORDERED(cudaStreamGetId)(stream, id);
}

GS_API int RT_ORDERED(cuStreamGetPriority)(void *stream, int *priority) {
    return RT_ORDERED(cudaStreamGetPriority)(stream, priority);
}

GS_API int RT_ORDERED(cuStreamGetDevice)(void *stream, int *device) {
    return RT_ORDERED(cudaStreamGetDevice)(stream, device);
}

GS_API int RT_ORDERED(cuStreamIsCapturing)(void *stream, int *status) {
    return RT_ORDERED(cudaStreamIsCapturing)(stream, status);
}

/* Every context can use every stream, so the answer is the caller's own if it has one. */
GS_API int RT_ORDERED(cuStreamGetCtx)(void *stream, void **context) {
    RT_NEED(context);
    if (drv_enter() || cuCtxGetCurrent(context))
        *context = drv_primary_context();
    return RT_ORDERED(cudaStreamGetDevice)(stream, &(int){0});
}

GS_API int RT_ORDERED(cuStreamGetCtx_v2)(void *stream, void **context, void **green_context) {
    if (green_context)
        *green_context = NULL;
    return RT_ORDERED(cuStreamGetCtx)(stream, context ? context : &(void *){NULL});
}

GS_API int RT_ORDERED(cuStreamAttachMemAsync)(void *stream, void *data, size_t size,
                                              unsigned flags) {
    return IN_STREAM(stream, RT_ORDERED(cudaStreamAttachMemAsync)(stream, data, size, flags));
}

GS_API int RT_ORDERED(cuMemPrefetchAsync_v2)(const void *data, size_t size, rt_location where,
                                             unsigned flags, void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaMemPrefetchAsync)(data, size, where, flags, stream));
}

GS_API int RT_ORDERED(cuMemPrefetchAsync)(const void *data, size_t size, int device, void *stream) {
    enum { ON_DEVICE = 1, ON_HOST = 2 };
    const rt_location where = {device < 0 ? ON_HOST : ON_DEVICE, device};
    return RT_ORDERED(cuMemPrefetchAsync_v2)(data, size, where, 0, stream);
}

GS_API int RT_ORDERED(cuMemAllocAsync)(void **data, size_t size, void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaMallocAsync)(data, size, stream));
}

GS_API int RT_ORDERED(cuMemAllocFromPoolAsync)(void **data, size_t size, void *pool, void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaMallocFromPoolAsync)(data, size, pool, stream));
}

GS_API int RT_ORDERED(cuMemFreeAsync)(void *data, void *stream) {
    return IN_STREAM(stream, RT_ORDERED(cudaFreeAsync)(data, stream));
}
