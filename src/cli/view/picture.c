/* Draws a scene as SVG: a title and the threads, then the panels with their arrows, and in a still
 * picture, captions.
 *
 * Elements get only classes here. viewer/picture.css styles them, and viewer/picture.js finds them
 * by their classes and their order. The title, the threads and the captions are in groups that are
 * multiplied by the scene's scale, so their `width` is the picture's divided by that. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* viewer/model.js has these two as well. */
enum {
    COLOURS = 9,     /* the classes t0 to t8 */
    SMALL_BLOCK = 64 /* in a larger block, threads have no labels, and a warp has one colour */
};

typedef struct pen {
    view_scene *scene;
    gs_text text;
} pen;

#define DRAW(p, ...) gs_text_format(&(p)->text, __VA_ARGS__)

typedef struct point {
    double x, y;
} point;

typedef struct box {
    double x, y, width, height;
} box;

static int colour_of(const view_scene *s, int thread) {
    return (s->thread_count > SMALL_BLOCK ? thread / VIEW_LANES : thread) % COLOURS;
}

/* The name, escaped, and cut short if it is longer than `max_length`. */
static const char *short_name(gs_arena *arena, const char *name, size_t max_length) {
    if (strlen(name) > max_length)
        name = gs_format(arena, "%.*s…", (int)max_length - 1, name);
    return view_escaped(arena, name);
}

/* A value in as many characters as fit in a cell. viewer/picture.js shortens values likewise. */
static const char *short_value(gs_arena *arena, const char *value) {
    enum { MAX_LENGTH = 5 };
    if (!value || strcmp(value, REPORT_UNDEFINED_VALUE) == 0)
        return "";
    if (strlen(value) <= MAX_LENGTH)
        return value;
    const double x = strtod(value, NULL);
    const double magnitude = fabs(x);
    if (magnitude >= 0.01 && magnitude < 10)
        return gs_format(arena, "%.2f", x);
    if (magnitude >= 10 && magnitude < 100)
        return gs_format(arena, "%.1f", x);
    if (magnitude >= 100 && magnitude < 99999.5)
        return gs_format(arena, "%.0f", x);

    /* "1e+06" becomes "1e6". */
    const char *scientific = gs_format(arena, "%.0e", x);
    const char *e = strchr(scientific, 'e');
    if (!e)
        return value;
    return gs_format(arena, "%.*se%ld", (int)(e - scientific), scientific, strtol(e + 1, NULL, 10));
}

/* ---- The title and the threads ---- */

static bool is_idle(const view_scene *s, int thread) {
    return s->block->busy && s->block->busy[thread] == '0';
}

/* A thread's coordinates, without brackets. */
static const char *label_of(const view_scene *s, int thread) {
    const char *name = view_coordinates(s->arena, (uint64_t)thread, s->launch->block_dim);
    return *name == '(' ? gs_substring(s->arena, name + 1, strlen(name) - 2) : name;
}

/* `room` includes the gap before the next thread. */
static void draw_thread(pen *p, int thread, box room) {
    enum { NARROW = 12, GAP = 3, CORNER = 5, NARROW_GAP = 1, NARROW_CORNER = 1 };
    const view_scene *s = p->scene;
    const bool is_narrow = room.width <= NARROW;
    DRAW(p, "<g class='thread t%d%s' transform='translate(%.1f %.1f)'>", colour_of(s, thread),
         is_idle(s, thread) ? " idle" : "", room.x, room.y);
    DRAW(p, "<rect width='%.1f' height='%.0f' rx='%d'/>",
         room.width - (is_narrow ? NARROW_GAP : GAP), room.height,
         is_narrow ? NARROW_CORNER : CORNER);
    if (s->thread_count <= SMALL_BLOCK)
        DRAW(p, "<text x='%.1f' y='14'>%s</text>", (room.width - GAP) / 2, label_of(s, thread));
    DRAW(p, "</g>");
}

static void draw_warp(pen *p, int warp, box room) {
    enum { LABEL_WIDTH = 52, WARP_GAP = 8, MAX_THREAD_WIDTH = 34, MIDDLE_TO_BASELINE = 4 };
    const view_scene *s = p->scene;
    const double lanes = (double)gs_smaller(s->thread_count, VIEW_LANES);
    const double thread_width =
        fmin(MAX_THREAD_WIDTH, (room.width - LABEL_WIDTH - WARP_GAP) / lanes);
    DRAW(p, "<text class='small' x='%.0f' y='%.0f'>warp %d</text>", room.x,
         room.y + room.height / 2 + MIDDLE_TO_BASELINE, warp);
    for (int lane = 0; lane < VIEW_LANES && warp * VIEW_LANES + lane < s->thread_count; lane++)
        draw_thread(p, warp * VIEW_LANES + lane,
                    (box){.x = room.x + LABEL_WIDTH + thread_width * lane,
                          .y = room.y,
                          .width = thread_width,
                          .height = room.height});
}

