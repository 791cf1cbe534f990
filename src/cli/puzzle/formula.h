/* Formulas: the small language in which a puzzle gives its shapes, inputs, answers and budgets, as
 * in "sum(n, 0, size, a[n] * b[n])". A formula is read once into a tree, and evaluated many times.
 */
#ifndef GS_CLI_PUZZLE_FORMULA_H
#define GS_CLI_PUZZLE_FORMULA_H

#include "base/arena.h"

enum { FORMULA_MAX_RANK = 3, FORMULA_MAX_NAMES = 48 };

typedef struct formula formula;

/* A name and its value: a number if the rank is 0, and otherwise an array in C order. */
typedef struct formula_name {
    const char *name;
    int rank;
    int64_t shape[FORMULA_MAX_RANK];
    double number;
    const double *cells;
} formula_name;

/* The names that a formula can use. It starts zeroed. A formula refers to a name by its position
 * here, so it must be evaluated in a scope with the same names, in the same order, as it was read
 * in. */
typedef struct formula_scope {
    formula_name names[FORMULA_MAX_NAMES];
    int count;
    uint64_t random; /* the state of random() */
    uint64_t steps;  /* how many nodes have been evaluated, of which there is a limit */
} formula_scope;

/* Adds a name. Fails if it is taken, or is not an identifier. */
gs_status formula_declare(formula_scope *scope, formula_name name);

/* Parses a formula. Only the scope's names and their ranks matter here, not their values. */
gs_status formula_read(gs_arena *arena, const char *text, const formula_scope *scope,
                       bool may_be_random, const formula **read);

/* Gives the formula's value. Fails on an index outside its array, or after too many steps. */
gs_status formula_evaluate(const formula *f, formula_scope *scope, double *value);

/* Like formula_evaluate, but it also fails unless the value is a whole number in that range. */
gs_status formula_count(const formula *f, formula_scope *scope, int64_t least, int64_t most,
                        int64_t *count);

#endif
