/* The program's allocations by address, with the latest of those that it has freed. */
#include "analysis/shadow.h"

#include <search.h>
#include <stdlib.h>

enum { REMEMBERED = 1 << 16, NEAR_HOST = 2048 };

typedef struct list {
    chk_memory *first, *last;
    uint64_t length;
} list;

static void *tree;
static list live, freed, borrowed;
static uint64_t made;

static void append(list *l, chk_memory *m) {
    m->earlier = l->last;
    m->later = NULL;
    *(l->last ? &l->last->later : &l->first) = m;
    l->last = m;
    l->length++;
}

static void take_out(list *l, const chk_memory *m) {
    *(m->earlier ? &m->earlier->later : &l->first) = m->later;
    *(m->later ? &m->later->earlier : &l->last) = m->earlier;
    l->length--;
}

static chk_memory *overlapping(uint64_t address, uint64_t size) {
    chk_memory **node = tfind((uint64_t[]){address, size}, &tree, sim_by_range);
    return node ? *node : NULL;
}

static void forget(chk_memory *m) {
    tdelete(m, &tree, sim_by_range);
    take_out(m->is_freed ? &freed : &live, m);
    chk_memory_close(m);
    free(m);
}

void chk_forget_allocations(void) {
    for (chk_memory *m = live.first, *next; m; m = next) {
        next = m->later;
        m->allocation->observed = NULL;
        forget(m);
    }
}

chk_memory *chk_allocated(sim_allocation *a, bool is_new) {
    for (chk_memory *stale; (stale = overlapping(a->address, a->size));)
        forget(stale);
    chk_memory *m = a->observed = chk_allocate(1, sizeof *m);
    bool is_blank = is_new && sim_starts_undefined(a);
    chk_memory_open(m, a->address, a->size, !is_blank);
    m->allocation = a;
    m->kind = a->memory;
    m->name = a->name ? chk_format("%s", a->name) : NULL;
    m->number = is_new ? ++made : 0;
    m->is_hosts = sim_is_host_visible(a);
    m->can_be_guarded = sim_is_protectable(a);
    chk_need(tsearch(m, &tree, sim_by_range));
    append(&live, m);
    return m;
}

chk_memory *chk_record_of(sim_allocation *a) {
    return a->observed ? a->observed : chk_allocated(a, false);
}

/* The host's own addresses may be given out again at once, so those are not remembered. */
void chk_freed(chk_memory *m) {
    if (!sim_is_device_address(gsim_process_device(), m->start)) {
        forget(m);
        return;
    }
    chk_memory_close(m);
    take_out(&live, m);
    m->is_freed = true;
    append(&freed, m);
    if (freed.length > REMEMBERED)
        forget(freed.first);
}

chk_memory *chk_borrowed(const sim_region *region) {
    chk_memory *m = borrowed.last;
    while (m && (m->start != region->start || m->size != region->size))
        m = m->earlier;
    if (!m) {
        append(&borrowed, m = chk_allocate(1, sizeof *m));
        chk_memory_open(m, region->start, region->size, true);
    }
    return m;
}

void chk_return_borrowed(void) {
    for (chk_memory *m = borrowed.first, *next; m; m = next) {
        next = m->later;
        chk_memory_close(m);
        free(m);
    }
    borrowed = (list){0};
}

chk_memory *chk_memory_at(uint64_t address) {
    return overlapping(address, 1);
}

static uint64_t distance(const chk_memory *m, uint64_t address) {
    return sim_distance(address, m->start, m->size);
}

/* An address is taken to belong to an allocation within some multiple of that one's size. */
chk_memory *chk_memory_near(uint64_t address) {
    uint64_t most =
        sim_is_device_address(gsim_process_device(), address) ? (uint64_t)1 << 36 : NEAR_HOST;
    chk_memory *best = NULL;
    for (uint64_t reach = most; reach && address >= reach;) {
        chk_memory *nearer = overlapping(address - reach + 1, 2 * reach - 1);
        best = nearer ? nearer : best;
        reach = nearer ? distance(nearer, address) : 0;
    }
    for (chk_memory *m = borrowed.first; !best && m; m = m->later)
        best = distance(m, address) < NEAR_HOST ? m : NULL;
    return best && distance(best, address) < sim_wide_gap(best->size) ? best : NULL;
}

chk_memory *chk_first_allocation(void) {
    return live.first;
}

uint64_t chk_allocation_count(void) {
    return made;
}
