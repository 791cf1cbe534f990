/* Putting text on a terminal when it comes from a teacher's files or a student's kernel, and so may
 * contain anything. */
#include "base/string.h"
#include "cli/cli.h"
#include "cli/puzzle/puzzle.h"
#include "report/source.h"

#include <stdio.h>
#include <string.h>

/* With a comment's margin, a wrapped line fits in 80 columns. */
enum { WIDTH = 77, LONGEST_LINE = 400 };

/* Replaces each {{this|that}} by "this" for CUDA C, and by "that" for Python. */
static const char *in_language(gs_arena *arena, const char *text, puzzle_language language) {
    gs_text out = {.arena = arena};
    for (;;) {
        const char *open = strstr(text, "{{");
        const char *close = open ? strstr(open, "}}") : NULL;
        if (!close)
            break;
        const char *bar = memchr(open, '|', (size_t)(close - open));
        gs_text_bytes(&out, text, (size_t)(open - text));
        if (!bar)
            gs_text_bytes(&out, open, (size_t)(close + 2 - open));
        else if (language == PUZZLE_CUDA)
            gs_text_bytes(&out, open + 2, (size_t)(bar - open - 2));
        else
            gs_text_bytes(&out, bar + 1, (size_t)(close - bar - 1));
        text = close + 2;
    }
    gs_text_add(&out, text);
    return gs_text_string(&out);
}

/* A space between backquotes does not end a word. */
static size_t word_length(const char *word) {
    size_t length = 0;
    for (bool is_code = false; word[length] && (is_code || word[length] != ' '); length++)
        if (word[length] == '`')
            is_code = !is_code;
    return length;
}

/* Appends the paragraph as wrapped lines, and empties it. */
static void flush_paragraph(gs_text *out, gs_text *paragraph) {
    size_t column = 0;
    const char *word = gs_text_string(paragraph);
    for (word += strspn(word, " "); *word; word += strspn(word, " ")) {
        size_t length = word_length(word);
        if (column && column + 1 + length > WIDTH) {
            gs_text_add(out, "\n");
            column = 0;
        } else if (column) {
            gs_text_add(out, " ");
            column++;
        }
        gs_text_bytes(out, word, length);
        column += length;
        word += length;
    }
    if (column)
        gs_text_add(out, "\n");
    *paragraph = (gs_text){.arena = out->arena};
}

void puzzle_add_prose(gs_text *out, const char *text, puzzle_language language,
                      const char *margin) {
    gs_text wrapped = {.arena = out->arena};
    gs_text paragraph = {.arena = out->arena};
    for (const char *line = in_language(out->arena, text, language); *line;
         line = gs_next_line(line)) {
        int length = (int)strcspn(line, "\r\n");
        if (length && *line != ' ') {
            gs_text_format(&paragraph, "%.*s ", length, line);
        } else {
            flush_paragraph(&wrapped, &paragraph);
            gs_text_format(&wrapped, "%.*s\n", length, line);
        }
    }
    flush_paragraph(&wrapped, &paragraph);
    puzzle_add_lines(out, gs_text_string(&wrapped), margin, PUZZLE_ALL_LINES);
}

/* Appends the line that `text` starts with. */
static void add_line(gs_text *out, const char *text, const char *margin) {
    size_t length = strcspn(text, "\n");
    if (length && text[length - 1] == '\r')
        length--;
    size_t margin_length = strlen(margin);
    while (!length && margin_length && margin[margin_length - 1] == ' ')
        margin_length--;
    /* A cut must not fall inside a UTF-8 character. */
    size_t shown = length < LONGEST_LINE ? length : LONGEST_LINE;
    while (shown && gs_is_utf8_continuation(text[shown]))
        shown--;
    gs_text_bytes(out, margin, margin_length);
    report_add_plain(out, gs_substring(out->arena, text, shown));
    gs_text_add(out, shown < length ? "...\n" : "\n");
}

void puzzle_add_lines(gs_text *out, const char *text, const char *margin, int most) {
    long count = 0;
    for (; *text; text = gs_next_line(text)) {
        if (count < most)
            add_line(out, text, margin);
        count++;
    }
    if (count > most)
        gs_text_format(out, "%s(and %ld more line%s)\n", margin, count - most,
                       gs_plural(count - most));
}

void puzzle_print(gs_arena *arena, const char *text) {
    gs_text out = {.arena = arena};
    puzzle_add_lines(&out, text, "", PUZZLE_ALL_LINES);
    fputs(gs_text_string(&out), stdout);
    fflush(stdout);
}

int puzzle_print_error(void) {
    gs_arena arena = {0};
    gs_text text = {.arena = &arena};
    puzzle_add_lines(&text, gs_error_cause(), "", PUZZLE_ALL_LINES);
    fflush(stdout);
    fprintf(stderr, "gridstride: %s", gs_text_string(&text));
    gs_arena_free(&arena);
    return EXIT_FAILED;
}
