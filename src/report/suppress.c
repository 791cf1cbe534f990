/* Files of suppressions: a kind and a pattern on each line. */
#include "base/file.h"
#include "base/token.h"
#include "report/findings.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static gs_status read_rule(report *r, const char *line, const char *where) {
    static const char blanks[] = " \t\r";
    line += strspn(line, blanks);
    if (!*line || *line == '#')
        return GS_OK;
    const char *kind = gs_substring(&r->arena, line, strcspn(line, " \t\r:"));
    const char *pattern = line + strlen(kind), *const *known = report_kinds;
    pattern += strspn(pattern, " \t\r:");
    const char *comment = strstr(pattern, " #");
    size_t length = comment ? (size_t)(comment - pattern) : strlen(pattern);
    while (length && strchr(blanks, pattern[length - 1]))
        length--;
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
    report_rule *rule = gs_arena_alloc(&r->arena, sizeof *rule);
    if (!rule)
        return gs_fail_memory();
    *rule = (report_rule){kind, gs_substring(&r->arena, pattern, length), where, .next = r->rules};
    r->rules = rule;
    return GS_OK;
}

gs_status report_read_rules(report *r, const char *path) {
    char *text;
    size_t size;
    GS_TRY(gs_file_read(&r->arena, path, MAX_FILE_BYTES, &text, &size));
    if (strlen(text) != size)
        return gs_fail(GS_ERROR_FORMAT, "%s has a NUL byte in it; save it as UTF-8", path);
    int number = 1;
    for (char *rest = (char *)gs_skip_bom(text); rest; number++)
        GS_TRY(read_rule(r, strsep(&rest, "\n"), gs_format(&r->arena, "%s:%d", path, number)));
    return GS_OK;
}

/* A path may be given from any of its folders on. */
static bool matches_path(const char *pattern, const char *path) {
    for (const char *c = path; c; c = strchr(c, '/') ? strchr(c, '/') + 1 : NULL)
        if (fnmatch(pattern, c, 0) == 0)
            return true;
    return false;
}

/* A template's name stands for all its instances. */
static bool matches(gs_arena *arena, const char *pattern, const gs_finding *f) {
    const char *names[] = {f->kernel, gs_substring(arena, f->kernel, strcspn(f->kernel, "<")),
                           f->variable};
    for (size_t k = 0; k < GS_LENGTH(names); k++)
        if (*names[k] && fnmatch(pattern, names[k], 0) == 0)
            return true;
    for (const gs_location *l = f->locations; l; l = l->next)
        if (strcmp(l->role, "note") != 0 &&
            (matches_path(pattern, l->file) ||
             matches_path(pattern, gs_format(arena, "%s:%d", l->file, l->line))))
            return true;
    return false;
}

bool report_is_suppressed(report *r, const gs_finding *f) {
    gs_arena scratch = {0};
    bool is_suppressed = false;
    for (report_rule *rule = r->rules; rule; rule = rule->next)
        if (fnmatch(rule->kind, f->kind, 0) == 0 && matches(&scratch, rule->pattern, f))
            is_suppressed = rule->was_used = true;
    gs_arena_free(&scratch);
    return is_suppressed;
}
