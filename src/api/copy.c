/* Copies: between arrays, between devices, and to and from host memory. */
#include "api/stage.h"

#include <gridstride/stream.h>
#include <inttypes.h>

static bool same_bytes(const gs_array *a, const gs_array *b) {
    return gs_type_equal(a->type, b->type) && gs_shape_equal(&a->shape, &b->shape) &&
           gs_array_is_contiguous(a) && gs_array_is_contiguous(b);
}

static gs_status copy_bytes(gs_call *call, void *dst, const void *src, int64_t bytes) {
    return bytes ? call->stream->device->backend->copy_bytes(call, dst, src, (size_t)bytes) : GS_OK;
}

gs_status gs_call_copy(gs_call *call, const gs_array *dst, const gs_array *src) {
    GS_TRY(gs_conversion_check(dst, "dst", src, "src"));
    if (same_bytes(dst, src) && !gs_arrays_may_overlap(dst, src))
        return copy_bytes(call, dst->data, src->data, gs_array_bytes(dst));
    gs_array to = *dst;
    gs_array from = *src;
    /* With nothing to convert, one kernel serves all types of a width. */
    if (to.type.dtype == from.type.dtype && gs_kind_of(to.type.dtype) <= GS_KIND_REAL)
        to.type.dtype = from.type.dtype = gs_dtype_unsigned(gs_type_size(to.type));
    return gs_call_map(call, &to, "src", GS_ARGS(gs_arg_array("src", &from)), NULL,
                       GS_BUILTIN_COPY);
}

gs_status gs_call_detach(gs_call *call, gs_array *array) {
    gs_array original = *array;
    GS_TRY(gs_call_temporary(call, original.type, &original.shape, array));
    return gs_call_copy(call, array, &original);
}

/* Adds a copy from `host`, a packed array in host memory. */
static gs_status upload(gs_call *call, const gs_array *dst, const gs_array *host) {
    gs_array staged = *dst;
    if (!same_bytes(dst, host))
        GS_TRY(gs_call_temporary(call, host->type, &host->shape, &staged));
    GS_TRY(copy_bytes(call, staged.data, host->data, gs_array_bytes(host)));
    return same_bytes(dst, host) ? GS_OK : gs_call_copy(call, dst, &staged);
}

static gs_status download(gs_call *call, const gs_array *host, const gs_array *src) {
    gs_array staged = *src;
    if (!same_bytes(host, src)) {
        GS_TRY(gs_call_temporary(call, host->type, &host->shape, &staged));
        GS_TRY(gs_call_copy(call, &staged, src));
    }
    return copy_bytes(call, host->data, staged.data, gs_array_bytes(host));
}

static gs_status add_transfer(gs_call *call, const gs_array *array, const void *host, size_t bytes,
                              bool reading) {
    GS_TRY(gs_call_use(call, array, reading ? "src" : "dst"));
    if (bytes != (size_t)gs_array_bytes(array))
        return gs_fail(GS_ERROR_SHAPE, "the host buffer has %zu bytes, but %s of %s has %" PRId64,
                       bytes, gs_shape_text(&array->shape).text, gs_type_name(array->type),
                       gs_array_bytes(array));
    if (bytes)
        GS_NEED(host);
    gs_array packed = gs_array_packed((void *)host, array->type, &array->shape);
    return reading ? download(call, &packed, array) : upload(call, array, &packed);
}

static gs_status transfer(gs_call call, const gs_array *array, const void *host, size_t bytes,
                          bool reading) {
    return gs_call_finish(&call, add_transfer(&call, array, host, bytes, reading));
}

gs_status gs_array_write(gs_stream *stream, gs_array *dst, const void *host, size_t bytes) {
    return GS_PUBLIC(transfer((gs_call){stream, .blocks = true}, dst, host, bytes, false));
}

gs_status gs_array_read(gs_stream *stream, void *host, size_t bytes, const gs_array *src) {
    return GS_PUBLIC(transfer((gs_call){stream, .blocks = true}, src, host, bytes, true));
}

gs_status gs_array_write_async(gs_stream *stream, gs_array *dst, const void *host, size_t bytes) {
    return GS_PUBLIC(transfer((gs_call){stream}, dst, host, bytes, false));
}

gs_status gs_array_read_async(gs_stream *stream, void *host, size_t bytes, const gs_array *src) {
    return GS_PUBLIC(transfer((gs_call){stream}, src, host, bytes, true));
}

/* Copies between a GPU and `host`, a packed array on the cpu. */
static gs_status cross(gs_stream *stream, const gs_array *far, const gs_array *host, bool reading) {
    gs_call call = {stream, .blocks = true};
    gs_status status = gs_call_use(&call, far, reading ? "src" : "dst");
    if (status == GS_OK)
        status = reading ? download(&call, host, far) : upload(&call, far, host);
    return gs_call_finish(&call, status);
}

/* The same for any view on the cpu, by way of a packed copy there. */
static gs_status cross_packing(gs_stream *stream, const gs_array *far, gs_array *view,
                               bool reading) {
    if (gs_array_is_contiguous(view))
        return cross(stream, far, view, reading);
    gs_stream *cpu = NULL;
    gs_array *packed = NULL;
    gs_status status = gs_stream_create(&cpu, "cpu", NULL);
    if (status == GS_OK)
        status =
            gs_array_create(cpu, &packed, view->type.dtype, view->shape.ndim, view->shape.extent,
                            GS_OPTIONS(gs_array_options, .type = view->type.record));
    if (status == GS_OK && !reading)
        status = gs_copy(cpu, packed, view);
    if (status == GS_OK)
        status = cross(stream, far, packed, reading);
    if (status == GS_OK && reading)
        status = gs_copy(cpu, view, packed);
    gs_array_release(packed);
    gs_stream_release(cpu);
    return status;
}

/* Whether a GPU's stream must treat the array as ordinary host memory: it is on the cpu, or is
 * pinned or managed by a driver that is not the stream's. */
static bool is_host_memory(const gs_array *array, const gs_stream *stream) {
    const gs_buffer *buffer = array->buffer;
    return !gs_buffer_reachable(buffer, stream) && !stream->device->is_host &&
           (buffer->home->device->is_host || buffer->memory != GS_MEMORY_DEVICE);
}

static gs_status copy(gs_stream *stream, gs_array *dst, const gs_array *src) {
    GS_NEED(stream);
    GS_NEED(dst);
    GS_NEED(src);
    if (is_host_memory(dst, stream))
        return cross_packing(stream, src, dst, true);
    if (is_host_memory(src, stream))
        return cross_packing(stream, dst, (gs_array *)src, false);
    gs_call call = {stream};
    gs_status status = gs_call_use(&call, dst, "dst");
    if (status == GS_OK)
        status = gs_call_use(&call, src, "src");
    return gs_call_finish(&call, status ? status : gs_call_copy(&call, dst, src));
}

gs_status gs_copy(gs_stream *stream, gs_array *dst, const gs_array *src) {
    return GS_PUBLIC(copy(stream, dst, src));
}
