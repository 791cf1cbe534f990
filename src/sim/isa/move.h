/* The definitions of mov, for move.c and for fast/. */
#ifndef GS_SIM_ISA_MOVE_H
#define GS_SIM_ISA_MOVE_H

#include "sim/isa/form.h"

SIM_INLINE uint64_t sim_copy_source(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return x[0];
}

/* Packs, unpacks or copies a vector. It joins the sources into one value of up to 128 bits, with
 * the first at the bottom, and cuts that into the results. */
sim_handler sim_regroup;

#endif
