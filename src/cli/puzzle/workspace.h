/* A student's folder: a file for each puzzle, and a record of those that have passed. */
#ifndef GS_CLI_PUZZLE_WORKSPACE_H
#define GS_CLI_PUZZLE_WORKSPACE_H

#include "cli/puzzle/attempt.h"

/* ---- starter.c */

/* Writes a starting file for each puzzle into the folder, and prints what it did. It never replaces
 * a file. */
gs_status puzzle_init(const puzzle_catalog *catalog, const char *folder, puzzle_language language);

/* Whether the file still has just the starter's code. The lesson in the comment above it may
 * differ, since an earlier release may have written the file. */
bool puzzle_is_untouched(gs_arena *arena, const puzzle *p, puzzle_language language,
                         const char *file);

/* ---- workspace.c */

/* The record of the files that have passed, in a student's folder. */
#define PUZZLE_SOLVED_FILE ".solved"

/* Returns the path of the student's file for this puzzle in the folder. */
const char *puzzle_path_in(gs_arena *arena, const char *folder, const puzzle *p,
                           puzzle_language language);

/* Returns Python if that is asked for, or if the folder has only Python puzzles, and otherwise
 * CUDA. */
puzzle_language puzzle_language_in(const puzzle_catalog *catalog, const char *folder,
                                   bool wants_python);

/* Returns the line that the record gets when the file passes, or "" if the file cannot be read. The
 * line starts with a digest in hexadecimal, which changes whenever the file or puzzle.json does. */
const char *puzzle_record_line(gs_arena *arena, const puzzle *p, const char *file);
enum { PUZZLE_DIGEST_DIGITS = 16 };

/* Whether the file, as it is now, has passed before. */
bool puzzle_is_solved(gs_arena *arena, const puzzle *p, const char *file);

/* Like puzzle_check, and it also records a pass if the file's folder has a record. */
int puzzle_check_and_record(const puzzle *p, const char *file, puzzle_settings settings);

/* ---- watch.c */

/* Checks the folder's files as they are saved, until all have passed. Returns the exit status. */
int puzzle_watch(const puzzle_catalog *catalog, const char *folder, puzzle_language language,
                 puzzle_settings settings);

#endif
