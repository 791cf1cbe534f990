/* Putting a teacher's and a student's text on a terminal. */
#include "cli/cli.h"
#include "cli/puzzle/puzzle.h"
#include "report/source.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 77, LONGEST_LINE = 400 };

static const char *in_language(gs_arena *arena, const char *text, puzzle_language language) {
    gs_text out = {arena};
    for (const char *open, *bar, *close;
         (open = strstr(text, "{{")) && (close = strstr(open, "}}")); text = close + 2) {
        gs_text_bytes(&out, text, (size_t)(open - text));
        if (!(bar = memchr(open, '|', (size_t)(close - open))))
            gs_text_bytes(&out, open, (size_t)(close + 2 - open));
        else if (language == PUZZLE_CUDA)
            gs_text_bytes(&out, open + 2, (size_t)(bar - open - 2));
        else
            gs_text_bytes(&out, bar + 1, (size_t)(close - bar - 1));
    }
    gs_text_add(&out, text);
    return gs_text_string(&out);
}

/* A space between backquotes does not end a word. */
static size_t word_length(const char *word) {
    size_t length = 0;
    for (bool is_code = false; word[length] && (is_code || word[length] != ' '); length++)
        is_code ^= word[length] == '`';
    return length;
}

/* Empties the paragraph. */
static void fill(gs_text *out, gs_text *paragraph) {
    size_t column = 0;
    const char *word = gs_text_string(paragraph);
    for (size_t length; (length = word_length(word += strspn(word, " "))); word += length) {
        bool fits = column + 1 + length <= WIDTH;
        gs_text_add(out, !column ? "" : fits ? " " : "\n");
        gs_text_bytes(out, word, length);
        column = column && fits ? column + 1 + length : length;
    }
    gs_text_add(out, column ? "\n" : "");
    *paragraph = (gs_text){out->arena};
}

void puzzle_add_prose(gs_text *out, const char *text, puzzle_language language,
                      const char *margin) {
    gs_text filled = {out->arena};
    gs_text paragraph = {out->arena};
    text = in_language(out->arena, text, language);
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        bool is_kept = strchr(" \r\n", *text);
        if (is_kept)
            fill(&filled, &paragraph);
        gs_text_format(is_kept ? &filled : &paragraph, "%.*s%c", (int)strcspn(text, "\r\n"), text,
                       is_kept ? '\n' : ' ');
    }
    fill(&filled, &paragraph);
    puzzle_add_lines(out, gs_text_string(&filled), margin, INT32_MAX);
}

void puzzle_add_lines(gs_text *out, const char *text, const char *margin, int most) {
    long count = 0;
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        if (++count > most)
            continue;
        size_t shown = length - (length && text[length - 1] == '\r');
        size_t indent = strlen(margin);
        while (!shown && indent && margin[indent - 1] == ' ')
            indent--;
        while (shown > LONGEST_LINE || (shown && (text[shown] & 0xC0) == 0x80))
            shown--;
        gs_text_bytes(out, margin, indent);
        report_add_plain(out, gs_substring(out->arena, text, shown));
        gs_text_add(out, shown + 1 < length ? "...\n" : "\n");
    }
    if (count > most)
        gs_text_format(out, "%s(and %ld more line%s)\n", margin, count - most,
                       count - most > 1 ? "s" : "");
}

int puzzle_complain(void) {
    gs_arena arena = {0};
    gs_text text = {&arena};
    puzzle_add_lines(&text, gs_error_cause(), "", INT32_MAX);
    fflush(stdout);
    fprintf(stderr, "gridstride: %s", gs_text_string(&text));
    gs_arena_free(&arena);
    return EXIT_FAILED;
}