/* A small block has a row for each warp. Returns the bottom of the last row. */
static double draw_warps(pen *p, double width) {
    enum { TOP = 40, ROW_GAP = 5, LABELLED_HEIGHT = 20, PLAIN_HEIGHT = 11, WARPS_IN_A_ROW = 4 };
    const view_scene *s = p->scene;
    const bool is_small = s->thread_count <= SMALL_BLOCK;
    const int columns = is_small ? 1 : WARPS_IN_A_ROW;
    box room = {.width = (width - 2 * VIEW_MARGIN) / columns,
                .height = is_small ? LABELLED_HEIGHT : PLAIN_HEIGHT};
    for (int warp = 0; warp * VIEW_LANES < s->thread_count; warp++) {
        const int row = warp / columns;
        room.x = VIEW_MARGIN + room.width * (warp % columns);
        room.y = TOP + row * (room.height + ROW_GAP);
        draw_warp(p, warp, room);
    }
    return room.y + room.height;
}

static void draw_title(pen *p, double width) {
    enum { WIDTH_PER_CHARACTER = 24 }; /* so the kernel's name takes about half of the line */
    const view_scene *s = p->scene;
    DRAW(p, "<text class='title' x='%d' y='26'>%s", VIEW_MARGIN,
         short_name(s->arena, s->launch->kernel, (size_t)width / WIDTH_PER_CHARACTER));
    DRAW(p, "<tspan class='small' dx='10'>block %s, in %s",
         view_coordinates(s->arena, s->block->number, s->launch->grid_dim),
         view_launch_size(s->arena, s->launch));
    int idle_count = 0;
    for (int thread = 0; thread < s->thread_count; thread++)
        if (is_idle(s, thread))
            idle_count++;
    if (idle_count)
        DRAW(p, "; %d idle", idle_count);
    DRAW(p, "</tspan></text>");
}

/* ---- Panels ---- */

/* The phase of a panel of shared memory, and the shape of any other. */
static const char *describe_panel(const view_scene *s, const view_panel *panel) {
    const view_array *array = &s->arrays[panel->array];
    if (array->traced->space != SPACE_SHARED || panel->subphase == VIEW_INITIAL)
        return view_extents(s->arena, array->shape.extents, array->shape.rank);
    if (panel->subphase == 0)
        return gs_format(s->arena, "phase %" PRIu64, panel->phase + 1);
    return gs_format(s->arena, "phase %" PRIu64 ".%d", panel->phase + 1, panel->subphase);
}

/* Where the first of a name's two lines has its baseline, from the corner of the panel's cells. */
static point name_position(const view_scene *s, const view_panel *panel) {
    enum { AXIS_WIDTH = 24, AXIS_HEIGHT = 16, GAP_BESIDE = 8, ABOVE_MIDDLE = 2, ABOVE_TOP = 19 };
    const bool has_axes = s->arrays[panel->array].row_length != 0;
    if (panel->is_named_beside)
        return (point){.x = (has_axes ? -AXIS_WIDTH : 0) - GAP_BESIDE * s->scale,
                       .y = CELL_HEIGHT / 2.0 - ABOVE_MIDDLE * s->scale};
    return (point){.x = 0, .y = (has_axes ? -AXIS_HEIGHT : 0) - ABOVE_TOP * s->scale};
}

static void draw_name(pen *p, const view_panel *panel) {
    enum { MAX_LENGTH = 12 };
    static const char *const spaces[] = {
        [SPACE_GLOBAL] = "global", [SPACE_SHARED] = "shared", [SPACE_CONSTANT] = "constant"};
    const view_scene *s = p->scene;
    const report_array *array = s->arrays[panel->array].traced;
    const point at = name_position(s, panel);
    DRAW(p, "<g class='name%s' transform='translate(%.0f %.0f) scale(%.2f)'>",
         panel->is_named_beside ? " beside" : "", at.x, at.y, s->scale);
    DRAW(p, "<text class='array'>%s</text>", short_name(s->arena, array->name, MAX_LENGTH));
    DRAW(p, "<text class='small' y='13'>%s, %s</text></g>", spaces[array->space],
         describe_panel(s, panel));
}

