/* Following the #include lines of the user's code, and rewriting a compiler's log in terms of that
 * code. Includes are found by scanning tokens; no preprocessor runs. */
#include "jit/source.h"

#include "base/file.h"
#include "base/integer.h"
#include "base/string.h"
#include "base/token.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_QUOTED_LINE_BYTES = 300 };

const char *gs_embedded_text(const char *name) {
    const gs_file *file = gs_embedded;
    while (strcmp(file->name, name) != 0)
        file++;
    return file->text;
}

void gs_source_init(gs_source *source, gs_arena *arena, const char *const *directories) {
    *source = (gs_source){.directories = {.arena = arena}};
    for (; directories && *directories; directories++)
        gs_strings_add(&source->directories, gs_format(arena, "%s", *directories));
    gs_strings_add(&source->directories, ".");
}

/* Returns the real path of `name` in the directory, or NULL if no regular file is there. */
static const char *find_file(gs_arena *arena, const char *directory, const char *name) {
    char path[PATH_MAX];
    struct stat info;
    const char *joined = name[0] == '/' ? name : gs_format(arena, "%s/%s", directory, name);
    bool found = realpath(joined, path) && stat(path, &info) == 0 && S_ISREG(info.st_mode);
    return found ? gs_format(arena, "%s", path) : NULL;
}

static gs_status follow_includes(gs_source *source, gs_arena *arena, const char *text,
                                 const char *beside, int depth);

/* Reads one included file, and those that it includes. `beside` is the directory to try first, as
 * for an #include in quotes, or NULL. */
static gs_status read_include(gs_source *source, gs_arena *arena, const char *name,
                              const char *beside, int depth) {
    const char *path = beside ? find_file(arena, beside, name) : NULL;
    for (size_t k = 0; !path && k < source->directories.count; k++)
        path = find_file(arena, source->directories.items[k], name);
    if (!path) {
        source->includes_others = true;
        return GS_OK;
    }
    int count = 0;
    gs_file **link = &source->includes;
    for (; *link; link = &(*link)->next, count++)
        if (strcmp((*link)->path, path) == 0 && strcmp((*link)->name, name) == 0)
            return GS_OK;
    if (count == GS_MAX_INCLUDES || depth == GS_MAX_INCLUDE_DEPTH)
        return gs_fail(
            GS_ERROR_INVALID,
            "including %s is past the limit of %d included files, or of includes nested %d deep",
            name, GS_MAX_INCLUDES, GS_MAX_INCLUDE_DEPTH);
    char *text;
    size_t size;
    GS_TRY(gs_file_read(arena, path, GS_MAX_SOURCE_BYTES, &text, &size));
    gs_file *file = gs_arena_alloc(arena, sizeof *file);
    GS_TRY(gs_arena_status(arena));
    *file = (gs_file){.name = name, .text = gs_skip_bom(text), .path = path};
    *link = file;
    const char *directory = gs_substring(arena, path, (size_t)(strrchr(path, '/') - path));
    return follow_includes(source, arena, file->text, directory, depth + 1);
}

static gs_status follow_includes(gs_source *source, gs_arena *arena, const char *text,
                                 const char *beside, int depth) {
    for (gs_token token = gs_token_first(text); token.kind; token = gs_token_next(token)) {
        /* A header that is missing now may appear later, and that would not change the key. */
        if (gs_token_is(token, "__has_include"))
            source->uncacheable = true;
        if (!gs_token_is(token, "#") || !gs_token_is(gs_token_next(token), "include"))
            continue;
        const char *open = gs_token_next(gs_token_next(token)).start;
        if (*open != '"' && *open != '<') { /* a macro names the file */
            source->uncacheable = true;
            source->includes_others = true;
            continue;
        }
        const char *name = gs_substring(arena, open + 1, strcspn(open + 1, "\">\n"));
        GS_TRY(read_include(source, arena, name, *open == '"' ? beside : NULL, depth));
    }
    return GS_OK;
}

gs_status gs_source_follow(gs_source *source, gs_arena *arena, const char *text) {
    if (strnlen(text, GS_MAX_SOURCE_BYTES + 1) > GS_MAX_SOURCE_BYTES)
        return gs_fail(GS_ERROR_INVALID, "the source is past the limit of 16 MiB");
    return follow_includes(source, arena, text, NULL, 0);
}

void gs_source_quote(gs_source *source, gs_arena *arena, const char *label, const char *text) {
    gs_file *file = gs_arena_alloc(arena, sizeof *file);
    if (file) {
        *file = (gs_file){.name = label, .text = text, .next = source->quoted};
        source->quoted = file;
    }
}

void gs_source_digest(const gs_source *source, gs_digest *digest) {
    for (const gs_file *file = source->includes; file; file = file->next) {
        gs_digest_string(digest, file->name);
        gs_digest_string(digest, file->text);
    }
    gs_digest_string(digest, source->fast_math ? "fast" : "exact");
}

/* Appends line `number` of the text, counted from 1, unless it is empty or missing. */
static void quote_line(gs_text *out, const char *text, long number) {
    for (; number > 1 && *text; number--)
        text = gs_next_line(text);
    int64_t length = gs_smaller((int64_t)strcspn(text, "\r\n"), MAX_QUOTED_LINE_BYTES);
    if (length)
        gs_text_format(out, "\n    %.*s", (int)length, text);
}

/* Appends the line with GS_USER_PREFIX taken off every name. */
static void add_unprefixed(gs_text *out, const char *line) {
    for (;;) {
        const char *prefix = strstr(line, GS_USER_PREFIX);
        if (!prefix)
            break;
        gs_text_bytes(out, line, (size_t)(prefix - line));
        line = prefix + strlen(GS_USER_PREFIX);
    }
    gs_text_add(out, line);
}

/* Returns whether a line of the log is about one of the quoted texts. NVRTC writes such a line as
 * "label(3): message", and C compilers as "label:3:14: message". It is appended as "label:3:
 * message", followed by the user's line. The column is dropped, because it counts in the generated
 * code. */
static bool add_located(gs_text *out, const gs_source *source, const char *line) {
    for (const gs_file *file = source->quoted; file; file = file->next) {
        size_t length = strlen(file->name);
        if (strncmp(line, file->name, length) != 0 || (line[length] != '(' && line[length] != ':'))
            continue;
        char *rest;
        long number = strtol(line + length + 1, &rest, 10);
        if (number > 0) {
            gs_text_format(out, "\n%s:%ld:", file->name, number);
            add_unprefixed(out, rest + strspn(rest, "):0123456789"));
            quote_line(out, file->text, number);
        }
        return true;
    }
    return false;
}

gs_status gs_source_fail(const gs_source *source, gs_arena *arena, const char *compiler,
                         const char *log) {
    gs_text out = {.arena = arena};
    bool has_quoted = false;
    for (; *log && out.length < GS_ERROR_CAUSE_ROOM; log = gs_next_line(log)) {
        const char *line = gs_substring(arena, log, strcspn(log, "\n"));
        /* The indented lines after a message show generated code, which our quote replaces. */
        if (!*line || (has_quoted && line[0] == ' '))
            continue;
        has_quoted = add_located(&out, source, line);
        if (!has_quoted) {
            gs_text_add(&out, "\n");
            add_unprefixed(&out, line);
        }
    }
    return gs_fail(GS_ERROR_COMPILE, "%s rejected the code:%s", compiler, gs_text_string(&out));
}
