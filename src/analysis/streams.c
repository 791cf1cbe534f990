/* Each thing that is put in a stream is a step, with a vector clock of the steps that it follows.
 * The host has a clock too, of the steps that it has waited for. */
#include "analysis/streams.h"

#include <stdlib.h>

enum { MAX_STEPS = 1 << 17 };

typedef struct step {
    uint64_t time;
    chk_clock *after;
    chk_host_call *call;
    const sim_wait_rule *rule;
} step;

typedef struct stream {
    uint64_t id, first_count;
    step *steps;
    size_t count;
    struct stream *next;

    /* The time of its latest step that does more than follow another stream. It is 0 once the host
     * is seen to know of that step, and until then the stream is in the list of unknown ones. */
    uint64_t unknown_time;
    struct stream *next_unknown;
} stream;

chk_work **chk_works;
uint64_t chk_floor;

static gs_arena arena;
static gs_dict by_id = {&arena};
static stream *streams, *unknown;
static chk_clock *host;
static uint32_t work_count, next_block;
static size_t step_count;
static uint64_t forgotten_before; /* a time */

/* The latest call that may have waited without a promise, and what it would have waited for. */
static struct {
    chk_unpromised wait;
    chk_clock *covers;
} doubtful;

static bool has(const chk_clock *clock, uint64_t stream_id, uint64_t time) {
    return chk_clock_lanes(clock, (uint32_t)stream_id, 0, time);
}

/* NULL if it has been forgotten. */
static const step *step_at(sim_point point) {
    const stream *s = gs_dict_find(&by_id, (const char *)&point.stream, sizeof point.stream, 0);
    return s && point.count - s->first_count < s->count ? &s->steps[point.count - s->first_count]
                                                        : NULL;
}

static stream *stream_of(sim_point point) {
    stream *s = chk_intern(&by_id, &point.stream, sizeof point.stream, sizeof *s);
    if (!s->id) {
        *s = (stream){.id = point.stream, .first_count = point.count, .next = streams};
        streams = s;
    }
    return s;
}

static step *add_step(stream *s) {
    s->steps = chk_grow(s->steps, s->count, sizeof *s->steps);
    step *added = &s->steps[s->count++];
    *added = (step){.time = chk_tick()};
    chk_clock_set(&added->after, s->count > 1 ? added[-1].after : NULL);
    chk_clock_join(&added->after, host);
    chk_clock_add(&added->after, (chk_entry){(uint32_t)s->id, SIM_ALL_LANES, added->time + 1});
    step_count++;
    return added;
}

chk_step chk_streams_submit(sim_point point, chk_host_call *call, const sim_wait_rule *rule) {
    stream *s = stream_of(point);
    step *added = add_step(s);
    added->call = call;
    added->rule = rule;
    if (!s->unknown_time) {
        s->next_unknown = unknown;
        unknown = s;
    }
    s->unknown_time = added->time;
    return (chk_step){.stream = (uint32_t)s->id, .time = added->time};
}

void chk_streams_order(sim_point at, sim_point point) {
    const step *earlier = step_at(point);
    chk_clock *known = earlier ? earlier->after : NULL;
    chk_clock_join(at.stream ? &add_step(stream_of(at))->after : &host, known);
}

chk_host_call *chk_call_at(sim_point point) {
    const step *own = step_at(point);
    return own && own->call ? own->call : chk_host_call_at(&(sim_host_stack){0});
}

chk_work *chk_work_begin(sim_point point, uint64_t block_count) {
    const step *own = step_at(point);
    chk_work *work = chk_need(gs_arena_alloc(&arena, sizeof *work));
    chk_works = chk_grow(chk_works, work_count, sizeof work);
    *work = (chk_work){.number = work_count,
                       .stream = (uint32_t)point.stream,
                       .submitted = own ? own->time : 0,
                       .call = chk_call_at(point),
                       .rule = own ? own->rule : NULL,
                       .first_block = next_block};
    chk_clock_set(&work->after, own ? own->after : NULL);
    next_block += (uint32_t)block_count;
    return chk_works[work_count++] = work;
}

void chk_host_follows(const chk_work *work) {
    chk_clock_join(&host, work->after);
}

bool chk_step_precedes(chk_step first, const chk_work *second) {
    return first.time <= forgotten_before || first.stream == second->stream || !second->submitted ||
           has(second->after, first.stream, first.time);
}

bool chk_work_precedes(const chk_work *first, const chk_work *second) {
    return chk_step_precedes((chk_step){first->stream, first->submitted}, second);
}

bool chk_host_knows(const chk_work *work) {
    return !work->submitted || has(host, work->stream, work->submitted);
}

bool chk_host_knows_point(sim_point point) {
    const step *asked = step_at(point);
    return !asked || has(host, point.stream, asked->time);
}

bool chk_host_knows_all(void) {
    for (; unknown && has(host, unknown->id, unknown->unknown_time);
         unknown = unknown->next_unknown)
        unknown->unknown_time = 0;
    return !unknown;
}

void chk_note_unpromised(sim_point point, chk_unpromised wait) {
    const step *last = step_at(point);
    doubtful.wait = wait;
    chk_clock_set(&doubtful.covers, last ? last->after : NULL);
    if (!point.stream)
        chk_clock_widen(&doubtful.covers, chk_now + 1);
}

chk_unpromised chk_unpromised_wait_for(const chk_work *work) {
    if (work->rule && work->rule->help)
        return (chk_unpromised){.call = work->call, .rule = work->rule};
    return has(doubtful.covers, work->stream, work->submitted) ? doubtful.wait
                                                               : (chk_unpromised){0};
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
    chk_clock_set(&doubtful.covers, NULL);
    gs_arena_free(&arena);
    by_id = (gs_dict){&arena};
    streams = NULL;
    unknown = NULL;
    step_count = 0;
    forgotten_before = chk_now;
}
