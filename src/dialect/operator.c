/* What each operator means. Every piece of code made here binds as tightly as a name does. */
#include "dialect/parser.h"

#include <string.h>

typedef enum family { ARITHMETIC, DIVISION, BITWISE, SHIFT, COMPARISON, LOGICAL } family;

typedef struct operator_info {
    const char *spelling, *helper;
    family family;
} operator_info;

static const operator_info operators[] = {
    {"+", "add", ARITHMETIC}, {"-", "sub", ARITHMETIC}, {"*", "mul", ARITHMETIC},
    {"/", "div", DIVISION},   {"%", "rem", DIVISION},   {"&", NULL, BITWISE},
    {"|", NULL, BITWISE},     {"^", NULL, BITWISE},     {"<<", "shl", SHIFT},
    {">>", "shr", SHIFT},     {"<", NULL, COMPARISON},  {">", NULL, COMPARISON},
    {"<=", NULL, COMPARISON}, {">=", NULL, COMPARISON}, {"==", NULL, COMPARISON},
    {"!=", NULL, COMPARISON}, {"&&", NULL, LOGICAL},    {"||", NULL, LOGICAL},
};

static const char *computed_name(gs_dtype dtype) {
    return gs_dtypes[gs_dtypes[dtype].computed].name;
}

static gs_value like(gs_value made, gs_value type) {
    made.weak = type.weak;
    made.varies = type.varies;
    return made;
}

static _Noreturn void refuse(gs_parser *p, gs_token op, gs_value a, gs_value b) {
    bool is_power = gs_token_is(op, "^") && gs_value_kind(a) >= GS_KIND_REAL;
    gs_parse_fail(p, op.start, "'%s' cannot take %s and %s%s", gs_token_text(p, op),
                  gs_value_describe(p, a), gs_value_describe(p, b),
                  is_power ? "; for a power, use pow(x, y)" : "");
}

static bool may_be_integer(gs_value value) {
    return gs_value_kind(value) <= GS_KIND_INTEGER || gs_value_is_unknown(value);
}

gs_value gs_apply_unary(gs_parser *p, gs_token op, gs_value a) {
    char c = op.start[0];
    gs_dtype dtype = a.type.dtype == GS_BOOL ? GS_I32 : a.type.dtype;
    gs_value made;
    if (c == '!' || (c == '~' && gs_value_kind(a) == GS_KIND_BOOL))
        made = gs_value_make(p, GS_BOOL, a, a, "(!%s)", gs_value_truth(p, a));
    else if (c == '~' ? !may_be_integer(a) : !gs_value_is_number(a) && !gs_value_is_unknown(a))
        gs_parse_fail(p, op.start, "'%c' cannot take %s", c, gs_value_describe(p, a));
    else if (c == '-' && !a.literal && !p->in_constant && !dtype)
        made = gs_value_make(p, 0, a, a, "GS_ANY1(neg, %s)", a.code);
    else if (c == '-' && !a.literal && !p->in_constant)
        made = gs_value_make(p, dtype, a, a, "gs_%s_neg(%s)", computed_name(dtype),
                             gs_value_load(p, a));
    else
        made = gs_value_make(p, dtype, a, a, "(%s%s)", c == '+' ? "" : gs_token_text(p, op),
                             gs_value_load(p, a));
    made.at = op.start;
    made.literal = a.literal && c != '!' && gs_dtypes[dtype].least < 0;
    made.integer = c == '-' ? -a.integer : c == '~' ? ~a.integer : a.integer;
    return made.type.dtype == GS_BOOL ? made : like(made, a);
}

static gs_value plain(gs_parser *p, gs_dtype dtype, const operator_info *op, gs_value a,
                      gs_value b) {
    return gs_value_make(p, dtype, a, b, "(%s %s %s)", gs_value_load(p, a), op->spelling,
                         gs_value_load(p, b));
}

