/* Copies between arrays, between devices, and to and from host memory.
 *
 * A copy between packed arrays of one type and shape is a plain copy of bytes. Any other is a map.
 * A driver moves only plain bytes to and from the host, so a transfer of any other view goes
 * through a packed copy in scratch memory. */
#include "api/stage.h"

#include <gridstride/stream.h>
#include <inttypes.h>

typedef enum direction { TO_DEVICE, TO_HOST } direction;

/* Whether copying the bytes of one array gives the other. */
static bool have_same_layout(const gs_array *a, const gs_array *b) {
    return gs_type_equal(a->type, b->type) && gs_shape_equal(&a->shape, &b->shape) &&
           gs_array_is_contiguous(a) && gs_array_is_contiguous(b);
}

static gs_status copy_bytes(gs_call *call, void *dst, const void *src, int64_t bytes) {
    return bytes ? call->stream->device->backend->copy_bytes(call, dst, src, (size_t)bytes) : GS_OK;
}

gs_status gs_call_copy(gs_call *call, const gs_array *dst, const gs_array *src) {
    GS_TRY(gs_conversion_check(dst, "dst", src, "src"));
    if (have_same_layout(dst, src) && !gs_arrays_may_overlap(dst, src))
        return copy_bytes(call, dst->data, src->data, gs_array_bytes(dst));
    gs_array to = *dst;
    gs_array from = *src;
    /* With nothing to convert, one kernel serves all types of a width. */
    if (to.type.dtype == from.type.dtype && gs_kind_of(to.type.dtype) <= GS_KIND_REAL) {
        to.type.dtype = gs_dtype_unsigned(gs_type_size(to.type));
        from.type.dtype = to.type.dtype;
    }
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
    if (!have_same_layout(dst, host))
        GS_TRY(gs_call_temporary(call, host->type, &host->shape, &staged));
    GS_TRY(copy_bytes(call, staged.data, host->data, gs_array_bytes(host)));
    return have_same_layout(dst, host) ? GS_OK : gs_call_copy(call, dst, &staged);
}

/* Adds a copy to `host`, a packed array in host memory. */
static gs_status download(gs_call *call, const gs_array *host, const gs_array *src) {
    gs_array staged = *src;
    if (!have_same_layout(host, src)) {
        GS_TRY(gs_call_temporary(call, host->type, &host->shape, &staged));
        GS_TRY(gs_call_copy(call, &staged, src));
    }
    return copy_bytes(call, host->data, staged.data, gs_array_bytes(host));
}

static gs_status add_transfer(gs_call *call, const gs_array *array, const void *host, size_t bytes,
                              direction way) {
    GS_TRY(gs_call_use(call, array, way == TO_HOST ? "src" : "dst"));
    if (bytes != (size_t)gs_array_bytes(array))
        return gs_fail(GS_ERROR_SHAPE,
                       "the host buffer has %zu bytes, but an array %s of %s has %" PRId64, bytes,
                       gs_shape_text(&array->shape).text, gs_type_name(array->type),
                       gs_array_bytes(array));
    if (bytes)
        GS_NEED(host);
    gs_array packed = gs_array_packed((void *)host, array->type, &array->shape);
    return way == TO_HOST ? download(call, &packed, array) : upload(call, array, &packed);
}

static gs_status transfer(gs_call call, const gs_array *array, const void *host, size_t bytes,
                          direction way) {
    return gs_call_finish(&call, add_transfer(&call, array, host, bytes, way));
}

gs_status gs_array_write(gs_stream *stream, gs_array *dst, const void *host, size_t bytes) {
    return GS_PUBLIC(
        transfer((gs_call){.stream = stream, .blocks = true}, dst, host, bytes, TO_DEVICE));
}

gs_status gs_array_read(gs_stream *stream, void *host, size_t bytes, const gs_array *src) {
    return GS_PUBLIC(
        transfer((gs_call){.stream = stream, .blocks = true}, src, host, bytes, TO_HOST));
}

gs_status gs_array_write_async(gs_stream *stream, gs_array *dst, const void *host, size_t bytes) {
    return GS_PUBLIC(transfer((gs_call){.stream = stream}, dst, host, bytes, TO_DEVICE));
}

gs_status gs_array_read_async(gs_stream *stream, void *host, size_t bytes, const gs_array *src) {
    return GS_PUBLIC(transfer((gs_call){.stream = stream}, src, host, bytes, TO_HOST));
}

/* Copies between an array on a GPU and `host`, a packed array on the cpu, and blocks. */
static gs_status copy_across(gs_stream *stream, const gs_array *on_gpu, const gs_array *host,
                             direction way) {
    gs_call call = {.stream = stream, .blocks = true};
    gs_status status = gs_call_use(&call, on_gpu, way == TO_HOST ? "src" : "dst");
    if (status == GS_OK)
        status = way == TO_HOST ? download(&call, host, on_gpu) : upload(&call, on_gpu, host);
    return gs_call_finish(&call, status);
}

/* Copies between an array on a GPU and any view on the cpu, and blocks. A view that is not packed
 * goes through a packed array on the cpu. */
static gs_status copy_view_across(gs_stream *stream, const gs_array *on_gpu, gs_array *view,
                                  direction way) {
    if (gs_array_is_contiguous(view))
        return copy_across(stream, on_gpu, view, way);
    gs_stream *cpu = NULL;
    gs_array *packed = NULL;
    gs_status status = gs_stream_create(&cpu, "cpu", NULL);
    if (status == GS_OK)
        status =
            gs_array_create(cpu, &packed, view->type.dtype, view->shape.ndim, view->shape.extent,
                            GS_OPTIONS(gs_array_options, .type = view->type.record));
    if (status == GS_OK && way == TO_DEVICE)
        status = gs_copy(cpu, packed, view);
    if (status == GS_OK)
        status = copy_across(stream, on_gpu, packed, way);
    if (status == GS_OK && way == TO_HOST)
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
        return copy_view_across(stream, src, dst, TO_HOST);
    if (is_host_memory(src, stream))
        return copy_view_across(stream, dst, (gs_array *)src, TO_DEVICE);
    gs_call call = {.stream = stream};
    gs_status status = gs_call_use(&call, dst, "dst");
    if (status == GS_OK)
        status = gs_call_use(&call, src, "src");
    if (status == GS_OK)
        status = gs_call_copy(&call, dst, src);
    return gs_call_finish(&call, status);
}

gs_status gs_copy(gs_stream *stream, gs_array *dst, const gs_array *src) {
    return GS_PUBLIC(copy(stream, dst, src));
}
