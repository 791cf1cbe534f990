/* Where a student's files are, and which of them have passed. */
#include "cli/puzzle/workspace.h"

#include "cli/build/build.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PROGRESS_BYTES = 64 << 20 };

const char *puzzle_path_in(gs_arena *arena, const char *folder, const puzzle *p,
                           puzzle_language language) {
    const char *name = gs_format(arena, "%s%s", p->stem, puzzle_suffix(language));
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return strcmp(folder, ".") ? gs_format(arena, "%s%s%s", folder, has_slash ? "" : "/", name)
                               : name;
}

static bool has_any(const puzzle_catalog *c, const char *folder, puzzle_language language) {
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++)
        if (access(puzzle_path_in(c->arena, folder, p, language), F_OK) == 0)
            return true;
    return false;
}

puzzle_language puzzle_language_in(const puzzle_catalog *c, const char *folder, bool wants_python) {
    return wants_python || (has_any(c, folder, PUZZLE_PYTHON) && !has_any(c, folder, PUZZLE_CUDA))
               ? PUZZLE_PYTHON
               : PUZZLE_CUDA;
}

const char *puzzle_version(gs_arena *arena, const puzzle *p, const char *file) {
    gs_digest digest = {0};
    char *text;
    size_t size;
    if (gs_file_read(arena, file, PUZZLE_MAX_BYTES, &text, &size) != GS_OK)
        return "";
    gs_digest_string(&digest, p->description);
    gs_digest_bytes(&digest, text, size);
    return gs_format(arena, "%016" PRIx64 " %s\n", digest.low, p->stem);
}

static const char *progress_beside(gs_arena *arena, const char *file) {
    return gs_format(arena, "%.*s" PUZZLE_PROGRESS, (int)(cli_base_name(file) - file), file);
}

bool puzzle_is_solved(gs_arena *arena, const puzzle *p, const char *file) {
    const char *version = puzzle_version(arena, p, file);
    char *progress;
    return *version &&
           gs_file_read(arena, progress_beside(arena, file), MAX_PROGRESS_BYTES, &progress,
                        &(size_t){0}) == GS_OK &&
           strstr(progress, version);
}

int puzzle_check_and_note(const puzzle *p, const char *file, puzzle_settings settings) {
    gs_arena arena = {0};
    const char *version = puzzle_version(&arena, p, file);
    const char *path = progress_beside(&arena, file);
    int status = puzzle_check(p, file, settings);
    /* A file that was saved meanwhile may not be the one that passed. */
    bool is_news = !status && !access(path, F_OK) && !puzzle_is_solved(&arena, p, file) &&
                   strcmp(version, puzzle_version(&arena, p, file)) == 0;
    FILE *progress = is_news ? fopen(path, "ae") : NULL;
    if (progress)
        fputs(version, progress);
    if (is_news && (!progress || fclose(progress) != 0)) {
        gs_error_set("cannot note in %s that it passed", path);
        puzzle_complain();
    }
    gs_arena_free(&arena);
    return status;
}
