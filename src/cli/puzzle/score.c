/* An attempt's score, as the terminal shows it. */
#include "base/integer.h"
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <string.h>

enum { PRINTED_LINES = 40, PROBLEM_LINES = 60 };

static const char *tinted(puzzle_attempt *a, bool is_good, const char *words) {
    return a->settings.has_colour
               ? gs_format(&a->arena, "\033[1;%dm%s\033[0m", is_good ? 32 : 31, words)
               : words;
}

static void add_plain(gs_text *out, const char *text) {
    puzzle_add_lines(out, text, "", PROBLEM_LINES);
}

const char *puzzle_result(const puzzle_trial *t) {
    return !t->printed ? "not run" : !t->has_ended ? "stopped" : t->wrong ? "wrong" : "right";
}

const puzzle_trial *puzzle_tightest(const puzzle *p, const puzzle_round *r, int limit) {
    const puzzle_trial *found = NULL;
    int64_t least = 0;
    for (const puzzle_trial *t = r->trials; t < r->trials + r->count && t->has_ended; t++) {
        int64_t slack = (int64_t)(t->spent[limit].bound - t->spent[limit].count);
        slack = p->limits[limit].is_least ? -slack : slack;
        if (!found || slack < least) {
            found = t;
            least = slack;
        }
    }
    return found;
}

static void add_cases(puzzle_attempt *a, gs_text *out, const puzzle_round *r) {
    gs_arena *arena = &a->arena;
    int64_t width = 0;
    for (const puzzle_trial *t = r->trials; t < r->trials + r->count; t++)
        width = gs_larger(width, (int64_t)strlen(puzzle_spell_sizes(arena, a->puzzle, t)));
    gs_text_format(out, "\n  %-*s  %-7s %-8s Answer\n", (int)width, "Case", "Blocks", "Threads");
    for (const puzzle_trial *t = r->trials; t < r->trials + r->count; t++) {
        gs_text_format(
            out, "  %-*s  %-7s %-8s %s", (int)width, puzzle_spell_sizes(arena, a->puzzle, t),
            puzzle_spell_extents(arena, t->grid, 3, true),
            puzzle_spell_extents(arena, t->block, 3, true),
            t->printed ? tinted(a, t->has_ended && !t->wrong, puzzle_result(t)) : puzzle_result(t));
        if (t->wrong)
            gs_text_format(out, " in %" PRId64 " of %" PRId64 " cell%s of %s", t->wrong->wrong,
                           t->wrong->judged, t->wrong->judged > 1 ? "s" : "",
                           t->wrong->argument->name);
        gs_text_add(out, "\n");
    }
}

static void add_budget(puzzle_attempt *a, gs_text *out, const puzzle_round *r) {
    const puzzle *p = a->puzzle;
    for (int k = 0; k < p->limit_count && r->trials->has_ended; k++) {
        const puzzle_limit *limit = &p->limits[k];
        const puzzle_trial *t = puzzle_tightest(p, r, k);
        const puzzle_spent *spent = &t->spent[k];
        bool is_kept = puzzle_keeps(limit, spent);
        if (!k)
            gs_text_format(out, "\n  %-26s %7s  Allowed\n", "Budget", "Yours");
        gs_text_format(out, "  %-26s %7" PRIu64 "  %-13s %s", puzzle_limit_name(&a->arena, limit),
                       spent->count,
                       gs_format(&a->arena, "at %s %" PRIu64, limit->is_least ? "least" : "most",
                                 spent->bound),
                       tinted(a, is_kept,
                              is_kept           ? "kept"
                              : limit->is_least ? "too few"
                                                : "too many"));
        if (!is_kept)
            gs_text_format(out, ", with %s", puzzle_spell_sizes(&a->arena, p, t));
        gs_text_add(out, "\n");
        if (!is_kept && !limit->is_least && spent->where)
            puzzle_add_lines(out, spent->where, "    of which ", 1);
    }
}

static void add_printed(gs_text *out, const char *when, const char *printed) {
    if (!printed || !*printed)
        return;
    gs_text_format(out, "\nPrinted %s:\n", when);
    puzzle_add_lines(out, printed, "  | ", PRINTED_LINES);
}

