/* Cutting kernels out of the text of a module. */
#ifndef GS_PTX_SLICE_H
#define GS_PTX_SLICE_H

#include "base/arena.h"

/* The module with only one of its kernels. It expects each kernel to start on a line of its own,
 * as compilers write them. */
const char *ptx_without_other_kernels(gs_arena *arena, const char *ptx, const char *symbol);

#endif
