/* Findings as a compiler would print them. */
#include "report/findings.h"
#include "report/source.h"
#include "report/verdict.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_KERNELS = 6 };

static void add_coloured(const report *r, gs_text *out, const char *colour, const char *string) {
    if (r->has_colour)
        gs_text_format(out, "\033[%sm", colour);
    report_add_plain(out, string);
    gs_text_add(out, r->has_colour ? "\033[0m" : "");
}

static const char *spell(gs_arena *arena, const gs_location *l) {
    const char *path = report_short_path(l->file);
    return l->line ? gs_format(arena, "%s:%d: ", path, l->line) : gs_format(arena, "%s: ", path);
}

/* Two sides on one line share its text. */
static void add_location(const report *r, gs_text *out, const gs_location *l) {
    const gs_location *next = l->next;
    gs_text_add(out, "  ");
    add_coloured(r, out, "36", spell(out->arena, l));
    report_add_plain(out, l->message);
    if (*l->text && !(next && next->line == l->line && strcmp(next->file, l->file) == 0)) {
        gs_text_format(out, "\n  %5d | ", l->line);
        report_add_plain(out, l->text + strspn(l->text, " \t"));
    }
    gs_text_add(out, "\n");
}

static void add_finding(const report *r, gs_text *out, const gs_finding *f) {
    gs_arena *arena = out->arena;
    add_coloured(r, out, "1", f->locations ? spell(arena, f->locations) : "gridstride: ");
    add_coloured(r, out, *f->severity == 'e' ? "1;31" : "1;35", f->severity);
    add_coloured(r, out, "1", gs_format(arena, ": %s", f->message));
    gs_text_format(out, " [%s]\n", f->kind);
    for (const gs_location *l = f->locations; l; l = l->next)
        add_location(r, out, l);
    if (*f->kernel || f->count > 1) {
        report_add_plain(
            out, gs_format(arena, "  seen %s%s%s",
                           f->count > 1 ? gs_format(arena, "%" PRIu64 " times", f->count) : "once",
                           *f->kernel ? ", in kernel " : "", f->kernel));
        gs_text_add(out, "\n");
    }
    if (*f->hint) {
        add_coloured(r, out, "32", "  help: ");
        report_add_plain(out, f->hint);
        gs_text_add(out, "\n");
    }
    gs_text_add(out, "\n");
}

static void add_line(gs_text *out, const char *line) {
    gs_text_add(out, "gridstride: ");
    report_add_plain(out, line);
    gs_text_add(out, "\n");
}

static void add_kernels(const report *r, gs_text *out) {
    gs_text idle = {out->arena};
    int listed = 0;
    for (const report_kernel *k = r->kernels; k; k = k->next) {
        if (k->refusal)
            add_line(out, gs_format(out->arena, REPORT_REFUSED, k->name, k->refusal));
        else if (!k->was_launched && !k->is_librarys && listed++ < LISTED_KERNELS)
            gs_text_format(&idle, "%s%s", listed > 1 ? ", " : "", k->name);
    }
    if (listed)
        add_line(out, gs_format(out->arena, "never launched: %s%s", gs_text_string(&idle),
                                listed > LISTED_KERNELS ? ", ..." : ""));
    if (!r->judged.kernels_checked)
        add_line(out, REPORT_NO_KERNEL);
}

static const char *counted(gs_arena *arena, uint64_t count, const char *noun) {
    return gs_format(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *report_reasons_text(report *r) {
    gs_text out = {&r->arena};
    for (const report_reason *each = r->reasons; each; each = each->next)
        add_line(&out, gs_format(&r->arena, "%s%s", each->is_note ? "note: " : "", each->message));
    return gs_text_string(&out);
}

const char *report_text(report *r) {
    const gs_report *j = &r->judged;
    gs_arena *arena = &r->arena;
    gs_text out = {arena};
    for (const gs_finding *f = j->findings; f; f = f->next)
        add_finding(r, &out, f);
    for (const report_suppression *rule = r->suppressions; rule; rule = rule->next)
        if (!rule->was_used)
            add_line(&out, gs_format(arena, "%s: this suppression matched nothing", rule->where));
    add_kernels(r, &out);
    if (r->is_incomplete)
        add_line(&out, REPORT_OUT_OF_MEMORY);
    gs_text_add(&out, report_reasons_text(r));
    gs_text_format(&out, "gridstride: %s, %s", counted(arena, j->errors, "error"),
                   counted(arena, j->warnings, "warning"));
    if (j->suppressed)
        gs_text_format(&out, ", %" PRIu64 " suppressed", j->suppressed);
    if (j->hidden)
        gs_text_format(&out, ", %" PRIu64 " hidden in the toolkit's headers", j->hidden);
    gs_text_format(&out, "; %s checked, %" PRIu64 " refused, %" PRIu64 " never launched",
                   counted(arena, j->kernels_checked, "kernel"), j->kernels_refused,
                   r->never_launched);
    gs_text_add(&out, report_has_gaps(r) ? "; the run did not pass\n" : "\n");
    return gs_text_string(&out);
}
