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

/* A seed that we pick is below this, so that it is short enough to type again. */
enum { SEED_LIMIT = 1000000 };

/* A launch is stopped after this many warp instructions. Unlike a time limit, that gives the same
 * verdict on a busy machine. */
#define MAX_INSTRUCTIONS "5000000"

/* The simulator's message when it does that. The threads' locations follow. */
#define OUT_OF_INSTRUCTIONS "the work allowed has run out. In"

/* The profiler's maxima cover all launches so far. A bound on one can therefore be judged only if
 * it never falls from one case to the next. */
static gs_status check_bounds_rise(puzzle_attempt *a, const puzzle_case *before,
                                   const puzzle_case *c) {
    const puzzle *p = a->puzzle;
    for (int k = 0; k < p->limit_count; k++)
        if (p->limits[k].is_maximum && c->spent[k].bound < before->spent[k].bound)
            return gs_fail(GS_ERROR_FORMAT,
                           "%s/puzzle.json: with %s: the bound on %s is lower than in the case "
                           "before; put the cases in rising order",
                           p->folder, puzzle_format_sizes(&a->arena, p, c), p->limits[k].counter);
    return GS_OK;
}

static gs_status prepare_round(puzzle_attempt *a, const puzzle_case_list *list, puzzle_round *r) {
    /* Each case of both rounds gets a seed of its own, which no other seed of the attempt shares.
     */
    uint64_t first_seed = a->settings.seed * 2 * PUZZLE_MAX_CASES;
    if (r == &a->bonus)
        first_seed += PUZZLE_MAX_CASES;
    r->count = list->count;
    for (int k = 0; k < r->count; k++) {
        GS_TRY(puzzle_prepare_case(&a->arena, a->puzzle, list->sizes[k], first_seed + (uint64_t)k,
                                   &r->cases[k]));
        if (k)
            GS_TRY(check_bounds_rise(a, &r->cases[k - 1], &r->cases[k]));
    }
    return GS_OK;
}

const puzzle_case *puzzle_case_to_show(const puzzle_round *r) {
    const puzzle_case *c;
    const puzzle_case *end = r->cases + r->count;
    for (c = r->cases; c < end; c++)
        if (c->wrong_array || (c->printed && !c->has_ended))
            return c;
    if (r->findings.judged.findings && r->first_finding >= 0)
        return &r->cases[r->first_finding];
    for (c = r->cases; c < end; c++)
        if (c->is_over_budget)
            return c;
    return r->cases;
}

/* A CUDA C kernel gets only pointers, so the viewer has to be told the shape of each matrix. */
static void list_shapes(puzzle_attempt *a, gs_strings *shapes) {
    for (int k = 0; k < a->main.count; k++) {
        const puzzle_array *arrays = a->main.cases[k].arrays;
        for (const puzzle_array *each = arrays; each < arrays + a->puzzle->argument_count; each++) {
            if (each->argument->rank < 2)
                continue;
            const char *shape =
                puzzle_format_extents(&a->arena, each->shape, each->argument->rank, false);
            gs_strings_add(shapes,
                           gs_format(&a->arena, "%d:%s=%s", k + 1, each->argument->name, shape));
        }
    }
}

/* Writes the page of `gridstride view` for the main round. A failure does not affect the verdict.
 */
static void write_page(puzzle_attempt *a, const char *journals) {
    const puzzle *p = a->puzzle;
    const char *path =
        a->settings.page ? a->settings.page : gs_format(&a->arena, "%s.html", a->file);
    gs_strings shapes = {.arena = &a->arena};
    if (a->language == PUZZLE_CUDA)
        list_shapes(a, &shapes);
    const cli_view_options options = {
        .path = path,
        .title = gs_format(&a->arena, "Puzzle %d: %s", p->number, p->title),
        .shapes = shapes.items,
        .launch = (int)(puzzle_case_to_show(&a->main) - a->main.cases) + 1};
    if (cli_write_view(journals, &a->main.findings, &options) == GS_OK)
        a->page = path;
    else
        a->page_problem = gs_format(&a->arena, "%s", gs_error_cause());
}

static gs_status runner_command(puzzle_attempt *a, const char *folder, gs_strings *words) {
    const char *self;
    const char *library_folder;
    GS_TRY(cli_own_paths(&a->arena, &self, &library_folder));
    if (a->language == PUZZLE_CUDA) {
        gs_strings_extend(words, (const char *[]){self, "puzzle", PUZZLE_RUNNER_ACTION, NULL});
    } else {
        const char *script =
            gs_format(&a->arena, "%s/" CLI_FILES "/hooks/puzzle_runner.py", library_folder);
        gs_strings_extend(words, (const char *[]){"python3", "-B", script, NULL});
    }
    gs_strings_add(words, folder);
    return gs_arena_status(&a->arena);
}

/* If a launch ran out of instructions, rewrites the round's problem in a student's terms. The
 * simulator's message is in the problem for CUDA C, and in what the case printed for Numba. */
