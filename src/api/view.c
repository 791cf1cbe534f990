/* Views: other ways to see an array's memory. */
#include "api/internal.h"
#include "base/integer.h"

#include <inttypes.h>

static gs_status start(gs_array **view, const gs_array *array) {
    GS_NEED(view);
    *view = NULL;
    GS_NEED(array);
    return GS_OK;
}

static gs_status check_axis(const gs_array *array, int *axis) {
    int ndim = array->shape.ndim;
    if (*axis < -ndim || *axis >= ndim)
        return gs_fail(GS_ERROR_SHAPE, "the shape %s has no axis %d",
                       gs_shape_text(&array->shape).text, *axis);
    *axis += *axis < 0 ? ndim : 0;
    return GS_OK;
}

/* An empty view keeps its address, which may be NULL. */
static gs_status publish_at(gs_array **view, gs_array *made, int64_t offset) {
    if (gs_array_count(made))
        made->data += offset;
    return gs_array_publish(view, made);
}

static int64_t clip(int64_t bound, int64_t extent, bool backward) {
    return gs_clamp(bound < 0 ? bound + extent : bound, -backward, extent - backward);
}

static gs_status slice(gs_array **view, const gs_array *array, int axis, int64_t first,
                       int64_t stop, int64_t step) {
    GS_TRY(start(view, array));
    GS_TRY(check_axis(array, &axis));
    if (step == 0)
        return gs_fail(GS_ERROR_INVALID, "the step is 0");
    int64_t extent = array->shape.extent[axis];
    step = step == GS_NONE ? 1 : gs_clamp(step, -gs_larger(extent, 1), gs_larger(extent, 1));
    bool backward = step < 0;
    first = first == GS_NONE ? (backward ? extent - 1 : 0) : clip(first, extent, backward);
    stop = stop == GS_NONE ? (backward ? -1 : extent) : clip(stop, extent, backward);
    gs_array made = *array;
    made.shape.extent[axis] =
        gs_ceil_div(gs_larger(backward ? first - stop : stop - first, 0), gs_magnitude(step));
    made.strides[axis] *= made.shape.extent[axis] > 1 ? step : 1;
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
    int open = -1;
    for (int d = 0; extents && d < ndim && d < GS_MAX_DIMS; d++) {
        open = extents[d] == -1 && open < 0 ? d : open;
        known[d] = d == open ? 1 : extents[d];
    }
    gs_shape shape;
    GS_TRY(gs_shape_make(&shape, ndim, extents ? known : NULL, gs_type_size(array->type)));
    int64_t rest = gs_shape_count(&shape);
    bool fits = open < 0 ? rest == count : rest && count % rest == 0;
    if (open >= 0)
        shape.extent[open] = fits ? count / rest : -1;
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
    made.type = (gs_type){field->dtype, NULL};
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
