/* A student's file, tried on a puzzle's cases. */
#ifndef GS_CLI_PUZZLE_ATTEMPT_H
#define GS_CLI_PUZZLE_ATTEMPT_H

#include "base/file.h"
#include "cli/puzzle/puzzle.h"
#include "report/findings.h"

/* An argument in one case. A number is an array of one cell. */
typedef struct puzzle_array {
    const puzzle_argument *argument;
    int64_t shape[FORMULA_MAX_RANK], count;
    uint32_t *before;
    const uint32_t *after; /* NULL until the case has run */
    double *expected;
    int64_t judged; /* how many cells, from the first */
    bool *is_wrong;
    int64_t wrong, first_wrong;
} puzzle_array;

/* What a limit's counter came to. */
typedef struct puzzle_spent {
    uint64_t count, bound;
    const char *where; /* the line with the most, or NULL */
} puzzle_spent;

typedef struct puzzle_trial {
    const int64_t *sizes;
    int64_t grid[3], block[3];
    puzzle_array arrays[PUZZLE_MAX_ARGUMENTS];
    puzzle_spent spent[PUZZLE_MAX_LIMITS];
    const char *printed; /* NULL until it is launched */
    bool has_ended, is_over_budget;
    const puzzle_array *wrong; /* the first with a wrong cell, or NULL */
} puzzle_trial;

/* The cases, or the bonus cases: one process runs them. It may not move. */
typedef struct puzzle_round {
    int count;
    puzzle_trial trials[PUZZLE_MAX_CASES];
    report findings;
    const char *problem; /* why not every case ended, or NULL */
    const char *loading; /* what was printed before the first case */
    int first_finding;   /* the case in which one was first met, or -1 */
    bool passes;
} puzzle_round;

typedef struct puzzle_settings {
    bool has_seed, has_no_page, has_colour;
    uint64_t seed;
    double timeout;
    const char *page; /* NULL for the usual place */
    const char *json;
} puzzle_settings;

typedef struct puzzle_attempt {
    gs_arena arena;
    const puzzle *puzzle;
    const char *file;
    puzzle_language language;
    puzzle_settings settings;
    puzzle_round main, bonus; /* the second has no case unless the first passes */
    const char *page;         /* once it is written */
    const char *page_problem; /* why it could not be, or NULL */
} puzzle_attempt;

/* trial.c. The first makes the inputs and works out the answers. */
gs_status puzzle_set_trial(gs_arena *arena, const puzzle *p, const int64_t *sizes, uint64_t seed,
                           puzzle_trial *t);
void puzzle_compare(const puzzle *p, puzzle_trial *t);
double puzzle_cell(const puzzle_array *a, uint32_t bits);
bool puzzle_is_poison(const puzzle_array *a, uint32_t bits);
bool puzzle_keeps(const puzzle_limit *limit, const puzzle_spent *spent);

/* Like "size 8, taps 3". */
const char *puzzle_spell_sizes(gs_arena *arena, const puzzle *p, const puzzle_trial *t);

/* Like "3x3", without the last extents that are 1 if `is_launch`. */
const char *puzzle_spell_extents(gs_arena *arena, const int64_t *extents, int rank, bool is_launch);

/* plan.c: the files that a runner, in CUDA C or in Python, is given and leaves. */
#define PUZZLE_RUNNER_ACTION "run-plan"
gs_status puzzle_write_plan(puzzle_attempt *a, const puzzle_round *r, const char *folder);
gs_status puzzle_read_results(puzzle_attempt *a, puzzle_round *r, const char *folder);

/* runner.c: the process that runs CUDA C. Returns the exit status. */
int puzzle_run_plan(const char *folder);

/* tally.c: reads a round's findings and counts. */
gs_status puzzle_tally(puzzle_attempt *a, puzzle_round *r, const char *journals);

/* attempt.c. The first checks the file, prints its score, and returns the exit status. It changes
 * this process's environment. The second gives the case that is most worth a look. */
int puzzle_check(const puzzle *p, const char *file, puzzle_settings settings);
const puzzle_trial *puzzle_telling_trial(const puzzle_round *r);

/* score.c. The last gives the case that came closest to a limit or went furthest past it. */
const char *puzzle_score(puzzle_attempt *a);
const char *puzzle_result(const puzzle_trial *t);
const puzzle_trial *puzzle_tightest(const puzzle *p, const puzzle_round *r, int limit);

/* picture.c */
const char *puzzle_first_wrong(gs_arena *arena, const puzzle_array *a);
void puzzle_add_picture(gs_text *out, const puzzle *p, const puzzle_trial *t, bool has_colour);

/* score_json.c */
gs_status puzzle_write_json(puzzle_attempt *a, const char *path);

#endif
