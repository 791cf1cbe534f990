/* Finds devices by name, describes them, and makes streams on them. */
#include "api/internal.h"
#include "base/library.h"
#include "core/outcome.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CPU_THREADS = 1024, MAX_ORDINAL_DIGITS = 6 };

static const gs_backend *const backends[] = {&gs_cuda_backend, &gs_cpu_backend, &gs_sim_backend};

static const char *default_name(void) {
    gs_device *device;
    const char *compiler;
    if (gs_environment("GRIDSTRIDE_DEVICE"))
        return gs_environment("GRIDSTRIDE_DEVICE");
    bool gpu_works =
        gs_cuda_backend.open(0, &device) == GS_OK && gs_cuda_backend.compiler(&compiler) == GS_OK;
    return gpu_works ? "cuda" : "cpu";
}

/* Splits a name such as "cuda" or "cuda:1". NULL stands for the default device. */
static gs_status parse_name(const char *given, const gs_backend **backend, int *ordinal) {
    const char *name = given ? given : default_name();
    for (size_t k = 0; k < GS_LENGTH(backends); k++) {
        size_t length = strlen(backends[k]->name);
        if (strncmp(name, backends[k]->name, length) != 0)
            continue;
        const char *rest = name + length;
        size_t digits = *rest == ':' ? strspn(rest + 1, "0123456789") : 0;
        if (*rest && (digits == 0 || digits > MAX_ORDINAL_DIGITS || rest[1 + digits]))
            break;
        *backend = backends[k];
        *ordinal = digits ? (int)strtol(rest + 1, NULL, 10) : 0;
        return GS_OK;
    }
    return gs_fail(GS_ERROR_INVALID, "%s'%s' is not a device name; use cpu, sim, cuda or cuda:N",
                   given ? "" : "GRIDSTRIDE_DEVICE=", name);
}

static gs_status open_device(const char *name, gs_device **device) {
    const gs_backend *backend;
    int ordinal;
    GS_TRY(parse_name(name, &backend, &ordinal));
    return backend->open(ordinal, device);
}

const char *gs_device_name(int index) {
    for (size_t k = 0; k < GS_LENGTH(backends); k++) {
        gs_device *device;
        for (int ordinal = 0; ordinal < backends[k]->count(); ordinal++) {
            if (backends[k]->open(ordinal, &device) != GS_OK)
                continue;
            if (index == 0)
                return device->info.name;
            index--;
        }
    }
    return NULL;
}

/* Fills in as much of the struct as the caller's release of it has. */
static gs_status query_device(const char *name, gs_device_info *info) {
    gs_device *device;
    GS_NEED(info);
    uint64_t size = info->size;
    if (size < sizeof size || size > GS_MAX_OPTIONS_BYTES)
        return gs_fail(GS_ERROR_INVALID, "set info->size to the struct's sizeof");
    GS_TRY(open_device(name, &device));
    memset(info, 0, size);
    memcpy(info, &device->info, size < sizeof *info ? size : sizeof *info);
    info->size = size;
    return GS_OK;
}

gs_status gs_device_query(const char *device, gs_device_info *info) {
    return GS_PUBLIC(query_device(device, info));
}

static gs_status locate(const void *pointer, const char **name) {
    GS_NEED(name);
    *name = NULL;
    for (size_t k = 0; k < GS_LENGTH(backends); k++) {
        gs_device *device;
        int ordinal;
        if (backends[k]->owns && backends[k]->owns(pointer, &ordinal)) {
            GS_TRY(backends[k]->open(ordinal, &device));
            *name = device->info.name;
            return GS_OK;
        }
    }
    return gs_fail(GS_ERROR_INVALID, "%p is not memory of a GPU or of the simulator", pointer);
}

gs_status gs_pointer_device(const void *pointer, const char **device) {
    return GS_PUBLIC(locate(pointer, device));
}

static gs_status query_compiler(const char *name, const char **description) {
    const gs_backend *backend;
    int ordinal;
    GS_NEED(description);
    *description = NULL;
    GS_TRY(parse_name(name, &backend, &ordinal));
    return backend->compiler(description);
}

gs_status gs_compiler_query(const char *device, const char **description) {
    return GS_PUBLIC(query_compiler(device, description));
}

/* `wrapped` points to the user's cudaStream_t, or is NULL to make a stream of our own. */
static gs_status make_stream(gs_stream **stream, const char *name, const gs_stream_options *options,
                             void *const *wrapped) {
    gs_stream_options chosen;
    gs_device *device;
    GS_NEED(stream);
    *stream = NULL;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    if (chosen.cpu_threads < 0 || chosen.cpu_threads > MAX_CPU_THREADS)
        return gs_fail(GS_ERROR_INVALID,
                       "cpu_threads is %d; it cannot be negative, and the limit is %d",
                       chosen.cpu_threads, MAX_CPU_THREADS);
    GS_TRY(open_device(name, &device));
    if (wrapped && device->is_host)
        return gs_fail(GS_ERROR_UNSUPPORTED, "the cpu has no CUDA streams to wrap");
    gs_stream *made = malloc(sizeof *made);
    if (!made)
        return gs_fail_memory();
    *made = (gs_stream){.references = 1,
                        .device = device,
                        .native = wrapped ? *wrapped : NULL,
                        .owns_native = !wrapped,
                        .threads = chosen.cpu_threads};
    gs_status status = device->backend->stream_create(made);
    if (status == GS_OK)
        *stream = made;
    else
        free(made);
    return status;
}

gs_status gs_stream_create(gs_stream **stream, const char *device,
                           const gs_stream_options *options) {
    return GS_PUBLIC(make_stream(stream, device, options, NULL));
}

gs_status gs_stream_wrap(gs_stream **stream, const char *device, void *cuda_stream) {
    return GS_PUBLIC(make_stream(stream, device, NULL, &cuda_stream));
}

void gs_stream_release(gs_stream *stream) {
    if (!stream)
        return;
    gs_plan_release(stream->recording);
    stream->recording = NULL;
    gs_kept_error error;
    gs_error_keep(&error);
    gs_mailbox_close(stream);
    gs_outcome_close(stream);
    gs_error_restore(&error);
    stream->closed = true;
    gs_stream_drop(stream);
}

const char *gs_stream_device(const gs_stream *stream) {
    return stream ? stream->device->info.name : NULL;
}

void *gs_stream_native(const gs_stream *stream) {
    return stream ? stream->native : NULL;
}

gs_status gs_stream_wait(gs_stream *stream) {
    gs_status status = gs_stream_check_live(stream);
    return GS_PUBLIC(status ? status : gs_stream_finish(stream));
}

gs_status gs_memory_query(gs_stream *stream, uint64_t *now, uint64_t *peak) {
    if (!stream)
        return GS_PUBLIC(gs_fail(GS_ERROR_INVALID, "stream is NULL"));
    uint64_t bytes = stream->device->bytes;
    uint64_t most = atomic_exchange(&stream->device->peak_bytes, bytes);
    if (now)
        *now = bytes;
    if (peak)
        *peak = most;
    return GS_OK;
}

gs_status gs_memory_trim(gs_stream *stream) {
    gs_status status = gs_stream_wait(stream);
    return GS_PUBLIC(status ? status : stream->device->backend->trim(stream));
}
