/* Putting the stand-ins where a target, and nothing else, finds them. */
#include "base/library.h"
#include "cli/build/build.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libgridstride.so.0"

gs_status cli_own_paths(gs_arena *arena, const char **self, const char **beside) {
    char command[PATH_MAX], folder[PATH_MAX];
    if (!realpath("/proc/self/exe", command) ||
        !realpath(gs_library_directory(arena, gs_version()), folder))
        return gs_fail(GS_ERROR_IO, "cannot tell where gridstride is installed: %s",
                       strerror(errno));
    *self = gs_format(arena, "%s", command);
    *beside = gs_format(arena, "%s", folder);
    return GS_OK;
}

gs_status cli_link_to(gs_arena *arena, const char *folder, const char *name, const char *target) {
    const char *path = gs_format(arena, "%s/%s", folder, name);
    return !target || symlink(target, path) == 0 || errno == EEXIST
               ? GS_OK
               : gs_fail(GS_ERROR_IO, "cannot create %s: %s", path, strerror(errno));
}

gs_status cli_link_stand_ins(gs_arena *arena, const char *folder, const char *beside) {
    const char *driver = gs_format(arena, "%s/" CLI_FILES "/libgridstride-cuda.so", beside);
    GS_TRY(cli_link_to(arena, folder, "libcuda.so", driver));
    GS_TRY(cli_link_to(arena, folder, "libcuda.so.1", driver));
    GS_TRY(cli_link_to(arena, folder, CLI_RUNTIME, gs_format(arena, "%s/" CLI_RUNTIME, beside)));
    return cli_link_to(arena, folder, LIBRARY, gs_format(arena, "%s/" LIBRARY, beside));
}

gs_status cli_write_wrapper(gs_arena *arena, const char *folder, const char *self) {
    gs_text script = {arena};
    gs_output output;
    gs_text_add(&script, "#!/bin/sh\nexec '");
    for (const char *c = self; *c; c++)
        gs_text_format(&script, *c == '\'' ? "'\\'%c" : "%c", *c);
    gs_text_add(&script, "' nvcc \"$@\"\n");
    GS_TRY(gs_directory_make(gs_format(arena, "%s/bin", folder)));
    GS_TRY(gs_output_open(&output, gs_format(arena, "%s/bin/nvcc", folder)));
    fchmod(fileno(output.file), 0700);
    return gs_output_close(&output, gs_output_write(&output, script.data, script.length), false);
}

static void prepend(gs_arena *arena, const char *variable, const char *folder, const char *name) {
    const char *rest = gs_environment(variable);
    setenv(variable, gs_format(arena, "%s/%s%s%s", folder, name, rest ? ":" : "", rest ? rest : ""),
           1);
}

static void use_likeness(gs_arena *arena, const cli_toolkit *t) {
    static const char *const roots[] = {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"};
    setenv("GRIDSTRIDE_NVCC", gs_format(arena, "%s/bin/nvcc", t->root), 1);
    setenv("CUDACXX", gs_format(arena, "%s/bin/nvcc", t->likeness), 1);
    for (size_t k = 0; k < GS_LENGTH(roots); k++)
        setenv(roots[k], t->likeness, 1);
    prepend(arena, "LIBRARY_PATH", t->likeness, "lib64");
}

/* What Python's libraries compile depends on all of these, and is no use on a GPU. */
static void hook_python(gs_arena *arena, const char *folder) {
    const char *kind = gs_environment("GRIDSTRIDE_SIM_PTX");
    const char *capability = gs_environment("GRIDSTRIDE_SIM_ARCH");
    const char *cache = gs_format(arena, "%s/%s-%s", folder,
                                  kind && strcmp(kind, "debug") == 0 ? kind : "optimised",
                                  capability ? cli_base_name(capability) : "75");
    prepend(arena, "PYTHONPATH", folder, "hooks");
    setenv("NUMBA_CACHE_DIR", gs_format(arena, "%s/numba", cache), 1);
    setenv("PYCUDA_CACHE_DIR", gs_format(arena, "%s/pycuda", cache), 1);
    setenv("NUMBA_CUDA_DRIVER", gs_format(arena, "%s/lib64/libcuda.so.1", folder), 1);
    unsetenv("NUMBA_ENABLE_CUDASIM");
}

gs_status cli_stand_in(gs_arena *arena, const cli_toolkit *toolkit) {
    const char *self, *beside, *folder;
    gs_digest key = {0};
    GS_TRY(cli_own_paths(arena, &self, &beside));
    gs_digest_string(&key, gs_format(arena, "stand-ins %s %s %s", gs_version(), self, beside));
    GS_TRY(cli_lasting_directory(arena, key, &folder));
    const char *libraries = gs_format(arena, "%s/lib64", folder);
    GS_TRY(gs_directory_make(libraries));
    GS_TRY(cli_link_stand_ins(arena, libraries, beside));
    GS_TRY(cli_link_to(arena, folder, "hooks", gs_format(arena, "%s/" CLI_FILES "/hooks", beside)));
    if (toolkit)
        use_likeness(arena, toolkit);
    else
        GS_TRY(cli_write_wrapper(arena, folder, self));
    prepend(arena, "PATH", toolkit ? toolkit->likeness : folder, "bin");
    prepend(arena, "LD_LIBRARY_PATH", toolkit ? toolkit->likeness : folder, "lib64");
    hook_python(arena, folder);
    return gs_arena_status(arena);
}
