/* The definition of a plain move, for move.c and for fast/. */
#ifndef GS_SIM_ISA_MOVE_H
#define GS_SIM_ISA_MOVE_H

#include "sim/isa/form.h"

SIM_INLINE uint64_t sim_copy_source(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0];
}

#endif
