/* The types of values, the rules for their common type, and the code that converts between types.
 * parser.h explains the words computed, weak and unknown. */
#include "dialect/parser.h"

gs_kind gs_value_kind(gs_value value) {
    return value.pointers ? GS_KIND_OTHER : gs_kind_of(value.type.dtype);
}

bool gs_value_is_number(gs_value value) {
    return gs_value_kind(value) != GS_KIND_OTHER;
}

bool gs_value_is_unknown(gs_value value) {
    return !value.type.dtype && !value.pointers && !value.is_void;
}

const char *gs_value_describe(gs_parser *p, gs_value value) {
    if (value.is_void)
        return "nothing";
    return gs_format(p->arena, "%s%s%s", value.pointers ? "a pointer to " : "",
                     value.type.record ? "struct " : "", gs_type_name(value.type));
}

const char *gs_value_spell(gs_parser *p, gs_value type) {
    const char *spelling = type.spelling ? type.spelling : gs_unit_spell(p->unit, type.type);
    for (int k = 0; k < type.pointers; k++)
        spelling = gs_format(p->arena, "%s *", spelling);
    return spelling;
}

gs_value gs_value_make(gs_parser *p, gs_dtype dtype, gs_value a, gs_value b, const char *format,
                       ...) {
    va_list list;
    va_start(list, format);
    gs_value made = {
        .code = gs_vformat(p->arena, format, list), .at = a.at, .type = {.dtype = dtype}};
    va_end(list);
    p->unit->uses_complex |= gs_kind_of(dtype) == GS_KIND_COMPLEX;
    made.is_regular = a.is_regular && b.is_regular && gs_kind_of(dtype) == GS_KIND_INTEGER;
    made.height = 1 + (a.height > b.height ? a.height : b.height);
    if (made.height > GS_MAX_CHAIN)
        gs_parse_fail(p, b.at, "this chain of operators is past the limit of %d", GS_MAX_CHAIN);
    return made;
}

/* Code that reads an object of type `stored` in its computed type. C itself widens small
 * integers. */
static const char *load(gs_arena *arena, const char *code, gs_dtype stored) {
    if (stored == GS_F16 || stored == GS_BF16)
        return gs_format(arena, "gs_%s_to_f32(%s)", gs_dtypes[stored].name, code);
    return stored == GS_BOOL ? gs_format(arena, "(%s != 0)", code) : code;
}

const char *gs_value_load(gs_parser *p, gs_value value) {
    if (value.is_void)
        gs_parse_fail(p, value.at, "this gives no value");
    if (value.pointers && value.variable)
        value.variable->escapes = true;
    return value.stored && !value.pointers ? load(p->arena, value.code, value.type.dtype)
                                           : value.code;
}

/* Code that converts `code` to `to`. `from` is a computed type, or 0 for an unknown type that is
 * not complex. */
static const char *convert(gs_unit *unit, const char *code, gs_dtype from, gs_dtype to) {
    gs_arena *arena = unit->arena;
    const char *source = gs_dtypes[from].name;
    const char *target = gs_dtypes[to].name;
    unit->uses_complex |= gs_kind_of(from) == GS_KIND_COMPLEX || gs_kind_of(to) == GS_KIND_COMPLEX;
    if (from == to)
        return code;
    if (gs_kind_of(from) == GS_KIND_COMPLEX) {
        if (to == GS_BOOL)
            return gs_format(arena, "gs_%s_nonzero(%s)", source, code);
        if (gs_kind_of(to) == GS_KIND_COMPLEX)
            return gs_format(arena, "gs_%s_from_%s(%s)", target, source, code);
        return convert(unit, gs_format(arena, "gs_%s_real(%s)", source, code), gs_dtype_part(from),
                       to);
    }
    if (to == GS_BOOL)
        return gs_format(arena, "(%s != 0)", code);
    if (gs_kind_of(to) == GS_KIND_COMPLEX)
        return gs_format(arena, "gs_%s_of(%s)", target, code);
    if (to == GS_F16 || to == GS_BF16)
        return gs_format(arena, "gs_%s_from_%s(%s)", target, from == GS_F32 ? "f32" : "f64", code);
    if (gs_kind_of(to) == GS_KIND_INTEGER && !from)
        return gs_format(arena, "GS_TO_INTEGER(gs_%s, %s)", target, code);
    if (gs_kind_of(to) == GS_KIND_INTEGER && gs_kind_of(from) == GS_KIND_REAL)
        return gs_format(arena, "gs_%s_from_%s(%s)", target, source, code);
    return gs_format(arena, "((gs_%s)%s)", target, code);
}

