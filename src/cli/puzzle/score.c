/* An attempt's score, as the terminal shows it. For each round it has what was printed, a table of
 * the cases, the budget, a picture of one case, the findings, and any problem. The verdict comes
 * last. */
#include "base/integer.h"
#include "base/string.h"
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <string.h>

enum { PRINTED_LINES = 40, PROBLEM_LINES = 60 };

static const char *coloured(puzzle_attempt *a, bool is_good, const char *words) {
    enum { RED = 31, GREEN = 32 };
    if (!a->settings.has_colour)
        return words;
    return gs_format(&a->arena, "\033[1;%dm%s\033[0m", is_good ? GREEN : RED, words);
}

static void add_plain(gs_text *out, const char *text) {
    puzzle_add_lines(out, text, "", PROBLEM_LINES);
}

const char *puzzle_case_result(const puzzle_case *c) {
    if (!c->printed)
        return "not run";
    if (!c->has_ended)
        return "stopped";
    return c->wrong_array ? "wrong" : "right";
}

const puzzle_case *puzzle_tightest_case(const puzzle *p, const puzzle_round *r, int limit) {
    const puzzle_case *found = NULL;
    int64_t least = 0;
    for (const puzzle_case *c = r->cases; c < r->cases + r->count && c->has_ended; c++) {
        int64_t slack = (int64_t)(c->spent[limit].bound - c->spent[limit].count);
        if (p->limits[limit].is_lower_bound)
            slack = -slack;
        if (!found || slack < least) {
            found = c;
            least = slack;
        }
    }
    return found;
}

static void add_cases(puzzle_attempt *a, gs_text *out, const puzzle_round *r) {
    gs_arena *arena = &a->arena;
    int64_t width = 0;
    for (const puzzle_case *c = r->cases; c < r->cases + r->count; c++)
        width = gs_larger(width, (int64_t)strlen(puzzle_format_sizes(arena, a->puzzle, c)));
    gs_text_format(out, "\n  %-*s  %-7s %-8s Answer\n", (int)width, "Case", "Blocks", "Threads");
    for (const puzzle_case *c = r->cases; c < r->cases + r->count; c++) {
        const puzzle_array *wrong = c->wrong_array;
        const char *result = puzzle_case_result(c);
        if (c->printed)
            result = coloured(a, c->has_ended && !wrong, result);
        gs_text_format(out, "  %-*s  %-7s %-8s %s", (int)width,
                       puzzle_format_sizes(arena, a->puzzle, c),
                       puzzle_format_extents(arena, c->grid, 3, true),
                       puzzle_format_extents(arena, c->block, 3, true), result);
        if (wrong)
            gs_text_format(out, " in %" PRId64 " of %" PRId64 " cell%s of %s", wrong->wrong_count,
                           wrong->judged_count, gs_plural(wrong->judged_count),
                           wrong->argument->name);
        gs_text_add(out, "\n");
    }
}

/* Adds the budget's row for one limit, in the case that was tightest for it. */
static void add_limit(puzzle_attempt *a, gs_text *out, const puzzle_round *r, int index) {
    gs_arena *arena = &a->arena;
    const puzzle_limit *limit = &a->puzzle->limits[index];
    const puzzle_case *c = puzzle_tightest_case(a->puzzle, r, index);
    const puzzle_spent *spent = &c->spent[index];
    const char *allowed =
        gs_format(arena, "at %s %" PRIu64, limit->is_lower_bound ? "least" : "most", spent->bound);
    gs_text_format(out, "  %-26s %7" PRIu64 "  %-13s ", puzzle_limit_name(arena, limit),
                   spent->count, allowed);
    if (puzzle_is_within(limit, spent)) {
        gs_text_format(out, "%s\n", coloured(a, true, "ok"));
        return;
    }
    gs_text_format(out, "%s, with %s\n",
                   coloured(a, false, limit->is_lower_bound ? "too few" : "too many"),
                   puzzle_format_sizes(arena, a->puzzle, c));
    if (!limit->is_lower_bound && spent->where)
        puzzle_add_lines(out, spent->where, "    ", 1);
}

static void add_budget(puzzle_attempt *a, gs_text *out, const puzzle_round *r) {
    if (!a->puzzle->limit_count || !r->cases[0].has_ended)
        return;
    gs_text_format(out, "\n  %-26s %7s  Allowed\n", "Budget", "Yours");
    for (int k = 0; k < a->puzzle->limit_count; k++)
        add_limit(a, out, r, k);
}

