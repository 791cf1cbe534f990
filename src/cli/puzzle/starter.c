/* The files that a student starts from, which `gridstride puzzle init` writes. Each has the
 * puzzle's lesson as a comment, and then the code of its starter.cu or starter.py. */
#include "base/string.h"
#include "cli/puzzle/workspace.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *comment_mark(puzzle_language language) {
    return language == PUZZLE_PYTHON ? "#" : "//";
}

static gs_status read_starter(gs_arena *arena, const puzzle *p, puzzle_language language,
                              const char **code) {
    return puzzle_read_file(arena, p, gs_format(arena, "starter%s", puzzle_suffix(language)), code);
}

static gs_status starting_text(gs_arena *arena, const puzzle *p, puzzle_language language,
                               const char **text) {
    gs_text out = {.arena = arena};
    const char *margin = gs_format(arena, "%s ", comment_mark(language));
    const char *code;
    GS_TRY(read_starter(arena, p, language, &code));
    GS_TRY(puzzle_lesson(&out, p, language, margin));
    puzzle_add_lines(&out,
                     gs_format(arena, "\nFor a hint, run: gridstride puzzle hint %d", p->number),
                     margin, PUZZLE_ALL_LINES);
    gs_text_format(&out, "\n%s", code);
    *text = gs_text_string(&out);
    return gs_arena_status(arena);
}

bool puzzle_is_untouched(gs_arena *arena, const puzzle *p, puzzle_language language,
                         const char *file) {
    const char *code;
    char *text;
    if (read_starter(arena, p, language, &code) != GS_OK ||
        gs_file_read(arena, file, PUZZLE_MAX_BYTES, &text, &(size_t){0}) != GS_OK)
        return false;
    const char *rest = text;
    while (gs_starts_with(rest, comment_mark(language)))
        rest = gs_next_line(rest);
    return *rest == '\n' && strcmp(rest + 1, code) == 0;
}

/* Makes a folder and its parents. Unlike gs_directory_make, it leaves their permissions to the
 * umask. */
static gs_status make_folder(gs_arena *arena, const char *path) {
    for (size_t end = 1; end <= strlen(path); end++) {
        const char *prefix = gs_substring(arena, path, end);
        if ((path[end] == '/' || !path[end]) && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return gs_fail(GS_ERROR_IO, "cannot create %s: %s", prefix, strerror(errno));
    }
    return GS_OK;
}

/* Writes a new file, and adds one to `*made`. If something has that name already, it does nothing.
 */
static gs_status create(const char *path, const char *text, int *made) {
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return GS_OK;
    if (!file)
        return gs_fail(GS_ERROR_IO, "cannot create %s: %s", path, strerror(errno));
    bool is_written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && is_written) {
        ++*made;
        return GS_OK;
    }
    gs_error_set("cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return GS_ERROR_IO;
}

/* Adds .clangd and its header, with which an editor understands CUDA without a toolkit. */
static gs_status add_editor_files(const puzzle_catalog *c, const char *folder) {
    static const char *const names[] = {"clangd", "clangd-cuda.h"};
    for (size_t k = 0; k < GS_LENGTH(names); k++) {
        char *text;
        GS_TRY(gs_file_read(c->arena, gs_format(c->arena, "%s/editor/%s", c->built_in, names[k]),
                            PUZZLE_MAX_BYTES, &text, &(size_t){0}));
        GS_TRY(create(gs_format(c->arena, "%s/.%s", folder, names[k]), text, &(int){0}));
    }
    return GS_OK;
}

static void print_summary(const puzzle_catalog *c, const char *folder, puzzle_language language,
                          int made, int kept) {
    gs_text summary = {.arena = c->arena};
    gs_text_format(&summary, "Wrote %d puzzle%s in %s", made, gs_plural(made), folder);
    if (kept)
        gs_text_format(&summary, ", and kept the %d that %s already there", kept,
                       kept == 1 ? "was" : "were");
    gs_text_format(&summary, ".\nTo begin, run: gridstride puzzle watch %s", folder);
    if (puzzle_language_in(c, folder, false) != language)
        gs_text_add(&summary, " --python");
    puzzle_print(c->arena, gs_text_string(&summary));
}

gs_status puzzle_init(const puzzle_catalog *c, const char *folder, puzzle_language language) {
    gs_strings paths = {.arena = c->arena};
    gs_strings texts = {.arena = c->arena};
    int made = 0;
    /* Every text is made first, so that a faulty puzzle leaves nothing half done. */
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++) {
        const char *text;
        if (!puzzle_has_language(c->arena, p, language))
            continue;
        GS_TRY(starting_text(c->arena, p, language, &text));
        gs_strings_add(&paths, puzzle_path_in(c->arena, folder, p, language));
        gs_strings_add(&texts, text);
    }
    GS_TRY(gs_arena_status(c->arena));
    GS_TRY(make_folder(c->arena, folder));
    for (size_t k = 0; k < paths.count; k++)
        GS_TRY(create(paths.items[k], texts.items[k], &made));
    GS_TRY(create(gs_format(c->arena, "%s/" PUZZLE_SOLVED_FILE, folder), "", &(int){0}));
    if (language == PUZZLE_CUDA)
        GS_TRY(add_editor_files(c, folder));
    print_summary(c, folder, language, made, (int)paths.count - made);
    return GS_OK;
}
