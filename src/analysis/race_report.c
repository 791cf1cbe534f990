/* Saying what raced. */
#include "analysis/calls.h"
#include "analysis/race.h"

/* A lane's bytes, as the store at hand will write them. */
static void stored_bytes(const chk_visit *v, uint32_t lane, char *bytes) {
    const sim_instruction *i = v->access->instruction;
    for (int k = 1; k < i->source_count; k++) {
        uint64_t value = sim_get_lane(v->warp, i->sources[k], lane);
        memcpy(bytes + (k - 1) * i->size / (i->source_count - 1), &value, sizeof value);
    }
}

/* Memory holds what the earlier store wrote, unless that is a lane of the same one. */
bool chk_stores_same_value(const chk_visit *v, uint32_t lane, uint32_t cell) {
    const chk_stamp *earlier = &chk_stamps[cell >> CHK_LANE_BITS];
    const uint32_t other = cell % SIM_LANES;
    const sim_access *a = v->access;
    const chk_site *site = chk_sites[earlier->site];
    char own[32], theirs[32];
    if (!a || site->host || v->site->access != SIM_WRITES || site->access != SIM_WRITES)
        return false;
    stored_bytes(v, lane, own);
    if (earlier == &chk_stamps[v->stamp] && other < lane && a->mask >> other & 1 &&
        a->addresses[other] == a->addresses[lane])
        stored_bytes(v, other, theirs);
    else
        memcpy(theirs, v->region->bytes + (a->addresses[lane] - v->region->start),
               a->instruction->size);
    return memcmp(own, theirs, a->instruction->size) == 0;
}

static bool only_seeds(const void *load) {
    const chk_site *site = load;
    return site->seeds && !site->escapes;
}

void chk_add_access(chk_finding *f, uint32_t cell, const char *element, bool names_work) {
    const chk_stamp *s = &chk_stamps[cell >> CHK_LANE_BITS];
    const chk_site *site = chk_sites[s->site];
    const chk_work *work = chk_works[s->work];
    if (site->host) {
        chk_add_side(f, chk_host_trail(site->host), "%s %s",
                     site->access == SIM_READS ? "a copy reads" : "a copy or fill writes", element);
        return;
    }
    chk_add_side(f, site->trail, "%s%s%s %s %s",
                 chk_thread_name(work, s->group, (s->part - 1) * SIM_LANES + cell % SIM_LANES),
                 names_work ? " in " : "", names_work ? work->kernel : "", chk_verb(site->access),
                 element);
    if (!names_work)
        return;
    chk_add_note(f, chk_host_trail(work->call), "%s was launched here", work->kernel);
    f->record.is_in_headers = false; /* the order of streams is the user's doing */
}

/* Two accesses that race. The later one is the visit's. */
typedef struct race {
    const chk_visit *v;
    const chk_site *earlier;
    uint32_t earlier_cell, later_cell;
    uint64_t address;
    chk_distance distance;
    chk_conflict conflict;
    bool is_same_value;
} race;

static const char *noun(const race *r, const chk_site *site) {
    const char *verb = site->access == SIM_READS ? "read" : "write";
    const bool is_volatile = site->order == SIM_VOLATILE;
    if (r->conflict == CHK_MIXED_SIZES)
        return chk_format("%s %s of %u byte%s", is_volatile ? "a volatile" : "an atomic", verb,
                          site->size, site->size == 1 ? "" : "s");
    if (!chk_is_strong(site, r->v->memory))
        return chk_format("a %s", verb);
    return chk_format("%s %s", is_volatile ? "a volatile" : "an atomic", verb);
}

static const char *message_for(const race *r, const char *whole) {
    static const char *const between[] = {[CHK_SAME_WARP] = "two threads of a warp",
                                          [CHK_SAME_BLOCK] = "two warps of a block",
                                          [CHK_SAME_LAUNCH] = "two blocks",
                                          [CHK_OTHER_WORK] = "two streams"};
    if (r->conflict == CHK_NONCOHERENT)
        return chk_format("a non-coherent read of %s races with a write by the same launch", whole);
    if (r->conflict == CHK_VOLATILE_STORES)
        return chk_format("%s race on %s, with two volatile writes", between[r->distance], whole);
    if (r->is_same_value)
        return chk_format("%s store the same value to %s", between[r->distance], whole);
    return chk_format("%s race on %s, with %s and %s%s", between[r->distance], whole,
                      noun(r, r->earlier), noun(r, r->v->site),
                      r->conflict == CHK_MIXED_SIZES ? " that overlap in part" : "");
}

