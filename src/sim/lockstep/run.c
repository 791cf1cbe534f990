/* Starting a block in lockstep, and running its steps. Those on formulas are done here. */
#include "sim/run/run.h"
#include "base/integer.h"
#include "sim/device.h"
#include "sim/isa/special.h"
#include "sim/lockstep/state.h"

#include <stdlib.h>

/* A launch with fewer blocks is quick anyway, and is what lessons and tests of races look like. */
enum { LEAST_BLOCKS = 4 };

/* ---- Starting ---- */

static bool suits_lockstep(const sim_block *block) {
    const sim_launch *launch = block->launch;
    if (!launch->kernel->plan || launch->block_count < LEAST_BLOCKS || launch->cluster_size > 1 ||
        launch->config.block[2] > 1 || launch->device->settings.is_serial)
        return false;
    return !block->observers || block->observers->takes_lockstep;
}

static sim_value_state value_at_first(const sim_block *block, const sim_plan *plan, sim_slot slot) {
    const sim_operand operand = plan->operands[slot];
    if (slot >= plan->first_register) {
        char *first = block->warps[0].root.registers + operand.offset;
        return (sim_value_state){.places = SIM_IN_ROWS,
                                 .rows = {.first = first, .stride = plan->code->register_bytes},
                                 .first_row = {.first = first}};
    }
    sim_value_state value = {.places = SIM_IN_ROWS | SIM_IN_FORMULA,
                             .rows = {.first = plan->code->constants + operand.offset}};
    if (slot)
        memcpy(&value.formula.base, value.rows.first,
               operand.width == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t));
    return value;
}

static void lay_out(sim_layout *layout, const sim_launch *launch) {
    const uint32_t count = launch->thread_count;
    const uint32_t wanted = launch->kernel->plan->row_width;
    layout->thread_count = count;
    layout->is_folded = launch->config.block[1] == 1 && count > wanted && count % wanted == 0;
    layout->width = layout->is_folded ? wanted : launch->config.block[0];
    for (uint32_t thread = 0; thread < count; thread++) {
        layout->xs[thread] = thread % layout->width;
        layout->ys[thread] = thread / layout->width;
    }
}

/* NULL if memory has run out. */
static sim_lockstep *make_state(sim_block *block) {
    const sim_plan *plan = block->launch->kernel->plan;
    const size_t bytes = sizeof(sim_lockstep) + plan->slot_count * sizeof(sim_value_state) +
                         plan->set_words * sizeof(uint64_t);
    sim_lockstep *l =
        aligned_alloc(SIM_ROW_ALIGNMENT, (size_t)gs_round_up((int64_t)bytes, SIM_ROW_ALIGNMENT));
    if (!l)
        return NULL;
    *l = (sim_lockstep){.block = block,
                        .plan = plan,
                        .all_warps = block->alive,
                        .shows_races = !block->observers,
                        .kept = (uint64_t *)&l->values[plan->slot_count]};
    lay_out(&l->layout, block->launch);
    l->corner.x = l->layout.width - 1;
    l->corner.y = l->layout.thread_count / l->layout.width - 1;
    for (uint32_t slot = 0; slot < plan->slot_count; slot++)
        l->values[slot] = value_at_first(block, plan, (sim_slot)slot);
    return l;
}

void sim_forget_formulas(sim_block *block) {
    sim_lockstep *l = block->lockstep;
    if (!l)
        return;
    for (uint32_t slot = l->plan->first_register; slot < l->plan->slot_count; slot++)
        l->values[slot].places = SIM_IN_ROWS;
}

/* A register that is read before it is written has what an earlier block left, as it has in rows.
 */
void sim_begin_lockstep(sim_block *block) {
    if (!block->lockstep && suits_lockstep(block))
        block->lockstep = make_state(block);
    sim_lockstep *l = block->lockstep;
    block->is_in_lockstep = l && !block->warps[0].traced_by;
    if (!block->is_in_lockstep)
        return;
    l->running.warps = l->all_warps;
    for (uint32_t k = 0; k < block->warp_count; k++)
        l->running.masks[k] = block->warps[k].alive;
    l->is_full = block->launch->thread_count % SIM_LANES == 0;
    l->has_lost = false;
    l->parked_count = 0;
    l->meeting = NULL;
}

