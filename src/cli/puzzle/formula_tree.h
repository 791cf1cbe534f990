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

/* Which operand is which, in a sum, a fold or a random number. */
enum { OPERAND_FROM, OPERAND_TO, OPERAND_BODY, OPERAND_START, MAX_OPERANDS };

/* A node of the tree. The operands of an array's name are its indices. */
struct formula {
    formula_kind kind;
    double number;

    /* The position in the scope of a name, or of a loop's index. A fold's total has the next one.
     */
    int position;
    const formula *operands[MAX_OPERANDS];
};

#endif
