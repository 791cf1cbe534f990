/* Noticing a toolkit whose parts come from different releases.
 *
 * pip installs NVIDIA's compiler, its back end and its headers as separate packages into one
 * folder, and nothing ties their versions together. So another package's requirements may replace
 * some and leave the rest. nvcc then fails inside its own headers, with no hint of the cause. */
#include "cli/build/build.h"
#include "jit/toolkit.h"

#include <stdlib.h>
#include <string.h>

#define REINSTALL "pip install 'cuda-toolkit[cccl,crt,cudart,nvcc,nvrtc,nvvm]==13.0.*'"

/* They must agree on the first two numbers of their versions. */
static const char *const packages[] = {"nvidia_cuda_nvcc", "nvidia_cuda_crt", "nvidia_cuda_runtime",
                                       "nvidia_nvvm"};

/* Such as "13.0", or NULL if pip did not install it beside that toolkit. */
static const char *release_of(gs_arena *arena, const char *root, const char *package) {
    const char *record =
        gs_first_match(arena, root, gs_format(arena, "../../%s-[0-9]*.dist-info", package));
    if (!record)
        return NULL;
    const char *version = cli_base_name(record) + strlen(package) + 1;
    const char *minor = strchr(version, '.') + 1;
    return gs_substring(arena, version, (size_t)(minor - version) + strcspn(minor, "."));
}

const char *cli_toolkit_mixture(gs_arena *arena, const cli_toolkit *t) {
    const char *first = NULL;
    bool is_mixed = false;
    gs_text parts = {arena};
    for (size_t k = 0; k < GS_LENGTH(packages); k++) {
        const char *release = release_of(arena, t->root, packages[k]);
        if (!release)
            continue;
        gs_text_format(&parts, "%s%s %s", first ? ", " : "", packages[k], release);
        first = first ? first : release;
        is_mixed |= strcmp(release, first) != 0;
    }
    if (!is_mixed)
        return NULL;
    for (char *c = parts.data; c && (c = strchr(c, '_'));) /* as pip spells them */
        *c = '-';
    return gs_format(arena,
                     "the CUDA toolkit in %s is a mix of releases (%s), with which nvcc may fail. "
                     "To make them agree, run: " REINSTALL,
                     t->root, gs_text_string(&parts));
}
