/* The calls of the stand-in runtime that the stand-in driver makes too. */
#ifndef GS_STANDIN_CALLS_H
#define GS_STANDIN_CALLS_H

#include "standin/runtime.h"

typedef struct rt_pool rt_pool;
typedef void rt_stream_callback(void *stream, int status, void *data);

typedef struct rt_pool_properties {
    int kind, handle_types;
    rt_location where;
} rt_pool_properties;

typedef struct rt_launch_attribute {
    int which;
    _Alignas(8) int value[16];
} rt_launch_attribute;

/* kernel.c: an error for an attribute that is not simulated. */
int rt_read_attributes(const rt_launch_attribute *attributes, unsigned count, gsim_config *config);

/* ordered_copy.c. The calls that take no stream have this handle. */
#define RT_NO_STREAM ((void *)-1)
int RT_ORDERED(rt_transfer)(gsim_copy copy, void *handle, bool syncs_memops);

/* clang-format off */
GS_API int cudaDeviceGetAttribute(int *value, int which, int device);
GS_API int cudaDeviceGetByPCIBusId(int *device, const char *text);
GS_API int cudaDeviceGetCacheConfig(int *config);
GS_API int cudaDeviceGetDefaultMemPool(rt_pool **found, int device);
GS_API int cudaDeviceGetLimit(size_t *value, int which);
GS_API int cudaDeviceGetMemPool(rt_pool **found, int device);
GS_API int cudaDeviceGetPCIBusId(char *text, int size, int device);
GS_API int cudaDeviceGetSharedMemConfig(int *config);
GS_API int cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
GS_API int cudaDeviceSetCacheConfig(int config);
GS_API int cudaDeviceSetLimit(int which, size_t value);
GS_API int cudaDeviceSetMemPool(int device, rt_pool *chosen);
GS_API int cudaDeviceSetSharedMemConfig(int config);
GS_API int cudaDeviceSynchronize(void);
GS_API int cudaDeviceReset(void);

GS_API int cudaEventCreateWithFlags(gsim_event **event, unsigned flags);
GS_API int cudaEventDestroy(gsim_event *event);
GS_API int cudaEventElapsedTime(float *milliseconds, gsim_event *first, gsim_event *last);
GS_API int cudaEventQuery(gsim_event *event);
GS_API int cudaEventSynchronize(gsim_event *event);
GS_API int cudaStreamCreateWithFlags(gsim_stream **stream, unsigned flags);
GS_API int cudaStreamDestroy(gsim_stream *stream);

GS_API int cudaFree(void *data);
GS_API int cudaFreeHost(void *data);
GS_API int cudaHostAlloc(void **data, size_t size, unsigned flags);
GS_API int cudaHostGetDevicePointer(void **device_pointer, void *data, unsigned flags);
GS_API int cudaHostGetFlags(unsigned *flags, void *data);
GS_API int cudaHostRegister(void *data, size_t size, unsigned flags);
GS_API int cudaHostUnregister(void *data);
GS_API int cudaMalloc(void **data, size_t size);
GS_API int cudaMallocManaged(void **data, size_t size, unsigned flags);
GS_API int cudaMallocPitch(void **data, size_t *pitch, size_t width, size_t height);
GS_API int cudaMemAdvise(const void *data, size_t size, int advice, rt_location where);
GS_API int cudaMemGetInfo(size_t *unused, size_t *total);
GS_API int cudaMemPoolCreate(rt_pool **made, const rt_pool_properties *wanted);
GS_API int cudaMemPoolDestroy(rt_pool *old);
GS_API int cudaMemPoolGetAttribute(rt_pool *handle, int which, void *value);
GS_API int cudaMemPoolSetAttribute(rt_pool *handle, int which, const void *value);
GS_API int cudaMemPoolTrimTo(rt_pool *handle, size_t keep);

GS_API int cudaFuncGetAttributes(gsim_kernel_attributes *attributes, const void *function);
GS_API int cudaFuncGetName(const char **name, const void *function);
GS_API int cudaFuncSetAttribute(const void *function, int which, int value);
GS_API int cudaFuncSetCacheConfig(const void *function, int config);
GS_API int cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function, int blocks, int threads);
GS_API int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads, size_t shared_bytes, unsigned flags);

GS_API int RT_ORDERED(cudaEventRecordWithFlags)(gsim_event *event, void *handle, unsigned flags);
GS_API int RT_ORDERED(cudaFreeAsync)(void *data, void *handle);
GS_API int RT_ORDERED(cudaLaunchHostFunc)(void *handle, void (*function)(void *), void *data);
GS_API int RT_ORDERED(cudaMallocAsync)(void **data, size_t size, void *handle);
GS_API int RT_ORDERED(cudaMallocFromPoolAsync)(void **data, size_t size, void *pool, void *handle);
GS_API int RT_ORDERED(cudaMemPrefetchAsync)(const void *data, size_t size, rt_location where, unsigned flags, void *handle);
GS_API int RT_ORDERED(cudaStreamAddCallback)(void *handle, rt_stream_callback *function, void *data, unsigned flags);
GS_API int RT_ORDERED(cudaStreamAttachMemAsync)(void *handle, void *data, size_t size, unsigned flags);
GS_API int RT_ORDERED(cudaStreamGetDevice)(void *handle, int *device);
GS_API int RT_ORDERED(cudaStreamGetFlags)(void *handle, unsigned *flags);
GS_API int RT_ORDERED(cudaStreamGetId)(void *handle, uint64_t *id);
GS_API int RT_ORDERED(cudaStreamGetPriority)(void *handle, int *priority);
GS_API int RT_ORDERED(cudaStreamIsCapturing)(void *handle, int *status);
GS_API int RT_ORDERED(cudaStreamQuery)(void *handle);
GS_API int RT_ORDERED(cudaStreamSynchronize)(void *handle);
GS_API int RT_ORDERED(cudaStreamWaitEvent)(void *handle, gsim_event *event, unsigned flags);
/* clang-format on */

#endif
