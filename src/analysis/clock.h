/* What someone knows to have happened: a vector clock, sparse and bounded.
 *
 * Events are numbered by one counter. An entry says that what certain lanes did before some time is
 * known. A clock with too many entries trades its oldest for a horizon, before which everything
 * counts as known. That can hide a race, but cannot invent one. */
#ifndef GS_ANALYSIS_CLOCK_H
#define GS_ANALYSIS_CLOCK_H

#include "analysis/common.h"

/* The `group` is a block or a stream. Its parts are 0 for all of it, and 1 + k for warp k. */
typedef struct chk_entry {
    uint32_t group, lanes;
    uint64_t time : 58, part : 6;
} chk_entry;

/* Never changed once made. NULL knows nothing. */
typedef struct chk_clock {
    uint32_t references, count;
    uint64_t horizon;
    chk_entry entries[]; /* by group, part, and then latest first */
} chk_clock;

/* The latest time. What happens now is before chk_tick()'s result. */
extern uint64_t chk_now;

static inline uint64_t chk_tick(void) {
    return ++chk_now;
}

/* The middle one of a few times, which it sorts. */
uint64_t chk_median(uint64_t *times, int count);

/* These replace the reference in `*clock`. */
void chk_clock_set(chk_clock **clock, chk_clock *other);
void chk_clock_join(chk_clock **clock, chk_clock *other);
void chk_clock_add(chk_clock **clock, chk_entry entry);
void chk_clock_widen(chk_clock **clock, uint64_t horizon);

/* The lanes of that part whose doings at that time are known. */
uint32_t chk_clock_lanes(const chk_clock *clock, uint32_t group, uint32_t part, uint64_t time);

#endif
