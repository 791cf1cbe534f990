/* One warp's access, for the trace. */
#include "analysis/checks.h"
#include "analysis/profiler.h"
#include "analysis/tracer.h"
#include "analysis/written.h"
#include "sim/isa/form.h"

#include <inttypes.h>

enum { MOST_SOURCES = 200000, LATE_SHARE = 8 };

/* One lane's part of an access. */
typedef struct request {
    sim_warp *w;
    const sim_access *a;
    const sim_region *region; /* NULL if it is stray */
    const chk_traced_array *array;
    uint32_t lane;
} request;

/* Lanes with one address update it in order. */
static uint64_t after_atomic(const request *r, uint64_t bits) {
    const sim_instruction *i = r->a->instruction;
    SIM_EACH_LANE(lane, r->a->mask & SIM_ALL_LANES >> (SIM_LANES - 1 - r->lane))
        if (r->a->addresses[lane] == r->a->addresses[r->lane])
            bits = sim_combine(i, bits, sim_get_lane(r->w, i->sources[1], lane),
                               i->source_count > 2 ? sim_get_lane(r->w, i->sources[2], lane) : 0,
                               r->region->space) &
                   UINT64_MAX >> (64 - 8 * i->size);
    return bits;
}

static void add_part(chk_traced *t, gs_text *text, const request *r, unsigned part) {
    const sim_instruction *i = r->a->instruction;
    const unsigned size = i->size / chk_parts_of(i);
    const unsigned shown = size < 8 ? size : 8;
    const uint64_t address = r->a->addresses[r->lane] + (uint64_t)part * size;
    const int64_t offset = (int64_t)(address - r->array->zero);
    const int64_t unit = r->array->unit;
    const chk_memory *m = r->region ? chk_memory_of(r->w, r->region) : NULL;
    const bool is_undefined = i->access == SIM_READS && m && chk_taint_at(m, address, shown).bytes;
    chk_flow flow = 0;
    uint64_t bits = 0;
    for (unsigned k = 1; i->access & SIM_WRITES && k < i->source_count; k++)
        if (i->access != SIM_WRITES || k == part + 1)
            flow = chk_flow_union(&t->flows, flow, chk_flow_in(r->w, i->sources[k], r->lane));
    flow = t->sources < MOST_SOURCES || !flow ? flow : CHK_PARTIAL;
    const uint32_t *sources = chk_flow_members(&t->flows, flow);
    gs_text_format(text, "%u %u %" PRId64 " %u", r->w->index * SIM_LANES + r->lane,
                   r->array->number, offset / unit - (offset % unit < 0),
                   (chk_raced >> r->lane & 1 ? MARK_RACED : 0) | (r->region ? 0 : MARK_STRAY) |
                       (is_undefined ? MARK_UNDEFINED : 0) |
                       (flow & CHK_PARTIAL ? MARK_PARTIAL : 0));
    for (uint32_t k = 0; k <= *sources; k++)
        gs_text_format(text, " %u", sources[k]);
    t->sources += *sources;
    if (i->access == SIM_WRITES)
        bits = sim_get_lane(r->w, i->sources[part + 1], r->lane);
    else if (r->region)
        memcpy(&bits, r->region->bytes + (address - r->region->start), shown);
    if (i->access == (SIM_READS | SIM_WRITES) && r->region)
        bits = after_atomic(r, bits);
    gs_text_add(text, " ");
    if (is_undefined || (!r->region && i->access != SIM_WRITES))
        gs_text_add(text, "?");
    else
        chk_add_value(text, bits, chk_kind_moved(r->array, i), shown);
    gs_text_add(text, ";");
}

/* A few of a thread's results are traced even outside its window. */
static bool is_wanted(chk_traced *t, const request *r, uint32_t thread) {
    return chk_is_in_window(t, thread) ||
           (r->a->instruction->access & SIM_WRITES && r->array->is_global &&
            t->made[thread] > t->launch->from &&
            t->late[thread]++ < t->launch->window / LATE_SHARE);
}

static void trace_lane(chk_traced *t, gs_text *text, const request *r) {
    const sim_instruction *i = r->a->instruction;
    const uint32_t thread = r->w->index * SIM_LANES + r->lane;
    const bool is_traced = is_wanted(t, r, thread);
    for (unsigned part = 0; part < chk_parts_of(i); part++) {
        if (is_traced)
            add_part(t, text, r, part);
        if (i->access & SIM_READS && part < i->result_count)
            chk_flow_put(r->w, i->results[part], r->lane,
                         is_traced ? chk_flow_from(&t->flows, t->access_count) : CHK_PARTIAL);
        t->access_count += is_traced;
    }
    t->made[thread] += chk_parts_of(i);
}

static uint64_t count_cost(uint64_t *counts, const sim_access *a, const uint32_t *lanes) {
    const sim_instruction *i = a->instruction;
    uint64_t sorted[SIM_LANES];
    const int distinct = chk_distinct(a->addresses, lanes[PTX_GLOBAL], sorted);
    const uint64_t sectors = chk_sectors(sorted, distinct);
    const uint64_t conflicts =
        chk_bank_conflicts(a->addresses, lanes[PTX_SHARED], i->size, i->access == SIM_READS);
    counts[LINE_REQUESTS] += lanes[PTX_GLOBAL] || lanes[PTX_SHARED];
    counts[LINE_SECTORS] += sectors;
    counts[LINE_CONFLICTS] += conflicts;
    counts[LINE_NEEDED] +=
        ((uint64_t)distinct * i->size + REPORT_SECTOR_BYTES - 1) / REPORT_SECTOR_BYTES;
    return sectors ? sectors : conflicts;
}

void chk_trace_request(chk_traced *t, sim_warp *w, const sim_access *a) {
    const sim_instruction *i = a->instruction;
    const sim_region *regions[SIM_LANES] = {0};
    const uint32_t before = t->access_count;
    uint32_t lanes[PTX_REG] = {0};
    gs_text text = {&t->scratch};
    for (const sim_piece *piece = a->pieces; piece < a->pieces + a->piece_count; piece++) {
        lanes[piece->region.space] |= piece->mask;
        SIM_EACH_LANE(lane, piece->mask)
            regions[lane] = &piece->region;
    }
    chk_flow_transfer(&t->flows, w, a, lanes[PTX_LOCAL]);
    const uint32_t outside = a->mask & ~lanes[PTX_LOCAL] & ~lanes[PTX_PARAM];
    SIM_EACH_LANE(lane, outside) {
        const request r = {w, a, regions[lane],
                           chk_traced_array_at(&t->arrays, w, i, regions[lane], a->addresses[lane]),
                           lane};
        if (r.array)
            trace_lane(t, &text, &r);
    }
    if (!outside)
        return;
    chk_place *p = chk_place_of(t, w, i);
    const uint64_t cost = count_cost(p->counts, a, lanes);
    chk_count_traced(t->launch, t->access_count - before);
    if (t->access_count > before)
        chk_journal_step(
            t,
            (report_step){i->access, p->number, w->index, .mask = a->mask, .size = i->size, cost},
            gs_text_string(&text));
}
