/* Checking an access against the history of its bytes.
 *
 * Of many unordered reads, or atomic writes, two are kept: the two that lie furthest apart in the
 * hierarchy of warps, blocks and launches. Whatever races with a dropped one then races with one of
 * those, unless it was ordered after both by other means than a barrier. */
#include "analysis/race.h"

enum { LANE_MASK = SIM_LANES - 1 };

/* How an earlier stamp stands to the access. Neighbouring cells mostly share theirs. */
typedef struct relation {
    uint32_t stamp;
    uint32_t before; /* its lanes that come before every lane of the access */
    uint8_t distance, weight, conflict, sight;
    bool is_never_ordered;
    bool is_covered; /* the access races with all that this one does, if it comes after it */
} relation;

typedef struct check {
    chk_visit *v;
    const chk_warp *warp;
    uint32_t raced;
    uint8_t access, weight;
    bool is_strong;
    relation relations[CHK_PLANES];
    uint32_t seen_stamp, seen_copy; /* the latest that this read has seen, and what replaces it */
} check;

bool chk_is_strong(const chk_site *site, const chk_memory *m) {
    return site->order > SIM_VOLATILE || (site->order && !m->is_shared && !chk_options.is_strict);
}

/* An access takes the place of an earlier one only if it races with at least as much. These are
 * the weights, from the least. */
enum { ATOMIC, BLOCK_ATOMIC, SEED, PLAIN, READ_ONLY };

static uint8_t weight_of(const chk_site *site, const chk_memory *m, bool is_of_this_launch) {
    if (chk_is_strong(site, m))
        return site->scope == SIM_BLOCK_SCOPE ? BLOCK_ATOMIC : ATOMIC;
    if (site->is_noncoherent && is_of_this_launch && chk_options.is_strict)
        return READ_ONLY;
    return site->seeds ? SEED : PLAIN;
}

/* Accesses are aligned, so two of one size that overlap do so wholly. The memory model takes each
 * element of a vector as an access of its own. */
static bool overlap_in_part(const chk_site *a, const chk_site *b) {
    const chk_site *wider = a->size > b->size ? a : b;
    if (wider->is_widened && wider->size == sizeof(uint32_t))
        return false;
    return a->size != b->size && a->element_size != b->element_size;
}

static bool is_volatile_store(const chk_site *site) {
    return site->order == SIM_VOLATILE && site->access == SIM_WRITES;
}

/* Whether two strong accesses race with different things, though their weights may be the same. */
static bool differ_in_kind(const check *k, const chk_site *earlier) {
    const chk_site *own = k->v->site;
    return k->is_strong &&
           (overlap_in_part(earlier, own) || is_volatile_store(earlier) != is_volatile_store(own));
}

/* A strong read comes after the writes that it has seen, and stands for them in the history. They
 * are kept only for the two conflicts that a read cannot stand for. */
static chk_conflict conflict_with(const check *k, const chk_site *earlier, const relation *r) {
    const chk_site *own = k->v->site;
    if (!((earlier->access | own->access) & SIM_WRITES))
        return CHK_NO_CONFLICT;
    if ((earlier->is_noncoherent || own->is_noncoherent) && r->distance != CHK_OTHER_WORK)
        return CHK_NONCOHERENT;
    if (r->sight == CHK_UNSEEN) {
        if (!k->is_strong || !chk_is_strong(earlier, k->v->memory))
            return CHK_NOT_ATOMIC;
        if ((earlier->scope == SIM_BLOCK_SCOPE || own->scope == SIM_BLOCK_SCOPE) &&
            r->distance > CHK_SAME_BLOCK)
            return CHK_NARROW_SCOPE;
        if (overlap_in_part(earlier, own))
            return CHK_MIXED_SIZES;
    }
    if (r->sight != CHK_AWAITED && is_volatile_store(earlier) && is_volatile_store(own))
        return CHK_VOLATILE_STORES;
    return CHK_NO_CONFLICT;
}

