/* The table of element types, and the rules for comparing and promoting them. */
#include "core/type.h"

#include <string.h>

const gs_dtype_info gs_dtypes[GS_STRUCT + 1] = {
    /* name, numpy_name, npy, size, alignment, kind, computed, least, most */
    [0] = {"unknown", "", "", 0, 1, GS_KIND_OTHER, 0, 0, 0},
    [GS_BOOL] = {"bool", "bool", "b1", 1, 1, GS_KIND_BOOL, GS_I32, 0, 1},
    [GS_I8] = {"i8", "int8", "i1", 1, 1, GS_KIND_INTEGER, GS_I32, INT8_MIN, INT8_MAX},
    [GS_I16] = {"i16", "int16", "i2", 2, 2, GS_KIND_INTEGER, GS_I32, INT16_MIN, INT16_MAX},
    [GS_I32] = {"i32", "int32", "i4", 4, 4, GS_KIND_INTEGER, GS_I32, INT32_MIN, INT32_MAX},
    [GS_I64] = {"i64", "int64", "i8", 8, 8, GS_KIND_INTEGER, GS_I64, INT64_MIN, INT64_MAX},
    [GS_U8] = {"u8", "uint8", "u1", 1, 1, GS_KIND_INTEGER, GS_I32, 0, UINT8_MAX},
    [GS_U16] = {"u16", "uint16", "u2", 2, 2, GS_KIND_INTEGER, GS_I32, 0, UINT16_MAX},
    [GS_U32] = {"u32", "uint32", "u4", 4, 4, GS_KIND_INTEGER, GS_U32, 0, UINT32_MAX},
    [GS_U64] = {"u64", "uint64", "u8", 8, 8, GS_KIND_INTEGER, GS_U64, 0, UINT64_MAX},
    [GS_F16] = {"f16", "float16", "f2", 2, 2, GS_KIND_REAL, GS_F32, 0, 0},
    [GS_BF16] = {"bf16", "bfloat16", "V2", 2, 2, GS_KIND_REAL, GS_F32, 0, 0},
    [GS_F32] = {"f32", "float32", "f4", 4, 4, GS_KIND_REAL, GS_F32, 0, 0},
    [GS_F64] = {"f64", "float64", "f8", 8, 8, GS_KIND_REAL, GS_F64, 0, 0},
    [GS_C64] = {"c64", "complex64", "c8", 8, 4, GS_KIND_COMPLEX, GS_C64, 0, 0},
    [GS_C128] = {"c128", "complex128", "c16", 16, 8, GS_KIND_COMPLEX, GS_C128, 0, 0},
    [GS_STRUCT] = {"struct", "", "", 0, 1, GS_KIND_OTHER, GS_STRUCT, 0, 0},
};

const char *gs_dtype_name(gs_dtype dtype) {
    return dtype >= GS_BOOL && dtype <= GS_STRUCT ? gs_dtypes[dtype].name : NULL;
}

size_t gs_dtype_size(gs_dtype dtype) {
    return gs_dtype_is_number(dtype) ? (size_t)gs_dtypes[dtype].size : 0;
}

static gs_status parse(gs_dtype *dtype, const char *name) {
    GS_NEED(dtype);
    GS_NEED(name);
    for (gs_dtype each = GS_BOOL; each < GS_STRUCT; each++) {
        if (!strcmp(name, gs_dtypes[each].name) || !strcmp(name, gs_dtypes[each].numpy_name)) {
            *dtype = each;
            return GS_OK;
        }
    }
    return gs_fail(GS_ERROR_TYPE,
                   "'%s' is not one of bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, c64, c128",
                   name);
}

gs_status gs_dtype_parse(gs_dtype *dtype, const char *name) {
    return GS_PUBLIC(parse(dtype, name));
}

gs_status gs_type_check(gs_type type) {
    if (!gs_dtype_name(type.dtype))
        return gs_fail(GS_ERROR_TYPE, "%d is not a gs_dtype", (int)type.dtype);
    if ((type.dtype == GS_STRUCT) != (type.record != NULL))
        return gs_fail(GS_ERROR_TYPE, "GS_STRUCT and a gs_struct type must be given together");
    return GS_OK;
}

