/* Threads that skip a barrier, and go on to touch memory.
 *
 * A barrier does not wait for threads that have ended, so such a kernel may well run. But the
 * barrier then orders nothing for those threads, and CUDA leaves the result undefined. A thread
 * that returns before the barrier is another matter, and is legal. To tell the two apart, each
 * thread's last access is kept, and when a barrier opens without the thread, the code says whether
 * that access lies beyond the barrier. */
#ifndef GS_ANALYSIS_SKIPPED_H
#define GS_ANALYSIS_SKIPPED_H

#include "analysis/site.h"

enum { CHK_COUNTED_SITES = 64, CHK_ENDED_THREADS = 8 };

typedef struct chk_last_access {
    const chk_site *site;
    uint32_t lanes;    /* that have made no access since */
    uint32_t together; /* all that made it */
    uint32_t runs;     /* of that site by the warp, up to this one */
} chk_last_access;

typedef struct chk_run_count {
    const chk_site *site;
    uint32_t interval, runs;
} chk_run_count;

/* What a warp has touched since its latest barrier. It starts zeroed. */
typedef struct chk_recent {
    uint32_t interval; /* counts its barriers; a run count from another is void */
    uint32_t count;
    chk_last_access last[SIM_LANES];
    chk_run_count run_counts[CHK_COUNTED_SITES]; /* by the site's number, as far as they fit */
} chk_recent;

/* A thread that has ended, and its last access. */
typedef struct chk_ended {
    const chk_site *site;
    uint32_t group, thread;
} chk_ended;

/* skipped.c. The first is for each access to global or shared memory. */
void chk_note_access(const sim_warp *w, const chk_site *site, uint32_t mask);
void chk_check_skips_at_arrival(const sim_warp *w);
void chk_check_skips_at_opening(const sim_block *block, int barrier, uint32_t waiting);
void chk_check_skips_when_stuck(const sim_block *block);
void chk_note_last_accesses(const sim_block *ended);

/* beyond.c. Whether the code lets a thread go round the barrier to an access that comes after it.
 */
bool chk_is_beyond(const chk_site *access, const chk_site *barrier);

/* Whether one loop holds both, in their own function or in a caller. */
bool chk_share_a_loop(const chk_site *one, const chk_site *other);

/* merged.c. Whether an optimised access may also stand for one that an early return makes. */
bool chk_may_be_merged_return(const sim_code *code, uint32_t access, uint32_t barrier);

#endif
