/* A student's folder: a file for each puzzle, and a record of those that have passed. */
#ifndef GS_CLI_PUZZLE_WORKSPACE_H
#define GS_CLI_PUZZLE_WORKSPACE_H

#include "cli/puzzle/attempt.h"

/* init.c. It prints what it did, and replaces no file. */
gs_status puzzle_init(const puzzle_catalog *catalog, const char *folder, puzzle_language language);

/* The starter, with the lesson above it. */
gs_status puzzle_starter(gs_arena *arena, const puzzle *p, puzzle_language language,
                         const char **text);

/* workspace.c */
#define PUZZLE_PROGRESS ".solved"
const char *puzzle_path_in(gs_arena *arena, const char *folder, const puzzle *p,
                           puzzle_language language);

/* Python if that is asked for, or if the folder has only such files. */
puzzle_language puzzle_language_in(const puzzle_catalog *catalog, const char *folder,
                                   bool wants_python);

/* Changes whenever the file or the puzzle's terms do; "" if the file cannot be read. */
const char *puzzle_version(gs_arena *arena, const puzzle *p, const char *file);
bool puzzle_is_solved(gs_arena *arena, const puzzle *p, const char *file);

/* As puzzle_check, and notes a pass if the file's folder keeps a record. */
int puzzle_check_and_note(const puzzle *p, const char *file, puzzle_settings settings);

/* watch.c. Returns the exit status. */
int puzzle_watch(const puzzle_catalog *catalog, const char *folder, puzzle_language language,
                 puzzle_settings settings);

#endif
