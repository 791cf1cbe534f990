/* Arrays, views of them, and ways to get data in and out. */
#ifndef GRIDSTRIDE_ARRAY_H
#define GRIDSTRIDE_ARRAY_H

#include "stream.h"

#define GS_MAX_DIMS 8

/* A type, a shape and strides over memory that lives as long as any view of it. */
typedef struct gs_array gs_array;

/* Stands for the pair `ndim, shape` in C: GS_SHAPE(3, 4). A 0-d array takes `0, NULL`. */
#define GS_SHAPE(...)                                                                              \
    (int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),                               \
        ((const int64_t[]){__VA_ARGS__})

/* ---- The user's own structs as elements */

typedef struct gs_struct gs_struct;

typedef struct gs_field {
    const char *name;
    gs_dtype dtype;
    uint32_t count; /* 3 for `float pos[3]`; 0 if the member is not an array */
    uint64_t offset;
} gs_field;

/* In C: GS_FIELD(particle, mass, GS_F32). */
#define GS_FIELD(type, member, dtype)                                                              \
    { #member, dtype, 0, offsetof(type, member) }

/* Describes a struct of at most 4096 bytes, aligned to at most 16. Fields must be aligned and must
 * not overlap; members that have no field are still copied. Expressions know the type by `name`:
 * if their header defines that name it is that type, and otherwise the fields define it. */
GS_API gs_status gs_struct_create(gs_struct **type, const char *name, size_t size, size_t alignment,
                                  const gs_field *fields, size_t field_count);
GS_API void gs_struct_release(gs_struct *type);

/* The index-th field in order of offset, or NULL past the last. It lives as long as the type. */
GS_API const gs_field *gs_struct_field(const gs_struct *type, size_t index);

/* ---- Making arrays */

typedef enum gs_memory {
    GS_MEMORY_DEVICE = 0, /* the device's own; on "cpu", all three are ordinary host memory */
    GS_MEMORY_PINNED = 1, /* page-locked host memory, which GPUs reach and copy asynchronously */
    GS_MEMORY_MANAGED = 2 /* moves between the host and GPUs on demand */
} gs_memory;

typedef struct gs_array_options {
    uint32_t size;
    gs_memory memory;
    const gs_struct *type; /* required with GS_STRUCT */
} gs_array_options;

/* Allocates an uninitialised array in C order, in stream order. */
GS_API gs_status gs_array_create(gs_stream *stream, gs_array **array, gs_dtype dtype, int ndim,
                                 const int64_t *shape, const gs_array_options *options);

/* The same, filled from `host`, which may be reused as soon as the call returns. */
GS_API gs_status gs_array_from_host(gs_stream *stream, gs_array **array, const void *host,
                                    gs_dtype dtype, int ndim, const int64_t *shape,
                                    const gs_array_options *options);

typedef struct gs_wrap_options {
    uint32_t size;
    gs_memory memory;
    const gs_struct *type;        /* required with GS_STRUCT */
    const int64_t *strides;       /* in bytes; the default is C order */
    void (*release)(void *owner); /* called when the last view is gone and its work is done */
    void *owner;
} gs_wrap_options;

/* Views memory that is not ours, on the stream's device, with no copy. It must be aligned for the
 * type and stay valid while it is in use. On failure `release` is not called. */
GS_API gs_status gs_array_wrap(gs_stream *stream, gs_array **array, void *data, gs_dtype dtype,
                               int ndim, const int64_t *shape, const gs_wrap_options *options);

/* Adds and drops a reference. Memory goes back in stream order, after the work of every stream that
 * used it. Only pinned and managed memory, and a wrap with a `release`, block for that. */
GS_API gs_array *gs_array_retain(gs_array *array);
GS_API void gs_array_release(gs_array *array);

/* ---- Properties. They never change, and the pointers live as long as the array. */

GS_API gs_dtype gs_array_dtype(const gs_array *array);
GS_API const gs_struct *gs_array_struct(const gs_array *array); /* NULL unless GS_STRUCT */
GS_API size_t gs_array_itemsize(const gs_array *array);
GS_API int gs_array_ndim(const gs_array *array);
GS_API const int64_t *gs_array_shape(const gs_array *array);
GS_API const int64_t *gs_array_strides(const gs_array *array); /* in bytes */
GS_API int64_t gs_array_count(const gs_array *array);
GS_API int gs_array_is_contiguous(const gs_array *array); /* in C order */
GS_API const char *gs_array_device(const gs_array *array);
GS_API gs_memory gs_array_memory(const gs_array *array);

/* The address of the first element. Order your own use of it after the stream's work. */
GS_API void *gs_array_data(const gs_array *array);

/* ---- Views share memory with `array`, and queue no work. A negative axis counts from the end. */

/* A slice bound that is left out, as in a[::-1]. */
#define GS_NONE INT64_MIN

/* NumPy's a[start:stop:step] along one axis: negative bounds count from the end, and bounds past
 * either end are clipped. The step must not be 0. */
GS_API gs_status gs_array_slice(gs_array **view, const gs_array *array, int axis, int64_t start,
                                int64_t stop, int64_t step);

/* NumPy's a[index] along one axis, which the view no longer has. */
GS_API gs_status gs_array_index(gs_array **view, const gs_array *array, int axis, int64_t index);

/* The same elements in C order under another shape, of which one extent may be -1. It is an error,
 * never a copy, if the strides cannot express that. */
GS_API gs_status gs_array_reshape(gs_array **view, const gs_array *array, int ndim,
                                  const int64_t *shape);

/* Axis k of the view is axis axes[k] of the array; NULL reverses them all. */
GS_API gs_status gs_array_transpose(gs_array **view, const gs_array *array, const int *axes);

/* One field of every struct; an array member adds a last axis. Complex arrays have "re" and "im".
 */
GS_API gs_status gs_array_field(gs_array **view, const gs_array *array, const char *name);

/* ---- Copies between an array or view and packed host memory in C order.
 * `bytes` must be exactly the count times the item size. */

/* These block until the copy, and all that was queued before it, is done. */
GS_API gs_status gs_array_write(gs_stream *stream, gs_array *dst, const void *host, size_t bytes);
GS_API gs_status gs_array_read(gs_stream *stream, void *host, size_t bytes, const gs_array *src);

/* These only queue it, so leave `host` alone until the stream has been waited for. The driver may
 * still block unless `host` is pinned. */
GS_API gs_status gs_array_write_async(gs_stream *stream, gs_array *dst, const void *host,
                                      size_t bytes);
GS_API gs_status gs_array_read_async(gs_stream *stream, void *host, size_t bytes,
                                     const gs_array *src);

/* ---- NumPy's .npy files. Both calls block. */

/* Reads versions 1 to 3 in either byte order. A Fortran-order file gives a transposed view. */
GS_API gs_status gs_array_load(gs_stream *stream, gs_array **array, const char *path);

/* Writes in C order. A failure leaves an existing file as it was. */
GS_API gs_status gs_array_save(gs_stream *stream, const char *path, const gs_array *array);

#endif
