/* Keeping the views of threads up to date. See sync.h.
 *
 * A barrier for a whole block needs no clock: it only advances the block's time. All other kinds of
 * synchronisation pass vector clocks from one view to another. */
#include "analysis/core/state.h"

enum { MAX_DEVICE_FLAGS = 1 << 18, MAX_BLOCK_FLAGS = 1 << 12 };

typedef struct chk_flag {
    chk_clock *clock;

    /* Who published last, and when. */
    const chk_command *command;
    uint64_t thread; /* unique among all the threads of all launches */
    uint64_t time;
    struct chk_flag *next;
} chk_flag;

/* ---- Views ---- */

static void clear_view(chk_checker *c, chk_view *view) {
    for (int k = 0; k < CHK_VIEW_CLOCKS; k++)
        if (view->clocks[k])
            chk_clock_set(c, &view->clocks[k], NULL);
}

static void join_view(chk_checker *c, chk_view *view, const chk_view *other) {
    for (int k = 0; k < CHK_VIEW_CLOCKS; k++)
        if (other->clocks[k])
            chk_clock_join(c, &view->clocks[k], other->clocks[k]);
}

/* The lane's own view, which it gets now if it had none. */
static chk_view *own_view(chk_checker *c, chk_warp *warp, uint32_t lane) {
    if (!warp->views)
        warp->views = ana_allocate(&c->heap, SIM_LANES, sizeof *warp->views);
    warp->viewing_lanes |= 1U << lane;
    return &warp->views[lane];
}

/* One clock of the lane's own view, or NULL. */
static chk_clock *own_clock(const chk_warp *warp, uint32_t lane, int which) {
    return warp->viewing_lanes >> lane & 1 ? warp->views[lane].clocks[which] : NULL;
}

/* Joins the lanes' views into `to`, unless that is NULL, and leaves the lanes with none. */
static void take_views(chk_checker *c, chk_warp *warp, uint32_t lanes, chk_view *to) {
    SIM_EACH_LANE(lane, lanes & warp->viewing_lanes) {
        if (to)
            join_view(c, to, &warp->views[lane]);
        clear_view(c, &warp->views[lane]);
    }
    warp->viewing_lanes &= ~lanes;
}

static void give_view(chk_checker *c, chk_warp *warp, uint32_t lanes, const chk_view *view) {
    SIM_EACH_LANE(lane, lanes)
        join_view(c, own_view(c, warp, lane), view);
}

void chk_clear_flags(chk_checker *c, chk_flags *flags) {
    for (chk_flag *flag = flags->first; flag; flag = flag->next)
        chk_clock_set(c, &flag->clock, NULL);
    gs_arena_free(&flags->arena);
    *flags = (chk_flags){0};
}

void chk_drop_views(chk_checker *c, chk_block *b) {
    for (uint32_t k = 0; k < b->warp_count; k++)
        take_views(c, &b->warps[k], SIM_ALL_LANES, NULL);
    for (int k = 0; b->arrived && k < SIM_BARRIERS; k++)
        clear_view(c, &b->arrived[k]);
    clear_view(c, &b->view);
    chk_clear_flags(c, &b->flags);
}

/* The entry for all that those lanes did before their warp's latest synchronisation. */
static chk_clock_entry entry_for(const chk_checker *c, const sim_warp *w, uint32_t lanes) {
    return (chk_clock_entry){.timeline = chk_block_of(c, w)->timeline,
                             .lanes = lanes,
                             .time = chk_warp_of(c, w)->time,
                             .part = chk_part_for_warp(w->index)};
}

/* Adds to a view all that the lanes have done and all that they know. */
static void gather(chk_checker *c, const sim_warp *w, uint32_t lanes, chk_view *to) {
    chk_warp *warp = chk_warp_of(c, w);
    SIM_EACH_LANE(lane, lanes & warp->viewing_lanes)
        join_view(c, to, &warp->views[lane]);
    warp->time = chk_tick(c);
    chk_clock_add(c, &to->clocks[CHK_KNOWN], entry_for(c, w, lanes));
}

/* ---- Barriers ---- */

/* The lanes may have given different masks. Those that gave the same one meet each other. */
void chk_sync_warp(chk_checker *c, sim_warp *w, uint32_t lanes) {
    const sim_worker *worker = w->block->worker;
    chk_warp *warp = chk_warp_of(c, w);
    while (lanes) {
        const uint32_t members =
            worker->members[sim_first_lane(lanes)] & (worker->taking_part | ~w->alive);
        chk_view together = {0};
        gather(c, w, members, &together);
        take_views(c, warp, members & w->alive, NULL);
        give_view(c, warp, members & w->alive, &together);
        clear_view(c, &together);
        lanes &= ~members;
    }
}

