/* Taints on their way between memory and registers. */
#include "analysis/taint.h"
#include "analysis/written.h"

static unsigned element_size(const sim_instruction *i) {
    return i->size / (unsigned)(i->access == SIM_READS    ? i->result_count
                                : i->access == SIM_WRITES ? i->source_count - 1
                                                          : 1);
}

/* What a lane gets by loading, with the load as its origin. */
static chk_taint fetch(sim_warp *w, chk_site *site, chk_memory *m, const sim_region *region,
                       uint32_t lane, uint64_t address, unsigned size) {
    chk_taint taint = chk_taint_at(m, address, size);
    if (!taint.bytes)
        return taint;
    chk_origin *load =
        chk_origin_at(site, CHK_UNWRITTEN, taint.origin ? chk_origins[taint.origin]->first : NULL);
    chk_note_load(load, w, m, region, lane, address, size);
    if (load->first == load)
        chk_mark_read(m, address, size, load);
    taint.origin = load->number;
    return taint;
}

/* Only a kernel with a compare-and-swap has its sound loads followed. */
static void load(sim_warp *w, chk_site *site, const sim_access *a, const sim_piece *piece,
                 chk_memory *m) {
    const sim_instruction *i = a->instruction;
    uint32_t undefined = chk_undefined_lanes(m, a, piece->mask);
    unsigned size = undefined ? element_size(i) : 0;
    if (chk_block_of(w)->work->swaps && i->result_count == 1 && !site->escapes &&
        piece->region.space != PTX_CONST) {
        chk_taint seed = {255, .origin = chk_origin_at(site, CHK_SEED, NULL)->number};
        chk_warp_of(w)->unswapped |= piece->mask;
        SIM_EACH_LANE(lane, piece->mask)
            chk_set_taint(w, i->results[0], lane, chk_part(seed, 0, i->size, 0));
    }
    for (unsigned k = 0; undefined && k < i->result_count; k++)
        SIM_EACH_LANE(lane, undefined)
            chk_set_taint(w, i->results[k], lane,
                          fetch(w, site, m, &piece->region, lane,
                                a->addresses[lane] + (uint64_t)k * size, size));
}

/* A copy stays undefined. So does, in shared memory, what a library computed or a shuffle gave. */
static bool may_be_stored(const chk_site *site, const chk_memory *m, chk_taint taint) {
    const chk_origin *origin = chk_origins[taint.origin];
    if (origin->first->kind == CHK_ABSENT)
        return m->is_shared;
    return !(taint.is_computed || taint.is_masked) ||
           (m->is_shared && site->is_in_header && origin->site->is_in_header);
}

static void store(sim_warp *w, const chk_site *site, const sim_access *a, const sim_piece *piece,
                  chk_memory *m) {
    const sim_instruction *i = a->instruction;
    chk_define_lanes(m, a, piece->mask);
    for (unsigned k = 1; k < i->source_count; k++) {
        SIM_EACH_LANE(lane, chk_tainted_lanes(w, i->sources[k]) & piece->mask) {
            unsigned size = element_size(i);
            chk_taint taint = chk_taint_of(w, i->sources[k], lane);
            if (chk_is_seed(taint))
                chk_origins[taint.origin]->site->escapes |=
                    !site->is_in_loop && chk_warp_of(w)->unswapped >> lane & 1;
            else if (taint.bytes && may_be_stored(site, m, taint))
                chk_set_taint_at(m, a->addresses[lane] + (uint64_t)(k - 1) * size, size, taint);
            else if (taint.bytes)
                chk_report_use(w, lane, site, taint, "stores a result that depends on it");
        }
    }
}

static void update(sim_warp *w, chk_site *site, const sim_access *a, const sim_piece *piece,
                   chk_memory *m) {
    const sim_instruction *i = a->instruction;
    if (sim_has(i, MOD_cas)) {
        chk_warp_of(w)->unswapped &= ~piece->mask;
        SIM_EACH_LANE(lane, chk_tainted_lanes(w, i->sources[1]) & piece->mask)
            if (chk_is_seed(chk_taint_of(w, i->sources[1], lane)))
                chk_origins[chk_taint_of(w, i->sources[1], lane).origin]->site->seeds = true;
    }
    for (int k = 1; k < i->source_count; k++)
        chk_use(w, i, i->sources[k], piece->mask, "gives it to an atomic");
    chk_clean(w, i->results[0], piece->mask);
    SIM_EACH_LANE(lane, chk_undefined_lanes(m, a, piece->mask)) {
        chk_taint taint = fetch(w, site, m, &piece->region, lane, a->addresses[lane], i->size);
        if (sim_has(i, MOD_exch))
            chk_set_taint(w, i->results[0], lane, taint);
        else if (taint.bytes)
            chk_report_use(w, lane, site, taint, "updates it atomically");
        chk_define(m, a->addresses[lane], i->size);
    }
}

static void transfer_local(sim_warp *w, const sim_access *a, uint32_t mask) {
    const sim_instruction *i = a->instruction;
    bool reads = i->access == SIM_READS;
    bool is_clean =
        !chk_warp_of(w)->local_rows ||
        (a->shape == SIM_UNIFORM && chk_local_is_clean(w, a->addresses[0], i->size, mask));
    for (unsigned k = 0, count = reads ? i->result_count : i->source_count - 1U; k < count; k++) {
        SIM_EACH_LANE(lane, !is_clean ? mask
                            : reads   ? 0
                                      : mask & chk_tainted_lanes(w, i->sources[k + 1])) {
            unsigned size = i->size / count;
            uint64_t address = a->addresses[lane] + (uint64_t)k * size;
            if (reads)
                chk_set_taint(w, i->results[k], lane, chk_local_taint(w, lane, address, size));
            else
                chk_set_local_taint(w, lane, address, size,
                                    chk_taint_of(w, i->sources[k + 1], lane));
        }
    }
}

void chk_trace_access(sim_warp *w, chk_site *site, const sim_access *a, const sim_piece *piece,
                      chk_memory *m) {
    uint8_t access = a->instruction->access;
    if (piece->region.space == PTX_LOCAL)
        transfer_local(w, a, piece->mask);
    else if (m && access == SIM_READS)
        load(w, site, a, piece, m);
    else if (m && access == SIM_WRITES)
        store(w, site, a, piece, m);
    else if (m)
        update(w, site, a, piece, m);
}

/* Only printf's reading counts as a use, since a launch's arguments may have padding. */
void chk_trace_touch(sim_warp *w, uint32_t lane, const sim_region *region, uint64_t address,
                     size_t size, bool is_write) {
    const sim_instruction *i = w->current;
    chk_memory *m = chk_memory_of(w, region);
    if (is_write && m)
        chk_define(m, address, size);
    if (is_write && region->space == PTX_LOCAL)
        chk_unset_written(w, lane, address, size);
    for (size_t k = 0; is_write && region->space == PTX_LOCAL && k < size; k++)
        chk_set_local_taint(w, lane, address + k, 1, (chk_taint){0});
    if (is_write || size > 8 || !i->call->callee || strcmp(i->call->callee->name, "vprintf") != 0)
        return;
    if (region->space == PTX_LOCAL)
        chk_unset_printed(w, lane, address, (unsigned)size);
    chk_site *site = chk_site_at(w, w->frame, i);
    chk_taint taint = m ? fetch(w, site, m, region, lane, address, (unsigned)size)
                      : region->space == PTX_LOCAL
                          ? chk_local_taint(w, lane, address, (unsigned)size)
                          : (chk_taint){0};
    if (taint.bytes)
        chk_report_use(w, lane, site, taint, "prints it");
}
