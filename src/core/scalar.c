/* Makes arguments, and converts scalar arguments to the types that a prepared call needs. */
#include "core/scalar.h"

#include "common/types.h"

#include <inttypes.h>

gs_arg gs_arg_array(const char *name, const gs_array *array) {
    return (gs_arg){.name = name, .kind = GS_ARG_ARRAY, .pointer = array};
}

gs_arg gs_arg_int(const char *name, int64_t value) {
    return (gs_arg){.name = name, .kind = GS_ARG_INT, .integer = value};
}

gs_arg gs_arg_real(const char *name, double value) {
    return (gs_arg){.name = name, .kind = GS_ARG_REAL, .real = value};
}

gs_arg gs_arg_complex(const char *name, double real, double imag) {
    return (gs_arg){.name = name, .kind = GS_ARG_COMPLEX, .real = real, .imag = imag};
}

gs_arg gs_arg_scalar(const char *name, gs_dtype dtype, const void *value) {
    return (gs_arg){.name = name, .kind = GS_ARG_SCALAR, .dtype = dtype, .pointer = value};
}

gs_arg gs_arg_struct(const char *name, const gs_struct *type, const void *value) {
    return (gs_arg){
        .name = name, .kind = GS_ARG_STRUCT, .dtype = GS_STRUCT, .pointer = value, .type = type};
}

gs_arg gs_arg_bytes(const char *name, const void *value, size_t bytes) {
    return (gs_arg){.name = name, .kind = GS_ARG_BYTES, .pointer = value, .bytes = bytes};
}

gs_arg gs_arg_in(const void *host, size_t bytes) {
    return (gs_arg){.kind = GS_ARG_HOST_IN, .pointer = host, .bytes = bytes};
}

gs_arg gs_arg_out(void *host, size_t bytes) {
    return (gs_arg){.kind = GS_ARG_HOST_OUT, .pointer = host, .bytes = bytes};
}

gs_arg gs_arg_inout(void *host, size_t bytes) {
    return (gs_arg){.kind = GS_ARG_HOST_INOUT, .pointer = host, .bytes = bytes};
}

bool gs_arg_is_weak(const gs_arg *arg) {
    return arg->kind == GS_ARG_INT || arg->kind == GS_ARG_REAL || arg->kind == GS_ARG_COMPLEX;
}

gs_status gs_arg_type(const gs_arg *arg, gs_type *type) {
    switch (arg->kind) {
    case GS_ARG_INT: *type = (gs_type){.dtype = GS_I64}; return GS_OK;
    case GS_ARG_REAL: *type = (gs_type){.dtype = GS_F64}; return GS_OK;
    case GS_ARG_COMPLEX: *type = (gs_type){.dtype = GS_C128}; return GS_OK;
    case GS_ARG_SCALAR:
    case GS_ARG_STRUCT:
        *type = (gs_type){.dtype = arg->dtype, .record = arg->type};
        if (!arg->pointer)
            return gs_fail(GS_ERROR_INVALID, "a scalar's value is NULL");
        return gs_type_check(*type);
    default:
        return gs_fail(GS_ERROR_TYPE, "a number or a struct is needed, not an argument of kind %d",
                       (int)arg->kind);
    }
}

static gs_status store_integer(const gs_slot *slot, int64_t value, char *out) {
    if (value < slot->least || (value > 0 && (uint64_t)value > slot->most))
        return gs_fail(GS_ERROR_TYPE,
                       "%s is %" PRId64 ", which does not fit the %s that it is used as",
                       slot->what, value, gs_dtypes[slot->bounded_by].name);
    memcpy(out, &value, sizeof value); /* little-endian, so a narrower slot takes the low bytes */
    return GS_OK;
}

static void store_floating(gs_dtype dtype, double re, double im, char *out) {
    if (dtype == GS_F16)
        *(gs_f16 *)out = gs_f16_from_f64(re);
    else if (dtype == GS_BF16)
        *(gs_bf16 *)out = gs_bf16_from_f64(re);
    else if (gs_dtype_part(dtype) == GS_F32)
        *(gs_c64 *)out = gs_c64_make((float)re, (float)im);
    else
        *(gs_c128 *)out = gs_c128_make(re, im);
}

/* A scalar with a type of its own is never converted, and must match the slot exactly. A weak
 * scalar converts to any slot of its own kind or a higher one. */
gs_status gs_slot_store(const gs_slot *slot, const gs_arg *arg, bool commit) {
    _Alignas(16) char converted[16];
    const void *bytes = converted;
    gs_type type = {0};
    if (arg->kind != GS_ARG_BYTES)
        GS_TRY(gs_arg_type(arg, &type));
    gs_kind from = gs_kind_of(type.dtype);
    gs_kind to = gs_kind_of(slot->type.dtype);
    if (!gs_arg_is_weak(arg)) {
        uint64_t size = type.dtype ? (uint64_t)gs_type_size(type) : arg->bytes;
        if (size != (uint64_t)slot->size)
            return gs_fail(GS_ERROR_TYPE, "%s takes %d bytes, but %" PRIu64 " were given",
                           slot->what, slot->size, size);
        bytes = arg->pointer;
        if (!bytes)
            return gs_fail(GS_ERROR_INVALID, "the value of %s is NULL", slot->what);
        if (type.dtype && slot->type.dtype && !gs_type_equal(type, slot->type))
            return gs_fail(GS_ERROR_TYPE, "%s is %s, but was given %s", slot->what,
                           gs_type_name(slot->type), gs_type_name(type));
    } else if (from == GS_KIND_INTEGER && to <= GS_KIND_INTEGER) {
        GS_TRY(store_integer(slot, arg->integer, converted));
    } else if (from <= to && to != GS_KIND_OTHER) {
        double re = from == GS_KIND_INTEGER ? (double)arg->integer : arg->real;
        double im = from == GS_KIND_COMPLEX ? arg->imag : 0;
        store_floating(slot->type.dtype, re, im, converted);
    } else {
        static const char *const nouns[] = {[GS_KIND_BOOL] = "a bool",
                                            [GS_KIND_INTEGER] = "an integer",
                                            [GS_KIND_REAL] = "a real number",
                                            [GS_KIND_COMPLEX] = "a complex number",
                                            [GS_KIND_OTHER] = "a struct"};
        return gs_fail(GS_ERROR_TYPE, "%s takes %s, but was given %s", slot->what, nouns[to],
                       nouns[from]);
    }
    if (commit)
        memcpy(slot->address, bytes, (size_t)slot->size);
    return GS_OK;
}
