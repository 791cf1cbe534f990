#include "cuda/signature.h"

#include "base/token.h"

#include <stdlib.h>

/* Reads ".param .u64 .ptr .align 1 name" or ".param .align 8 .b8 name[16]", to its comma or
 * bracket. */
static gs_token read_parameter(gs_token token, gs_parameter *parameter) {
    for (gs_token before = {0}; token.kind && !gs_token_is(token, ",") && !gs_token_is(token, ")");
         before = token, token = gs_token_next(token)) {
        char kind = token.start[0];
        long bits = token.kind == GS_TOKEN_NAME ? strtol(token.start + 1, NULL, 10) : 0;
        if (gs_token_is(before, ".") && bits && strchr("usfb", kind))
            *parameter = (gs_parameter){(int)bits / 8, kind == 'f' || kind == 'b' ? kind : 'i'};
        else if (gs_token_is(before, ".") && gs_token_is(token, "ptr"))
            parameter->kind = 'i';
        else if (gs_token_is(before, "["))
            *parameter = (gs_parameter){parameter->size * (int)strtol(token.start, NULL, 10), 's'};
    }
    return token;
}

static void read_entry(gs_arena *arena, const char *text, gs_signature *signature) {
    text += strspn(text, " \t");
    size_t length = strcspn(text, "( \t\r\n"), most = 1;
    signature->symbol = gs_substring(arena, text, length);
    for (const char *c = text; *c && *c != ')'; c++)
        most += *c == ',';
    signature->parameters = gs_arena_alloc(arena, most * sizeof(gs_parameter));
    gs_token token = gs_token_first(text + length);
    while (signature->parameters && (size_t)signature->parameter_count < most && token.kind &&
           !gs_token_is(token, ")") && !gs_token_is(gs_token_next(token), ")"))
        token = read_parameter(gs_token_next(token),
                               &signature->parameters[signature->parameter_count++]);
}

/* The compiler's own variables, such as printf's formats, have names that start with $ or __. */
static bool declares_variable(const char *line, size_t length) {
    if (strncmp(line, ".global ", 8) != 0 && strncmp(line, ".const ", 7) != 0)
        return false;
    size_t end = strcspn(line, "[=;");
    for (end = end < length ? end : length; line[end - 1] == ' ';)
        end--;
    while (end && line[end - 1] != ' ')
        end--;
    return line[end] != '$' && strncmp(line + end, "__", 2) != 0;
}

gs_signature *gs_signatures_read(gs_arena *arena, const char *ptx, bool *has_variables) {
    static const char *const linkages[] = {".visible ", ".weak "};
    gs_signature *first = NULL, **link = &first;
    *has_variables = false;
    for (size_t length; *ptx; ptx += length + (ptx[length] != '\0')) {
        for (size_t k = 0; k < GS_LENGTH(linkages); k++)
            ptx += strncmp(ptx, linkages[k], strlen(linkages[k])) ? 0 : strlen(linkages[k]);
        length = strcspn(ptx, "\n");
        *has_variables |= declares_variable(ptx, length);
        if (strncmp(ptx, ".entry ", 7) == 0 && (*link = gs_arena_alloc(arena, sizeof **link))) {
            read_entry(arena, ptx + 7, *link);
            link = &(*link)->next;
        }
    }
    return first;
}

const char *gs_symbol_name(gs_arena *arena, const char *symbol) {
    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    gs_text name = {arena};
    bool nested = symbol[2] == 'N';
    const char *at = symbol + 2 + nested;
    do {
        char *start;
        size_t length = strtoul(at + (*at == 'L'), &start, 10);
        if (!length || length > strlen(start))
            break;
        /* An anonymous namespace has a name only here. */
        if (strncmp(start, "_GLOBAL__N", 10) != 0 && strncmp(start, "_INTERNAL", 9) != 0)
            gs_text_format(&name, "%s%.*s", name.length ? "::" : "", (int)length, start);
        at = start + length;
    } while (nested);
    gs_text_add(&name, *at == 'I' ? "<...>" : "");
    return gs_text_string(&name);
}
