/* What each function call means. */
#include "dialect/names.h"
#include "dialect/parser.h"

#include <string.h>

typedef struct call {
    gs_parser *p;
    const char *name;
    gs_value *args;
    int count;
    gs_value whole; /* where the call starts, and its tallest argument's height */
} call;

static void need_count(const call *c, int count) {
    if (c->count != count)
        gs_parse_fail(c->p, c->whole.at, "%s takes %d argument%s, not %d", c->name, count,
                      count == 1 ? "" : "s", c->count);
}

static _Noreturn void refuse(const call *c, int k) {
    gs_parse_fail(c->p, c->args[k].at, "%s cannot take %s", c->name,
                  gs_value_describe(c->p, c->args[k]));
}

/* The type that the arguments meet in, or an unknown one. `letters` picks some by signature. */
static gs_value common_type(const call *c, const char *letters) {
    gs_value type = {0};
    bool unknown = false;
    for (int k = 0; k < c->count; k++) {
        if (letters && letters[k] != 'r')
            continue;
        if (gs_value_is_unknown(c->args[k]))
            unknown = true;
        else if (!gs_value_is_number(c->args[k]))
            refuse(c, k);
        else
            type = gs_value_common(c->args[k], type.type.dtype ? type : c->args[k]);
    }
    return unknown && gs_value_kind(type) != GS_KIND_COMPLEX ? (gs_value){0} : type;
}

/* The arguments as `dtype`, or as they are if that is 0. */
static const char *argument_list(const call *c, gs_dtype dtype) {
    gs_text list = {c->p->arena};
    for (int k = 0; k < c->count; k++) {
        gs_text_add(&list, k ? ", " : "");
        gs_text_add(&list, dtype ? gs_value_operand(c->p, c->args[k], dtype)
                                 : gs_value_load(c->p, c->args[k]));
    }
    return gs_text_string(&list);
}

static gs_value result(const call *c, gs_value type, gs_dtype dtype, const char *code) {
    gs_value made = gs_value_make(c->p, dtype, c->whole, c->whole, "%s", code);
    made.weak = type.weak && gs_kind_of(dtype) >= GS_KIND_INTEGER;
    made.varies = made.weak && type.varies;
    return made;
}

/* A call to the helper of that name in kernels/common. */
static gs_value helper(const call *c, const char *name, gs_value type, gs_dtype yields) {
    gs_arena *arena = c->p->arena;
    gs_dtype dtype = type.type.dtype;
    const char *list = argument_list(c, dtype);
    return result(c, type, yields,
                  dtype ? gs_format(arena, "gs_%s_%s(%s)",
                                    gs_dtypes[gs_dtypes[dtype].computed].name, name, list)
                        : gs_format(arena, "GS_ANY%d(%s, %s)", c->count, name, list));
}

static gs_dtype floating(gs_dtype dtype) {
    return dtype && gs_kind_of(dtype) <= GS_KIND_INTEGER ? GS_F64 : dtype;
}

/* real, imag, conj, arg, and C's names for complex functions: csqrt, cabsf and the like. */
static bool call_complex(const call *c, gs_value *made) {
    static const char *const names[] = {"real", "imag", "arg",  "abs", "conj", "exp",
                                        "log",  "sin",  "sqrt", "cos", "pow"};
    enum { YIELD_PARTS = 4, BARE = 5 };
    for (size_t k = 0; k < GS_LENGTH(names); k++) {
        size_t length = strlen(names[k]);
        bool prefixed = c->name[0] == 'c' && strncmp(c->name + 1, names[k], length) == 0;
        const char *rest = c->name + prefixed;
        if ((!prefixed && k >= BARE) || strncmp(rest, names[k], length) != 0 ||
            (rest[length] && strcmp(rest + length, "f") != 0))
            continue;
        need_count(c, strcmp(names[k], "pow") == 0 ? 2 : 1);
        gs_value type = common_type(c, NULL);
        gs_dtype dtype = type.type.dtype ? floating(type.type.dtype) : GS_F64;
        type.type.dtype = rest[length] ? GS_C64 : gs_dtype_promote(dtype, GS_C64);
        type.weak &= !rest[length];
        *made = helper(c, names[k], type,
                       k < YIELD_PARTS ? gs_dtype_part(type.type.dtype) : type.type.dtype);
        return true;
    }
    return false;
}

