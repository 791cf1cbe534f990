/* Whether a check has passed. */
#include "report/findings.h"

bool report_passes(const report *r) {
    const gs_report *j = &r->judged;
    return !j->errors && j->kernels_checked && !j->kernels_refused && !r->is_incomplete;
}
