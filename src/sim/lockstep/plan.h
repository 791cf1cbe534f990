/* A kernel's plan for lockstep: a step for each instruction of its own function.
 *
 * Each row of a register, each predicate and each constant has a *slot*, which is where a running
 * block keeps its formula. */
#ifndef GS_SIM_LOCKSTEP_PLAN_H
#define GS_SIM_LOCKSTEP_PLAN_H

#include "sim/lockstep/sweep.h"

typedef enum sim_step_kind {
    SIM_STEP_HAND_OVER,
    SIM_STEP_NOTHING,

    /* The result has a formula if the sources have, within limits: see formula.h. Otherwise these
     * are run as SIM_STEP_COMPUTE is. */
    SIM_STEP_COPY,
    SIM_STEP_WIDEN,
    SIM_STEP_ADD,
    SIM_STEP_SUBTRACT,
    SIM_STEP_MULTIPLY_ADD, /* and mul, whose third source is slot 0 */
    SIM_STEP_WIDE_MULTIPLY_ADD,
    SIM_STEP_SHIFT_LEFT,
    SIM_STEP_BITS, /* and, or, shr, bfe, div and rem */
    SIM_STEP_COMPARE,
    SIM_STEP_SELECT,
    SIM_STEP_SPECIAL,
    SIM_STEP_PARAMETER,

    SIM_STEP_COMPUTE,   /* a function of one lane's sources; it is uniform if they all are */
    SIM_STEP_EACH_WARP, /* the instruction's own handler runs for each warp */
    SIM_STEP_ACCESS,
    SIM_STEP_SHUFFLE,
    SIM_STEP_COLLECTIVE, /* any other, or an instruction for the whole warp */

    SIM_STEP_BRANCH,
    SIM_STEP_CALL, /* each warp in turn runs the function by itself */
    SIM_STEP_BARRIER,
    SIM_STEP_EXIT
} sim_step_kind;

/* Slot 0 is the constant 0. It also stands for an operand that is not there. */
typedef uint16_t sim_slot;

typedef struct sim_step {
    uint8_t kind;
    bool is_signed; /* its sources are */
    bool is_wide;   /* they have 64 bits */
    bool divides;   /* it is one for a sim_divider, if its second source is uniform */

    /* It uses shared memory, and the other way of using it may follow before the next barrier. */
    bool mixes_shared;

    bool starts_indexed_load; /* see gather.c */

    sim_slot guard, result, sources[SIM_FIRST_SOURCES];
    const sim_instruction *instruction;
    union {
        sim_sweeper *sweep;    /* or NULL */
        sim_handler *in_frame; /* of a SIM_STEP_ACCESS: its handler, were it direct */
    };
} sim_step;

typedef struct sim_plan {
    const sim_code *code;
    const sim_sweeps *sweeps;
    const sim_gatherer *gatherer;
    sim_step *steps;
    bool has_shared;    /* the kernel has such memory */
    uint32_t row_width; /* into which a block of one dimension is best folded */

    sim_operand *operands; /* by slot; the registers come after the constants */
    uint32_t first_register, slot_count;
    sim_slot *slots_in_bank[2]; /* by an operand's offset, in words */

    /* For each basic block, a set of the slots that are live where it starts. */
    uint64_t *live;
    uint32_t set_words;
} sim_plan;

SIM_INLINE sim_slot sim_slot_of(const sim_plan *plan, sim_operand operand) {
    return operand.width ? plan->slots_in_bank[operand.bank][operand.offset / sizeof(uint32_t)] : 0;
}

SIM_INLINE bool sim_set_has(const uint64_t *set, sim_slot slot) {
    return set[slot / 64] >> slot % 64 & 1;
}

/* Whether it is a load with addresses of 64 bits that need no window. */
SIM_INLINE bool sim_may_gather(const sim_step *step) {
    const sim_instruction *i = step->instruction;
    return step->kind == SIM_STEP_ACCESS && i->access == SIM_READS && step->is_wide &&
           !sim_window(i->space);
}

/* ---- flow.c. Each returns false if memory has run out. ---- */

bool sim_find_live_slots(sim_plan *plan, gs_arena *arena);
bool sim_find_mixed_shared(sim_plan *plan);
bool sim_find_indexed_loads(sim_plan *plan); /* after the other two */

#endif
