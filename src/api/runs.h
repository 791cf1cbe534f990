/* What unique and reduce-by-key ask for, once their arguments have been checked. A run is a
 * sequence of equal neighbouring keys, and its head is its first element. */
#ifndef GS_API_RUNS_H
#define GS_API_RUNS_H

#include "api/list.h"

/* The outputs may have any shape, and any of them may be NULL. */
typedef struct gs_runs {
    gs_array keys;   /* flat, and not empty */
    bool nans_equal; /* as in gs_run_finding */
    int64_t *count;  /* on the device; receives the number of runs */

    const gs_array *firsts;  /* receives each run's key */
    const gs_array *indices; /* the position of each head */
    const gs_array *inverse; /* for each key, the number of its run */
    const gs_array *order;   /* the position that each key had before a sort, or NULL */

    const gs_array *totals; /* the fold of each run's values, or its length if there is no fold */
    const gs_fold *fold;    /* as in a gs_run_fold */
} gs_runs;

/* Adds the work for a back end that has fold_runs. */
gs_status gs_runs_add_by_marks(gs_call *call, const gs_runs *runs);

/* Adds the work for a back end that has find_runs. */
gs_status gs_runs_add_in_one_pass(gs_call *call, const gs_runs *runs);

#endif