static gs_value on_pointers(gs_parser *p, gs_token token, const operator_info *op, gs_value a,
                            gs_value b) {
    char c = op->spelling[0];
    gs_value pointer = a.pointers ? a : b;
    if (op->family == COMPARISON)
        return plain(p, GS_BOOL, op, a, b);
    if (c == '-' && a.pointers && b.pointers)
        return plain(p, GS_I64, op, a, b);
    if ((c != '+' && (c != '-' || b.pointers)) || !may_be_integer(a.pointers ? b : a))
        gs_parse_fail(p, token.start,
                      "'%s' cannot take %s and %s; a whole array needs an index, as in x[i]",
                      op->spelling, gs_value_describe(p, a), gs_value_describe(p, b));
    gs_value *distance = a.pointers ? &b : &a;
    if (!distance->is_regular)
        *distance = gs_value_make(p, GS_I64, *distance, *distance, "GS_SUBSCRIPT(%s)",
                                  gs_value_load(p, *distance));
    gs_value moved = plain(p, 0, op, a, b);
    pointer.code = moved.code;
    pointer.at = moved.at;
    pointer.height = moved.height;
    pointer.place = false;
    pointer.is_whole = false;
    return pointer;
}

/* A scalar that meets something from the header takes the arrays' type. */
static gs_value settle(gs_parser *p, gs_value value) {
    if (value.varies && gs_value_kind(value) == GS_KIND_REAL)
        return gs_value_make(p, p->array_real, value, value, "%s",
                             gs_value_operand(p, value, p->array_real));
    return value;
}

static gs_value on_unknown(gs_parser *p, const operator_info *op, gs_value a, gs_value b) {
    a = settle(p, a);
    b = settle(p, b);
    const char *x = gs_value_load(p, a);
    const char *y = gs_value_load(p, b);
    switch (op->family) {
    case ARITHMETIC: return gs_value_make(p, 0, a, b, "GS_WRAP(%s, %s, %s)", op->spelling, x, y);
    case DIVISION: return gs_value_make(p, 0, a, b, "GS_ANY2(%s, %s, %s)", op->helper, x, y);
    case SHIFT: return gs_value_make(p, 0, a, b, "GS_SHIFT(%s, %s, %s)", op->helper, x, y);
    default: return plain(p, op->family == COMPARISON ? GS_BOOL : 0, op, a, b);
    }
}

static gs_value compare(gs_parser *p, gs_token token, const operator_info *op, gs_value a,
                        gs_value b, gs_dtype dtype) {
    /* As in NumPy, a scalar that an integer type cannot hold still compares rightly with it. */
    if (gs_kind_of(dtype) == GS_KIND_INTEGER && dtype != GS_U64 &&
        (a.varies || b.varies || (dtype == GS_U32 && (a.weak || b.weak))))
        dtype = GS_I64;
    const char *x = gs_value_operand(p, a, dtype);
    const char *y = gs_value_operand(p, b, dtype);
    if (gs_kind_of(dtype) != GS_KIND_COMPLEX)
        return gs_value_make(p, GS_BOOL, a, b, "(%s %s %s)", x, op->spelling, y);
    if (op->spelling[0] == '<' || op->spelling[0] == '>')
        refuse(p, token, a, b);
    return gs_value_make(p, GS_BOOL, a, b, "(%sgs_%s_equal(%s, %s))",
                         op->spelling[0] == '!' ? "!" : "", computed_name(dtype), x, y);
}

static gs_value on_numbers(gs_parser *p, gs_token token, const operator_info *op, gs_value a,
                           gs_value b, gs_value type) {
    gs_dtype dtype = type.type.dtype;
    if (op->family == COMPARISON)
        return compare(p, token, op, a, b, dtype);
    if (dtype == GS_BOOL && op->family != BITWISE)
        dtype = GS_I32;
    if (gs_kind_of(dtype) == GS_KIND_COMPLEX && gs_token_is(token, "%"))
        refuse(p, token, a, b);
    const char *x = gs_value_operand(p, a, dtype);
    const char *y = op->family == SHIFT ? gs_value_load(p, b) : gs_value_operand(p, b, dtype);
    if (!op->helper || (gs_kind_of(dtype) == GS_KIND_REAL && !gs_token_is(token, "%")))
        return like(gs_value_make(p, dtype, a, b, "(%s %s %s)", x, op->spelling, y), type);
    return like(
        gs_value_make(p, dtype, a, b, "gs_%s_%s(%s, %s)", computed_name(dtype), op->helper, x, y),
        type);
}