/* Numbers a table's columns along its top, and its rows down its left. */
static void draw_axes(pen *p, const view_array *array) {
    enum { BASELINE = CELL_HEIGHT / 2 + 3 };
    for (int k = 0; k < array->cell_count; k++) {
        const int64_t row = report_floor_div(array->indices[k], array->row_length);
        const int64_t column = array->indices[k] - row * array->row_length;
        if (k < array->columns)
            DRAW(p, "<text class='axis' x='%d' y='-4'>%" PRId64 "</text>",
                 k * CELL_WIDTH + CELL_WIDTH / 2, column);
        if (k % array->columns == 0)
            DRAW(p, "<text class='axis' x='-12' y='%d'>%" PRId64 "</text>",
                 k / array->columns * CELL_HEIGHT + BASELINE, row);
    }
}

/* A cell of a list has no axes, so it shows its index above its value. */
static void draw_cell(pen *p, const view_panel *panel, int number) {
    enum { INSET = 1, TABLE_BASELINE = 18, LIST_BASELINE = 22, FLAG_SIZE = 12 };
    enum { WIDTH = CELL_WIDTH - 2 * INSET, HEIGHT = CELL_HEIGHT - 2 * INSET };
    const view_array *array = &p->scene->arrays[panel->array];
    const view_cell *cell = &panel->cells[number];
    const int64_t index = array->indices[number];
    DRAW(p, "<g class='cell");
    if (cell->is_read)
        DRAW(p, " read");
    if (cell->has_finding)
        DRAW(p, " found");
    if (index < 0 || (uint64_t)index >= array->traced->count)
        DRAW(p, " outside");
    if (cell->writer != VIEW_NONE)
        DRAW(p, " written t%d", colour_of(p->scene, cell->writer));
    DRAW(p, "' transform='translate(%d %d)'>", number % array->columns * CELL_WIDTH + INSET,
         number / array->columns * CELL_HEIGHT + INSET);

    DRAW(p, "<rect width='%d' height='%d'/>", WIDTH, HEIGHT);
    DRAW(p, "<text x='%d' y='%d'>%s</text>", WIDTH / 2,
         array->row_length ? TABLE_BASELINE : LIST_BASELINE,
         short_value(p->scene->arena, cell->value));
    if (!array->row_length)
        DRAW(p, "<text class='index' x='3' y='9'>%" PRId64 "</text>", index);
    if (cell->has_finding)
        DRAW(p, "<path class='flag' d='M%d 0h%dv%dz'/>", WIDTH - FLAG_SIZE, FLAG_SIZE, FLAG_SIZE);
    DRAW(p, "</g>");
}

static void draw_panel(pen *p, const view_panel *panel) {
    const view_array *array = &p->scene->arrays[panel->array];
    DRAW(p, "<g class='panel' transform='translate(%.0f %.0f)'><g class='cells'>", panel->x,
         panel->y);
    for (int k = 0; k < array->cell_count; k++)
        draw_cell(p, panel, k);
    DRAW(p, "</g>");
    if (array->row_length)
        draw_axes(p, array);
    draw_name(p, panel);
    DRAW(p, "</g>\n");
}

/* ---- Arrows. viewer/picture.js draws the same shape. ---- */

/* The middle of the top edge of an access's cell. */
static point top_of(const view_scene *s, const view_access *access) {
    const view_panel *panel = &s->panels[access->panel];
    const int columns = s->arrays[panel->array].columns;
    const int row = access->cell / columns;
    return (point){.x = panel->x + (access->cell % columns + 0.5) * CELL_WIDTH,
                   .y = panel->y + row * CELL_HEIGHT};
}

static bool are_two_cells(const view_access *a, const view_access *b) {
    return a->cell != VIEW_NONE && b->cell != VIEW_NONE &&
           (a->panel != b->panel || a->cell != b->cell);
}

/* A curve from the bottom of one cell to the top of another, and then a V for its head. */
static void draw_arrow(pen *p, const view_access *read, const view_access *write, int thread) {
    const double head_per_scale = 2.5;
    const double max_head = 12;
    const view_scene *s = p->scene;
    point from = top_of(s, read);
    from.y += CELL_HEIGHT - 1;
    const point to = top_of(s, write);
    const double bend = fmax((to.y - from.y) / 2, CELL_HEIGHT);
    const double head = fmin(head_per_scale * s->scale, max_head); /* half of its width */
    DRAW(p, "<path class='t%d' d='M%.0f %.0f", colour_of(s, thread), from.x, from.y);
    DRAW(p, "C%.0f %.0f %.0f %.0f %.0f %.0f", from.x, from.y + bend, to.x, to.y - bend, to.x, to.y);
    DRAW(p, "m%.1f %.1fl%.1f %.1f %.1f %.1f'/>", -head, -2 * head, head, 2 * head, head, -2 * head);
}

