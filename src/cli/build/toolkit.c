/* Finding NVIDIA's toolkit, and making its likeness.
 *
 * Build systems ask nvcc where its toolkit is, and take the runtime from there. So the real nvcc
 * runs from a folder of ours, in which the libraries are linker scripts that name the stand-in. */
#include "jit/toolkit.h"
#include "base/command.h"
#include "base/library.h"
#include "cli/build/build.h"
#include "jit/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A likeness is mended in place, so one with other kinds of files needs another folder. */
#define LAYOUT "5"

/* A program that uses one of these calls at least one of its functions here. */
static const struct {
    const char *library, *name, *functions;
} refused[] = {{"cublas", "cuBLAS", "cublasCreate_v2 cublasXtCreate cublasInit "},
               {"cublasLt", "cuBLASLt", "cublasLtCreate "},
               {"cufft", "cuFFT", "cufftCreate cufftPlan1d cufftPlan2d cufftPlan3d cufftPlanMany "},
               {"curand", "cuRAND's host API", "curandCreateGenerator curandCreateGeneratorHost "},
               {"cusparse", "cuSPARSE", "cusparseCreate "},
               {"cusolver", "cuSOLVER", "cusolverDnCreate cusolverSpCreate "},
               {"cudnn", "cuDNN", "cudnnCreate "},
               {"nccl", "NCCL", "ncclCommInitAll ncclCommInitRank "},
               {"cutensor", "cuTENSOR", "cutensorCreate "},
               {"nvjpeg", "nvJPEG", "nvjpegCreate nvjpegCreateSimple nvjpegCreateEx "},
               {"nppc", "NPP", "nppGetLibVersion "}};

const char *cli_refused_library(int index) {
    return index < (int)GS_LENGTH(refused) ? refused[index].library : NULL;
}

