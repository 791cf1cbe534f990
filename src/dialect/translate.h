/* Translates the user's expressions and statements into text that means the same as C and as C++.
 *
 * The translator tracks types so that it can spell out what the two languages leave open or do
 * differently: overflow, division by zero, conversions, 16-bit floats and complex numbers. The type
 * of what comes from the user's header is not known, and is left to the macros of dialect.h. */
#ifndef GS_DIALECT_TRANSLATE_H
#define GS_DIALECT_TRANSLATE_H

#include "dialect/unit.h"

enum { GS_MAX_CODE_BYTES = 1 << 16, GS_MAX_NESTING = 100, GS_MAX_CHAIN = 500 };

/* Generated code reaches the first two through a pointer parameter of their name, and the others
 * through a member of their name in *gs_s. */
typedef enum gs_variable_kind {
    GS_VARIABLE_ELEMENT, /* one element of an array */
    GS_VARIABLE_INPUT,   /* an index or an operator's side, which cannot be assigned */
    GS_VARIABLE_SCALAR,
    GS_VARIABLE_POINTER,   /* a whole array */
    GS_VARIABLE_REFERENCE, /* a 0-d array that all elements share */
    GS_VARIABLE_NEIGHBOURS /* a stencil's source, which is called with offsets */
} gs_variable_kind;

typedef struct gs_variable {
    const char *name;
    gs_variable_kind kind;
    gs_type type;
    bool weak;
    int ndim; /* of a whole array */

    /* What translation finds. */
    bool used;
    bool defined; /* it is assigned before anything can read it */
    bool written;
    bool escapes;       /* its address goes where it might be written */
    bool needs_extents; /* it is subscripted along its axes */
    int64_t least;      /* the values that an integer scalar may have */
    uint64_t most;
    gs_dtype bounded_by;
} gs_variable;

/* The member of *gs_s that has an extent of such an array, from the axis and the array's name. No
 * name of the user's starts with a digit. */
#define GS_EXTENT_NAME "%d_%s"

enum { GS_FLAT_INDEX = -1 };

/* A subscript of a whole array that is an index such as `i`, plus or minus a number. */
typedef struct gs_subscript {
    const gs_variable *array, *index;
    int axis; /* of the array, or GS_FLAT_INDEX */
    int64_t offset;
    struct gs_subscript *next;
} gs_subscript;

/* How far a stencil looks along the last three axes. */
typedef struct gs_reach {
    int rank;
    bool is_computed; /* some offset is no literal, so the bounds say nothing */
    int64_t least[3], most[3];
} gs_reach;

typedef struct gs_translation {
    /* Set by the caller. */
    gs_unit *unit;
    const char *label; /* what messages call the text */
    const char *text;
    gs_variable *variables;
    int variable_count;
    bool wants_value; /* the text ends in an expression */

    const char *statements;
    gs_type type;   /* of the value; dtype 0 if only the compiler knows */
    bool is_exact;  /* the value fits `type`, where u8 + u8 would not */
    bool has_calls; /* to functions that may have effects */
    bool has_loops;
    gs_reach reach;
    gs_subscript *subscripts; /* in the order of the text, but inner ones first */
    struct gs_parser *parser;
} gs_translation;

/* Refuses text past the limit of size. Call it before anything else reads the text. */
gs_status gs_code_check(const char *label, const char *text);

/* Whether `text` subscripts `name`, or gives it or its address to an atomic. */
bool gs_code_indexes(const char *text, const char *name, bool is_0d);

/* Whether some part of `text` may run for some elements and not for others. */
bool gs_code_branches(const char *text);

gs_status gs_translate(gs_translation *translation);

/* The statements, and then one that gives the value as `type` to `sink`: "return" or "*p =". */
gs_status gs_translation_body(gs_translation *translation, const char *sink, gs_type type,
                              const char **body);

/* Code that converts `code`, an object of type `from`, by the rules of gs_copy. */
const char *gs_convert_code(gs_unit *unit, const char *code, gs_dtype from, gs_dtype to);

#endif
