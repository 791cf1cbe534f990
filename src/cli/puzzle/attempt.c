/* Running a student's file under the checker and the profiler, and judging it. */
#include "cli/puzzle/attempt.h"

#include "base/command.h"
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/observed.h"
#include "cli/view.h"
#include "report/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { SEEDS = 1000000 };

/* Warp instructions for one launch. Unlike a time, it is the same on a busy machine. */
#define MOST_WORK "5000000"
#define OUT_OF_WORK "the work allowed has run out. In"

/* The profiler's maxima are of all launches so far, so only a bound that never falls can be held.
 */
static gs_status set_round(puzzle_attempt *a, const puzzle_cases *cases, puzzle_round *r) {
    const puzzle *p = a->puzzle;
    uint64_t seed = a->settings.seed * 2 * PUZZLE_MAX_CASES + (r == &a->bonus) * PUZZLE_MAX_CASES;
    for (r->count = 0; r->count < cases->count; r->count++) {
        puzzle_trial *t = &r->trials[r->count];
        GS_TRY(puzzle_set_trial(&a->arena, p, cases->sizes[r->count], seed++, t));
        for (int k = 0; r->count && k < p->limit_count; k++)
            if (p->limits[k].is_maximum && t->spent[k].bound < t[-1].spent[k].bound)
                return gs_fail(GS_ERROR_FORMAT,
                               "%s/puzzle.json: with %s: %s is lower than in the case before; "
                               "put the cases in rising order",
                               p->folder, puzzle_spell_sizes(&a->arena, p, t),
                               p->limits[k].counter);
    }
    return GS_OK;
}

const puzzle_trial *puzzle_telling_trial(const puzzle_round *r) {
    const puzzle_trial *t;
    const puzzle_trial *end = r->trials + r->count;
    for (t = r->trials; t < end; t++)
        if (t->wrong || (t->printed && !t->has_ended))
            return t;
    if (r->findings.judged.findings && r->first_finding >= 0)
        return &r->trials[r->first_finding];
    for (t = r->trials; t < end; t++)
        if (t->is_over_budget)
            return t;
    return r->trials;
}

static void write_page(puzzle_attempt *a, const char *journals) {
    const puzzle *p = a->puzzle;
    gs_strings shapes = {&a->arena};
    const char *path =
        a->settings.page ? a->settings.page : gs_format(&a->arena, "%s.html", a->file);
    for (int c = 0; c < a->main.count; c++) {
        const puzzle_array *arrays = a->main.trials[c].arrays;
        for (const puzzle_array *each = arrays; each < arrays + p->argument_count; each++)
            if (each->argument->rank > 1 && a->language == PUZZLE_CUDA) /* Numba knows them */
                gs_strings_add(&shapes,
                               gs_format(&a->arena, "%d:%s=%s", c + 1, each->argument->name,
                                         puzzle_spell_extents(&a->arena, each->shape,
                                                              each->argument->rank, false)));
    }
    cli_view_options options = {path, gs_format(&a->arena, "Puzzle %d: %s", p->number, p->title),
                                shapes.items,
                                (int)(puzzle_telling_trial(&a->main) - a->main.trials) + 1};
    if (cli_write_view(journals, &a->main.findings, &options) == GS_OK)
        a->page = path;
    else
        a->page_problem = gs_format(&a->arena, "%s", gs_error_cause());
}

static gs_status runner_command(puzzle_attempt *a, const char *folder, gs_strings *words) {
    const char *self, *beside;
    GS_TRY(cli_own_paths(&a->arena, &self, &beside));
    if (a->language == PUZZLE_CUDA)
        gs_strings_extend(words, (const char *[]){self, "puzzle", PUZZLE_RUNNER_ACTION, NULL});
    else
        gs_strings_extend(
            words,
            (const char *[]){
                "python3", "-B",
                gs_format(&a->arena, "%s/" CLI_FILES "/hooks/puzzle_runner.py", beside), NULL});
    gs_strings_add(words, folder);
    return gs_arena_status(&a->arena);
}

/* The simulator says where the threads were: in the library's error, or for Numba, by printing. */
static void explain_endless(puzzle_attempt *a, puzzle_round *r) {
    puzzle_trial *t = r->trials;
    while (t < r->trials + r->count && t->has_ended)
        t++;
    if (!r->problem || t == r->trials + r->count || !t->printed)
        return;
    const char *said = strstr(t->printed, "gridstride: " OUT_OF_WORK);
    const char *where = strstr(said ? said : r->problem, OUT_OF_WORK);
    if (!where)
        return;
    r->problem =
        gs_format(&a->arena,
                  "With %s, the kernel had not ended after " MOST_WORK " steps. Is there a "
                  "loop\nwhose condition never turns false? This is where it was, in%s",
                  puzzle_spell_sizes(&a->arena, a->puzzle, t), where + strlen(OUT_OF_WORK));
    if (said)
        t->printed = gs_substring(&a->arena, t->printed, (size_t)(said - t->printed));
}

