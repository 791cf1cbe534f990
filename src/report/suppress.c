/* Files of suppressions: a kind and a pattern on each line. */
#include "base/file.h"
#include "base/token.h"
#include "report/findings.h"
#include "report/source.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

#define BLANKS " \t\r\f\v"
#define WILDCARDS "*?[\\"

/* From the root, with links followed as far as the folder exists. It has no slash at its end. */
static const char *real_folder(gs_arena *arena, const char *folder) {
    char real[PATH_MAX];
    if (realpath(folder, real))
        return report_normal_path(arena, real);
    if (*folder != '/' && realpath(".", real))
        folder = gs_format(arena, "%s/%s", real, folder);
    return report_normal_path(arena, folder);
}

/* How much of the path's first `length` bytes names a folder, with the slash after it. */
static size_t folder_length(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* The pattern as one for real paths, if it is taken to start in the folder `start`. */
static const char *whole_path(gs_arena *arena, const char *start, const char *pattern) {
    size_t length = folder_length(pattern, strcspn(pattern, WILDCARDS));
    gs_text whole = {arena};
    for (const char *c =
             real_folder(arena, gs_format(arena, "%s%.*s", start, (int)length, pattern));
         *c; c++)
        gs_text_format(&whole, "%s%c", strchr(WILDCARDS, *c) ? "\\" : "", *c);
    gs_text_format(&whole, "/%s", pattern + length);
    return gs_text_string(&whole);
}

/* People write ./ and ../ from the working directory, and also from the folder of the file. */
static void add_absolute_patterns(gs_arena *arena, report_suppression *rule, const char *file) {
    const char *pattern = rule->pattern;
    const char *beside = gs_substring(arena, file, folder_length(file, strlen(file)));
    bool is_relative = strncmp(pattern, "./", 2) == 0 || strncmp(pattern, "../", 3) == 0;
    if (is_relative || *pattern == '/')
        gs_strings_add(&rule->absolute_patterns, whole_path(arena, "", pattern));
    if (is_relative && *beside)
        gs_strings_add(&rule->absolute_patterns, whole_path(arena, beside, pattern));
}

/* A comment starts at a # that follows a blank. */
static size_t pattern_length(const char *pattern) {
    size_t length = 0;
    while (pattern[length] && !(strchr(BLANKS, pattern[length]) && pattern[length + 1] == '#'))
        length++;
    while (length && strchr(BLANKS, pattern[length - 1]))
        length--;
    return length;
}

static gs_status read_rule(report *r, const char *line, const char *file, int number) {
    line = gs_skip_bom(line); /* files may have been joined */
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return GS_OK;
    const char *where = gs_format(&r->arena, "%s:%d", file, number);
    const char *kind = gs_substring(&r->arena, line, strcspn(line, BLANKS ":"));
    const char *pattern = line + strlen(kind);
    const char *const *known = report_kinds;
    pattern += strspn(pattern, BLANKS ":");
    size_t length = pattern_length(pattern);
    while (*known && strcmp(*known, kind) != 0)
        known++;
    if (!*known && strcmp(kind, "*") != 0)
        return gs_fail(GS_ERROR_FORMAT,
                       "%s: '%.40s' is no kind of finding; a line is such as 'race kernel_name' or "
                       "'leak main.cu:12'",
                       where, kind);
    if (!length || *pattern == '#')
        return gs_fail(GS_ERROR_FORMAT,
                       "%s: a kernel, a variable, a file or FILE:LINE must follow '%s'", where,
                       kind);
    report_suppression *rule = gs_arena_alloc(&r->arena, sizeof *rule);
    if (!rule)
        return gs_fail_memory();
    *rule = (report_suppression){.kind = kind,
                          .pattern = gs_substring(&r->arena, pattern, length),
                          .where = where,
                          .absolute_patterns = {&r->arena},
                          .next = r->suppressions};
    add_absolute_patterns(&r->arena, rule, file);
    r->suppressions = rule;
    return GS_OK;
}

gs_status report_read_rules(report *r, const char *path) {
    char *text;
    size_t size;
    GS_TRY(gs_file_read(&r->arena, path, MAX_FILE_BYTES, &text, &size));
    if (strlen(text) != size)
        return gs_fail(GS_ERROR_FORMAT, "%s has a NUL byte in it; save it as UTF-8", path);
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    for (int number = 1; text; number++)
        GS_TRY(read_rule(r, strsep(&text, line_end), path, number));
    return GS_OK;
}

/* A path may be given from any of its folders on. */
static bool matches_path(const char *pattern, const char *path) {
    for (const char *c = path; c; c = strchr(c, '/') ? strchr(c, '/') + 1 : NULL)
        if (fnmatch(pattern, c, 0) == 0)
            return true;
    return false;
}

/* The names that a rule may match in one finding. Each file is there with its line, and without. */
typedef struct names {
    gs_strings symbols, paths, real_paths;
} names;

static void add_place(gs_strings *list, const char *file, int line) {
    gs_strings_add(list, file);
    gs_strings_add(list, gs_format(list->arena, "%s:%d", file, line));
}

/* A template's name stands for all its instances. */
static names names_of(gs_arena *arena, const gs_finding *f) {
    names all = {.symbols = {arena}, .paths = {arena}, .real_paths = {arena}};
    gs_strings_add(&all.symbols, f->kernel);
    gs_strings_add(&all.symbols, gs_substring(arena, f->kernel, strcspn(f->kernel, "<")));
    gs_strings_add(&all.symbols, f->variable);
    for (const gs_location *l = f->locations; l; l = l->next) {
        if (strcmp(l->role, "note") == 0)
            continue;
        size_t length = folder_length(l->file, strlen(l->file));
        const char *folder = real_folder(arena, gs_format(arena, "%.*s.", (int)length, l->file));
        add_place(&all.paths, l->file, l->line);
        add_place(&all.paths, report_normal_path(arena, l->file), l->line);
        add_place(&all.real_paths, gs_format(arena, "%s/%s", folder, l->file + length), l->line);
    }
    return all;
}

static bool matches(const report_suppression *rule, const names *all) {
    for (size_t k = 0; k < all->symbols.count; k++)
        if (fnmatch(rule->pattern, all->symbols.items[k], 0) == 0 && *all->symbols.items[k])
            return true;
    for (size_t k = 0; k < all->paths.count; k++)
        if (matches_path(rule->pattern, all->paths.items[k]))
            return true;
    for (size_t k = 0; k < all->real_paths.count; k++)
        for (size_t j = 0; j < rule->absolute_patterns.count; j++)
            if (fnmatch(rule->absolute_patterns.items[j], all->real_paths.items[k], 0) == 0)
                return true;
    return false;
}

bool report_is_suppressed(report *r, const gs_finding *f) {
    gs_arena scratch = {0};
    bool is_suppressed = false;
    if (!r->suppressions)
        return false;
    names all = names_of(&scratch, f);
    for (report_suppression *rule = r->suppressions; rule; rule = rule->next) {
        if (fnmatch(rule->kind, f->kind, 0) == 0 && matches(rule, &all)) {
            rule->was_used = true;
            is_suppressed = true;
        }
    }
    gs_arena_free(&scratch);
    return is_suppressed;
}