/* ---- Steps on formulas. Each function returns false if the result has none. ---- */

SIM_INLINE bool compare(const sim_lockstep *l, const sim_step *step, const sim_formula *a,
                        const sim_formula *b, sim_formula *result) {
    sim_formula x;
    sim_formula y;
    if (!sim_formula_as_number(&x, a, step->is_wide, step->is_signed, l->corner) ||
        !sim_formula_as_number(&y, b, step->is_wide, step->is_signed, l->corner))
        return false;
    const unsigned outcomes = sim_formula_outcomes(&x, &y, l->corner);
    const unsigned accepted = outcomes & step->instruction->comparison;
    *result = (sim_formula){.base = accepted ? SIM_ALL_LANES : 0};
    return !accepted || accepted == outcomes;
}

SIM_INLINE bool multiply_wide(const sim_lockstep *l, const sim_step *step, const sim_formula *a,
                              const sim_formula *b, const sim_formula *c, sim_formula *result) {
    sim_formula x;
    sim_formula y;
    return sim_formula_widen(&x, a, step->is_signed, l->corner) &&
           sim_formula_widen(&y, b, step->is_signed, l->corner) &&
           sim_formula_multiply_add(result, &x, &y, c);
}

SIM_INLINE bool shift_left(const sim_formula *a, const sim_formula *count, sim_formula *result) {
    const uint32_t bits = (uint32_t)count->base;
    *result = sim_formula_times(a, bits < 64 ? (uint64_t)1 << bits : 0);
    return sim_is_uniform(count);
}

SIM_INLINE sim_formula parameter(const sim_lockstep *l, const sim_instruction *i) {
    const char *bytes = l->block->launch->parameters + i->offset;
    if (i->size == sizeof(uint64_t))
        return (sim_formula){.base = *(const uint64_t *)bytes};
    return (sim_formula){.base = *(const uint32_t *)bytes};
}

SIM_INLINE bool find_formula(sim_lockstep *l, const sim_step *step, sim_step_kind kind,
                             sim_formula *result) {
    const sim_instruction *i = step->instruction;
    const sim_value_state *first = &l->values[step->sources[0]];
    const sim_value_state *second = &l->values[step->sources[1]];
    const sim_value_state *third = &l->values[step->sources[2]];
    if (!(first->places & second->places & third->places & SIM_IN_FORMULA))
        return false;
    const sim_formula *a = &first->formula;
    const sim_formula *b = &second->formula;
    const sim_formula *c = &third->formula;
    switch (kind) {
    case SIM_STEP_COPY: *result = *a; return true;
    case SIM_STEP_WIDEN: return sim_formula_widen(result, a, step->is_signed, l->corner);
    case SIM_STEP_ADD: *result = sim_formula_sum(a, b); return true;
    case SIM_STEP_SUBTRACT: *result = sim_formula_difference(a, b); return true;
    case SIM_STEP_MULTIPLY_ADD: return sim_formula_multiply_add(result, a, b, c);
    case SIM_STEP_WIDE_MULTIPLY_ADD: return multiply_wide(l, step, a, b, c, result);
    case SIM_STEP_SHIFT_LEFT: return shift_left(a, b, result);
    case SIM_STEP_BITS: return sim_formula_of_bits(step, a, b, c, l->corner, result);
    case SIM_STEP_COMPARE: return compare(l, step, a, b, result);
    case SIM_STEP_SELECT:
        *result = (c->base & 1) != i->first_sources[2].is_negated ? *a : *b;
        return true;
    case SIM_STEP_SPECIAL: return sim_special_formula(l->block->warps, i, &l->layout, result);
    default: *result = parameter(l, i); return true;
    }
}

