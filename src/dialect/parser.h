/* The translator's insides: a recursive descent that yields typed text. Errors leave by longjmp,
 * which is safe because everything lives in the unit's arena. */
#ifndef GS_DIALECT_PARSER_H
#define GS_DIALECT_PARSER_H

#include "base/token.h"
#include "dialect/translate.h"

#include <setjmp.h>

/* A translated expression. With no code, just a type. */
typedef struct gs_value {
    const char *code;
    const char *at;       /* where it starts in the user's text */
    gs_type type;         /* as NumPy would name it; dtype 0 if unknown */
    const char *spelling; /* of a type from the header */
    int pointers;
    bool is_void;
    bool stored;     /* the code has exactly that type, rather than the one it is computed in */
    bool place;      /* an lvalue */
    bool constant;   /* which cannot be assigned */
    bool local;      /* which is in, or points to, one thread's own memory */
    bool weak;       /* it takes the type of what it meets */
    bool varies;     /* it is weak, and comes from a scalar argument */
    bool literal;    /* it is weak, and is the integer below */
    bool is_whole;   /* it is the name of a whole array */
    bool is_regular; /* it comes of numbers, scalars, positions and loops' counters, not data */
    bool compares_literals; /* both sides of the comparison below are literals */
    int height;
    int64_t integer;
    gs_variable *variable; /* that it is, or is a part of */
    gs_token comparison;   /* its last operator, if that is one and no parentheses enclose it */
} gs_value;

typedef struct gs_local {
    const char *name;
    gs_value value;
    struct gs_local *next;
    const char *number; /* of `const int n = 4`, which is a constant to C++ but not to C */
} gs_local;

typedef struct gs_parser {
    gs_translation *job;
    gs_unit *unit;
    gs_arena *arena;
    gs_token token;
    const char *previous_end; /* of the token before it */
    gs_local *locals;
    int depth, loops;
    int open_brackets; /* round and square ones, before the token */
    int assignments;   /* so far */
    gs_subscript *last_subscript;
    const char *certain; /* where an expression starts that every element runs, if one does */
    bool has_return;
    bool has_regular_initialiser; /* the declarator that was read last */
    bool in_constant;             /* C needs a constant here, so no helper may be called */
    gs_dtype array_real;          /* the floating type of the arrays */
    gs_value result;
    const char *line_start; /* how far `line` has been counted */
    int line;
    jmp_buf failed;
} gs_parser;

/* parser.c */
_Noreturn void gs_parse_fail(gs_parser *p, const char *at, const char *format, ...) GS_PRINTF(3, 4);
_Noreturn void gs_parse_unexpected(gs_parser *p, const char *wanted);
void gs_parse_advance(gs_parser *p);
bool gs_parse_accept(gs_parser *p, const char *spelling);
void gs_parse_expect(gs_parser *p, const char *spelling);
const char *gs_parse_name(gs_parser *p, const char *wanted);
const char *gs_token_text(gs_parser *p, gs_token token);
void gs_parse_enter(gs_parser *p);
const gs_local *gs_parse_local(const gs_parser *p, const char *name);
gs_variable *gs_parse_variable(const gs_parser *p, const char *name);

/* A #line for the user's line that holds `at`. */
const char *gs_parse_line(gs_parser *p, const char *at);

/* value.c */
gs_kind gs_value_kind(gs_value value);
bool gs_value_is_number(gs_value value);
bool gs_value_is_unknown(gs_value value);
const char *gs_value_describe(gs_parser *p, gs_value value);
const char *gs_value_spell(gs_parser *p, gs_value type);

/* A new value of a type that arithmetic gives, made from `a` and `b`. */
gs_value gs_value_make(gs_parser *p, gs_dtype dtype, gs_value a, gs_value b, const char *format,
                       ...) GS_PRINTF(5, 6);

/* The value as code of the type it is computed in; as a condition; and as exactly `type`. */
const char *gs_value_load(gs_parser *p, gs_value value);
const char *gs_value_truth(gs_parser *p, gs_value value);
const char *gs_value_convert(gs_parser *p, gs_value value, gs_value type);

/* The value as code for a subscript. Fails unless it is an integer. */
const char *gs_value_index(gs_parser *p, gs_value value);

/* The value ready for arithmetic with others of `dtype`. */
const char *gs_value_operand(gs_parser *p, gs_value value, gs_dtype dtype);

/* Notes that a scalar argument is narrowed to `dtype`, so that it must fit. */
void gs_value_bound(gs_value value, gs_dtype dtype);

/* The type that two numbers meet in, with its weakness. */
gs_value gs_value_common(gs_value a, gs_value b);

/* operator.c */
gs_value gs_apply_unary(gs_parser *p, gs_token op, gs_value a);
gs_value gs_apply_binary(gs_parser *p, gs_token op, gs_value a, gs_value b);
gs_value gs_apply_choice(gs_parser *p, gs_value condition, gs_value a, gs_value b);
gs_value gs_apply_comma(gs_parser *p, gs_value first, gs_value last);
gs_value gs_apply_assign(gs_parser *p, gs_token op, gs_value place, gs_value b);
gs_value gs_apply_step(gs_parser *p, gs_token op, gs_value place, bool yields_old);
gs_value gs_apply_address(gs_parser *p, gs_value place);
gs_value gs_apply_subscript(gs_parser *p, gs_value pointer, gs_value index);
gs_value gs_apply_member(gs_parser *p, gs_value whole, const char *name, const char *at);

/* call.c */
gs_value gs_apply_call(gs_parser *p, gs_token name, gs_value *args, int count);

/* subscript.c. It starts after the opening bracket. */
gs_value gs_parse_subscript(gs_parser *p, gs_value pointer);

/* python.c */
bool gs_is_comparison(gs_token op);

/* The end of a message about a token that means something in Python, or "". */
const char *gs_python_hint(gs_token token);

/* Fails if `a op b` is valid C, but surely meant as Python. */
void gs_refuse_python_operator(gs_parser *p, gs_token op, gs_value a, gs_value b);

/* Called after an operand. Fails if the comment that follows it reads as Python's `//`. */
void gs_refuse_floor_division(gs_parser *p);

/* neighbour.c */
gs_value gs_apply_neighbour(gs_parser *p, gs_variable *source, const char *at,
                            const gs_value *offsets, int count);

/* expression.c */
bool gs_is_assignment(gs_token token);
gs_value gs_parse_expression(gs_parser *p);
gs_value gs_parse_assignment(gs_parser *p);
const char *gs_parse_constant(gs_parser *p);

/* declaration.c */
bool gs_parse_starts_type(gs_parser *p, gs_token token);
gs_value gs_parse_type(gs_parser *p);
const char *gs_parse_braces(gs_parser *p, gs_value type, int array_depth);
const char *gs_parse_declaration(gs_parser *p);

/* statement.c */
const char *gs_parse_program(gs_parser *p);

#endif