static gs_value make_complex(const call *c) {
    need_count(c, 2);
    gs_value type = common_type(c, NULL);
    gs_dtype part = type.type.dtype ? gs_dtypes[floating(type.type.dtype)].computed : GS_F64;
    if (gs_kind_of(part) == GS_KIND_COMPLEX)
        refuse(c, gs_value_kind(c->args[0]) != GS_KIND_COMPLEX);
    if (c->name[0] == 'C') {
        part = c->name[5] ? GS_F32 : GS_F64;
        type.weak = false;
    }
    gs_dtype dtype = gs_dtype_promote(part, GS_C64);
    return result(
        c, type, dtype,
        gs_format(c->p->arena, "gs_%s_make(%s)", gs_dtypes[dtype].name, argument_list(c, part)));
}

static gs_dtype letter_type(char letter, gs_dtype real) {
    static const char letters[] = "fdiulqb";
    static const gs_dtype types[] = {GS_F32, GS_F64, GS_I32, GS_U32, GS_I64, GS_U64, GS_BOOL};
    const char *found = strchr(letters, letter | 0x20);
    return found ? types[found - letters] : letter == 'v' ? 0 : real;
}

static const char *library_arguments(const call *c, const char *letters, gs_dtype real) {
    gs_text list = {c->p->arena};
    for (int k = 0; k < c->count; k++) {
        gs_value type = {.type = {gs_dtypes[letter_type(letters[k], real)].computed, NULL},
                         .pointers = letters[k] < 'a'};
        if (gs_value_kind(c->args[k]) == GS_KIND_COMPLEX)
            refuse(c, k);
        gs_text_add(&list, k ? ", " : "");
        gs_text_add(&list, gs_value_convert(c->p, c->args[k], type));
        /* What these functions take by address, they write. */
        if (type.pointers && c->args[k].variable)
            c->args[k].variable->written = true;
    }
    return gs_text_string(&list);
}

static const char *library_name(const call *c, const gs_function *function, const char *suffix) {
    if (!(function->flags & GS_FUNCTION_GENERIC))
        return function->name;
    return gs_format(c->p->arena, "%s(%s%s)", function->flags & GS_FUNCTION_EXTRA ? "GS_EXTRA" : "",
                     function->name, suffix);
}

static gs_value call_library(const call *c, const gs_function *function, bool single) {
    gs_arena *arena = c->p->arena;
    const char *letters = function->signature + 1;
    char yields = function->signature[0];
    need_count(c, (int)strlen(letters));
    gs_value type = single ? (gs_value){.type = {GS_F32, NULL}} : common_type(c, letters);
    if (gs_value_kind(type) == GS_KIND_COMPLEX && (function->flags & GS_FUNCTION_COMPLEX))
        return helper(c, function->name, type, type.type.dtype);
    if (gs_value_kind(type) == GS_KIND_COMPLEX && strcmp(function->name, "isnan") == 0)
        return helper(c, "is_nan", type, GS_BOOL);

    bool all_real = !letters[strspn(letters, "r")];
    gs_dtype real = type.type.dtype ? floating(type.type.dtype) : all_real ? 0 : GS_F64;
    const char *list = library_arguments(c, letters, real);
    const char *code;
    if (!real && (function->flags & GS_FUNCTION_GENERIC))
        code = gs_format(arena, "GS_MATH(%s, %s, %s)", library_name(c, function, "f"),
                         library_name(c, function, ""), list);
    else if (yields == 'b')
        code = gs_format(arena, "(%s(%s%s) != 0)", function->name, real ? "" : "(double)", list);
    else
        code = gs_format(arena, "%s(%s)",
                         library_name(c, function, gs_dtypes[real].computed == GS_F32 ? "f" : ""),
                         list);
    type.weak &= yields == 'r';
    gs_value made = result(c, type, letter_type(yields, real), code);
    made.is_void = yields == 'v';
    return made;
}

