/* Memory that is freed all at once, and text built in it. */
#ifndef GS_BASE_ARENA_H
#define GS_BASE_ARENA_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>

/* Starts zeroed. Running out of memory sets `failed` and leaves strings empty or short, so code
 * that builds text checks once, with gs_arena_status, before it uses the text. */
typedef struct gs_arena {
    struct gs_arena_block *blocks;
    char *next;
    size_t left;
    bool failed;
} gs_arena;

/* Zeroed and aligned to 16, or NULL. */
void *gs_arena_alloc(gs_arena *arena, size_t bytes);
void gs_arena_free(gs_arena *arena);
gs_status gs_arena_status(const gs_arena *arena);

/* These never return NULL. */
const char *gs_format(gs_arena *arena, const char *format, ...) GS_PRINTF(2, 3);
const char *gs_vformat(gs_arena *arena, const char *format, va_list list) GS_PRINTF(2, 0);
const char *gs_substring(gs_arena *arena, const char *start, size_t length);

/* A growing string; start it as {arena}. */
typedef struct gs_text {
    gs_arena *arena;
    char *data;
    size_t length, capacity;
} gs_text;

void gs_text_bytes(gs_text *text, const void *bytes, size_t length);
void gs_text_add(gs_text *text, const char *string);
void gs_text_format(gs_text *text, const char *format, ...) GS_PRINTF(2, 3);
const char *gs_text_string(const gs_text *text);

/* A growing list of strings that ends with NULL; start it as {arena}. It does not copy them. */
typedef struct gs_strings {
    gs_arena *arena;
    const char **items;
    size_t count, capacity;
} gs_strings;

void gs_strings_add(gs_strings *list, const char *string);
void gs_strings_extend(gs_strings *list, const char *const *strings); /* up to a NULL, if any */
bool gs_strings_has(const gs_strings *list, const char *string);

#endif
