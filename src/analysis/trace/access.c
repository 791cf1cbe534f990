/* Records one warp's load, store or atomic as a step, with an entry for each element that each of
 * its lanes moves. The event comes before the bytes move, so memory still has its old values. */
#include "analysis/trace/state.h"
#include "base/integer.h"
#include "report/profile.h"
#include "sim/isa/form.h"

enum {
    MAX_SOURCES = 200000, /* of all a block's accesses; later ones are only marked as partial */
    WINDOW_PER_LATE_WRITE = 8
};

/* The step that is being made. */
typedef struct step {
    trace_block *block;
    sim_warp *w;
    const sim_access *access;
    uint32_t raced_lanes;
    report_access *entries;
    size_t entry_count;
} step;

/* One lane's share of it. */
typedef struct lane_access {
    uint32_t lane;
    const sim_region *region; /* NULL if the lane is stray */
    const trace_array *array;
} lane_access;

/* The value that an atomic leaves once this lane has had its turn. Lanes that have the same address
 * take their turns in order. */
static uint64_t after_atomic(const step *s, const lane_access *own, unsigned element,
                             uint64_t bits) {
    const sim_access *a = s->access;
    const sim_instruction *i = a->instruction;
    const uint32_t up_to_own = SIM_ALL_LANES >> (SIM_LANES - 1 - own->lane);
    const uint64_t size_mask =
        UINT64_MAX >> (64 - 8 * gs_smaller(trace_element_size(i), TRACE_VALUE_BYTES));
    SIM_EACH_LANE(lane, a->mask & up_to_own) {
        if (a->addresses[lane] != a->addresses[own->lane])
            continue;
        const uint64_t first = sim_get_lane(s->w, i->sources[1 + element], lane);
        const uint64_t second = i->source_count > 2 ? sim_get_lane(s->w, i->sources[2], lane) : 0;
        bits = sim_combine(i, bits, first, second, own->region->space) & size_mask;
    }
    return bits;
}

/* The value that is read, or that is left in memory. */
static const char *value_of(const step *s, const lane_access *own, unsigned element,
                            uint64_t address, unsigned size) {
    const sim_instruction *i = s->access->instruction;
    uint64_t bits = 0;
    if (i->access == SIM_WRITES) {
        bits = sim_get_lane(s->w, i->sources[1 + element], own->lane);
    } else if (own->region) {
        memcpy(&bits, own->region->bytes + (address - own->region->start), size);
        if (i->access == SIM_UPDATES)
            bits = after_atomic(s, own, element, bits);
    } else {
        return REPORT_UNDEFINED_VALUE;
    }
    return trace_value_text(&s->block->scratch, own->array, i, bits, size);
}

/* The reads that a written element was computed from. The first source is the address. */
static trace_reads reads_behind(const step *s, uint32_t lane, unsigned element) {
    const sim_instruction *i = s->access->instruction;
    trace_block *b = s->block;
    if (i->access == SIM_WRITES)
        return trace_reads_in(b, s->w, i->sources[1 + element], lane);
    trace_reads reads = 0;
    if (i->access == SIM_UPDATES)
        for (unsigned k = 1; k < i->source_count; k++)
            reads = trace_union(&b->pool, reads, trace_reads_in(b, s->w, i->sources[k], lane));
    return reads;
}

void trace_add_sources(trace_block *b, report_access *entry, trace_reads reads) {
    if (reads && b->traced_sources >= MAX_SOURCES)
        reads = TRACE_PARTIAL;
    if (reads & TRACE_PARTIAL)
        entry->marks |= MARK_PARTIAL;
    const uint32_t *members = trace_members(&b->pool, reads, &entry->source_count);
    if (!entry->source_count)
        return;
    const size_t bytes = entry->source_count * sizeof *members;
    entry->sources = ana_need(&b->tracer->heap, gs_arena_alloc(&b->scratch, bytes));
    memcpy(entry->sources, members, bytes);
    b->traced_sources += entry->source_count;
}

static void add_entry(step *s, const lane_access *own, unsigned element) {
    const sim_instruction *i = s->access->instruction;
    const uint64_t address =
        s->access->addresses[own->lane] + (uint64_t)element * trace_element_size(i);
    const unsigned shown_bytes = (unsigned)gs_smaller(trace_element_size(i), TRACE_VALUE_BYTES);
    report_access *entry = &s->entries[s->entry_count++];
    entry->thread = trace_thread_of(s->w, own->lane);
    entry->array = own->array->number;
    entry->index =
        report_floor_div((int64_t)(address - own->array->zero), own->array->element_size);
    if (s->raced_lanes >> own->lane & 1)
        entry->marks |= MARK_RACED;
    if (!own->region)
        entry->marks |= MARK_STRAY;
    if (i->access == SIM_READS && own->region &&
        trace_is_undefined(s->block, s->w, own->region, address, shown_bytes)) {
        entry->marks |= MARK_UNDEFINED;
        entry->value = REPORT_UNDEFINED_VALUE;
    } else {
        entry->value = value_of(s, own, element, address, shown_bytes);
    }
    trace_add_sources(s->block, entry, reads_behind(s, own->lane, element));
}

