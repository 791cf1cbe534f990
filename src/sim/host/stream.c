/* Making, finding and destroying streams, and waiting for one. */
#include "sim/device.h"
#include "sim/host/query.h"
#include "sim/host/wait.h"

#include <search.h>
#include <stdlib.h>

int sim_compare_pointers(const void *a, const void *b) {
    if (a == b)
        return 0;
    return (uintptr_t)a < (uintptr_t)b ? -1 : 1;
}

void sim_discard_handle(gsim_device *device, void *handle) {
    sim_streams *streams = &device->streams;
    void **oldest = &streams->quarantine[streams->discarded % SIM_QUARANTINED_HANDLES];
    streams->discarded++;
    free(*oldest);
    *oldest = handle;
}

gsim_stream *sim_stream_make(gsim_device *device, unsigned flags, sim_failure *failure) {
    gsim_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    device->streams.latest_id++;
    *stream = (gsim_stream){.device = device,
                            .info = {.flags = flags, .id = device->streams.latest_id},
                            .failure = failure,
                            .references = 1};
    return stream;
}

void sim_stream_release(gsim_stream *stream) {
    if (--stream->references == 0)
        sim_discard_handle(stream->device, stream);
}

void sim_list_add(sim_stream_list list, gsim_stream *stream) {
    if (stream->is_listed[list])
        return;
    stream->is_listed[list] = true;
    stream->references++;
    TAILQ_INSERT_TAIL(&stream->device->streams.lists[list], stream, links[list]);
}

void sim_list_remove(sim_stream_list list, gsim_stream *stream) {
    if (!stream->is_listed[list])
        return;
    stream->is_listed[list] = false;
    TAILQ_REMOVE(&stream->device->streams.lists[list], stream, links[list]);
    sim_stream_release(stream);
}

static void release_tree_entry(void *stream) {
    sim_stream_release(stream);
}

void sim_destroy_created_streams(gsim_device *device) {
    tdestroy(device->streams.created, release_tree_entry);
    device->streams.created = NULL;
}

void sim_streams_init(sim_streams *streams) {
    for (int list = 0; list < SIM_STREAM_LISTS; list++)
        TAILQ_INIT(&streams->lists[list]);
}

void sim_streams_destroy(gsim_device *device) {
    sim_streams *streams = &device->streams;
    for (int list = 0; list < SIM_STREAM_LISTS; list++)
        while (!TAILQ_EMPTY(&streams->lists[list]))
            sim_list_remove(list, TAILQ_FIRST(&streams->lists[list]));
    if (streams->has_key)
        pthread_key_delete(streams->per_thread_key);
    tdestroy(streams->per_thread, release_tree_entry);
    if (streams->default_stream)
        sim_stream_release(streams->default_stream);
    for (size_t k = 0; k < SIM_QUARANTINED_HANDLES; k++)
        free(streams->quarantine[k]);
}

/* Makes an ordinary stream whose one reference is the tree's. NULL if memory has run out. */
static gsim_stream *make_in_tree(gsim_device *device, unsigned flags, void **tree) {
    gsim_stream *stream = sim_stream_make(device, flags, &device->failure);
    if (!stream || tsearch(stream, tree, sim_compare_pointers))
        return stream;
    sim_stream_release(stream);
    return NULL;
}

/* Takes the lock. False if the stream is not in the tree. */
static bool destroy_in_tree(gsim_device *device, gsim_stream *stream, void **tree) {
    sim_lock(device);
    const bool was_there = tdelete(stream, tree, sim_compare_pointers);
    if (was_there)
        sim_stream_release(stream);
    sim_unlock(device);
    return was_there;
}

static void on_thread_exit(void *own) {
    gsim_stream *stream = own;
    destroy_in_tree(stream->device, stream, &stream->device->streams.per_thread);
}

static gsim_stream *per_thread_stream(gsim_device *device) {
    sim_streams *streams = &device->streams;
    if (!streams->has_key)
        streams->has_key = pthread_key_create(&streams->per_thread_key, on_thread_exit) == 0;
    if (!streams->has_key)
        return NULL;
    if (!pthread_getspecific(streams->per_thread_key))
        pthread_setspecific(streams->per_thread_key, make_in_tree(device, 0, &streams->per_thread));
    return pthread_getspecific(streams->per_thread_key);
}

