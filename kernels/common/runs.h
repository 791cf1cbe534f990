/* The parameter of device/find_runs.cu, which finds the runs of equal neighbouring keys and makes
 * all that unique and reduce-by-key need of them. */
#ifndef GS_COMMON_RUNS_H
#define GS_COMMON_RUNS_H

#include "keys.h"
#include "work.h"

/* A vector in memory. One that is not wanted has a size of 0. */
typedef struct gs_run_vector {
    char *data;
    int64_t stride;      /* in bytes */
    int32_t size, parts; /* an element has this many parts of this size */
} gs_run_vector;

/* A list with an element for each run: the one of `source` at the run's head. Without a source it
 * is the position of that head. */
typedef struct gs_run_pick {
    gs_run_vector dst, source;
    int64_t room;
} gs_run_pick;

enum { GS_RUN_PICKS = 2 };

typedef struct gs_run_arrays {
    gs_keys keys;
    int64_t length; /* of the keys, which is not 0 */
    gs_run_pick picks[GS_RUN_PICKS];

    /* For each run, the fold of its packed `values`, or its length if there are none. */
    gs_run_vector totals;
    int64_t totals_room;
    const char *values;

    /* For each key, the number of its run. With an `order`, key k's goes to numbers[order[k]]. */
    gs_run_vector numbers, order;

    int64_t *count;     /* receives the number of runs */
    int64_t least_room; /* of the lists */
} gs_run_arrays;

#endif
