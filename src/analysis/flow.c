#include "analysis/flow.h"

#include <stdlib.h>

enum { MOST_MEMBERS = 512, MOST_WORDS = 1 << 24 };

void chk_flows_free(chk_flows *f) {
    free(f->pool);
    for (size_t k = 0; k < GS_LENGTH(f->local); k++)
        free(f->local[k].words);
}

/* Where a set of that size could go, or NULL. */
static uint32_t *reserve(chk_flows *f, uint32_t members) {
    f->used += !f->used;
    if (f->used + members + 1 > f->room && f->room < MOST_WORDS) {
        f->room = 2 * (f->used + members + 1);
        f->pool = chk_need(realloc(f->pool, f->room * sizeof *f->pool));
    }
    return f->used + members + 1 <= f->room ? f->pool + f->used : NULL;
}

static chk_flow keep(chk_flows *f, uint32_t members) {
    f->pool[f->used] = members;
    f->used += members + 1;
    return f->used - members - 1;
}

chk_flow chk_flow_from(chk_flows *f, uint32_t access) {
    uint32_t *set = reserve(f, 1);
    return set ? (set[1] = access, keep(f, 1)) : CHK_PARTIAL;
}

const uint32_t *chk_flow_members(const chk_flows *f, chk_flow flow) {
    static const uint32_t empty;
    return flow & ~CHK_PARTIAL ? f->pool + (flow & ~CHK_PARTIAL) : &empty;
}

/* A set that gains nothing stays itself, so a loop soon stops making new ones. */
static chk_flow merged(chk_flows *f, chk_flow a, chk_flow b) {
    uint32_t *set = reserve(f, f->pool[a] + f->pool[b]);
    uint32_t count = 0;
    if (!set)
        return a | CHK_PARTIAL;
    const uint32_t *x = f->pool + a + 1;
    const uint32_t *x_end = x + x[-1];
    const uint32_t *y = f->pool + b + 1;
    const uint32_t *y_end = y + y[-1];
    while (x < x_end || y < y_end) {
        set[++count] = y == y_end || (x < x_end && *x < *y) ? *x : *y;
        x += x < x_end && *x == set[count];
        y += y < y_end && *y == set[count];
    }
    return count == f->pool[a]    ? a
           : count == f->pool[b]  ? b
           : count > MOST_MEMBERS ? (f->pool[a] > f->pool[b] ? a : b) | CHK_PARTIAL
                                  : keep(f, count);
}

chk_flow chk_flow_union(chk_flows *f, chk_flow a, chk_flow b) {
    const chk_flow x = a & ~CHK_PARTIAL;
    const chk_flow y = b & ~CHK_PARTIAL;
    if (!x || !y || x == y)
        return a | b;
    chk_flow *known = f->unions[sim_mix(x, (uint64_t)y << 32) % CHK_REMEMBERED];
    if (known[0] != x || known[1] != y) {
        known[2] = merged(f, x, y);
        known[0] = x;
        known[1] = y;
    }
    return known[2] | ((a | b) & CHK_PARTIAL);
}

/* A frame's `traced` has a row of flows, or NULL, at the place of each register. */
static chk_flow *row_of(const sim_warp *w, sim_operand operand) {
    chk_flow **rows = w->frame->traced;
    return rows && operand.width && operand.bank == SIM_FRAME ? rows[operand.offset / 4] : NULL;
}

chk_flow chk_flow_in(const sim_warp *w, sim_operand operand, uint32_t lane) {
    const chk_flow *row = row_of(w, operand);
    return row ? row[lane] : 0;
}

void chk_flow_put(sim_warp *w, sim_operand operand, uint32_t lane, chk_flow flow) {
    chk_flow *row = row_of(w, operand);
    if (!row && (!flow || !operand.width || operand.bank != SIM_FRAME))
        return;
    if (!w->frame->traced)
        w->frame->traced = chk_allocate(w->frame->code->register_bytes / 4, sizeof row);
    if (!row)
        row = ((chk_flow **)w->frame->traced)[operand.offset / 4] =
            chk_allocate(SIM_LANES, sizeof *row);
    row[lane] = flow;
}

void chk_flow_compute(chk_flows *f, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    if (!w->frame->traced || i->flow == SIM_COLLECTIVE || i->access & SIM_WRITES)
        return;
    SIM_EACH_LANE(lane, i->result_count ? mask : 0) {
        chk_flow flow = 0;
        for (int k = 0; !i->access && k < i->source_count; k++)
            flow = chk_flow_union(f, flow, chk_flow_in(w, i->sources[k], lane));
        for (int k = 0; k < i->result_count; k++)
            chk_flow_put(w, i->results[k], lane, flow);
    }
}

