/* What a puzzle tells its student: the lesson, the rules, the kernel's signature, and the hints. */
#include "base/string.h"
#include "cli/puzzle/puzzle.h"

#include <inttypes.h>
#include <string.h>

const char *puzzle_signature(gs_arena *arena, const puzzle *p, puzzle_language language) {
    gs_text out = {.arena = arena};
    gs_text_format(&out, "%s %s(", language == PUZZLE_CUDA ? "__global__ void" : "def", p->kernel);
    for (const puzzle_argument *a = p->arguments; a < p->arguments + p->argument_count; a++) {
        gs_text_add(&out, a > p->arguments ? ", " : "");
        if (language == PUZZLE_CUDA)
            gs_text_format(&out, "%s%s %s", a->rank && !a->expect ? "const " : "",
                           a->is_int ? "int" : "float", a->rank ? "*" : "");
        gs_text_add(&out, a->name);
    }
    gs_text_add(&out, ")");
    return gs_text_string(&out);
}

const char *puzzle_limit_name(gs_arena *arena, const puzzle_limit *limit) {
    char *name =
        (char *)gs_format(arena, "%s", limit->counter + (limit->is_maximum ? strlen("max_") : 0));
    gs_replace_character(name, '_', ' ');
    return name;
}

/* The rules are taken from puzzle.json, so they cannot differ from what is judged. */
static void add_rules(gs_text *out, const puzzle *p) {
    gs_text_add(out, "Sizes   ");
    for (const puzzle_size *s = p->sizes; s < p->sizes + p->size_count; s++)
        gs_text_format(out, "%s%s from %" PRId64 " to %" PRId64, s > p->sizes ? ", " : "", s->name,
                       s->least, s->most);
    gs_text_format(out, "\nBlocks  %s\nThreads %s in each block\n", p->grid_text, p->block_text);
    for (const puzzle_limit *l = p->limits; l < p->limits + p->limit_count; l++)
        gs_text_format(out, "%-8s%s: at %s %s\n", l == p->limits ? "Budget" : "",
                       puzzle_limit_name(out->arena, l), l->is_lower_bound ? "least" : "most",
                       l->text);
}

gs_status puzzle_lesson(gs_text *out, const puzzle *p, puzzle_language language,
                        const char *margin) {
    gs_text rules = {.arena = out->arena};
    const char *text;
    GS_TRY(puzzle_read_file(out->arena, p, "lesson.txt", &text));
    puzzle_add_lines(out, gs_format(out->arena, "Puzzle %d: %s\n\n", p->number, p->title), margin,
                     PUZZLE_ALL_LINES);
    puzzle_add_prose(out, text, language, margin);
    gs_text_add(&rules, "\n");
    add_rules(&rules, p);
    puzzle_add_lines(out, gs_text_string(&rules), margin, PUZZLE_ALL_LINES);
    return gs_arena_status(out->arena);
}

/* Hints are separated by lines of three dashes. */
static void split_hints(const char *text, gs_strings *hints) {
    for (text += strspn(text, "\r\n"); *text; text += strspn(text, "\r\n")) {
        const char *separator = strstr(text, "\n---");
        const char *end = separator ? separator : text + strlen(text);
        gs_strings_add(hints, gs_substring(hints->arena, text, (size_t)(end - text)));
        text = end + strspn(end, "\n-");
    }
}

gs_status puzzle_hint(gs_text *out, const puzzle *p, puzzle_language language, long number) {
    gs_strings hints = {.arena = out->arena};
    const char *text;
    const char *flag = language == PUZZLE_PYTHON ? " --python" : "";
    GS_TRY(puzzle_read_file(out->arena, p, "hints.txt", &text));
    split_hints(text, &hints);
    if (number < 1 || (size_t)number > hints.count)
        return gs_fail(GS_ERROR_INVALID, "there is no hint %ld; puzzle %d has %zu hint%s", number,
                       p->number, hints.count, gs_plural((long long)hints.count));
    gs_text_format(out, "Hint %ld of %zu for puzzle %d\n\n", number, hints.count, p->number);
    puzzle_add_prose(out, hints.items[number - 1], language, "");
    if ((size_t)number < hints.count)
        gs_text_format(out, "\nFor the next hint, run: gridstride puzzle hint %d %ld%s\n",
                       p->number, number + 1, flag);
    else
        gs_text_format(out, "\nFor the solution, run: gridstride puzzle solution %d%s\n", p->number,
                       flag);
    return gs_arena_status(out->arena);
}
