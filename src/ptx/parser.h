/* What the parts of the parser share. An error jumps out of them all; the arena holds everything.
 */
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
    PTX_MARK
} ptx_token_kind;

typedef struct ptx_parser {
    gs_arena *arena;
    ptx_token_kind kind; /* these four are the next token */
    const char *start;
    size_t length;
    int line;
    int depth;
    jmp_buf *escape;
} ptx_parser;

/* lexer.c */
_Noreturn void ptx_fail(const ptx_parser *p, const char *format, ...) GS_PRINTF(2, 3);
_Noreturn void ptx_expected(const ptx_parser *p, const char *what);
void *ptx_need(const ptx_parser *p, const void *allocated);
void ptx_advance(ptx_parser *p);
void ptx_expect(ptx_parser *p, const char *spelling);
const char *ptx_word(ptx_parser *p);
const char *ptx_string(ptx_parser *p);
void ptx_deepen(ptx_parser *p);

static inline bool ptx_at(const ptx_parser *p, const char *spelling) {
    return *p->start == *spelling && p->length == strlen(spelling) &&
           memcmp(p->start, spelling, p->length) == 0;
}

static inline bool ptx_accept(ptx_parser *p, const char *spelling) {
    if (!ptx_at(p, spelling))
        return false;
    ptx_advance(p);
    return true;
}

#define PTX_NEW(p, type) ((type *)ptx_need(p, gs_arena_alloc((p)->arena, sizeof(type))))

/* operand.c. Names are left as PTX_NAME. */
ptx_operand ptx_read_operand(ptx_parser *p);
ptx_operand ptx_read_operands(ptx_parser *p, const char *closer);
ptx_operand ptx_read_constant(ptx_parser *p);
uint64_t ptx_read_count(ptx_parser *p, uint64_t most, const char *what);

/* variable.c */
bool ptx_at_space(const ptx_parser *p);
ptx_variable *ptx_read_declaration(ptx_parser *p, ptx_linkage linkage);
ptx_variable *ptx_read_parameters(ptx_parser *p);

/* body.c */
void ptx_read_body(ptx_parser *p, const ptx_function *function, ptx_body *body);
void ptx_skip_statement(ptx_parser *p);

#endif
