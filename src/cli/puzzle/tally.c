/* From a round's journal to its findings, and to each case's counts. */
#include "cli/puzzle/attempt.h"
#include "report/profile.h"
#include "report/source.h"

#include <inttypes.h>
#include <string.h>

typedef struct tally {
    puzzle_round *round;
    int launches;
    report_profile profiles[PUZZLE_MAX_CASES];
} tally;

/* The profiler writes a launch's counts as it ends, so each goes to a profile of its own. */
static void read_record(void *data, report_record *record) {
    tally *t = data;
    report_record peeked = *record;
    report_record copy = *record;
    const char *type = report_take(&peeked);
    t->launches += strcmp(type, "launches") == 0;
    if (strcmp(type, "finding") == 0 && t->round->first_finding < 0 &&
        t->launches < t->round->count)
        t->round->first_finding = t->launches;
    report_read_record(&t->round->findings, record);
    if (t->launches && t->launches <= t->round->count)
        report_read_counts(&t->profiles[t->launches - 1], &copy);
}

static void count(gs_arena *arena, const report_profiled *kernel, const puzzle_limit *limit,
                  puzzle_spent *spent) {
    const report_line *worst = NULL;
    spent->count = limit->is_maximum ? kernel->run.maxima[limit->index] : 0;
    for (size_t k = 0; !limit->is_maximum && k < kernel->line_count; k++) {
        const report_line *line = kernel->lines[k];
        spent->count += line->counts[limit->index];
        if (line->counts[limit->index] > (worst ? worst->counts[limit->index] : 0))
            worst = line;
    }
    if (worst)
        spent->where = gs_format(arena, "%" PRIu64 " at %s:%" PRIu64, worst->counts[limit->index],
                                 report_short_path(worst->file), worst->line);
}

static void charge(puzzle_attempt *a, puzzle_round *r, int c, const report_profiled *kernel) {
    puzzle_trial *t = &r->trials[c];
    for (int k = 0; k < a->puzzle->limit_count; k++) {
        count(&a->arena, kernel, &a->puzzle->limits[k], &t->spent[k]);
        t->is_over_budget |= !puzzle_keeps(&a->puzzle->limits[k], &t->spent[k]);
    }
}

gs_status puzzle_tally(puzzle_attempt *a, puzzle_round *r, const char *journals) {
    tally t = {r};
    int launched = 0;
    r->first_finding = -1;
    gs_status status = report_journal_read(&r->findings.arena, journals, read_record, &t);
    for (int c = 0; c < r->count; c++) {
        launched += r->trials[c].printed != NULL;
        if (r->trials[c].has_ended && t.profiles[c].kernel_count)
            charge(a, r, c, t.profiles[c].kernels[0]);
        else if (r->trials[c].has_ended && !r->problem)
            r->problem = "The kernel's accesses could not be counted.";
        status = status ? status : gs_arena_status(&t.profiles[c].arena);
        gs_arena_free(&t.profiles[c].arena);
    }
    if (t.launches > launched)
        r->problem = "The file launches kernels of its own, so the puzzle's cannot be counted. In "
                     "Python,\nput those under `if __name__ == \"__main__\":`.";
    return status ? status : report_judge(&r->findings);
}
