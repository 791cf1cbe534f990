#include "sim/host/queue.h"

#include <search.h>
#include <stdlib.h>

enum { DEFAULT_HANDLE = 1, THREADS_HANDLE = 2 };

static sim_device *const device = &sim_the_device;
static void *handles; /* a tree of the streams that the user has not destroyed */
static pthread_key_t threads_stream;

int sim_by_address(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

gsim_stream *sim_stream_make(unsigned flags, sim_failure *failure) {
    static uint64_t made;
    gsim_stream *stream = malloc(sizeof *stream), **link = &device->streams;
    while (*link)
        link = &(*link)->next;
    if (stream)
        *stream = (gsim_stream){{flags, ++made}, failure, 1};
    return *link = stream;
}

void sim_stream_release(gsim_stream *stream) {
    gsim_stream **link = &device->streams;
    if (--stream->references)
        return;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
}

static void end_thread(void *stream) {
    sim_lock();
    sim_stream_release(stream);
    sim_unlock();
}

static void make_key(void) {
    pthread_key_create(&threads_stream, end_thread);
}

static int find(const void *handle, gsim_stream **stream) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if ((uintptr_t)handle > THREADS_HANDLE) {
        *stream = (gsim_stream *)handle;
        return tfind(handle, &handles, sim_by_address)
                   ? GSIM_OK
                   : sim_fail(GSIM_INVALID_HANDLE, "%p is no stream, or was destroyed", handle);
    }
    if ((uintptr_t)handle <= DEFAULT_HANDLE) {
        if (!device->default_stream)
            device->default_stream = sim_stream_make(0, &device->failure);
        *stream = device->default_stream;
    } else {
        pthread_once(&once, make_key);
        if (!pthread_getspecific(threads_stream))
            pthread_setspecific(threads_stream, sim_stream_make(0, &device->failure));
        *stream = pthread_getspecific(threads_stream);
    }
    return *stream ? GSIM_OK : sim_fail_memory();
}

int gsim_stream_find(const void *handle, gsim_stream **stream) {
    sim_lock();
    int result = find(handle, stream);
    sim_unlock();
    return result;
}

int gsim_stream_create(gsim_stream **stream, unsigned flags) {
    if (flags > 1)
        return sim_fail(GSIM_INVALID_VALUE, "%u is no set of a stream's flags", flags);
    sim_lock();
    gsim_stream *made = sim_stream_make(flags, &device->failure);
    bool is_listed = made && tsearch(made, &handles, sim_by_address);
    if (is_listed)
        *stream = made;
    else if (made)
        sim_stream_release(made);
    sim_unlock();
    return is_listed ? GSIM_OK : sim_fail_memory();
}

int gsim_stream_destroy(gsim_stream *stream) {
    sim_lock();
    bool was_listed = tdelete(stream, &handles, sim_by_address);
    if (was_listed)
        sim_stream_release(stream);
    sim_unlock();
    return was_listed ? GSIM_OK
                      : sim_fail(GSIM_INVALID_HANDLE, "%p is no stream that can be destroyed",
                                 (void *)stream);
}

gsim_stream_info gsim_stream_describe(const gsim_stream *stream) {
    return stream->info;
}

/* The default stream is not done until the streams that it waits for are. */
static int wait_for(gsim_stream *stream, bool block) {
    if (stream == device->default_stream && !stream->failure->code)
        SIM_TRY(sim_follow_implicitly(stream));
    if (!block && stream->completed < stream->submitted && !stream->failure->code)
        return sim_fail(GSIM_NOT_READY, "the stream has work left");
    return sim_await(stream, stream->submitted);
}

int gsim_stream_wait(gsim_stream *stream, bool block) {
    sim_lock();
    int result = stream ? wait_for(stream, block) : sim_await_all();
    sim_unlock();
    return result;
}

int gsim_stream_call(gsim_stream *stream, void (*function)(void *data, int fault), void *data) {
    sim_op *op = sim_op_make(SIM_HOST_CALL);
    if (!op)
        return sim_fail_memory();
    op->function = function, op->data = data;
    return sim_submit(stream, op);
}