static const char *parent_of(gs_arena *arena, const char *path) {
    return path ? gs_substring(arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
}

static gs_status write_compiler(gs_arena *arena, const cli_toolkit *t, const char *self) {
    static const char profile[] =
        "TOP = $(_HERE_)/..\n"
        "CICC_PATH = $(TOP)/nvvm/bin\n"
        "NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\n"
        "PATH += $(CICC_PATH):$(TOP)/nvidia/bin:\n"
        "INCLUDES += \"-I$(TOP)/include\" $(_SPACE_)\n"
        "SYSTEM_INCLUDES += \"-isystem\" \"$(TOP)/include/cccl\" $(_SPACE_)\n"
        "LIBRARIES =+ $(_SPACE_) \"-L$(TOP)/lib64\"\n";
    const char *nvvm =
        parent_of(arena, gs_first_match(arena, t->root, "{nvvm/lib64,lib}/libnvvm.so*"));
    GS_TRY(cli_write_wrapper(arena, t->likeness, self));
    GS_TRY(gs_file_write_in(arena, t->likeness, "real/nvcc.profile", profile));
    GS_TRY(cli_link_to(arena, t->likeness, "real/nvcc", gs_format(arena, "%s/bin/nvcc", t->root)));
    GS_TRY(cli_link_to(arena, t->likeness, "real/crt", gs_format(arena, "%s/bin/crt", t->root)));
    GS_TRY(cli_link_to(arena, t->likeness, "nvvm/bin", gs_format(arena, "%s/nvvm/bin", t->root)));
    GS_TRY(cli_link_to(arena, t->likeness, "nvvm/libdevice",
                       gs_format(arena, "%s/nvvm/libdevice", t->root)));
    GS_TRY(cli_link_to(arena, t->likeness, "nvvm/lib64", nvvm));
    GS_TRY(cli_link_to(arena, t->likeness, "nvidia", t->root));
    return cli_link_to(arena, t->likeness, "include", t->headers);
}

/* The linker evaluates a PROVIDE only for a symbol that the program uses, or that `rest` defines if
 * the program needs that. PyCUDA needs cuRAND, and uses none of these. */
static gs_status write_refusal(gs_arena *arena, const char *folder, size_t k, const char *rest) {
    gs_text script = {arena};
    if (rest)
        gs_text_format(&script, "INPUT(AS_NEEDED(\"%s\"))\n", rest);
    for (const char *c = refused[k].functions; *c; c = strchr(c, ' ') + 1)
        gs_text_format(&script,
                       "PROVIDE_HIDDEN(%.*s = ASSERT(DEFINED(PyInit__driver), \"gridstride: this "
                       "program needs %s, which the simulator cannot run\"));\n",
                       (int)strcspn(c, " "), c, refused[k].name);
    GS_TRY(gs_file_write_in(arena, folder, gs_format(arena, "lib%s.so", refused[k].library),
                            gs_text_string(&script)));
    return gs_file_write_in(arena, folder, gs_format(arena, "lib%s_static.a", refused[k].library),
                            gs_text_string(&script));
}

static gs_status write_libraries(gs_arena *arena, const cli_toolkit *t) {
    const char *folder = gs_format(arena, "%s/lib64", t->likeness);
    const char *runtime = gs_format(arena, "%s/" CLI_RUNTIME, t->runtime_directory);
    const char *nvrtc = gs_first_match(arena, t->libraries, "libnvrtc.so.13");
    const char *builtins = gs_first_match(arena, t->libraries, "libnvrtc-builtins.so.13.*");
    GS_TRY(gs_file_write_in(arena, folder, "libcudart.so",
                            gs_format(arena, "INPUT(\"%s\")\n", runtime)));
    GS_TRY(gs_file_write_in(arena, folder, "libcudart_static.a",
                            gs_format(arena, "INPUT(AS_NEEDED(\"%s\"))\n", runtime)));
    GS_TRY(gs_file_write_in(arena, folder, "libcudadevrt.a", "!<arch>\n"));
    GS_TRY(gs_file_write_in(arena, folder, "libculibos.a", "!<arch>\n"));
    GS_TRY(cli_link_to(arena, folder, "libcudart.so.13", runtime));
    GS_TRY(cli_link_stand_ins(arena, folder, t->runtime_directory));
    GS_TRY(cli_link_to(arena, folder, "stubs", "."));
    const char *jit =
        gs_format(arena, "%s/" CLI_FILES "/libgridstride-nvrtc.so", t->runtime_directory);
    if (nvrtc)
        GS_TRY(gs_file_write_in(arena, folder, "libnvrtc.so",
                                gs_format(arena, "INPUT(\"%s\" \"%s\")\n", jit, nvrtc)));
    if (gs_first_match(arena, t->headers, "nvJitLink.h"))
        GS_TRY(gs_file_write_in(arena, folder, "libnvJitLink.so",
                                gs_format(arena, "INPUT(\"%s\")\n", jit)));
    GS_TRY(cli_link_to(arena, folder, "libnvrtc.so.13", nvrtc));
    GS_TRY(cli_link_to(arena, folder, builtins ? cli_base_name(builtins) : "", builtins));
    /* cuRAND's tables need no GPU, and PyCUDA is linked with them. */
    const char *curand = gs_first_match(arena, t->libraries, "libcurand.so.10");
    GS_TRY(cli_link_to(arena, folder, "libcurand.so.10", curand));
    for (size_t k = 0; k < GS_LENGTH(refused); k++)
        GS_TRY(
            write_refusal(arena, folder, k, strcmp(refused[k].library, "curand") ? NULL : curand));
    return cli_link_to(arena, t->likeness, "lib", "lib64");
}

/* Each file appears whole, and is the same whoever writes it, so processes need no lock. */
static gs_status make_likeness(gs_arena *arena, cli_toolkit *t, const char *self) {
    static const char *const folders[] = {"real", "lib64", "nvvm"};
    gs_digest key = {0};
    gs_digest_string(&key, LAYOUT);
    gs_digest_string(&key, self);
    gs_digest_string(&key, t->root);
    GS_TRY(cli_lasting_directory(arena, key, &t->likeness));
    t->likeness = gs_format(arena, "%s/cuda", t->likeness);
    char *stamp = "";
    const char *stamp_path = gs_format(arena, "%s/stamp", t->likeness);
    const char *wanted = gs_format(arena, "%016zx\n", (size_t)t->identity.low);
    if (gs_file_read(arena, stamp_path, PATH_MAX, &stamp, &(size_t){0}) == GS_OK &&
        !strcmp(stamp, wanted))
        return GS_OK;
    for (size_t k = 0; k < GS_LENGTH(folders); k++)
        GS_TRY(gs_directory_make(gs_format(arena, "%s/%s", t->likeness, folders[k])));
    GS_TRY(write_compiler(arena, t, self));
    GS_TRY(write_libraries(arena, t));
    return gs_file_write(stamp_path, wanted, strlen(wanted));
}

gs_status cli_toolkit_find(gs_arena *arena, cli_toolkit *t) {
    char nvcc[PATH_MAX];
    const char *self;
    GS_TRY(cli_own_paths(arena, &self, &t->runtime_directory));
    GS_TRY(gs_find_nvcc(arena, t->runtime_directory, nvcc));
    t->root = parent_of(arena, parent_of(arena, nvcc));
    /* CUDA 13 is the first to keep Thrust in include/cccl. */
    t->headers =
        parent_of(arena, gs_first_match(arena, t->root, "{include,targets/*/include}/cccl"));
    t->libraries = parent_of(
        arena, gs_first_match(arena, t->root, "{lib64,lib,targets/*/lib}/libcudart.so.13"));
    if (!t->headers || !t->libraries)
        return gs_fail(GS_ERROR_UNAVAILABLE,
                       "%s is not part of a whole CUDA 13 toolkit; run `make nvcc` in "
                       "Gridstride's source folder, or set GRIDSTRIDE_NVCC",
                       nvcc);
    t->identity = (gs_digest){0};
    gs_digest_file_identity(&t->identity, self);
    gs_digest_file_identity(&t->identity, nvcc);
    return gs_arena_status(arena);
}

gs_status cli_toolkit_open(gs_arena *arena, cli_toolkit *t) {
    const char *self;
    GS_TRY(cli_toolkit_find(arena, t));
    GS_TRY(cli_own_paths(arena, &self, &t->runtime_directory));
    GS_TRY(make_likeness(arena, t, self));
    return gs_arena_status(arena);
}
