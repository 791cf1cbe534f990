/* Whether a check has passed, and why not. The exit status, the text, the JSON and the SARIF all
 * take their answer from here, so they cannot disagree. */
#ifndef GS_REPORT_VERDICT_H
#define GS_REPORT_VERDICT_H

#include "report/findings.h"

/* Reasons that the text gives among its lines on the kernels. */
#define REPORT_NO_KERNEL "no kernel ran on the simulator, so none was checked"
#define REPORT_OUT_OF_MEMORY "the checks ran out of memory, and stopped early"
#define REPORT_REFUSED "could not check %s: %s"

/* Something about the run as a whole, such as a process that crashed. */
typedef struct report_reason {
    const char *code; /* for programs, such as "crashed" */
    const char *message;
    bool is_note; /* it is worth knowing, and does not fail the check */
    struct report_reason *next;
} report_reason;

/* The first keeps the check from passing, and the second does not. */
void report_add_gap(report *r, const char *code, const char *format, ...) GS_PRINTF(3, 4);
void report_add_note(report *r, const char *code, const char *format, ...) GS_PRINTF(3, 4);

/* Whether report_add_gap has been called. */
bool report_has_gaps(const report *r);

/* Whether kernels ran, and nothing went unchecked. There may still be errors. */
bool report_is_whole(const report *r);

/* Whether the run is whole, and has no error. */
bool report_passes(const report *r);

/* The program's if that is not 0; else 0 for a pass and 1 otherwise. */
int report_exit_status(const report *r);

/* All that keeps the check from passing, and the notes. */
const report_reason *report_all_reasons(report *r);

#endif