/* Ranks the finding, too. Of races that are joined, the widest describes them all, since what
 * orders it orders the others; and of those, the one whose cause is known best. */
static const char *advise(chk_finding *f, const race *r) {
    enum { HANDOVER = CHK_CONFLICTS, CAUSES };
    const chk_visit *v = r->v;
    const bool fences_could_help =
        r->distance != CHK_OTHER_WORK && !r->is_same_value &&
        (r->conflict == CHK_NOT_ATOMIC || r->conflict == CHK_VOLATILE_STORES);
    chk_handover handover;
    if (fences_could_help && chk_find_handover(&v->work->inside->signals, r->earlier_cell,
                                               r->later_cell, r->address, &handover)) {
        f->record.rank = r->distance * CAUSES + HANDOVER;
        chk_add_note(f, handover.sets->trail,
                     "the writer sets the flag, or releases the lock, here");
        chk_add_note(f, handover.sees->trail, "the reader sees the flag, or takes the lock, here");
        return chk_handover_advice(&handover, r->distance);
    }
    /* No order among a launch's threads mends a non-coherent read. */
    const chk_distance width = r->conflict == CHK_NONCOHERENT ? CHK_OTHER_WORK : r->distance;
    f->record.rank = width * CAUSES + r->conflict;
    return chk_race_advice(r->conflict, r->earlier, v->site, v->memory, r->distance);
}

static void describe(chk_finding *f, const race *r) {
    const chk_visit *v = r->v;
    const chk_work *earlier_work = chk_works[chk_stamps[r->earlier_cell >> CHK_LANE_BITS].work];
    const bool names_work = r->distance == CHK_OTHER_WORK;
    const chk_subject subject = chk_subject_of(v->warp, v->memory, v->region, r->address);
    const char *element =
        chk_element(&subject, r->address, v->access ? chk_unit_of(v->access->instruction) : 1);
    if (!v->access && !subject.declared)
        element = chk_format("byte %zu", (size_t)(r->address - subject.start));
    f->record.finding.kernel = v->work->kernel ? v->work->kernel : earlier_work->kernel;
    f->record.finding.severity = r->is_same_value ? "warning" : "error";
    chk_add_access(f, r->earlier_cell, element, names_work);
    chk_add_access(f, r->later_cell, r->is_same_value ? "the same value there" : element,
                   names_work);
    chk_add_subject(f, &subject);
    /* Whoever calls them, the collectives of cooperative groups answer for their own scratch. */
    if (r->earlier->is_in_groups && v->site->is_in_groups && r->distance == CHK_SAME_WARP)
        f->record.is_in_headers = true;
    const char *advice = advise(f, r);
    const char *about_wait = names_work ? chk_explain_unpromised(f, earlier_work) : NULL;
    if (about_wait)
        advice = about_wait;
    chk_publish(f, message_for(r, subject.whole), advice);
}

static const void *key_of(const chk_site *site) {
    return site->host ? (const void *)site : site->trail;
}

void chk_report_race(const chk_visit *v, uint32_t lane, uint64_t address, uint32_t cell,
                     chk_distance distance, chk_conflict conflict) {
    const race r = {.v = v,
                    .earlier = chk_sites[chk_stamps[cell >> CHK_LANE_BITS].site],
                    .earlier_cell = cell,
                    .later_cell = v->stamp << CHK_LANE_BITS | lane,
                    .address = address,
                    .distance = distance,
                    .conflict = conflict,
                    .is_same_value =
                        conflict != CHK_VOLATILE_STORES && chk_stores_same_value(v, lane, cell)};
    const chk_site *load = r.earlier->access == SIM_READS ? r.earlier : v->site;
    const chk_site *other = load == v->site ? r.earlier : v->site;
    const bool may_seed = load->access == SIM_READS && !load->host &&
                          chk_is_strong(other, v->memory) && !chk_options.is_strict;
    const bool is_in_groups = r.earlier->is_in_groups && v->site->is_in_groups;

    /* Each way in which two lines race is a finding of its own, until report/judge.c joins them. */
    uint64_t way = may_seed ? load->number + 1 : 0;
    way = way * CHK_CONFLICTS + conflict;
    way = way * (CHK_OTHER_WORK + 1) + distance;
    way = way << 2 | (uint64_t)is_in_groups << 1 | r.is_same_value;
    chk_finding *f = chk_count("race", key_of(r.earlier), key_of(v->site), way, 1);
    if (!chk_is_new(f))
        return;
    if (may_seed) {
        f->is_excused = only_seeds;
        f->subject = load;
    }
    describe(f, &r);
}
