/* Devices, streams and the memory behind arrays, as all back ends share them. */
#ifndef GS_CORE_STREAM_H
#define GS_CORE_STREAM_H

#include "core/array.h"

#include <gridstride/plan.h>

/* A back end embeds this at the start of its own device, which is never freed. */
typedef struct gs_device {
    const struct gs_backend *backend;
    gs_device_info info;
    bool is_host; /* its memory is the host's, and its work is done inside each call */
    _Atomic uint64_t bytes, peak_bytes;
} gs_device;

struct gs_stream {
    atomic_int references; /* the user's, and one for each buffer that is tied to it */
    atomic_bool closed;    /* the user's is gone */
    gs_device *device;
    void *native;
    bool owns_native;
    int threads;
    gs_plan *recording;
    struct gs_mailbox *mailbox; /* for results on their way to the host */
    struct gs_outcome *outcome; /* on the device; see core/outcome.h */
    bool outcome_due;           /* work that may have set it has been queued */
};

gs_stream *gs_stream_retain(gs_stream *stream);
void gs_stream_drop(gs_stream *stream);

typedef struct gs_buffer {
    atomic_int references;
    gs_stream *home;         /* allocates and frees it, in order */
    struct gs_guest *guests; /* the other streams that have used it */
    char *data;
    size_t bytes; /* 0 if the memory is not ours */
    gs_memory memory;
    void (*release)(void *owner);
    void *owner;

    /* The bytes that a kernel on the cpu may use, and the list of the buffers that have some. */
    char *shown;
    size_t shown_bytes;
    struct gs_buffer *next_shown, **link;
} gs_buffer;

/* With no bytes nothing is allocated, and `data` is left for the caller to set. */
gs_status gs_buffer_create(gs_stream *stream, gs_memory memory, size_t bytes, gs_buffer **buffer);
gs_buffer *gs_buffer_retain(gs_buffer *buffer);
void gs_buffer_release(gs_buffer *buffer);

/* Lets kernels on the cpu use the bytes, if the host can, until the buffer is gone. */
void gs_buffer_show(gs_buffer *buffer, char *start, size_t bytes);

/* The widest such bytes that hold the address. */
bool gs_buffer_find(const void *address, void **start, size_t *bytes);

bool gs_buffer_reachable(const gs_buffer *buffer, const gs_stream *stream);

/* Call before queuing work on it, so that the work falls between its allocation and its release. */
gs_status gs_buffer_use(gs_buffer *buffer, gs_stream *stream);

#endif
