/* Gathers: loads whose addresses have no formula.
 *
 * The region is looked up once for the block, and each lane is tested against it. Observers must
 * hear of such a load from each warp's handler, so this is only for blocks that have none.
 *
 * An *indexed* load is the three steps that `array[index]` becomes: a widening multiplication, an
 * addition and the load. If nothing else reads the first two's results, they are not computed, and
 * the bounds are tested on the indices. */
#include "base/integer.h"
#include "sim/lockstep/state.h"
#include "sim/run/gateway.h"

/* Fills in all but the offsets. False if the region at that address does not suit a gather. */
static bool begin_gather(const sim_lockstep *l, const sim_instruction *i,
                         const sim_threads *threads, uint64_t address, sim_gather *g) {
    sim_warp *w = &l->block->warps[sim_first_lane(threads->warps)];
    g->instruction = i;
    g->warps = threads->warps;
    g->masks = threads->masks;
    return sim_find_region(w, address, &g->region) && sim_is_allowed(w, i, &g->region) &&
           g->region.space != PTX_LOCAL && g->region.size <= UINT32_MAX &&
           !(g->region.start & (i->size - 1U));
}

static void read_results(sim_lockstep *l, const sim_gather *g, const sim_threads *threads,
                         uint32_t warps) {
    for (int k = 0; k < g->instruction->result_count; k++) {
        const sim_slot slot = sim_slot_of(l->plan, g->instruction->results[k]);
        sim_take_rows(l, slot, threads);
        l->plan->gatherer->read(g, warps, k, l->values[slot].rows);
    }
}

bool sim_try_gather(sim_lockstep *l, const sim_step *step, const sim_threads *threads) {
    const sim_instruction *i = step->instruction;
    if (l->block->observers)
        return false;
    sim_need_rows(l, step->sources[0]);
    const sim_rows addresses = l->values[step->sources[0]].rows;
    const uint32_t warp = sim_first_lane(threads->warps);
    const uint64_t *row = sim_row_of_warp(addresses, warp);
    sim_gather g;
    if (!begin_gather(l, i, threads, row[sim_first_lane(threads->masks[warp])] + i->offset, &g))
        return false;
    const uint32_t located = l->plan->gatherer->locate(&g, addresses);
    read_results(l, &g, threads, located);
    SIM_EACH_LANE(index, threads->warps & ~located)
        i->run(&l->block->warps[index], i, threads->masks[index]);
    return true;
}

/* ---- Indexed loads ---- */

static int64_t widen(uint32_t word, bool is_signed) {
    return is_signed ? (int32_t)word : (int64_t)word;
}

/* The handler moves such a warp's elements faster, and the block's other warps are likely alike. */
static bool looks_regular(const uint32_t *indices) {
    const uint32_t step = indices[1] - indices[0];
    return step <= 1 && indices[SIM_LANES - 1] - indices[0] == (SIM_LANES - 1) * step;
}

/* `index` leads to `offset`, where the load is within the region. The range stops at the ends of
 * the index's type. */
static sim_index_range range_around(const sim_gather *g, int64_t index, uint32_t offset,
                                    uint32_t scale, bool is_signed) {
    const uint32_t room = (uint32_t)g->region.size - g->instruction->size - offset;
    const int64_t lowest = is_signed ? INT32_MIN : 0;
    const int64_t least = gs_larger(index - offset / scale, lowest);
    const int64_t most = gs_smaller(index + room / scale, lowest + UINT32_MAX);
    return (sim_index_range){.least = (uint32_t)least,
                             .spread = (uint32_t)(most - least),
                             .least_offset = offset - (uint32_t)(index - least) * scale,
                             .scale = scale};
}

bool sim_try_indexed_load(sim_lockstep *l, const sim_step *step) {
    const sim_step *sum = step + 1;
    const sim_instruction *i = step[2].instruction;
    const sim_slot array = sum->sources[sum->sources[0] == step->result];
    if (l->block->observers || !sim_has_uniform(l, step->sources[1]) || !sim_has_uniform(l, array))
        return false;
    sim_need_rows(l, step->sources[0]);
    const sim_rows indices = l->values[step->sources[0]].rows;
    const uint32_t warp = sim_first_lane(l->running.warps);
    const uint32_t *row = sim_row_of_warp(indices, warp);
    const int64_t index = widen(row[sim_first_lane(l->running.masks[warp])], step->is_signed);
    const int64_t scale =
        widen((uint32_t)l->values[step->sources[1]].formula.base, step->is_signed);
    const uint64_t address = l->values[array].formula.base + (uint64_t)index * scale + i->offset;
    sim_gather g;
    if (scale <= 0 || (scale | address) & (i->size - 1U) || looks_regular(row) ||
        !begin_gather(l, i, &l->running, address, &g))
        return false;
    const uint64_t offset = address - g.region.start;
    if (offset > g.region.size - i->size)
        return false;
    const sim_index_range range =
        range_around(&g, index, (uint32_t)offset, (uint32_t)scale, step->is_signed);
    if (!l->plan->gatherer->locate_by_indices(&g, indices, range))
        return false;
    read_results(l, &g, &l->running, g.warps);
    return true;
}