/* The commonest step that has no formula: its sources are all in rows already, and it sweeps.
 * False if it is another. */
SIM_INLINE bool try_plain_sweep(sim_lockstep *l, const sim_step *step) {
    const sim_value_state *first = &l->values[step->sources[0]];
    const sim_value_state *second = &l->values[step->sources[1]];
    const sim_value_state *third = &l->values[step->sources[2]];
    const uint64_t places = first->places & second->places & third->places;
    if (places != SIM_IN_ROWS || !step->sweep || step->divides)
        return false;
    const sim_swept rows = {.result = &l->values[step->result].rows,
                            .sources = {&first->rows, &second->rows, &third->rows}};
    const bool keeps_others = sim_take_rows(l, step->result, &l->running);
    const sim_sweep sweep = {.warps = l->running.warps,
                             .masks = keeps_others ? l->running.masks : NULL};
    step->sweep(step->instruction, &rows, sweep);
    return true;
}

/* For all running threads, if the result gets no formula. */
SIM_INLINE void step_on_rows(sim_lockstep *l, const sim_step *step, sim_step_kind kind) {
    if (kind == SIM_STEP_SPECIAL || kind == SIM_STEP_PARAMETER) {
        sim_step_each_warp(l, step, &l->running);
        return;
    }
    if (try_plain_sweep(l, step))
        return;
    if (kind == SIM_STEP_COMPARE)
        sim_step_compare(l, step);
    else
        sim_step_compute(l, step, &l->running);
}

/* `kind` is a constant, so that each kind has code of its own. Returns the last step that it ran.
 */
SIM_INLINE const sim_step *step_on_formulas(sim_lockstep *l, const sim_step *step,
                                            sim_step_kind kind) {
    sim_formula result;
    if (find_formula(l, step, kind, &result) && sim_is_free(l, step->result))
        sim_set_formula(l, step->result, result);
    else if (kind == SIM_STEP_WIDE_MULTIPLY_ADD && step->starts_indexed_load &&
             sim_try_indexed_load(l, step))
        return step + 2;
    else
        step_on_rows(l, step, kind);
    return step;
}

/* ---- Running ---- */

/* A step that only some of the running threads take. */
static const sim_step *step_in_part(sim_lockstep *l, const sim_step *step,
                                    const sim_threads *threads) {
    switch (step->kind) {
    case SIM_STEP_NOTHING: break;
    case SIM_STEP_SPECIAL:
    case SIM_STEP_PARAMETER:
    case SIM_STEP_EACH_WARP: sim_step_each_warp(l, step, threads); break;
    case SIM_STEP_ACCESS: sim_step_access(l, step, threads); break;
    case SIM_STEP_BRANCH: return sim_step_branch(l, step, threads);
    case SIM_STEP_EXIT: return sim_step_exit(l, step, threads);
    case SIM_STEP_HAND_OVER:
    case SIM_STEP_SHUFFLE:
    case SIM_STEP_COLLECTIVE:
    case SIM_STEP_CALL:
    case SIM_STEP_BARRIER: return sim_hand_over(l, step, l->running.warps);
    default: sim_step_compute(l, step, threads);
    }
    return step + 1;
}

typedef enum passing { NONE_PASS, SOME_PASS, ALL_PASS } passing;

/* Sets `some` only if it returns SOME_PASS. */
SIM_INLINE passing try_guard(const sim_lockstep *l, const sim_step *step, sim_threads *some) {
    const sim_value_state *guard = &l->values[step->guard];
    if (guard->places & SIM_IN_FORMULA)
        return (guard->formula.base & 1) != step->instruction->guard.is_negated ? ALL_PASS
                                                                                : NONE_PASS;
    sim_apply_guard(l, step, some);
    if (!some->warps)
        return NONE_PASS;
    uint32_t missing = 0;
    SIM_EACH_LANE(warp, l->running.warps)
        missing |= some->masks[warp] ^ l->running.masks[warp];
    return missing ? SOME_PASS : ALL_PASS;
}

