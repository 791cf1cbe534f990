/* Finding the handlers that do a whole warp at once.
 *
 * The files of this folder are compiled for the host's basic instruction set, with GS_ISA defined
 * as `base`. On x86-64 they are compiled again for AVX2, with GS_ISA defined as `v3`. */
#ifndef GS_SIM_FAST_HANDLERS_H
#define GS_SIM_FAST_HANDLERS_H

#include "sim/code.h"

/* The handler for an instruction whose form has a `lane` or an `element`, or NULL if none fits. */
sim_handler *sim_fast_arithmetic_base(const sim_instruction *i);
sim_handler *sim_fast_arithmetic_v3(const sim_instruction *i);

/* The handler for a load or a store. */
sim_handler *sim_fast_transfer_base(const sim_instruction *i);
sim_handler *sim_fast_transfer_v3(const sim_instruction *i);

/* These list all the handlers of each kind, so that a test can be sure of meeting every one. They
 * return NULL after the last. */
sim_handler *sim_fast_arithmetic_at_base(size_t index);
sim_handler *sim_fast_arithmetic_at_v3(size_t index);
sim_handler *sim_fast_transfer_at_base(size_t index);
sim_handler *sim_fast_transfer_at_v3(size_t index);

/* One of the above, by its name without the suffix: for AVX2 if `is_wide`. */
#ifdef __x86_64__
#define SIM_FAST(name, is_wide) ((is_wide) ? name##_v3 : name##_base)
#else
#define SIM_FAST(name, is_wide) ((void)(is_wide), name##_base)
#endif

/* The name that a file of this folder defines it under. */
#define SIM_JOIN(name, isa) name##_##isa
#define SIM_FOR_ISA(name, isa) SIM_JOIN(name, isa)

#endif
