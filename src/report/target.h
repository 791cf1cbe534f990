/* What a run's kernels were compiled for, and what they were simulated on. A kernel may have code
 * that only some architectures get, so a report says which one it is about. */
#ifndef GS_REPORT_TARGET_H
#define GS_REPORT_TARGET_H

#include "base/arena.h"
#include "report/record.h"

/* It is zeros for a kernel that has not run. */
typedef struct report_target {
    int number;       /* of its module's architecture, such as 90 */
    bool is_specific; /* as sm_90a is */
    int capability;   /* the device's, such as 90 for 9.0 */
} report_target;

/* Those of all the kernels. Only `names.arena` must be set at first. */
typedef struct report_targets {
    gs_strings names;
    report_target highest;
} report_targets;

/* Such as "sm_90a". */
const char *report_target_name(gs_arena *arena, report_target target);

/* Such as "9.0". */
const char *report_capability_name(gs_arena *arena, report_target target);

void report_add_target(report_targets *all, report_target target);

/* Such as "sm_80 and sm_90a", or "sm_80 on compute capability 9.0". A kernel must have run. */
const char *report_targets_text(const report_targets *all);

/* As fields of a record. */
void report_put_target(report_draft *draft, report_target target);
report_target report_take_target(report_record *record);

#endif
