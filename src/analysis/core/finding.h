/* Making findings.
 *
 * A bug in a kernel usually happens in thousands of threads. So a finding has a key, is described
 * the first time that its key is seen, and is only counted from then on. The usual pattern is:
 *
 *     chk_finding *f = chk_count(self, (chk_finding_key){.kind = "barrier", .first = stack}, 1);
 *     if (!chk_is_new(f))
 *         return;
 *     chk_add_side(f, stack, "%s waits here", chk_name_of_lane(c, w, lane));
 *     chk_publish(f, "what is wrong", "how to fix it");
 */
#ifndef GS_ANALYSIS_CORE_FINDING_H
#define GS_ANALYSIS_CORE_FINDING_H

#include "analysis/core/shadow.h"
#include "report/findings.h"

/* What makes two occurrences the same finding. It is compared as bytes, and has no padding. */
typedef struct chk_finding_key {
    const char *kind;           /* a string literal that is one of report_kinds */
    const void *check;          /* chk_count sets it */
    const void *first, *second; /* such as call stacks, sites or calls; they may be NULL */
    uintptr_t detail;
} chk_finding_key;

typedef struct chk_finding {
    report_finding record;
    chk_checker *checker;
    const chk_language *language; /* for its hint */
    uint64_t number, count;
    unsigned described_cases; /* for a check that adds to the description later */

    /* If this is set, the finding is withdrawn for as long as it says so of `evidence`. */
    bool (*is_withdrawn)(const void *evidence);
    const void *evidence;

    bool is_changed; /* it has been counted since the sink was last told */
    struct chk_finding *next, *next_changed;
} chk_finding;

typedef struct chk_findings {
    gs_dict by_key;
    chk_finding *first, *last;
    chk_finding *first_changed;
    uint64_t made_count;
    chk_finding_key latest_key; /* one bug mostly comes many times in a row */
    chk_finding *latest;
    gs_dict told_kernels; /* by symbol: what the sink has been told of each */
} chk_findings;

/* Adds to the count of the finding that has the key. A new one is an error with no message yet, and
 * must be described and then published. */
chk_finding *chk_count_finding(chk_checker *c, const chk_finding_key *key, uint64_t times);

static inline bool chk_is_new(const chk_finding *f) {
    return !f->record.finding.message;
}

/* Says which kernel the finding is about, which also sets its language. It may be NULL. */
void chk_set_kernel(chk_finding *f, const chk_kernel *kernel);

static inline void chk_make_warning(chk_finding *f) {
    f->record.finding.severity = "warning";
}

/* A finding whose sides all lie in the toolkit's headers is hidden by default. This says that the
 * finding is the user's doing, wherever its sides lie. */
static inline void chk_always_show(chk_finding *f) {
    f->record.is_in_headers = false;
}

/* Adds a *side*: a location that takes part in the bug, such as one of two accesses that race. */
void chk_add_side(chk_finding *f, const ana_call_stack *stack, const char *format, ...)
    GS_PRINTF(3, 4);

/* Adds a location that only helps to explain. It does nothing if `stack` is NULL or has no line. */
void chk_add_note(chk_finding *f, const ana_call_stack *stack, const char *format, ...)
    GS_PRINTF(3, 4);

/* Completes the description, and sends the finding to the sink. The texts must last. */
void chk_publish(chk_finding *f, const char *message, const char *hint);

/* Brings the counts that the sink has up to date. */
void chk_flush_findings(chk_checker *c);

/* Settles all counts, gives the findings to the options' report if there is one, and forgets them.
 */
void chk_hand_over_findings(chk_checker *c);

/* Forgets the findings, so that each counts as new if it comes again. */
void chk_forget_findings(chk_checker *c);

/* Records that the program has a kernel, and perhaps that it had to be refused. `launch` is NULL
 * unless it is being launched. */
void chk_note_kernel(chk_checker *c, const char *symbol, const char *refusal,
                     const sim_launch *launch);

#endif
