#include "analysis/streams.h"

#include <stdlib.h>

enum { MAX_STEPS = 1 << 17 };

typedef struct step {
    uint64_t time;
    chk_clock *after;
    chk_host_call *call;
} step;

typedef struct stream {
    uint64_t id, first_count, last_work; /* the last is a time */
    step *steps;
    size_t count;
    struct stream *next;
} stream;

chk_work **chk_works;
uint64_t chk_floor;

static gs_arena arena;
static gs_dict by_id = {&arena};
static stream *streams;
static chk_clock *host;
static uint32_t work_count, next_block;
static size_t step_count;

static const step *step_at(sim_point point) {
    const stream *s = gs_dict_find(&by_id, (const char *)&point.stream, sizeof point.stream, 0);
    return s && point.count - s->first_count < s->count ? &s->steps[point.count - s->first_count]
                                                        : NULL;
}

static step *add_step(sim_point point, bool is_work) {
    stream *s = chk_intern(&by_id, &point.stream, sizeof point.stream, sizeof *s);
    if (!s->id) {
        *s = (stream){point.stream, point.count, .next = streams};
        streams = s;
    }
    s->steps = chk_grow(s->steps, s->count, sizeof *s->steps);
    step *added = &s->steps[s->count++];
    *added = (step){chk_tick()};
    chk_clock_set(&added->after, s->count > 1 ? added[-1].after : NULL);
    chk_clock_join(&added->after, host);
    if (is_work) {
        s->last_work = added->time;
        chk_clock_add(&added->after, (chk_entry){(uint32_t)s->id, SIM_ALL_LANES, added->time + 1});
    }
    step_count++;
    return added;
}

void chk_streams_submit(sim_point point, chk_host_call *call, bool is_work) {
    add_step(point, is_work)->call = call;
}

void chk_streams_order(sim_point at, sim_point point) {
    const step *earlier = step_at(point);
    chk_clock *known = earlier ? earlier->after : NULL;
    chk_clock_join(at.stream ? &add_step(at, false)->after : &host, known);
}

chk_work *chk_work_begin(sim_point point, uint64_t block_count) {
    const step *own = step_at(point);
    chk_work *work = chk_need(gs_arena_alloc(&arena, sizeof *work));
    chk_works = chk_grow(chk_works, work_count, sizeof work);
    *work = (chk_work){
        work_count, (uint32_t)point.stream, own ? own->time : 0,
        .call = own && own->call ? own->call : chk_host_call_at(&(sim_host_stack){0}), next_block};
    chk_clock_set(&work->after, own ? own->after : NULL);
    next_block += (uint32_t)block_count;
    return chk_works[work_count++] = work;
}

void chk_host_follows(const chk_work *work) {
    chk_clock_join(&host, work->after);
}

bool chk_work_precedes(const chk_work *first, const chk_work *second) {
    return first->stream == second->stream || !first->submitted || !second->submitted ||
           chk_clock_lanes(second->after, first->stream, 0, first->submitted);
}

bool chk_host_knows(const chk_work *work) {
    return !work->submitted || chk_clock_lanes(host, work->stream, 0, work->submitted);
}

bool chk_host_knows_all(void) {
    for (const stream *s = streams; s; s = s->next)
        if (s->last_work && !chk_clock_lanes(host, (uint32_t)s->id, 0, s->last_work))
            return false;
    return true;
}

bool chk_streams_are_full(void) {
    return step_count + work_count > MAX_STEPS;
}

void chk_streams_forget(void) {
    for (stream *s = streams; s; s = s->next) {
        for (size_t k = 0; k < s->count; k++)
            chk_clock_set(&s->steps[k].after, NULL);
        free(s->steps);
    }
    while (work_count)
        chk_clock_set(&chk_works[--work_count]->after, NULL);
    chk_clock_set(&host, NULL);
    gs_arena_free(&arena);
    by_id = (gs_dict){&arena};
    streams = NULL, step_count = 0;
}
