/* Arrays as values, and the arithmetic of shapes and strides. */
#ifndef GS_CORE_ARRAY_H
#define GS_CORE_ARRAY_H

#include "core/type.h"

/* No array, counting an empty axis as 1, spans more bytes than this. */
#define GS_MAX_BYTES ((int64_t)1 << 60)

typedef struct gs_shape {
    int ndim;
    int64_t extent[GS_MAX_DIMS];
} gs_shape;

/* Inside the library a gs_array is also passed around by value, as a view that owns nothing. */
struct gs_array {
    struct gs_buffer *buffer; /* NULL for memory that the call itself looks after */
    char *data;
    gs_type type;
    gs_shape shape;
    int64_t strides[GS_MAX_DIMS];
};

/* Checks the rank, the signs and the size. */
gs_status gs_shape_make(gs_shape *shape, int ndim, const int64_t *extent, int itemsize);
int64_t gs_shape_count(const gs_shape *shape);
bool gs_shape_equal(const gs_shape *a, const gs_shape *b);

/* Widens `shape` to what it and `other` broadcast to. False, with no change, if they do not. */
bool gs_shape_broadcast(gs_shape *shape, const gs_shape *other);

/* For messages: gs_shape_text(&shape).text is "(3, 4)" until the end of the statement. */
typedef struct gs_shape_string {
    char text[24 * GS_MAX_DIMS];
} gs_shape_string;
gs_shape_string gs_shape_text(const gs_shape *shape);

/* `data` seen as a packed array in C order. */
gs_array gs_array_packed(void *data, gs_type type, const gs_shape *shape);

/* The array under a shape that it broadcasts to. */
gs_array gs_array_broadcast(const gs_array *array, const gs_shape *shape);

/* The array, backwards along the dimensions in the mask. */
gs_array gs_array_reversed(const gs_array *array, unsigned mask);

/* False if the strides cannot express the new shape, which must have the same count. */
bool gs_array_reshaped(gs_array *view, const gs_array *array, const gs_shape *shape);

int64_t gs_array_bytes(const gs_array *array);

/* The lowest byte of any element, and how many there are from it to the highest. */
char *gs_array_extent(const gs_array *array, size_t *bytes);

/* False means that no byte is shared. True may be a false alarm for unusual strides. */
bool gs_arrays_may_overlap(const gs_array *a, const gs_array *b);

/* Whether each element of one lies exactly on the same element of the other, of the same shape. */
bool gs_arrays_coincide(const gs_array *a, const gs_array *b);

/* Whether one element stands at several indices, so that the array cannot be written. */
bool gs_array_repeats(const gs_array *array);

#endif
