/* Draws a scene as SVG. viewer/picture.css styles it, and viewer/picture.js brings it to life. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MARGIN = 16,
    LINE = 17,
    LONGEST_NAME = 12,
    LONGEST_VALUE = 5,
    FEW_ARROWS = 56,
    MOST_ARROWS = 2000
};
enum { MOST_LABELLED = 64, MOST_FINDINGS = 4 };

typedef struct pen {
    view_scene *s;
    gs_text text;
} pen;

#define DRAW(p, ...) gs_text_format(&(p)->text, __VA_ARGS__)

/* In a large block, a warp has one colour. */
static int colour_of(const view_scene *s, int thread) {
    return (s->threads > MOST_LABELLED ? thread / VIEW_LANES : thread) % VIEW_COLOURS;
}

static const char *cut(gs_arena *arena, const char *text, size_t most) {
    return view_escaped(arena, strlen(text) > most ? gs_format(arena, "%.*s…", (int)most - 1, text)
                                                   : text);
}

static const char *short_value(gs_arena *arena, const char *value) {
    if (!value || !strcmp(value, "?"))
        return "";
    const double x = strtod(value, NULL);
    if (strlen(value) <= LONGEST_VALUE)
        return value;
    if (fabs(x) >= 0.01 && fabs(x) < 99999.5)
        return gs_format(arena, "%.*f", fabs(x) < 10 ? 2 : fabs(x) < 100, x);
    const char *long_form = gs_format(arena, "%.0e", x);
    const char *e = strchr(long_form, 'e');
    return e ? gs_format(arena, "%.*se%ld", (int)(e - long_form), long_form,
                         strtol(e + 1, NULL, 10))
             : value;
}

static void draw_thread(pen *p, int thread, double x, double y, double width, double height) {
    const view_scene *s = p->s;
    const char *name = view_coordinates(s->arena, (uint64_t)thread, s->launch->block_dim);
    const bool is_idle = s->block->busy && s->block->busy[thread] == '0';
    DRAW(p,
         "<g class='thread t%d%s' transform='translate(%.1f %.1f)'><rect width='%.1f' "
         "height='%.0f' rx='%.0f'/>",
         colour_of(s, thread), is_idle ? " idle" : "", x, y, width - (width > 12 ? 3 : 1), height,
         width > 12 ? 5. : 1.);
    if (s->threads <= MOST_LABELLED)
        DRAW(p, "<text x='%.1f' y='14'>%.*s</text>", (width - 3) / 2,
             (int)strlen(name) - 2 * (*name == '('), name + (*name == '('));
    DRAW(p, "</g>");
}

/* Returns where they end. */
static double draw_threads(pen *p, double width, double top) {
    enum { LABEL = 52, WIDEST = 34, ABREAST = 4 };
    const view_scene *s = p->s;
    const bool is_small = s->threads <= MOST_LABELLED;
    const int abreast = is_small ? 1 : ABREAST;
    const int warps = (s->threads + VIEW_LANES - 1) / VIEW_LANES;
    const double room = (width - 2 * MARGIN) / abreast;
    const double height = is_small ? 20 : 11;
    const double each =
        fmin(WIDEST, (room - LABEL - 8) / (double)gs_smaller(s->threads, VIEW_LANES));
    double y = top;
    for (int warp = 0; warp < warps; warp++) {
        const int row = warp / abreast;
        const double x = MARGIN + room * (warp % abreast);
        y = top + row * (height + 5);
        DRAW(p, "<text class='small' x='%.0f' y='%.0f'>warp %d</text>", x, y + height / 2 + 4,
             warp);
        for (int k = warp * VIEW_LANES; k < s->threads && k < (warp + 1) * VIEW_LANES; k++)
            draw_thread(p, k, x + LABEL + each * (k % VIEW_LANES), y, each, height);
    }
    return y + height;
}

static double draw_heading(pen *p, double width) {
    const view_scene *s = p->s;
    int idle = 0;
    for (const char *c = s->block->busy; c && *c; c++)
        idle += *c == '0';
    DRAW(p,
         "<text class='title' x='%d' y='26'>%s<tspan class='small' dx='10'>block %s, in "
         "%s%s</tspan></text>",
         MARGIN, cut(s->arena, s->launch->kernel, (size_t)width / 24),
         view_coordinates(s->arena, s->block->number, s->launch->grid_dim),
         view_launch_name(s->arena, s->launch), idle ? gs_format(s->arena, "; %d idle", idle) : "");
    return draw_threads(p, width, 40);
}

