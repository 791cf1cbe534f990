/* The order of launches and copies: by their streams, by events, and by the host's waits.
 *
 * All the host's threads count as one, since what orders them cannot be seen. */
#ifndef GS_ANALYSIS_STREAMS_H
#define GS_ANALYSIS_STREAMS_H

#include "analysis/clock.h"
#include "analysis/site.h"

/* A launch or a copy that has begun. */
typedef struct chk_work {
    uint32_t number, stream;
    uint64_t submitted; /* 0 if its order was forgotten, and it counts as ordered with all */
    chk_clock *after;   /* the work that it follows, itself included */
    chk_host_call *call;
    const sim_wait_rule *rule; /* of that call, if it is a copy or a free */
    uint32_t first_block;      /* the group of block 0 in clocks; the others follow */

    /* Of a launch. */
    const char *kernel;
    uint32_t grid[3], block[3];
    bool swaps;
    bool fences_system, signals_host; /* with both, the host may learn of its work unseen */
    struct chk_block *spare_blocks;
    struct chk_launch *inside; /* see threads.h */
} chk_work;

extern chk_work **chk_works; /* by number */

/* All that happened before this time counts as ordered before all that follows. */
extern uint64_t chk_floor;

/* Something that was put in a stream. With time 0, it comes before everything. */
typedef struct chk_step {
    uint32_t stream;
    uint64_t time;
} chk_step;

chk_step chk_streams_submit(sim_point point, chk_host_call *call, const sim_wait_rule *rule);
chk_host_call *chk_call_at(sim_point point);
void chk_streams_order(sim_point at, sim_point point);
chk_work *chk_work_begin(sim_point point, uint64_t block_count);
void chk_host_follows(const chk_work *work);

bool chk_step_precedes(chk_step first, const chk_work *second);
bool chk_work_precedes(const chk_work *first, const chk_work *second);
bool chk_host_knows(const chk_work *work);
bool chk_host_knows_point(sim_point point);

/* A call that a program might take for a wait, though CUDA promises none. It orders nothing, and
 * serves only to explain a race. The second function gives zeros if there was no such call. */
typedef struct chk_unpromised {
    chk_host_call *call;
    const sim_wait_rule *rule;
} chk_unpromised;

void chk_note_unpromised(sim_point point, chk_unpromised wait);
chk_unpromised chk_unpromised_wait_for(const chk_work *work);

/* Whether the host has waited for everything; and whether too much has been queued since it did. */
bool chk_host_knows_all(void);
bool chk_streams_are_full(void);

/* No work may be running. */
void chk_streams_forget(void);

#endif
