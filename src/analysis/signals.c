#include "analysis/signals.h"

#include "analysis/threads.h"

/* The first HEAD signals stay, since a byte's history often keeps the first block's access. */
enum { RING = 1 << 16, HEAD = 1 << 13, MOST_FLAGS_TRIED = 32, MOST_COUNTERS = 4 };

typedef enum signal_kind { ATOMIC, FENCE, BARRIER } signal_kind;

typedef struct chk_signal {
    uint64_t time, address;
    const chk_site *site; /* of an atomic access, like the address */
    uint32_t group, lanes;
    uint8_t kind, part, order, scope;
} chk_signal;

static uint64_t place_of(uint64_t number) {
    return number < HEAD ? number : HEAD + (number - HEAD) % (RING - HEAD);
}

static void add(const chk_block *b, chk_signal signal) {
    chk_signals *all = &b->work->inside->signals;
    if (all->count < RING)
        all->ring = chk_grow(all->ring, all->count, sizeof signal);
    signal.time = chk_tick();
    signal.group = b->group;
    all->ring[place_of(all->count++)] = signal;
}

/* How many addresses of one access are kept. What is no flag would only slow the checks down and
 * fill the list: a read that nothing tests, the sums of a histogram, and a reduction
 * through volatile shared memory. */
static int room_for(const chk_site *site, const sim_access *a) {
    if (!site->is_tested && !(site->access & SIM_WRITES))
        return 0;
    if (site->order == SIM_VOLATILE && a->pieces[0].region.space == PTX_SHARED)
        return 1;
    return !site->is_tested && sim_has(a->instruction, MOD_add) ? MOST_COUNTERS : SIM_LANES;
}

void chk_log_atomic(const sim_warp *w, const chk_site *site, const sim_access *a, uint32_t mask) {
    for (int room = room_for(site, a); mask && room; room--) {
        const uint64_t address = a->addresses[__builtin_ctz(mask)];
        uint32_t lanes = 0;
        SIM_EACH_LANE(lane, mask) {
            if (a->addresses[lane] != address)
                break;
            lanes |= 1U << lane;
        }
        mask &= ~lanes;
        add(chk_block_of(w), (chk_signal){.kind = ATOMIC,
                                          .address = address,
                                          .site = site,
                                          .lanes = lanes,
                                          .part = (uint8_t)(w->index + 1),
                                          .order = site->order,
                                          .scope = site->scope});
    }
}

void chk_log_fence(const sim_warp *w, const sim_instruction *i, uint32_t mask) {
    add(chk_block_of(w), (chk_signal){.kind = FENCE,
                                      .lanes = mask,
                                      .part = (uint8_t)(w->index + 1),
                                      .order = i->order,
                                      .scope = i->scope});
}

void chk_log_barrier(const chk_block *b) {
    if (b->work->inside->path->has_atomics)
        add(b, (chk_signal){.kind = BARRIER});
}

static const chk_signal *signal_at(const chk_signals *all, uint64_t number) {
    return &all->ring[place_of(number)];
}

/* The first of the latest ones, which have no gap among them. */
static uint64_t oldest(const chk_signals *all) {
    return all->count > RING ? all->count - (RING - HEAD) : 0;
}

/* One side of the race, as the list is read away from its access: forward in time for the writer,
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

static bool acts_for(const side *s, const chk_signal *signal) {
    return s->has_met_block || (signal->part == s->stamp->part && signal->lanes >> s->lane & 1);
}

static sim_scope widened(sim_scope scope, const side *s, const chk_signal *signal) {
    const bool has_order = signal->order == s->order || signal->order >= SIM_ACQ_REL;
    return has_order && signal->scope > scope ? signal->scope : scope;
}

static size_t thread_of(const chk_signal *signal, uint32_t lane) {
    return (size_t)(signal->part - 1) * SIM_LANES + lane;
}

static void pass(side *s, const chk_signal *signal) {
    if (signal->kind == BARRIER) {
        s->has_met_block = true;
        if (s->widest_since > s->fenced_before_barrier)
            s->fenced_before_barrier = s->widest_since;
    }
    if (signal->kind != FENCE)
        return;
    s->block_fenced = widened(s->block_fenced, s, signal);
    if (!acts_for(s, signal))
        return;
    s->widest_since = widened(s->widest_since, s, signal);
    SIM_EACH_LANE(lane, signal->lanes) {
        uint8_t *own = &s->fenced_since[thread_of(signal, lane)];
        *own = (uint8_t)widened(*own, s, signal);
    }
}

/* The widest fence that lies between the side's access and that use of a flag. */
static sim_scope fence_for(const side *s, const chk_signal *use) {
    sim_scope scope = s->fenced_before_barrier;
    SIM_EACH_LANE(lane, use->lanes) {
        if (s->fenced_since[thread_of(use, lane)] > scope)
            scope = s->fenced_since[thread_of(use, lane)];
    }
    return widened(scope, s, use);
}