static void draw_name(pen *p, const view_panel *panel) {
    static const char *const spaces[] = {"global", "shared", "constant"};
    const view_scene *s = p->s;
    const view_frame *f = &s->frames[panel->array];
    const double axis = f->width ? 24 : 0;
    const bool has_phase = panel->step != NOWHERE && f->array->space == SPACE_SHARED;
    const char *when = panel->step > 0 && has_phase ? gs_format(s->arena, "phase %" PRIu64 ".%d",
                                                                panel->phase + 1, panel->step)
                       : has_phase ? gs_format(s->arena, "phase %" PRIu64, panel->phase + 1)
                                   : view_extents(s->arena, f->shape.extents, f->shape.rank);
    DRAW(p,
         "<g class='name%s' transform='translate(%.0f %.0f) scale(%.2f)'><text "
         "class='array'>%s</text>"
         "<text class='small' y='13'>%s, %s</text></g>",
         panel->is_named_beside ? " beside" : "", panel->is_named_beside ? -axis - 8 * s->scale : 0,
         panel->is_named_beside ? CELL_HEIGHT / 2. - 2 * s->scale : -axis * 2 / 3 - 19 * s->scale,
         s->scale, cut(s->arena, f->array->name, LONGEST_NAME), spaces[f->array->space], when);
}

static void draw_axes(pen *p, const view_frame *f) {
    for (int k = 0; k < f->count; k++) {
        const int64_t row = f->cells[k] / f->width - (f->cells[k] % f->width < 0);
        if (k < f->columns)
            DRAW(p, "<text class='axis' x='%d' y='-4'>%" PRId64 "</text>",
                 k * CELL_WIDTH + CELL_WIDTH / 2, f->cells[k] - row * f->width);
        if (k % f->columns == 0)
            DRAW(p, "<text class='axis' x='-12' y='%d'>%" PRId64 "</text>",
                 k / f->columns * CELL_HEIGHT + CELL_HEIGHT / 2 + 3, row);
    }
}

static void draw_cell(pen *p, const view_panel *panel, int slot) {
    const view_frame *f = &p->s->frames[panel->array];
    const view_cell *c = &panel->cells[slot];
    DRAW(p, "<g class='cell%s%s%s", c->is_read ? " read" : "", c->has_finding ? " found" : "",
         (uint64_t)f->cells[slot] >= f->array->count ? " outside" : "");
    if (c->writer != NOWHERE)
        DRAW(p, " written t%d", colour_of(p->s, c->writer));
    DRAW(p,
         "' transform='translate(%d %d)'><rect width='%d' height='%d'/><text x='%d' "
         "y='%d'>%s</text>",
         slot % f->columns * CELL_WIDTH + 1, slot / f->columns * CELL_HEIGHT + 1, CELL_WIDTH - 2,
         CELL_HEIGHT - 2, CELL_WIDTH / 2 - 1, f->width ? 18 : 22,
         short_value(p->s->arena, c->value));
    if (!f->width)
        DRAW(p, "<text class='index' x='3' y='9'>%" PRId64 "</text>", f->cells[slot]);
    if (c->has_finding)
        DRAW(p, "<path class='flag' d='M%d 0h12v12z'/>", CELL_WIDTH - 14);
    DRAW(p, "</g>");
}

static void draw_panel(pen *p, const view_panel *panel) {
    const view_frame *f = &p->s->frames[panel->array];
    DRAW(p, "<g class='panel' transform='translate(%.0f %.0f)'><g class='cells'>", panel->x,
         panel->y);
    for (int slot = 0; slot < f->count; slot++)
        draw_cell(p, panel, slot);
    DRAW(p, "</g>");
    if (f->width)
        draw_axes(p, f);
    draw_name(p, panel);
    DRAW(p, "</g>\n");
}

static void find_top(const view_scene *s, const view_spot *spot, double *x, double *y) {
    const view_panel *panel = &s->panels[spot->panel];
    const int columns = s->frames[panel->array].columns;
    const int row = spot->slot / columns;
    *x = panel->x + (spot->slot % columns + 0.5) * CELL_WIDTH;
    *y = panel->y + row * CELL_HEIGHT;
}

