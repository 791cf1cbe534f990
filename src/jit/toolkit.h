/* Finding NVIDIA's compiler. */
#ifndef GS_JIT_TOOLKIT_H
#define GS_JIT_TOOLKIT_H

#include "base/arena.h"
#include "base/hash.h"

#include <limits.h>

/* Gives the real path of NVIDIA's nvcc, or fails and says how to install it. `beside` is the folder
 * of Gridstride's library. */
gs_status gs_find_nvcc(gs_arena *arena, const char *beside, char path[PATH_MAX]);

/* Returns the first path under `root` that matches a glob pattern, or NULL. The pattern may have
 * {alternatives,in braces}. `root` is taken literally. */
const char *gs_first_match(gs_arena *arena, const char *root, const char *pattern);

/* Mixes in what tells one build of a tool from another: its path, size and date. */
void gs_digest_file_identity(gs_digest *digest, const char *path);

#endif
