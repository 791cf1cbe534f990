/* Helpers for finding and loading shared libraries at run time. NVIDIA's libraries are never linked
 * in, so that one binary runs with or without them. */
#ifndef GS_BASE_LIBRARY_H
#define GS_BASE_LIBRARY_H

#include "base/arena.h"

/* A symbol, and where its address goes in a table of functions. */
typedef struct gs_symbol {
    const char *name;
    size_t offset;
} gs_symbol;

/* Fills `table` from a library that dlopen gave. Returns the name of the first symbol that is
 * missing, or NULL if all were found. */
const char *gs_library_bind(void *library, const gs_symbol *symbols, size_t count, void *table);

/* Returns the directory of the loaded file that holds `address`, or "." if that is not known. */
const char *gs_library_directory(gs_arena *arena, const void *address);

/* An environment variable, or NULL if it is unset or empty. */
const char *gs_environment(const char *name);

#endif
