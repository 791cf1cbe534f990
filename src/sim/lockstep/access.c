/* Loads and stores whose address has a formula.
 *
 * If the extremes of the addresses are aligned and lie in one variable or allocation, then so do
 * all the others. Any other access is left to gather.c or to the instruction's own handler, which
 * test each lane. */
#include "sim/lockstep/state.h"
#include "sim/run/gateway.h"

/* Sets the access's generic address. False if it wraps within the block. */
SIM_INLINE bool find_address(const sim_lockstep *l, const sim_step *step, sim_formula *address) {
    const sim_instruction *i = step->instruction;
    const uint64_t window = sim_window(i->space);
    sim_formula sum = l->values[step->sources[0]].formula;
    if (window) {
        sum.base += i->offset;
        const bool is_straight = sim_formula_widen(address, &sum, false, l->corner);
        address->base += window;
        return is_straight;
    }
    *address = sum;
    address->base += i->offset;
    return step->is_wide && sim_formula_is_moderate(&(sim_formula){.x = sum.x, .y = sum.y});
}

SIM_INLINE bool find_region(const sim_lockstep *l, const sim_instruction *i, sim_block_access *a) {
    sim_warp *w = l->block->warps;
    const sim_formula *address = &a->address;
    const sim_span threads = sim_hull_of(a);
    if ((address->base | address->x | address->y) & (i->size - 1U))
        return false;
    if (!sim_find_region(w, sim_address_of_thread(a, threads.first), &a->region) ||
        !sim_is_allowed(w, i, &a->region) ||
        (a->region.space == PTX_LOCAL && !sim_is_uniform(address)))
        return false;
    const sim_bounds bounds = sim_bounds_in_region(a, threads);
    return bounds.least >= 0 && (uint64_t)bounds.most <= a->region.size - i->size;
}

/* False if the access is not one to make for the whole block. */
SIM_INLINE bool locate(const sim_lockstep *l, const sim_step *step, const sim_threads *threads,
                       sim_block_access *a) {
    if (!(l->values[step->sources[0]].places & SIM_IN_FORMULA) ||
        !find_address(l, step, &a->address))
        return false;
    const uint64_t width = (uint64_t)l->corner.x + 1;
    a->is_linear = !l->corner.y || a->address.y == a->address.x * width;
    a->run = a->is_linear ? SIM_LANES : 1U << __builtin_ctzll(width | SIM_LANES);
    a->block = l->block;
    a->layout = &l->layout;
    a->instruction = step->instruction;
    a->warps = threads->warps;
    a->masks = threads == &l->running && l->is_full ? NULL : threads->masks;
    return a->run >= SIM_LEAST_RUN && find_region(l, step->instruction, a);
}

SIM_INLINE sim_formula load_uniform(const char *bytes, uint32_t size) {
    const bool is_wide = size == sizeof(uint64_t);
    return (sim_formula){.base = is_wide ? *(const uint64_t *)bytes : *(const uint32_t *)bytes};
}

static void load(sim_lockstep *l, const sim_block_access *a, const sim_threads *threads) {
    const sim_instruction *i = a->instruction;
    const uint32_t size = ptx_types[i->first_result.type].size;
    const char *first = a->region.bytes + (a->address.base - a->region.start);
    for (int k = 0; k < i->result_count; k++) {
        const sim_operand result = i->results[k];
        const sim_slot slot = sim_slot_of(l->plan, result);
        if (sim_is_uniform(&a->address) && result.width == size && threads == &l->running &&
            sim_is_free(l, slot)) {
            sim_set_formula(l, slot, load_uniform(first + k * size, size));
            continue;
        }
        sim_take_rows(l, slot, threads);
        l->plan->sweeps->loads[size](a, result, l->values[slot].rows, k * size);
    }
}

static void store(sim_lockstep *l, const sim_block_access *a) {
    const sim_instruction *i = a->instruction;
    const uint32_t size = ptx_types[i->first_sources[1].type].size;
    l->block->has_acted |= a->region.space == PTX_GLOBAL;
    for (int k = 1; k < i->source_count; k++) {
        const sim_slot slot = sim_slot_of(l->plan, i->sources[k]);
        l->plan->sweeps->stores[size](a, i->sources[k], *sim_source_rows(l, slot), (k - 1) * size);
    }
}

/* Local memory at one address is a row in each warp, and the bounds have been tested. */
static void move_in_frame(sim_lockstep *l, const sim_step *step, const sim_block_access *a,
                          const sim_threads *threads) {
    sim_instruction direct = *step->instruction;
    direct.space = PTX_LOCAL;
    direct.offset = a->address.base & SIM_UNTAGGED;
    for (int k = 1; k < direct.source_count; k++)
        sim_need_rows(l, sim_slot_of(l->plan, direct.sources[k]));
    for (int k = 0; k < direct.result_count; k++)
        sim_take_rows(l, sim_slot_of(l->plan, direct.results[k]), threads);
    SIM_EACH_LANE(index, threads->warps)
        step->in_frame(&l->block->warps[index], &direct, threads->masks[index]);
}

/* The handler would wait for memory a warp at a time. With all the block's addresses asked for at
 * once, those waits overlap. */
static void prefetch_if_scattered(sim_lockstep *l, const sim_step *step,
                                  const sim_threads *threads) {
    enum { NEAR_BYTES = 1024, LEAST_REGION_BYTES = 256 << 10 };
    const sim_value_state *address = &l->values[step->sources[0]];
    if (!step->is_wide || address->places != SIM_IN_ROWS || !l->is_full || threads != &l->running)
        return;
    const uint64_t *first = sim_row_of_warp(address->rows, sim_first_lane(threads->warps));
    sim_region region;
    if (first[1] - first[0] + NEAR_BYTES < 2 * NEAR_BYTES ||
        !sim_find_region(l->block->warps, first[0], &region) || region.size < LEAST_REGION_BYTES)
        return;
    const uintptr_t to_host = (uintptr_t)region.bytes - region.start + step->instruction->offset;
    SIM_EACH_LANE(warp, threads->warps) {
        const uint64_t *row = sim_row_of_warp(address->rows, warp);
        for (int lane = 0; lane < SIM_LANES; lane++)
            __builtin_prefetch((const void *)(to_host + row[lane]), 0, 2);
    }
}

void sim_step_access(sim_lockstep *l, const sim_step *step, const sim_threads *threads) {
    sim_block_access a;
    if (!locate(l, step, threads, &a)) {
        if (sim_may_gather(step) && sim_try_gather(l, step, threads))
            return;
        prefetch_if_scattered(l, step, threads);
        sim_step_each_warp(l, step, threads);
        return;
    }
    SIM_TELL(l->block->observers, block_access, &a);
    if (a.region.space == PTX_LOCAL)
        move_in_frame(l, step, &a, threads);
    else if (a.instruction->access == SIM_READS)
        load(l, &a, threads);
    else
        store(l, &a);
}
