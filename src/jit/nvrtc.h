/* NVRTC, which is loaded only when the cache has no answer. */
#ifndef GS_JIT_NVRTC_H
#define GS_JIT_NVRTC_H

#include "jit/cache.h"
#include "jit/source.h"

typedef struct gs_nvrtc_input {
    const char *name, *text;
    const gs_source *source;
    int capability;
    bool is_simulated;   /* the image is to be PTX, with the lines of the source */
    bool is_user_module; /* if not, the text is ours, and may include the embedded files */
    gs_strings flags;
    gs_strings instances; /* C++ names of kernels to instantiate */
} gs_nvrtc_input;

typedef struct gs_nvrtc_output {
    gs_blob image;   /* for the driver: machine code, or PTX for a GPU that NVRTC does not know */
    const char *ptx; /* of a user's module */
    const char *symbols; /* of the instances, each ending with a NUL */
} gs_nvrtc_output;

/* Loads it, and says which it is. */
gs_status gs_nvrtc_describe(const char **description);

gs_digest gs_nvrtc_key(const gs_nvrtc_input *input);

/* Compiles, or reads the disk cache. The output lives in the arena. */
gs_status gs_nvrtc_compile(gs_arena *arena, const gs_nvrtc_input *input, gs_nvrtc_output *output);

#endif
