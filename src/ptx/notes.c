#include "ptx/notes.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE "\n//gridstride:source "
#define LINE "\n//gridstride:line "
#define DECLARE "\n//gridstride:declare "

void ptx_write_source(gs_text *ptx, const char *name, const char *source) {
    gs_text_format(ptx, SOURCE "%.*s", (int)strcspn(name, "\n"), name);
    for (const char *c = source; *c; c += *c == '\n') {
        const size_t length = strcspn(c, "\n");
        gs_text_add(ptx, LINE);
        gs_text_bytes(ptx, c, length);
        c += length;
    }
    gs_text_add(ptx, "\n");
}

/* Moves past the mark, and past what follows it up to one of `ends`. */
static const char *take(gs_arena *arena, const char **c, size_t mark, const char *ends) {
    const char *start = *c + mark;
    *c = start + strcspn(start, ends);
    return gs_substring(arena, start, (size_t)(*c - start));
}

void ptx_read_source(gs_arena *arena, const char *ptx, const char **name, const char **source) {
    const char *c = strstr(ptx, SOURCE);
    gs_text lines = {arena};
    if (!c)
        return;
    *name = take(arena, &c, strlen(SOURCE), "\n");
    while (strncmp(c, LINE, strlen(LINE)) == 0)
        gs_text_format(&lines, "%s\n", take(arena, &c, strlen(LINE), "\n"));
    *source = gs_text_string(&lines);
}

static const char *take_word(gs_arena *arena, const char **c) {
    return take(arena, c, **c == ' ', " \n");
}

static uint32_t take_number(gs_arena *arena, const char **c) {
    return (uint32_t)strtoul(take_word(arena, c), NULL, 10);
}

void ptx_read_declarations(gs_arena *arena, const char *ptx, ptx_debug *debug) {
    for (const char *c = ptx; (c = strstr(c, DECLARE));) {
        const char *symbol = take(arena, &c, strlen(DECLARE), " \n");
        ptx_declared *v = gs_arena_alloc(arena, sizeof *v);
        if (!v)
            return;
        v->name = take_word(arena, &c);
        v->kind = *take_word(arena, &c);
        v->size = v->element_size = take_number(arena, &c);
        const uint32_t rank = take_number(arena, &c);
        v->passed_rank = *c == ' ' ? 0 : rank;
        for (; v->rank < rank && v->rank < PTX_MAX_RANK && *c == ' '; v->rank++)
            v->size *= v->extents[v->rank] = take_number(arena, &c);
        gs_dict_set(&debug->declared, symbol, strlen(symbol), 0, v);
    }
}
