/* What only the data can show to be wrong, as a device records it for the host. */
#ifndef GS_COMMON_FAILURE_H
#define GS_COMMON_FAILURE_H

#include "types.h"

typedef enum gs_failure {
    GS_FAILED_INDEX = 1,      /* `value` is no index into `limit` places */
    GS_FAILED_UNSIGNED_INDEX, /* the same, read as unsigned */
    GS_FAILED_ROOM,           /* there are `value` results, and room for `limit` */
    GS_FAILED_EDGE            /* edge number `value` is out of order */
} gs_failure;

typedef struct gs_outcome {
    uint64_t failure; /* or 0 */
    int64_t value, limit;
} gs_outcome;

/* The first failure stays. */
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
