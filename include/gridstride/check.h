/* Checks kernels for races, bad accesses and other bugs, as `gridstride check` does.
 *
 * The structs that a report hands out may gain fields at their ends in later releases. None of
 * their strings is NULL, and the report owns them all. */
#ifndef GRIDSTRIDE_CHECK_H
#define GRIDSTRIDE_CHECK_H

#include "base.h"

/* A source location that a finding points to. */
typedef struct gs_location {
    const char *file;
    int32_t line, column; /* counted from 1; 0 if not known */
    const char *message;  /* which thread did what there */
    const char *text;     /* the source text of that line, or empty */
    /* "side" for an access or call that takes part in the finding, such as one side of a race;
     * "caller" for a call that led to the side before it; or "note". */
    const char *role;
    const struct gs_location *next;
} gs_location;

/* One problem that the checker found. */
typedef struct gs_finding {
    /* "race", "out-of-bounds", "misaligned", "use-after-free", "uninitialized", "barrier",
     * "deadlock", "leak" or "api". Later releases may add others. */
    const char *kind;
    const char *severity; /* "error" or "warning" */
    const char *message, *hint;
    const char *kernel, *variable; /* each may be empty */
    uint64_t count;                /* how often it happened; the other fields describe the first */
    const gs_location *locations;
    const struct gs_finding *next;
} gs_finding;

/* The result of a check. */
typedef struct gs_report {
    const gs_finding *findings; /* errors first; NULL if there is none */
    uint64_t errors, warnings;
    uint64_t hidden, suppressed; /* numbers of findings that are left out of the list */
    uint64_t kernels_checked, kernels_refused;
    const char *text; /* the whole report, as the command prints it */
} gs_report;

typedef struct gs_check_options {
    uint64_t size;
    const char *suppressions; /* the path of a suppression file */
    int32_t strict;           /* 1 reports what is otherwise tolerated, and makes warnings errors */
    int32_t show_headers;     /* 1 reports findings that lie wholly in the toolkit's headers */
    int32_t optimize;         /* 1 does not add -G to modules that are compiled during the check */
    int32_t leaks;            /* 1 reports memory that is allocated during the check, not freed */
} gs_check_options;

/* Starts checking everything that the simulator runs, for every thread: all work on "sim", and your
 * own kernels on "cpu". Work on a GPU is not checked. During a check, a bad access gives a finding
 * instead of an error. Blocks until the simulator is idle. Fails if a check is already running, or
 * if the suppression file cannot be read. */
GS_API gs_status gs_check_begin(const gs_check_options *options);

/* Blocks until the simulator is idle, ends the check, and gives what it found. `*report` is yours
 * to release. Findings do not make the call fail; it fails if no check is running. */
GS_API gs_status gs_check_end(gs_report **report);

/* Frees a report with all of its findings and strings. `report` may be NULL. */
GS_API void gs_report_release(gs_report *report);

#endif
