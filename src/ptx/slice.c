/* Cuts kernels out of a module, so that ptxas need compile only the one whose registers are to be
 * counted. It works on the text, since the rest must stay exactly as it was written. */
#include "ptx/slice.h"

#include <string.h>

/* Just past the body that follows a kernel's heading, or NULL if it has none. */
static const char *end_of_body(const char *heading) {
    int depth = 0;
    for (const char *c = heading;; c++) {
        c = strpbrk(c, depth ? "{}/" : "{;/");
        if (!c || *c == ';')
            return NULL;
        if (*c == '/' && c[1] == '/')
            c += strcspn(c, "\n") - 1;
        else if (*c == '{')
            depth++;
        else if (*c == '}' && --depth == 0)
            return c + 1;
    }
}

const char *ptx_without_other_kernels(gs_arena *arena, const char *ptx, const char *symbol) {
    static const char entry[] = ".entry ";
    const char *own = gs_format(arena, "%s%s(", entry, symbol);
    gs_text kept = {.arena = arena};
    const char *rest = ptx; /* what is neither kept nor cut yet */
    for (const char *c = strstr(ptx, entry); c; c = strstr(c, entry)) {
        /* A heading's line starts with a directive. Any other line may be a comment. */
        const char *line = memrchr(rest, '\n', (size_t)(c - rest));
        const bool is_other = line && line[1] == '.' && strncmp(c, own, strlen(own)) != 0;
        const char *end = is_other ? end_of_body(c) : NULL;
        if (!end) {
            c += strlen(entry);
            continue;
        }
        gs_text_bytes(&kept, rest, (size_t)(line - rest));
        rest = end;
        c = end;
    }
    gs_text_add(&kept, rest);
    return gs_text_string(&kept);
}