static gs_status judge(puzzle_attempt *a, puzzle_round *r, const cli_observed *o,
                       const char *folder) {
    GS_TRY(puzzle_read_results(a, r, folder));
    explain_endless(a, r);
    if (o->status == EXIT_TIMEOUT)
        r->problem = gs_format(&a->arena, "It had not ended after %g s. --timeout gives it longer.",
                               o->target.timeout);
    else if (!r->problem && o->target.signal)
        r->problem = gs_format(&a->arena, "The process that ran it ended early, by a signal: %s.",
                               strsignal(o->target.signal));
    else if (!r->problem && !r->trials[r->count - 1].has_ended)
        r->problem =
            gs_format(&a->arena, "The process that ran it ended early, with status %d.", o->status);
    cli_report_incomplete(o, &r->findings);
    for (const report_reason *gap = r->findings.reasons; gap && !r->problem; gap = gap->next)
        if (!gap->is_note)
            r->problem = gs_format(&a->arena, "It was not checked in full: %s.", gap->message);
    GS_TRY(puzzle_tally(a, r, o->folder));
    r->passes = !r->problem && report_passes(&r->findings) && !r->findings.judged.findings;
    for (puzzle_trial *t = r->trials; t < r->trials + r->count; t++) {
        if (t->has_ended)
            puzzle_compare(a->puzzle, t);
        r->passes &= t->has_ended && !t->wrong && !t->is_over_budget;
    }
    return GS_OK;
}

/* `o` then tells of any signal. */
static gs_status run_in(puzzle_attempt *a, puzzle_round *r, const char *folder, cli_observed *o) {
    gs_strings words = {&a->arena};
    bool draws = r == &a->main && !a->settings.has_no_page;
    GS_TRY(puzzle_write_plan(a, r, folder));
    GS_TRY(runner_command(a, folder, &words));
    o->target =
        (cli_target){{&a->arena}, {&a->arena},      (char **)words.items,          .device = "sim",
                     .seed = "0", .is_debug = true, .timeout = a->settings.timeout};
    if (!cli_run_observed(o, draws ? "check profile trace" : "check profile"))
        return gs_fail(GS_ERROR_UNAVAILABLE, "%s could not be checked", a->file);
    gs_status status = judge(a, r, o, folder);
    if (status == GS_OK && draws && r->trials->printed && !o->target.signal)
        write_page(a, o->folder);
    cli_remove_journals(o);
    return status;
}

static gs_status run_round(puzzle_attempt *a, const puzzle_cases *cases, puzzle_round *r) {
    char folder[PATH_MAX];
    cli_observed o = {0};
    GS_TRY(set_round(a, cases, r));
    GS_TRY(gs_directory_temporary(folder));
    gs_status status = run_in(a, r, folder, &o);
    gs_directory_remove(folder);
    cli_pass_on_signal(&o.target);
    return status;
}

static gs_status check_files(puzzle_attempt *a) {
    cli_target own = {{&a->arena}};
    const char *suffix = cli_suffix(a->file);
    a->language = strcmp(suffix, ".py") == 0 ? PUZZLE_PYTHON : PUZZLE_CUDA;
    if (strcmp(suffix, puzzle_suffix(a->language)) != 0)
        return gs_fail(GS_ERROR_INVALID, "%s is neither CUDA C (.cu) nor Python (.py)", a->file);
    GS_TRY(gs_file_read(&a->arena, a->file, PUZZLE_MAX_BYTES, &(char *){NULL}, &(size_t){0}));
    if (a->language == PUZZLE_PYTHON && !gs_command_find("python3", NULL, (char[PATH_MAX]){0}))
        return gs_fail(GS_ERROR_UNAVAILABLE, "%s needs Numba, and there is no python3 on the PATH",
                       a->file);
    gs_strings_add(&own.files, a->file);
    GS_TRY(cli_check_output(&own, a->settings.json));
    return cli_check_output(&own, a->settings.page);
}

static gs_status check(puzzle_attempt *a) {
    GS_TRY(check_files(a));
    if (!a->settings.has_seed && getrandom(&a->settings.seed, sizeof a->settings.seed, 0) < 0)
        a->settings.seed = (uint64_t)getpid();
    if (!a->settings.has_seed) /* short enough to type again */
        a->settings.seed %= SEEDS;
    setenv("GRIDSTRIDE_SIM_WORK", MOST_WORK, 1);
    GS_TRY(run_round(a, &a->puzzle->cases, &a->main));
    if (a->main.passes && a->puzzle->bonus.count)
        GS_TRY(run_round(a, &a->puzzle->bonus, &a->bonus));
    fputs(puzzle_score(a), stdout);
    GS_TRY(gs_arena_status(&a->arena));
    return a->settings.json ? puzzle_write_json(a, a->settings.json) : GS_OK;
}

int puzzle_check(const puzzle *p, const char *file, puzzle_settings settings) {
    puzzle_attempt a = {.puzzle = p, .file = file, .settings = settings};
    report_start(&a.main.findings);
    report_start(&a.bonus.findings);
    int status = check(&a) != GS_OK ? puzzle_complain() : a.main.passes ? 0 : EXIT_FAILED;
    gs_arena_free(&a.main.findings.arena);
    gs_arena_free(&a.bonus.findings.arena);
    gs_arena_free(&a.arena);
    return status;
}