/* Whether an atomic access in the side's block could be its use of the flag. One by a thread that
 * is not ordered with it could be if that is fenced, since the fence shows the intent. */
static bool could_be_flag(const side *s, const chk_signal *use, chk_lack *lack) {
    if (!acts_for(s, use)) {
        *lack = CHK_LACKS_BARRIER;
        return s->needed == SIM_GPU_SCOPE && widened(s->block_fenced, s, use) >= s->needed;
    }
    const sim_scope scope = fence_for(s, use);
    if (scope >= s->needed)
        *lack = CHK_LACKS_NOTHING;
    else
        *lack = scope ? CHK_LACKS_SCOPE : CHK_LACKS_FENCE;
    return true;
}

/* Looks for the writer's latest write to the flag, up to the reader's read of it. */
static bool find_writer(const chk_signals *all, side writer, uint64_t read, chk_handover *found) {
    const uint64_t flag = signal_at(all, read)->address;
    found->sets = NULL;
    /* It may not read across the gap, where a fence may have been. */
    const bool is_recent = !oldest(all) || signal_at(all, oldest(all))->time <= writer.stamp->time;
    const uint64_t end = is_recent ? read + 1 : HEAD;
    for (uint64_t k = is_recent ? oldest(all) : 0; k < end; k++) {
        const chk_signal *signal = signal_at(all, k);
        if (signal->group != writer.stamp->group || signal->time <= writer.stamp->time)
            continue;
        pass(&writer, signal);
        chk_lack lack;
        if (signal->kind != ATOMIC || signal->address != flag ||
            !(signal->site->access & SIM_WRITES) || !could_be_flag(&writer, signal, &lack))
            continue;
        if (found->sets && lack == CHK_LACKS_BARRIER)
            continue;
        found->sets = signal->site;
        found->writer = lack;
    }
    return found->sets != NULL;
}

static side side_of(uint32_t cell, sim_order order) {
    return (side){
        .stamp = &chk_stamps[cell >> CHK_LANE_BITS], .lane = cell % SIM_LANES, .order = order};
}

/* Tries the reader's latest reads of flags. With `by_others`, those by threads of its block that
 * are not ordered with it count too. */
static bool find_pair(const chk_signals *all, side writer, side reader, uint64_t address,
                      bool by_others, chk_handover *found) {
    int tried = 0;
    for (uint64_t k = all->count; k-- > oldest(all) && tried < MOST_FLAGS_TRIED;) {
        const chk_signal *signal = signal_at(all, k);
        if (signal->group != reader.stamp->group)
            continue;
        pass(&reader, signal);
        if (signal->kind != ATOMIC || !signal->site->is_tested ||
            address - signal->address < signal->site->size)
            continue;
        if (!could_be_flag(&reader, signal, &found->reader) ||
            (found->reader == CHK_LACKS_BARRIER && !by_others))
            continue;
        tried++;
        found->sees = signal->site;
        if (find_writer(all, writer, k, found))
            return true;
    }
    return false;
}

bool chk_find_handover(const chk_signals *all, uint32_t earlier_cell, uint32_t later_cell,
                       uint64_t address, chk_handover *found) {
    side writer = side_of(earlier_cell, SIM_RELEASE);
    side reader = side_of(later_cell, SIM_ACQUIRE);
    writer.needed = writer.stamp->group == reader.stamp->group ? SIM_BLOCK_SCOPE : SIM_GPU_SCOPE;
    reader.needed = writer.needed;
    if (!find_pair(all, writer, reader, address, false, found) &&
        !find_pair(all, writer, reader, address, true, found))
        return false;
    return found->writer || found->reader;
}
