/* The arithmetic in which a puzzle gives its shapes, inputs, answers and budgets. */
#ifndef GS_CLI_PUZZLE_FORMULA_H
#define GS_CLI_PUZZLE_FORMULA_H

#include "base/arena.h"

enum { FORMULA_MAX_RANK = 3, FORMULA_MAX_NAMES = 48 };

typedef struct formula formula;

/* A number, or an array in C order. */
typedef struct formula_name {
    const char *name;
    int rank;
    int64_t shape[FORMULA_MAX_RANK];
    double number;
    const double *cells;
} formula_name;

/* Starts zeroed. A formula is evaluated in a scope that has the names that it was read in, in the
 * same order. */
typedef struct formula_scope {
    formula_name names[FORMULA_MAX_NAMES];
    int count;
    uint64_t random, steps;
} formula_scope;

/* Fails if the name is taken, or is none. */
gs_status formula_declare(formula_scope *scope, formula_name name);

/* Only the names and their ranks matter here. */
gs_status formula_read(gs_arena *arena, const char *text, const formula_scope *scope,
                       bool may_be_random, const formula **read);

gs_status formula_evaluate(const formula *f, formula_scope *scope, double *value);

/* Fails unless the value is a whole number in that range. */
gs_status formula_count(const formula *f, formula_scope *scope, int64_t least, int64_t most,
                        int64_t *count);

#endif
