/* Checking an access against the history of its bytes.
 *
 * The history has room for only two of many unordered reads, or atomic writes. It keeps the two
 * that lie furthest apart in the hierarchy of warps, blocks and launches. Whatever races with a
 * dropped one then races with one of those two, unless it was ordered after both by other means
 * than a barrier.
 *
 * check_granule has the rules. check_row is a shortcut for the usual access, in which neighbouring
 * lanes use neighbouring elements and nothing races. */
#include "analysis/core/state.h"

/* An access takes the place of an earlier one in the history only if it races with at least as
 * much. Its *weight* says how much that is. */
typedef enum weight {
    DEVICE_ATOMIC,
    BLOCK_ATOMIC,
    GUESS, /* a plain load whose value a compare-and-swap checks */
    PLAIN,
    READ_ONLY
} weight;

/* How an earlier stamp stands to the access. Neighbouring cells mostly have the same stamp, so this
 * is worked out once for all of them. */
typedef struct relation {
    uint32_t stamp;
    uint32_t lanes_before; /* its lanes that come before every lane of the access */
    uint8_t distance, weight, conflict, sight;
    bool is_never_ordered;
    bool is_covered; /* the access races with all that this one does, if it comes after it */
} relation;

/* One access while it is checked. */
typedef struct check {
    chk_checker *checker;
    const chk_access *access;
    const chk_warp *warp; /* NULL for a copy */
    uint32_t raced_lanes;
    uint8_t weight;
    bool writes, is_atomic;
    relation relations[CHK_PLANE_COUNT]; /* to the stamp that was last met in each plane */
    uint32_t seen_stamp, seen_copy; /* the latest that this read has seen, and its replacement */
} check;

bool chk_counts_as_atomic(const chk_checker *c, const chk_site *site, const chk_memory *m) {
    if (site->order == SIM_VOLATILE)
        return !m->is_shared && !chk_is_strict(c);
    return site->order != SIM_WEAK;
}

static weight weight_of(const chk_checker *c, const chk_site *site, const chk_memory *m,
                        bool is_of_this_launch) {
    if (chk_counts_as_atomic(c, site, m))
        return site->scope == SIM_BLOCK_SCOPE ? BLOCK_ATOMIC : DEVICE_ATOMIC;
    if (site->is_noncoherent && is_of_this_launch && chk_is_strict(c))
        return READ_ONLY;
    return site->feeds_cas ? GUESS : PLAIN;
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
    const chk_site *own = k->access->site;
    return k->is_atomic &&
           (overlap_in_part(earlier, own) || is_volatile_store(earlier) != is_volatile_store(own));
}

/* A strong read comes after the writes that it has seen, and stands for them in the history. They
 * are kept only for the two conflicts that a read cannot stand for. */
