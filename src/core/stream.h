/* The parts of devices, streams and buffers that all back ends share. A buffer is the allocation
 * behind an array and its views. */
#ifndef GS_CORE_STREAM_H
#define GS_CORE_STREAM_H

#include "core/array.h"

#include <gridstride/plan.h>

/* A back end embeds this at the start of its own device, which is never freed. */
typedef struct gs_device {
    const struct gs_backend *backend;
    gs_device_info info;
    bool is_host; /* its memory is the host's, and its work is done inside each call */
    _Atomic uint64_t bytes, peak_bytes; /* held in buffers, for gs_memory_query */
} gs_device;

struct gs_stream {
    atomic_int references; /* the user's, and one for each buffer that is tied to it */
    atomic_bool closed;    /* the user has released the stream */
    gs_device *device;
    void *native;               /* the cudaStream_t, or NULL on the cpu */
    bool owns_native;           /* false if the user's stream was wrapped */
    int threads;                /* on the cpu; 0 for OpenMP's default */
    gs_plan *recording;         /* the plan being recorded, or NULL */
    struct gs_mailbox *mailbox; /* for results on their way to the host */
    struct gs_outcome *outcome; /* on the device; see core/outcome.h */
    bool outcome_due;           /* a call that may set `outcome` has been queued */
};

/* Adds a reference, and returns the stream. */
gs_stream *gs_stream_retain(gs_stream *stream);

/* Drops a reference, and destroys the stream with the last one. Keeps the error message as it
 * is. */
void gs_stream_drop(gs_stream *stream);

typedef struct gs_buffer {
    atomic_int references;
    gs_stream *home;                       /* the stream in whose order it is allocated and freed */
    struct gs_other_stream *other_streams; /* the other streams that have used it */
    char *data;
    size_t bytes; /* 0 if the memory is not ours */
    gs_memory memory;
    void (*release)(void *owner); /* of wrapped memory, or NULL */
    void *owner;

    /* The bytes that a user's kernel on the cpu may access. The buffers that have any are in a
     * list, in which `link` is the address of the pointer to this one. */
    char *exposed;
    size_t exposed_bytes;
    struct gs_buffer *next_exposed, **link;
} gs_buffer;

/* Allocates a buffer in stream order. If `bytes` is 0, nothing is allocated and `data` is NULL. */
gs_status gs_buffer_create(gs_stream *stream, gs_memory memory, size_t bytes, gs_buffer **buffer);

/* Adds a reference, and returns the buffer. */
gs_buffer *gs_buffer_retain(gs_buffer *buffer);

/* Drops a reference. With the last one, frees the memory after the queued work of every stream that
 * used it. Keeps the error message as it is. */
void gs_buffer_release(gs_buffer *buffer);

/* Lets users' kernels on the cpu access these bytes until the buffer is freed. Does nothing if the
 * host cannot reach them. */
void gs_buffer_expose(gs_buffer *buffer, char *start, size_t bytes);

/* Finds the largest exposed range that contains `address`. Returns false if there is none. */
bool gs_buffer_find(const void *address, void **start, size_t *bytes);

/* Whether work on the stream can access the buffer's memory. */
bool gs_buffer_reachable(const gs_buffer *buffer, const gs_stream *stream);

/* Call this before queuing work on the buffer. It orders the stream's work after the buffer's
 * allocation and before its release. */
gs_status gs_buffer_use(gs_buffer *buffer, gs_stream *stream);

#endif
