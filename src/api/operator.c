/* The operators of folds. A built-in one is an instance of common/operator.h, and a custom one is
 * translated from the user's two expressions. Either way, the job's text ends up defining the same
 * gs_op_* functions. */
#include "api/operator.h"

#include "base/integer.h"

/* Indexed by gs_op_kind. */
static const struct {
    const char *name;
    gs_op op;
} builtins[] = {
    {"a custom operator", {0}},
    {"sum", {sizeof(gs_op), GS_OP_SUM}},
    {"prod", {sizeof(gs_op), GS_OP_PROD}},
    {"min", {sizeof(gs_op), GS_OP_MIN}},
    {"max", {sizeof(gs_op), GS_OP_MAX}},
    {"argmin", {sizeof(gs_op), GS_OP_ARGMIN}},
    {"argmax", {sizeof(gs_op), GS_OP_ARGMAX}},
    {"any", {sizeof(gs_op), GS_OP_ANY}},
    {"all", {sizeof(gs_op), GS_OP_ALL}},
};

const gs_op *gs_op_builtin(gs_op_kind kind) {
    return kind >= GS_OP_SUM && kind <= GS_OP_ALL ? &builtins[kind].op : NULL;
}

const char *gs_op_name(gs_op_kind kind) {
    return builtins[kind].name;
}

gs_status gs_op_read(gs_op *ours, const gs_op *op) {
    GS_NEED(op);
    GS_TRY(GS_READ_OPTIONS(*ours, op));
    if (ours->kind == GS_OP_CUSTOM) {
        GS_TRY(gs_code_check("operator", ours->combine));
        return gs_code_check("identity", ours->identity);
    }
    if (!gs_op_builtin(ours->kind))
        return gs_fail(GS_ERROR_INVALID, "%d is not a gs_op_kind", (int)ours->kind);
    if (ours->combine || ours->identity)
        return gs_fail(GS_ERROR_INVALID, "%s is built in, and takes no expressions",
                       gs_op_name(ours->kind));
    return GS_OK;
}

gs_dtype gs_op_result(const gs_op *op, gs_dtype dtype) {
    if (!op || !gs_dtype_name(dtype))
        return 0;
    if (gs_op_finds_place(op->kind))
        return GS_I64;
    if (op->kind == GS_OP_ANY || op->kind == GS_OP_ALL)
        return GS_BOOL;
    if ((op->kind == GS_OP_SUM || op->kind == GS_OP_PROD) && gs_kind_of(dtype) <= GS_KIND_INTEGER)
        return dtype == GS_BOOL || gs_dtypes[dtype].least < 0 ? GS_I64 : GS_U64;
    return dtype;
}

/* 16-bit floats are folded in f32. */
static gs_dtype foldable(gs_dtype dtype) {
    return gs_kind_of(dtype) == GS_KIND_REAL ? gs_dtypes[dtype].computed : dtype;
}

/* The type that a sum or a product is accumulated in. */
static gs_dtype arithmetic_type(gs_dtype source, gs_dtype result) {
    if (gs_kind_of(source) > GS_KIND_INTEGER)
        return gs_dtype_promote(foldable(source),
                                gs_dtype_part(result) == GS_F64 ? GS_F64 : GS_F32);
    /* Wrapping early gives the same low bits as wrapping at the end. */
    if (gs_kind_of(result) == GS_KIND_INTEGER)
        return gs_dtypes[result].size <= 4 ? GS_I32 : GS_I64;
    return source == GS_U64 ? GS_U64 : GS_I64;
}

gs_status gs_fold_value_type(gs_fold *fold, const gs_op *op, gs_type source, gs_type result,
                             gs_type *value) {
    fold->op = op->kind;
    if (op->kind == GS_OP_CUSTOM) {
        *value = (gs_type){.dtype = foldable(result.dtype), .record = result.record};
        if (source.dtype && (source.record || result.record) && !gs_type_equal(source, result))
            return gs_fail(GS_ERROR_TYPE, "the values are %s, but the operator works in dst's %s",
                           gs_type_name(source), gs_type_name(result));
        return GS_OK;
    }
    if (source.record || result.record)
        return gs_fail(GS_ERROR_TYPE,
                       "%s needs numbers, not struct %s; fold a field, or give an "
                       "operator of your own",
                       gs_op_name(op->kind), gs_type_name(source.record ? source : result));
    gs_dtype dtype = source.dtype;
    if (!dtype)
        dtype = gs_op_finds_place(op->kind) ? GS_F64 : result.dtype;
    /* An exclusive min or max starts with the identity, which must be the destination's own. */
    if (fold->exclusive && (op->kind == GS_OP_MIN || op->kind == GS_OP_MAX))
        dtype = result.dtype;
    if (dtype == GS_BOOL && (op->kind == GS_OP_MIN || op->kind == GS_OP_MAX))
        fold->op = op->kind == GS_OP_MIN ? GS_OP_ALL : GS_OP_ANY;
    if (fold->op == GS_OP_ANY || fold->op == GS_OP_ALL)
        dtype = GS_BOOL;
    else if (fold->op == GS_OP_SUM || fold->op == GS_OP_PROD)
        dtype = arithmetic_type(dtype, result.dtype);
    else
        dtype = dtype == GS_BOOL ? GS_U8 : foldable(dtype);
    *value = (gs_type){.dtype = dtype};
    return GS_OK;
}

