#include "report/source.h"

#include "base/file.h"
#include "base/token.h"

#include <string.h>
#include <unistd.h>

enum { MAX_SOURCE_BYTES = 64 << 20, LONGEST_LINE = 240 };

const char *report_line_of(gs_arena *arena, const char *text, int64_t line) {
    const char *c = line > 0 ? gs_skip_bom(text) : NULL;
    for (; c && line > 1; line--) { /* compilers and Python end a line at a lone CR too */
        c = strpbrk(c, "\r\n");
        if (c)
            c += c[0] == '\r' && c[1] == '\n' ? 2 : 1;
    }
    size_t length = c ? strcspn(c, "\r\n") : 0;
    if (length <= LONGEST_LINE)
        return gs_substring(arena, c ? c : "", length);
    for (length = LONGEST_LINE; length && (c[length] & 0xC0) == 0x80;)
        length--;
    return gs_format(arena, "%.*s...", (int)length, c);
}

const char *report_source_line(gs_dict *files, const char *path, int64_t line) {
    char *text = gs_dict_get(files, path);
    if (!text) {
        if (gs_file_read(files->arena, path, MAX_SOURCE_BYTES, &text, &(size_t){0}) != GS_OK)
            text = "";
        gs_dict_set(files, path, strlen(path), 0, text);
    }
    return report_line_of(files->arena, text, line);
}

const char *report_short_path(const char *path) {
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    return length && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

const char *report_normal_path(gs_arena *arena, const char *path) {
    gs_strings parts = {arena};
    gs_text normal = {arena};
    for (const char *c = path; *(c += strspn(c, "/")); c += strcspn(c, "/")) {
        const char *part = gs_substring(arena, c, strcspn(c, "/"));
        bool can_go_up = parts.count && strcmp(parts.items[parts.count - 1], "..") != 0;
        if (strcmp(part, "..") == 0 && can_go_up)
            parts.count--;
        else if (strcmp(part, ".") != 0)
            gs_strings_add(&parts, part);
    }
    for (size_t k = 0; k < parts.count; k++)
        gs_text_format(&normal, "%s%s", k || *path == '/' ? "/" : "", parts.items[k]);
    return gs_text_string(&normal);
}

/* The second set of control characters is 0x80 to 0x9F, which UTF-8 writes after 0xC2. */
void report_add_plain(gs_text *text, const char *string) {
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        bool is_second_set = c[0] == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0;
        bool is_control = (*c < ' ' && *c != '\t') || *c == 0x7F || is_second_set;
        gs_text_bytes(text, is_control ? "?" : (const char *)c, 1);
        c += is_second_set;
    }
}
