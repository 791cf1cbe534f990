/* The system C compiler, as a way to get a function at run time. */
#ifndef GS_JIT_HOST_H
#define GS_JIT_HOST_H

#include "jit/source.h"

/* The command: GRIDSTRIDE_CC, else the first of cc, gcc and clang on the PATH. */
gs_status gs_host_compiler(const char **command);

/* Gives the address of `gs_entry` in `text`: from this process, from the disk, or compiled now. It
 * stays loaded. `target` is a flag that picks the instruction set, or "". */
gs_status gs_host_load(gs_arena *arena, const char *text, const gs_source *source,
                       const char *target, const void **entry);

#endif
