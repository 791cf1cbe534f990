/* Architectures: what device code is compiled for, such as sm_80 or sm_90a.
 *
 * An architecture is a compute capability, perhaps with a suffix. Code for sm_90 runs on 9.0 and on
 * every later GPU. Code for sm_90a may use more instructions, and runs only on 9.0. A device has
 * just a compute capability. */
#ifndef GS_BASE_ARCHITECTURE_H
#define GS_BASE_ARCHITECTURE_H

#include "base/arena.h"

/* The variable through which `--arch` reaches every process. */
#define GS_ARCHITECTURE_VARIABLE "GRIDSTRIDE_SIM_ARCH"

/* Compute capability 7.5, the oldest that CUDA 13 supports. */
enum { GS_DEFAULT_CAPABILITY = 75 };

typedef struct gs_architecture {
    int capability; /* such as 90 for 9.0, or 0 for no architecture */
    char suffix;    /* 'a' for one GPU's own instructions, 'f' for a family's, or NUL */
} gs_architecture;

/* Reads an architecture that is written as 86, 8.6, sm_86, compute_86 or 90a. Fails unless CUDA 13
 * could support it. */
gs_status gs_architecture_read(const char *text, gs_architecture *architecture);

/* Reads GS_ARCHITECTURE_VARIABLE. Gives no architecture if that is not set. */
gs_status gs_architecture_from_environment(gs_architecture *architecture);

/* Returns the .target of a module of PTX, or no architecture if it has none. */
gs_architecture gs_architecture_of_ptx(const char *ptx);

/* Returns its name without a prefix, as --arch takes it: "80" or "90a". */
const char *gs_architecture_name(gs_arena *arena, gs_architecture architecture);

/* Whether a GPU of that compute capability would load code for the architecture. */
bool gs_architecture_runs_on(gs_architecture architecture, int capability);

/* Adds to `asked` the name of each architecture in the value of a compiler's option, such as
 * "arch=compute_80,code=[sm_80,sm_86]". A value with none, such as "native", is added whole. */
void gs_architecture_list(const char *value, gs_strings *asked);

/* Whether code that asks for this architecture gets it with no --arch. Those that do are sm_80,
 * sm_86, sm_89, sm_90 and sm_90a. */
bool gs_architecture_is_followed(gs_architecture architecture);

/* Returns the highest followed architecture in such a list, or sm_75 if it has none. */
gs_architecture gs_architecture_choose(const gs_strings *asked);

#endif
