/* A case's arrays as a table of text, with the inputs first and then each output above what was
 * wanted. Only part of a large array fits, so the table shows a window around the first wrong cell.
 */
#include "base/integer.h"
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80, LABEL_WIDTH = 14, MOST_ROWS = 9, MOST_INPUT_ROWS = 5 };

/* The table has few digits. Nine tell any float from every other. */
enum { SHORT_DIGITS = 5, EXACT_DIGITS = 9 };

#define DIM "\033[2m"
#define RED "\033[1;31m"
#define RESET "\033[0m"
#define MORE_COLUMNS " ..."

/* Which of an array's three sets of values is drawn. */
typedef enum layer { BEFORE, AFTER, EXPECTED } layer;

/* The part of an array that is drawn. Its leading dimensions all count as rows. */
typedef struct window {
    int64_t rows, columns, top, left, height, width;
} window;

typedef struct picture {
    gs_text *out;
    bool has_colour;
    int cell_width;
    window heading; /* the columns that the latest heading numbers */
} picture;

/* Formats a value with the fewest digits, up to `most`, that tell it from every other float. */
static const char *format_value(gs_arena *arena, const puzzle_array *a, double value, int most) {
    if (isnan(value))
        return "nan";
    if (a->argument->is_int)
        return gs_format(arena, "%.0f", value);
    int digits = SHORT_DIGITS;
    while (digits < most && strtof(gs_format(arena, "%.*g", digits, value), NULL) != (float)value)
        digits++;
    return gs_format(arena, "%.*g", digits, value);
}

static const char *format_cell(gs_arena *arena, const puzzle_array *a, layer which, int64_t cell) {
    if (which == EXPECTED)
        return cell < a->judged_count ? format_value(arena, a, a->expected[cell], SHORT_DIGITS)
                                      : "";
    uint32_t bits = (which == AFTER ? a->after : a->before)[cell];
    return puzzle_is_poison(a, bits) ? "."
                                     : format_value(arena, a, puzzle_cell(a, bits), SHORT_DIGITS);
}

/* Returns, for example, "out[3, 1]". */
static const char *format_cell_name(gs_arena *arena, const puzzle_array *a, int64_t cell) {
    const char *indices = "";
    for (int d = a->argument->rank - 1; d >= 0; d--) {
        indices = gs_format(arena, "%s%" PRId64 "%s", d ? ", " : "", cell % a->shape[d], indices);
        cell /= a->shape[d];
    }
    return gs_format(arena, "%s[%s]", a->argument->name, indices);
}

const char *puzzle_describe_first_wrong(gs_arena *arena, const puzzle_array *a) {
    uint32_t bits = a->after[a->first_wrong];
    const char *cell_name = format_cell_name(arena, a, a->first_wrong);
    const char *name = a->argument->name;
    const char *got = format_value(arena, a, puzzle_cell(a, bits), EXACT_DIGITS);
    const char *expected = format_value(arena, a, a->expected[a->first_wrong], EXACT_DIGITS);
    if (!a->argument->expect)
        return gs_format(arena, "%s was changed from %s to %s, but %s is an input.", cell_name,
                         expected, got, name);
    const char *expectation = gs_format(
        arena,
        a->argument->keep ? "the value %s is missing (any order will do)" : "it should be %s",
        expected);
    if (puzzle_is_poison(a, bits))
        return gs_format(arena, "%s was never written, and %s.", cell_name, expectation);
    if (isnan(puzzle_cell(a, bits)) && !a->argument->value)
        return gs_format(arena,
                         "%s is NaN, and %s. Was %s read before it was written? It starts as NaN.",
                         cell_name, expectation, name);
    return gs_format(arena, "%s is %s, and %s.", cell_name, got, expectation);
}

/* Returns where a stretch of `shown` cells starts, so that it includes `middle`. */
static int64_t start_around(int64_t middle, int64_t shown, int64_t extent) {
    return middle < shown ? 0 : gs_smaller(middle - shown / 2, extent - shown);
}

static window window_around(const puzzle_array *a, int64_t middle, int cell_width) {
    window w = {.columns = a->shape[a->argument->rank - 1]};
    w.rows = a->count / w.columns;
    w.height = gs_smaller(w.rows, MOST_ROWS);
    /* Each cell has a space before it, and room for a mark after it. */
    int64_t room = WIDTH - LABEL_WIDTH - (int64_t)strlen(MORE_COLUMNS);
    w.width = gs_clamp(room / (cell_width + 2), 1, w.columns);
    w.top = start_around(middle / w.columns, w.height, w.rows);
    w.left = start_around(middle % w.columns, w.width, w.columns);
    return w;
}

