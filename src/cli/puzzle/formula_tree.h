/* What reading a formula makes, and evaluating it walks. */
#ifndef GS_CLI_PUZZLE_FORMULA_TREE_H
#define GS_CLI_PUZZLE_FORMULA_TREE_H

#include "cli/puzzle/formula.h"

// clang-format off
typedef enum formula_kind {
    FORMULA_NUMBER, FORMULA_NAME, FORMULA_CHOICE, FORMULA_OR, FORMULA_AND, FORMULA_EQUAL,
    FORMULA_UNEQUAL, FORMULA_LESS, FORMULA_AT_MOST, FORMULA_GREATER, FORMULA_AT_LEAST, FORMULA_ADD,
    FORMULA_SUBTRACT, FORMULA_MULTIPLY, FORMULA_DIVIDE, FORMULA_REMAINDER, FORMULA_NEGATE,
    FORMULA_NOT, FORMULA_MIN, FORMULA_MAX, FORMULA_POW, FORMULA_ABS, FORMULA_FLOOR, FORMULA_CEIL,
    FORMULA_SQRT, FORMULA_EXP, FORMULA_LOG, FORMULA_RANDOM, FORMULA_SUM, FORMULA_FOLD
} formula_kind;
// clang-format on

/* The operands of a name are its indices. Those of a sum are its bounds and its term, and those of
 * a fold its bounds, its step and its start. */
struct formula {
    formula_kind kind;
    double number;
    int slot; /* of the name; or of a loop's index, which a fold's total follows */
    const formula *operands[4];
};

#endif
