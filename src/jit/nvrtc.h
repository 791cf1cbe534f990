/* Compiling CUDA at run time with NVRTC. The library is loaded only when the cache has no answer.
 */
#ifndef GS_JIT_NVRTC_H
#define GS_JIT_NVRTC_H

#include "jit/cache.h"
#include "jit/source.h"

typedef struct gs_nvrtc_input {
    const char *name; /* the file name that errors and line information cite */
    const char *text;
    const gs_source *source;
    int capability;      /* such as 90 for compute capability 9.0 */
    bool is_simulated;   /* the image is to be PTX with line information */
    bool is_user_module; /* otherwise the text is an algorithm's, and may include embedded files */
    gs_strings flags;
    gs_strings instances; /* the C++ names of kernels to instantiate */
} gs_nvrtc_input;

typedef struct gs_nvrtc_output {
    gs_blob image;   /* for the driver: machine code, or PTX for a GPU that NVRTC does not know */
    const char *ptx; /* of a user's module; "" for an algorithm */
    const char *symbols; /* the mangled names of the instances, each followed by a NUL */
} gs_nvrtc_output;

/* Loads NVRTC, and gives its version and directory as text. */
gs_status gs_nvrtc_describe(const char **description);

/* Returns the input's key in the cache. This does not load NVRTC. */
gs_digest gs_nvrtc_key(const gs_nvrtc_input *input);

/* Compiles, or reads the disk cache. The output lives in the arena. */
gs_status gs_nvrtc_compile(gs_arena *arena, const gs_nvrtc_input *input, gs_nvrtc_output *output);

#endif