/* The report as `check` gives it, without its closing lines. */
static void add_findings(puzzle_attempt *a, gs_text *out, puzzle_round *r) {
    r->findings.has_colour = a->settings.has_colour;
    const char *text = report_text(&r->findings);
    const char *end = text;
    for (const char *gap = text; (gap = strstr(gap, "\n\n")); gap++)
        end = gap + 1;
    gs_text_format(out, "%s%.*s", end > text ? "\n" : "", (int)(end - text), text);
    for (const report_kernel *k = r->findings.kernels; k; k = k->next)
        if (k->refusal)
            add_plain(out, gs_format(&a->arena, "\nThe simulator cannot run %s: %s", k->name,
                                     k->refusal));
}

static void add_round(puzzle_attempt *a, gs_text *out, puzzle_round *r) {
    const puzzle_trial *shown = puzzle_telling_trial(r);
    gs_arena *arena = &a->arena;
    add_printed(out, "while loading", r->loading);
    for (const puzzle_trial *t = r->trials; t < r->trials + r->count; t++)
        add_printed(out, gs_format(arena, "with %s", puzzle_spell_sizes(arena, a->puzzle, t)),
                    t->printed);
    if (r->trials->printed)
        add_cases(a, out, r);
    add_budget(a, out, r);
    if (shown->has_ended && (shown->wrong || r == &a->main)) {
        gs_text_format(out, "\nWith %s%s%s\n\n", puzzle_spell_sizes(arena, a->puzzle, shown),
                       shown->wrong ? ", " : ":",
                       shown->wrong ? puzzle_first_wrong(arena, shown->wrong) : "");
        puzzle_add_picture(out, a->puzzle, shown, a->settings.has_colour);
    }
    add_findings(a, out, r);
    if (r->problem)
        add_plain(out, gs_format(arena, "\n%s", r->problem));
}

static const char *reasons(gs_arena *arena, const puzzle_round *r) {
    gs_strings all = {arena};
    gs_text out = {arena};
    bool is_wrong = false;
    bool is_over = false;
    for (const puzzle_trial *t = r->trials; t < r->trials + r->count; t++) {
        is_wrong |= t->wrong != NULL;
        is_over |= t->is_over_budget;
    }
    if (r->problem)
        gs_strings_add(&all, r->trials->printed ? "it was stopped" : "it could not be run");
    if (is_wrong)
        gs_strings_add(&all, "wrong answer");
    for (const gs_finding *f = r->findings.judged.findings; f; f = f->next)
        if (!gs_strings_has(&all, f->kind))
            gs_strings_add(&all, f->kind);
    if (is_over)
        gs_strings_add(&all, "outside the budget");
    for (size_t k = 0; k < all.count; k++)
        gs_text_format(&out, "%s%s", k ? ", " : "", all.items[k]);
    return all.count ? gs_text_string(&out) : "it could not be checked to the end";
}

static void add_verdict(puzzle_attempt *a, gs_text *out) {
    gs_arena *arena = &a->arena;
    gs_text_add(out, "\n");
    if (a->page || a->page_problem)
        add_plain(out, a->page ? gs_format(arena, "See it run, step by step: %s", a->page)
                               : gs_format(arena, "There is no page: %s", a->page_problem));
    if (!a->main.passes)
        gs_text_format(out, "%s %s.\n", tinted(a, false, "Not yet:"), reasons(arena, &a->main));
    else if (!a->bonus.count || a->bonus.passes)
        gs_text_format(out, "%s\n",
                       tinted(a, true, a->bonus.count ? "Solved, with the bonus." : "Solved."));
    else
        gs_text_format(out, "%s The bonus is still open: %s.\n", tinted(a, true, "Solved."),
                       reasons(arena, &a->bonus));
}

const char *puzzle_score(puzzle_attempt *a) {
    gs_text out = {&a->arena};
    add_plain(&out, gs_format(&a->arena, "Puzzle %d: %s (%s, seed %" PRIu64 ")", a->puzzle->number,
                              a->puzzle->title, a->file, a->settings.seed));
    add_round(a, &out, &a->main);
    if (a->bonus.count) {
        gs_text_add(&out, "\nBonus, past the puzzle's sizes:\n");
        add_round(a, &out, &a->bonus);
    }
    add_verdict(a, &out);
    return gs_text_string(&out);
}
