/* Keeping a launch's log of synchronisation, and searching it. See handover.h.
 *
 * The search goes back from the reader's access, through its block's reads of flags. For each one,
 * it goes forward from the writer's access, looking for a write to that flag. On the way, each side
 * notes the fences and barriers that it passes. */
#include "analysis/core/state.h"

enum {
    CAPACITY = 1 << 16,

    /* This many of the first events stay for good, since a byte's history often keeps the first
     * block's access. The rest of the log is a ring. */
    HEAD = 1 << 13,
    MAX_FLAGS_TRIED = 32,
    MAX_COUNTERS = 4
};

typedef enum event_kind { STRONG_ACCESS, FENCE, BARRIER } event_kind;

typedef struct chk_sync_event {
    uint64_t time;
    uint64_t address;     /* of a strong access */
    const chk_site *site; /* of a strong access */
    uint32_t timeline, lanes;
    uint8_t kind, part, order, scope;
} chk_sync_event;

static uint64_t index_of(uint64_t number) {
    return number < HEAD ? number : HEAD + (number - HEAD) % (CAPACITY - HEAD);
}

static void add(chk_checker *c, const chk_block *b, chk_sync_event event) {
    chk_sync_log *log = &b->launch->sync_log;
    if (log->count < CAPACITY)
        log->entries = ana_grow(&c->heap, log->entries, log->count, sizeof event);
    event.time = chk_tick(c);
    event.timeline = b->timeline;
    log->entries[index_of(log->count++)] = event;
}

/* How many addresses of one access are logged. An access that is not to a flag would only slow the
 * checks down and fill the log. Such are a read that nothing tests, the sums of a histogram, and a
 * reduction through volatile shared memory. */
static int addresses_to_log(const chk_site *site, const sim_access *access) {
    if (!site->is_tested && !(site->access & SIM_WRITES))
        return 0;
    if (site->order == SIM_VOLATILE && access->pieces[0].region.space == PTX_SHARED)
        return 1;
    return !site->is_tested && sim_has(access->instruction, MOD_add) ? MAX_COUNTERS : SIM_LANES;
}

void chk_log_strong_access(chk_checker *c, const chk_access *access, uint32_t lanes) {
    const chk_site *site = access->site;
    const uint64_t *addresses = access->event->addresses;
    for (int left = addresses_to_log(site, access->event); lanes && left; left--) {
        const uint64_t address = addresses[sim_first_lane(lanes)];
        uint32_t together = 0;
        SIM_EACH_LANE(lane, lanes) {
            if (addresses[lane] != address)
                break;
            together |= 1U << lane;
        }
        lanes &= ~together;
        add(c, access->block,
            (chk_sync_event){.kind = STRONG_ACCESS,
                             .address = address,
                             .site = site,
                             .lanes = together,
                             .part = (uint8_t)chk_part_for_warp(access->warp_index),
                             .order = site->order,
                             .scope = site->scope});
    }
}

void chk_log_fence(chk_checker *c, const sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    add(c, chk_block_of(c, w),
        (chk_sync_event){.kind = FENCE,
                         .lanes = lanes,
                         .part = (uint8_t)chk_part_for_warp(w->index),
                         .order = i->order,
                         .scope = i->scope});
}

void chk_log_barrier(chk_checker *c, const chk_block *b) {
    if (b->launch->kernel->has_strong_accesses)
        add(c, b, (chk_sync_event){.kind = BARRIER});
}

static const chk_sync_event *event_at(const chk_sync_log *log, uint64_t number) {
    return &log->entries[index_of(number)];
}

/* The number of the oldest event from which on none has been lost. */
static uint64_t oldest_in_ring(const chk_sync_log *log) {
    return log->count > CAPACITY ? log->count - (CAPACITY - HEAD) : 0;
}

/* One side of the race, as the log is read away from its access: forward in time for the writer,
 * and back for the reader. */
typedef struct side {
    const chk_stamp *stamp;
    uint32_t lane;
    sim_order order;    /* what its fence must do: release, or acquire */
    sim_scope needed;   /* for that to reach the other side */
    bool has_met_block; /* a barrier has been passed, so any thread of the block may act for it */
    sim_scope block_fenced; /* the widest such fence so far, by any thread of its block */

    /* The widest of those that act for it. A fence covers another thread's use of a flag only if a
     * barrier lies between them, so those since the latest barrier are kept by thread. */
    sim_scope fenced_before_barrier;
    uint8_t fenced_since[SIM_BLOCK_THREADS];
    sim_scope widest_since;
} side;

/* Whether the event is by the side's own thread, or by one that a barrier orders with it. */
static bool acts_for(const side *s, const chk_sync_event *event) {
    return s->has_met_block || (event->part == s->stamp->part && event->lanes >> s->lane & 1);
}

/* The scope, or the event's if that is wider and the event has the memory order that the side
 * needs.
 */
static sim_scope widened(sim_scope scope, const side *s, const chk_sync_event *event) {
    const bool has_order = event->order == s->order || event->order >= SIM_ACQ_REL;
    return has_order && event->scope > scope ? event->scope : scope;
}

