/* What a module's PTX says about its kernels. */
#ifndef GS_CUDA_SIGNATURE_H
#define GS_CUDA_SIGNATURE_H

#include "cuda/module.h"

typedef struct gs_signature {
    const char *symbol;
    int parameter_count;
    gs_parameter *parameters;
    struct gs_signature *next;
} gs_signature;

/* Sets `*first` to a list of the module's kernels, in order, which lives in the arena.
 * `has_variables` tells whether the source declares any variable in device memory. */
gs_status gs_signatures_read(gs_arena *arena, const char *ptx, const gs_signature **first,
                             bool *has_variables);

/* Returns a symbol's name as the source spells it, such as "ns::add". A template's ends with
 * "<...>". */
const char *gs_symbol_name(gs_arena *arena, const char *symbol);

#endif
