/* GRIDSTRIDE_NVCC names nvcc, if it is set. Otherwise NVIDIA's wheels beside Gridstride come first,
 * then CUDA_HOME, the PATH, /usr/local/cuda, and the active Python environment. */
#include "jit/toolkit.h"

#include "base/command.h"
#include "base/library.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *gs_first_match(gs_arena *arena, const char *root, const char *pattern) {
    gs_text escaped = {.arena = arena};
    glob_t found;
    for (const char *c = root; *c; c++)
        gs_text_format(&escaped, "%s%c", strchr("*?[]{}\\", *c) ? "\\" : "", *c);
    if (glob(gs_format(arena, "%s/%s", gs_text_string(&escaped), pattern), GLOB_BRACE, NULL,
             &found) != 0)
        return NULL;
    const char *first = gs_format(arena, "%s", found.gl_pathv[0]);
    globfree(&found);
    return first;
}

/* NVIDIA's nvcc has a file nvcc.profile beside it. Wrappers, ours among them, do not. */
static bool is_real_nvcc(const char *path) {
    char real[PATH_MAX];
    char profile[PATH_MAX + sizeof ".profile"];
    if (!realpath(path, real))
        return false;
    snprintf(profile, sizeof profile, "%s.profile", real);
    return access(profile, R_OK) == 0;
}

/* Gives the real path of a candidate, which is a path or a name on the PATH, if it is NVIDIA's. */
static bool try_nvcc(const char *candidate, char path[PATH_MAX]) {
    char found[PATH_MAX];
    return gs_command_find(candidate, is_real_nvcc, found) && realpath(found, path);
}

gs_status gs_find_nvcc(gs_arena *arena, const char *beside, char path[PATH_MAX]) {
    const char *chosen = gs_environment("GRIDSTRIDE_NVCC");
    if (chosen && try_nvcc(chosen, path))
        return GS_OK;
    if (chosen)
        return gs_fail(GS_ERROR_UNAVAILABLE, "GRIDSTRIDE_NVCC is '%s', which is not NVIDIA's nvcc",
                       chosen);

    const char *home = gs_environment("CUDA_HOME");
    const char *python = gs_environment("VIRTUAL_ENV");
    const char *candidates[] = {
        gs_format(arena, "%s/wheels/nvidia/cu13/bin/nvcc", beside), /* make nvcc */
        gs_format(arena, "%s/../../nvidia/cu13/bin/nvcc", beside),  /* pip install */
        home ? gs_format(arena, "%s/bin/nvcc", home) : NULL,
        "nvcc",
        "/usr/local/cuda/bin/nvcc",
        python ? gs_first_match(arena, python, "lib/python*/site-packages/nvidia/cu13/bin/nvcc")
               : NULL};
    for (size_t k = 0; k < GS_LENGTH(candidates); k++)
        if (candidates[k] && try_nvcc(candidates[k], path))
            return GS_OK;
    return gs_fail(GS_ERROR_UNAVAILABLE,
                   "no nvcc was found. Install the CUDA 13 toolkit, or run `pip install "
                   "'gridstride[nvidia]'`, or run `make nvcc` in Gridstride's source folder, or "
                   "set GRIDSTRIDE_NVCC to nvcc's path");
}

void gs_digest_file_identity(gs_digest *digest, const char *path) {
    struct stat info = {0};
    stat(path, &info);
    gs_digest_string(digest, path);
    const int64_t size_and_date[] = {info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
    gs_digest_bytes(digest, size_and_date, sizeof size_and_date);
}
