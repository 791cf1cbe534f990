#include "base/token.h"

#include <string.h>

/* Not <ctype.h>, whose answers depend on the host program's locale. */
static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static const char *skip_space(const char *p) {
    for (;;) {
        p += strspn(p, " \t\r\n\f\v");
        const char *end = p[0] == '/' && p[1] == '*' ? strstr(p + 2, "*/") : NULL;
        if (end)
            p = end + 2;
        else if (p[0] == '/' && p[1] == '/')
            p += strcspn(p, "\n");
        else if (p[0] == '\\' && (p[1] == '\n' || p[1] == '\r'))
            p++;
        else
            return p;
    }
}

static gs_token quoted(const char *start) {
    const char *p = start + 1;
    while (*p && *p != *start && *p != '\n')
        p += p[0] == '\\' && p[1] ? 2 : 1;
    if (*p != *start)
        return (gs_token){GS_TOKEN_UNCLOSED, 1, start};
    return (gs_token){*p == '"' ? GS_TOKEN_STRING : GS_TOKEN_CHARACTER, (int)(p + 1 - start),
                      start};
}

static int punctuation_length(const char *p) {
    if ((p[0] == '<' || p[0] == '>') && p[1] == p[0])
        return p[2] == '=' ? 3 : 2;
    if (p[1] == '=' && strchr("+-*/%&|^<>=!", p[0]))
        return 2;
    return (p[1] == p[0] && strchr("+-&|", p[0])) || (p[0] == '-' && p[1] == '>') ? 2 : 1;
}

gs_token gs_token_first(const char *text) {
    const char *start = skip_space(text);
    const char *p = start;
    if (!*p)
        return (gs_token){GS_TOKEN_END, 0, start};
    if (*p == '"' || *p == '\'')
        return quoted(start);
    if (p[0] == '/' && p[1] == '*')
        return (gs_token){GS_TOKEN_UNCLOSED, (int)strlen(start), start};
    if (is_digit(p[0]) || (p[0] == '.' && is_digit(p[1]))) {
        while (is_word(*p) || *p == '.' || ((*p == '+' || *p == '-') && strchr("eEpP", p[-1])))
            p++;
        return (gs_token){GS_TOKEN_NUMBER, (int)(p - start), start};
    }
    while (is_word(*p))
        p++;
    if (p > start)
        return (gs_token){GS_TOKEN_NAME, (int)(p - start), start};
    return (gs_token){GS_TOKEN_PUNCTUATION, punctuation_length(start), start};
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
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}
