/* Devices, streams and events.
 *
 * A device is named "cpu", "sim", "cuda" or "cuda:N". NULL names the default: GRIDSTRIDE_DEVICE if
 * that is set, else "cuda" where a GPU and NVRTC both work, else "cpu". */
#ifndef GRIDSTRIDE_STREAM_H
#define GRIDSTRIDE_STREAM_H

#include "base.h"

typedef struct gs_stream gs_stream;
typedef struct gs_event gs_event;

/* Set `size` before the query. Strings live as long as the process. What does not apply is 0. */
typedef struct gs_device_info {
    uint64_t size;
    const char *name;         /* "cuda:0" */
    const char *model;        /* "NVIDIA H100 80GB HBM3" */
    const char *instructions; /* "sm_90", "x86-64-v3" */
    uint64_t memory_bytes;
    uint64_t cache_bytes;      /* the last level */
    uint64_t max_shared_bytes; /* for one block */
    int32_t processors;        /* multiprocessors, or CPU threads */
    int32_t max_block_threads;
    int32_t warp_size;
    int32_t capability;     /* 90 for 9.0 */
    int32_t driver_version; /* 13000 for CUDA 13.0 */
    int32_t reserved;
} gs_device_info;

/* The name of the index-th device that works here, or NULL past the last. */
GS_API const char *gs_device_name(int index);

/* Describes a device. GS_ERROR_UNAVAILABLE says what is missing and how to get it. */
GS_API gs_status gs_device_query(const char *device, gs_device_info *info);

/* Names the GPU, or "sim", that has the memory at `pointer`, for gs_array_wrap. Ordinary host
 * memory is an error. The name lives as long as the process. */
GS_API gs_status gs_pointer_device(const void *pointer, const char **device);

/* Finds a device's run-time compiler: NVRTC for "cuda" and "sim", even where there is no GPU, and
 * the system C compiler for "cpu". The description lives as long as the process. */
GS_API gs_status gs_compiler_query(const char *device, const char **description);

typedef struct gs_stream_options {
    uint32_t size;
    int32_t cpu_threads; /* for "cpu": at most 1024; the default is OpenMP's */
} gs_stream_options;

/* Makes a queue of work on a device. It is not ordered with CUDA's legacy default stream. */
GS_API gs_status gs_stream_create(gs_stream **stream, const char *device,
                                  const gs_stream_options *options);

/* Queues on someone else's cudaStream_t, which must belong to the device's primary context (NULL is
 * the default stream). It stays theirs, and must outlive the arrays that were used on it. */
GS_API gs_status gs_stream_wrap(gs_stream **stream, const char *device, void *cuda_stream);

/* Drops the handle, and a recording that was not ended. Queued work still runs, and is waited
 * for only if the stream was used for gs_reduce_to_host. */
GS_API void gs_stream_release(gs_stream *stream);

/* The full name of the stream's device, and its cudaStream_t (NULL on "cpu"). */
GS_API const char *gs_stream_device(const gs_stream *stream);
GS_API void *gs_stream_native(const gs_stream *stream);

/* Blocks until all queued work is done, and returns its failure if it had one. */
GS_API gs_status gs_stream_wait(gs_stream *stream);

/* Bytes that the library holds on the stream's device for arrays and scratch: now, and at most
 * since the previous query. Either pointer may be NULL. */
GS_API gs_status gs_memory_query(gs_stream *stream, uint64_t *now, uint64_t *peak);

/* Waits for the stream, and gives the device back the released memory that was kept for reuse. */
GS_API gs_status gs_memory_trim(gs_stream *stream);

/* Marks the present end of the stream's queue. If *event is NULL a new event is made; otherwise
 * that event, which must be of the same device, is moved here. */
GS_API gs_status gs_event_record(gs_stream *stream, gs_event **event);
GS_API void gs_event_release(gs_event *event);

/* Makes later work on `stream` wait for the event. It blocks only if `stream` is on "cpu". */
GS_API gs_status gs_stream_wait_event(gs_stream *stream, const gs_event *event);

/* Blocks until the event is reached; or tells, without blocking, whether it has been. */
GS_API gs_status gs_event_wait(const gs_event *event);
GS_API gs_status gs_event_query(const gs_event *event, int *reached);

/* Blocks until both events, of one device, are reached, and gives the time between them. */
GS_API gs_status gs_event_elapsed(const gs_event *start, const gs_event *end, double *seconds);

#endif
