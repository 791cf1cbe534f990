/* Arenas, and the strings and lists that are built in them.
 *
 * An arena hands out memory that is freed all at once, so code that makes many small objects needs
 * no clean-up on its error paths. */
#ifndef GS_BASE_ARENA_H
#define GS_BASE_ARENA_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>

/* A zeroed arena is empty. Running out of memory sets `failed` and leaves strings empty or short,
 * so code that builds text checks once, with gs_arena_status, before it uses the text. */
typedef struct gs_arena {
    struct gs_arena_block *blocks; /* newest first */
    char *next;                    /* the first free byte of the newest block */
    size_t left;                   /* how many bytes are free there */
    bool failed;
} gs_arena;

/* Returns zeroed memory that is aligned to 16 bytes, or NULL. */
void *gs_arena_alloc(gs_arena *arena, size_t bytes);

/* Frees all that was allocated. The arena is then empty, and can be used again. */
void gs_arena_free(gs_arena *arena);

/* Fails if any allocation in the arena has failed. */
gs_status gs_arena_status(const gs_arena *arena);

/* Formats as printf does. Returns "" if there is no memory, and never NULL. */
const char *gs_format(gs_arena *arena, const char *format, ...) GS_PRINTF(2, 3);

/* Formats as vprintf does. Returns "" if there is no memory, and never NULL. */
const char *gs_vformat(gs_arena *arena, const char *format, va_list list) GS_PRINTF(2, 0);

/* Copies `length` bytes and adds a NUL. Returns "" if there is no memory, and never NULL. */
const char *gs_substring(gs_arena *arena, const char *start, size_t length);

/* A growing string, which starts as {arena}. `data` is NULL until something is added, and from then
 * on it ends with a NUL. */
typedef struct gs_text {
    gs_arena *arena;
    char *data;
    size_t length, capacity;
} gs_text;

/* Appends bytes, which may include NULs. */
void gs_text_bytes(gs_text *text, const void *bytes, size_t length);

/* Appends a string. */
void gs_text_add(gs_text *text, const char *string);

/* Appends what printf would print. */
void gs_text_format(gs_text *text, const char *format, ...) GS_PRINTF(2, 3);

/* Returns the text so far, which is "" if nothing has been added. */
const char *gs_text_string(const gs_text *text);

/* A growing list of strings, which starts as {arena}. It does not copy the strings. `items` is NULL
 * until something is added, and from then on it ends with NULL, as argv does. */
typedef struct gs_strings {
    gs_arena *arena;
    const char **items;
    size_t count, capacity;
} gs_strings;

/* Appends one string. */
void gs_strings_add(gs_strings *list, const char *string);

/* Appends each string of an array that ends with NULL. The array itself may be NULL. */
void gs_strings_extend(gs_strings *list, const char *const *strings);

/* Whether the list has a string that is equal to this one. */
bool gs_strings_has(const gs_strings *list, const char *string);

#endif
