/* Arrays, views of them, and ways to get data in and out. */
#ifndef GRIDSTRIDE_ARRAY_H
#define GRIDSTRIDE_ARRAY_H

#include "stream.h"

#define GS_MAX_DIMS 8

/* An array is an element type, a shape and strides over some memory. The handle is
 * reference-counted, and the memory lives as long as any view of it. */
typedef struct gs_array gs_array;

/* Expands to the two parameters `ndim, shape`, in C only: GS_SHAPE(3, 4). For a 0-d array, pass `0,
 * NULL` instead. */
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

/* Initialises the gs_field of a member that is not an array: GS_FIELD(particle, mass, GS_F32). */
#define GS_FIELD(type, member, dtype)                                                              \
    { #member, dtype, 0, offsetof(type, member) }

/* Describes a struct of 1 to 4096 bytes, aligned to at most 16, so that arrays can hold it. The
 * name and fields are copied, and `*type` is yours to release. Members that are not listed as
 * fields are still copied with the struct.
 *
 * Expressions know the type by `name`. If their header defines that name, they use the header's
 * definition; otherwise the fields define the type.
 *
 * Fails with GS_ERROR_TYPE if a field is not a number. Fails with GS_ERROR_INVALID if fields are
 * misaligned, overlap, share a name or end past the struct. */
GS_API gs_status gs_struct_create(gs_struct **type, const char *name, size_t size, size_t alignment,
                                  const gs_field *fields, size_t field_count);

/* Drops your reference to the type, which may be NULL. Arrays of the type keep it alive. */
GS_API void gs_struct_release(gs_struct *type);

/* Returns field number `index`, in order of offset, or NULL past the last one. The field lives as
 * long as the type. */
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

/* Allocates an uninitialised array in C order. The allocation is ordered with the stream's other
 * work. `*array` is yours to release. An extent may be 0, and then no memory is allocated. Fails
 * with GS_ERROR_SHAPE for a negative extent, more than GS_MAX_DIMS dimensions or more than 2^60
 * bytes, and with GS_ERROR_TYPE for a bad type. */
GS_API gs_status gs_array_create(gs_stream *stream, gs_array **array, gs_dtype dtype, int ndim,
                                 const int64_t *shape, const gs_array_options *options);

/* Allocates an array as gs_array_create does, with the same errors, and fills it from `host`, which
 * is packed in C order. Blocks until the copy is done, so `host` may be reused at once. `host` may
 * be NULL if the array is empty. `*array` is yours to release. */
GS_API gs_status gs_array_from_host(gs_stream *stream, gs_array **array, const void *host,
                                    gs_dtype dtype, int ndim, const int64_t *shape,
                                    const gs_array_options *options);

typedef struct gs_wrap_options {
    uint32_t size;
    gs_memory memory;
    const gs_struct *type;        /* required with GS_STRUCT */
    const int64_t *strides;       /* in bytes; the default is C order */
    void (*release)(void *owner); /* called when the last view is gone and its work is done */
    void *owner;                  /* passed to `release` */
} gs_wrap_options;

/* Makes an array over memory that you allocated on the stream's device, without copying or
 * blocking. `*array` is yours to release. The memory stays yours, and must stay valid while the
 * array is in use; `options.release` tells you when that ends. `data` may be NULL if the array is
 * empty.
 *
 * Fails with GS_ERROR_INVALID if `data` or a stride is not aligned for the type, and as
 * gs_array_create does for a bad shape or type. After a failure, `release` is not called. */
GS_API gs_status gs_array_wrap(gs_stream *stream, gs_array **array, void *data, gs_dtype dtype,
                               int ndim, const int64_t *shape, const gs_wrap_options *options);

/* Adds a reference, which you must release, and returns `array`. It may be NULL. */
GS_API gs_array *gs_array_retain(gs_array *array);

/* Drops a reference. `array` may be NULL. When the last view of the memory is gone, the memory is
 * freed after the queued work of every stream that used it. The call blocks for that work only if
 * the memory is pinned or managed, or was wrapped with a `release` function. */
GS_API void gs_array_release(gs_array *array);

/* ---- Properties. They never change, and reading one neither blocks nor fails. */

/* Returns the type of the elements, or 0 if `array` is NULL. */
GS_API gs_dtype gs_array_dtype(const gs_array *array);

/* Returns the elements' struct type, which lives as long as the array. Returns NULL if the dtype is
 * not GS_STRUCT or `array` is NULL. */
GS_API const gs_struct *gs_array_struct(const gs_array *array);

/* Returns the size of one element in bytes, or 0 if `array` is NULL. */
GS_API size_t gs_array_itemsize(const gs_array *array);

/* Returns the number of dimensions, or 0 if `array` is NULL. */
GS_API int gs_array_ndim(const gs_array *array);

/* Returns the extent of each dimension, or NULL if `array` is NULL. The list lives as long as the
 * array. */
GS_API const int64_t *gs_array_shape(const gs_array *array);

/* Returns the stride of each dimension in bytes, or NULL if `array` is NULL. The list lives as long
 * as the array. */
GS_API const int64_t *gs_array_strides(const gs_array *array);

/* Returns the number of elements: 1 for a 0-d array, and 0 if `array` is NULL. */
GS_API int64_t gs_array_count(const gs_array *array);

/* Returns 1 if the elements lie in C order with no gaps, or if there are none. Returns 0 otherwise,
 * and if `array` is NULL. */
GS_API int gs_array_is_contiguous(const gs_array *array);

/* Returns the full name of the array's device, such as "cuda:0", or NULL if `array` is NULL. The
 * name lives as long as the process. */
GS_API const char *gs_array_device(const gs_array *array);

/* Returns the kind of memory that the array is in, or GS_MEMORY_DEVICE if `array` is NULL. */
GS_API gs_memory gs_array_memory(const gs_array *array);

/* Returns the address of the first element. It may be NULL if the array is empty, and is NULL if
 * `array` is. The call does not wait, so order your own use of the memory after the stream's
 * work. */
GS_API void *gs_array_data(const gs_array *array);

/* ---- Views */

/* A slice bound that is left out, as in a[::-1]. */
#define GS_NONE INT64_MIN

/* Makes the view that NumPy writes as a[start:stop:step], along one axis. A negative axis or bound
 * counts from the end, and a bound past either end is clipped, so the view may be empty. `*view`
 * shares memory with `array` and is yours to release; no work is queued. Fails with GS_ERROR_SHAPE
 * if there is no such axis, and with GS_ERROR_INVALID if `step` is 0. */
GS_API gs_status gs_array_slice(gs_array **view, const gs_array *array, int axis, int64_t start,
                                int64_t stop, int64_t step);

/* Makes the view that NumPy writes as a[index], along one axis, which the view then lacks. A
 * negative axis or index counts from the end. `*view` shares memory with `array` and is yours to
 * release; no work is queued. Fails with GS_ERROR_SHAPE if the axis or the index is out of
 * range. */
GS_API gs_status gs_array_index(gs_array **view, const gs_array *array, int axis, int64_t index);

/* Makes a view of the same elements, in C order, under another shape. One extent may be -1, and is
 * then inferred. `*view` shares memory with `array` and is yours to release; no work is queued.
 * Fails with GS_ERROR_SHAPE if the numbers of elements differ, or if no strides can express the new
 * shape: it never copies. */
GS_API gs_status gs_array_reshape(gs_array **view, const gs_array *array, int ndim,
                                  const int64_t *shape);

/* Makes a view whose axis k is axis axes[k] of `array`. A negative axis counts from the end, and if
 * `axes` is NULL the axes are reversed. `*view` shares memory with `array` and is yours to release;
 * no work is queued. Fails with GS_ERROR_SHAPE if an axis is out of range or repeated. */
GS_API gs_status gs_array_transpose(gs_array **view, const gs_array *array, const int *axes);

/* Makes a view of one field of every struct in `array`. A field that is an array adds a last axis.
 * Complex numbers have the fields "re" and "im". `*view` shares memory with `array` and is yours to
 * release; no work is queued. Fails with GS_ERROR_TYPE if there is no such field, and with
 * GS_ERROR_SHAPE if the view would have too many dimensions. */
GS_API gs_status gs_array_field(gs_array **view, const gs_array *array, const char *name);

/* ---- Copies between any array or view and host memory that is packed in C order */

/* Copies `host` into `dst`, and blocks until the copy and all earlier work on the stream are done.
 * `host` may be NULL if `dst` is empty. Fails with GS_ERROR_SHAPE unless `bytes` is exactly the
 * count times the item size, and with GS_ERROR_INVALID while the stream records a plan. */
GS_API gs_status gs_array_write(gs_stream *stream, gs_array *dst, const void *host, size_t bytes);

/* Copies `src` into `host`, and blocks until the copy and all earlier work on the stream are done.
 * `host` may be NULL if `src` is empty. Fails with GS_ERROR_SHAPE unless `bytes` is exactly the
 * count times the item size, and with GS_ERROR_INVALID while the stream records a plan. */
GS_API gs_status gs_array_read(gs_stream *stream, void *host, size_t bytes, const gs_array *src);

/* Queues a copy of `host` into `dst`. Do not change or free `host` until you have waited for the
 * stream. The driver may still block unless `host` is pinned. `host` may be NULL if `dst` is empty.
 * Fails with GS_ERROR_SHAPE unless `bytes` is exactly the count times the item size. */
GS_API gs_status gs_array_write_async(gs_stream *stream, gs_array *dst, const void *host,
                                      size_t bytes);

/* Queues a copy of `src` into `host`. Do not use or free `host` until you have waited for the
 * stream. The driver may still block unless `host` is pinned. `host` may be NULL if `src` is empty.
 * Fails with GS_ERROR_SHAPE unless `bytes` is exactly the count times the item size. */
GS_API gs_status gs_array_read_async(gs_stream *stream, void *host, size_t bytes,
                                     const gs_array *src);

/* ---- NumPy's .npy files */

/* Reads a .npy file of version 1, 2 or 3, in either byte order, into a new array, and blocks until
 * it is there. `*array` is yours to release. A file in Fortran order gives a transposed view. Fails
 * with GS_ERROR_IO if the file cannot be read, with GS_ERROR_FORMAT if it is damaged or has an
 * unsupported type, and with GS_ERROR_INVALID while the stream records a plan. */
GS_API gs_status gs_array_load(gs_stream *stream, gs_array **array, const char *path);

/* Writes `array`, which may be empty, to a .npy file in C order, and blocks until it is written.
 * Fails with GS_ERROR_IO if the file cannot be written, and with GS_ERROR_INVALID while the stream
 * records a plan. A failure leaves an existing file as it was. */
GS_API gs_status gs_array_save(gs_stream *stream, const char *path, const gs_array *array);

#endif
