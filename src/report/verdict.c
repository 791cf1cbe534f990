#include "report/verdict.h"

#include <inttypes.h>

static report_reason *make_reason(report *r, report_reason reason) {
    report_reason *made = gs_arena_alloc(&r->arena, sizeof *made);
    if (made)
        *made = reason;
    return made;
}

static void add_last(report *r, report_reason reason) {
    report_reason **link = &r->reasons;
    while (*link)
        link = &(*link)->next;
    *link = make_reason(r, reason);
}

void report_add_gap(report *r, const char *code, const char *format, ...) {
    va_list list;
    va_start(list, format);
    add_last(r, (report_reason){.code = code, .message = gs_vformat(&r->arena, format, list)});
    va_end(list);
}

void report_add_note(report *r, const char *code, const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *message = gs_vformat(&r->arena, format, list);
    va_end(list);
    add_last(r, (report_reason){.code = code, .message = message, .is_note = true});
}

bool report_has_gaps(const report *r) {
    for (const report_reason *reason = r->reasons; reason; reason = reason->next)
        if (!reason->is_note)
            return true;
    return r->arena.failed; /* a gap may have been dropped */
}

bool report_is_whole(const report *r) {
    const gs_report *j = &r->judged;
    return j->kernels_checked && !j->kernels_refused && !r->is_incomplete && !report_has_gaps(r);
}

bool report_passes(const report *r) {
    return !r->judged.errors && report_is_whole(r);
}

int report_exit_status(const report *r) {
    return r->program_status ? r->program_status : !report_passes(r);
}

static report_reason *put_first(report *r, report_reason *rest, const char *code,
                                const char *message) {
    return make_reason(r, (report_reason){.code = code, .message = message, .next = rest});
}

const report_reason *report_all_reasons(report *r) {
    const gs_report *j = &r->judged;
    report_reason *all = r->reasons;
    if (r->is_incomplete)
        all = put_first(r, all, "out-of-memory", REPORT_OUT_OF_MEMORY);
    if (!j->kernels_checked)
        all = put_first(r, all, "no-kernel", REPORT_NO_KERNEL);
    for (const report_kernel *k = r->kernels; k; k = k->next)
        if (k->refusal)
            all = put_first(r, all, "kernel-refused",
                            gs_format(&r->arena, REPORT_REFUSED, k->name, k->refusal));
    if (j->errors)
        all = put_first(r, all, "errors",
                        gs_format(&r->arena, "the checks found %" PRIu64 " error%s", j->errors,
                                  j->errors == 1 ? "" : "s"));
    return all;
}
