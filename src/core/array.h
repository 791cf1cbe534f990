/* Arrays as plain values, and the arithmetic of shapes and strides: broadcasting, reshaping and
 * tests for overlap. Nothing here allocates memory or touches an array's elements. */
#ifndef GS_CORE_ARRAY_H
#define GS_CORE_ARRAY_H

#include "core/type.h"

/* No array spans more bytes than this. An empty axis counts as an extent of 1. */
#define GS_MAX_BYTES ((int64_t)1 << 60)

/* The most dimensions that a window or a stencil has. */
enum { GS_WINDOW_DIMS = 3 };

/* The largest extent, stride, origin or offset of a window or a stencil. */
#define GS_MAX_WINDOW_REACH ((int64_t)1 << 40)

typedef struct gs_shape {
    int ndim;
    int64_t extent[GS_MAX_DIMS];
} gs_shape;

/* Inside the library a gs_array is also passed around by value, as a view that owns nothing. */
struct gs_array {
    struct gs_buffer *buffer; /* NULL for memory that the call keeps alive, such as scratch */
    char *data;
    gs_type type;
    gs_shape shape;
    int64_t strides[GS_MAX_DIMS]; /* in bytes */
};

/* Fills in `shape`. Fails if there are too many dimensions, an extent is negative, or an array of
 * that shape would be larger than GS_MAX_BYTES. */
gs_status gs_shape_make(gs_shape *shape, int ndim, const int64_t *extent, int itemsize);

/* The number of elements, which is 1 for a shape with no dimensions. */
int64_t gs_shape_count(const gs_shape *shape);

/* Whether the two have the same dimensions and extents. */
bool gs_shape_equal(const gs_shape *a, const gs_shape *b);

/* Widens `shape` to the shape that it and `other` broadcast to. If they do not broadcast, returns
 * false and changes nothing. */
bool gs_shape_broadcast(gs_shape *shape, const gs_shape *other);

/* Formats a shape for a message. gs_shape_text(&shape).text is "(3, 4)", and is valid until the end
 * of the statement. */
typedef struct gs_shape_string {
    char text[24 * GS_MAX_DIMS];
} gs_shape_string;
gs_shape_string gs_shape_text(const gs_shape *shape);

/* A view of `data` as a packed array: one in C order with no gaps. */
gs_array gs_array_packed(void *data, gs_type type, const gs_shape *shape);

/* A view of the array under `shape`, which the array must broadcast to. */
gs_array gs_array_broadcast(const gs_array *array, const gs_shape *shape);

/* A view of the array that runs backwards along each dimension whose bit is set in `mask`. */
gs_array gs_array_reversed(const gs_array *array, unsigned mask);

/* Makes a view of the array under `shape`, which must have the same number of elements. Returns
 * false if no strides can express that. */
bool gs_array_reshaped(gs_array *view, const gs_array *array, const gs_shape *shape);

/* The number of elements times the size of one. */
int64_t gs_array_bytes(const gs_array *array);

/* Returns the lowest address of any element, and sets `*bytes` to the distance from there to the
 * end of the highest element. */
char *gs_array_extent(const gs_array *array, size_t *bytes);

/* Returns false only if the arrays share no byte. For unusual strides it may return true even
 * though they share none. */
bool gs_arrays_may_overlap(const gs_array *a, const gs_array *b);

/* Whether the arrays have the same shape, and each element of one occupies exactly the bytes of the
 * same element of the other. */
bool gs_arrays_coincide(const gs_array *a, const gs_array *b);

/* Whether neighbouring elements share bytes, as in a broadcast view. Such an array cannot be
 * written. */
bool gs_array_repeats(const gs_array *array);

#endif
