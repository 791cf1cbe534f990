/* Each thing that is put in a stream is a *step*: a command, or a wait for another stream. A step
 * has a vector clock of the steps that it follows. The host has a clock too, of the steps that it
 * has waited for. */
#include "analysis/core/state.h"

#include <stdlib.h>

enum { MAX_STEPS = 1 << 17 };

typedef struct step {
    uint64_t time;
    chk_clock *after;
    chk_host_call *call;
    const sim_wait_rule *rule;
    gsim_node node;
    const chk_command *command; /* once it has begun */
    sim_point *primaries;       /* the commands that it may overlap */
    size_t primary_count;
} step;

typedef struct chk_stream {
    uint64_t id;
    uint64_t first_count; /* the sim_point's count of steps[0] */
    step *steps;
    size_t step_count;
    struct chk_stream *next;

    /* The time of its latest command. It becomes 0 once the host is seen to know of that command,
     * and until then the stream is in the list of unknown ones. */
    uint64_t unknown_time;
    struct chk_stream *next_unknown;
} chk_stream;

static bool knows(const chk_clock *clock, chk_position position) {
    return chk_clock_lanes(clock, position.stream, CHK_WHOLE, position.time);
}

static chk_position position_in(uint64_t stream_id, uint64_t time) {
    return (chk_position){.stream = (uint32_t)stream_id, .time = time};
}

/* NULL if the step has been forgotten. */
static step *step_at(const chk_checker *c, sim_point point) {
    const chk_stream *s =
        gs_dict_find(&c->streams.by_id, (const char *)&point.stream, sizeof point.stream, 0);
    if (!s || point.count - s->first_count >= s->step_count)
        return NULL;
    return &s->steps[point.count - s->first_count];
}

static chk_stream *stream_of(chk_checker *c, sim_point point) {
    chk_streams *all = &c->streams;
    all->by_id.arena = &all->arena;
    chk_stream *s =
        ana_intern(&c->heap, &all->by_id, &point.stream, sizeof point.stream, sizeof *s);
    if (!s->id) {
        *s = (chk_stream){.id = point.stream, .first_count = point.count, .next = all->first};
        all->first = s;
    }
    return s;
}

/* A step follows the one before it in its stream, and all that the host has waited for. */
static step *add_step(chk_checker *c, chk_stream *s) {
    s->steps = ana_grow(&c->heap, s->steps, s->step_count, sizeof *s->steps);
    step *added = &s->steps[s->step_count++];
    *added = (step){.time = chk_tick(c)};
    if (s->step_count > 1)
        chk_clock_set(c, &added->after, added[-1].after);
    chk_clock_join(c, &added->after, c->streams.host);
    const chk_clock_entry itself = {
        .timeline = (uint32_t)s->id, .lanes = SIM_ALL_LANES, .time = added->time + 1};
    chk_clock_add(c, &added->after, itself);
    c->streams.step_count++;
    return added;
}

chk_position chk_streams_submit(chk_checker *c, sim_point point, chk_host_call *call,
                                const sim_submission *submission) {
    chk_stream *s = stream_of(c, point);
    step *added = add_step(c, s);
    added->call = call;
    added->rule = submission->rule;
    added->node = submission->node;
    if (!s->unknown_time) {
        s->next_unknown = c->streams.first_unknown;
        c->streams.first_unknown = s;
    }
    s->unknown_time = added->time;
    return position_in(s->id, added->time);
}

static void add_primary(chk_checker *c, step *own, sim_point primary) {
    if (chk_host_knows_point(c, primary))
        return;
    own->primaries = ana_need(
        &c->heap, gs_grow(&c->streams.arena, own->primaries, own->primary_count, sizeof primary));
    own->primaries[own->primary_count++] = primary;
}

void chk_allow_overlap(chk_checker *c, sim_point point, const gsim_config *config) {
    step *own = step_at(c, point);
    for (size_t k = 0; k < config->primary_count; k++) {
        const gsim_point primary = config->primaries[k];
        add_primary(
            c, own,
            (sim_point){.stream = gsim_stream_describe(primary.stream).id, .count = primary.count});
    }
    if (!config->may_overlap)
        return;
    /* Waits for other streams are steps too, but no commands. */
    sim_point before = {.stream = point.stream, .count = point.count - 1};
    while (step_at(c, before) && !step_at(c, before)->call)
        before.count--;
    add_primary(c, own, before);
}

/* Of two entries for one stream, the later has all of the earlier that may still run. */
static void add_overlap(chk_checker *c, chk_command *command, chk_overlap added) {
    for (size_t k = 0; k < command->overlap_count; k++) {
        chk_overlap *own = &command->overlaps[k];
        if (own->stream != added.stream)
            continue;
        if (added.last > own->last || (added.last == own->last && added.first < own->first))
            *own = added;
        return;
    }
    command->overlaps = ana_need(&c->heap, gs_grow(&c->streams.arena, command->overlaps,
                                                   command->overlap_count, sizeof added));
    command->overlaps[command->overlap_count++] = added;
}

/* A launch may start once its primary has triggered. If that could do so before its own wait, then
 * whatever it overlapped may still be running too. */
static void overlap_with(chk_checker *c, chk_command *command, const chk_command *primary) {
    const chk_position at = primary->position;
    chk_overlap in_its_stream = {.stream = at.stream, .first = at.time, .last = at.time};
    for (size_t k = 0; k < primary->overlap_count && !primary->triggers_late; k++) {
        if (primary->overlaps[k].stream == at.stream)
            in_its_stream.first = primary->overlaps[k].first;
        else
            add_overlap(c, command, primary->overlaps[k]);
    }
    add_overlap(c, command, in_its_stream);
}

