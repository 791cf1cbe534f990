/* Failures that only the data can reveal, such as an index that is out of range. A device
 * records the first one in a gs_outcome, and the host reports it at the next wait. */
#ifndef GS_COMMON_FAILURE_H
#define GS_COMMON_FAILURE_H

#include "types.h"

typedef enum gs_failure {
    GS_FAILED_INDEX = 1,      /* the index `value` is out of range for an extent of `limit` */
    GS_FAILED_UNSIGNED_INDEX, /* the same, read as unsigned */
    GS_FAILED_ROOM,           /* there are `value` results, and room for `limit` */
    GS_FAILED_EDGE            /* edge number `value` is out of order */
} gs_failure;

typedef struct gs_outcome {
    uint64_t failure; /* a gs_failure, or 0 if there was none */
    int64_t value, limit;
} gs_outcome;

/* Records a failure, unless one is already recorded. Many threads may call it at once. */
GS_FN void gs_outcome_set(gs_outcome *outcome, gs_failure failure, int64_t value, int64_t limit) {
#ifdef __CUDACC_RTC__
    if (atomicCAS((unsigned long long *)&outcome->failure, 0, failure))
        return;
#else
    if (!__sync_bool_compare_and_swap(&outcome->failure, 0, failure))
        return;
#endif
    outcome->value = value;
    outcome->limit = limit;
}

#endif