/* A barrier with no count of threads needs nothing until it opens. */
void chk_sync_arrive(chk_checker *c, sim_warp *w, int barrier) {
    chk_block *b = chk_block_of(c, w);
    if (!chk_has_thread_count(w->groups->next))
        return;
    if (!b->arrived)
        b->arrived = ana_allocate(&c->heap, SIM_BARRIERS, sizeof *b->arrived);
    gather(c, w, SIM_ALL_LANES, &b->arrived[barrier]);
}

void chk_sync_open_barrier(chk_checker *c, sim_block *block, int barrier, uint32_t waiting) {
    chk_block *b = CHK_SLOT(c, block);
    const bool is_for_all = !(block->alive & ~waiting);
    if (is_for_all) {
        for (uint32_t k = 0; k < b->warp_count; k++)
            if (b->warps[k].viewing_lanes)
                take_views(c, &b->warps[k], SIM_ALL_LANES, &b->view);
        b->time = chk_tick(c);
        chk_drop_read_log(c, b);
        chk_log_barrier(c, b);
    } else if (b->arrived) {
        SIM_EACH_LANE(index, waiting)
            give_view(c, &b->warps[index], SIM_ALL_LANES, &b->arrived[barrier]);
    }
    if (b->arrived)
        clear_view(c, &b->arrived[barrier]);
}

/* ---- Fences ---- */

static int widest_scope(const sim_instruction *i) {
    return i->scope == SIM_BLOCK_SCOPE ? CHK_IN_BLOCK : CHK_ON_DEVICE;
}

/* A new reference to a clock of all that is ordered before what the lane does next. */
static chk_clock *snapshot(chk_checker *c, const sim_warp *w, uint32_t lane) {
    const chk_block *b = chk_block_of(c, w);
    const chk_clock_entry before_barrier = {
        .timeline = b->timeline, .lanes = SIM_ALL_LANES, .time = b->time, .part = CHK_WHOLE};
    chk_clock *clock = NULL;
    chk_clock_add(c, &clock, before_barrier);
    chk_clock_add(c, &clock, entry_for(c, w, 1U << lane));
    chk_clock_join(c, &clock, b->view.clocks[CHK_KNOWN]);
    chk_clock_join(c, &clock, own_clock(chk_warp_of(c, w), lane, CHK_KNOWN));
    return clock;
}

static void fence_lane(chk_checker *c, const sim_warp *w, const sim_instruction *i, uint32_t lane) {
    const chk_block *b = chk_block_of(c, w);
    chk_clock **own = own_view(c, chk_warp_of(c, w), lane)->clocks;
    for (int scope = widest_scope(i); i->order != SIM_RELEASE && scope >= 0; scope--) {
        chk_clock_join(c, &own[CHK_KNOWN], own[CHK_PENDING + scope]);
        chk_clock_join(c, &own[CHK_KNOWN], b->view.clocks[CHK_PENDING + scope]);
        chk_clock_set(c, &own[CHK_PENDING + scope], NULL);
    }
    if (i->order == SIM_ACQUIRE)
        return;
    chk_clock *known = snapshot(c, w, lane);
    for (int scope = widest_scope(i); scope >= 0; scope--)
        chk_clock_set(c, &own[CHK_RELEASED + scope], known);
    chk_clock_set(c, &known, NULL);
}

void chk_sync_fence(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    chk_log_fence(c, w, i, lanes);
    chk_warp_of(c, w)->time = chk_tick(c);
    chk_launch_of(c, w)->has_system_fence |= i->scope == SIM_SYSTEM_SCOPE;
    SIM_EACH_LANE(lane, lanes)
        fence_lane(c, w, i, lane);
}

/* ---- Flags ---- */

bool chk_has_seen_flag(const chk_checker *c, const chk_block *b, const chk_warp *warp,
                       uint32_t lane, chk_cell cell) {
    const chk_stamp *stamp = chk_stamp_in(c, cell);
    uint32_t lanes = 0;
    for (int which = CHK_PENDING; which < CHK_VIEW_CLOCKS; which++) {
        lanes |= chk_stamp_lanes_in(b->view.clocks[which], stamp);
        lanes |= chk_stamp_lanes_in(own_clock(warp, lane, which), stamp);
    }
    return lanes >> chk_lane_in(cell) & 1;
}

static chk_flag *find_flag(const chk_flags *flags, uint64_t address) {
    return gs_dict_find(&flags->by_address, "", 0, address);
}

/* When there are too many flags, all are dropped. Whoever then acquires counts as knowing all that
 * happened before. */
