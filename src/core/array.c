/* The arithmetic of shapes and strides. array.h describes each function. */
#include "core/array.h"

#include "base/integer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

gs_status gs_shape_make(gs_shape *shape, int ndim, const int64_t *extent, int itemsize) {
    if (ndim < 0 || ndim > GS_MAX_DIMS)
        return gs_fail(GS_ERROR_SHAPE, "an array has 0 to %d dimensions, not %d", GS_MAX_DIMS,
                       ndim);
    if (ndim && !extent)
        return gs_fail(GS_ERROR_INVALID, "shape is NULL");
    *shape = (gs_shape){.ndim = ndim};
    for (int d = 0; d < ndim; d++)
        shape->extent[d] = extent[d];
    int64_t bytes = itemsize;
    for (int d = 0; d < ndim; d++) {
        if (extent[d] < 0)
            return gs_fail(GS_ERROR_SHAPE, "the shape %s has a negative extent",
                           gs_shape_text(shape).text);
        if (__builtin_mul_overflow(bytes, gs_larger(extent[d], 1), &bytes) || bytes > GS_MAX_BYTES)
            return gs_fail(GS_ERROR_SHAPE, "the shape %s is past the limit of 2^60 bytes",
                           gs_shape_text(shape).text);
    }
    return GS_OK;
}

int64_t gs_shape_count(const gs_shape *shape) {
    int64_t count = 1;
    for (int d = 0; d < shape->ndim; d++)
        count *= shape->extent[d];
    return count;
}

bool gs_shape_equal(const gs_shape *a, const gs_shape *b) {
    return a->ndim == b->ndim && !memcmp(a->extent, b->extent, (size_t)a->ndim * sizeof(int64_t));
}

bool gs_shape_broadcast(gs_shape *shape, const gs_shape *other) {
    gs_shape both = shape->ndim >= other->ndim ? *shape : *other;
    const gs_shape *shorter = shape->ndim >= other->ndim ? other : shape;
    int64_t *tail = both.extent + (both.ndim - shorter->ndim);
    for (int d = 0; d < shorter->ndim; d++) {
        if (tail[d] == 1)
            tail[d] = shorter->extent[d];
        else if (shorter->extent[d] != 1 && shorter->extent[d] != tail[d])
            return false;
    }
    *shape = both;
    return true;
}

gs_shape_string gs_shape_text(const gs_shape *shape) {
    gs_shape_string string = {.text = "("};
    size_t used = 1;
    for (int d = 0; d < shape->ndim; d++)
        used += (size_t)snprintf(string.text + used, sizeof string.text - used, "%s%" PRId64,
                                 d ? ", " : "", shape->extent[d]);
    snprintf(string.text + used, sizeof string.text - used, "%s", shape->ndim == 1 ? ",)" : ")");
    return string;
}

gs_array gs_array_packed(void *data, gs_type type, const gs_shape *shape) {
    gs_array array = {.data = data, .type = type, .shape = *shape};
    int64_t stride = gs_type_size(type);
    for (int d = shape->ndim - 1; d >= 0; d--) {
        array.strides[d] = stride;
        stride *= gs_larger(shape->extent[d], 1);
    }
    return array;
}

gs_array gs_array_broadcast(const gs_array *array, const gs_shape *shape) {
    gs_array view = {
        .buffer = array->buffer, .data = array->data, .type = array->type, .shape = *shape};
    int added = shape->ndim - array->shape.ndim;
    for (int d = added > 0 ? added : 0; d < shape->ndim; d++)
        view.strides[d] = array->shape.extent[d - added] == 1 ? 0 : array->strides[d - added];
    return view;
}

gs_array gs_array_reversed(const gs_array *array, unsigned mask) {
    gs_array view = *array;
    for (int d = 0; d < view.shape.ndim && gs_array_count(array); d++) {
        if (mask >> d & 1) {
            view.data += (view.shape.extent[d] - 1) * view.strides[d];
            view.strides[d] = -view.strides[d];
        }
    }
    return view;
}

