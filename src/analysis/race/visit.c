/* Uses of a block's shared memory before its start or after its exit. See cluster.h.
 *
 * A visit that comes after the exit in this run is reported at once. The others are kept, the
 * latest of each thread, and are looked up in what the block's threads know when the last of them
 * exits. So the schedule does not decide what is found. */
#include "analysis/race/view.h"

typedef struct kept_visit {
    chk_stamp stamp;
    uint32_t lanes;
    uint64_t address;
    uint64_t arrivals; /* that its warp had made at the cluster's barrier */
} kept_visit;

/* Within this, a lane's later visit is known only where its earlier ones are. */
typedef struct visitor_key {
    uint32_t timeline, part, completion, mbarrier;
    uint32_t is_strong_write;
} visitor_key;

typedef struct chk_visitor {
    visitor_key key;
    uint32_t count;
    kept_visit visits[SIM_LANES];
    struct chk_visitor *next;
} chk_visitor;

/* ---- Findings ---- */

typedef enum misuse { BEFORE_START, AFTER_EXIT } misuse;

static const char *advice_on_exit(const chk_site *site, bool is_own_block) {
    if (site->variant.role != CHK_OPERATION && site->variant.role != CHK_MBARRIER_USE)
        return "a block's shared memory goes when the block exits. Put cluster.sync() after the "
               "last access, so that every block stays until the others have finished with it";
    if (site->variant.role == CHK_MBARRIER_USE)
        return "a block's mbarriers go when the block exits. Before it exits, have it wait for the "
               "phase of every arrival that other blocks make, or end with cluster.sync()";
    switch (site->variant.queue) {
    case SIM_COPY_QUEUE: return "put cp.async.wait_all before the thread exits";
    case SIM_PRODUCT_QUEUE: return "put wgmma.wait_group 0 before the warp exits";
    case SIM_BULK_QUEUE:
        return "before it exits, the thread that started the copy needs cp.async.bulk.commit_group "
               "and then cp.async.bulk.wait_group.read 0";
    default: break;
    }
    if (is_own_block && site->access == SIM_READS)
        return "the source must stay until the copy has completed. Have the receiving block wait "
               "on "
               "its mbarrier, and put cluster.sync() after that";
    return "before the block exits, one of its threads must wait on the mbarrier that the "
           "operation "
           "signals. cluster.sync() does not wait for asynchronous operations";
}

static void report_visit(chk_checker *c, const sim_block *owner, const kept_visit *visit,
                         misuse when) {
    const chk_site *site = chk_site_of(c, &visit->stamp);
    const chk_finding_key key = {.kind = "use-after-free", .first = site->stack, .detail = when};
    chk_finding *f = chk_count_finding(c, &key, (uint64_t)__builtin_popcount(visit->lanes));
    if (!chk_is_new(f))
        return;
    const chk_block *b = CHK_SLOT(c, owner);
    const chk_geometry *geometry = &b->launch->command->geometry;
    const uint32_t slot = (uint32_t)visit->address >> SIM_SLOT_BITS;
    sim_region region;
    sim_shared_region(owner, &owner->slots[slot], &region);
    const chk_subject subject =
        chk_subject_of(c, owner->warps, &b->shared_variables[slot], &region, visit->address);
    const uint32_t thread = chk_thread_in_part(visit->stamp.part, sim_first_lane(visit->lanes));
    chk_set_kernel(f, b->launch->kernel);
    chk_add_side(f, site->stack, "%s %s %s in %s",
                 chk_thread_name(c, geometry, visit->stamp.timeline, thread), chk_action(c, site),
                 chk_element(c, &subject, visit->address, 0),
                 chk_block_name(c, geometry, b->timeline));
    chk_add_subject(f, &subject);
    if (when == BEFORE_START)
        chk_publish(f,
                    chk_format(c, "%s is used by another block when its own may not have started",
                               subject.description),
                    "put cluster.sync() before the first use of another block's shared memory");
    else
        chk_publish(f,
                    chk_format(c, "%s is used when its block may have exited", subject.description),
                    advice_on_exit(site, visit->stamp.timeline == b->timeline));
}

static kept_visit keep(const chk_visit *visit) {
    return (kept_visit){.stamp = visit->stamp,
                        .lanes = visit->lanes,
                        .address = visit->address,
                        .arrivals = visit->warp->cluster_arrivals};
}

/* ---- The start ---- */

/* Each clock that a block releases has an entry for the whole block, of its start or later. */
static bool knows_start(const chk_clock *clock, const chk_block *b) {
    return chk_clock_lanes(clock, b->timeline, CHK_WHOLE, b->began - 1) ||
           chk_layer_lanes(clock, CHK_NARROWLY_RELEASED, b->timeline, CHK_WHOLE, b->began - 1) ||
           chk_layer_lanes(clock, CHK_SHARED_RELEASED, b->timeline, CHK_WHOLE, b->began - 1);
}

void chk_check_started(chk_checker *c, const chk_visit *visit) {
    const sim_warp *w = visit->warp;
    const sim_block *owner = visit->region->block;
    const bool has_passed_barrier = w->cluster_arrivals > (uint64_t)w->owes_cluster_wait;
    if (owner == w->block || has_passed_barrier ||
        knows_start(chk_block_of(c, w)->view.clocks[CHK_KNOWN], CHK_SLOT(c, owner)))
        return;
    kept_visit early = keep(visit);
    SIM_EACH_LANE(lane, visit->lanes)
        if (knows_start(chk_own_clock(chk_warp_of(c, w), lane, CHK_KNOWN), CHK_SLOT(c, owner)))
            early.lanes &= ~(1U << lane);
    if (early.lanes)
        report_visit(c, owner, &early, BEFORE_START);
}

