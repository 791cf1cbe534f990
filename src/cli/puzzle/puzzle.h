/* A puzzle, as its folder describes it. docs/puzzles.md defines the format. */
#ifndef GS_CLI_PUZZLE_PUZZLE_H
#define GS_CLI_PUZZLE_PUZZLE_H

#include "cli/puzzle/formula.h"

enum {
    PUZZLE_MAX_SIZES = 8,
    PUZZLE_MAX_ARGUMENTS = 12,
    PUZZLE_MAX_CASES = 16,
    PUZZLE_MAX_LIMITS = 16,
    PUZZLE_MAX_CELLS = 1 << 14,
    PUZZLE_MAX_BYTES = 1 << 20 /* of any of its files, and of a student's */
};

typedef enum puzzle_language { PUZZLE_CUDA, PUZZLE_PYTHON } puzzle_language;

typedef struct puzzle_size {
    const char *name;
    int64_t least, most;
} puzzle_size;

/* An array, or a number if its rank is 0. */
typedef struct puzzle_argument {
    const char *name;
    bool is_int;
    int rank;
    const formula *shape[FORMULA_MAX_RANK];
    const formula *value;  /* NULL for poison, and for a number that is one of the sizes */
    const formula *expect; /* NULL for an input */
    const formula *keep;   /* which cells are wanted, at the front and in any order; or NULL */
} puzzle_argument;

/* A bound on one of the profiler's counters. */
typedef struct puzzle_limit {
    const char *counter, *text;
    int index; /* among the counters, or among the maxima */
    bool is_maximum, is_least;
    const formula *bound;
} puzzle_limit;

typedef struct puzzle_cases {
    int count;
    int64_t sizes[PUZZLE_MAX_CASES][PUZZLE_MAX_SIZES];
} puzzle_cases;

typedef struct puzzle {
    int number;
    const char *folder, *stem, *name; /* the last two are like "01-map" and "map" */

    const char *title, *summary, *kernel;
    int size_count, argument_count, limit_count;
    puzzle_size sizes[PUZZLE_MAX_SIZES];
    puzzle_argument arguments[PUZZLE_MAX_ARGUMENTS];
    const formula *grid[3], *block[3]; /* NULL for 1 */
    const char *grid_text, *block_text;
    puzzle_limit limits[PUZZLE_MAX_LIMITS];
    puzzle_cases cases, bonus;
    double tolerance;
    const char *description; /* the text of puzzle.json, once that is loaded */
} puzzle;

typedef struct puzzle_catalog {
    gs_arena *arena;
    const char *built_in; /* the folder */
    puzzle *puzzles;      /* by number */
    size_t count;
} puzzle_catalog;

/* catalog.c. The puzzles in `own`, which may be NULL, replace ours of the same number. */
gs_status puzzle_catalog_open(puzzle_catalog *catalog, const char *own);

/* By number or name. It is not loaded yet. */
gs_status puzzle_find(const puzzle_catalog *catalog, const char *word, puzzle **found);

const char *puzzle_suffix(puzzle_language language);
gs_status puzzle_read_file(gs_arena *arena, const puzzle *p, const char *name, const char **text);

/* Whether it has a starter in that language. */
bool puzzle_speaks(gs_arena *arena, const puzzle *p, puzzle_language language);

/* load.c. The second gives the names of a cell's indices. */
gs_status puzzle_load(gs_arena *arena, puzzle *p);
gs_status puzzle_declare_indices(formula_scope *scope, int rank);

/* lesson.c. Each line of the lesson starts with the margin. Hints count from 1. */
gs_status puzzle_lesson(gs_text *out, const puzzle *p, puzzle_language language,
                        const char *margin);
gs_status puzzle_hint(gs_text *out, const puzzle *p, puzzle_language language, long number);
const char *puzzle_signature(gs_arena *arena, const puzzle *p, puzzle_language language);
const char *puzzle_limit_name(gs_arena *arena, const puzzle_limit *limit);

/* prose.c. The first fills paragraphs, and picks one side of each {{CUDA|Python}}. */
void puzzle_add_prose(gs_text *out, const char *text, puzzle_language language, const char *margin);

/* Adds up to `most` lines, each after the margin, with nothing that a terminal would act on. */
void puzzle_add_lines(gs_text *out, const char *text, const char *margin, int most);

/* Prints the latest error, and returns the exit status. */
int puzzle_complain(void);

#endif
