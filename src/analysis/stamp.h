/* Who made an access, when, and where in the program.
 *
 * One stamp serves a warp's accesses at one site between two of its synchronisations. A cell of
 * history is a stamp's number and a lane, so it takes only 32 bits; 0 is an empty one. */
#ifndef GS_ANALYSIS_STAMP_H
#define GS_ANALYSIS_STAMP_H

#include "analysis/shadow.h"

/* How a strong write has been seen by a strong read that was not ordered after it. */
typedef enum chk_sight {
    CHK_UNSEEN,
    CHK_GLIMPSED, /* by a volatile read that would have gone on with any other value */
    CHK_AWAITED
} chk_sight;

typedef struct chk_stamp {
    uint64_t time : 58, part : 6; /* as in a clock's entry; a copy has part 0 */
    uint32_t group, site, work;
    uint32_t next_unused : 30, sight : 2;
} chk_stamp;

enum { CHK_LANE_BITS = 5 };

extern chk_stamp *chk_stamps;

/* Takes the site's latest stamp if it is the same but for a time of at least `since`. Stamps that
 * no cell refers to may be gone after the next call. */
uint32_t chk_stamp_for(chk_stamp wanted, uint64_t since);

/* A copy of a stamp with another sight, or 0 if there is no room. No other stamp moves or goes. */
uint32_t chk_seen_stamp(uint32_t stamp, chk_sight sight);

/* With all the history. */
void chk_forget_stamps(void);

#endif