static void relate(const check *k, relation *r, uint32_t stamp) {
    const chk_visit *v = k->v;
    const chk_stamp *s = &chk_stamps[stamp];
    const chk_stamp *own = &chk_stamps[v->stamp];
    const chk_site *site = chk_sites[s->site];
    const bool is_same_work = s->work == own->work;
    *r = (relation){
        .stamp = stamp, .weight = weight_of(site, v->memory, is_same_work), .sight = s->sight};
    r->distance = !is_same_work            ? CHK_OTHER_WORK
                  : s->group != own->group ? CHK_SAME_LAUNCH
                  : s->part != own->part   ? CHK_SAME_BLOCK
                                           : CHK_SAME_WARP;
    r->conflict = conflict_with(k, site, r);
    r->is_covered = k->weight >= r->weight && !(is_same_work && differ_in_kind(k, site));

    /* The memory model does not cover non-coherent loads at all. But a write that is ordered after
     * one is how every update in place works, so only strict checks report that. */
    r->is_never_ordered =
        r->conflict == CHK_NONCOHERENT && (v->site->is_noncoherent || chk_options.is_strict);
    if (r->is_never_ordered)
        return;
    bool is_local = v->memory->is_shared || r->distance <= CHK_SAME_BLOCK;
    if (s->time < chk_floor || (v->block && is_local && s->time < v->block->time) ||
        (r->distance == CHK_OTHER_WORK ? chk_work_precedes(chk_works[s->work], v->work)
                                       : !v->block))
        r->before = SIM_ALL_LANES;
    else if (v->block && v->block->view.of[CHK_KNOWN])
        r->before = chk_clock_lanes(v->block->view.of[CHK_KNOWN], s->group, s->part, s->time);
}

SIM_INLINE const relation *relation_to(check *k, int plane, uint32_t cell) {
    relation *r = &k->relations[plane];
    if (r->stamp != cell >> CHK_LANE_BITS)
        relate(k, r, cell >> CHK_LANE_BITS);
    return r;
}

SIM_INLINE bool is_before(const check *k, const relation *r, uint32_t cell, uint32_t lane) {
    uint32_t other = cell & LANE_MASK;
    if (r->before >> other & 1)
        return true;
    if (r->is_never_ordered)
        return false;
    if (r->distance == CHK_SAME_WARP && other == lane)
        return true;
    if (!k->warp || !(k->warp->viewing >> lane & 1))
        return false;
    const chk_stamp *s = &chk_stamps[r->stamp];
    return chk_clock_lanes(k->warp->views[lane].of[CHK_KNOWN], s->group, s->part, s->time) >>
               other &
           1;
}

SIM_INLINE uint32_t cell_at(const chk_chunk *c, int plane, uint32_t at) {
    return c->planes[plane] ? c->planes[plane][at] : 0;
}

SIM_INLINE void set_cell(chk_chunk *c, int plane, uint32_t at, uint32_t cell) {
    (c->planes[plane] ? c->planes[plane] : chk_make_plane(c, plane))[at] = cell;
}

/* Of three unordered accesses. Distances in a tree are such that this leaves the furthest two. But
 * one of a kind that is not kept yet always gets in, and the only one of its kind stays. */
SIM_INLINE bool replaces_second(const check *k, int first) {
    const relation *r = &k->relations[first];
    if (k->weight != r[1].weight)
        return k->weight > r[1].weight;
    if (!r[1].is_covered)
        return !r[0].is_covered;
    return r[0].distance >= r[1].distance;
}

SIM_INLINE void keep_pair(check *k, chk_chunk *c, int first, uint32_t at, uint32_t lane) {
    uint32_t own = k->v->stamp << CHK_LANE_BITS | lane;
    for (int plane = first; plane < first + 2; plane++) {
        uint32_t cell = cell_at(c, plane, at);
        const relation *r = cell ? relation_to(k, plane, cell) : NULL;
        if (!cell || r->sight != CHK_UNSEEN || (r->is_covered && is_before(k, r, cell, lane))) {
            set_cell(c, plane, at, own);
            return;
        }
    }
    if (replaces_second(k, first))
        set_cell(c, first + 1, at, own);
}

