/* Where a student's files are, and which of them have passed.
 *
 * The record has a line for each pass, with a digest of the student's file and of the text of the
 * puzzle's puzzle.json. Students keep these records. So changing the digest, or any byte of a
 * built-in puzzle.json, makes their solved puzzles count as unsolved. Lessons and hints can change
 * freely. */
#include "cli/puzzle/workspace.h"

#include "cli/build/build.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RECORD_BYTES = 64 << 20 };

const char *puzzle_path_in(gs_arena *arena, const char *folder, const puzzle *p,
                           puzzle_language language) {
    const char *name = gs_format(arena, "%s%s", p->stem, puzzle_suffix(language));
    if (strcmp(folder, ".") == 0)
        return name;
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return gs_format(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
}

static bool has_any(const puzzle_catalog *c, const char *folder, puzzle_language language) {
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++)
        if (access(puzzle_path_in(c->arena, folder, p, language), F_OK) == 0)
            return true;
    return false;
}

puzzle_language puzzle_language_in(const puzzle_catalog *c, const char *folder, bool wants_python) {
    if (wants_python || (has_any(c, folder, PUZZLE_PYTHON) && !has_any(c, folder, PUZZLE_CUDA)))
        return PUZZLE_PYTHON;
    return PUZZLE_CUDA;
}

const char *puzzle_record_line(gs_arena *arena, const puzzle *p, const char *file) {
    gs_digest digest = {0};
    char *text;
    size_t size;
    if (gs_file_read(arena, file, PUZZLE_MAX_BYTES, &text, &size) != GS_OK)
        return "";
    gs_digest_string(&digest, p->description);
    gs_digest_bytes(&digest, text, size);
    return gs_format(arena, "%016" PRIx64 " %s\n", digest.low, p->stem);
}

static const char *record_beside(gs_arena *arena, const char *file) {
    return gs_format(arena, "%.*s" PUZZLE_SOLVED_FILE, (int)(cli_base_name(file) - file), file);
}

bool puzzle_is_solved(gs_arena *arena, const puzzle *p, const char *file) {
    const char *line = puzzle_record_line(arena, p, file);
    const char *path = record_beside(arena, file);
    char *record;
    return *line && gs_file_read(arena, path, MAX_RECORD_BYTES, &record, &(size_t){0}) == GS_OK &&
           strstr(record, line);
}

int puzzle_check_and_record(const puzzle *p, const char *file, puzzle_settings settings) {
    gs_arena arena = {0};
    const char *line = puzzle_record_line(&arena, p, file);
    const char *path = record_beside(&arena, file);
    int status = puzzle_check(p, file, settings);
    bool is_new_pass = status == 0 && access(path, F_OK) == 0 && !puzzle_is_solved(&arena, p, file);
    /* If the file was saved during the check, it may not be the one that passed. */
    if (is_new_pass && strcmp(line, puzzle_record_line(&arena, p, file)) == 0 &&
        gs_file_append(path, line, strlen(line)) != GS_OK) {
        gs_error_set("the puzzle passed, but that could not be recorded: %s", gs_error_cause());
        puzzle_print_error();
    }
    gs_arena_free(&arena);
    return status;
}
