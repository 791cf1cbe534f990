/* Following tainted values through registers and local memory. A warp is traced only once it has
 * one.
 *
 * Where the user's code is as it was written, computing with an undefined value is reported at
 * once. An optimiser or a library may compute with one and then drop the result, and so may any
 * shuffle reduction. There it is reported when it decides a branch or an address, or is stored. */
#ifndef GS_ANALYSIS_TAINT_H
#define GS_ANALYSIS_TAINT_H

#include "analysis/origin.h"

/* A frame's `observed` has two words for each word of its registers: first, at a register's place,
 * its tainted lanes; and then a taint for each lane, or for a predicate, one for all. */
SIM_INLINE uint32_t chk_tainted_lanes(const sim_warp *w, sim_operand operand) {
    const uint32_t *lanes = w->frame->observed;
    return lanes && operand.width && operand.bank == SIM_FRAME ? lanes[operand.offset / 4] : 0;
}

SIM_INLINE void chk_clean(const sim_warp *w, sim_operand operand, uint32_t mask) {
    if (chk_tainted_lanes(w, operand))
        ((uint32_t *)w->frame->observed)[operand.offset / 4] &= ~mask;
}

/* taint.c */
chk_taint chk_taint_of(const sim_warp *w, sim_operand operand, uint32_t lane);
void chk_set_taint(sim_warp *w, sim_operand operand, uint32_t lane, chk_taint taint);

/* Reports the tainted ones among the lanes, and cleans them. */
void chk_use(sim_warp *w, const sim_instruction *i, sim_operand operand, uint32_t mask,
             const char *doing);
void chk_trace(sim_warp *w, const sim_instruction *i, uint32_t active, uint32_t mask);
void chk_trace_shuffle(sim_warp *w, const sim_group *group);

/* transfer.c. `m` is NULL for memory that is neither global nor shared. */
void chk_trace_access(sim_warp *w, chk_site *site, const sim_access *a, const sim_piece *piece,
                      chk_memory *m);
void chk_trace_touch(sim_warp *w, uint32_t lane, const sim_region *region, uint64_t address,
                     size_t size, bool is_write);

/* local.c. Addresses are generic or local ones. */
bool chk_local_is_clean(const sim_warp *w, uint64_t address, unsigned size, uint32_t mask);
chk_taint chk_local_taint(const sim_warp *w, uint32_t lane, uint64_t address, unsigned size);
void chk_set_local_taint(sim_warp *w, uint32_t lane, uint64_t address, unsigned size,
                         chk_taint taint);
void chk_trace_call(sim_warp *w, sim_frame *frame, uint32_t mask);
void chk_trace_builtin(sim_warp *w, const sim_instruction *i, uint32_t mask);
void chk_trace_return(sim_warp *w, sim_frame *frame, uint32_t mask);

/* Two parts of one value. What is undefined matters more than a seed. */
static inline chk_taint chk_mixed(chk_taint a, chk_taint b) {
    if (!a.bytes || !b.bytes || chk_is_seed(a) != chk_is_seed(b))
        return !a.bytes || (b.bytes && chk_is_seed(a)) ? b : a;
    return (chk_taint){a.bytes | b.bytes, a.is_computed | b.is_computed, a.is_masked | b.is_masked,
                       a.origin};
}

/* `size` bytes of a value from its byte `from`, moved to byte `to`. */
static inline chk_taint chk_part(chk_taint taint, unsigned from, unsigned size, unsigned to) {
    taint.bytes = from < 8 && to < 8
                      ? (taint.bytes >> from & ((1U << (size < 8 ? size : 8)) - 1)) << to & 255
                      : 0;
    return taint;
}

#endif
