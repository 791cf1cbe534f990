/* Statuses, element types and the conventions for options. */
#ifndef GRIDSTRIDE_BASE_H
#define GRIDSTRIDE_BASE_H

#include <stddef.h>
#include <stdint.h>

#define GS_VERSION "0.1.0"

#ifdef __cplusplus
#define GS_API extern "C" __attribute__((visibility("default")))
#else
#define GS_API __attribute__((visibility("default")))
#endif

typedef enum gs_status {
    GS_OK = 0,
    GS_ERROR_INVALID = 1,     /* a bad argument, or one past a documented limit */
    GS_ERROR_SHAPE = 2,       /* shapes or sizes that do not fit together */
    GS_ERROR_TYPE = 3,        /* types that do not fit together */
    GS_ERROR_COMPILE = 4,     /* the user's code is wrong; the message has the compiler's log */
    GS_ERROR_MEMORY = 5,      /* no memory left, on the host or the device */
    GS_ERROR_IO = 6,          /* a file cannot be read or written */
    GS_ERROR_FORMAT = 7,      /* a file is damaged, or in a format that is not supported */
    GS_ERROR_UNAVAILABLE = 8, /* no such device, driver or compiler here */
    GS_ERROR_UNSUPPORTED = 9, /* this device cannot do that */
    GS_ERROR_DEVICE = 10      /* the driver or a kernel failed */
} gs_status;

typedef enum gs_dtype {
    GS_BOOL = 1, /* one byte, 0 or 1 */
    GS_I8 = 2,
    GS_I16 = 3,
    GS_I32 = 4,
    GS_I64 = 5,
    GS_U8 = 6,
    GS_U16 = 7,
    GS_U32 = 8,
    GS_U64 = 9,
    GS_F16 = 10,
    GS_BF16 = 11,
    GS_F32 = 12,
    GS_F64 = 13,
    GS_C64 = 14,   /* float _Complex */
    GS_C128 = 15,  /* double _Complex */
    GS_STRUCT = 16 /* described by a gs_struct */
} gs_dtype;

/* An option struct begins with its own size, and zero is the default of every other field. Passing
 * NULL for the whole struct takes all the defaults. This macro, in C only, makes a pointer to a
 * filled struct: GS_OPTIONS(gs_reduce_options, .axes = GS_AXIS(0)). */
#define GS_OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})

/* Returns the version of the library in use, in the form of GS_VERSION. The string is static. */
GS_API const char *gs_version(void);

/* Returns a message that says why this thread's latest failed call failed. The library owns the
 * string, which is valid until this thread's next call into the library. */
GS_API const char *gs_last_error(void);

/* Returns the name of a status, such as "GS_ERROR_SHAPE". The string is static, and is never
 * NULL. */
GS_API const char *gs_status_name(gs_status status);

/* Returns the name of a type, such as "bool", "i32", "f32" or "c64". The string is static. Returns
 * NULL for a number that is not a gs_dtype. */
GS_API const char *gs_dtype_name(gs_dtype dtype);

/* Returns the size of one element in bytes. Returns 0 for GS_STRUCT, and for a number that is not a
 * gs_dtype. */
GS_API size_t gs_dtype_size(gs_dtype dtype);

/* Finds a type by our name for it or by NumPy's: "f32" or "float32". Fails with GS_ERROR_TYPE if no
 * numeric type has that name. */
GS_API gs_status gs_dtype_parse(gs_dtype *dtype, const char *name);

#endif
