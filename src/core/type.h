/* The table of element types, and struct types. */
#ifndef GS_CORE_TYPE_H
#define GS_CORE_TYPE_H

#include "base/arena.h"

#include <gridstride/array.h>
#include <stdatomic.h>

enum { GS_MAX_STRUCT_BYTES = 4096, GS_MAX_ALIGNMENT = 16 };

/* In order: each kind's values fit in the kinds after it. */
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
    int64_t least;     /* of integers */
    uint64_t most;
} gs_dtype_info;

/* Indexed by dtype. Row 0 stands for a type that is not known. */
extern const gs_dtype_info gs_dtypes[GS_STRUCT + 1];

struct gs_struct {
    atomic_int references;
    gs_arena arena;
    const char *name;
    int size, alignment;
    gs_field *fields; /* by offset */
    size_t field_count;
};

typedef struct gs_type {
    gs_dtype dtype;
    const gs_struct *record; /* for GS_STRUCT */
} gs_type;

gs_status gs_type_check(gs_type type);
int gs_type_size(gs_type type);
int gs_type_alignment(gs_type type);
const char *gs_type_name(gs_type type);
bool gs_type_equal(gs_type a, gs_type b);

static inline gs_kind gs_kind_of(gs_dtype dtype) {
    return gs_dtypes[dtype].kind;
}

static inline bool gs_dtype_is_number(gs_dtype dtype) {
    return dtype >= GS_BOOL && dtype < GS_STRUCT;
}

/* The type of a result of two numbers: C's, but NumPy's where both are narrower than 32 bits. */
gs_dtype gs_dtype_promote(gs_dtype a, gs_dtype b);

/* The type of a complex type's parts; any other type as it is. */
gs_dtype gs_dtype_part(gs_dtype dtype);

/* The unsigned integer of 1, 2, 4 or 8 bytes. */
gs_dtype gs_dtype_unsigned(int size);

const gs_struct *gs_struct_retain(const gs_struct *type);

/* The field of that name, or NULL. Complex types have "re" and "im". */
const gs_field *gs_type_field(gs_type type, const char *name);

#endif