/* The cell of a strong write, once the strong read at hand has seen it. */
static uint32_t as_seen(check *k, const relation *r, uint32_t cell) {
    const chk_sight sight = k->v->site->waits ? CHK_AWAITED : CHK_GLIMPSED;
    if (k->access & SIM_WRITES)
        return 0;
    if (r->sight >= sight)
        return cell;
    if (k->seen_stamp != r->stamp) {
        k->seen_stamp = r->stamp;
        k->seen_copy = chk_seen_stamp(r->stamp, sight);
    }
    return k->seen_copy ? k->seen_copy << CHK_LANE_BITS | (cell & LANE_MASK) : 0;
}

/* Two volatile stores are harmless if their values are the same, unless those are sums that each
 * thread meant to add to. They also need no fence on the side that saw the flag: the reduction in
 * NVIDIA's programming guide has none. */
static bool is_tolerated(const check *k, const relation *r, uint32_t cell, uint32_t lane) {
    if (r->conflict != CHK_VOLATILE_STORES)
        return false;
    return chk_has_seen_signal(k->v->block, k->warp, lane, cell) ||
           (!k->v->site->accumulates && chk_stores_same_value(k->v, lane, cell));
}

SIM_INLINE void check_granule(check *k, chk_chunk *c, uint32_t at, uint32_t lane,
                              uint64_t address) {
    bool overwrites = k->access & SIM_WRITES && !k->is_strong;
    bool observes = k->is_strong && k->v->site->is_observer;
    for (int plane = 0; plane < CHK_PLANES;
         plane += plane || k->access & SIM_WRITES ? 1 : CHK_ATOMICS) {
        uint32_t cell = cell_at(c, plane, at);
        if (!cell)
            continue;
        const relation *r = relation_to(k, plane, cell);
        bool sees = observes && plane >= CHK_ATOMICS;
        bool is_unordered = (r->conflict || sees) && !is_before(k, r, cell, lane);
        if (is_unordered && r->conflict && !is_tolerated(k, r, cell, lane)) {
            chk_report_race(k->v, lane, address, cell, r->distance, r->conflict);
            k->raced |= 1U << lane;
        }
        if (overwrites)
            c->planes[plane][at] = 0;
        else if (sees && is_unordered)
            c->planes[plane][at] = as_seen(k, r, cell);
    }
    if (overwrites)
        set_cell(c, CHK_WRITE, at, k->v->stamp << CHK_LANE_BITS | lane);
    else
        keep_pair(k, c, k->access & SIM_WRITES ? CHK_ATOMICS : CHK_READS, at, lane);
}

static check begin(chk_visit *v, const chk_warp *warp) {
    return (check){.v = v,
                   .warp = warp,
                   .access = v->site->access,
                   .weight = weight_of(v->site, v->memory, true),
                   .is_strong = chk_is_strong(v->site, v->memory)};
}

typedef enum standing { EMPTY, BEFORE, UNORDERED, MIXED } standing;

/* How a row of cells stands to the lanes of the row, cell by cell. */
SIM_INLINE standing standing_of(check *k, const chk_chunk *c, int plane, uint32_t at,
                                uint32_t first_lane, uint32_t count) {
    if (!c->planes[plane])
        return EMPTY;
    const uint32_t *cells = c->planes[plane] + at;
    uint32_t first = cells[0];
    uint32_t differs = 0;
    uint32_t strays = 0;
    for (uint32_t j = 0; j < count; j++) {
        differs |= cells[j] ^ first;
        strays |= (cells[j] ^ (first_lane + j)) & LANE_MASK;
    }
    if (!first || differs >> CHK_LANE_BITS)
        return differs ? MIXED : EMPTY;
    const relation *r = relation_to(k, plane, first);
    if (r->is_never_ordered)
        return UNORDERED;
    if (r->before == SIM_ALL_LANES || (r->distance == CHK_SAME_WARP && !strays))
        return BEFORE;
    return r->before || r->distance == CHK_SAME_WARP || k->warp->viewing ? MIXED : UNORDERED;
}

