#include "core/stream.h"

#include "core/backend.h"

#include <pthread.h>
#include <stdlib.h>

struct gs_guest {
    gs_stream *stream;
    struct gs_guest *next;
};

static pthread_mutex_t guests_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t shown_lock = PTHREAD_MUTEX_INITIALIZER;
static gs_buffer *shown;

static void lock_shown(void) {
    pthread_mutex_lock(&shown_lock);
}

static void unlock_shown(void) {
    pthread_mutex_unlock(&shown_lock);
}

/* Every array on the cpu takes this lock, so a child must not inherit it from another thread. */
__attribute__((constructor)) static void survive_fork(void) {
    pthread_atfork(lock_shown, unlock_shown, unlock_shown);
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

/* Makes what is queued on `later` from now on wait for what `earlier` holds now. */
static gs_status order(gs_stream *later, gs_stream *earlier) {
    const gs_backend *backend = earlier->device->backend;
    void *event = NULL;
    gs_status status = backend->event_record(earlier, &event);
    if (status == GS_OK)
        status = backend->stream_follow(later, event);
    if (event)
        backend->event_destroy(earlier->device, event);
    return status;
}

static void count_bytes(gs_device *device, uint64_t bytes) {
    uint64_t now = atomic_fetch_add(&device->bytes, bytes) + bytes;
    uint64_t peak = device->peak_bytes;
    while (now > peak && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, now))
        continue;
}

void gs_buffer_show(gs_buffer *buffer, char *start, size_t bytes) {
    if (!bytes || (!buffer->home->device->is_host && buffer->memory == GS_MEMORY_DEVICE))
        return;
    pthread_mutex_lock(&shown_lock);
    buffer->shown = start;
    buffer->shown_bytes = bytes;
    buffer->next_shown = shown;
    buffer->link = &shown;
    if (shown)
        shown->link = &buffer->next_shown;
    shown = buffer;
    pthread_mutex_unlock(&shown_lock);
}

static void hide(gs_buffer *buffer) {
    pthread_mutex_lock(&shown_lock);
    *buffer->link = buffer->next_shown;
    if (buffer->next_shown)
        buffer->next_shown->link = buffer->link;
    pthread_mutex_unlock(&shown_lock);
}

bool gs_buffer_find(const void *address, void **start, size_t *bytes) {
    *bytes = 0;
    pthread_mutex_lock(&shown_lock);
    for (const gs_buffer *each = shown; each; each = each->next_shown)
        if ((uintptr_t)address - (uintptr_t)each->shown < each->shown_bytes &&
            each->shown_bytes > *bytes) {
            *start = each->shown;
            *bytes = each->shown_bytes;
        }
    pthread_mutex_unlock(&shown_lock);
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
    *made = (gs_buffer){1, gs_stream_retain(stream), NULL, data, bytes, memory, NULL, NULL};
    gs_buffer_show(made, data, bytes);
    *buffer = made;
    return GS_OK;
}

gs_buffer *gs_buffer_retain(gs_buffer *buffer) {
    buffer->references++;
    return buffer;
}

/* A failure here means that the device has failed, which the next wait reports. */
static void dismiss(gs_buffer *buffer, struct gs_guest **link) {
    struct gs_guest *guest = *link;
    *link = guest->next;
    order(buffer->home, guest->stream);
    gs_stream_drop(guest->stream);
    free(guest);
}

void gs_buffer_release(gs_buffer *buffer) {
    if (--buffer->references > 0)
        return;
    gs_kept_error error;
    gs_error_keep(&error);
    gs_device *device = buffer->home->device;
    if (buffer->shown)
        hide(buffer);
    while (buffer->guests)
        dismiss(buffer, &buffer->guests);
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

static gs_status admit(gs_buffer *buffer, gs_stream *stream) {
    for (struct gs_guest **link = &buffer->guests; *link;) {
        if ((*link)->stream == stream)
            return GS_OK;
        if ((*link)->stream->closed)
            dismiss(buffer, link);
        else
            link = &(*link)->next;
    }
    if (buffer->bytes && buffer->memory == GS_MEMORY_DEVICE)
        GS_TRY(order(stream, buffer->home));
    struct gs_guest *guest = malloc(sizeof *guest);
    if (!guest)
        return gs_fail_memory();
    *guest = (struct gs_guest){gs_stream_retain(stream), buffer->guests};
    buffer->guests = guest;
    return GS_OK;
}

gs_status gs_buffer_use(gs_buffer *buffer, gs_stream *stream) {
    if (stream == buffer->home || stream->device->is_host || buffer->home->device->is_host ||
        (!buffer->bytes && !buffer->release))
        return GS_OK;
    pthread_mutex_lock(&guests_lock);
    gs_status status = admit(buffer, stream);
    pthread_mutex_unlock(&guests_lock);
    return status;
}
