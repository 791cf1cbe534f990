/* Finding the handlers that do a whole warp at once.
 *
 * The files of this folder are compiled for the host's basic instruction set, with GS_ISA defined
 * as `base`. On x86-64 they are compiled again for AVX2 as `v3`, and for AVX-512 as `v4`. */
#ifndef GS_SIM_FAST_HANDLERS_H
#define GS_SIM_FAST_HANDLERS_H

#include "sim/lockstep/sweep.h"

/* Declares a function of this folder, for each instruction set. */
#define SIM_DECLARE_FAST(result, name, ...)                                                        \
    result name##_base(__VA_ARGS__);                                                               \
    result name##_v3(__VA_ARGS__);                                                                 \
    result name##_v4(__VA_ARGS__)

/* The handler for an instruction whose form has a `lane` or an `element`, or NULL if none fits. */
SIM_DECLARE_FAST(sim_handler *, sim_fast_arithmetic, const sim_instruction *i);

/* The sweeper for an instruction that has been given its handler, or NULL. */
SIM_DECLARE_FAST(sim_sweeper *, sim_fast_sweeper, const sim_instruction *i);

/* The handler for a load or a store. */
SIM_DECLARE_FAST(sim_handler *, sim_fast_transfer, const sim_instruction *i);

SIM_DECLARE_FAST(const sim_sweeps *, sim_fast_sweeps, void);

SIM_DECLARE_FAST(void, sim_fast_divide, const sim_instruction *i, const sim_swept *rows,
                 sim_sweep sweep, uint32_t divisor);

SIM_DECLARE_FAST(const sim_gatherer *, sim_fast_gatherer, void);

/* These list all the handlers of each kind, so that a test can be sure of meeting every one. They
 * return NULL after the last. */
SIM_DECLARE_FAST(sim_handler *, sim_fast_arithmetic_at, size_t index);
SIM_DECLARE_FAST(sim_handler *, sim_fast_transfer_at, size_t index);

/* One of the above, by its name without the suffix, for a sim_isa. */
#ifdef __x86_64__
#define SIM_FAST(name, isa)                                                                        \
    ((isa) == SIM_AVX512 ? name##_v4 : (isa) == SIM_AVX2 ? name##_v3 : name##_base)
#else
#define SIM_FAST(name, isa) ((void)(isa), name##_base)
#endif

/* The name that a file of this folder defines it under. */
#define SIM_JOIN(name, isa) name##_##isa
#define SIM_FOR_ISA(name, isa) SIM_JOIN(name, isa)

#endif