static void add_printed(gs_text *out, const char *when, const char *printed) {
    if (!printed || !*printed)
        return;
    gs_text_format(out, "\nPrinted %s:\n", when);
    puzzle_add_lines(out, printed, "  | ", PRINTED_LINES);
}

/* Adds the findings as `gridstride check` prints them, without its summary after the last blank
 * line. */
static void add_findings(puzzle_attempt *a, gs_text *out, puzzle_round *r) {
    r->findings.has_colour = a->settings.has_colour;
    const char *text = report_text(&r->findings);
    const char *end = text;
    for (const char *blank = strstr(text, "\n\n"); blank; blank = strstr(blank + 1, "\n\n"))
        end = blank + 1;
    gs_text_format(out, "%s%.*s", end > text ? "\n" : "", (int)(end - text), text);
    for (const report_kernel *k = r->findings.kernels; k; k = k->next)
        if (k->refusal)
            add_plain(out, gs_format(&a->arena, "\nThe simulator cannot run %s: %s", k->name,
                                     k->refusal));
}

static void add_round(puzzle_attempt *a, gs_text *out, puzzle_round *r) {
    const puzzle_case *shown = puzzle_case_to_show(r);
    gs_arena *arena = &a->arena;
    add_printed(out, "while loading", r->loading);
    for (const puzzle_case *c = r->cases; c < r->cases + r->count; c++)
        add_printed(out, gs_format(arena, "with %s", puzzle_format_sizes(arena, a->puzzle, c)),
                    c->printed);
    if (r->cases[0].printed)
        add_cases(a, out, r);
    add_budget(a, out, r);
    if (shown->has_ended && (shown->wrong_array || r == &a->main)) {
        const char *sizes = puzzle_format_sizes(arena, a->puzzle, shown);
        if (shown->wrong_array)
            gs_text_format(out, "\nWith %s, %s\n\n", sizes,
                           puzzle_describe_first_wrong(arena, shown->wrong_array));
        else
            gs_text_format(out, "\nWith %s:\n\n", sizes);
        puzzle_add_picture(out, a->puzzle, shown, a->settings.has_colour);
    }
    add_findings(a, out, r);
    if (r->problem)
        add_plain(out, gs_format(arena, "\n%s", r->problem));
}

/* Returns a short list of why the round did not pass, such as "wrong answer, race". */
static const char *list_reasons(gs_arena *arena, const puzzle_round *r) {
    gs_strings all = {.arena = arena};
    gs_text out = {.arena = arena};
    bool is_wrong = false;
    bool is_over = false;
    for (const puzzle_case *c = r->cases; c < r->cases + r->count; c++) {
        is_wrong = is_wrong || c->wrong_array;
        is_over = is_over || c->is_over_budget;
    }
    if (r->problem)
        gs_strings_add(&all, r->cases[0].printed ? "it was stopped" : "it could not be run");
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
    if (a->page)
        add_plain(out, gs_format(arena, "To see it run step by step, open %s", a->page));
    else if (a->page_problem)
        add_plain(out, gs_format(arena, "The page that shows the run was not written: %s",
                                 a->page_problem));
    if (!a->main.passes)
        gs_text_format(out, "%s %s.\n", coloured(a, false, "Not yet:"),
                       list_reasons(arena, &a->main));
    else if (!a->bonus.count || a->bonus.passes)
        gs_text_format(out, "%s\n",
                       coloured(a, true, a->bonus.count ? "Solved, with the bonus." : "Solved."));
    else
        gs_text_format(out, "%s The bonus does not pass yet: %s.\n", coloured(a, true, "Solved."),
                       list_reasons(arena, &a->bonus));
}

const char *puzzle_score(puzzle_attempt *a) {
    gs_text out = {.arena = &a->arena};
    add_plain(&out, gs_format(&a->arena, "Puzzle %d: %s (%s, seed %" PRIu64 ")", a->puzzle->number,
                              a->puzzle->title, a->file, a->settings.seed));
    add_round(a, &out, &a->main);
    if (a->bonus.count) {
        gs_text_add(&out,
                    "\nBonus cases, whose sizes are beyond those that the puzzle requires:\n");
        add_round(a, &out, &a->bonus);
    }
    add_verdict(a, &out);
    return gs_text_string(&out);
}