gs_value gs_apply_binary(gs_parser *p, gs_token token, gs_value a, gs_value b) {
    const operator_info *op = operators;
    while (!gs_token_is(token, op->spelling))
        op++;
    if (op->family == LOGICAL)
        return gs_value_make(p, GS_BOOL, a, b, "(%s %s %s)", gs_value_truth(p, a), op->spelling,
                             gs_value_truth(p, b));
    if (a.pointers || b.pointers)
        return on_pointers(p, token, op, a, b);
    bool needs_integers = op->family == BITWISE || op->family == SHIFT;
    if (a.type.record || b.type.record || a.is_void || b.is_void ||
        (needs_integers && !(may_be_integer(a) && may_be_integer(b))))
        refuse(p, token, a, b);
    if (p->in_constant)
        return plain(p, 0, op, a, b);
    if (gs_value_is_unknown(a) || gs_value_is_unknown(b)) {
        gs_value known = a.type.dtype ? a : b;
        if (gs_value_kind(known) != GS_KIND_COMPLEX)
            return on_unknown(p, op, a, b);
        known.weak = known.varies = false;
        return on_numbers(p, token, op, a, b, known);
    }
    /* A shift has the type of its left side, unless that side has none. */
    bool left_decides = op->family == SHIFT && !a.weak;
    gs_value type = gs_value_common(a, left_decides ? a : b);
    if (op->family == SHIFT && a.weak && gs_dtypes[type.type.dtype].size < 4)
        type.type.dtype = GS_I32;
    return on_numbers(p, token, op, a, b, type);
}

gs_value gs_apply_choice(gs_parser *p, gs_value condition, gs_value a, gs_value b) {
    const char *test = gs_value_truth(p, condition);
    gs_value taller = a.height > b.height ? a : b;
    if (gs_value_is_number(a) && gs_value_is_number(b)) {
        gs_value type = gs_value_common(a, b);
        gs_dtype dtype = type.type.dtype;
        return like(gs_value_make(p, dtype, condition, taller, "(%s ? %s : %s)", test,
                                  gs_value_operand(p, a, dtype), gs_value_operand(p, b, dtype)),
                    type);
    }
    a = settle(p, a);
    b = settle(p, b);
    gs_value type = gs_value_is_number(a) ? b : a;
    gs_value made = gs_value_make(p, 0, condition, taller, "(%s ? %s : %s)", test,
                                  gs_value_convert(p, a, type), gs_value_convert(p, b, type));
    made.type = type.type;
    made.pointers = type.pointers;
    made.local = a.local || b.local;
    return made;
}

gs_value gs_apply_comma(gs_parser *p, gs_value first, gs_value last) {
    gs_value both = gs_value_make(p, 0, first, last, "(%s, %s)", first.code, last.code);
    last.code = both.code;
    last.at = both.at;
    last.height = both.height;
    last.place = false;
    return last;
}

static void mark_written(gs_parser *p, gs_value place) {
    const gs_variable *variable = place.variable;
    p->assignments++;
    if (variable && (variable->kind == GS_VARIABLE_SCALAR || variable->kind == GS_VARIABLE_INPUT))
        gs_parse_fail(p, place.at, "'%s' is not an array, so it cannot be assigned",
                      variable->name);
    if (!place.place || place.constant)
        gs_parse_fail(p, place.at, "this cannot be assigned%s",
                      variable && place.pointers ? "; a whole array needs an index, as in x[i]"
                                                 : "");
    if (variable)
        place.variable->written = true;
}

static gs_value assigned(gs_parser *p, gs_value place, gs_value b, const char *code) {
    gs_value made = gs_value_make(p, 0, place, b, "%s", code);
    made.type = place.type;
    made.pointers = place.pointers;
    made.stored = true;
    return made;
}