static chk_conflict conflict_with(const check *k, const chk_site *earlier, const relation *r) {
    const chk_site *own = k->access->site;
    if (!((earlier->access | own->access) & SIM_WRITES))
        return CHK_NO_CONFLICT;
    if ((earlier->is_noncoherent || own->is_noncoherent) && r->distance != CHK_OTHER_COMMAND)
        return CHK_NONCOHERENT;
    if (r->sight == CHK_UNSEEN) {
        if (!k->is_atomic || !chk_counts_as_atomic(k->checker, earlier, k->access->memory))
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

static chk_distance distance_between(const chk_stamp *a, const chk_stamp *b) {
    if (a->command != b->command)
        return CHK_OTHER_COMMAND;
    if (a->timeline != b->timeline)
        return CHK_SAME_LAUNCH;
    return a->part != b->part ? CHK_SAME_BLOCK : CHK_SAME_WARP;
}

/* The lanes of an earlier stamp that come before all the threads of the access's block. */
static uint32_t lanes_before(const check *k, const chk_stamp *earlier, chk_distance distance) {
    const chk_checker *c = k->checker;
    const chk_block *b = k->access->block;
    if (earlier->time < c->streams.ordered_before)
        return SIM_ALL_LANES;
    /* Shared memory may still have the history of a block that has ended. */
    const bool is_in_block = k->access->memory->is_shared || distance <= CHK_SAME_BLOCK;
    if (b && is_in_block && earlier->time < b->time)
        return SIM_ALL_LANES;
    if (distance == CHK_OTHER_COMMAND &&
        chk_precedes(c, chk_command_of(c, earlier)->position, k->access->command))
        return SIM_ALL_LANES;
    if (!b) /* a copy does not race with itself */
        return distance == CHK_OTHER_COMMAND ? 0 : SIM_ALL_LANES;
    const chk_clock *known = b->view.clocks[CHK_KNOWN];
    return known ? chk_stamp_lanes_in(known, earlier) : 0;
}

static void relate(const check *k, relation *r, uint32_t stamp) {
    const chk_checker *c = k->checker;
    const chk_stamp *earlier = &c->stamps.all[stamp];
    const chk_site *site = chk_site_of(c, earlier);
    const chk_distance distance = distance_between(earlier, &c->stamps.all[k->access->stamp]);
    const bool is_same_command = distance != CHK_OTHER_COMMAND;
    *r = (relation){.stamp = stamp,
                    .distance = distance,
                    .weight = weight_of(c, site, k->access->memory, is_same_command),
                    .sight = earlier->sight};
    r->conflict = conflict_with(k, site, r);
    r->is_covered = k->weight >= r->weight && !(is_same_command && differ_in_kind(k, site));

    /* The memory model does not cover non-coherent loads at all. But a write that is ordered after
     * one is how every update in place works, so only strict checks report that. */
    r->is_never_ordered =
        r->conflict == CHK_NONCOHERENT && (k->access->site->is_noncoherent || chk_is_strict(c));
    if (!r->is_never_ordered)
        r->lanes_before = lanes_before(k, earlier, distance);
}

SIM_INLINE const relation *relation_to(check *k, int plane, chk_cell cell) {
    relation *r = &k->relations[plane];
    if (r->stamp != chk_stamp_number(cell))
        relate(k, r, chk_stamp_number(cell));
    return r;
}

/* Whether the access in the cell is ordered before that lane's. */
SIM_INLINE bool is_before(const check *k, const relation *r, chk_cell cell, uint32_t lane) {
    const uint32_t other = chk_lane_in(cell);
    if (r->lanes_before >> other & 1)
        return true;
    if (r->is_never_ordered)
        return false;
    if (r->distance == CHK_SAME_WARP && other == lane)
        return true;
    if (!k->warp || !(k->warp->viewing_lanes >> lane & 1))
        return false;
    const chk_clock *known = k->warp->views[lane].clocks[CHK_KNOWN];
    return chk_stamp_lanes_in(known, chk_stamp_in(k->checker, cell)) >> other & 1;
}

SIM_INLINE chk_cell *plane_of(const check *k, chk_chunk *chunk, int plane) {
    return chunk->planes[plane] ? chunk->planes[plane] : chk_make_plane(k->checker, chunk, plane);
}

/* The plane to check after that one. A read has no need to look at other reads. */
SIM_INLINE int next_plane(int plane, bool writes) {
    return plane == CHK_WRITE_PLANE && !writes ? CHK_ATOMIC_PLANES : plane + 1;
}

/* Whether the access should replace the second of a pair, when all three are unordered. Distances
 * in a tree are such that this leaves the two that are furthest apart. But an access of a kind that
 * is not kept yet always gets in, and the only one of its kind stays. */
SIM_INLINE bool replaces_second(const check *k, int first_plane) {
    const relation *first = &k->relations[first_plane];
    const relation *second = first + 1;
    if (k->weight != second->weight)
        return k->weight > second->weight;
    if (!second->is_covered)
        return !first->is_covered;
    return first->distance >= second->distance;
}

/* Adds a lane's access to a pair of planes, if it is worth a place there. */
SIM_INLINE void add_to_pair(check *k, chk_chunk *chunk, int first_plane, uint32_t granule,
                            uint32_t lane) {
    const chk_cell own = chk_make_cell(k->access->stamp, lane);
    for (int plane = first_plane; plane < first_plane + 2; plane++) {
        const chk_cell cell = chk_cell_at(chunk, plane, granule);
        const relation *r = cell ? relation_to(k, plane, cell) : NULL;
        if (!cell || r->sight != CHK_UNSEEN || (r->is_covered && is_before(k, r, cell, lane))) {
            plane_of(k, chunk, plane)[granule] = own;
            return;
        }
    }
    if (replaces_second(k, first_plane))
        plane_of(k, chunk, first_plane + 1)[granule] = own;
}

/* What becomes of a strong write's cell, once the strong read at hand has seen that write. */
static chk_cell as_seen(check *k, const relation *r, chk_cell cell) {
    const chk_sight sight = k->access->site->waits ? CHK_AWAITED : CHK_GLIMPSED;
    if (k->writes)
        return 0;
    if (r->sight >= sight)
        return cell;
    if (k->seen_stamp != r->stamp) {
        k->seen_stamp = r->stamp;
        k->seen_copy = chk_seen_stamp(k->checker, r->stamp, sight);
    }
    return k->seen_copy ? chk_make_cell(k->seen_copy, chk_lane_in(cell)) : 0;
}

/* Two volatile stores are harmless if their values are the same, unless those are sums that each
 * thread meant to add to. They also need no fence on the side that saw the flag: the reduction in
 * NVIDIA's programming guide has none. */
static bool is_tolerated(const check *k, const chk_race *race) {
    if (race->conflict != CHK_VOLATILE_STORES)
        return false;
    return chk_has_seen_flag(k->checker, k->access->block, k->warp, race->lane, race->earlier) ||
           (!k->access->site->accumulates && chk_stores_same_value(k->checker, race));
}

static void found_conflict(check *k, const relation *r, chk_cell cell, uint32_t lane,
                           uint64_t address) {
    const chk_race race = {.access = k->access,
                           .lane = lane,
                           .address = address,
                           .earlier = cell,
                           .distance = r->distance,
                           .conflict = r->conflict};
    if (is_tolerated(k, &race))
        return;
    chk_report_race(k->checker, &race);
    k->raced_lanes |= 1U << lane;
}

/* Checks one lane's access to one granule, and records it. A plain write replaces all history. */
SIM_INLINE void check_granule(check *k, chk_chunk *chunk, uint32_t granule, uint32_t lane,
                              uint64_t address) {
    const bool writes = k->writes;
    const bool overwrites = writes && !k->is_atomic;
    const bool observes = k->is_atomic && k->access->site->observes;
    for (int plane = 0; plane < CHK_PLANE_COUNT; plane = next_plane(plane, writes)) {
        const chk_cell cell = chk_cell_at(chunk, plane, granule);
        if (!cell)
            continue;
        const relation *r = relation_to(k, plane, cell);
        const bool sees = observes && plane >= CHK_ATOMIC_PLANES;
        const bool is_unordered = (r->conflict || sees) && !is_before(k, r, cell, lane);
        if (is_unordered && r->conflict)
            found_conflict(k, r, cell, lane, address);
        if (overwrites)
            chunk->planes[plane][granule] = 0;
        else if (sees && is_unordered)
            chunk->planes[plane][granule] = as_seen(k, r, cell);
    }
    if (overwrites)
        plane_of(k, chunk, CHK_WRITE_PLANE)[granule] = chk_make_cell(k->access->stamp, lane);
    else
        add_to_pair(k, chunk, writes ? CHK_ATOMIC_PLANES : CHK_READ_PLANES, granule, lane);
}

SIM_INLINE check begin_check(chk_checker *c, const chk_access *access, const chk_warp *warp) {
    return (check){.checker = c,
                   .access = access,
                   .warp = warp,
                   .weight = weight_of(c, access->site, access->memory, true),
                   .writes = access->site->access & SIM_WRITES,
                   .is_atomic = chk_counts_as_atomic(c, access->site, access->memory)};
}

/* Neighbouring lanes that use neighbouring granules of one chunk, one each. */
typedef struct row {
    chk_chunk *chunk;
    uint32_t first_granule, first_lane, count;
} row;

typedef enum standing {
    EMPTY,
    BEFORE,    /* each cell is ordered before its lane */
    UNORDERED, /* none is */
    MIXED      /* they must be looked at one by one */
} standing;

/* How the cells of a row in one plane stand to the row's lanes. */
SIM_INLINE standing standing_of(check *k, row own, int plane) {
    if (!own.chunk->planes[plane])
        return EMPTY;
    const chk_cell *cells = own.chunk->planes[plane] + own.first_granule;
    const chk_cell first = cells[0];
    uint32_t differences = 0;
    uint32_t other_lanes = 0;
    for (uint32_t j = 0; j < own.count; j++) {
        differences |= cells[j] ^ first;
        other_lanes |= chk_lane_in(cells[j] ^ (own.first_lane + j));
    }
    if (!first || chk_stamp_number(differences))
        return differences ? MIXED : EMPTY;
    const relation *r = relation_to(k, plane, first);
    if (r->is_never_ordered)
        return UNORDERED;
    if (r->lanes_before == SIM_ALL_LANES || (r->distance == CHK_SAME_WARP && !other_lanes))
        return BEFORE;
    const bool may_be_ordered =
        r->lanes_before || r->distance == CHK_SAME_WARP || k->warp->viewing_lanes;
    return may_be_ordered ? MIXED : UNORDERED;
}

SIM_INLINE void record_row(const check *k, row own, int plane) {
    chk_cell *cells = plane_of(k, own.chunk, plane) + own.first_granule;
    const chk_cell first = chk_make_cell(k->access->stamp, own.first_lane);
    for (uint32_t j = 0; j < own.count; j++)
        cells[j] = first + j;
}

/* Does what check_granule would for each lane of a plain access. It returns false, and has changed
 * nothing, if the lanes might race or would not all be treated alike. */
SIM_INLINE bool check_row(check *k, row own) {
    const bool writes = k->writes;
    for (int plane = 0; plane < CHK_PLANE_COUNT; plane = next_plane(plane, writes))
        if (standing_of(k, own, plane) > BEFORE)
            return false;
    if (writes) {
        for (int plane = CHK_READ_PLANES; plane < CHK_PLANE_COUNT; plane++)
            if (own.chunk->planes[plane])
                memset(own.chunk->planes[plane] + own.first_granule, 0,
                       own.count * sizeof(chk_cell));
        record_row(k, own, CHK_WRITE_PLANE);
        return true;
    }
    for (int plane = CHK_READ_PLANES; plane < CHK_READ_PLANES + 2; plane++) {
        const standing s = standing_of(k, own, plane);
        if (s == MIXED)
            return false;
        if (s == EMPTY || (s == BEFORE && k->relations[plane].is_covered)) {
            record_row(k, own, plane);
            return true;
        }
    }
    if (replaces_second(k, CHK_READ_PLANES))
        record_row(k, own, CHK_READ_PLANES + 1);
    return true;
}

SIM_INLINE uint32_t first_two_lanes(uint32_t lanes) {
    const uint32_t after_first = lanes & (lanes - 1);
    return lanes & ~(after_first & (after_first - 1));
}

uint32_t chk_check_lanes(chk_checker *c, const chk_access *access, const uint64_t *addresses,
                         uint32_t lanes, sim_shape shape) {
    enum { SHORTEST_ROW = 4 };
    const chk_warp *warp = &access->block->warps[access->warp_index];
    chk_memory *m = access->memory;
    check k = begin_check(c, access, warp);
    const uint32_t size = access->site->size;
    const unsigned size_bits = (unsigned)__builtin_ctz(size);
    /* Two readers of a warp are all that the history could keep. */
    if (shape == SIM_UNIFORM && !k.writes && !warp->viewing_lanes)
        lanes = first_two_lanes(lanes);
    while (lanes) {
        const uint32_t lane = sim_first_lane(lanes);
        const uint64_t address = addresses[lane];
        const uint32_t offset = chk_offset_in_chunk(m, address);
        chk_chunk *chunk = chk_chunk_at(m, address);
        if (!chunk->has_history || chunk->granule_bits > size_bits)
            chk_refine(c, m, chunk, size_bits);

        /* Takes the lanes whose elements follow this one's in the chunk. */
        const uint32_t room = (CHK_CHUNK_BYTES - offset) >> size_bits;
        uint32_t count = 1;
        if (shape == SIM_CONSECUTIVE)
            count = SIM_LANES - lane < room ? SIM_LANES - lane : room;
        while (count < room && (uint64_t)lanes >> (lane + count) & 1 &&
               addresses[lane + count] == address + count * size)
            count++;
        lanes &= ~(uint32_t)((((uint64_t)1 << count) - 1) << lane);

        const row own = {.chunk = chunk,
                         .first_granule = offset >> size_bits,
                         .first_lane = lane,
                         .count = count};
        if (count >= SHORTEST_ROW && chunk->granule_bits == size_bits && !k.is_atomic &&
            check_row(&k, own))
            continue;
        for (uint32_t done = 0; done < count * size; done += 1U << chunk->granule_bits)
            check_granule(&k, chunk, (offset + done) >> chunk->granule_bits,
                          lane + (done >> size_bits), address + done);
    }
    return k.raced_lanes;
}

void chk_check_copy_races(chk_checker *c, chk_access *access, uint64_t address, uint64_t size) {
    const chk_stamp stamp = {.time = c->clocks.now,
                             .part = CHK_WHOLE,
                             .timeline = access->command->geometry.first_timeline,
                             .site = access->site->number,
                             .command = access->command->number};
    access->stamp = chk_stamp_for(c, access->site, stamp, 0);
    check k = begin_check(c, access, NULL);
    while (size) {
        chk_chunk *chunk = chk_chunk_at(access->memory, address);
        const uint32_t offset = chk_offset_in_chunk(access->memory, address);
        const uint32_t bytes = chk_bytes_in_chunk(access->memory, address, size);
        /* The granules must be so small that the copy begins and ends at their edges. */
        chk_refine(c, access->memory, chunk, (unsigned)__builtin_ctz(offset | bytes));
        for (uint32_t done = 0; done < bytes; done += 1U << chunk->granule_bits)
            check_granule(&k, chunk, (offset + done) >> chunk->granule_bits, 0, address + done);
        address += bytes;
        size -= bytes;
    }
}
