/* From a symbol in PTX back to the name that the user wrote.
 *
 * This folder knows the habits of each compiler and language, so that the simulator need not. */
#ifndef GS_SOURCE_SYMBOL_H
#define GS_SOURCE_SYMBOL_H

#include "base/arena.h"

/* The name of a function or variable as it was written, without a function's parameters. A symbol
 * that is not mangled is returned as it is. A very long name is cut short. */
const char *source_demangle(gs_arena *arena, const char *symbol);

/* Whether Numba compiled the function. */
bool source_is_from_numba(gs_arena *arena, const char *symbol);

/* Whether the function was compiled without optimisation because the command asked for that, even
 * if its PTX has no mark of -G. */
bool source_is_unoptimised_on_request(gs_arena *arena, const char *symbol);

#endif
