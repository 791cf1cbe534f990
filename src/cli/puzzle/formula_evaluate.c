/* Evaluating a formula's tree. Every value is a double, and a condition is true if it is not 0. */
#include "cli/puzzle/formula_tree.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_STEPS = 100000000 };

/* SplitMix64. */
static uint64_t next_random(formula_scope *scope) {
    scope->random += 0x9E3779B97F4A7C15;
    uint64_t z = scope->random;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

gs_status formula_count(const formula *f, formula_scope *scope, int64_t least, int64_t most,
                        int64_t *count) {
    double value;
    GS_TRY(formula_evaluate(f, scope, &value));
    if (!(value >= (double)least && value <= (double)most) || value != floor(value))
        return gs_fail(GS_ERROR_FORMAT, "%g is not a whole number from %" PRId64 " to %" PRId64,
                       value, least, most);
    *count = (int64_t)value;
    return GS_OK;
}

static gs_status look_up(const formula *f, formula_scope *scope, double *value) {
    const formula_name *n = &scope->names[f->position];
    int64_t cell = 0;
    int64_t index;
    for (int d = 0; d < n->rank; d++) {
        if (formula_count(f->operands[d], scope, 0, n->shape[d] - 1, &index) != GS_OK)
            return gs_fail(GS_ERROR_FORMAT, "in an index of %s, %s", n->name, gs_error_cause());
        cell = cell * n->shape[d] + index;
    }
    *value = n->rank ? n->cells[cell] : n->number;
    return GS_OK;
}

/* Evaluates the bounds of a loop, which may be empty, or of a random number, which may not. */
static gs_status find_bounds(const formula *f, formula_scope *scope, int64_t *from, int64_t *to) {
    GS_TRY(formula_count(f->operands[OPERAND_FROM], scope, INT32_MIN, INT32_MAX, from));
    int64_t least = f->kind == FORMULA_RANDOM ? *from : INT32_MIN;
    return formula_count(f->operands[OPERAND_TO], scope, least, INT32_MAX, to);
}

static gs_status draw_random(const formula *f, formula_scope *scope, double *value) {
    int64_t from;
    int64_t to;
    GS_TRY(find_bounds(f, scope, &from, &to));
    *value = (double)(from + (int64_t)(next_random(scope) % (uint64_t)(to - from + 1)));
    return GS_OK;
}

/* A sum adds up the values of its body. A fold's body gives the new total itself. */
static gs_status loop(const formula *f, formula_scope *scope, double *total) {
    int64_t from;
    int64_t to;
    bool is_fold = f->kind == FORMULA_FOLD;
    *total = 0;
    GS_TRY(find_bounds(f, scope, &from, &to));
    if (is_fold)
        GS_TRY(formula_evaluate(f->operands[OPERAND_START], scope, total));
    for (int64_t k = from; k < to; k++) {
        double body;
        scope->names[f->position] = (formula_name){.name = "", .number = (double)k};
        if (is_fold)
            scope->names[f->position + 1] = (formula_name){.name = "", .number = *total};
        GS_TRY(formula_evaluate(f->operands[OPERAND_BODY], scope, &body));
        *total = is_fold ? body : *total + body;
    }
    return GS_OK;
}

/* Applies an operator or a function. For && and ||, x has not decided the result. */
static double apply(formula_kind kind, double x, double y) {
    switch (kind) {
    case FORMULA_OR:
    case FORMULA_AND: return y != 0;
    case FORMULA_EQUAL: return x == y;
    case FORMULA_UNEQUAL: return x != y;
    case FORMULA_LESS: return x < y;
    case FORMULA_AT_MOST: return x <= y;
    case FORMULA_GREATER: return x > y;
    case FORMULA_AT_LEAST: return x >= y;
    case FORMULA_ADD: return x + y;
    case FORMULA_SUBTRACT: return x - y;
    case FORMULA_MULTIPLY: return x * y;
    case FORMULA_DIVIDE: return x / y;
    case FORMULA_REMAINDER: return fmod(x, y);
    case FORMULA_NEGATE: return -x;
    case FORMULA_NOT: return x == 0;
    case FORMULA_MIN: return fmin(x, y);
    case FORMULA_MAX: return fmax(x, y);
    case FORMULA_POW: return pow(x, y);
    case FORMULA_ABS: return fabs(x);
    case FORMULA_FLOOR: return floor(x);
    case FORMULA_CEIL: return ceil(x);
    case FORMULA_SQRT: return sqrt(x);
    case FORMULA_EXP: return exp(x);
    default: return log(x);
    }
}

/* As in C, ?:, && and || evaluate only the operands that they need. */
static gs_status evaluate_operator(const formula *f, formula_scope *scope, double *value) {
    double x;
    double y = 0;
    GS_TRY(formula_evaluate(f->operands[0], scope, &x));
    if (f->kind == FORMULA_CHOICE)
        return formula_evaluate(f->operands[x != 0 ? 1 : 2], scope, value);
    if ((f->kind == FORMULA_OR && x != 0) || (f->kind == FORMULA_AND && x == 0)) {
        *value = x != 0;
        return GS_OK;
    }
    if (f->operands[1])
        GS_TRY(formula_evaluate(f->operands[1], scope, &y));
    *value = apply(f->kind, x, y);
    return GS_OK;
}

gs_status formula_evaluate(const formula *f, formula_scope *scope, double *value) {
    scope->steps++;
    if (scope->steps > MAX_STEPS)
        return gs_fail(GS_ERROR_FORMAT, "the case takes more than %d steps to work out", MAX_STEPS);
    switch (f->kind) {
    case FORMULA_NUMBER: *value = f->number; return GS_OK;
    case FORMULA_NAME: return look_up(f, scope, value);
    case FORMULA_SUM:
    case FORMULA_FOLD: return loop(f, scope, value);
    case FORMULA_RANDOM: return draw_random(f, scope, value);
    default: return evaluate_operator(f, scope, value);
    }
}
