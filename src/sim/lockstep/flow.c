/* The analyses of a kernel's flow of control, for its plan. Each goes backwards through the code.
 */
#include "sim/lockstep/plan.h"

#include <stdlib.h>

/* ---- Live slots.
 *
 * A formula is for all of a block's threads. While some are parked, a register can be given one
 * only if those will not read its row. ---- */

static void add_slot(uint64_t *set, sim_slot slot) {
    set[slot / 64] |= (uint64_t)1 << slot % 64;
}

static void step_back(const sim_plan *plan, const sim_instruction *i, uint64_t *live) {
    for (int k = 0; !i->guard.width && k < i->result_count; k++) {
        const sim_slot slot = sim_slot_of(plan, i->results[k]);
        live[slot / 64] &= ~((uint64_t)1 << slot % 64);
    }
    add_slot(live, sim_slot_of(plan, i->guard));
    for (int k = 0; k < i->source_count; k++)
        add_slot(live, sim_slot_of(plan, i->sources[k]));
}

static void find_live_at_end(const sim_plan *plan, const sim_basic_block *block, uint64_t *live) {
    const size_t words = plan->set_words;
    memset(live, 0, words * sizeof *live);
    for (uint32_t k = 0; k < block->successor_count; k++)
        for (size_t word = 0; word < words; word++)
            live[word] |= plan->live[block->successors[k] * words + word];
}

/* Returns whether the block's set has changed. */
static bool update_live(sim_plan *plan, uint32_t number, uint64_t *live) {
    const sim_basic_block *block = &plan->code->graph.blocks[number];
    const size_t words = plan->set_words;
    find_live_at_end(plan, block, live);
    for (uint32_t k = block->end; k > block->first; k--)
        step_back(plan, &plan->code->instructions[k - 1], live);
    uint64_t *known = plan->live + number * words;
    const bool has_changed = memcmp(known, live, words * sizeof *live) != 0;
    memcpy(known, live, words * sizeof *live);
    return has_changed;
}

bool sim_find_live_slots(sim_plan *plan, gs_arena *arena) {
    const uint32_t block_count = plan->code->graph.block_count;
    plan->set_words = plan->slot_count / 64 + 1;
    plan->live = gs_arena_alloc(arena, (block_count + 1UL) * plan->set_words * sizeof(uint64_t));
    if (!plan->live)
        return false;
    uint64_t *scratch = plan->live + (size_t)block_count * plan->set_words;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t number = block_count; number > 0; number--)
            has_changed |= update_live(plan, number - 1, scratch);
    }
    return true;
}

/* ---- Shared memory that is both read and written between two barriers.
 *
 * Lockstep acts as a barrier after every instruction, so it would hide a missing __syncthreads. A
 * plain run should give the wrong result that such a kernel deserves. So there, the block is handed
 * over. ---- */

/* How each instruction uses shared memory. A generic address counts if it comes from a cvta of a
 * shared one, or from a constant, through registers alone. That is a guess, on which no check
 * depends. */
static void find_shared_uses(const sim_plan *plan, uint8_t *uses, bool *is_shared_pointer) {
    for (uint32_t slot = 1; slot < plan->first_register; slot++) {
        const sim_operand constant = plan->operands[slot];
        const uint64_t *row = (const uint64_t *)(plan->code->constants + constant.offset);
        is_shared_pointer[slot] =
            constant.width == sizeof *row && sim_window_of(*row) == SIM_SHARED_WINDOW;
    }
    for (uint32_t k = 0; k < plan->code->instruction_count; k++) {
        const sim_instruction *i = &plan->code->instructions[k];
        const bool is_through_pointer = is_shared_pointer[plan->steps[k].sources[0]];
        if (i->space == PTX_SHARED || (i->space == PTX_GENERIC && is_through_pointer))
            uses[k] = i->access == SIM_UPDATES ? SIM_WRITES : i->access;
        if (i->flow == SIM_CALL && plan->has_shared)
            uses[k] = SIM_UPDATES;
        bool makes_pointer = i->op == OP_CVTA && sim_has(i, MOD_shared);
        for (int s = 0; !i->access && s < i->source_count; s++)
            makes_pointer |= is_shared_pointer[sim_slot_of(plan, i->sources[s])];
        for (int r = 0; r < i->result_count; r++)
            is_shared_pointer[sim_slot_of(plan, i->results[r])] =
                makes_pointer && i->results[r].width == sizeof(uint64_t);
    }
}

