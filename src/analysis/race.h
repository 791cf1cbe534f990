/* Races: two accesses to a byte, one a write, that nothing orders, and that are not both atomic,
 * on the same bytes and within each other's scope. chk_conflict lists the cases. */
#ifndef GS_ANALYSIS_RACE_H
#define GS_ANALYSIS_RACE_H

#include "analysis/finding.h"
#include "analysis/stamp.h"

typedef enum chk_distance {
    CHK_SAME_WARP,
    CHK_SAME_BLOCK,
    CHK_SAME_LAUNCH,
    CHK_OTHER_WORK
} chk_distance;

/* Why two accesses to a byte race, if nothing orders them. */
typedef enum chk_conflict {
    CHK_NO_CONFLICT,
    CHK_NOT_ATOMIC,
    CHK_NARROW_SCOPE,    /* both are atomic, but one only within its block */
    CHK_MIXED_SIZES,     /* both are atomic, but they overlap only in part */
    CHK_VOLATILE_STORES, /* they race only if their values differ */
    CHK_NONCOHERENT,     /* a launch writes what it loads as read-only; order does not help */
    CHK_CONFLICTS
} chk_conflict;

/* An access while it is checked. A copy has no warp and no block. */
typedef struct chk_visit {
    chk_memory *memory;
    chk_site *site;
    chk_work *work;
    chk_block *block;
    uint32_t warp_index, stamp;
    sim_warp *warp; /* these three are NULL too for a read that was put off */
    const sim_access *access;
    const sim_region *region;
} chk_visit;

/* race.c. Each checks against the history, and adds to it. The first returns the lanes that raced.
 */
uint32_t chk_check_lanes(chk_visit *v, const uint64_t *addresses, uint32_t mask, unsigned size,
                         sim_shape shape);
void chk_check_range(chk_visit *v, uint64_t address, uint64_t size);

/* Whether it counts as atomic, for races. */
bool chk_is_strong(const chk_site *site, const chk_memory *m);

/* read_log.c. This is the way in for a kernel's access. */
uint32_t chk_check_races(chk_visit *v, uint32_t mask);
void chk_drop_log(chk_block *block);

/* race_report.c. The first adds the access that a cell records as a side. */
void chk_add_access(chk_finding *f, uint32_t cell, const char *element, bool names_work);
void chk_report_race(const chk_visit *v, uint32_t lane, uint64_t address, uint32_t cell,
                     chk_distance distance, chk_conflict conflict);

/* Whether a lane of the store at hand writes what the store in that cell did. */
bool chk_stores_same_value(const chk_visit *v, uint32_t lane, uint32_t cell);

/* race_advice.c */
const char *chk_race_advice(chk_conflict conflict, const chk_site *a, const chk_site *b,
                            const chk_memory *m, chk_distance distance);
const char *chk_handover_advice(const chk_handover *handover, chk_distance distance);

#endif