/* Many arrows are drawn thinner and fainter than a few. */
static void draw_arrows(pen *p) {
    enum { FEW_ARROWS = 56, MAX_ARROWS = 2000 };
    view_scene *s = p->scene;
    pen arrows = {.scene = s, .text = {.arena = s->arena}};
    int count = 0;
    for (size_t k = 0; k < s->block->access_count; k++) {
        const report_access *a = &s->block->accesses[k];
        const view_access *write = &s->accesses[k];
        for (uint32_t j = 0; write->has_arrows && j < a->source_count && count < MAX_ARROWS; j++) {
            const view_access *read = &s->accesses[a->sources[j]];
            if (are_two_cells(read, write)) {
                draw_arrow(&arrows, read, write, (int)a->thread);
                count++;
            }
        }
    }
    const double thickness = count > FEW_ARROWS ? 1.1 : 1.6;
    const double opacity = count > FEW_ARROWS ? 0.6 : 0.9;
    DRAW(p, "<g class='arrows' stroke-width='%.1f' stroke-opacity='%.2f'>%s</g>",
         s->scale * thickness, opacity, gs_text_string(&arrows.text));
}

/* ---- Captions ---- */

/* How much of the text goes on a line. It ends after a space, if its second half has one. */
static size_t line_length(const char *text, size_t max_length) {
    size_t length = strnlen(text, max_length);
    while (length > max_length / 2 && text[length] && text[length - 1] != ' ')
        length--;
    return length;
}

/* SVG does not wrap text. Returns the bottom of the last line. */
static double draw_caption(pen *p, const char *classes, const char *text, double width, double y) {
    enum { LINE_HEIGHT = 17 };
    const double character_width = 6.5;
    const size_t max_length = (size_t)(floor(width - 2 * VIEW_MARGIN) / character_width);
    gs_arena *arena = p->scene->arena;
    while (*text) {
        const size_t length = line_length(text, max_length);
        y += LINE_HEIGHT;
        DRAW(p, "<text class='%s' x='%d' y='%.0f'>%s</text>", classes, VIEW_MARGIN, y,
             view_escaped(arena, gs_substring(arena, text, length)));
        text += length;
    }
    return y;
}

/* The kernel's first findings, and what the picture leaves out. Returns the bottom of the last. */
static double draw_captions(pen *p, double width, double y) {
    enum { MAX_FINDINGS = 4 };
    const view_scene *s = p->scene;
    int shown = 0;
    for (const gs_finding *f = s->findings->judged.findings; f && shown < MAX_FINDINGS;
         f = f->next) {
        if (!f->locations || strcmp(f->kernel, s->launch->kernel) != 0)
            continue;
        const char *text = gs_format(s->arena, "◥ Line %d: %s", f->locations->line, f->message);
        y = draw_caption(p, "caption found", text, width, y);
        shown++;
    }
    const gs_strings notes = view_left_out(s);
    for (size_t k = 0; k < notes.count; k++)
        y = draw_caption(p, "small", notes.items[k], width, y);
    return y;
}

/* ---- The whole picture ---- */

/* Draws everything inside the <svg> element, and returns its height. */
static double draw_contents(pen *p, bool has_captions) {
    enum { GAP_ABOVE_PANELS = 24, GAP_BELOW_PANELS = 8, BOTTOM_MARGIN = 12 };
    const view_scene *s = p->scene;
    const double width = s->width / s->scale;

    DRAW(p, "<g class='threads' transform='scale(%.3f)'>", s->scale);
    draw_title(p, width);
    const double panels_top = (draw_warps(p, width) + GAP_ABOVE_PANELS) * s->scale;
    DRAW(p, "</g>\n");

    DRAW(p, "<g class='flow' transform='translate(0 %.0f)'>", panels_top);
    draw_arrows(p);
    for (int k = 0; k < s->panel_count; k++)
        draw_panel(p, &s->panels[k]);
    DRAW(p, "</g>\n");

    DRAW(p, "<g transform='scale(%.3f)'>", s->scale);
    double bottom = (panels_top + s->height) / s->scale + GAP_BELOW_PANELS;
    if (has_captions)
        bottom = draw_captions(p, width, bottom);
    DRAW(p, "</g>");
    return (bottom + BOTTOM_MARGIN) * s->scale;
}

const char *view_picture(view_scene *s, const char *style) {
    pen p = {.scene = s, .text = {.arena = s->arena}};
    if (style)
        DRAW(&p, "<style>%s</style><rect width='100%%' height='100%%' fill='#fff'/>", style);
    const double height = draw_contents(&p, style != NULL);
    return gs_format(s->arena,
                     "<svg xmlns='http://www.w3.org/2000/svg' class='picture' "
                     "viewBox='0 0 %.0f %.0f' width='%.0f' height='%.0f'>%s</svg>\n",
                     s->width, height, s->width / s->scale, height / s->scale,
                     gs_text_string(&p.text));
}