const char *gs_convert_code(gs_unit *unit, const char *code, gs_dtype from, gs_dtype to) {
    return from == to ? code
                      : convert(unit, load(unit->arena, code, from), gs_dtypes[from].computed, to);
}

const char *gs_value_convert(gs_parser *p, gs_value value, gs_value type) {
    bool unknown = gs_value_is_unknown(value);
    if (gs_value_is_number(type) && (gs_value_is_number(value) || unknown)) {
        gs_dtype from = value.type.dtype;
        gs_dtype to = type.type.dtype;
        if (value.stored && from == to)
            return value.code;
        if (unknown && gs_kind_of(to) == GS_KIND_COMPLEX) {
            const char *name = gs_dtypes[to].name;
            return gs_format(p->arena, "GS_TO_COMPLEX(gs_%s, %s)", name, value.code);
        }
        return convert(p->unit, gs_value_load(p, value), gs_dtypes[from].computed, to);
    }
    bool same = value.pointers == type.pointers &&
                (gs_type_equal(value.type, type.type) || !value.type.dtype || !type.type.dtype);
    if (!same && !unknown && !gs_value_is_unknown(type))
        gs_parse_fail(p, value.at, "cannot convert %s to %s", gs_value_describe(p, value),
                      gs_value_describe(p, type));
    return gs_value_load(p, value);
}

const char *gs_value_truth(gs_parser *p, gs_value value) {
    if (value.type.record && !value.pointers)
        gs_parse_fail(p, value.at, "%s is not a condition", gs_value_describe(p, value));
    if (gs_value_kind(value) == GS_KIND_COMPLEX)
        return convert(p->unit, value.code, value.type.dtype, GS_BOOL);
    return gs_value_load(p, value);
}

const char *gs_value_index(gs_parser *p, gs_value value) {
    if (gs_value_kind(value) > GS_KIND_INTEGER && !gs_value_is_unknown(value))
        gs_parse_fail(p, value.at, "an index must be an integer, not %s",
                      gs_value_describe(p, value));
    return gs_value_load(p, value);
}

const char *gs_value_operand(gs_parser *p, gs_value value, gs_dtype dtype) {
    gs_value_bound(value, dtype);
    return gs_value_convert(p, value, (gs_value){.type = {.dtype = gs_dtypes[dtype].computed}});
}

void gs_value_bound(gs_value value, gs_dtype dtype) {
    gs_variable *scalar = value.variable;
    const gs_dtype_info *info = &gs_dtypes[dtype];
    if (!value.weak || !scalar || info->kind != GS_KIND_INTEGER ||
        (info->least <= scalar->least && info->most >= scalar->most))
        return;
    if (info->least > scalar->least)
        scalar->least = info->least;
    if (info->most < scalar->most)
        scalar->most = info->most;
    scalar->bounded_by = dtype;
}

/* Whether a weak integer can take an integer type without changing what C would compute. A scalar
 * argument can, because its value is checked against the type when it is stored. */
static bool fits(gs_value weak, gs_dtype dtype) {
    const gs_dtype_info *info = &gs_dtypes[dtype];
    if (weak.literal)
        return weak.integer >= info->least &&
               (weak.integer < 0 || (uint64_t)weak.integer <= info->most);
    return weak.from_argument || weak.type.dtype == GS_I32;
}

/* The common type of a weak value and one that is not. By NumPy 2's rule, the weak side decides the
 * kind if its own is higher, but never the width. */
static gs_dtype common_with_weak(gs_value weak, gs_dtype strong) {
    gs_kind own = gs_value_kind(weak);
    gs_kind other = gs_kind_of(strong);
    if (own == GS_KIND_COMPLEX && other == GS_KIND_REAL)
        return gs_dtype_promote(strong, GS_C64);
    if (own > other)
        return weak.type.dtype;
    if (other == GS_KIND_INTEGER && !fits(weak, strong))
        return gs_dtype_promote(weak.type.dtype, strong);
    return strong;
}

gs_value gs_value_common(gs_value a, gs_value b) {
    gs_dtype dtype;
    if (a.weak == b.weak)
        dtype = gs_dtype_promote(a.type.dtype, b.type.dtype);
    else if (a.weak)
        dtype = common_with_weak(a, b.type.dtype);
    else
        dtype = common_with_weak(b, a.type.dtype);
    bool weak = a.weak && b.weak;
    return (gs_value){.at = a.at,
                      .type = {.dtype = dtype},
                      .weak = weak,
                      .from_argument = weak && (a.from_argument || b.from_argument)};
}
