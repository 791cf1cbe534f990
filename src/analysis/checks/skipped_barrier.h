/* What the code says about an access and a barrier, for the check of skipped barriers. */
#ifndef GS_ANALYSIS_CHECKS_SKIPPED_BARRIER_H
#define GS_ANALYSIS_CHECKS_SKIPPED_BARRIER_H

#include "analysis/core/state.h"

/* Whether the code lets a thread go round the barrier to an access that comes after it. */
bool chk_is_beyond(chk_checker *c, const chk_site *access, const chk_site *barrier);

/* Whether one loop holds both, in their own function or in a caller. */
bool chk_share_a_loop(const chk_site *one, const chk_site *other);

#endif