typedef struct atomic_info {
    const char *name, *macro;
    bool takes_reals;
} atomic_info;

static gs_value call_atomic(const call *c, const atomic_info *atomic) {
    gs_parser *p = c->p;
    need_count(c, strcmp(atomic->macro, "cas") == 0 ? 3 : 2);
    gs_value target = c->args[0];
    if (!target.pointers && target.variable && target.variable->kind == GS_VARIABLE_REFERENCE)
        target = gs_apply_address(p, target);
    gs_dtype dtype = target.type.dtype;
    bool is_real = gs_kind_of(dtype) == GS_KIND_REAL;
    if (target.pointers != 1 || gs_dtypes[dtype].size < 4 || gs_kind_of(dtype) > GS_KIND_REAL ||
        (is_real && !atomic->takes_reals))
        gs_parse_fail(p, target.at, "%s needs a pointer to a 32- or 64-bit integer%s, not %s",
                      c->name, atomic->takes_reals ? " or float" : "",
                      gs_value_describe(p, target));
    if (target.local)
        gs_parse_fail(p, target.at, "%s needs memory that threads share, such as &counts[k]",
                      c->name);
    if (target.variable)
        target.variable->written = true;
    p->job->has_calls = true;

    call values = {p, c->name, c->args + 1, c->count - 1, c->whole};
    const char *type = gs_dtypes[dtype].name;
    const char *list = argument_list(&values, dtype);
    if (strcmp(c->name, "atomicSub") == 0)
        list = gs_format(p->arena, "gs_%s_neg(%s)", type, list);
    return result(c, (gs_value){0}, dtype,
                  gs_format(p->arena, "gs_atomic_%s%s(gs_%s, %s, %s)", is_real ? "real_" : "",
                            atomic->macro, type, target.code, list));
}

static gs_value call_as_written(const call *c) {
    c->p->job->has_calls = true;
    return result(c, (gs_value){0}, 0,
                  gs_format(c->p->arena, "%s(%s)", c->name, argument_list(c, 0)));
}

gs_value gs_apply_call(gs_parser *p, gs_token name, gs_value *args, int count) {
    static const atomic_info atomics[] = {
        {"atomicAdd", "add", true},       {"atomicSub", "add", true},  {"atomicMin", "min", true},
        {"atomicMax", "max", true},       {"atomicAnd", "and", false}, {"atomicOr", "or", false},
        {"atomicExch", "exchange", true}, {"atomicXor", "xor", false}, {"atomicCAS", "cas", false}};
    call c = {p, gs_token_text(p, name), args, count, {.at = name.start}};
    for (int k = 0; k < count; k++)
        c.whole.height = args[k].height > c.whole.height ? args[k].height : c.whole.height;

    if (gs_unit_defines(p->unit, c.name))
        return call_as_written(&c);
    bool is_abs =
        gs_token_is(name, "abs") || gs_token_is(name, "labs") || gs_token_is(name, "llabs");
    if (is_abs || gs_token_is(name, "min") || gs_token_is(name, "max")) {
        need_count(&c, is_abs ? 1 : 2);
        gs_value type = common_type(&c, NULL);
        return helper(&c, is_abs ? "abs" : c.name, type,
                      is_abs ? gs_dtype_part(type.type.dtype) : type.type.dtype);
    }
    if (gs_token_is(name, "complex") || gs_token_is(name, "CMPLX") || gs_token_is(name, "CMPLXF"))
        return make_complex(&c);
    bool single;
    const gs_function *function = gs_function_find(c.name, &single);
    if (function)
        return call_library(&c, function, single);
    for (size_t k = 0; k < GS_LENGTH(atomics); k++)
        if (gs_token_is(name, atomics[k].name))
            return call_atomic(&c, &atomics[k]);
    gs_value made;
    if (call_complex(&c, &made))
        return made;
    if (!p->unit->header && !gs_token_is(name, "printf"))
        gs_parse_fail(p, name.start, "there is no function '%s'%s", c.name,
                      *gs_python_hint(name) ? gs_python_hint(name) : "; your own go in the header");
    return call_as_written(&c);
}
