/* Barriers, fences, and releasing and acquiring through atomics, after the PTX memory model.
 *
 * It is kinder in two ways, for code that works on every GPU. A fence and the atomic that goes with
 * it may be in different threads, if a barrier stands between them. And a thread that has exited
 * counts as having come to every later barrier. */
#include "analysis/race.h"

#include <stdlib.h>

enum { MAX_FLAGS = 1 << 18 };

typedef struct chk_flag {
    chk_clock *clock;
    const chk_work *work; /* that published last */
    uint64_t time, thread;
    struct chk_flag *next;
} chk_flag;

static chk_flags device_flags;

static void clear_view(chk_view *view) {
    for (int k = 0; k < CHK_VIEWS; k++)
        if (view->of[k])
            chk_clock_set(&view->of[k], NULL);
}

static void join_view(chk_view *view, const chk_view *other) {
    for (int k = 0; k < CHK_VIEWS; k++)
        if (other->of[k])
            chk_clock_join(&view->of[k], other->of[k]);
}

static chk_view *own_view(chk_warp *w, uint32_t lane) {
    if (!w->views)
        w->views = chk_allocate(SIM_LANES, sizeof *w->views);
    w->viewing |= 1U << lane;
    return &w->views[lane];
}

/* Joins the lanes' views into `to`, if there is one, and leaves them none. */
static void take_views(chk_warp *w, uint32_t lanes, chk_view *to) {
    SIM_EACH_LANE(lane, lanes & w->viewing) {
        if (to)
            join_view(to, &w->views[lane]);
        clear_view(&w->views[lane]);
    }
    w->viewing &= ~lanes;
}

static void give_view(chk_warp *w, uint32_t lanes, const chk_view *view) {
    SIM_EACH_LANE(lane, lanes)
        join_view(own_view(w, lane), view);
}

static void clear_flags(chk_flags *flags, uint64_t dropped_at) {
    for (chk_flag *flag = flags->list; flag; flag = flag->next)
        chk_clock_set(&flag->clock, NULL);
    gs_arena_free(&flags->arena);
    *flags = (chk_flags){.dropped_at = dropped_at};
}

void chk_forget_flags(void) {
    clear_flags(&device_flags, 0);
}

void chk_drop_views(chk_block *b) {
    for (uint32_t k = 0; k < b->warp_count; k++)
        take_views(&b->warps[k], SIM_ALL_LANES, NULL);
    for (int k = 0; b->arrived && k < SIM_BARRIERS; k++)
        clear_view(&b->arrived[k]);
    clear_view(&b->view);
    clear_flags(&b->flags, 0);
}

/* Adds what the lanes have done and know. */
static void gather(sim_warp *w, uint32_t lanes, chk_view *to) {
    chk_warp *own = chk_warp_of(w);
    SIM_EACH_LANE(lane, lanes & own->viewing)
        join_view(to, &own->views[lane]);
    own->time = chk_tick();
    chk_clock_add(&to->of[CHK_KNOWN],
                  (chk_entry){chk_block_of(w)->group, lanes, own->time, w->index + 1});
}

void chk_meet(sim_warp *w, uint32_t mask) {
    const uint32_t *members = w->block->worker->members;
    for (uint32_t named; mask; mask &= ~named) {
        chk_view met = {0};
        named = members[__builtin_ctz(mask)];
        named &= w->block->worker->taking_part | ~w->alive;
        gather(w, named, &met);
        take_views(chk_warp_of(w), named & w->alive, NULL);
        give_view(chk_warp_of(w), named & w->alive, &met);
        clear_view(&met);
    }
}

/* A barrier with no count of threads needs nothing until it opens. */
void chk_arrive(sim_warp *w, int barrier) {
    chk_block *b = chk_block_of(w);
    const sim_instruction *i = w->groups->next;
    if (i->source_count - i->result_count < 2)
        return;
    if (!b->arrived)
        b->arrived = chk_allocate(SIM_BARRIERS, sizeof *b->arrived);
    gather(w, SIM_ALL_LANES, &b->arrived[barrier]);
}

