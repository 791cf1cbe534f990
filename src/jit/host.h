/* The system C compiler, as a way to get a function at run time. */
#ifndef GS_JIT_HOST_H
#define GS_JIT_HOST_H

#include "jit/source.h"

/* Gives the compiler's command: GRIDSTRIDE_CC, or else the first of cc, gcc and clang that is on
 * the PATH. */
gs_status gs_host_compiler(const char **command);

/* Compiles and loads the C code `text`, and gives the address of the symbol `gs_entry` in it. Code
 * that this process has loaded before, or that is in the cache, is not compiled again. It stays
 * loaded for good. `target` is a compiler flag that picks the instruction set, or "". */
gs_status gs_host_load(gs_arena *arena, const char *text, const gs_source *source,
                       const char *target, const void **entry);

#endif