/* Translates an expression of a custom operator into the body of a function that returns `type`. It
 * may use `a` and `b` if `sides` is 2, and neither if `sides` is 0. */
static gs_status translate(gs_unit *unit, const char *label, const char *text, gs_type type,
                           int sides, const char **body) {
    gs_variable variables[] = {{.name = "a", .kind = GS_VARIABLE_INPUT, .type = type},
                               {.name = "b", .kind = GS_VARIABLE_INPUT, .type = type}};
    gs_translation translation = {.unit = unit,
                                  .label = label,
                                  .text = text,
                                  .variables = variables,
                                  .variable_count = sides,
                                  .wants_value = true};
    GS_TRY(gs_translate(&translation));
    return gs_translation_body(&translation, "return", type, body);
}

/* Writes the definitions that common/operator.h would make for a built-in operator. */
static gs_status add_custom(gs_text *out, gs_unit *unit, const gs_op *op, gs_type value) {
    const char *combine, *identity;
    GS_TRY(translate(unit, "operator", op->combine, value, 2, &combine));
    GS_TRY(translate(unit, "identity", op->identity, value, 0, &identity));
    gs_text_format(out,
                   "typedef gs_value gs_op_acc;\n"
                   "GS_FN gs_value gs_op_lift(gs_value gs_v, int64_t gs_at) { return gs_v; }\n"
                   "GS_FN gs_value gs_op_identity(void) {%s}\n"
                   "GS_FN gs_value gs_op_combine(gs_value gs_left, gs_value gs_right) {\n"
                   "const gs_value *" GS_USER_PREFIX "a = &gs_left, *" GS_USER_PREFIX
                   "b = &gs_right;%s}\n",
                   identity, combine);
    return GS_OK;
}

gs_status gs_fold_describe(gs_fold *fold, gs_unit *unit, const gs_op *op, gs_type value,
                           gs_type result) {
    bool finds_position = gs_op_finds_place(fold->op);
    fold->commutative = fold->op != GS_OP_CUSTOM || op->commutative;
    fold->value_dtype = value.dtype;
    fold->value_size = gs_type_size(value);
    if (finds_position) { /* the accumulator is a value and its 64-bit position */
        fold->acc_size = (int)(sizeof(int64_t) + gs_round_up(fold->value_size, sizeof(int64_t)));
        fold->acc_alignment = sizeof(int64_t);
    } else {
        fold->acc_size = fold->value_size;
        fold->acc_alignment = gs_type_alignment(value);
    }
    if (fold->acc_size > GS_MAX_ACCUMULATOR_BYTES)
        return gs_fail(GS_ERROR_TYPE, "%s has %d bytes; a folded struct has at most %d",
                       gs_type_name(value), fold->acc_size, GS_MAX_ACCUMULATOR_BYTES);

    gs_text out = {.arena = unit->arena};
    const char *spelling = gs_unit_spell(unit, value);
    gs_text_format(&out, "typedef %s gs_value;\ntypedef %s gs_result;\n", spelling,
                   gs_unit_spell(unit, result));
    if (fold->op == GS_OP_CUSTOM)
        GS_TRY(add_custom(&out, unit, op, value));
    fold->operator_text = gs_text_string(&out);

    out = (gs_text){.arena = unit->arena};
    gs_text_add(&out, gs_unit_closing(unit));
    if (fold->op != GS_OP_CUSTOM)
        gs_text_format(&out,
                       "#define GS_VALUE %s\n#define GS_OP %d\n#define GS_NAME(name) gs_op_##name\n"
                       "#include \"gs_operator.h\"\n",
                       spelling, (int)fold->op);
    gs_text_format(&out, "GS_FN gs_result gs_op_finish(gs_op_acc acc) { return %s; }\n",
                   gs_convert_code(unit, finds_position ? "acc.place" : "acc",
                                   finds_position ? GS_I64 : value.dtype, result.dtype));
    fold->job.closing = gs_text_string(&out);
    return gs_arena_status(unit->arena);
}
