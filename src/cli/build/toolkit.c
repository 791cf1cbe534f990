/* Finding the folders of NVIDIA's toolkit, and noticing when its parts do not match.
 *
 * pip installs NVIDIA's compiler, its back end and its headers as separate packages into one
 * folder, and nothing ties their versions together. So another package's requirements may replace
 * some and leave the rest. nvcc then fails inside its own headers, with no hint of the cause. */
#include "jit/toolkit.h"
#include "base/string.h"
#include "cli/build/internal.h"

#define REINSTALL "pip install 'cuda-toolkit[cccl,crt,cudart,nvcc,nvrtc,nvvm]==13.0.*'"

/* These packages must agree on the first two numbers of their versions. */
static const char *const packages[] = {"nvidia_cuda_nvcc", "nvidia_cuda_crt", "nvidia_cuda_runtime",
                                       "nvidia_nvvm"};

/* The command counts by its contents, not its date. So cached programs survive a rebuild or a new
 * installation that leaves it the same. */
static void digest_command(gs_digest *digest, const char *path) {
    gs_arena scratch = {0};
    char *data;
    size_t size;
    if (gs_file_read(&scratch, path, CLI_MAX_FILE_BYTES, &data, &size) == GS_OK) {
        gs_digest_string(digest, path);
        gs_digest_bytes(digest, data, size);
    } else {
        gs_digest_file_identity(digest, path); /* it may be executable without being readable */
    }
    gs_arena_free(&scratch);
}

gs_status cli_toolkit_find(gs_arena *arena, cli_toolkit *toolkit) {
    char nvcc[PATH_MAX];
    const char *self;
    GS_TRY(cli_own_paths(arena, &self, &toolkit->runtime_directory));
    GS_TRY(gs_find_nvcc(arena, toolkit->runtime_directory, nvcc));
    toolkit->root = cli_parent_of(arena, cli_parent_of(arena, nvcc));
    /* CUDA 13 is the first to keep Thrust in include/cccl. */
    toolkit->headers = cli_parent_of(
        arena, gs_first_match(arena, toolkit->root, "{include,targets/*/include}/cccl"));
    toolkit->libraries = cli_parent_of(
        arena, gs_first_match(arena, toolkit->root, "{lib64,lib,targets/*/lib}/libcudart.so.13"));
    if (!toolkit->headers || !toolkit->libraries)
        return gs_fail(GS_ERROR_UNAVAILABLE,
                       "%s is not part of a complete CUDA 13 toolkit; run `make nvcc` in "
                       "Gridstride's source folder, or set GRIDSTRIDE_NVCC to another nvcc",
                       nvcc);
    toolkit->identity = (gs_digest){0};
    digest_command(&toolkit->identity, self);
    gs_digest_file_identity(&toolkit->identity, nvcc);
    return gs_arena_status(arena);
}

/* Returns a package's release, such as "13.0", or NULL if pip did not install it with this toolkit.
 */
static const char *release_of(gs_arena *arena, const char *root, const char *package) {
    const char *record =
        gs_first_match(arena, root, gs_format(arena, "../../%s-[0-9]*.dist-info", package));
    if (!record)
        return NULL;
    const char *version = cli_base_name(record) + strlen(package) + 1;
    const char *minor = strchr(version, '.') + 1;
    return gs_substring(arena, version, (size_t)(minor - version) + strcspn(minor, "."));
}

const char *cli_toolkit_mismatch(gs_arena *arena, const cli_toolkit *toolkit) {
    const char *first = NULL;
    bool is_mixed = false;
    gs_text parts = {.arena = arena};
    for (size_t k = 0; k < GS_LENGTH(packages); k++) {
        const char *release = release_of(arena, toolkit->root, packages[k]);
        if (!release)
            continue;
        gs_text_format(&parts, "%s%s %s", first ? ", " : "", packages[k], release);
        if (!first)
            first = release;
        else if (strcmp(release, first) != 0)
            is_mixed = true;
    }
    if (!is_mixed)
        return NULL;
    if (parts.data)
        gs_replace_character(parts.data, '_', '-'); /* as pip spells the names */
    return gs_format(arena,
                     "the CUDA toolkit in %s is a mix of releases (%s), so nvcc may fail. "
                     "To make them agree, run: " REINSTALL,
                     toolkit->root, gs_text_string(&parts));
}
