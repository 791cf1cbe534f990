/* `gridstride puzzle init`. */
#include "cli/puzzle/workspace.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

gs_status puzzle_starter(gs_arena *arena, const puzzle *p, puzzle_language language,
                         const char **text) {
    gs_text out = {arena};
    const char *margin = language == PUZZLE_PYTHON ? "# " : "// ";
    const char *starter;
    GS_TRY(puzzle_read_file(arena, p, gs_format(arena, "starter%s", puzzle_suffix(language)),
                            &starter));
    GS_TRY(puzzle_lesson(&out, p, language, margin));
    puzzle_add_lines(&out, gs_format(arena, "\nStuck? gridstride puzzle hint %d", p->number),
                     margin, INT32_MAX);
    gs_text_format(&out, "\n%s", starter);
    *text = gs_text_string(&out);
    return gs_arena_status(arena);
}

/* Unlike our private folders, these are as the umask has them. */
static gs_status make_folder(gs_arena *arena, const char *path) {
    for (size_t end = 1; end <= strlen(path); end++) {
        const char *prefix = gs_substring(arena, path, end);
        if (strchr("/", path[end]) && mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return gs_fail(GS_ERROR_IO, "cannot create %s: %s", prefix, strerror(errno));
    }
    return GS_OK;
}

/* Adds one to `made` unless something has that name already. */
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

gs_status puzzle_init(const puzzle_catalog *c, const char *folder, puzzle_language language) {
    gs_strings paths = {c->arena};
    gs_strings texts = {c->arena};
    gs_text out = {c->arena};
    int made = 0;
    for (const puzzle *p = c->puzzles; p < c->puzzles + c->count; p++) {
        const char *text;
        if (!puzzle_speaks(c->arena, p, language))
            continue;
        GS_TRY(puzzle_starter(c->arena, p, language, &text));
        gs_strings_add(&paths, puzzle_path_in(c->arena, folder, p, language));
        gs_strings_add(&texts, text);
    }
    GS_TRY(gs_arena_status(c->arena));
    GS_TRY(make_folder(c->arena, folder));
    for (size_t k = 0; k < paths.count; k++)
        GS_TRY(create(paths.items[k], texts.items[k], &made));
    GS_TRY(create(gs_format(c->arena, "%s/" PUZZLE_PROGRESS, folder), "", &(int){0}));
    GS_TRY(language == PUZZLE_CUDA ? add_editor_files(c, folder) : GS_OK);
    size_t kept = paths.count - (size_t)made;
    puzzle_add_lines(
        &out,
        gs_format(c->arena, "Wrote %d puzzle%s in %s%s.\nTo begin: gridstride puzzle watch %s%s",
                  made, made == 1 ? "" : "s", folder,
                  kept ? gs_format(c->arena, ", and left alone the %zu that it had", kept) : "",
                  folder, puzzle_language_in(c, folder, false) != language ? " --python" : ""),
        "", INT32_MAX);
    fputs(gs_text_string(&out), stdout);
    return GS_OK;
}
