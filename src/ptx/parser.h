/* What the parts of the parser share.
 *
 * It is a recursive-descent parser with one token of look-ahead. Everything that it makes is in one
 * arena, so an error simply jumps out of all the parts. */
#ifndef GS_PTX_PARSER_H
#define GS_PTX_PARSER_H

#include "ptx/ptx.h"

#include <setjmp.h>
#include <string.h>

typedef enum ptx_token_kind {
    PTX_END,
    PTX_WORD,      /* %r1, ld.global.u32 */
    PTX_DIRECTIVE, /* .reg */
    PTX_NUMBER,
    PTX_STRING,
    PTX_MARK /* punctuation */
} ptx_token_kind;

typedef struct ptx_parser {
    gs_arena *arena;
    int depth;       /* of brackets and unary operators */
    jmp_buf *escape; /* for errors */

    /* The next token. */
    ptx_token_kind kind;
    const char *start;
    size_t length;
    int line;
} ptx_parser;

/* lexer.c */

/* Ends the parsing with an error at the next token's line. */
_Noreturn void ptx_fail(const ptx_parser *p, const char *format, ...) GS_PRINTF(2, 3);

/* Fails, saying that the next token is not what was expected. */
_Noreturn void ptx_expected(const ptx_parser *p, const char *what);

/* Returns `allocated`, or fails if it is NULL or the arena has run out of memory. */
void *ptx_need(const ptx_parser *p, const void *allocated);

/* Moves on to the following token. */
void ptx_advance(ptx_parser *p);

/* Takes the next token, which must be spelled like that. */
void ptx_expect(ptx_parser *p, const char *spelling);

/* Takes the next token, which must be a word, and returns a copy. */
const char *ptx_word(ptx_parser *p);

/* Takes the next token, which must be a string, and returns what it stands for. */
const char *ptx_string(ptx_parser *p);

/* Takes all tokens up to and including the next semicolon. */
void ptx_skip_statement(ptx_parser *p);

/* Adds the line breaks in a stretch of text that is skipped to the line number. */
void ptx_count_lines(ptx_parser *p, const char *start, const char *end);

/* Adds one to the depth, or fails if that is too deep. The caller takes it off again. */
void ptx_deepen(ptx_parser *p);

/* Whether the next token is spelled like that. */
static inline bool ptx_at(const ptx_parser *p, const char *spelling) {
    return *p->start == *spelling && p->length == strlen(spelling) &&
           memcmp(p->start, spelling, p->length) == 0;
}

/* Takes the next token if it is spelled like that, and says whether it did. */
static inline bool ptx_accept(ptx_parser *p, const char *spelling) {
    if (!ptx_at(p, spelling))
        return false;
    ptx_advance(p);
    return true;
}

/* Unlike isdigit and tolower, these two do not depend on the program's locale. */

static inline bool ptx_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char ptx_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

#define PTX_NEW(p, type) ((type *)ptx_need(p, gs_arena_alloc((p)->arena, sizeof(type))))

/* constant.c */

/* Reads a constant expression. The result is a PTX_INTEGER, a PTX_SINGLE or a PTX_DOUBLE. */
ptx_operand ptx_read_constant(ptx_parser *p);

/* Reads the rest of a constant expression whose first operand has been read. */
ptx_operand ptx_continue_constant(ptx_parser *p, ptx_operand first);

/* Reads a constant expression that must be an integer. */
uint64_t ptx_read_integer(ptx_parser *p);

/* Reads an integer from 0 to `most`. An error calls it `what`. */
uint64_t ptx_read_count(ptx_parser *p, uint64_t most, const char *what);

/* operand.c. Both leave every name as a PTX_NAME. */

ptx_operand ptx_read_operand(ptx_parser *p);

/* Reads operands with commas between them, and then `closer`. The result is a PTX_LIST. */
ptx_operand ptx_read_operands(ptx_parser *p, const char *closer);

/* variable.c */

/* Whether the next token is a state space, such as .shared. */
bool ptx_at_space(const ptx_parser *p);

/* Reads a declaration, from its state space to its semicolon, and returns its variables. */
ptx_variable *ptx_read_declaration(ptx_parser *p, ptx_linkage linkage);

/* Reads a list of parameters in parentheses, if one comes next. Returns NULL if there are none. */
ptx_variable *ptx_read_parameters(ptx_parser *p);

/* body.c */

/* Reads a function's body, from its opening brace on. */
void ptx_read_body(ptx_parser *p, const ptx_function *function, ptx_body *body);

#endif
