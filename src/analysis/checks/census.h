/* Who waits where, in blocks that cannot go on. */
#ifndef GS_ANALYSIS_CHECKS_CENSUS_H
#define GS_ANALYSIS_CHECKS_CENSUS_H

#include "analysis/core/state.h"

/* Those that spin come first, since the others mostly wait for them. */
typedef enum chk_waiting {
    CHK_AT_REGISTER_POOL, /* at a setmaxnreg */
    CHK_SPINNING,
    CHK_AT_MBARRIER,
    CHK_AT_COLLECTIVE,
    CHK_AT_BARRIER,
    CHK_AT_WARPGROUP, /* at the end of a wait or a fence for wgmma */
    CHK_AT_CLUSTER,
    CHK_WAITING_COUNT
} chk_waiting;

enum { CHK_MAX_WAITERS = 8 };

/* All the threads that wait in the same way at the same lines. */
typedef struct chk_waiters {
    const ana_call_stack *stack;
    chk_waiting waiting;
    const sim_mbarrier *mbarrier; /* with CHK_AT_MBARRIER: that of the first of them */
    const char *first;            /* the name of one of them */
    uint64_t thread_count;
} chk_waiters;

/* It starts zeroed. */
typedef struct chk_census {
    chk_waiters list[CHK_MAX_WAITERS];
    int count;
    bool has[CHK_WAITING_COUNT];
} chk_census;

void chk_census_add_block(chk_checker *c, chk_census *all, const sim_block *block);
void chk_census_add_cluster(chk_checker *c, chk_census *all, const sim_cluster *cluster);

/* Adds a side for each entry. */
void chk_add_census(chk_finding *f, const chk_census *all);

/* The mbarrier that a group spins on, or NULL. */
const sim_mbarrier *chk_polled_by(const sim_warp *w, const sim_group *g);

/* Whether threads spin on an mbarrier, and no others wait in a way that would explain that. */
static inline bool chk_is_mbarrier_to_blame(const chk_census *all) {
    return all->has[CHK_AT_MBARRIER] && !all->has[CHK_AT_REGISTER_POOL] &&
           !all->has[CHK_AT_COLLECTIVE];
}

#endif