static gs_value update(gs_parser *p, const char *macro, gs_token op, gs_value place, gs_value b) {
    gs_value old = place;
    old.code = "(*gs_p)";
    const char *value = gs_value_convert(p, gs_apply_binary(p, op, old, b), place);
    return assigned(p, place, b, gs_format(p->arena, "%s(%s, %s)", macro, place.code, value));
}

gs_value gs_apply_assign(gs_parser *p, gs_token op, gs_value place, gs_value b) {
    mark_written(p, place);
    if (--op.length)
        return update(p, "GS_UPDATE", op, place, b);
    gs_value_bound(b, place.type.dtype);
    return assigned(p, place, b,
                    gs_format(p->arena, "(%s = %s)", place.code, gs_value_convert(p, b, place)));
}

gs_value gs_apply_step(gs_parser *p, gs_token op, gs_value place, bool yields_old) {
    gs_value one = {"1", op.start, {GS_I32, NULL}, .weak = true, .literal = true, .integer = 1};
    mark_written(p, place);
    op.length = 1;
    return update(p, yields_old ? "GS_UPDATE_AFTER" : "GS_UPDATE", op, place, one);
}

/* Something within or pointed to by `whole`, which belongs to the same variable. */
static gs_value part_of(gs_value made, gs_value whole) {
    made.type = whole.type;
    made.spelling = whole.spelling;
    made.variable = whole.variable;
    made.local = whole.local;
    made.stored = true;
    return made;
}

gs_value gs_apply_address(gs_parser *p, gs_value place) {
    if (!place.place)
        gs_parse_fail(p, place.at, "this has no address");
    gs_value made = part_of(gs_value_make(p, 0, place, place, "(&%s)", place.code), place);
    made.pointers = place.pointers + 1;
    return made;
}

gs_value gs_apply_subscript(gs_parser *p, gs_value pointer, gs_value index) {
    if (!pointer.pointers && pointer.variable && pointer.variable->kind == GS_VARIABLE_REFERENCE &&
        pointer.type.dtype)
        pointer = gs_apply_address(p, pointer);
    bool has_axes = pointer.variable && pointer.variable->ndim > 1;
    if (!pointer.pointers && !gs_value_is_unknown(pointer))
        gs_parse_fail(p, pointer.at, "%s is not an array or a pointer%s",
                      gs_value_describe(p, pointer),
                      has_axes ? "; for several indices, write M[j, k]" : "");
    const char *place = gs_value_index(p, index);
    if (!index.is_regular)
        place = gs_format(p->arena, "GS_SUBSCRIPT(%s)", place);
    gs_value made =
        part_of(gs_value_make(p, 0, pointer, index, "%s[%s]", pointer.code, place), pointer);
    made.pointers = pointer.pointers ? pointer.pointers - 1 : 0;
    made.place = true;
    return made;
}

gs_value gs_apply_member(gs_parser *p, gs_value whole, const char *name, const char *at) {
    const gs_field *field = whole.pointers ? NULL : gs_type_field(whole.type, name);
    bool is_ours = whole.type.record && strncmp(gs_unit_spell(p->unit, whole.type), GS_USER_PREFIX,
                                                strlen(GS_USER_PREFIX)) == 0;
    if (!field && !gs_value_is_unknown(whole) && (whole.pointers || !whole.type.record || is_ours))
        gs_parse_fail(p, at, "%s has no member '%s'", gs_value_describe(p, whole), name);
    gs_value made = part_of(gs_value_make(p, 0, whole, whole, "%s.%s%s", whole.code,
                                          is_ours ? GS_USER_PREFIX : "", name),
                            whole);
    made.type = (gs_type){field ? field->dtype : 0, NULL};
    made.spelling = NULL;
    made.pointers = field && field->count;
    made.place = whole.place && !made.pointers;
    made.constant = whole.constant;
    p->unit->uses_complex |= gs_value_kind(made) == GS_KIND_COMPLEX;
    return made;
}
