/* Finding NVIDIA's compiler. */
#ifndef GS_JIT_TOOLKIT_H
#define GS_JIT_TOOLKIT_H

#include "base/arena.h"
#include "base/hash.h"

#include <limits.h>

/* The real path of nvcc. `beside` is the folder of Gridstride's library. */
gs_status gs_find_nvcc(gs_arena *arena, const char *beside, char path[PATH_MAX]);

/* The first file that a pattern under `root` matches, or NULL. */
const char *gs_first_match(gs_arena *arena, const char *root, const char *pattern);

/* Mixes in what tells one build of a tool from another: its path, size and date. */
void gs_digest_file_identity(gs_digest *digest, const char *path);

#endif
