/* An attempt is one check of a student's file against a puzzle.
 *
 * This process is the judge. It makes random inputs and works out the answers (case.c), and hands
 * the inputs to a second process, the runner (plan.c). The runner compiles the file and launches
 * the kernel once for each case, under the checker and the profiler (runner.c, or
 * hooks/puzzle_runner.py). The judge then compares the outputs, reads the findings and counts
 * (tally.c), and prints a score.
 *
 * All that is one round. If it passes and the puzzle has bonus cases, they get a second round. */
#ifndef GS_CLI_PUZZLE_ATTEMPT_H
#define GS_CLI_PUZZLE_ATTEMPT_H

#include "base/file.h"
#include "cli/puzzle/puzzle.h"
#include "report/findings.h"

/* An argument in one case. A number is an array of one cell. */
typedef struct puzzle_array {
    const puzzle_argument *argument;
    int64_t shape[FORMULA_MAX_RANK], count;
    uint32_t *before;      /* each cell's bits before the launch */
    const uint32_t *after; /* and after it; NULL until the case has run */
    double *expected;
    int64_t judged_count; /* only this many cells, from the first, are compared */
    bool *is_wrong;
    int64_t wrong_count;
    int64_t first_wrong; /* the index of a cell */
} puzzle_array;

/* How much of one limit a case has spent. */
typedef struct puzzle_spent {
    uint64_t count, bound;
    const char *where; /* says which source line has the largest share, or is NULL */
} puzzle_spent;

/* One launch of the kernel. */
typedef struct puzzle_case {
    const int64_t *sizes;
    int64_t grid[3], block[3];
    puzzle_array arrays[PUZZLE_MAX_ARGUMENTS];
    puzzle_spent spent[PUZZLE_MAX_LIMITS];
    const char *printed; /* what the kernel printed; NULL if it was never launched */
    bool has_ended, is_over_budget;
    const puzzle_array *wrong_array; /* the first that has a wrong cell, or NULL */
} puzzle_case;

/* The cases that one runner launches. It has pointers into itself, so it must not be copied. */
typedef struct puzzle_round {
    int count;
    puzzle_case cases[PUZZLE_MAX_CASES];
    report findings;
    const char *problem; /* why not every case ended, or NULL */
    const char *loading; /* what was printed before the first case */
    int first_finding;   /* the index of the first case that had a finding, or -1 */
    bool passes;
} puzzle_round;

/* The command line's options for a check. */
typedef struct puzzle_settings {
    bool has_seed, has_no_page, has_colour;
    uint64_t seed;
    double timeout;
    const char *page; /* its path, or NULL to put it beside the student's file */
    const char *json; /* its path, or NULL for none */
} puzzle_settings;

typedef struct puzzle_attempt {
    gs_arena arena;
    const puzzle *puzzle;
    const char *file;
    puzzle_language language;
    puzzle_settings settings;
    puzzle_round main;
    puzzle_round bonus;       /* it has no cases unless the main round passes */
    const char *page;         /* its path, once it is written */
    const char *page_problem; /* why it could not be written, or NULL */
} puzzle_attempt;

/* ---- attempt.c */

/* Checks the file, prints its score, and returns the exit status. It changes this process's
 * environment. */
int puzzle_check(const puzzle *p, const char *file, puzzle_settings settings);

/* Returns the case that best shows what went wrong, or the first if nothing did. */
const puzzle_case *puzzle_case_to_show(const puzzle_round *r);

/* ---- case.c */

/* Works out a case's launch shape, budget, inputs and answers for these sizes. */
gs_status puzzle_prepare_case(gs_arena *arena, const puzzle *p, const int64_t *sizes, uint64_t seed,
                              puzzle_case *c);

/* Marks the wrong cells of a case that has ended. An input's cell is wrong if it has changed. */
void puzzle_compare(const puzzle *p, puzzle_case *c);

/* Returns the value that these bits have in a cell of the array. */
double puzzle_cell(const puzzle_array *a, uint32_t bits);

/* Whether a cell with these bits was never written. */
bool puzzle_is_poison(const puzzle_array *a, uint32_t bits);

/* Whether the count is on the right side of its bound. */
bool puzzle_is_within(const puzzle_limit *limit, const puzzle_spent *spent);

/* Returns the case's sizes, as in "size 8, taps 3". */
const char *puzzle_format_sizes(gs_arena *arena, const puzzle *p, const puzzle_case *c);

/* Returns extents, as in "3x3". For a launch, those at the end that are 1 are left out. */
const char *puzzle_format_extents(gs_arena *arena, const int64_t *extents, int rank,
                                  bool is_launch);

/* ---- plan.c */

/* The hidden action of `gridstride puzzle` that makes it a runner. */
#define PUZZLE_RUNNER_ACTION "run-plan"

/* Writes what a runner needs into the folder. */
gs_status puzzle_write_plan(puzzle_attempt *a, const puzzle_round *r, const char *folder);

/* Reads what the runner has left in the folder. */
gs_status puzzle_read_results(puzzle_attempt *a, puzzle_round *r, const char *folder);

/* ---- runner.c */

/* Runs the plan in the folder on a file of CUDA C, and returns the exit status. */
int puzzle_run_plan(const char *folder);

/* ---- tally.c */

/* Reads a round's findings, and what each case spent, from the folder of journals. */
gs_status puzzle_tally(puzzle_attempt *a, puzzle_round *r, const char *journals);

/* ---- score.c */

/* Returns the score as text for the terminal. */
const char *puzzle_score(puzzle_attempt *a);

/* Returns "right", "wrong", "stopped" or "not run". */
const char *puzzle_case_result(const puzzle_case *c);

/* Returns the case that came closest to the limit with that index, or went furthest past it. */
const puzzle_case *puzzle_tightest_case(const puzzle *p, const puzzle_round *r, int limit);

/* ---- picture.c */

/* Returns a sentence about the array's first wrong cell. */
const char *puzzle_describe_first_wrong(gs_arena *arena, const puzzle_array *a);

/* Appends a table of the case's inputs and outputs. */
void puzzle_add_picture(gs_text *out, const puzzle *p, const puzzle_case *c, bool has_colour);

/* ---- score_json.c */

/* Writes the score as JSON. */
gs_status puzzle_write_json(puzzle_attempt *a, const char *path);

#endif
