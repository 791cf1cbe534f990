/* The lifetimes of streams and buffers.
 *
 * A buffer is allocated and freed in the order of its home stream, but any stream of the device may
 * use it. So the buffer lists the other streams that have. Each of them waits for the allocation
 * when it first uses the buffer, and the home stream waits for each of them before the free.
 *
 * This file also keeps the list of exposed host memory, which is how the simulator tells a valid
 * address from a stray one when it runs a user's kernel for the cpu. */
#include "core/stream.h"

#include "base/fork.h"
#include "core/backend.h"

#include <pthread.h>
#include <stdlib.h>

struct gs_other_stream {
    gs_stream *stream;
    struct gs_other_stream *next;
};

static pthread_mutex_t other_streams_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t exposed_lock = PTHREAD_MUTEX_INITIALIZER;
static gs_buffer *exposed;

/* Every array on the cpu takes this lock, so a forked child must not inherit it locked. */
__attribute__((constructor)) static void survive_fork(void) {
    static gs_fork_lock fork_lock = {.mutex = &exposed_lock};
    gs_hold_across_fork(&fork_lock);
}

gs_stream *gs_stream_retain(gs_stream *stream) {
    stream->references++;
    return stream;
}

void gs_stream_drop(gs_stream *stream) {
    if (--stream->references > 0)
        return;
    gs_kept_error error;
    gs_error_keep(&error);
    if (stream->owns_native)
        stream->device->backend->stream_destroy(stream);
    gs_error_restore(&error);
    free(stream);
}

/* Makes the work that is queued on `later` from now on wait for the work already queued on
 * `earlier`. */
static gs_status order_streams(gs_stream *later, gs_stream *earlier) {
    const gs_backend *backend = earlier->device->backend;
    void *event = NULL;
    gs_status status = backend->event_record(earlier, &event);
    if (status == GS_OK)
        status = backend->stream_follow(later, event);
    if (event)
        backend->event_destroy(earlier->device, event);
    return status;
}

/* Adds to the device's bytes in use, and raises its peak to match. */
static void count_bytes(gs_device *device, uint64_t bytes) {
    uint64_t now = atomic_fetch_add(&device->bytes, bytes) + bytes;
    uint64_t peak = device->peak_bytes;
    while (now > peak && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, now))
        continue;
}

void gs_buffer_expose(gs_buffer *buffer, char *start, size_t bytes) {
    if (!bytes || (!buffer->home->device->is_host && buffer->memory == GS_MEMORY_DEVICE))
        return;
    pthread_mutex_lock(&exposed_lock);
    buffer->exposed = start;
    buffer->exposed_bytes = bytes;
    buffer->next_exposed = exposed;
    buffer->link = &exposed;
    if (exposed)
        exposed->link = &buffer->next_exposed;
    exposed = buffer;
    pthread_mutex_unlock(&exposed_lock);
}

static void unexpose(gs_buffer *buffer) {
    pthread_mutex_lock(&exposed_lock);
    *buffer->link = buffer->next_exposed;
    if (buffer->next_exposed)
        buffer->next_exposed->link = buffer->link;
    pthread_mutex_unlock(&exposed_lock);
}

bool gs_buffer_find(const void *address, void **start, size_t *bytes) {
    *bytes = 0;
    pthread_mutex_lock(&exposed_lock);
    for (const gs_buffer *each = exposed; each; each = each->next_exposed)
        if ((uintptr_t)address - (uintptr_t)each->exposed < each->exposed_bytes &&
            each->exposed_bytes > *bytes) {
            *start = each->exposed;
            *bytes = each->exposed_bytes;
        }
    pthread_mutex_unlock(&exposed_lock);
    return *bytes != 0;
}

gs_status gs_buffer_create(gs_stream *stream, gs_memory memory, size_t bytes, gs_buffer **buffer) {
    if (memory != GS_MEMORY_DEVICE && memory != GS_MEMORY_PINNED && memory != GS_MEMORY_MANAGED)
        return gs_fail(GS_ERROR_INVALID, "%d is not a gs_memory", (int)memory);
    gs_buffer *made = malloc(sizeof *made);
    if (!made)
        return gs_fail_memory();
    void *data = NULL;
    gs_status status =
        bytes ? stream->device->backend->allocate(stream, memory, bytes, &data) : GS_OK;
    if (status != GS_OK) {
        free(made);
        return status;
    }
    count_bytes(stream->device, bytes);
    *made = (gs_buffer){.references = 1,
                        .home = gs_stream_retain(stream),
                        .data = data,
                        .bytes = bytes,
                        .memory = memory};
    gs_buffer_expose(made, data, bytes);
    *buffer = made;
    return GS_OK;
}

gs_buffer *gs_buffer_retain(gs_buffer *buffer) {
    buffer->references++;
    return buffer;
}

/* Makes the home stream wait for the stream at `*link`, and takes that off the buffer's list. If
 * the ordering fails the device has failed, which the next wait reports. */
static void remove_other_stream(gs_buffer *buffer, struct gs_other_stream **link) {
    struct gs_other_stream *other = *link;
    *link = other->next;
    order_streams(buffer->home, other->stream);
    gs_stream_drop(other->stream);
    free(other);
}

void gs_buffer_release(gs_buffer *buffer) {
    if (--buffer->references > 0)
        return;
    gs_kept_error error;
    gs_error_keep(&error);
    gs_device *device = buffer->home->device;
    if (buffer->exposed)
        unexpose(buffer);
    while (buffer->other_streams)
        remove_other_stream(buffer, &buffer->other_streams);
    if (buffer->bytes)
        device->backend->free(buffer->home, buffer->memory, buffer->data);
    device->bytes -= buffer->bytes;
    if (buffer->release) {
        device->backend->stream_wait(buffer->home);
        buffer->release(buffer->owner);
    }
    gs_error_restore(&error);
    gs_stream_drop(buffer->home);
    free(buffer);
}

bool gs_buffer_reachable(const gs_buffer *buffer, const gs_stream *stream) {
    const gs_device *home = buffer->home->device;
    if (home == stream->device)
        return true;
    /* A GPU and the simulator know nothing of each other's pinned memory, or events. */
    return !home->is_host && buffer->memory != GS_MEMORY_DEVICE &&
           (stream->device->is_host || stream->device->backend == home->backend);
}

/* Puts the stream on the buffer's list unless it is there already. On the way it removes streams
 * that the user has released, so that the list of a long-lived buffer stays short. */
static gs_status add_other_stream(gs_buffer *buffer, gs_stream *stream) {
    for (struct gs_other_stream **link = &buffer->other_streams; *link;) {
        if ((*link)->stream == stream)
            return GS_OK;
        if ((*link)->stream->closed)
            remove_other_stream(buffer, link);
        else
            link = &(*link)->next;
    }
    if (buffer->bytes && buffer->memory == GS_MEMORY_DEVICE)
        GS_TRY(order_streams(stream, buffer->home));
    struct gs_other_stream *other = malloc(sizeof *other);
    if (!other)
        return gs_fail_memory();
    *other =
        (struct gs_other_stream){.stream = gs_stream_retain(stream), .next = buffer->other_streams};
    buffer->other_streams = other;
    return GS_OK;
}

gs_status gs_buffer_use(gs_buffer *buffer, gs_stream *stream) {
    if (stream == buffer->home || stream->device->is_host || buffer->home->device->is_host ||
        (!buffer->bytes && !buffer->release))
        return GS_OK;
    pthread_mutex_lock(&other_streams_lock);
    gs_status status = add_other_stream(buffer, stream);
    pthread_mutex_unlock(&other_streams_lock);
    return status;
}
