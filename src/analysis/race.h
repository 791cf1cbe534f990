/* Races: two accesses to a byte, one a write, that nothing orders, and that are not both atomic
 * within each other's scope. */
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
                     chk_distance distance);

#endif