/* Besides the accesses in its window, a thread's next few writes to global memory are traced, so
 * that the picture of a long loop still shows the loop's result. */
static bool choose_lane(const step *s, const lane_access *own, uint32_t thread) {
    trace_block *b = s->block;
    if (trace_is_in_window(b, thread))
        return true;
    const bool is_late_write = (s->access->instruction->access & SIM_WRITES) &&
                               !own->array->is_shared && b->accesses[thread] > b->launch->from;
    if (!is_late_write)
        return false;
    b->late_writes[thread]++;
    return b->late_writes[thread] <= b->launch->window / WINDOW_PER_LATE_WRITE;
}

static void trace_lane(step *s, const lane_access *own) {
    trace_block *b = s->block;
    const sim_instruction *i = s->access->instruction;
    const uint32_t thread = trace_thread_of(s->w, own->lane);
    const bool is_traced = choose_lane(s, own, thread);
    const unsigned element_count = trace_element_count(i);
    for (unsigned element = 0; element < element_count; element++) {
        const uint32_t number = b->traced_accesses + (uint32_t)s->entry_count;
        if (is_traced)
            add_entry(s, own, element);
        if ((i->access & SIM_READS) && element < i->result_count)
            trace_set_reads(b, s->w, i->results[element], own->lane,
                            is_traced ? trace_one_read(&b->pool, number) : TRACE_PARTIAL);
    }
    b->accesses[thread] += element_count;
}

void trace_count_request(trace_line *line, ana_traffic traffic, uint64_t conflicts) {
    line->counts[LINE_SECTORS] += traffic.sectors;
    line->counts[LINE_NEEDED] +=
        (uint64_t)gs_ceil_div((int64_t)traffic.used_bytes, REPORT_SECTOR_BYTES);
    line->counts[LINE_CONFLICTS] += conflicts;
}

uint64_t trace_count_access(trace_line *line, const sim_access *a) {
    const ana_lanes lanes = ana_lanes_of(a);
    const ana_traffic traffic =
        ana_global_traffic(a->addresses, lanes.in[PTX_GLOBAL], a->instruction->size);
    const uint64_t conflicts = ana_conflicts_of(a, lanes.in[PTX_SHARED]);
    if (lanes.in[PTX_GLOBAL] || lanes.in[PTX_SHARED])
        line->counts[LINE_REQUESTS]++;
    trace_count_request(line, traffic, conflicts);
    return traffic.sectors ? traffic.sectors : conflicts;
}

static report_step_kind step_kind_of(const sim_instruction *i) {
    if (i->access == SIM_UPDATES)
        return STEP_ATOMIC;
    return i->access == SIM_READS ? STEP_READ : STEP_WRITE;
}

const sim_region *trace_region_of_lane(const sim_access *a, uint32_t lane) {
    for (int k = 0; k < a->piece_count; k++)
        if (a->pieces[k].mask >> lane & 1)
            return &a->pieces[k].region;
    return NULL;
}

uint32_t trace_raced_lanes(const trace_block *b) {
    const trace_checker *checker = &b->tracer->checker;
    return checker->raced_lanes ? checker->raced_lanes(checker->self) : 0;
}

void trace_send_step(trace_block *b, const sim_warp *w, const sim_instruction *i, report_step step,
                     const report_access *entries, size_t entry_count) {
    tracer *t = b->tracer;
    if (b->scratch.failed)
        ana_fail(&t->heap);
    b->traced_accesses += (uint32_t)entry_count;
    b->launch->traced_accesses += entry_count;
    t->traced_accesses += entry_count;
    step.line = trace_line_of(b, w, i)->number;
    step.warp = w->index;
    step.phase = b->phase;
    if (entry_count)
        report_send_step(&t->heap.sink, b->key, &step, entries, entry_count);
    gs_arena_free(&b->scratch);
}

void trace_access(trace_block *b, sim_warp *w, const sim_access *a) {
    tracer *t = b->tracer;
    const sim_instruction *i = a->instruction;
    const ana_lanes lanes = ana_lanes_of(a);
    trace_follow_local(b, w, a, lanes.in[PTX_LOCAL]);
    const uint32_t drawn_lanes = a->mask & ~lanes.in[PTX_LOCAL] & ~lanes.in[PTX_PARAM];
    if (!drawn_lanes)
        return;

    step s = {.block = b, .w = w, .access = a};
    const size_t most_entries = (size_t)SIM_LANES * trace_element_count(i);
    s.entries = ana_need(&t->heap, gs_arena_alloc(&b->scratch, most_entries * sizeof *s.entries));
    s.raced_lanes = trace_raced_lanes(b);
    SIM_EACH_LANE(lane, drawn_lanes) {
        lane_access own = {.lane = lane, .region = trace_region_of_lane(a, lane)};
        own.array = trace_array_at(b, w, i, own.region, a->addresses[lane]);
        if (own.array)
            trace_lane(&s, &own);
    }
    const report_step record = {.kind = step_kind_of(i),
                                .mask = a->mask,
                                .size = i->size,
                                .cost = trace_count_access(trace_line_of(b, w, i), a)};
    trace_send_step(b, w, i, record, s.entries, s.entry_count);
}
