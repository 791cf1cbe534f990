/* An array that is subscripted takes no part in broadcasting. So if a call has no other array and
 * no destination, only its subscripts can say how far `i` runs: over all of `x` in x[i], and over
 * the rows of `M` in M[i, 1]. Each of `i0` to `i7` gets one extent in the same way. If the
 * subscripts leave any doubt the call is refused, because a wrong guess would give a wrong result
 * or read out of bounds. */
#include "api/span.h"

#include <inttypes.h>

#define ADVICE "give a destination, or pass one more array of the wanted shape"

/* The shape that a subscript selects from: the whole array's, or that of one axis. */
static gs_shape range_of(const gs_element *element, const gs_subscript *subscript) {
    const gs_shape *shape = &element->arrays[subscript->array - element->variables].shape;
    if (subscript->axis == GS_FLAT_INDEX)
        return *shape;
    return (gs_shape){.ndim = 1, .extent = {shape->extent[subscript->axis]}};
}

static int64_t length_of(const gs_element *element, const gs_subscript *subscript) {
    gs_shape range = range_of(element, subscript);
    return gs_shape_count(&range);
}

/* Finds the first subscript that consists of `index` alone, if there is one. Fails unless all such
 * subscripts select from the same number of elements. */
static gs_status find_range(const gs_element *element, const gs_variable *index,
                            const gs_subscript **first) {
    *first = NULL;
    for (const gs_subscript *each = element->translation.subscripts; each; each = each->next) {
        if (each->index != index || each->offset)
            continue;
        if (!*first)
            *first = each;
        if (length_of(element, each) != length_of(element, *first))
            return gs_fail(GS_ERROR_SHAPE,
                           "%s runs over %" PRId64 " elements of %s, but over %" PRId64
                           " of %s; " ADVICE,
                           index->name, length_of(element, *first), (*first)->array->name,
                           length_of(element, each), each->array->name);
    }
    return GS_OK;
}

static gs_status fail_unknown(const char *index) {
    return gs_fail(GS_ERROR_SHAPE,
                   "nothing says how far %s runs, because every array is subscripted and no "
                   "subscript is just %s; " ADVICE,
                   index, index);
}

/* Refuses a subscript such as x[i + 1] when `i` runs over all of `x`. Unless the code has a
 * condition that might prevent the access, it is certain to go out of bounds. */
static gs_status check_offsets(const gs_element *element) {
    const gs_shape *shape = &element->shape;
    if (gs_code_branches(element->code) || !gs_shape_count(shape))
        return GS_OK;
    for (const gs_subscript *each = element->translation.subscripts; each; each = each->next) {
        int axis = gs_index_axis(each->index);
        int64_t count = axis == GS_FLAT_INDEX ? gs_shape_count(shape) : shape->extent[axis];
        if (each->offset < 0 || each->offset > length_of(element, each) - count)
            return gs_fail(
                GS_ERROR_SHAPE,
                "%s runs over %" PRId64 " elements, so the index %s%+" PRId64
                " goes outside %s; test the index with ?:, pass shifted views, or use a stencil",
                each->index->name, count, each->index->name, each->offset, each->array->name);
    }
    return GS_OK;
}

gs_status gs_element_span(gs_element *element) {
    const gs_subscript *flat = NULL;                 /* the subscript that gives the range of `i` */
    const gs_subscript *along[GS_MAX_DIMS] = {NULL}; /* and those for `i0` to `i7` */
    bool uses_flat = false;
    int ndim = 0;
    for (int k = (int)element->arg_count; k < element->translation.variable_count; k++) {
        const gs_variable *index = &element->variables[k];
        int axis = gs_index_axis(index);
        if (!index->used)
            continue;
        GS_TRY(find_range(element, index, axis == GS_FLAT_INDEX ? &flat : &along[axis]));
        uses_flat |= axis == GS_FLAT_INDEX;
        ndim = axis + 1;
    }

    gs_shape shape = {.ndim = ndim};
    int unknown = 0; /* becomes the first axis whose extent no subscript gives */
    while (unknown < ndim && along[unknown]) {
        shape.extent[unknown] = length_of(element, along[unknown]);
        unknown++;
    }
    /* In "M[i] * i1", the array that `i` runs over gives the extents of all the axes. */
    if (flat && (ndim == 0 || unknown < ndim))
        shape = range_of(element, flat);
    else if (unknown < ndim)
        return fail_unknown(gs_index_name(unknown));
    else if (uses_flat && ndim == 0)
        return fail_unknown("i");
    if (shape.ndim < ndim)
        return fail_unknown(gs_index_name(ndim - 1));
    GS_TRY(gs_shape_make(&element->shape, shape.ndim, shape.extent, 1));

    /* Every subscript that gave a range must agree with the final shape. */
    for (int axis = GS_FLAT_INDEX; axis < ndim; axis++) {
        const gs_subscript *each = axis == GS_FLAT_INDEX ? flat : along[axis];
        int64_t count = axis == GS_FLAT_INDEX ? gs_shape_count(&shape) : shape.extent[axis];
        if (each && length_of(element, each) != count)
            return gs_fail(GS_ERROR_SHAPE,
                           "the indices run over the shape %s, but %s subscripts %" PRId64
                           " elements of %s; " ADVICE,
                           gs_shape_text(&shape).text, each->index->name, length_of(element, each),
                           each->array->name);
    }
    return check_offsets(element);
}