/* ---- Keeping visits ---- */

static chk_visitor *visitor_for(chk_checker *c, chk_block *b, const chk_visit *visit) {
    const chk_site *site = chk_site_of(c, &visit->stamp);
    const visitor_key key = {.timeline = visit->stamp.timeline,
                             .part = visit->stamp.part,
                             .completion = visit->stamp.completion,
                             .mbarrier = visit->mbarrier,
                             .is_strong_write = !site->variant.role && site->order != SIM_WEAK &&
                                                site->access & SIM_WRITES};
    b->visits.by_visitor.arena = &b->cluster->arena;
    b->cluster->is_arena_used = true;
    chk_visitor *visitor =
        ana_intern(&c->heap, &b->visits.by_visitor, &key, sizeof key, sizeof *visitor);
    if (!visitor->key.part) {
        visitor->key = key;
        visitor->next = b->visits.first;
        b->visits.first = visitor;
    }
    return visitor;
}

void chk_note_visit(chk_checker *c, const chk_visit *visit) {
    chk_block *b = CHK_SLOT(c, visit->region->block);
    const kept_visit latest = keep(visit);
    if (b->visits.has_exited) {
        report_visit(c, visit->region->block, &latest, AFTER_EXIT);
        return;
    }
    chk_visitor *visitor = visitor_for(c, b, visit);
    uint32_t count = 0;
    for (kept_visit *v = visitor->visits; v < visitor->visits + visitor->count; v++) {
        v->lanes &= ~visit->lanes;
        if (v->lanes)
            visitor->visits[count++] = *v;
    }
    visitor->visits[count] = latest;
    visitor->count = count + 1;
}

chk_visit chk_visit_for(const chk_checker *c, const chk_access *access, uint32_t lanes,
                        uint64_t address) {
    return (chk_visit){.stamp = {.time = c->clocks.now,
                                 .part = chk_part_for_warp(access->warp_index),
                                 .timeline = access->block->timeline,
                                 .site = access->site->number,
                                 .command = access->command->number},
                       .lanes = lanes,
                       .address = address,
                       .region = access->region,
                       .warp = access->warp};
}

/* A block that polls a flag of its own knows that the writes which it has seen there are over. */
static void forget_seen_writes(const chk_block *b, uint64_t address) {
    for (chk_visitor *visitor = b->visits.first; visitor; visitor = visitor->next)
        for (uint32_t k = 0; visitor->key.is_strong_write && k < visitor->count; k++)
            if (visitor->visits[k].address == address)
                visitor->visits[k].lanes = 0;
}

void chk_note_cluster_access(chk_checker *c, const chk_access *access, uint32_t lanes) {
    const uint64_t *addresses = access->event->addresses;
    if (access->memory->owner != access->block) {
        const chk_visit visit = chk_visit_for(c, access, lanes, addresses[sim_first_lane(lanes)]);
        chk_check_started(c, &visit);
        chk_note_visit(c, &visit);
    } else if (access->site->waits && access->site->is_tested) {
        SIM_EACH_LANE(lane, lanes)
            forget_seen_writes(access->block, addresses[lane]);
    }
}

/* ---- The exit ---- */

/* The lanes of a visit that the clock knows to be over. */
static uint32_t lanes_over(const chk_checker *c, const chk_clock *known, const chk_visitor *visitor,
                           const chk_stamp *stamp) {
    if (stamp->completion)
        return chk_stamp_lanes_in_layer(known, CHK_COMPLETED, stamp);
    uint32_t lanes = chk_stamp_lanes_in(known, stamp);
    lanes |= chk_stamp_lanes_in_layer(known, CHK_SHARED_RELEASED, stamp);
    if (visitor->key.mbarrier)
        lanes |=
            chk_layer_lanes(known, CHK_COMPLETED, visitor->key.mbarrier, CHK_WHOLE, stamp->time);
    if (!chk_is_strict(c))
        lanes |= chk_stamp_lanes_in_layer(known, CHK_NARROWLY_RELEASED, stamp);
    return lanes;
}

/* Kernels commonly end with a relaxed barrier, only to keep their shared memory. That orders
 * nothing in the memory model, so strict checks do not accept it. */
static bool is_before_barrier(const chk_checker *c, const chk_block *b, const kept_visit *visit) {
    return !visit->stamp.completion && visit->arrivals < b->visits.openings_passed &&
           !chk_is_strict(c);
}

void chk_check_exit(chk_checker *c, const sim_block *block) {
    chk_block *b = CHK_SLOT(c, block);
    b->visits.has_exited = true;
    if (!b->visits.first)
        return;
    chk_clock *known = NULL;
    for (const sim_warp *w = block->warps; w < block->warps + block->warp_count; w++) {
        chk_clock *own = chk_snapshot(c, w, SIM_ALL_LANES);
        chk_clock_join(c, &known, own);
        chk_clock_set(c, &own, NULL);
        for (int scope = 0; scope < CHK_SCOPE_COUNT; scope++)
            chk_collect(c, w, SIM_ALL_LANES, CHK_PENDING + scope, &known);
    }
    for (chk_visitor *visitor = b->visits.first; visitor; visitor = visitor->next) {
        for (kept_visit *v = visitor->visits; v < visitor->visits + visitor->count; v++) {
            v->lanes &= ~lanes_over(c, known, visitor, &v->stamp);
            if (v->lanes && !is_before_barrier(c, b, v))
                report_visit(c, block, v, AFTER_EXIT);
        }
    }
    chk_clock_set(c, &known, NULL);
}
