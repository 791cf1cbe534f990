/* The tokeniser keeps no state: a token points into its text, and the next one starts at its end.
 */
#include "base/token.h"

#include "base/string.h"

#include <string.h>

/* <ctype.h> is avoided because its answers depend on the host program's locale. */
static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool starts_comment(const char *p) {
    return p[0] == '/' && p[1] == '*';
}

/* Skips white space, comments and line continuations. It stops at a comment that never ends. */
static const char *skip_space(const char *p) {
    for (;;) {
        p += strspn(p, " \t\r\n\f\v");
        const char *comment_end = starts_comment(p) ? strstr(p + 2, "*/") : NULL;
        if (comment_end)
            p = comment_end + 2;
        else if (p[0] == '/' && p[1] == '/')
            p += strcspn(p, "\n");
        else if (p[0] == '\\' && (p[1] == '\n' || p[1] == '\r'))
            p++;
        else
            return p;
    }
}

static gs_token make_token(gs_token_kind kind, const char *start, const char *end) {
    return (gs_token){.kind = kind, .length = (int)(end - start), .start = start};
}

/* Reads a string or a character constant, which must end on its line. */
static gs_token read_quoted(const char *start) {
    const char quote = *start;
    const char *p = start + 1;
    while (*p && *p != quote && *p != '\n') {
        bool is_escape = p[0] == '\\' && p[1];
        p += is_escape ? 2 : 1;
    }
    if (*p != quote)
        return make_token(GS_TOKEN_UNCLOSED, start, start + 1);
    return make_token(quote == '"' ? GS_TOKEN_STRING : GS_TOKEN_CHARACTER, start, p + 1);
}

static int punctuation_length(const char *p) {
    if ((p[0] == '<' || p[0] == '>') && p[1] == p[0]) /* <<, >>, <<= and >>= */
        return p[2] == '=' ? 3 : 2;
    if (p[1] == '=' && strchr("+-*/%&|^<>=!", p[0])) /* +=, <=, != and the like */
        return 2;
    if (p[1] == p[0] && strchr("+-&|", p[0])) /* ++, --, && and || */
        return 2;
    return p[0] == '-' && p[1] == '>' ? 2 : 1;
}

gs_token gs_token_first(const char *text) {
    const char *start = skip_space(text);
    const char *p = start;
    if (!*p)
        return make_token(GS_TOKEN_END, start, start);
    if (*p == '"' || *p == '\'')
        return read_quoted(start);
    if (starts_comment(p))
        return make_token(GS_TOKEN_UNCLOSED, start, start + strlen(start));
    if (is_digit(p[0]) || (p[0] == '.' && is_digit(p[1]))) {
        /* As in C's preprocessor, a number takes in letters, dots, and the sign of an exponent. */
        while (is_word(*p) || *p == '.' || ((*p == '+' || *p == '-') && strchr("eEpP", p[-1])))
            p++;
        return make_token(GS_TOKEN_NUMBER, start, p);
    }
    while (is_word(*p))
        p++;
    if (p > start)
        return make_token(GS_TOKEN_NAME, start, p);
    return make_token(GS_TOKEN_PUNCTUATION, start, start + punctuation_length(start));
}

gs_token gs_token_next(gs_token token) {
    return gs_token_first(token.start + token.length);
}

bool gs_token_is(gs_token token, const char *spelling) {
    return token.length && token.start[0] == spelling[0] &&
           strncmp(token.start, spelling, (size_t)token.length) == 0 && !spelling[token.length];
}

bool gs_is_identifier(const char *text) {
    gs_token token = gs_token_first(text);
    return token.kind == GS_TOKEN_NAME && token.start == text && !text[token.length];
}

const char *gs_skip_bom(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return gs_starts_with(text, mark) ? text + strlen(mark) : text;
}
