/* Findings as data: gathered as they were seen, and then judged for a reader. */
#ifndef GS_REPORT_FINDINGS_H
#define GS_REPORT_FINDINGS_H

#include "base/dict.h"
#include "report/journal.h"

#include <gridstride/check.h>

typedef struct report_finding {
    gs_finding finding; /* one with a count of 0 was withdrawn */
    bool is_in_headers;
    uint32_t rank; /* of findings that are joined, the one of highest rank describes them all */
    struct report_finding *next_seen;
} report_finding;

typedef struct report_kernel {
    const char *name, *refusal;
    bool was_launched;
    bool is_librarys; /* nobody is expected to launch all of those */
    struct report_kernel *next;
} report_kernel;

/* KIND PATTERN, from a file of suppressions. */
typedef struct report_rule {
    const char *kind, *pattern, *where;
    gs_strings whole_paths; /* patterns from the root, if it is a path that says where it starts */
    bool was_used;
    struct report_rule *next;
} report_rule;

/* Starts as report_start leaves it, and may not move. */
typedef struct report {
    gs_report judged;
    gs_arena arena;
    bool is_strict, shows_headers, has_colour;
    bool is_incomplete; /* the checks ran out of memory */
    report_rule *rules;
    report_finding *seen, **last_seen;
    report_kernel *kernels, **last_kernel;
    gs_dict by_number, by_symbol;
    uint64_t never_launched;
    struct report_reason *reasons; /* see verdict.h */
    const char *subject;           /* the first file of what was checked, or its command */
    int program_status;            /* as a shell would give it */
} report;

extern const char *const report_kinds[]; /* up to a NULL */

/* findings.c. The first function writes a finding to the journal, replacing any of that number. */
void report_journal_finding(uint64_t number, const report_finding *f);
void report_start(report *r);
void report_read_record(void *r, report_record *record);

/* These copy what they are given. */
void report_add_finding(report *r, const report_finding *f);
void report_add_kernel(report *r, const char *symbol, report_kernel kernel);

/* suppress.c */
gs_status report_read_rules(report *r, const char *path);
bool report_is_suppressed(report *r, const gs_finding *f);

/* judge.c: fills `judged`. It leaves out, joins, sorts and counts. */
gs_status report_judge(report *r);

/* text.c: the whole report, and only its lines on the run as a whole. */
const char *report_text(report *r);
const char *report_reasons_text(report *r);

#endif