static gsim_stream *default_stream(gsim_device *device) {
    if (!device->streams.default_stream)
        device->streams.default_stream = sim_stream_make(device, 0, &device->failure);
    return device->streams.default_stream;
}

static int refuse_handle(const void *handle) {
    gs_error_set("%p is not a stream, or was destroyed", handle);
    return sim_with_help(CUDA_ERROR_INVALID_HANDLE,
                         "use a stream only between cudaStreamCreate and cudaStreamDestroy. "
                         "cudaDeviceReset destroys every stream too");
}

static int find_stream(gsim_device *device, const void *handle, gsim_stream **stream) {
    if (!handle || (uintptr_t)handle == CUDA_STREAM_LEGACY)
        *stream = default_stream(device);
    else if ((uintptr_t)handle == CUDA_STREAM_PER_THREAD)
        *stream = per_thread_stream(device);
    else if (tfind(handle, &device->streams.created, sim_compare_pointers))
        *stream = (gsim_stream *)handle;
    else
        return refuse_handle(handle);
    return *stream ? CUDA_SUCCESS : sim_fail_memory();
}

int gsim_stream_find(gsim_device *device, const void *handle, gsim_stream **stream) {
    sim_lock(device);
    const int result = find_stream(device, handle, stream);
    sim_unlock(device);
    return result;
}

int gsim_stream_create(gsim_device *device, gsim_stream **stream, unsigned flags) {
    if (flags & ~(unsigned)CUDA_STREAM_NON_BLOCKING)
        return sim_fail(CUDA_ERROR_INVALID_VALUE, "%u is not a valid set of flags for a stream",
                        flags);
    sim_lock(device);
    gsim_stream *made = make_in_tree(device, flags, &device->streams.created);
    sim_unlock(device);
    if (!made)
        return sim_fail_memory();
    *stream = made;
    return CUDA_SUCCESS;
}

int gsim_stream_destroy(gsim_device *device, gsim_stream *stream) {
    if (!destroy_in_tree(device, stream, &device->streams.created))
        return refuse_handle(stream);
    return CUDA_SUCCESS;
}

gsim_stream_info gsim_stream_describe(const gsim_stream *stream) {
    return stream->info;
}

void gsim_stream_set_priority(gsim_stream *stream, int priority) {
    sim_lock(stream->device);
    stream->info.priority = gsim_clamp_priority(priority);
    sim_unlock(stream->device);
}

/* The default stream is not done until the blocking streams are. A query that fails must not make
 * it wait for them, since that would order them. */
static bool is_unready(gsim_stream *stream) {
    sim_streams *streams = &stream->device->streams;
    bool has_commands = sim_is_unready(stream, stream->submitted, &stream->refusals);
    if (stream != streams->default_stream)
        return has_commands;
    gsim_stream *blocking;
    TAILQ_FOREACH(blocking, &streams->lists[SIM_UNJOINED], links[SIM_UNJOINED]) {
        has_commands |= sim_is_unready(blocking, blocking->submitted, &blocking->refusals);
    }
    return has_commands;
}

static int synchronize(gsim_stream *stream) {
    if (stream == stream->device->streams.default_stream && !stream->failure->code)
        SIM_TRY(sim_add_implicit_dependencies(stream));
    return sim_await(stream, stream->submitted);
}

int gsim_stream_synchronize(gsim_stream *stream) {
    gsim_device *device = stream->device;
    sim_lock(device);
    const int result = synchronize(stream);
    sim_unlock(device);
    return result;
}

int gsim_stream_query(gsim_stream *stream) {
    gsim_device *device = stream->device;
    sim_lock(device);
    const int result = is_unready(stream)
                           ? sim_fail(CUDA_ERROR_NOT_READY, "the stream has work left")
                           : synchronize(stream);
    sim_unlock(device);
    return result;
}

int gsim_stream_mark(gsim_stream *stream) {
    sim_command *command = sim_command_make(stream->device, SIM_MARK);
    return command ? sim_submit(stream, command) : sim_fail_memory();
}