/* `ahead` has, for each basic block, the uses that may come from its start to a barrier. Returns
 * whether this one's have changed. */
static bool update_ahead(sim_plan *plan, uint32_t number, const uint8_t *uses, uint8_t *ahead) {
    const sim_basic_block *block = &plan->code->graph.blocks[number];
    uint8_t coming = 0;
    for (uint32_t k = 0; k < block->successor_count; k++)
        coming |= ahead[block->successors[k]];
    for (uint32_t k = block->end; k > block->first; k--) {
        sim_step *step = &plan->steps[k - 1];
        coming = step->kind == SIM_STEP_BARRIER ? 0 : coming | uses[k - 1];
        step->mixes_shared = uses[k - 1] && coming == SIM_UPDATES;
    }
    const bool has_changed = ahead[number] != coming;
    ahead[number] = coming;
    return has_changed;
}

bool sim_find_mixed_shared(sim_plan *plan) {
    const sim_code *code = plan->code;
    uint8_t *uses = calloc(code->instruction_count, sizeof *uses);
    uint8_t *ahead = calloc(code->graph.block_count, sizeof *ahead);
    bool *is_shared_pointer = calloc(plan->slot_count, sizeof *is_shared_pointer);
    const bool has_memory = uses && ahead && is_shared_pointer;
    if (has_memory)
        find_shared_uses(plan, uses, is_shared_pointer);
    for (bool has_changed = has_memory; has_changed;) {
        has_changed = false;
        for (uint32_t number = code->graph.block_count; number > 0; number--)
            has_changed |= update_ahead(plan, number - 1, uses, ahead);
    }
    free(uses);
    free(ahead);
    free(is_shared_pointer);
    return has_memory;
}

/* ---- Indexed loads ---- */

/* Whether the slot's value is read after the load. `live` is the set just after it. */
static bool outlives(const sim_plan *plan, sim_slot slot, const sim_instruction *load,
                     const uint64_t *live) {
    for (int k = 0; k < load->result_count; k++)
        if (sim_slot_of(plan, load->results[k]) == slot)
            return false;
    return sim_set_has(live, slot);
}

static bool is_indexed_load(const sim_plan *plan, const sim_step *product, const uint64_t *live) {
    const sim_step *sum = product + 1;
    const sim_step *load = product + 2;
    if (!sim_may_gather(load) || load->mixes_shared || product->guard || sum->guard || load->guard)
        return false;
    if (product->kind != SIM_STEP_WIDE_MULTIPLY_ADD || product->sources[2] ||
        sum->kind != SIM_STEP_ADD || !sum->is_wide)
        return false;
    const bool adds_product_once =
        (sum->sources[0] == product->result) != (sum->sources[1] == product->result);
    return adds_product_once && load->sources[0] == sum->result &&
           !outlives(plan, product->result, load->instruction, live) &&
           !outlives(plan, sum->result, load->instruction, live);
}

/* The three steps are in one basic block, so no parked threads can wait among them. */
bool sim_find_indexed_loads(sim_plan *plan) {
    const sim_graph *graph = &plan->code->graph;
    uint64_t *live = calloc(plan->set_words, sizeof *live);
    if (!live)
        return false;
    for (uint32_t number = 0; number < graph->block_count; number++) {
        const sim_basic_block *block = &graph->blocks[number];
        find_live_at_end(plan, block, live);
        for (uint32_t end = block->end; end >= block->first + 3; end--) {
            sim_step *product = &plan->steps[end - 3];
            product->starts_indexed_load = is_indexed_load(plan, product, live);
            step_back(plan, &plan->code->instructions[end - 1], live);
        }
    }
    free(live);
    return true;
}
