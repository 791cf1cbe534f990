/* Cuts PTX text into tokens, one at a time, and reports errors in it. */
#include "ptx/parser.h"

#include <stdio.h>

enum { LONGEST_QUOTE = 60 }; /* of a token, in a message */

void ptx_fail(const ptx_parser *p, const char *format, ...) {
    char cause[512];
    va_list list;
    va_start(list, format);
    vsnprintf(cause, sizeof cause, format, list);
    va_end(list);
    gs_error_set("line %d of the PTX: %s", p->line, cause);
    longjmp(*p->escape, 1);
}

void ptx_expected(const ptx_parser *p, const char *what) {
    if (p->kind == PTX_END)
        ptx_fail(p, "expected %s, but the text ends", what);
    if (*p->start < ' ' || *p->start > '~')
        ptx_fail(p, "expected %s, not the byte 0x%02x", what, (unsigned char)*p->start);
    const int shown = p->length < LONGEST_QUOTE ? (int)p->length : LONGEST_QUOTE;
    ptx_fail(p, "expected %s, not '%.*s'", what, shown, p->start);
}

void *ptx_need(const ptx_parser *p, const void *allocated) {
    if (!allocated || p->arena->failed)
        ptx_fail(p, "out of host memory");
    return (void *)allocated;
}

void ptx_deepen(ptx_parser *p) {
    p->depth++;
    if (p->depth > PTX_MAX_NESTING)
        ptx_fail(p, "brackets nest deeper than the limit of %d", PTX_MAX_NESTING);
}

/* Whether a name may start with the character. */
static bool is_letter(char c) {
    return (ptx_lower(c) >= 'a' && ptx_lower(c) <= 'z') || c == '_' || c == '$';
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

void ptx_count_lines(ptx_parser *p, const char *start, const char *end) {
    for (const char *c = start; c < end; c++)
        if (*c == '\n')
            p->line++;
}

/* Each of the functions below returns the end of what starts at `c`. */

static const char *skip_space_and_comments(ptx_parser *p, const char *c) {
    for (;;) {
        if (is_space(*c)) {
            ptx_count_lines(p, c, c + 1);
            c++;
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            if (!end)
                ptx_fail(p, "a comment does not end");
            ptx_count_lines(p, c, end);
            c = end + 2;
        } else {
            return c;
        }
    }
}

/* A word may have `::` in it, as in shared::cta. */
static const char *skip_word(const char *c, bool takes_dots) {
    for (;;) {
        if (is_letter(*c) || ptx_is_digit(*c) || (takes_dots && *c == '.'))
            c++;
        else if (c[0] == ':' && c[1] == ':')
            c += 2;
        else
            return c;
    }
}

/* The exponent of a decimal number may have a sign, as in 1e-3. */
static const char *skip_number(const char *c) {
    const bool is_hexadecimal = c[0] == '0' && is_letter(c[1]);
    const char *end = skip_word(c, true);
    if (!is_hexadecimal && ptx_lower(end[-1]) == 'e' && (*end == '-' || *end == '+'))
        return skip_word(end + 1, false);
    return end;
}

static const char *skip_string(const ptx_parser *p, const char *c) {
    for (c++; *c != '"'; c++) {
        if (!*c || *c == '\n')
            ptx_fail(p, "a string does not end");
        if (c[0] == '\\' && c[1])
            c++;
    }
    return c + 1;
}

void ptx_advance(ptx_parser *p) {
    const char *c = skip_space_and_comments(p, p->start + p->length);
    const char *end;
    p->start = c;
    if (!*c) {
        p->kind = PTX_END;
        end = c;
    } else if (is_letter(*c) || (*c == '%' && (is_letter(c[1]) || ptx_is_digit(c[1])))) {
        p->kind = PTX_WORD;
        end = skip_word(c + 1, true);
    } else if (ptx_is_digit(*c) || (*c == '.' && ptx_is_digit(c[1]))) {
        p->kind = PTX_NUMBER;
        end = skip_number(c);
    } else if (*c == '.' && is_letter(c[1])) {
        p->kind = PTX_DIRECTIVE;
        end = skip_word(c + 1, false);
    } else if (*c == '"') {
        p->kind = PTX_STRING;
        end = skip_string(p, c);
    } else {
        const bool is_shift = (*c == '<' || *c == '>') && c[1] == *c;
        p->kind = PTX_MARK;
        end = is_shift ? c + 2 : c + 1;
    }
    p->length = (size_t)(end - c);
}

void ptx_expect(ptx_parser *p, const char *spelling) {
    if (!ptx_accept(p, spelling))
        ptx_expected(p, gs_format(p->arena, "'%s'", spelling));
}

const char *ptx_word(ptx_parser *p) {
    if (p->kind != PTX_WORD)
        ptx_expected(p, "a name");
    const char *word = ptx_need(p, gs_substring(p->arena, p->start, p->length));
    ptx_advance(p);
    return word;
}

/* A backslash comes before up to three octal digits, or before a character that stands for itself.
 */
const char *ptx_string(ptx_parser *p) {
    if (p->kind != PTX_STRING)
        ptx_expected(p, "a string");
    char *text = ptx_need(p, gs_arena_alloc(p->arena, p->length));
    const char *closing_quote = p->start + p->length - 1;
    char *out = text;
    for (const char *c = p->start + 1; c < closing_quote; out++) {
        const bool is_escape = *c == '\\';
        if (is_escape)
            c++;
        if (!is_escape || !ptx_is_digit(*c)) {
            *out = *c++;
            continue;
        }
        for (int k = 0; k < 3 && ptx_is_digit(*c); k++)
            *out = (char)(*out * 8 + *c++ - '0');
    }
    ptx_advance(p);
    return text;
}

void ptx_skip_statement(ptx_parser *p) {
    while (!ptx_accept(p, ";")) {
        if (p->kind == PTX_END)
            ptx_expected(p, "';'");
        ptx_advance(p);
    }
}
