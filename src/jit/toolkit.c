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
    gs_text escaped = {arena};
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

/* Wrappers, ours among them, have no profile beside them. */
static bool is_real_nvcc(const char *path) {
    char real[PATH_MAX], profile[PATH_MAX + 16];
    if (!realpath(path, real))
        return false;
    snprintf(profile, sizeof profile, "%s.profile", real);
    return access(profile, R_OK) == 0;
}

gs_status gs_find_nvcc(gs_arena *arena, const char *beside, char path[PATH_MAX]) {
    char found[PATH_MAX];
    const char *chosen = gs_environment("GRIDSTRIDE_NVCC");
    const char *home = gs_environment("CUDA_HOME");
    const char *python = gs_environment("VIRTUAL_ENV");
    const char *places[] = {
        gs_format(arena, "%s/wheels/nvidia/cu13/bin/nvcc", beside),
        gs_format(arena, "%s/../../nvidia/cu13/bin/nvcc", beside), /* as pip lays us out */
        home ? gs_format(arena, "%s/bin/nvcc", home) : NULL,
        "nvcc",
        "/usr/local/cuda/bin/nvcc",
        python ? gs_first_match(arena, python, "lib/python*/site-packages/nvidia/cu13/bin/nvcc")
               : NULL};
    for (size_t k = 0; k < (chosen ? 1 : GS_LENGTH(places)); k++)
        if ((chosen || places[k]) &&
            gs_command_find(chosen ? chosen : places[k], is_real_nvcc, found) &&
            realpath(found, path))
            return GS_OK;
    if (chosen)
        return gs_fail(GS_ERROR_UNAVAILABLE, "GRIDSTRIDE_NVCC is '%s', which is not NVIDIA's nvcc",
                       chosen);
    return gs_fail(GS_ERROR_UNAVAILABLE,
                   "no nvcc was found. Install the CUDA 13 toolkit, or pip's gridstride[nvidia], "
                   "or run `make nvcc` in "
                   "Gridstride's source folder, or set GRIDSTRIDE_NVCC to its path");
}

void gs_digest_file_identity(gs_digest *digest, const char *path) {
    struct stat info = {0};
    stat(path, &info);
    gs_digest_string(digest, path);
    gs_digest_bytes(digest, (int64_t[]){info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec},
                    3 * sizeof(int64_t));
}
