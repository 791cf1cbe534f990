/* Vector clocks, which say what a thread, a command or the host knows to have happened.
 *
 * One counter gives the time of all events. A clock is a sparse list of entries, and each says that
 * what certain lanes did before some time is known. A clock with too many entries trades its oldest
 * for a horizon, before which everything counts as known. That can hide a race, but it cannot
 * invent one. */
#ifndef GS_ANALYSIS_CORE_CLOCK_H
#define GS_ANALYSIS_CORE_CLOCK_H

#include "analysis/core/types.h"

/* A *timeline* is a block or a stream. Its *part* is CHK_WHOLE for all of it, or names one warp. */
enum { CHK_WHOLE };

static inline uint32_t chk_part_for_warp(uint32_t warp_index) {
    return warp_index + 1;
}

/* The number in its block of a thread of the warp that a part names. */
static inline uint32_t chk_thread_in_part(uint32_t part, uint32_t lane) {
    return (part - 1) * SIM_LANES + lane;
}

typedef struct chk_clock_entry {
    uint32_t timeline, lanes;
    uint64_t time : 58, part : 6;
} chk_clock_entry;

/* A clock is never changed once it is made, so it is shared by counting references. NULL is the
 * clock that knows nothing. */
typedef struct chk_clock {
    uint32_t references, count;
    uint64_t horizon;
    chk_clock_entry entries[]; /* by timeline, then by part, and then latest first */
} chk_clock;

typedef struct chk_clocks {
    uint64_t now; /* the latest time */
    size_t bytes; /* that all clocks take */
} chk_clocks;

enum { CHK_CACHED_JOINS = 8 };

typedef struct chk_join {
    chk_clock *first, *second, *result;
} chk_join;

/* The latest joins. The lanes of a warp mostly join the same two clocks, one after another. */
typedef struct chk_join_cache {
    chk_join latest[CHK_CACHED_JOINS];
    unsigned oldest;
} chk_join_cache;

/* Makes *clock a reference to `other`, which may be NULL, and drops the one that it held. */
void chk_clock_set(chk_checker *c, chk_clock **clock, chk_clock *other);

/* Replaces *clock by one that also knows all that `other` does. */
void chk_clock_join(chk_checker *c, chk_clock **clock, chk_clock *other);

/* Replaces *clock by one that also knows what the entry says. */
void chk_clock_add(chk_checker *c, chk_clock **clock, chk_clock_entry entry);

/* Replaces *clock by one that also knows everything before the horizon. */
void chk_clock_widen(chk_checker *c, chk_clock **clock, uint64_t horizon);

/* The lanes of that part of a timeline whose actions at that time the clock knows. */
uint32_t chk_clock_lanes(const chk_clock *clock, uint32_t timeline, uint32_t part, uint64_t time);

/* Drops the cache's references. */
void chk_clear_join_cache(chk_checker *c);

/* The middle one of a few times, which it sorts. */
uint64_t chk_median(uint64_t *times, int count);

#endif
