#include "analysis/origin.h"

#include <inttypes.h>

enum { MAX_ORIGINS = 1 << 22, MAX_SUBJECTS = 256 };

chk_origin **chk_origins;
static uint32_t count;

static void add(chk_origin *origin) {
    chk_origins = chk_grow(chk_origins, count, sizeof origin);
    chk_origins[count++] = origin;
}

chk_origin *chk_origin_at(chk_site *site, chk_origin_kind kind, chk_origin *first) {
    for (chk_origin *each = site->origin; each; each = each->next)
        if (each->kind == kind && each->first == (first ? first : each))
            return each;
    if (!count)
        add(NULL);
    chk_origin *made = chk_need(count < MAX_ORIGINS ? chk_keep(sizeof *made) : NULL);
    *made = (chk_origin){count, kind, site, first ? first : made, site->origin};
    add(made);
    return site->origin = made;
}

chk_example *chk_new_example(chk_origin *origin, const sim_warp *w, uint32_t lanes) {
    chk_example *e = origin->example = origin->example ? origin->example : chk_keep(sizeof *e);
    e->work = *chk_block_of(w)->work;
    e->group = chk_block_of(w)->group;
    e->warp = w->index;
    e->lanes = lanes;
    return e;
}

/* A subject's words are never freed, so a load that visits many allocations keeps an early example.
 */
void chk_note_load(chk_origin *load, const sim_warp *w, const chk_memory *m,
                   const sim_region *region, uint32_t lane, uint64_t address, unsigned size) {
    chk_example *e = load->example;
    bool has_moved = !e || e->subject.start != (m ? m->start : region->start);
    if (e && has_moved && e->subject_count == MAX_SUBJECTS)
        return;
    if (has_moved || e->group != chk_block_of(w)->group || e->warp != w->index)
        e = chk_new_example(load, w, 0);
    if (has_moved) {
        e->subject = chk_subject_of(w, m, region, address);
        e->subject_count++;
    }
    e->lanes |= 1U << lane;
    e->from[lane] = address;
    e->size = w->current->access ? chk_unit_of(w->current) : size;
}

/* The race is then the one bug. */
static bool was_only_early(const void *subject) {
    const chk_origin *load = subject;
    const chk_origin *like = load->like;
    return load->raced_words == load->words &&
           (like ? like->raced_words == like->words : load->words);
}

static void add_source(chk_finding *f, const chk_origin *origin, uint32_t lane) {
    const chk_example *e = origin->example;
    lane = e->lanes >> lane & 1 ? lane : (uint32_t)__builtin_ctz(e->lanes);
    const char *who = chk_thread_name(&e->work, e->group, e->warp * SIM_LANES + lane);
    if (origin->kind == CHK_ABSENT)
        chk_add_side(f, origin->site->trail,
                     "%s shuffles a value from lane %" PRIu64
                     ", which has exited or is not taking part",
                     who, e->from[lane]);
    else
        chk_add_side(f, origin->site->trail, "%s reads %s, %s", who,
                     chk_element(&e->subject, e->from[lane], e->size),
                     origin->first == origin ? "which holds nothing that was ever written"
                                             : "which holds a copy of that value");
}

static const char *advice_on_unwritten(const chk_subject *s) {
    if (s->is_local)
        return "a local variable starts undefined in every thread and call; set each element "
               "before it is read, as `= {}` in its declaration does";
    if (s->is_from_heap)
        return "memory from a kernel's malloc or new is not zeroed; write each element before it "
               "is read";
    if (s->is_allocation)
        return "new device memory is not zeroed; fill all of it first, with cudaMemset, cudaMemcpy "
               "or a kernel";
    return "shared memory starts undefined in every block; write each element that is read, "
           "and then call __syncthreads()";
}

static void describe_use(chk_finding *f, sim_warp *w, uint32_t lane, const chk_site *site,
                         const chk_origin *last, const char *doing) {
    const chk_origin *first = last->first;
    bool use_leads = site->trail->is_users && !first->site->trail->is_users;
    if (use_leads)
        chk_add_side(f, site->trail, "%s has an undefined value, and %s", chk_name_of_lane(w, lane),
                     doing);
    add_source(f, first, lane);
    if (last != first)
        add_source(f, last, lane);
    if (!use_leads)
        chk_add_side(f, site->trail, "%s %s", chk_name_of_lane(w, lane), doing);
    f->record.finding.kernel = chk_block_of(w)->work->kernel;
    if (first->kind == CHK_ABSENT) {
        chk_publish(f, "a shuffle reads a lane that is not taking part, and the value is used",
                    "let every lane of the mask reach the shuffle, with a neutral value if it has "
                    "no data; or ignore what comes from the other lanes");
        return;
    }
    const chk_subject *subject = &first->example->subject;
    f->is_excused = was_only_early;
    f->subject = first;
    chk_add_subject(f, subject);
    chk_publish(f, chk_format("an unwritten part of %s is used", subject->whole),
                advice_on_unwritten(subject));
}

void chk_report_use(sim_warp *w, uint32_t lane, const chk_site *site, chk_taint taint,
                    const char *doing) {
    const chk_origin *last = chk_origins[taint.origin];
    const chk_origin *first = last->first;
    if (first->kind == CHK_SEED)
        return;
    chk_finding *f =
        chk_count(first->kind == CHK_ABSENT ? "barrier" : "uninitialized", first, NULL, 0, 1);
    if (chk_is_new(f))
        describe_use(f, w, lane, site, last, doing);
    if (!f->record.is_in_headers)
        chk_warp_of(w)->misled |= 1U << lane;
}
