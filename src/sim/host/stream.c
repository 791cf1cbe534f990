#include "sim/host/queue.h"

#include <search.h>
#include <stdlib.h>

enum { DEFAULT_HANDLE = 1, THREADS_HANDLE = 2, KEPT_HANDLES = 4096 };

static sim_device *const device = &sim_the_device;
static void *handles; /* a tree of the streams that the user has not destroyed */
static pthread_key_t threads_stream;

int sim_by_address(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void sim_discard_handle(void *handle) {
    static void *kept[KEPT_HANDLES];
    static size_t discarded;
    void **oldest = &kept[discarded++ % KEPT_HANDLES];
    free(*oldest);
    *oldest = handle;
}

gsim_stream *sim_stream_make(unsigned flags, sim_failure *failure) {
    static uint64_t made;
    gsim_stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (gsim_stream){
            .info = {.flags = flags, .id = ++made}, .failure = failure, .references = 1};
    return stream;
}

void sim_stream_release(gsim_stream *stream) {
    if (--stream->references == 0)
        sim_discard_handle(stream);
}

void sim_list_add(sim_stream_list list, gsim_stream *stream) {
    if (stream->is_listed[list])
        return;
    stream->is_listed[list] = true;
    stream->references++;
    TAILQ_INSERT_TAIL(&device->lists[list], stream, links[list]);
}

void sim_list_remove(sim_stream_list list, gsim_stream *stream) {
    if (!stream->is_listed[list])
        return;
    stream->is_listed[list] = false;
    TAILQ_REMOVE(&device->lists[list], stream, links[list]);
    sim_stream_release(stream);
}

static void release_handle(void *stream) {
    sim_stream_release(stream);
}

void sim_destroy_streams(void) {
    tdestroy(handles, release_handle);
    handles = NULL;
}

static int refuse_handle(const void *handle) {
    gs_error_set("%p is no stream, or was destroyed", handle);
    return sim_with_help(GSIM_INVALID_HANDLE,
                         "use a stream only between cudaStreamCreate and cudaStreamDestroy. "
                         "cudaDeviceReset destroys every stream too");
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
        return tfind(handle, &handles, sim_by_address) ? GSIM_OK : refuse_handle(handle);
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
    return was_listed ? GSIM_OK : refuse_handle(stream);
}

gsim_stream_info gsim_stream_describe(const gsim_stream *stream) {
    return stream->info;
}

/* The default stream is not done until the blocking streams are. A query that fails must not make
 * it wait for them, since that would order them. */
static bool is_unready(gsim_stream *stream) {
    gsim_stream *blocking;
    bool has_work = sim_is_unready(stream, stream->submitted, &stream->refusals);
    if (stream != device->default_stream)
        return has_work;
    TAILQ_FOREACH(blocking, &device->lists[SIM_UNFOLLOWED], links[SIM_UNFOLLOWED]) {
        has_work |= sim_is_unready(blocking, blocking->submitted, &blocking->refusals);
    }
    return has_work;
}

static int wait_for(gsim_stream *stream, bool block) {
    if (!block && is_unready(stream))
        return sim_fail(GSIM_NOT_READY, "the stream has work left");
    if (stream == device->default_stream && !stream->failure->code)
        SIM_TRY(sim_follow_implicitly(stream));
    return sim_await(stream, stream->submitted);
}

int gsim_stream_wait(gsim_stream *stream, bool block) {
    sim_lock();
    int result = wait_for(stream, block);
    sim_unlock();
    return result;
}

int gsim_stream_mark(gsim_stream *stream) {
    sim_op *op = sim_op_make(SIM_MARK);
    return op ? sim_submit(stream, op) : sim_fail_memory();
}