#define ON_FORMULAS(kind)                                                                          \
    case kind: step = step_on_formulas(l, step, kind); break

/* Runs steps up to a jump, an exit or a hand-over. Returns that step, and sets *next. */
SIM_INLINE const sim_step *run_straight(sim_lockstep *l, const sim_step *step,
                                        const sim_step **next) {
    for (;; step++) {
        if (step == l->meeting)
            sim_meet_parked(l);
        if (__builtin_expect(step->mixes_shared && l->shows_races, false)) {
            *next = sim_hand_over(l, step, l->running.warps);
            return step;
        }
        if (step->guard) {
            sim_threads some;
            const passing who = try_guard(l, step, &some);
            if (who == NONE_PASS)
                continue;
            if (who == SOME_PASS) {
                *next = step_in_part(l, step, &some);
                return step;
            }
        }
        switch ((sim_step_kind)step->kind) {
            ON_FORMULAS(SIM_STEP_COPY);
            ON_FORMULAS(SIM_STEP_WIDEN);
            ON_FORMULAS(SIM_STEP_ADD);
            ON_FORMULAS(SIM_STEP_SUBTRACT);
            ON_FORMULAS(SIM_STEP_MULTIPLY_ADD);
            ON_FORMULAS(SIM_STEP_WIDE_MULTIPLY_ADD);
            ON_FORMULAS(SIM_STEP_SHIFT_LEFT);
            ON_FORMULAS(SIM_STEP_BITS);
            ON_FORMULAS(SIM_STEP_COMPARE);
            ON_FORMULAS(SIM_STEP_SELECT);
            ON_FORMULAS(SIM_STEP_SPECIAL);
            ON_FORMULAS(SIM_STEP_PARAMETER);
        case SIM_STEP_NOTHING: break;
        case SIM_STEP_COMPUTE: step_on_rows(l, step, SIM_STEP_COMPUTE); break;
        case SIM_STEP_EACH_WARP: sim_step_each_warp(l, step, &l->running); break;
        case SIM_STEP_ACCESS: sim_step_access(l, step, &l->running); break;
        case SIM_STEP_SHUFFLE:
        case SIM_STEP_COLLECTIVE: {
            const uint32_t behind = sim_step_collective(l, step);
            if (!behind)
                break;
            *next = sim_hand_over(l, step, behind);
            return step;
        }
        case SIM_STEP_BRANCH:
            *next = sim_step_jump(l, &l->plan->steps[step->instruction->target]);
            return step;
        case SIM_STEP_CALL: *next = sim_step_call(l, step); return step;
        case SIM_STEP_BARRIER: *next = sim_step_barrier(l, step); return step;
        case SIM_STEP_EXIT: *next = sim_step_exit(l, step, &l->running); return step;
        case SIM_STEP_HAND_OVER: *next = sim_hand_over(l, step, l->running.warps); return step;
        }
    }
}

void sim_run_in_lockstep(sim_block *block, int *budget) {
    sim_lockstep *l = block->lockstep;
    const sim_code *code = l->plan->code;
    SIM_EACH_LANE(index, l->running.warps) {
        sim_warp *w = &block->warps[index];
        if (w->local_bytes < code->local_bytes)
            sim_reserve_local(w, 0, code->local_bytes);
        sim_enter(w, &w->root);
    }
    const sim_warp *first = &block->warps[sim_first_lane(l->running.warps)];
    const sim_step *step = &l->plan->steps[first->groups[0].next - code->instructions];
    while (step && *budget > 0) {
        const sim_step *start = step;
        const int warps = __builtin_popcount(l->running.warps);
        *budget -= (int)(run_straight(l, start, &step) - start + 1) * warps + l->spent_in_call;
        l->spent_in_call = 0;
    }
    /* The running threads may be waiting for parked ones, which only run/warp.c lets go first. */
    if (step && l->parked_count)
        sim_hand_over(l, step, l->running.warps);
    else if (step)
        sim_update_warps(l, step, l->running.warps);
}
