#include "jit/nvrtc_library.h"

#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define FILE_NAME "libnvrtc.so.13"
#define SYMBOL(name)                                                                               \
    { "nvrtc" #name, offsetof(gs_nvrtc, name) }

static const gs_symbol symbols[] = {SYMBOL(Version),
                                    SYMBOL(GetErrorString),
                                    SYMBOL(GetNumSupportedArchs),
                                    SYMBOL(GetSupportedArchs),
                                    SYMBOL(CreateProgram),
                                    SYMBOL(DestroyProgram),
                                    SYMBOL(AddNameExpression),
                                    SYMBOL(CompileProgram),
                                    SYMBOL(GetLoweredName),
                                    SYMBOL(GetProgramLogSize),
                                    SYMBOL(GetProgramLog),
                                    SYMBOL(GetPTXSize),
                                    SYMBOL(GetPTX),
                                    SYMBOL(GetCUBINSize),
                                    SYMBOL(GetCUBIN)};

static gs_arena arena;
static gs_nvrtc loaded;
static const char *problem;

static void *open_library(void) {
    const char *chosen = gs_environment("GRIDSTRIDE_NVRTC");
    const char *home = gs_environment("CUDA_HOME");
    const char *beside = gs_library_directory(&arena, &loaded);
    const char *places[] = {
        gs_format(&arena, "%s/wheels/nvidia/cu13/lib/" FILE_NAME, beside),
        gs_format(&arena, "%s/../../nvidia/cu13/lib/" FILE_NAME, beside), /* as pip lays us out */
        home ? gs_format(&arena, "%s/lib64/" FILE_NAME, home) : FILE_NAME,
        FILE_NAME,
        ("/usr/local/cuda/lib64/" FILE_NAME),
    };
    void *library = NULL;
    for (size_t k = 0; !library && k < (chosen ? 1 : GS_LENGTH(places)); k++)
        library = dlopen(chosen ? chosen : places[k], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        problem = chosen ? gs_format(&arena, "GRIDSTRIDE_NVRTC cannot be loaded: %s", dlerror())
                         : FILE_NAME " was not found";
    return library;
}

static void load(void) {
    void *library = open_library();
    if (!library)
        return;
    const char *missing = gs_library_bind(library, symbols, GS_LENGTH(symbols), &loaded);
    if (missing) {
        problem = gs_format(&arena, "the library found has no %s", missing);
        return;
    }
    int major = 0;
    int minor = 0;
    loaded.Version(&major, &minor);
    const char *directory = gs_library_directory(&arena, dlsym(library, "nvrtcVersion"));
    loaded.description = gs_format(&arena, "NVRTC %d.%d in %s", major, minor, directory);
    /* NVRTC asks for this by name, which finds it outside the loader's path only if it is loaded.
     */
    dlopen(gs_format(&arena, "%s/libnvrtc-builtins.so.%d.%d", directory, major, minor), RTLD_NOW);
    if (access(gs_format(&arena, "%s/../include/cuda_fp16.h", directory), R_OK) == 0)
        loaded.headers = gs_format(&arena, "%s/../include", directory);
}

gs_status gs_nvrtc_load(const gs_nvrtc **nvrtc) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *nvrtc = &loaded;
    if (!problem)
        return GS_OK;
    return gs_fail(GS_ERROR_UNAVAILABLE,
                   "no NVRTC: %s. Install the CUDA 13 toolkit, or pip's gridstride[nvidia], or run "
                   "`make nvrtc` in Gridstride's "
                   "source folder, or set GRIDSTRIDE_NVRTC to the library's path",
                   problem);
}
