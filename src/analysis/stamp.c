/* Stamps are collected by marking those that cells refer to. When the live ones would take more
 * than a tenth of what the cells do, the oldest accesses are forgotten. */
#include "analysis/stamp.h"

#include "base/integer.h"

#include <stdlib.h>

enum { FIRST_ROOM = 1 << 14, FREE_ROOM = 1 << 21, CELLS_PER_STAMP = 64, SAMPLES = 63 };
enum { SPARE = 64 }; /* kept for chk_seen_stamp, which may not collect */
enum { MOST_ROOM = 1 << (32 - CHK_LANE_BITS) };

chk_stamp *chk_stamps;
static uint32_t room, used = 1, first_unused;

static void mark(uint32_t *cells, uint32_t count, void *marks) {
    for (uint32_t k = 0; k < count; k++)
        ((bool *)marks)[cells[k] >> CHK_LANE_BITS] = true;
}

static void erase_unmarked(uint32_t *cells, uint32_t count, void *marks) {
    for (uint32_t k = 0; k < count; k++)
        cells[k] = ((bool *)marks)[cells[k] >> CHK_LANE_BITS] ? cells[k] : 0;
}

static void forget_older_half(bool *marks) {
    uint64_t times[SAMPLES];
    for (int k = 0; k < SAMPLES; k++)
        times[k] = chk_stamps[1 + (uint64_t)(used - 1) * k / SAMPLES].time;
    uint64_t median = chk_median(times, SAMPLES);
    for (uint32_t k = 1; k < used; k++)
        marks[k] &= chk_stamps[k].time > median;
    chk_each_plane(erase_unmarked, marks);
}

static uint32_t most_room(void) {
    return (uint32_t)gs_smaller(FREE_ROOM + (int64_t)(chk_cell_count / CELLS_PER_STAMP), MOST_ROOM);
}

static void grow(void) {
    room = (uint32_t)gs_clamp((int64_t)room * 2, FIRST_ROOM, gs_larger(most_room(), room));
    chk_stamps = chk_need(realloc(chk_stamps, room * sizeof *chk_stamps));
}

static void collect(void) {
    bool *marks = chk_allocate(used, sizeof *marks);
    uint32_t live = 0;
    chk_each_plane(mark, marks);
    for (uint32_t k = 1; k < used; k++)
        live += marks[k];
    if (live > room / 2)
        grow();
    if (live > room / 4 * 3)
        forget_older_half(marks);
    for (uint32_t k = used; --k;)
        if (!marks[k]) {
            chk_stamps[k] = (chk_stamp){.site = UINT32_MAX, .next_unused = first_unused};
            first_unused = k;
        }
    free(marks);
}

static uint32_t take_unused(void) {
    if (!first_unused)
        return used++;
    uint32_t taken = first_unused;
    first_unused = chk_stamps[taken].next_unused;
    return taken;
}

static uint32_t take(void) {
    bool is_full = !first_unused && used + SPARE >= room;
    if (!chk_stamps || (is_full && room <= chk_cell_count / CELLS_PER_STAMP && room < MOST_ROOM))
        grow();
    else if (is_full)
        collect();
    return take_unused();
}

uint32_t chk_seen_stamp(uint32_t stamp, chk_sight sight) {
    if (!first_unused && used >= room)
        return 0;
    uint32_t copy = take_unused();
    chk_stamps[copy] = chk_stamps[stamp];
    chk_stamps[copy].sight = sight;
    return copy;
}

uint32_t chk_stamp_for(chk_stamp wanted, uint64_t since) {
    uint32_t *latest = &chk_sites[wanted.site]->last_stamp;
    const chk_stamp *s = chk_stamps && *latest && *latest < used ? &chk_stamps[*latest] : NULL;
    if (s && s->site == wanted.site && s->group == wanted.group && s->part == wanted.part &&
        s->time >= since && s->sight == CHK_UNSEEN)
        return *latest;
    *latest = take();
    chk_stamps[*latest] = wanted;
    return *latest;
}

void chk_forget_stamps(void) {
    chk_forget_history();
    used = 1;
    first_unused = 0;
}
