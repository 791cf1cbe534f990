/* Element types: the table of numeric types, the user's struct types, and the rules of
 * promotion. */
#ifndef GS_CORE_TYPE_H
#define GS_CORE_TYPE_H

#include "base/arena.h"

#include <gridstride/array.h>
#include <stdatomic.h>

enum { GS_MAX_STRUCT_BYTES = 4096, GS_MAX_ALIGNMENT = 16 };

/* The order matters: the values of each numeric kind fit in the numeric kinds after it. */
typedef enum gs_kind {
    GS_KIND_BOOL,
    GS_KIND_INTEGER,
    GS_KIND_REAL,
    GS_KIND_COMPLEX,
    GS_KIND_OTHER
} gs_kind;

typedef struct gs_dtype_info {
    const char *name, *numpy_name;
    const char *npy; /* the .npy descriptor without its byte order */
    int size, alignment;
    gs_kind kind;
    gs_dtype computed; /* the type that arithmetic is done in */
    int64_t least;     /* the smallest value of a bool or an integer */
    uint64_t most;     /* the largest */
} gs_dtype_info;

/* Indexed by dtype. Row 0 stands for a type that is not known. */
extern const gs_dtype_info gs_dtypes[GS_STRUCT + 1];

struct gs_struct {
    atomic_int references;
    gs_arena arena;
    const char *name;
    int size, alignment;
    gs_field *fields; /* sorted by offset */
    size_t field_count;
};

/* The type of an element: a number, or a particular struct. */
typedef struct gs_type {
    gs_dtype dtype;
    const gs_struct *record; /* for GS_STRUCT */
} gs_type;

/* Fails unless the dtype is valid, and `record` is set exactly when the dtype is GS_STRUCT. */
gs_status gs_type_check(gs_type type);

/* The size of one element in bytes. */
int gs_type_size(gs_type type);

/* The alignment of one element in bytes. */
int gs_type_alignment(gs_type type);

/* The name for messages: "f32", or a struct's own name. */
const char *gs_type_name(gs_type type);

/* Whether the types are the same. Two structs are if their names and layouts are. */
bool gs_type_equal(gs_type a, gs_type b);

static inline gs_kind gs_kind_of(gs_dtype dtype) {
    return gs_dtypes[dtype].kind;
}

static inline bool gs_dtype_is_number(gs_dtype dtype) {
    return dtype >= GS_BOOL && dtype < GS_STRUCT;
}

/* The type of the result of arithmetic on two numeric types. It follows C, except that it follows
 * NumPy where both are narrower than 32 bits. */
gs_dtype gs_dtype_promote(gs_dtype a, gs_dtype b);

/* The type of a complex type's real and imaginary parts. Any other type is returned unchanged. */
gs_dtype gs_dtype_part(gs_dtype dtype);

/* The unsigned integer of 1, 2, 4 or 8 bytes. */
gs_dtype gs_dtype_unsigned(int size);

/* Adds a reference, and returns `type`, which may be NULL. */
const gs_struct *gs_struct_retain(const gs_struct *type);

/* The size of a field, with all its elements if it is an array. */
static inline uint64_t gs_field_bytes(const gs_field *field) {
    return (uint64_t)gs_dtypes[field->dtype].size * (field->count ? field->count : 1);
}

/* The field of that name, or NULL. Complex types have "re" and "im". */
const gs_field *gs_type_field(gs_type type, const char *name);

#endif
