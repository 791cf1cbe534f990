/* A case's cells, as text. */
#include "base/integer.h"
#include "cli/puzzle/attempt.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80, LABEL = 14, MOST_ROWS = 9, MOST_INPUT_ROWS = 5, SHORT = 5, EXACT = 9 };

typedef enum layer { BEFORE, AFTER, EXPECTED } layer;

/* The part of an array that is drawn. Its leading dimensions all count as rows. */
typedef struct window {
    int64_t rows, columns, top, left, height, width;
} window;

typedef struct picture {
    gs_text *out;
    bool has_colour;
    int cell_width;
} picture;

/* With the fewest digits, up to `most`, that tell it from every other float. */
static const char *spell(gs_arena *arena, const puzzle_array *a, double value, int most) {
    if (isnan(value))
        return "nan";
    if (a->argument->is_int)
        return gs_format(arena, "%.0f", value);
    int digits = SHORT;
    while (digits < most && strtof(gs_format(arena, "%.*g", digits, value), NULL) != (float)value)
        digits++;
    return gs_format(arena, "%.*g", digits, value);
}

static const char *spell_cell(gs_arena *arena, const puzzle_array *a, layer which, int64_t cell) {
    if (which == EXPECTED)
        return cell < a->judged ? spell(arena, a, a->expected[cell], SHORT) : "";
    uint32_t bits = (which == AFTER ? a->after : a->before)[cell];
    return puzzle_is_poison(a, bits) ? "." : spell(arena, a, puzzle_cell(a, bits), SHORT);
}

static const char *spell_place(gs_arena *arena, const puzzle_array *a, int64_t cell) {
    const char *indices = "";
    for (int d = a->argument->rank; d--; cell /= a->shape[d])
        indices = gs_format(arena, "%s%" PRId64 "%s", d ? ", " : "", cell % a->shape[d], indices);
    return gs_format(arena, "%s[%s]", a->argument->name, indices);
}

const char *puzzle_first_wrong(gs_arena *arena, const puzzle_array *a) {
    uint32_t bits = a->after[a->first_wrong];
    const char *place = spell_place(arena, a, a->first_wrong);
    const char *name = a->argument->name;
    const char *got = spell(arena, a, puzzle_cell(a, bits), EXACT);
    const char *expected = spell(arena, a, a->expected[a->first_wrong], EXACT);
    if (!a->argument->expect)
        return gs_format(arena, "%s was changed from %s to %s, but %s is an input.", place,
                         expected, got, name);
    const char *wish = gs_format(
        arena, a->argument->keep ? "%s is missing (any order will do)" : "it should be %s",
        expected);
    if (puzzle_is_poison(a, bits))
        return gs_format(arena, "%s was never written, and %s.", place, wish);
    if (isnan(puzzle_cell(a, bits)) && !a->argument->value)
        return gs_format(arena,
                         "%s is NaN, and %s. Was %s read before it was written? It starts as NaN.",
                         place, wish, name);
    return gs_format(arena, "%s is %s, and %s.", place, got, wish);
}

static int64_t start_around(int64_t middle, int64_t shown, int64_t extent) {
    return middle < shown ? 0 : gs_smaller(middle - shown / 2, extent - shown);
}

static window frame(const puzzle_array *a, int64_t middle, int cell_width) {
    window w = {.columns = a->shape[a->argument->rank - 1]};
    w.rows = a->count / w.columns;
    w.height = gs_smaller(w.rows, MOST_ROWS);
    w.width = gs_clamp((WIDTH - LABEL - 4) / (cell_width + 2), 1, w.columns);
    w.top = start_around(middle / w.columns, w.height, w.rows);
    w.left = start_around(middle % w.columns, w.width, w.columns);
    return w;
}

static void add_heading(const picture *p, const window *w) {
    gs_text_format(p->out, "%s%*s", p->has_colour ? "\033[2m" : "", LABEL, "");
    for (int64_t x = w->left; x < w->left + w->width; x++)
        gs_text_format(p->out, " %*s%s", p->cell_width,
                       gs_format(p->out->arena, "[%" PRId64 "]", x),
                       x + 1 < w->left + w->width ? " " : "");
    gs_text_add(p->out, p->has_colour ? "\033[0m\n" : "\n");
}

static void add_layer(const picture *p, const puzzle_array *a, layer which, const window *w) {
    gs_arena *arena = p->out->arena;
    const char *label = which == EXPECTED ? "wanted" : a->argument->name;
    for (int64_t y = w->top; y < w->top + w->height; y++) {
        gs_text line = {arena};
        gs_text_format(&line, "  %-7.7s%5s", y == w->top ? label : "",
                       a->argument->rank > 1 ? gs_format(arena, "[%" PRId64 "]", y) : "");
        for (int64_t x = w->left; x < w->left + w->width; x++) {
            bool is_wrong = which == AFTER && a->is_wrong[y * w->columns + x];
            bool is_red = is_wrong && p->has_colour;
            gs_text_format(&line, " %s%*s%c%s", is_red ? "\033[1;31m" : "", p->cell_width,
                           spell_cell(arena, a, which, y * w->columns + x), is_wrong ? '!' : ' ',
                           is_red ? "\033[0m" : "");
        }
        gs_text_add(&line, w->left + w->width < w->columns ? " ..." : "");
        while (line.length && line.data[line.length - 1] == ' ')
            line.length--;
        gs_text_format(p->out, "%.*s\n", (int)line.length, gs_text_string(&line));
    }
    if (w->top + w->height < w->rows)
        gs_text_format(p->out, "%*s\n", LABEL, "...");
}

/* An input that is tall is left to the page. */
static bool is_drawn(const puzzle_array *a) {
    return a->argument->rank && (a->argument->expect || a->wrong ||
                                 a->count / a->shape[a->argument->rank - 1] <= MOST_INPUT_ROWS);
}

static int widest(gs_arena *arena, const puzzle_array *a) {
    int64_t most =
        (int64_t)strlen(gs_format(arena, "[%" PRId64 "]", a->shape[a->argument->rank - 1] - 1));
    for (int64_t k = 0; k < a->count; k++)
        for (layer which = AFTER; which <= EXPECTED; which++)
            most = gs_larger(most, (int64_t)strlen(spell_cell(arena, a, which, k)));
    return (int)most;
}

void puzzle_add_picture(gs_text *out, const puzzle *p, const puzzle_trial *t, bool has_colour) {
    const puzzle_array *end = t->arrays + p->argument_count;
    picture drawn = {out, has_colour};
    window headed = {0};
    for (const puzzle_array *a = t->arrays; a < end; a++)
        if (is_drawn(a))
            drawn.cell_width = (int)gs_larger(drawn.cell_width, widest(out->arena, a));
    for (int is_output = 0; is_output <= 1; is_output++) {
        for (const puzzle_array *a = t->arrays; a < end; a++) {
            if (!is_drawn(a) || (a->argument->expect || a->wrong) != is_output)
                continue;
            bool is_alike = t->wrong && !memcmp(a->shape, t->wrong->shape, sizeof a->shape);
            window w =
                frame(a, (is_alike && !a->wrong ? t->wrong : a)->first_wrong, drawn.cell_width);
            if (w.left != headed.left || w.width > headed.width) {
                add_heading(&drawn, &w);
                headed = w;
            }
            add_layer(&drawn, a, is_output ? AFTER : BEFORE, &w);
            if (a->wrong)
                add_layer(&drawn, a, EXPECTED, &w);
        }
    }
    if (t->wrong)
        gs_text_add(out, "  (! marks a wrong cell, and . one that was never written)\n");
}
