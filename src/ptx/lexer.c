#include "ptx/parser.h"

#include <stdio.h>

#define TYPE_ROW(name, spelling, bytes, kind) {spelling, bytes, kind},
const ptx_type_info ptx_types[PTX_TYPE_COUNT] = {{""}, PTX_TYPES(TYPE_ROW)};

ptx_type ptx_type_named(const char *name, size_t length) {
    for (int type = 1; type < PTX_TYPE_COUNT; type++) {
        const char *each = ptx_types[type].name;
        if (*each == *name && strncmp(each, name, length) == 0 && !each[length])
            return type;
    }
    return PTX_NO_TYPE;
}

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
    ptx_fail(p, "expected %s, not '%.*s'", what, p->length < 60 ? (int)p->length : 60, p->start);
}

void *ptx_need(const ptx_parser *p, const void *allocated) {
    if (!allocated || p->arena->failed)
        ptx_fail(p, "out of host memory");
    return (void *)allocated;
}

void ptx_deepen(ptx_parser *p) {
    if (++p->depth > PTX_MAX_NESTING)
        ptx_fail(p, "brackets nest deeper than the limit of %d", PTX_MAX_NESTING);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$';
}

static const char *skip_space(ptx_parser *p, const char *c) {
    for (;; c++) {
        if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n") - 1;
        } else if (c[0] == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            if (!end)
                ptx_fail(p, "a comment does not end");
            for (; c <= end; c++)
                p->line += *c == '\n';
        } else if (*c == ' ' || (*c >= '\t' && *c <= '\r')) {
            p->line += *c == '\n';
        } else {
            return c;
        }
    }
}

static const char *skip_word(const char *c, bool takes_dots) {
    for (;; c++) {
        if (c[0] == ':' && c[1] == ':')
            c++;
        else if (!is_letter(*c) && !is_digit(*c) && !(takes_dots && *c == '.'))
            return c;
    }
}

static const char *skip_number(const char *start) {
    const char *c = skip_word(start, true);
    bool is_hexadecimal = start[0] == '0' && is_letter(start[1]);
    if (!is_hexadecimal && (c[-1] | 32) == 'e' && (*c == '-' || *c == '+'))
        return skip_word(c + 1, false);
    return c;
}

static const char *skip_string(ptx_parser *p, const char *c) {
    for (c++; *c != '"'; c += 1 + (c[0] == '\\' && c[1]))
        if (!*c || *c == '\n')
            ptx_fail(p, "a string does not end");
    return c + 1;
}

void ptx_advance(ptx_parser *p) {
    const char *c = p->start = skip_space(p, p->start + p->length);
    const char *end = c + 1;
    if (!*c) {
        p->kind = PTX_END;
        end = c;
    } else if (is_letter(*c) || (*c == '%' && (is_letter(c[1]) || is_digit(c[1])))) {
        p->kind = PTX_WORD;
        end = skip_word(end, true);
    } else if (is_digit(*c) || (*c == '.' && is_digit(c[1]))) {
        p->kind = PTX_NUMBER;
        end = skip_number(c);
    } else if (*c == '.' && is_letter(c[1])) {
        p->kind = PTX_DIRECTIVE;
        end = skip_word(end, false);
    } else if (*c == '"') {
        p->kind = PTX_STRING;
        end = skip_string(p, c);
    } else {
        p->kind = PTX_MARK;
        end += (*c == '<' || *c == '>') && c[1] == *c;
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

const char *ptx_string(ptx_parser *p) {
    if (p->kind != PTX_STRING)
        ptx_expected(p, "a string");
    char *text = ptx_need(p, gs_arena_alloc(p->arena, p->length));
    char *out = text;
    for (const char *c = p->start + 1; c < p->start + p->length - 1; out++) {
        bool is_escape = *c == '\\';
        c += is_escape;
        if (!is_escape || !is_digit(*c))
            *out = *c++;
        else
            for (int k = 0; k < 3 && is_digit(*c); k++)
                *out = (char)(*out * 8 + *c++ - '0');
    }
    ptx_advance(p);
    return text;
}