static void explain_endless_loop(puzzle_attempt *a, puzzle_round *r) {
    puzzle_case *c = r->cases;
    while (c < r->cases + r->count && c->has_ended)
        c++;
    if (!r->problem || c == r->cases + r->count || !c->printed)
        return;
    const char *said = strstr(c->printed, "gridstride: " OUT_OF_INSTRUCTIONS);
    const char *where = strstr(said ? said : r->problem, OUT_OF_INSTRUCTIONS);
    if (!where)
        return;
    r->problem = gs_format(
        &a->arena,
        "With %s, the kernel had not ended after " MAX_INSTRUCTIONS " instructions.\n"
        "Is there a loop whose condition never turns false? It was stopped in%s",
        puzzle_format_sizes(&a->arena, a->puzzle, c), where + strlen(OUT_OF_INSTRUCTIONS));
    if (said)
        c->printed = gs_substring(&a->arena, c->printed, (size_t)(said - c->printed));
}

/* Sets the round's problem if the runner did not get through every case, or was not checked in
 * full. */
static void find_problem(puzzle_attempt *a, puzzle_round *r, const cli_observed *o) {
    explain_endless_loop(a, r);
    if (o->status == EXIT_TIMEOUT)
        r->problem = gs_format(
            &a->arena, "The solution had not ended after %g s. Use --timeout to give it longer.",
            o->target.timeout);
    else if (!r->problem && o->target.signal)
        r->problem =
            gs_format(&a->arena, "The process that ran the solution was ended by a signal: %s.",
                      strsignal(o->target.signal));
    else if (!r->problem && !r->cases[r->count - 1].has_ended)
        r->problem = gs_format(
            &a->arena, "The process that ran the solution ended early, with status %d.", o->status);
    cli_report_incomplete(o, &r->findings);
    for (const report_reason *reason = r->findings.reasons; reason && !r->problem;
         reason = reason->next)
        if (!reason->is_note)
            r->problem =
                gs_format(&a->arena, "The solution was not checked in full: %s.", reason->message);
}

/* Decides whether the round passes. Any finding fails it, even a warning. */
static gs_status judge(puzzle_attempt *a, puzzle_round *r, const cli_observed *o,
                       const char *folder) {
    GS_TRY(puzzle_read_results(a, r, folder));
    find_problem(a, r, o);
    GS_TRY(puzzle_tally(a, r, o->folder));
    r->passes = !r->problem && report_passes(&r->findings) && !r->findings.judged.findings;
    for (puzzle_case *c = r->cases; c < r->cases + r->count; c++) {
        if (c->has_ended)
            puzzle_compare(a->puzzle, c);
        if (!c->has_ended || c->wrong_array || c->is_over_budget)
            r->passes = false;
    }
    return GS_OK;
}

/* Runs and judges a round, with the plan in `folder`. Afterwards, `o` says if a signal ended the
 * runner. */
static gs_status run_in(puzzle_attempt *a, puzzle_round *r, const char *folder, cli_observed *o) {
    gs_strings words = {.arena = &a->arena};
    bool draws = r == &a->main && !a->settings.has_no_page;
    GS_TRY(puzzle_write_plan(a, r, folder));
    GS_TRY(runner_command(a, folder, &words));
    o->target = cli_empty_target(&a->arena);
    o->target.words = (char **)words.items;
    o->target.device = "sim";
    o->target.seed = "0";      /* the same schedule every time */
    o->target.is_debug = true; /* so that each a[i] in the source is one access */
    o->target.timeout = a->settings.timeout;
    if (!cli_run_observed(o, draws ? "check profile trace" : "check profile"))
        return gs_fail(GS_ERROR_UNAVAILABLE, "%s could not be checked", a->file);
    gs_status status = judge(a, r, o, folder);
    if (status == GS_OK && draws && r->cases[0].printed && !o->target.signal)
        write_page(a, o->folder);
    cli_remove_journals(o);
    return status;
}

static gs_status run_round(puzzle_attempt *a, const puzzle_case_list *cases, puzzle_round *r) {
    char folder[PATH_MAX];
    cli_observed o = {0};
    GS_TRY(prepare_round(a, cases, r));
    GS_TRY(gs_directory_temporary(folder));
    gs_status status = run_in(a, r, folder, &o);
    gs_directory_remove(folder);
    cli_pass_on_signal(&o.target);
    return status;
}

/* Finds the language, and fails early if the file cannot be read or the outputs cannot be written.
 */
static gs_status check_files(puzzle_attempt *a) {
    cli_target own = cli_empty_target(&a->arena);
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

static uint64_t pick_seed(void) {
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, 0) < 0)
        seed = (uint64_t)getpid();
    return seed % SEED_LIMIT;
}

static gs_status check(puzzle_attempt *a) {
    GS_TRY(check_files(a));
    if (!a->settings.has_seed)
        a->settings.seed = pick_seed();
    setenv("GRIDSTRIDE_SIM_WORK", MAX_INSTRUCTIONS, 1);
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
    int status = EXIT_FAILED;
    if (check(&a) != GS_OK)
        puzzle_print_error();
    else if (a.main.passes)
        status = 0;
    gs_arena_free(&a.main.findings.arena);
    gs_arena_free(&a.bonus.findings.arena);
    gs_arena_free(&a.arena);
    return status;
}