int gs_type_size(gs_type type) {
    return type.record ? type.record->size : gs_dtypes[type.dtype].size;
}

int gs_type_alignment(gs_type type) {
    return type.record ? type.record->alignment : gs_dtypes[type.dtype].alignment;
}

const char *gs_type_name(gs_type type) {
    return type.record ? type.record->name : gs_dtypes[type.dtype].name;
}

bool gs_type_equal(gs_type a, gs_type b) {
    const gs_struct *x = a.record;
    const gs_struct *y = b.record;
    if (!x || !y || x == y)
        return a.dtype == b.dtype;
    if (strcmp(x->name, y->name) != 0 || x->size != y->size || x->alignment != y->alignment ||
        x->field_count != y->field_count)
        return false;
    for (size_t k = 0; k < x->field_count; k++) {
        const gs_field *f = &x->fields[k];
        const gs_field *g = &y->fields[k];
        if (strcmp(f->name, g->name) != 0 || f->dtype != g->dtype || f->count != g->count ||
            f->offset != g->offset)
            return false;
    }
    return true;
}

/* `narrow` is no wider than `wide`. */
static gs_dtype promote_integers(gs_dtype narrow, gs_dtype wide) {
    const gs_dtype_info *a = &gs_dtypes[narrow];
    const gs_dtype_info *b = &gs_dtypes[wide];
    /* C's rule: the wider type wins, and at equal widths the unsigned one. */
    if (b->size >= 4)
        return a->size == b->size && a->least == 0 ? narrow : wide;
    /* NumPy's rule: the smallest type that holds the values of both. */
    if (a->least >= b->least && a->most <= b->most)
        return wide;
    return b->size == 1 ? GS_I16 : GS_I32;
}

gs_dtype gs_dtype_promote(gs_dtype a, gs_dtype b) {
    /* Put the higher kind, or within one kind the wider type, in `b`. */
    if (gs_kind_of(a) > gs_kind_of(b) ||
        (gs_kind_of(a) == gs_kind_of(b) && gs_dtypes[a].size > gs_dtypes[b].size)) {
        gs_dtype lower = b;
        b = a;
        a = lower;
    }
    if (a == b || a == GS_BOOL)
        return b;
    if (gs_kind_of(b) == GS_KIND_INTEGER)
        return promote_integers(a, b);
    if (gs_kind_of(b) == GS_KIND_COMPLEX)
        return a == GS_F64 ? GS_C128 : b;
    /* A 16-bit float holds every 8-bit integer. With anything else it becomes f32. */
    return gs_dtypes[a].size == 1 ? b : gs_dtypes[b].computed;
}

gs_dtype gs_dtype_part(gs_dtype dtype) {
    switch (dtype) {
    case GS_C64: return GS_F32;
    case GS_C128: return GS_F64;
    default: return dtype;
    }
}

gs_dtype gs_dtype_unsigned(int size) {
    switch (size) {
    case 1: return GS_U8;
    case 2: return GS_U16;
    case 4: return GS_U32;
    default: return GS_U64;
    }
}

const gs_field *gs_type_field(gs_type type, const char *name) {
    static const gs_field c64_parts[] = {{.name = "re", .dtype = GS_F32},
                                         {.name = "im", .dtype = GS_F32, .offset = sizeof(float)}};
    static const gs_field c128_parts[] = {
        {.name = "re", .dtype = GS_F64}, {.name = "im", .dtype = GS_F64, .offset = sizeof(double)}};
    const gs_field *fields = NULL;
    size_t count = 0;
    if (type.record) {
        fields = type.record->fields;
        count = type.record->field_count;
    } else if (gs_kind_of(type.dtype) == GS_KIND_COMPLEX) {
        fields = type.dtype == GS_C128 ? c128_parts : c64_parts;
        count = GS_LENGTH(c64_parts);
    }
    for (size_t k = 0; k < count; k++)
        if (strcmp(fields[k].name, name) == 0)
            return &fields[k];
    return NULL;
}
