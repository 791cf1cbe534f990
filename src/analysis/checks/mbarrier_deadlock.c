/* Threads that wait for ever for a phase of an mbarrier.
 *
 * In a pipeline, one wrong count soon has every warp waiting, each at its own mbarrier. The finding
 * is about the one whose counts look most like the cause, and also says where the others wait. */
#include "analysis/checks/census.h"
#include "analysis/checks/mbarrier.h"
#include "base/string.h"

#include <inttypes.h>

/* What a phase lacks, with the likeliest cause of a deadlock first. */
typedef enum lack {
    HAS_TOO_MANY_BYTES,
    LACKS_SOME_BYTES,
    LACKS_SOME_ARRIVALS,
    LACKS_ALL_BYTES,
    LACKS_ALL_ARRIVALS
} lack;

static lack lack_of(const sim_mbarrier *m) {
    if (m->completed_bytes > m->expected_bytes)
        return HAS_TOO_MANY_BYTES;
    if (!m->pending)
        return m->completed_bytes ? LACKS_SOME_BYTES : LACKS_ALL_BYTES;
    return m->pending < m->expected || m->expected_bytes ? LACKS_SOME_ARRIVALS : LACKS_ALL_ARRIVALS;
}

/* Of two that lack the same, the one in the earlier phase has been stuck for longer. */
static bool is_likelier(const sim_mbarrier *m, const sim_mbarrier *other) {
    return lack_of(m) != lack_of(other) ? lack_of(m) < lack_of(other) : m->phase < other->phase;
}

static const sim_mbarrier *mbarrier_to_blame(const sim_cluster *cluster) {
    const sim_mbarrier *blamed = NULL;
    SIM_EACH_LANE(rank, cluster->alive) {
        SIM_EACH_LANE(index, cluster->blocks[rank]->alive) {
            const sim_warp *w = &cluster->blocks[rank]->warps[index];
            for (const sim_group *g = w->groups; g < w->groups + w->group_count; g++) {
                const sim_mbarrier *m = chk_polled_by(w, g);
                if (m && (!blamed || is_likelier(m, blamed)))
                    blamed = m;
            }
        }
    }
    return blamed;
}

static const char *describe_counts(chk_checker *c, const sim_mbarrier *m) {
    const uint32_t arrived = m->pending < m->expected ? m->expected - m->pending : 0;
    const char *arrivals = chk_format(c, "it expects %u arrival%s and has had %u", m->expected,
                                      gs_plural(m->expected), arrived);
    if (!m->expected_bytes && !m->completed_bytes)
        return arrivals;
    return chk_format(c, "%s, and it expects %" PRIu64 " bytes and has had %" PRIu64, arrivals,
                      m->expected_bytes, m->completed_bytes);
}

static const char *advice_on(const chk_checker *c, const sim_mbarrier *m) {
    if (m->pending && chk_has_uncounted_arrival(c, m))
        return "a cp.async.mbarrier.arrive without .noinc raises the pending count before it "
               "arrives, so it does not count towards the phase. Add .noinc, or have the thread "
               "arrive too";
    switch (lack_of(m)) {
    case HAS_TOO_MANY_BYTES:
    case LACKS_SOME_BYTES:
        return "in each phase, expect_tx must add up to exactly the bytes of the copies that "
               "signal "
               "the mbarrier. A tensor copy counts its whole box, and a multicast counts in every "
               "block that it writes to";
    case LACKS_ALL_BYTES:
        return "no copy has signalled this mbarrier in this phase. Check that the copies are "
               "issued "
               "before anything waits for them, and that they name this mbarrier";
    case LACKS_SOME_ARRIVALS:
        return "initialise the mbarrier with the number of arrivals in each phase, and check that "
               "each of those threads arrives. A thread that exits does not count as arriving";
    default:
        return "nothing has arrived in this phase. Check the parity of the wait: it is 0 for the "
               "first phase, and then alternates. Check too that some thread arrives as often as "
               "this one waits";
    }
}

/* The finding is shown at its first side, which should be a wait for that mbarrier. */
static void put_first(chk_census *all, const sim_mbarrier *blamed) {
    for (chk_waiters *each = all->list; each < all->list + all->count; each++) {
        if (each->mbarrier == blamed) {
            const chk_waiters first = all->list[0];
            all->list[0] = *each;
            *each = first;
            return;
        }
    }
}

void chk_on_stuck_at_mbarrier(chk_module *self, const sim_block *block, const char *what) {
    (void)what;
    chk_checker *c = self->checker;
    const chk_launch *launch = CHK_SLOT(c, block->launch);
    const sim_mbarrier *blamed = mbarrier_to_blame(block->cluster);
    if (!blamed || launch->is_hang_explained)
        return;
    chk_census all = {0};
    chk_census_add_cluster(c, &all, block->cluster);
    if (!chk_is_mbarrier_to_blame(&all))
        return;
    put_first(&all, blamed);
    chk_finding *f =
        chk_count(self, (chk_finding_key){.kind = "deadlock", .first = all.list[0].stack}, 1);
    if (!chk_is_new(f))
        return;
    chk_add_census(f, &all);
    chk_add_mbarrier_history(f, blamed);
    chk_set_kernel(f, launch->kernel);
    chk_always_show(f);
    chk_publish(f,
                chk_format(c,
                           "phase %" PRIu64 " of %s never completes: %s; the launch was abandoned",
                           blamed->phase, chk_name_mbarrier(c, blamed), describe_counts(c, blamed)),
                advice_on(c, blamed));
}