static void draw_arrows(pen *p) {
    const view_scene *s = p->s;
    gs_text *all = &(gs_text){s->arena};
    int count = 0;
    for (size_t k = 0; k < s->block->access_count; k++) {
        const report_access *a = &s->block->accesses[k];
        for (uint32_t j = 0; s->spots[k].has_arrows && j < a->source_count; j++) {
            double x, y, to_x, to_y;
            if (!view_has_arrow(s, a->sources[j], k) || count++ >= MOST_ARROWS)
                continue;
            find_top(s, &s->spots[a->sources[j]], &x, &y);
            find_top(s, &s->spots[k], &to_x, &to_y);
            y += CELL_HEIGHT - 1;
            const double bend = fmax((to_y - y) / 2, CELL_HEIGHT);
            const double head = fmin(2.5 * s->scale, 12);
            gs_text_format(all,
                           "<path class='t%d' d='M%.0f %.0fC%.0f %.0f %.0f %.0f %.0f %.0fm%.1f "
                           "%.1fl%.1f %.1f %.1f %.1f'/>",
                           colour_of(s, (int)a->thread), x, y, x, y + bend, to_x, to_y - bend, to_x,
                           to_y, -head, -2 * head, head, 2 * head, head, -2 * head);
        }
    }
    DRAW(p, "<g class='arrows' stroke-width='%.1f' stroke-opacity='%.2f'>%s</g>",
         s->scale * (count > FEW_ARROWS ? 1.1 : 1.6), count > FEW_ARROWS ? 0.6 : 0.9,
         gs_text_string(all));
}

/* Breaks a sentence between words. Returns where it ends. */
static double draw_sentence(pen *p, const char *kind, const char *words, double width, double y) {
    const size_t most = (size_t)(width - 2 * MARGIN) * 2 / 13;
    for (size_t length; *words; words += length, y += LINE) {
        for (length = strnlen(words, most);
             length > most / 2 && words[length] && words[length - 1] != ' ';)
            length--;
        DRAW(p, "<text class='%s' x='%d' y='%.0f'>%s</text>", kind, MARGIN, y + LINE,
             view_escaped(p->s->arena, gs_substring(p->s->arena, words, length)));
    }
    return y;
}

static double draw_captions(pen *p, double width, double y) {
    const view_scene *s = p->s;
    const gs_strings notes = view_left_out(s);
    int shown = 0;
    for (const gs_finding *f = s->findings->judged.findings; f; f = f->next)
        if (strcmp(f->kernel, s->launch->kernel) == 0 && f->locations && shown++ < MOST_FINDINGS)
            y = draw_sentence(p, "caption found",
                              gs_format(s->arena, "◥ Line %d: %s", f->locations->line, f->message),
                              width, y);
    for (size_t k = 0; k < notes.count; k++)
        y = draw_sentence(p, "small", notes.items[k], width, y);
    return y;
}

const char *view_picture(view_scene *s, const char *style) {
    pen p = {s, {s->arena}};
    const double width = s->width / s->scale;
    DRAW(&p, "<g class='threads' transform='scale(%.3f)'>", s->scale);
    const double top = (draw_heading(&p, width) + 24) * s->scale;
    DRAW(&p, "</g>\n<g class='flow' transform='translate(0 %.0f)'>", top);
    draw_arrows(&p);
    for (int k = 0; k < s->panel_count; k++)
        draw_panel(&p, &s->panels[k]);
    DRAW(&p, "</g>\n<g transform='scale(%.3f)'>", s->scale);
    double bottom = (top + s->height) / s->scale + 8;
    bottom = ((style ? draw_captions(&p, width, bottom) : bottom) + 12) * s->scale;
    return gs_format(
        s->arena,
        "<svg xmlns='http://www.w3.org/2000/svg' class='picture' viewBox='0 0 %.0f %.0f' "
        "width='%.0f' height='%.0f'>%s%s</g></svg>\n",
        s->width, bottom, width, bottom / s->scale,
        style
            ? gs_format(s->arena,
                        "<style>%s</style><rect width='100%%' height='100%%' fill='#fff'/>", style)
            : "",
        gs_text_string(&p.text));
}
