/* A block's state while it runs in lockstep, and what lockstep's files share. */
#ifndef GS_SIM_LOCKSTEP_STATE_H
#define GS_SIM_LOCKSTEP_STATE_H

#include "sim/lockstep/formula.h"
#include "sim/lockstep/lockstep.h"
#include "sim/lockstep/plan.h"

enum { SIM_MAX_PARKED = 16 };

/* Where a slot's value is. It may be in several places. A predicate's formula is a word of all
 * zeros or all ones. */
enum {
    SIM_IN_ROWS = 1,
    SIM_IN_FORMULA = 2,
    SIM_IN_FIRST_ROW = 4 /* a uniform value is in the row of warp 0, which serves every warp */
};

typedef struct sim_value_state {
    _Alignas(SIM_CACHE_LINE) sim_formula formula;
    uint64_t places;
    sim_rows rows, first_row;
} sim_value_state;

/* Some of a block's threads. */
typedef struct sim_threads {
    uint32_t warps;            /* those whose mask is not empty */
    uint32_t masks[SIM_LANES]; /* by warp; the others' mean nothing */
} sim_threads;

typedef struct sim_parked {
    const sim_step *next;
    sim_threads threads;
} sim_parked;

typedef struct sim_lockstep {
    sim_block *block;
    const sim_plan *plan;
    sim_corner corner;
    uint32_t all_warps;
    bool shows_races; /* it hands over at a step that `mixes_shared` */

    sim_threads running;
    bool is_full;      /* the running warps have all their lanes */
    bool has_lost;     /* some thread has exited */
    int spent_in_call; /* instructions, in the latest step */

    /* The furthest ahead comes first. `meeting` is where the last waits, or NULL. */
    sim_parked parked[SIM_MAX_PARKED];
    uint32_t parked_count;
    const sim_step *meeting;
    uint64_t *kept; /* a set of the slots that parked threads may read */

    sim_layout layout;
    sim_value_state values[]; /* by slot */
} sim_lockstep;

/* Whether a step that all running threads take may write the slot in every thread. */
SIM_INLINE bool sim_is_free(const sim_lockstep *l, sim_slot slot) {
    return !l->parked_count || !sim_set_has(l->kept, slot);
}

SIM_INLINE void sim_set_formula(sim_lockstep *l, sim_slot slot, sim_formula formula) {
    l->values[slot].formula = formula;
    l->values[slot].places = SIM_IN_FORMULA;
}

SIM_INLINE bool sim_has_uniform(const sim_lockstep *l, sim_slot slot) {
    return l->values[slot].places & SIM_IN_FORMULA && sim_is_uniform(&l->values[slot].formula);
}

/* ---- rows.c. `threads` is `&l->running`, or else those of them that pass a guard. ---- */

/* Writes a slot's formula to its rows, where they are not up to date. */
void sim_write_out(sim_lockstep *l, sim_slot slot);

SIM_INLINE void sim_need_rows(sim_lockstep *l, sim_slot slot) {
    if (!(l->values[slot].places & SIM_IN_ROWS))
        sim_write_out(l, slot);
}

/* Readies a slot for those threads to write its rows. Returns whether the others must keep theirs.
 */
SIM_INLINE bool sim_take_rows(sim_lockstep *l, sim_slot slot, const sim_threads *threads) {
    const bool keeps_others = threads != &l->running || !sim_is_free(l, slot);
    if (keeps_others)
        sim_need_rows(l, slot);
    l->values[slot].places = SIM_IN_ROWS;
    return keeps_others;
}

/* Rows from which a slot that is not in rows can be read. */
const sim_rows *sim_make_source(sim_lockstep *l, sim_slot slot);

/* Rows from which a slot can be read, as long as nothing writes it. */
SIM_INLINE const sim_rows *sim_source_rows(sim_lockstep *l, sim_slot slot) {
    const sim_value_state *value = &l->values[slot];
    if (value->places & SIM_IN_ROWS)
        return &value->rows;
    return value->places & SIM_IN_FIRST_ROW ? &value->first_row : sim_make_source(l, slot);
}

void sim_step_compute(sim_lockstep *l, const sim_step *step, const sim_threads *threads);
void sim_step_compare(sim_lockstep *l, const sim_step *step); /* for all running threads */
void sim_step_each_warp(sim_lockstep *l, const sim_step *step, const sim_threads *threads);

/* For a shuffle, another collective, or an instruction for the whole warp. Returns the warps that
 * cannot run it now, because they need other lanes. */
uint32_t sim_step_collective(sim_lockstep *l, const sim_step *step);

/* ---- bits.c ---- */

/* For a SIM_STEP_BITS whose sources have those formulas. False if its result has none. */
bool sim_formula_of_bits(const sim_step *step, const sim_formula *a, const sim_formula *b,
                         const sim_formula *c, sim_corner corner, sim_formula *result);

/* ---- access.c ---- */

void sim_step_access(sim_lockstep *l, const sim_step *step, const sim_threads *threads);

/* ---- gather.c. Each returns false if it has not run its steps. ---- */

bool sim_try_gather(sim_lockstep *l, const sim_step *step, const sim_threads *threads);

/* For a step that `starts_indexed_load` and the two after it, which all running threads take. */
bool sim_try_indexed_load(sim_lockstep *l, const sim_step *step);

/* ---- control.c. Each returns the next step, or NULL if the block has ended or been handed over.
 */

/* Sets `passing` to the running threads that pass the step's guard, which is in rows. */
void sim_apply_guard(const sim_lockstep *l, const sim_step *step, sim_threads *passing);

/* The running threads have come to `l->meeting`. */
void sim_meet_parked(sim_lockstep *l);

/* All running threads jump, or only `taking` does. */
const sim_step *sim_step_jump(sim_lockstep *l, const sim_step *target);
const sim_step *sim_step_branch(sim_lockstep *l, const sim_step *step, const sim_threads *taking);

const sim_step *sim_step_exit(sim_lockstep *l, const sim_step *step, const sim_threads *leaving);
const sim_step *sim_step_barrier(sim_lockstep *l, const sim_step *step);
const sim_step *sim_step_call(sim_lockstep *l, const sim_step *step);

/* Brings the warps' groups and rows up to date. The running warps in `behind` are at the step, and
 * the others after it. */
void sim_update_warps(sim_lockstep *l, const sim_step *step, uint32_t behind);

/* Does that, and ends lockstep. */
const sim_step *sim_hand_over(sim_lockstep *l, const sim_step *step, uint32_t behind);

#endif
