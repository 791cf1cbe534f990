/* Saying what raced, and what would order it. */
#include "analysis/finding.h"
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
static bool stores_same_value(const chk_visit *v, uint32_t lane, const chk_stamp *earlier,
                              uint32_t other) {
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

static const char *hint_for(const chk_site *a, const chk_site *b, const chk_memory *m,
                            chk_distance distance) {
    bool has_atomic = chk_is_strong(a, m) || chk_is_strong(b, m);
    if (distance == CHK_OTHER_WORK)
        return "use one stream for both, or order the streams with cudaEventRecord and "
               "cudaStreamWaitEvent";
    if (chk_is_strong(a, m) && chk_is_strong(b, m))
        return "an atomic with block scope is not atomic for other blocks; give both the device's "
               "scope";
    if (a->order == SIM_VOLATILE && b->order == SIM_VOLATILE && distance > CHK_SAME_BLOCK)
        return "volatile does not make an access atomic; use cuda::atomic_ref";
    if (has_atomic)
        return distance <= CHK_SAME_BLOCK
                   ? "put __syncthreads() between the two, or make both atomic"
                   : "make both atomic, or move the plain access to another launch";
    if (a->trail == b->trail && a->access == b->access)
        return "give each thread an element of its own, let only one thread write, or use an "
               "atomic such as atomicAdd";
    if (distance == CHK_SAME_WARP)
        return "the threads of a warp do not move in step; put __syncwarp() or __syncthreads() "
               "between the two. To "
               "update one element from many threads, use an atomic";
    if (distance == CHK_SAME_BLOCK)
        return "put __syncthreads() between the two. To update one element from many threads, use "
               "an atomic";
    return "__syncthreads() does not order blocks. Use two launches, a second array or an atomic; "
           "a flag or a lock needs __threadfence() on both sides";
}

void chk_add_access(chk_finding *f, uint32_t cell, const char *element, bool names_work) {
    const chk_stamp *s = &chk_stamps[cell >> CHK_LANE_BITS];
    const chk_site *site = chk_sites[s->site];
    const chk_work *work = chk_works[s->work];
    if (site->host) {
        chk_add_side(f, chk_host_trail(site->host), "%s %s",
                     site->is_free               ? "another stream frees"
                     : site->access == SIM_READS ? "a copy reads"
                                                 : "a copy or fill writes",
                     element);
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

static const char *noun(const chk_site *site, const chk_memory *m) {
    bool reads = site->access == SIM_READS;
    return chk_is_strong(site, m) ? (reads ? "an atomic read" : "an atomic write")
           : reads                ? "a read"
                                  : "a write";
}

void chk_report_race(const chk_visit *v, uint32_t lane, uint64_t address, uint32_t cell,
                     chk_distance distance) {
    static const char *const between[] = {"two threads of a warp", "two warps of a block",
                                          "two blocks", "two streams"};
    const chk_stamp *earlier = &chk_stamps[cell >> CHK_LANE_BITS];
    const chk_site *a = chk_sites[earlier->site], *b = v->site;
    const chk_site *load = a->access == SIM_READS ? a : b, *other = load == a ? b : a;
    uint32_t other_lane = cell % SIM_LANES;
    bool is_same = stores_same_value(v, lane, earlier, other_lane);
    bool may_seed = load->access == SIM_READS && !load->host && chk_is_strong(other, v->memory) &&
                    !chk_options.is_strict;
    /* Whoever calls them, the collectives of cooperative groups answer for their own scratch. */
    bool is_private = a->is_in_groups && b->is_in_groups && distance == CHK_SAME_WARP;
    const void *keys[] = {a->host ? (const void *)a : a->trail,
                          b->host ? (const void *)b : b->trail};
    chk_finding *f = chk_count(b->is_free ? "use-after-free" : "race", keys[0], keys[1],
                               may_seed ? (uintptr_t)load : is_same + 2U * is_private, 1);
    if (!chk_is_new(f))
        return;
    if (may_seed)
        f->is_excused = only_seeds, f->subject = load;
    chk_subject subject = chk_subject_of(v->warp, v->memory, v->region, address);
    const char *element =
        chk_element(&subject, address, v->access ? v->access->instruction->size : 1);
    if (!v->access && !subject.declared)
        element = chk_format("byte %zu", (size_t)(address - subject.start));
    f->record.finding.kernel = v->work->kernel ? v->work->kernel : chk_works[earlier->work]->kernel;
    f->record.finding.severity = is_same ? "warning" : "error";
    chk_add_access(f, cell, element, distance == CHK_OTHER_WORK);
    chk_add_access(f, v->stamp << CHK_LANE_BITS | lane,
                   b->is_free ? "it"
                   : is_same  ? "the same value there"
                              : element,
                   distance == CHK_OTHER_WORK);
    chk_add_subject(f, &subject);
    f->record.is_in_headers |= is_private;
    if (b->is_free)
        chk_publish(
            f, chk_format("%s may be freed while another stream still uses it", subject.whole),
            "have the freeing stream wait for an event, or free it in the stream that uses it");
    else
        chk_publish(
            f,
            is_same ? chk_format("%s store the same value to %s", between[distance], subject.whole)
                    : chk_format("%s race on %s, with %s and %s", between[distance], subject.whole,
                                 noun(a, v->memory), noun(b, v->memory)),
            hint_for(a, b, v->memory, distance));
}