/* A shuffle takes one lane's value, and a vote or the like takes them all. */
void chk_flow_collect(chk_flows *f, sim_warp *w, const sim_group *group) {
    const sim_instruction *i = group->next;
    const bool shuffles = chk_is(i, "shfl");
    chk_flow given[SIM_LANES] = {0};
    chk_flow all = 0;
    uint32_t from[SIM_LANES];
    if (!i->result_count)
        return;
    if (shuffles)
        sim_shuffle_sources(w, i, from);
    SIM_EACH_LANE(lane, group->mask) {
        given[lane] = chk_flow_in(w, i->sources[0], lane);
        all = shuffles ? 0 : chk_flow_union(f, all, given[lane]);
    }
    SIM_EACH_LANE(lane, group->mask)
        for (int k = 0; k < i->result_count; k++)
            chk_flow_put(w, i->results[k], lane, k ? 0 : shuffles ? given[from[lane]] : all);
}

static chk_flow *local_word(chk_flows *f, const sim_warp *w, uint64_t address) {
    const uint32_t word = ((uint32_t)address & SIM_UNTAGGED) / 4;
    const uint32_t count = f->local[w->index].count;
    chk_flow(**words)[SIM_LANES] = &f->local[w->index].words;
    if (word >= count) {
        f->local[w->index].count = 2 * word + 2;
        *words = chk_need(realloc(*words, (2 * (size_t)word + 2) * sizeof **words));
        memset(*words + count, 0, (2 * (size_t)word + 2 - count) * sizeof **words);
    }
    return (*words)[word];
}

/* A word has one flow, so a narrower store adds to it. */
void chk_flow_transfer(chk_flows *f, sim_warp *w, const sim_access *a, uint32_t local_lanes) {
    const sim_instruction *i = a->instruction;
    const unsigned size = i->size / chk_parts_of(i);
    SIM_EACH_LANE(lane, local_lanes) {
        for (unsigned at = 0; at < i->size; at += size < 4 ? size : 4) {
            chk_flow *word = local_word(f, w, a->addresses[lane] + at) + lane;
            const sim_operand own =
                i->access == SIM_READS ? i->results[at / size] : i->sources[1 + at / size];
            const chk_flow both = chk_flow_union(f, i->access == SIM_READS || size < 4 ? *word : 0,
                                                 chk_flow_in(w, own, lane));
            if (i->access == SIM_READS)
                chk_flow_put(w, own, lane, both);
            else
                *word = both;
        }
    }
}

static void pass(chk_flows *f, const sim_warp *w, uint32_t to_base, const sim_variable *to,
                 uint32_t from_base, const sim_variable *from, uint32_t mask) {
    for (uint32_t at = 0; at < to->size && at < from->size; at += 4) {
        SIM_EACH_LANE(lane, mask) {
            const chk_flow flow = local_word(f, w, from_base + from->address + at)[lane];
            local_word(f, w, to_base + to->address + at)[lane] = flow;
        }
    }
}

void chk_flow_call(chk_flows *f, sim_warp *w, const sim_frame *frame, uint32_t mask) {
    const sim_code *code = frame->code;
    const sim_call *call = frame->call->call;
    for (uint32_t at = 0; at < code->local_bytes; at += 4)
        SIM_EACH_LANE(lane, mask)
            local_word(f, w, frame->local_base + at)[lane] = 0;
    for (uint32_t k = 0; k < code->parameter_count && k < call->argument_count; k++)
        pass(f, w, frame->local_base, &code->variables[code->result_count + k],
             frame->parent->local_base, &call->arguments[k], mask);
}

void chk_flow_return(chk_flows *f, sim_warp *w, sim_frame *frame, uint32_t mask) {
    const sim_call *call = frame->parent ? frame->call->call : NULL;
    for (uint32_t k = 0; call && k < call->result_count && k < frame->code->result_count; k++)
        pass(f, w, frame->parent->local_base, &call->results[k], frame->local_base,
             &frame->code->variables[k], mask);
    if (mask != frame->lanes || !frame->traced)
        return;
    for (uint32_t k = 0; k < frame->code->register_bytes / 4; k++)
        free(((chk_flow **)frame->traced)[k]);
    free(frame->traced);
    frame->traced = NULL;
}