static chk_flag *add_flag(chk_checker *c, chk_flags *flags, uint64_t address) {
    const bool is_devices = flags == &c->device_flags;
    if (flags->by_address.count == (is_devices ? MAX_DEVICE_FLAGS : MAX_BLOCK_FLAGS)) {
        chk_clear_flags(c, flags);
        flags->dropped_at = chk_tick(c);
    }
    flags->by_address.arena = &flags->arena;
    chk_flag *flag = ana_need(&c->heap, gs_arena_alloc(&flags->arena, sizeof *flag));
    flag->next = flags->first;
    flags->first = flag;
    if (!gs_dict_set(&flags->by_address, "", 0, address, flag))
        ana_fail(&c->heap);
    return flag;
}

/* Whether the flag's clock is from another launch, and so of no use. If that launch comes before
 * this one, the clock says nothing new. If it does not, the two launches talk while they run, and
 * from here on all that happened before the flag was set counts as ordered. */
static bool settle_other_launch(chk_checker *c, const chk_flag *flag, const chk_command *command) {
    if (!flag->clock || flag->command == command)
        return false;
    if (!chk_precedes(c, flag->command->position, command) &&
        flag->time > c->streams.ordered_before)
        c->streams.ordered_before = flag->time;
    return true;
}

/* Joins what has been published at the lane's address into one clock of its view. */
static void acquire(chk_checker *c, const chk_access *access, uint32_t lane, const chk_flags *flags,
                    int into) {
    chk_warp *warp = &access->block->warps[access->warp_index];
    const chk_flag *flag = find_flag(flags, access->event->addresses[lane]);
    if (flag && flag->clock && !settle_other_launch(c, flag, access->command))
        chk_clock_join(c, &own_view(c, warp, lane)->clocks[into], flag->clock);
    if (flags->dropped_at)
        chk_clock_widen(c, &own_view(c, warp, lane)->clocks[into], flags->dropped_at);
}

/* An atomic update passes on what was published before it. Another thread's store replaces that. */
static void publish(chk_checker *c, const chk_access *access, uint32_t lane, chk_flags *flags,
                    chk_clock *clock) {
    const uint64_t address = access->event->addresses[lane];
    const uint64_t thread =
        (uint64_t)access->block->timeline * SIM_BLOCK_THREADS + chk_thread_of(access->warp, lane);
    const bool is_store = access->site->access == SIM_WRITES;
    chk_flag *flag = find_flag(flags, address);
    if (flag &&
        ((is_store && flag->thread != thread) || settle_other_launch(c, flag, access->command)))
        chk_clock_set(c, &flag->clock, NULL);
    if (!clock)
        return;
    if (!flag)
        flag = add_flag(c, flags, address);
    flag->command = access->command;
    flag->time = chk_tick(c);
    flag->thread = thread;
    chk_clock_join(c, &flag->clock, clock);
}

static void acquire_and_publish(chk_checker *c, const chk_access *access, uint32_t lane) {
    const sim_instruction *i = access->event->instruction;
    chk_block *b = access->block;
    chk_flags *flags[] = {[CHK_IN_BLOCK] = &b->flags, [CHK_ON_DEVICE] = &c->device_flags};
    const int widest = access->memory->is_shared ? CHK_IN_BLOCK : widest_scope(i);
    const bool acquires = i->order == SIM_ACQUIRE || i->order >= SIM_ACQ_REL;
    for (int scope = 0; i->result_count && scope <= widest; scope++)
        acquire(c, access, lane, flags[scope], acquires ? CHK_KNOWN : CHK_PENDING + scope);
    for (int scope = 0; i->access & SIM_WRITES && scope <= widest; scope++) {
        const int released = CHK_RELEASED + scope;
        chk_clock *clock = i->order >= SIM_RELEASE ? snapshot(c, access->warp, lane) : NULL;
        chk_clock_join(c, &clock, b->view.clocks[released]);
        chk_clock_join(c, &clock, own_clock(&b->warps[access->warp_index], lane, released));
        publish(c, access, lane, flags[scope], clock);
        chk_clock_set(c, &clock, NULL);
    }
}

void chk_sync_strong_access(chk_checker *c, const chk_access *access, uint32_t lanes) {
    const sim_instruction *i = access->event->instruction;
    chk_block *b = access->block;
    chk_warp *warp = &b->warps[access->warp_index];
    if (i->result_count)
        warp->polled = access->site;
    chk_log_strong_access(c, access, lanes);
    if (i->order >= SIM_RELEASE) {
        warp->time = chk_tick(c);
        b->launch->has_system_fence |= i->scope == SIM_SYSTEM_SCOPE;
    } else if (!warp->viewing_lanes && !b->view.clocks[CHK_RELEASED] && !b->flags.first &&
               !c->device_flags.first) {
        return; /* there is nothing to publish, and nothing has been published */
    }
    SIM_EACH_LANE(lane, lanes)
        acquire_and_publish(c, access, lane);
}