/* Does what check_granule would, for a plain access by lanes in a row, if it races with nothing. */
static bool check_row(check *k, chk_chunk *c, uint32_t at, uint32_t first_lane, uint32_t count) {
    bool writes = k->access & SIM_WRITES;
    int own = writes ? CHK_WRITE : CHK_READS;
    for (int plane = 0; plane < CHK_PLANES; plane += plane || writes ? 1 : CHK_ATOMICS)
        if (standing_of(k, c, plane, at, first_lane, count) > BEFORE)
            return false;
    for (; !writes; own++) {
        standing s = standing_of(k, c, own, at, first_lane, count);
        if (s == MIXED)
            return false;
        if (s == EMPTY || (s == BEFORE && k->relations[own].is_covered))
            break;
        if (own > CHK_READS && !replaces_second(k, CHK_READS))
            return true;
        if (own > CHK_READS)
            break;
    }
    for (int plane = CHK_READS; writes && plane < CHK_PLANES; plane++)
        if (c->planes[plane])
            memset(c->planes[plane] + at, 0, count * sizeof(uint32_t));
    uint32_t *cells = (c->planes[own] ? c->planes[own] : chk_make_plane(c, own)) + at;
    uint32_t first = k->v->stamp << CHK_LANE_BITS | first_lane;
    for (uint32_t j = 0; j < count; j++)
        cells[j] = first + j;
    return true;
}

uint32_t chk_check_lanes(chk_visit *v, const uint64_t *addresses, uint32_t mask, unsigned size,
                         sim_shape shape) {
    enum { SHORTEST_ROW = 4 };
    const chk_warp *warp = &v->block->warps[v->warp_index];
    check k = begin(v, warp);
    unsigned shift = (unsigned)__builtin_ctz(size);
    /* Two readers of a warp are all that the history could keep. */
    uint32_t after_two = mask & (mask - 1);
    after_two &= after_two - 1;
    if (shape == SIM_UNIFORM && k.access == SIM_READS && !warp->viewing)
        mask &= ~after_two;
    while (mask) {
        uint32_t lane = (uint32_t)__builtin_ctz(mask);
        uint32_t count = 1;
        uint64_t address = addresses[lane];
        uint32_t within = chk_within_chunk(v->memory, address);
        uint32_t room = (CHK_CHUNK - within) >> shift;
        chk_chunk *c = chk_chunk_at(v->memory, address);
        if (!c->has_history || c->shift > shift)
            chk_refine(v->memory, c, shift);
        if (shape == SIM_CONSECUTIVE)
            count = SIM_LANES - lane < room ? SIM_LANES - lane : room;
        while (count < room && (uint64_t)mask >> (lane + count) & 1 &&
               addresses[lane + count] == address + count * size)
            count++;
        mask &= ~(uint32_t)((((uint64_t)1 << count) - 1) << lane);
        if (count >= SHORTEST_ROW && c->shift == shift && !k.is_strong &&
            check_row(&k, c, within >> shift, lane, count))
            continue;
        for (uint32_t done = 0; done < count * size; done += 1U << c->shift)
            check_granule(&k, c, (within + done) >> c->shift, lane + (done >> shift),
                          address + done);
    }
    return k.raced;
}

void chk_check_range(chk_visit *v, uint64_t address, uint64_t size) {
    check k = begin(v, NULL);
    const chk_memory *m = v->memory;
    for (uint64_t end = address + size, stop; address < end; address = stop) {
        chk_chunk *c = chk_chunk_at(m, address);
        uint32_t within = chk_within_chunk(m, address);
        stop = address - within + CHK_CHUNK < end ? address - within + CHK_CHUNK : end;
        chk_refine(v->memory, c,
                   (unsigned)__builtin_ctz(within | (uint32_t)(stop - address) | CHK_CHUNK));
        for (; address < stop; address += 1U << c->shift, within += 1U << c->shift)
            check_granule(&k, c, within >> c->shift, 0, address);
    }
}