void chk_open_barrier(sim_block *block, int barrier, uint32_t waiting) {
    chk_block *b = block->observed;
    if (block->alive & ~waiting) {
        SIM_EACH_LANE(index, b->arrived ? waiting : 0)
            give_view(&b->warps[index], SIM_ALL_LANES, &b->arrived[barrier]);
    } else {
        for (uint32_t k = 0; k < b->warp_count; k++)
            if (b->warps[k].viewing)
                take_views(&b->warps[k], SIM_ALL_LANES, &b->view);
        b->time = chk_tick();
        chk_drop_log(b);
        chk_log_barrier(b);
    }
    if (b->arrived)
        clear_view(&b->arrived[barrier]);
}

static int widest_scope(const sim_instruction *i) {
    return i->scope == SIM_BLOCK_SCOPE ? CHK_IN_BLOCK : CHK_ON_DEVICE;
}

/* All that is ordered before what the lane does next. */
static chk_clock *snapshot(const sim_warp *w, uint32_t lane) {
    const chk_block *b = chk_block_of(w);
    const chk_warp *own = chk_warp_of(w);
    chk_clock *clock = NULL;
    chk_clock_add(&clock, (chk_entry){b->group, SIM_ALL_LANES, b->time});
    chk_clock_add(&clock, (chk_entry){b->group, 1U << lane, own->time, w->index + 1});
    chk_clock_join(&clock, b->view.of[CHK_KNOWN]);
    chk_clock_join(&clock, own->viewing >> lane & 1 ? own->views[lane].of[CHK_KNOWN] : NULL);
    return clock;
}

void chk_fence(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    chk_block *b = chk_block_of(w);
    chk_log_fence(w, i, mask);
    chk_warp_of(w)->time = chk_tick();
    b->work->fences_system |= i->scope == SIM_SYSTEM_SCOPE;
    SIM_EACH_LANE(lane, mask) {
        chk_view *view = own_view(chk_warp_of(w), lane);
        for (int scope = widest_scope(i); i->order != SIM_RELEASE && scope >= 0; scope--) {
            chk_clock_join(&view->of[CHK_KNOWN], view->of[CHK_PENDING + scope]);
            chk_clock_join(&view->of[CHK_KNOWN], b->view.of[CHK_PENDING + scope]);
            chk_clock_set(&view->of[CHK_PENDING + scope], NULL);
        }
        chk_clock *known = i->order != SIM_ACQUIRE ? snapshot(w, lane) : NULL;
        for (int scope = widest_scope(i); known && scope >= 0; scope--)
            chk_clock_set(&view->of[CHK_RELEASED + scope], known);
        chk_clock_set(&known, NULL);
    }
}

bool chk_has_seen_signal(const chk_block *b, const chk_warp *w, uint32_t lane, uint32_t cell) {
    const chk_stamp *s = &chk_stamps[cell >> CHK_LANE_BITS];
    uint32_t known = 0;
    for (int k = CHK_PENDING; k < CHK_VIEWS; k++) {
        known |= chk_clock_lanes(b->view.of[k], s->group, s->part, s->time);
        if (w->viewing >> lane & 1)
            known |= chk_clock_lanes(w->views[lane].of[k], s->group, s->part, s->time);
    }
    return known >> cell % SIM_LANES & 1;
}

/* What another launch published is of no more use if that launch comes before this one. If it does
 * not, the two talk while they run, and all their earlier work is taken to be ordered. */
static bool is_stale(const chk_flag *flag, const chk_work *work) {
    if (!flag->clock || flag->work == work)
        return false;
    if (!chk_work_precedes(flag->work, work) && flag->time > chk_floor)
        chk_floor = flag->time;
    return true;
}