static void add_heading(const picture *p, const window *w) {
    gs_text_format(p->out, "%s%*s", p->has_colour ? DIM : "", LABEL_WIDTH, "");
    for (int64_t x = w->left; x < w->left + w->width; x++)
        gs_text_format(p->out, " %*s%s", p->cell_width,
                       gs_format(p->out->arena, "[%" PRId64 "]", x),
                       x + 1 < w->left + w->width ? " " : "");
    gs_text_add(p->out, p->has_colour ? RESET "\n" : "\n");
}

static void add_layer(const picture *p, const puzzle_array *a, layer which, const window *w) {
    gs_arena *arena = p->out->arena;
    const char *label = which == EXPECTED ? "wanted" : a->argument->name;
    for (int64_t y = w->top; y < w->top + w->height; y++) {
        gs_text line = {.arena = arena};
        gs_text_format(&line, "  %-7.7s%5s", y == w->top ? label : "",
                       a->argument->rank > 1 ? gs_format(arena, "[%" PRId64 "]", y) : "");
        for (int64_t x = w->left; x < w->left + w->width; x++) {
            bool is_wrong = which == AFTER && a->is_wrong[y * w->columns + x];
            bool is_red = is_wrong && p->has_colour;
            gs_text_format(&line, " %s%*s%c%s", is_red ? RED : "", p->cell_width,
                           format_cell(arena, a, which, y * w->columns + x), is_wrong ? '!' : ' ',
                           is_red ? RESET : "");
        }
        if (w->left + w->width < w->columns)
            gs_text_add(&line, MORE_COLUMNS);
        while (line.length && line.data[line.length - 1] == ' ')
            line.length--;
        gs_text_format(p->out, "%.*s\n", (int)line.length, gs_text_string(&line));
    }
    if (w->top + w->height < w->rows)
        gs_text_format(p->out, "%*s\n", LABEL_WIDTH, "...");
}

/* An input that the kernel has changed is drawn as if it were an output. */
static bool is_drawn_as_output(const puzzle_array *a) {
    return a->argument->expect || a->wrong_count;
}

/* Numbers are not drawn, and an input with many rows is left to the web page. */
static bool is_drawn(const puzzle_array *a) {
    if (!a->argument->rank)
        return false;
    int64_t rows = a->count / a->shape[a->argument->rank - 1];
    return is_drawn_as_output(a) || rows <= MOST_INPUT_ROWS;
}

static int widest_cell(gs_arena *arena, const puzzle_array *a) {
    int64_t most =
        (int64_t)strlen(gs_format(arena, "[%" PRId64 "]", a->shape[a->argument->rank - 1] - 1));
    for (int64_t k = 0; k < a->count; k++)
        for (layer which = AFTER; which <= EXPECTED; which++)
            most = gs_larger(most, (int64_t)strlen(format_cell(arena, a, which, k)));
    return (int)most;
}

static void add_array(picture *p, const puzzle_case *c, const puzzle_array *a) {
    /* An array with no wrong cell lines up with the wrong one, if it has the same shape. */
    const puzzle_array *wrong = c->wrong_array;
    bool follows_wrong =
        wrong && !a->wrong_count && memcmp(a->shape, wrong->shape, sizeof a->shape) == 0;
    window w = window_around(a, follows_wrong ? wrong->first_wrong : a->first_wrong, p->cell_width);
    if (w.left != p->heading.left || w.width > p->heading.width) {
        add_heading(p, &w);
        p->heading = w;
    }
    add_layer(p, a, is_drawn_as_output(a) ? AFTER : BEFORE, &w);
    if (a->wrong_count)
        add_layer(p, a, EXPECTED, &w);
}

void puzzle_add_picture(gs_text *out, const puzzle *p, const puzzle_case *c, bool has_colour) {
    const puzzle_array *end = c->arrays + p->argument_count;
    picture drawn = {.out = out, .has_colour = has_colour};
    for (const puzzle_array *a = c->arrays; a < end; a++)
        if (is_drawn(a))
            drawn.cell_width = (int)gs_larger(drawn.cell_width, widest_cell(out->arena, a));
    for (const puzzle_array *a = c->arrays; a < end; a++)
        if (is_drawn(a) && !is_drawn_as_output(a))
            add_array(&drawn, c, a);
    for (const puzzle_array *a = c->arrays; a < end; a++)
        if (is_drawn(a) && is_drawn_as_output(a))
            add_array(&drawn, c, a);
    if (c->wrong_array)
        gs_text_add(out,
                    "  (\"!\" marks a wrong cell, and \".\" is a cell that was never written)\n");
}
