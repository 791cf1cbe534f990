/* Creates arrays, wraps the user's memory in them, and reads their properties. */
#include "api/internal.h"
#include "base/integer.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the user's `gs_array *` points to. The array comes first, so that the two pointers
 * convert. */
typedef struct handle {
    gs_array array;
    atomic_int references;
} handle;

gs_status gs_array_publish(gs_array **array, const gs_array *view) {
    handle *made = malloc(sizeof *made);
    if (!made)
        return gs_fail_memory();
    *made = (handle){.array = *view, .references = 1};
    gs_buffer_retain(view->buffer);
    gs_struct_retain(view->type.record);
    *array = &made->array;
    return GS_OK;
}

gs_array *gs_array_retain(gs_array *array) {
    if (array)
        ((handle *)array)->references++;
    return array;
}

void gs_array_release(gs_array *array) {
    if (!array || --((handle *)array)->references > 0)
        return;
    gs_buffer_release(array->buffer);
    gs_struct_release((gs_struct *)array->type.record);
    free(array);
}

/* Checks a type and a shape, and makes a packed view of them that has no memory yet. */
static gs_status describe(gs_array *view, gs_type type, int ndim, const int64_t *extents) {
    gs_shape shape;
    GS_TRY(gs_type_check(type));
    GS_TRY(gs_shape_make(&shape, ndim, extents, gs_type_size(type)));
    *view = gs_array_packed(NULL, type, &shape);
    return GS_OK;
}

/* Gives the view a new buffer of `bytes`, and makes a handle for it. If `bytes` is 0 the buffer
 * owns no memory, and the view keeps its own address. */
static gs_status attach(gs_stream *stream, gs_array **array, gs_array *view, gs_memory memory,
                        int64_t bytes) {
    GS_NEED(stream);
    GS_TRY(gs_buffer_create(stream, memory, (size_t)bytes, &view->buffer));
    if (bytes)
        view->data = view->buffer->data;
    gs_status status = gs_array_publish(array, view);
    gs_buffer_release(view->buffer);
    return status;
}

static gs_status create(gs_stream *stream, gs_array **array, gs_dtype dtype, int ndim,
                        const int64_t *shape, const gs_array_options *options) {
    gs_array_options chosen;
    gs_array view;
    GS_NEED(array);
    *array = NULL;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(describe(&view, (gs_type){.dtype = dtype, .record = chosen.type}, ndim, shape));
    return attach(stream, array, &view, chosen.memory, gs_array_bytes(&view));
}

gs_status gs_array_create(gs_stream *stream, gs_array **array, gs_dtype dtype, int ndim,
                          const int64_t *shape, const gs_array_options *options) {
    return GS_PUBLIC(create(stream, array, dtype, ndim, shape, options));
}

static gs_status from_host(gs_stream *stream, gs_array **array, const void *host, gs_dtype dtype,
                           int ndim, const int64_t *shape, const gs_array_options *options) {
    GS_TRY(create(stream, array, dtype, ndim, shape, options));
    /* Filling a new array is part of making it, so it happens at once, even while a plan is being
     * recorded. */
    gs_plan *recording = stream->recording;
    stream->recording = NULL;
    gs_status status = gs_array_write(stream, *array, host, (size_t)gs_array_bytes(*array));
    stream->recording = recording;
    if (status != GS_OK) {
        gs_array_release(*array);
        *array = NULL;
    }
    return status;
}

gs_status gs_array_from_host(gs_stream *stream, gs_array **array, const void *host, gs_dtype dtype,
                             int ndim, const int64_t *shape, const gs_array_options *options) {
    return GS_PUBLIC(from_host(stream, array, host, dtype, ndim, shape, options));
}

/* Replaces the view's packed strides by the user's, if there are any. An axis with at most one
 * element keeps its packed stride, since that is never used. */
static gs_status set_strides(gs_array *view, const int64_t *strides) {
    int alignment = gs_type_alignment(view->type);
    for (int d = 0; strides && d < view->shape.ndim; d++) {
        int64_t extent = view->shape.extent[d];
        if (extent <= 1)
            continue;
        int64_t largest = GS_MAX_BYTES / GS_MAX_DIMS / extent;
        if (strides[d] % alignment || strides[d] > largest || strides[d] < -largest)
            return gs_fail(GS_ERROR_INVALID,
                           "the stride %" PRId64
                           " of axis %d is too large, or is not a multiple of %d",
                           strides[d], d, alignment);
        view->strides[d] = strides[d];
    }
    return GS_OK;
}

static gs_status wrap(gs_stream *stream, gs_array **array, void *data, gs_dtype dtype, int ndim,
                      const int64_t *shape, const gs_wrap_options *options) {
    gs_wrap_options chosen;
    gs_array view;
    GS_NEED(array);
    *array = NULL;
    GS_NEED(stream);
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(describe(&view, (gs_type){.dtype = dtype, .record = chosen.type}, ndim, shape));
    GS_TRY(set_strides(&view, chosen.strides));
    if (gs_array_count(&view)) {
        GS_NEED(data);
        if ((uintptr_t)data % (uintptr_t)gs_type_alignment(view.type))
            return gs_fail(GS_ERROR_INVALID, "%p is not aligned to the %d bytes that %s needs",
                           data, gs_type_alignment(view.type), gs_type_name(view.type));
        GS_TRY(stream->device->backend->check_pointer(stream, data));
    }
    view.data = data;
    GS_TRY(attach(stream, array, &view, chosen.memory, 0));
    (*array)->buffer->release = chosen.release;
    (*array)->buffer->owner = chosen.owner;
    size_t bytes;
    char *lowest = gs_array_extent(&view, &bytes);
    gs_buffer_expose((*array)->buffer, lowest, bytes);
    return GS_OK;
}

gs_status gs_array_wrap(gs_stream *stream, gs_array **array, void *data, gs_dtype dtype, int ndim,
                        const int64_t *shape, const gs_wrap_options *options) {
    return GS_PUBLIC(wrap(stream, array, data, dtype, ndim, shape, options));
}

gs_dtype gs_array_dtype(const gs_array *array) {
    return array ? array->type.dtype : 0;
}

const gs_struct *gs_array_struct(const gs_array *array) {
    return array ? array->type.record : NULL;
}

size_t gs_array_itemsize(const gs_array *array) {
    return array ? (size_t)gs_type_size(array->type) : 0;
}

int gs_array_ndim(const gs_array *array) {
    return array ? array->shape.ndim : 0;
}

const int64_t *gs_array_shape(const gs_array *array) {
    return array ? array->shape.extent : NULL;
}

const int64_t *gs_array_strides(const gs_array *array) {
    return array ? array->strides : NULL;
}

const char *gs_array_device(const gs_array *array) {
    return array ? gs_stream_device(array->buffer->home) : NULL;
}

gs_memory gs_array_memory(const gs_array *array) {
    return array ? array->buffer->memory : GS_MEMORY_DEVICE;
}

void *gs_array_data(const gs_array *array) {
    return array ? array->data : NULL;
}
