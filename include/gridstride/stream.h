/* Devices, streams and events.
 *
 * A device is named "cpu", "sim", "cuda" or "cuda:N". NULL names the default: GRIDSTRIDE_DEVICE if
 * that is set, else "cuda" where a GPU and NVRTC both work, else "cpu". */
#ifndef GRIDSTRIDE_STREAM_H
#define GRIDSTRIDE_STREAM_H

#include "base.h"

typedef struct gs_stream gs_stream;
typedef struct gs_event gs_event;

/* What gs_device_query says of a device. Set `size` to the struct's sizeof before the query. The
 * strings live as long as the process. A field that does not apply to the device is 0. */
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

/* Returns the name of device number `index` among those that work on this machine, or NULL past the
 * last one. The name lives as long as the process. */
GS_API const char *gs_device_name(int index);

/* Fills in `*info` for a device, without waiting for its work. Fails with GS_ERROR_INVALID for a
 * malformed name or an unset `info->size`. If the device is not there it fails with
 * GS_ERROR_UNAVAILABLE, and the message says what is missing and how to get it. */
GS_API gs_status gs_device_query(const char *device, gs_device_info *info);

/* Gives the name of the GPU, or "sim", that has the memory at `pointer`, so that you can call
 * gs_array_wrap on that device. The name lives as long as the process. Fails with GS_ERROR_INVALID
 * for ordinary host memory. */
GS_API gs_status gs_pointer_device(const void *pointer, const char **device);

/* Describes a device's run-time compiler: NVRTC for "cuda" and "sim", even where there is no GPU,
 * and the system C compiler for "cpu". The description lives as long as the process. Fails with
 * GS_ERROR_UNAVAILABLE if the compiler is missing. */
GS_API gs_status gs_compiler_query(const char *device, const char **description);

typedef struct gs_stream_options {
    uint32_t size;
    int32_t cpu_threads; /* for "cpu": at most 1024; the default is OpenMP's */
} gs_stream_options;

/* Makes a stream, which is a queue of work on a device. It is not ordered with CUDA's legacy
 * default stream. `*stream` is yours to release. Fails with GS_ERROR_INVALID for a malformed device
 * name, and with GS_ERROR_UNAVAILABLE if the device is not there. */
GS_API gs_status gs_stream_create(gs_stream **stream, const char *device,
                                  const gs_stream_options *options);

/* Makes a stream that queues its work on an existing cudaStream_t, which must belong to the
 * device's primary context. NULL stands for CUDA's default stream. `*stream` is yours to release.
 * Releasing it does not destroy `cuda_stream`, which must outlive the arrays that were used on it.
 * Fails as gs_stream_create does, and with GS_ERROR_UNSUPPORTED on "cpu". */
GS_API gs_status gs_stream_wrap(gs_stream **stream, const char *device, void *cuda_stream);

/* Drops the handle, which may be NULL, and discards a recording that was not ended. Queued work
 * still runs. The call waits for it only if the stream was used for gs_reduce_to_host. */
GS_API void gs_stream_release(gs_stream *stream);

/* Returns the full name of the stream's device, such as "cuda:0", or NULL if `stream` is NULL. The
 * name lives as long as the process. */
GS_API const char *gs_stream_device(const gs_stream *stream);

/* Returns the stream's cudaStream_t, which you must not destroy unless you wrapped it. Returns NULL
 * on "cpu", and if `stream` is NULL. */
GS_API void *gs_stream_native(const gs_stream *stream);

/* Blocks until all queued work is done. If that work failed, returns its failure. Fails with
 * GS_ERROR_INVALID while the stream records a plan. */
GS_API gs_status gs_stream_wait(gs_stream *stream);

/* Gives the bytes that the library holds for arrays and scratch memory on the stream's device: at
 * present in `*now`, and the most since the previous query in `*peak`. Either pointer may be NULL.
 * Does not block. */
GS_API gs_status gs_memory_query(gs_stream *stream, uint64_t *now, uint64_t *peak);

/* Blocks as gs_stream_wait does, with the same errors. Then returns to the device the released
 * memory that the library had kept for reuse. */
GS_API gs_status gs_memory_trim(gs_stream *stream);

/* Marks the present end of the stream's queue with an event, without blocking. If `*event` is NULL,
 * a new event is made, which is yours to release. Otherwise that event is moved here. Fails with
 * GS_ERROR_INVALID if the event belongs to another device, or while the stream records a plan. */
GS_API gs_status gs_event_record(gs_stream *stream, gs_event **event);

/* Frees an event, without waiting for it. `event` may be NULL. */
GS_API void gs_event_release(gs_event *event);

/* Makes later work on `stream` wait for the event. The call itself blocks only if the stream and
 * the event are on different kinds of device, such as "cpu" and "cuda". Fails with GS_ERROR_INVALID
 * while the stream records a plan. */
GS_API gs_status gs_stream_wait_event(gs_stream *stream, const gs_event *event);

/* Blocks until the stream has reached the event. Fails if the device has failed. */
GS_API gs_status gs_event_wait(const gs_event *event);

/* Sets `*reached` to 1 if the stream has reached the event, and otherwise to 0. Does not block.
 * Fails if the device has failed. */
GS_API gs_status gs_event_query(const gs_event *event, int *reached);

/* Blocks until both events are reached, and gives the time from `start` to `end`. Fails with
 * GS_ERROR_INVALID if they belong to different devices. */
GS_API gs_status gs_event_elapsed(const gs_event *start, const gs_event *end, double *seconds);

#endif
