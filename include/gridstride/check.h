/* Checking kernels for races, bad accesses and the like, as `gridstride check` does. */
#ifndef GRIDSTRIDE_CHECK_H
#define GRIDSTRIDE_CHECK_H

#include "base.h"

/* The structs that a report hands out may grow at their ends, and none of their strings is NULL. */
typedef struct gs_location {
    const char *file;
    int32_t line, column; /* from 1; 0 if not known */
    const char *message;  /* who did what there */
    const char *text;     /* of that line, or empty */
    const char *role;     /* "side", "caller" of the side before it, or "note" */
    const struct gs_location *next;
} gs_location;

typedef struct gs_finding {
    /* "race", "out-of-bounds", "misaligned", "use-after-free", "uninitialized", "barrier",
     * "deadlock", "leak" or "api". Later releases may add others. */
    const char *kind;
    const char *severity; /* "error" or "warning" */
    const char *message, *hint;
    const char *kernel, *variable; /* each may be empty */
    uint64_t count;                /* of the times that it happened; the rest describes the first */
    const gs_location *locations;
    const struct gs_finding *next;
} gs_finding;

typedef struct gs_report {
    const gs_finding *findings; /* errors first; NULL if there is none */
    uint64_t errors, warnings;
    uint64_t hidden, suppressed; /* findings that are left out */
    uint64_t kernels_checked, kernels_refused;
    const char *text; /* all of it, as the command prints it */
} gs_report;

typedef struct gs_check_options {
    uint64_t size;
    const char *suppressions; /* the path of a file of them */
    int32_t strict;           /* reports what is otherwise tolerated; warnings are errors */
    int32_t show_headers;     /* reports what lies wholly inside the toolkit's headers */
    int32_t optimize;         /* does not add -G to the modules that are compiled meanwhile */
    int32_t leaks;            /* reports what is allocated meanwhile and not yet freed at the end */
} gs_check_options;

/* Checks all that the simulator runs from now on, for every thread: all work on `sim`, and your own
 * kernels on `cpu`. Work on a GPU is not checked. A bad access then gives a finding, not an error.
 * It waits for the simulator to be idle, and fails if a check has begun and not ended. */
GS_API gs_status gs_check_begin(const gs_check_options *options);

/* Waits for the simulator, ends the check, and gives what it found. Findings are no failure. */
GS_API gs_status gs_check_end(gs_report **report);
GS_API void gs_report_release(gs_report *report);

#endif