static void find_overlaps(chk_checker *c, chk_command *command, const step *own) {
    for (size_t k = 0; k < own->primary_count; k++) {
        const chk_command *primary = step_at(c, own->primaries[k])->command;
        if (primary && primary->kernel)
            overlap_with(c, command, primary);
    }
}

void chk_streams_order(chk_checker *c, sim_point at, sim_point point) {
    const step *earlier = step_at(c, point);
    chk_clock *known = earlier ? earlier->after : NULL;
    if (at.stream)
        chk_clock_join(c, &add_step(c, stream_of(c, at))->after, known);
    else
        chk_clock_join(c, &c->streams.host, known);
}

chk_host_call *chk_call_at(chk_checker *c, sim_point point) {
    const step *own = step_at(c, point);
    return own && own->call ? own->call : chk_unknown_call(c);
}

chk_command *chk_command_begin(chk_checker *c, sim_point point, uint64_t timeline_count) {
    chk_streams *all = &c->streams;
    step *own = step_at(c, point);
    if (all->next_timeline + timeline_count >= CHK_EVERY_TIMELINE)
        all->next_timeline = 0;
    chk_command *command = ana_need(&c->heap, gs_arena_alloc(&all->arena, sizeof *command));
    *command = (chk_command){.number = all->command_count,
                             .position = position_in(point.stream, own ? own->time : 0),
                             .call = chk_call_at(c, point),
                             .geometry.first_timeline = all->next_timeline};
    all->commands = ana_grow(&c->heap, all->commands, all->command_count, sizeof(chk_command *));
    all->commands[all->command_count++] = command;
    all->next_timeline += (uint32_t)timeline_count;
    if (own) {
        command->rule = own->rule;
        command->node = own->node;
        chk_clock_set(c, &command->after, own->after);
    }
    /* The launches that a kernel makes have its step too. */
    if (own && !own->command) {
        own->command = command;
        find_overlaps(c, command, own);
    }
    return command;
}

bool chk_are_in_one_cluster(const chk_geometry *geometry, uint32_t first, uint32_t second) {
    uint32_t a = first - geometry->first_timeline;
    uint32_t b = second - geometry->first_timeline;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t blocks = geometry->grid[axis];
        if (a % blocks / geometry->cluster[axis] != b % blocks / geometry->cluster[axis])
            return false;
        a /= blocks;
        b /= blocks;
    }
    return true;
}

void chk_host_follows(chk_checker *c, const chk_command *command) {
    chk_clock_join(c, &c->streams.host, command->after);
}

bool chk_precedes(const chk_checker *c, chk_position first, const chk_command *second) {
    const bool is_forgotten = first.time <= c->streams.forgotten_before || !second->position.time;
    return is_forgotten || first.stream == second->position.stream || knows(second->after, first);
}

bool chk_host_knows(const chk_checker *c, const chk_command *command) {
    return !command->position.time || knows(c->streams.host, command->position);
}

bool chk_host_knows_point(const chk_checker *c, sim_point point) {
    const step *asked = step_at(c, point);
    return !asked || knows(c->streams.host, position_in(point.stream, asked->time));
}

bool chk_host_knows_all(chk_checker *c) {
    chk_streams *all = &c->streams;
    while (all->first_unknown) {
        chk_stream *s = all->first_unknown;
        if (!knows(all->host, position_in(s->id, s->unknown_time)))
            return false;
        s->unknown_time = 0;
        all->first_unknown = s->next_unknown;
    }
    return true;
}

void chk_note_false_wait(chk_checker *c, sim_point point, chk_false_wait wait) {
    chk_streams *all = &c->streams;
    const step *last = step_at(c, point);
    all->false_wait = wait;
    chk_clock_set(c, &all->false_wait_covers, last ? last->after : NULL);
    if (!point.stream)
        chk_clock_widen(c, &all->false_wait_covers, c->clocks.now + 1);
}

chk_false_wait chk_false_wait_for(const chk_checker *c, const chk_command *command) {
    /* The command's own call may be one that waits for less than people expect. */
    if (command->rule && command->rule->help)
        return (chk_false_wait){.call = command->call, .rule = command->rule};
    if (knows(c->streams.false_wait_covers, command->position))
        return c->streams.false_wait;
    return (chk_false_wait){0};
}

bool chk_streams_are_full(const chk_checker *c) {
    return c->streams.step_count + c->streams.command_count > MAX_STEPS;
}

void chk_streams_forget(chk_checker *c) {
    chk_streams *all = &c->streams;
    for (chk_stream *s = all->first; s; s = s->next) {
        for (size_t k = 0; k < s->step_count; k++)
            chk_clock_set(c, &s->steps[k].after, NULL);
        free(s->steps);
    }
    for (uint32_t k = 0; k < all->command_count; k++)
        chk_clock_set(c, &all->commands[k]->after, NULL);
    free(all->commands);
    chk_clock_set(c, &all->host, NULL);
    chk_clock_set(c, &all->false_wait_covers, NULL);
    gs_arena_free(&all->arena);
    *all = (chk_streams){.next_timeline = all->next_timeline,
                         .forgotten_before = c->clocks.now,
                         .ordered_before = all->ordered_before};
}