/* Notes a fence or a barrier that the search passes. */
static void pass(side *s, const chk_sync_event *event) {
    if (event->kind == BARRIER) {
        s->has_met_block = true;
        if (s->widest_since > s->fenced_before_barrier)
            s->fenced_before_barrier = s->widest_since;
    }
    if (event->kind != FENCE)
        return;
    s->block_fenced = widened(s->block_fenced, s, event);
    if (!acts_for(s, event))
        return;
    s->widest_since = widened(s->widest_since, s, event);
    SIM_EACH_LANE(lane, event->lanes) {
        uint8_t *own = &s->fenced_since[chk_thread_in_part(event->part, lane)];
        *own = (uint8_t)widened(*own, s, event);
    }
}

/* The widest fence that lies between the side's access and that use of a flag. */
static sim_scope fence_for(const side *s, const chk_sync_event *use) {
    sim_scope scope = s->fenced_before_barrier;
    SIM_EACH_LANE(lane, use->lanes) {
        if (s->fenced_since[chk_thread_in_part(use->part, lane)] > scope)
            scope = s->fenced_since[chk_thread_in_part(use->part, lane)];
    }
    return widened(scope, s, use);
}

/* Whether an atomic access in the side's block could be its use of the flag. One by a thread that
 * is not ordered with it could be if that is fenced, since the fence shows the intent. */
static bool could_be_flag(const side *s, const chk_sync_event *use, chk_lack *lack) {
    if (!acts_for(s, use)) {
        *lack = CHK_LACKS_BARRIER;
        return s->needed > SIM_BLOCK_SCOPE && widened(s->block_fenced, s, use) >= s->needed;
    }
    const sim_scope scope = fence_for(s, use);
    if (scope >= s->needed)
        *lack = CHK_LACKS_NOTHING;
    else
        *lack = scope ? CHK_LACKS_SCOPE : CHK_LACKS_FENCE;
    return true;
}

/* Looks for the writer's latest write to the flag, up to the reader's read of it. */
static bool find_writer(const chk_sync_log *log, side writer, uint64_t read, chk_handover *found) {
    const uint64_t flag = event_at(log, read)->address;
    found->sets = NULL;
    /* It may not read across the gap, where a fence may have been. */
    const bool is_recent =
        !oldest_in_ring(log) || event_at(log, oldest_in_ring(log))->time <= writer.stamp->time;
    const uint64_t end = is_recent ? read + 1 : HEAD;
    for (uint64_t k = is_recent ? oldest_in_ring(log) : 0; k < end; k++) {
        const chk_sync_event *event = event_at(log, k);
        if (event->timeline != writer.stamp->timeline || event->time <= writer.stamp->time)
            continue;
        pass(&writer, event);
        chk_lack lack;
        if (event->kind != STRONG_ACCESS || event->address != flag ||
            !(event->site->access & SIM_WRITES) || !could_be_flag(&writer, event, &lack))
            continue;
        if (found->sets && lack == CHK_LACKS_BARRIER)
            continue;
        found->sets = event->site;
        found->writer = lack;
    }
    return found->sets != NULL;
}

static side side_of(const chk_checker *c, chk_cell cell, sim_order order) {
    return (side){.stamp = chk_stamp_in(c, cell), .lane = chk_lane_in(cell), .order = order};
}

/* Tries the reader's latest reads of flags. With `by_others`, those by threads of its block that
 * are not ordered with it count too. */
static bool find_pair(const chk_sync_log *log, side writer, side reader, uint64_t address,
                      bool by_others, chk_handover *found) {
    int tried = 0;
    for (uint64_t end = log->count; end > oldest_in_ring(log) && tried < MAX_FLAGS_TRIED; end--) {
        const uint64_t k = end - 1;
        const chk_sync_event *event = event_at(log, k);
        if (event->timeline != reader.stamp->timeline)
            continue;
        pass(&reader, event);
        if (event->kind != STRONG_ACCESS || !event->site->is_tested ||
            address - event->address < event->site->size)
            continue;
        if (!could_be_flag(&reader, event, &found->reader) ||
            (found->reader == CHK_LACKS_BARRIER && !by_others))
            continue;
        tried++;
        found->sees = event->site;
        if (find_writer(log, writer, k, found))
            return true;
    }
    return false;
}

static sim_scope scope_between(const chk_checker *c, const chk_stamp *a, const chk_stamp *b) {
    if (a->timeline == b->timeline)
        return SIM_BLOCK_SCOPE;
    const chk_geometry *geometry = &chk_command_of(c, a)->geometry;
    return chk_are_in_one_cluster(geometry, a->timeline, b->timeline) ? SIM_CLUSTER_SCOPE
                                                                      : SIM_GPU_SCOPE;
}

bool chk_find_handover(const chk_checker *c, const chk_sync_log *log, chk_cell earlier,
                       chk_cell later, uint64_t address, chk_handover *found) {
    side writer = side_of(c, earlier, SIM_RELEASE);
    side reader = side_of(c, later, SIM_ACQUIRE);
    writer.needed = scope_between(c, writer.stamp, reader.stamp);
    reader.needed = writer.needed;
    if (!find_pair(log, writer, reader, address, false, found) &&
        !find_pair(log, writer, reader, address, true, found))
        return false;
    return found->writer || found->reader;
}
