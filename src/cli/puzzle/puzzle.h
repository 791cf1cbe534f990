/* A puzzle, as its folder describes it. docs/writing-puzzles.md defines the format.
 *
 * A puzzle names some sizes, such as the length of an array. Formulas over those sizes give the
 * kernel's arguments, its launch shape, the right answers and a budget. A case is one choice of
 * sizes, and a solution must pass every case. attempt.h describes how a solution is judged. */
#ifndef GS_CLI_PUZZLE_PUZZLE_H
#define GS_CLI_PUZZLE_PUZZLE_H

#include "cli/puzzle/formula.h"

enum {
    PUZZLE_MAX_SIZES = 8,
    PUZZLE_MAX_ARGUMENTS = 12,
    PUZZLE_MAX_CASES = 16,
    PUZZLE_MAX_LIMITS = 16,
    PUZZLE_MAX_CELLS = 1 << 14, /* in one array */
    PUZZLE_MAX_BYTES = 1 << 20  /* in any of a puzzle's files, and in a student's */
};

typedef enum puzzle_language { PUZZLE_CUDA, PUZZLE_PYTHON } puzzle_language;

typedef struct puzzle_size {
    const char *name;
    int64_t least, most;
} puzzle_size;

/* An argument of the kernel: an array, or a number if its rank is 0. */
typedef struct puzzle_argument {
    const char *name;
    bool is_int; /* otherwise it is float */
    int rank;
    const formula *shape[FORMULA_MAX_RANK];

    /* What each cell starts as. If this is NULL, an array starts poisoned, and a number is the size
     * of the same name. */
    const formula *value;
    const formula *expect; /* what each cell must become, or NULL for an input */

    /* NULL, or a condition on the cells. Only the values for which it holds are then expected, at
     * the front of the array and in any order. */
    const formula *keep;
} puzzle_argument;

/* One item of the budget: a bound on one of the profiler's counters. */
typedef struct puzzle_limit {
    const char *counter;
    bool is_maximum; /* the counter is a maximum, such as max_global_reads_per_thread, not a sum */
    int index;       /* among the profiler's sums, or among its maxima */
    bool is_lower_bound;
    const formula *bound;
    const char *text; /* the bound as it was written */
} puzzle_limit;

typedef struct puzzle_case_list {
    int count;
    int64_t sizes[PUZZLE_MAX_CASES][PUZZLE_MAX_SIZES];
} puzzle_case_list;

typedef struct puzzle {
    /* From the folder's name. */
    int number;
    const char *folder;
    const char *stem; /* such as "01-map" */
    const char *name; /* such as "map" */

    /* From puzzle.json, once puzzle_load has read it. */
    const char *title, *summary, *kernel;
    int size_count, argument_count, limit_count;
    puzzle_size sizes[PUZZLE_MAX_SIZES];
    puzzle_argument arguments[PUZZLE_MAX_ARGUMENTS];
    const formula *grid[3], *block[3]; /* NULL stands for 1 */
    const char *grid_text, *block_text;
    puzzle_limit limits[PUZZLE_MAX_LIMITS];
    puzzle_case_list cases, bonus;
    double tolerance;
    const char *description; /* the whole text of puzzle.json */
} puzzle;

typedef struct puzzle_catalog {
    gs_arena *arena;
    const char *built_in; /* the folder of the puzzles that come with Gridstride */
    puzzle *puzzles;      /* in the order of their numbers */
    size_t count;
} puzzle_catalog;

/* ---- catalog.c */

/* Lists the built-in puzzles, and those in the folder `own`, which may be NULL. One of those
 * replaces a built-in puzzle of the same number. None is loaded yet. */
gs_status puzzle_catalog_open(puzzle_catalog *catalog, const char *own);

/* Finds a puzzle by its number, its name or its stem. */
gs_status puzzle_find(const puzzle_catalog *catalog, const char *word, puzzle **found);

/* Returns ".cu" or ".py". */
const char *puzzle_suffix(puzzle_language language);

/* Reads one of the files in the puzzle's folder. */
gs_status puzzle_read_file(gs_arena *arena, const puzzle *p, const char *name, const char **text);

/* Whether the puzzle has a starter in that language. */
bool puzzle_has_language(gs_arena *arena, const puzzle *p, puzzle_language language);

/* ---- load.c */

/* Reads and checks puzzle.json, unless that has been done. */
gs_status puzzle_load(gs_arena *arena, puzzle *p);

/* Declares the names of a cell's indices: i, j and k, as far as the rank goes. */
gs_status puzzle_declare_indices(formula_scope *scope, int rank);

/* ---- lesson.c */

/* Appends the puzzle's title, lesson and rules, with the margin at the start of each line. */
gs_status puzzle_lesson(gs_text *out, const puzzle *p, puzzle_language language,
                        const char *margin);

/* Appends a hint. Hints count from 1. */
gs_status puzzle_hint(gs_text *out, const puzzle *p, puzzle_language language, long number);

/* Returns the first line of the kernel that the puzzle launches. */
const char *puzzle_signature(gs_arena *arena, const puzzle *p, puzzle_language language);

/* Returns the name of a limit's counter in words, such as "global reads per thread". */
const char *puzzle_limit_name(gs_arena *arena, const puzzle_limit *limit);

/* ---- prose.c */

enum { PUZZLE_ALL_LINES = INT32_MAX };

/* Appends up to `most` lines of the text, each after the margin. Control characters, which a
 * terminal would act on, are replaced, and very long lines are cut. */
void puzzle_add_lines(gs_text *out, const char *text, const char *margin, int most);

/* Like puzzle_add_lines, but it first picks the language's side of each {{CUDA|Python}}, and wraps
 * the paragraphs. Indented lines are kept as they are. */
void puzzle_add_prose(gs_text *out, const char *text, puzzle_language language, const char *margin);

/* Prints text through puzzle_add_lines, and flushes it. */
void puzzle_print(gs_arena *arena, const char *text);

/* Prints the latest error through puzzle_add_lines, and returns EXIT_FAILED. */
int puzzle_print_error(void);

#endif