bool gs_array_reshaped(gs_array *view, const gs_array *array, const gs_shape *shape) {
    *view = gs_array_packed(array->data, array->type, shape);
    view->buffer = array->buffer;
    if (gs_array_is_contiguous(array))
        return true;
    /* Work from the last axis to the first. `run` counts the elements, evenly spaced by `stride`,
     * that the old axes have supplied and the new axes have not yet used. When a new extent does
     * not divide the run, the next old axis must lengthen it, which it can do only if it continues
     * the same spacing. */
    int64_t run = 1;
    int64_t stride = 0;
    int old = array->shape.ndim;
    for (int d = shape->ndim - 1; d >= 0; d--) {
        while (run % shape->extent[d] != 0) {
            old--;
            if (run == 1)
                stride = array->strides[old];
            else if (array->shape.extent[old] != 1 && array->strides[old] != run * stride)
                return false;
            run *= array->shape.extent[old];
        }
        view->strides[d] = stride;
        stride *= shape->extent[d];
        run /= shape->extent[d];
    }
    return true;
}

int gs_array_is_contiguous(const gs_array *array) {
    if (gs_array_count(array) == 0)
        return array != NULL;
    int64_t stride = gs_type_size(array->type);
    for (int d = array->shape.ndim - 1; d >= 0; d--) {
        if (array->shape.extent[d] != 1 && array->strides[d] != stride)
            return false;
        stride *= array->shape.extent[d];
    }
    return true;
}

int64_t gs_array_count(const gs_array *array) {
    return array ? gs_shape_count(&array->shape) : 0;
}

int64_t gs_array_bytes(const gs_array *array) {
    return gs_array_count(array) * gs_type_size(array->type);
}

typedef struct byte_range {
    int64_t start, length;
} byte_range;

/* The range of bytes that an array covers. Unless `period` is 0, axes whose stride is a multiple of
 * `period` are left out, which gives the range that it covers modulo `period`. */
static byte_range covered(const gs_array *array, int64_t period) {
    byte_range bytes = {.start = (int64_t)(intptr_t)array->data,
                        .length = gs_type_size(array->type)};
    for (int d = 0; d < array->shape.ndim; d++) {
        int64_t reach = array->strides[d] * (array->shape.extent[d] - 1);
        if (period && array->strides[d] % period == 0)
            continue;
        bytes.start += gs_smaller(reach, 0);
        bytes.length += gs_magnitude(reach);
    }
    return bytes;
}

char *gs_array_extent(const gs_array *array, size_t *bytes) {
    byte_range whole = covered(array, 0);
    *bytes = gs_array_count(array) ? (size_t)whole.length : 0;
    return (char *)whole.start;
}

/* Whether the arrays use different parts of every `period` bytes, as two fields of a struct or two
 * columns of a matrix do. */
static bool are_interleaved(const gs_array *a, const gs_array *b, int64_t period) {
    if (period == 0)
        return false;
    byte_range x = covered(a, period);
    byte_range y = covered(b, period);
    int64_t gap = ((y.start - x.start) % period + period) % period;
    return gap >= x.length && period - gap >= y.length;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* An exact test is an integer programming problem, so this tries the cases that occur in practice.
 * The arrays are apart if their ranges of bytes are, or if they are interleaved with some period.
 * The periods tried are each stride of either array, and the greatest common divisor of all of
 * them. */
bool gs_arrays_may_overlap(const gs_array *a, const gs_array *b) {
    byte_range x = covered(a, 0);
    byte_range y = covered(b, 0);
    if (x.start >= y.start + y.length || y.start >= x.start + x.length || !gs_array_count(a) ||
        !gs_array_count(b))
        return false;
    const gs_array *both[] = {a, b};
    int64_t divisor = 0;
    for (int k = 0; k < 2; k++) {
        for (int d = 0; d < both[k]->shape.ndim; d++) {
            int64_t period = both[k]->shape.extent[d] > 1 ? gs_magnitude(both[k]->strides[d]) : 0;
            if (are_interleaved(a, b, period))
                return false;
            divisor = greatest_common_divisor(period, divisor);
        }
    }
    return !are_interleaved(a, b, divisor);
}

bool gs_arrays_coincide(const gs_array *a, const gs_array *b) {
    if (a->data != b->data || gs_type_size(a->type) != gs_type_size(b->type) ||
        !gs_shape_equal(&a->shape, &b->shape))
        return false;
    for (int d = 0; d < a->shape.ndim; d++)
        if (a->shape.extent[d] > 1 && a->strides[d] != b->strides[d])
            return false;
    return true;
}

bool gs_array_repeats(const gs_array *array) {
    for (int d = 0; d < array->shape.ndim; d++)
        if (array->shape.extent[d] > 1 &&
            gs_magnitude(array->strides[d]) < gs_type_size(array->type))
            return gs_array_count(array) > 0;
    return false;
}
