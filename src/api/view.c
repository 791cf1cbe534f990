/* Views: slices, reshapes, transposes and fields. Each is a new handle with another shape, strides
 * or type over the same buffer. */
#include "api/internal.h"
#include "base/integer.h"

#include <inttypes.h>

/* The checks that every view starts with. */
static gs_status start(gs_array **view, const gs_array *array) {
    GS_NEED(view);
    *view = NULL;
    GS_NEED(array);
    return GS_OK;
}

/* Checks an axis, and turns a negative one into its number from the start. */
static gs_status check_axis(const gs_array *array, int *axis) {
    int ndim = array->shape.ndim;
    if (*axis < -ndim || *axis >= ndim)
        return gs_fail(GS_ERROR_SHAPE, "the shape %s has no axis %d",
                       gs_shape_text(&array->shape).text, *axis);
    if (*axis < 0)
        *axis += ndim;
    return GS_OK;
}

/* Makes a handle for `made`, moved by `offset` bytes. An empty view keeps its address, which may be
 * NULL. */
static gs_status publish_at(gs_array **view, gs_array *made, int64_t offset) {
    if (gs_array_count(made))
        made->data += offset;
    return gs_array_publish(view, made);
}

/* Resolves a bound of a slice as Python does. Going backward, -1 is the position before the first
 * element. */
static int64_t clip(int64_t bound, int64_t extent, bool backward) {
    if (bound < 0)
        bound += extent;
    return backward ? gs_clamp(bound, -1, extent - 1) : gs_clamp(bound, 0, extent);
}

static gs_status slice(gs_array **view, const gs_array *array, int axis, int64_t first,
                       int64_t stop, int64_t step) {
    GS_TRY(start(view, array));
    GS_TRY(check_axis(array, &axis));
    if (step == 0)
        return gs_fail(GS_ERROR_INVALID, "the step is 0, which a slice cannot have");
    int64_t extent = array->shape.extent[axis];
    /* Any step longer than the axis gives the same view, and clamping it prevents overflow. */
    int64_t longest_step = gs_larger(extent, 1);
    step = step == GS_NONE ? 1 : gs_clamp(step, -longest_step, longest_step);
    bool backward = step < 0;
    if (first == GS_NONE)
        first = backward ? extent - 1 : 0;
    else
        first = clip(first, extent, backward);
    if (stop == GS_NONE)
        stop = backward ? -1 : extent;
    else
        stop = clip(stop, extent, backward);
    int64_t distance = gs_larger(backward ? first - stop : stop - first, 0);
    gs_array made = *array;
    made.shape.extent[axis] = gs_ceil_div(distance, gs_magnitude(step));
    if (made.shape.extent[axis] > 1)
        made.strides[axis] *= step;
    return publish_at(view, &made, first * array->strides[axis]);
}

gs_status gs_array_slice(gs_array **view, const gs_array *array, int axis, int64_t start,
                         int64_t stop, int64_t step) {
    return GS_PUBLIC(slice(view, array, axis, start, stop, step));
}

static gs_status pick(gs_array **view, const gs_array *array, int axis, int64_t index) {
    GS_TRY(start(view, array));
    GS_TRY(check_axis(array, &axis));
    int64_t extent = array->shape.extent[axis];
    if (index < -extent || index >= extent)
        return gs_fail(GS_ERROR_SHAPE, "the index %" PRId64 " is outside axis %d of the shape %s",
                       index, axis, gs_shape_text(&array->shape).text);
    gs_array made = *array;
    made.shape.ndim--;
    for (int d = axis; d < made.shape.ndim; d++) {
        made.shape.extent[d] = array->shape.extent[d + 1];
        made.strides[d] = array->strides[d + 1];
    }
    return publish_at(view, &made, (index < 0 ? index + extent : index) * array->strides[axis]);
}

gs_status gs_array_index(gs_array **view, const gs_array *array, int axis, int64_t index) {
    return GS_PUBLIC(pick(view, array, axis, index));
}

static gs_status reshape(gs_array **view, const gs_array *array, int ndim, const int64_t *extents) {
    GS_TRY(start(view, array));
    int64_t known[GS_MAX_DIMS];
    int64_t count = gs_array_count(array);
    int inferred = -1; /* the axis whose extent is given as -1, if there is one */
    for (int d = 0; extents && d < ndim && d < GS_MAX_DIMS; d++) {
        if (extents[d] == -1 && inferred < 0)
            inferred = d;
        known[d] = d == inferred ? 1 : extents[d];
    }
    gs_shape shape;
    GS_TRY(gs_shape_make(&shape, ndim, extents ? known : NULL, gs_type_size(array->type)));
    int64_t known_count = gs_shape_count(&shape);
    bool fits = inferred < 0 ? known_count == count : known_count && count % known_count == 0;
    if (inferred >= 0)
        shape.extent[inferred] = fits ? count / known_count : -1;
    if (!fits)
        return gs_fail(GS_ERROR_SHAPE, "the %" PRId64 " elements of %s cannot take the shape %s",
                       count, gs_shape_text(&array->shape).text, gs_shape_text(&shape).text);
    gs_array made;
    if (!gs_array_reshaped(&made, array, &shape))
        return gs_fail(GS_ERROR_SHAPE,
                       "this view's strides cannot express the shape %s; gs_copy it to a new array",
                       gs_shape_text(&shape).text);
    return gs_array_publish(view, &made);
}

gs_status gs_array_reshape(gs_array **view, const gs_array *array, int ndim, const int64_t *shape) {
    return GS_PUBLIC(reshape(view, array, ndim, shape));
}

gs_status gs_array_permuted(gs_array *view, const gs_array *array, const int *axes) {
    unsigned seen = 0;
    *view = *array;
    for (int d = 0; d < array->shape.ndim; d++) {
        int axis = axes ? axes[d] : -1 - d;
        GS_TRY(check_axis(array, &axis));
        if (seen >> axis & 1)
            return gs_fail(GS_ERROR_SHAPE, "axis %d is given twice", axis);
        seen |= 1u << axis;
        view->shape.extent[d] = array->shape.extent[axis];
        view->strides[d] = array->strides[axis];
    }
    return GS_OK;
}

static gs_status transpose(gs_array **view, const gs_array *array, const int *axes) {
    gs_array made;
    GS_TRY(start(view, array));
    GS_TRY(gs_array_permuted(&made, array, axes));
    return gs_array_publish(view, &made);
}

gs_status gs_array_transpose(gs_array **view, const gs_array *array, const int *axes) {
    return GS_PUBLIC(transpose(view, array, axes));
}

static gs_status member(gs_array **view, const gs_array *array, const char *name) {
    GS_TRY(start(view, array));
    GS_NEED(name);
    const gs_field *field = gs_type_field(array->type, name);
    if (!field)
        return gs_fail(GS_ERROR_TYPE, "%s has no field '%s'", gs_type_name(array->type), name);
    gs_array made = *array;
    made.type = (gs_type){.dtype = field->dtype};
    if (field->count && made.shape.ndim == GS_MAX_DIMS)
        return gs_fail(GS_ERROR_SHAPE, "a view of '%s' would have more than %d dimensions", name,
                       GS_MAX_DIMS);
    if (field->count) {
        made.strides[made.shape.ndim] = gs_type_size(made.type);
        made.shape.extent[made.shape.ndim++] = field->count;
    }
    return publish_at(view, &made, (int64_t)field->offset);
}

gs_status gs_array_field(gs_array **view, const gs_array *array, const char *name) {
    return GS_PUBLIC(member(view, array, name));
}
