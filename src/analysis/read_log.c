/* Putting off the checks of reads from shared memory.
 *
 * Between two barriers, most shared variables are only read. Such reads cannot race yet, so they
 * are just noted. A write to the variable has them entered in its history first; a barrier drops
 * them. */
#include "analysis/race.h"

enum { ROOM = 4096 };

typedef struct entry {
    uint16_t offsets[SIM_LANES]; /* from `first` */
    uint64_t first, time;
    chk_memory *memory;
    chk_site *site;
    uint32_t mask;
    uint8_t warp_index, size, shape;
} entry;

static entry *entries;
static uint32_t count;
static chk_block *owner;

static uint32_t check(chk_visit *v, uint64_t time, const uint64_t *addresses, uint32_t mask,
                      unsigned size, sim_shape shape) {
    uint64_t since = v->block->warps[v->warp_index].time;
    since = since > v->block->time ? since : v->block->time;
    v->stamp = chk_stamp_for(
        (chk_stamp){time, v->warp_index + 1, v->block->group, v->site->number, v->work->number},
        since);
    return chk_check_lanes(v, addresses, mask, size, shape);
}

void chk_drop_log(chk_block *block) {
    if (owner != block)
        return;
    for (uint32_t k = 0; k < block->slot_count; k++)
        block->shared[k].has_logged_reads = false;
    owner = NULL;
    count = 0;
}

static void replay(void) {
    for (const entry *e = entries; e < entries + count; e++) {
        uint64_t addresses[SIM_LANES];
        for (int lane = 0; lane < SIM_LANES; lane++)
            addresses[lane] = e->first + e->offsets[lane];
        e->site->last_stamp = 0;
        check(&(chk_visit){e->memory, e->site, owner->work, owner, e->warp_index}, e->time,
              addresses, e->mask, e->size, e->shape);
    }
    chk_drop_log(owner);
}

static void put_off(const chk_visit *v, uint32_t mask) {
    const sim_access *a = v->access;
    if (owner && (owner != v->block || count == ROOM))
        replay();
    if (!entries)
        entries = chk_allocate(ROOM, sizeof *entries);
    entry *e = &entries[count++];
    uint32_t first = (uint32_t)v->memory->start;
    for (int lane = 0; lane < SIM_LANES; lane++)
        e->offsets[lane] = (uint16_t)((uint32_t)a->addresses[lane] - first);
    e->first = v->memory->start;
    e->time = chk_now;
    e->memory = v->memory;
    e->site = v->site;
    e->mask = mask;
    e->warp_index = (uint8_t)v->warp_index;
    e->size = a->instruction->size;
    e->shape = (uint8_t)a->shape;
    owner = v->block;
    v->memory->has_logged_reads = true;
}

uint32_t chk_check_races(chk_visit *v, uint32_t mask) {
    const sim_access *a = v->access;
    chk_memory *m = v->memory;
    if (v->site->access & SIM_WRITES) {
        if (m->has_logged_reads)
            replay();
        m->written_at = chk_now;
    } else if (m->is_shared && m->written_at < v->block->time && m->size <= UINT16_MAX + 1) {
        put_off(v, mask);
        return 0;
    }
    return check(v, chk_now, a->addresses, mask, a->instruction->size, a->shape);
}