static void acquire(sim_warp *w, uint32_t lane, chk_flags *flags, uint64_t address, int into) {
    const chk_flag *flag = gs_dict_find(&flags->by_address, "", 0, address);
    if (flag && flag->clock && !is_stale(flag, chk_block_of(w)->work))
        chk_clock_join(&own_view(chk_warp_of(w), lane)->of[into], flag->clock);
    if (flags->dropped_at)
        chk_clock_widen(&own_view(chk_warp_of(w), lane)->of[into], flags->dropped_at);
}

/* An atomic update passes on what was published before it. Another thread's store replaces that. */
static void publish(const sim_warp *w, uint32_t lane, chk_flags *flags, uint64_t address,
                    chk_clock *clock, bool is_store) {
    const chk_block *b = chk_block_of(w);
    uint64_t thread =
        (uint64_t)b->group * SIM_BLOCK_THREADS + (uint64_t)w->index * SIM_LANES + lane;
    chk_flag *flag = gs_dict_find(&flags->by_address, "", 0, address);
    if (flag && ((is_store && flag->thread != thread) || is_stale(flag, b->work)))
        chk_clock_set(&flag->clock, NULL);
    if (!clock)
        return;
    if (!flag) {
        if (flags->by_address.count == (flags == &device_flags ? MAX_FLAGS : MAX_FLAGS / 64))
            clear_flags(flags, chk_tick());
        flags->by_address.arena = &flags->arena;
        flag = chk_need(gs_arena_alloc(&flags->arena, sizeof *flag));
        flag->next = flags->list;
        flags->list = flag;
        chk_need(gs_dict_set(&flags->by_address, "", 0, address, flag) ? flag : NULL);
    }
    flag->work = b->work;
    flag->time = chk_tick();
    flag->thread = thread;
    chk_clock_join(&flag->clock, clock);
}

static void communicate(sim_warp *w, const sim_instruction *i, uint32_t lane, uint64_t address,
                        int widest) {
    chk_block *b = chk_block_of(w);
    const chk_warp *own = chk_warp_of(w);
    chk_flags *flags[] = {&b->flags, &device_flags};
    bool acquires = i->order == SIM_ACQUIRE || i->order >= SIM_ACQ_REL;
    for (int scope = 0; i->result_count && scope <= widest; scope++)
        acquire(w, lane, flags[scope], address, acquires ? CHK_KNOWN : CHK_PENDING + scope);
    for (int scope = 0; i->access & SIM_WRITES && scope <= widest; scope++) {
        chk_clock *clock = i->order >= SIM_RELEASE ? snapshot(w, lane) : NULL;
        chk_clock_join(&clock, b->view.of[CHK_RELEASED + scope]);
        chk_clock_join(&clock,
                       own->viewing >> lane & 1 ? own->views[lane].of[CHK_RELEASED + scope] : NULL);
        publish(w, lane, flags[scope], address, clock, i->access == SIM_WRITES);
        chk_clock_set(&clock, NULL);
    }
}

void chk_communicate(sim_warp *w, const chk_site *site, const sim_access *a,
                     const sim_piece *piece) {
    const sim_instruction *i = a->instruction;
    chk_block *b = chk_block_of(w);
    chk_warp *own = chk_warp_of(w);
    own->polled = i->result_count ? site : own->polled;
    chk_log_atomic(w, site, a, piece->mask);
    if (i->order >= SIM_RELEASE) {
        own->time = chk_tick();
        b->work->fences_system |= i->scope == SIM_SYSTEM_SCOPE;
    } else if (!own->viewing && !b->view.of[CHK_RELEASED] && !b->flags.list && !device_flags.list)
        return;
    SIM_EACH_LANE(lane, piece->mask)
        communicate(w, i, lane, a->addresses[lane],
                    piece->region.space == PTX_SHARED ? CHK_IN_BLOCK : widest_scope(i));
}
