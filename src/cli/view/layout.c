/* Gives each panel its position, and chooses the arrows to draw.
 *
 * The panels of one depth make a row, which is centred. A wide picture is shrunk to be shown, so
 * its names and gaps are multiplied by the scene's scale, which keeps them legible. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <math.h>

/* Lengths that are multiplied by the scale. */
enum {
    NAME_WIDTH = 116, /* of a name that is beside its panel */
    NAME_HEIGHT = 34, /* of a name that is above its panel */
    MIN_PANEL_WIDTH = 96,
    PANEL_GAP = 22
};

/* Lengths that are not. */
enum {
    AXIS_WIDTH = 26,       /* for the numbers of a table's rows */
    MIN_WIDTH = 560,       /* of the picture */
    MIN_WARP_WIDTH = 900,  /* of a picture that has more than half a warp of threads to show */
    FULL_SIZE_WIDTH = 1000 /* a wider picture has a scale above 1 */
};

enum { MAX_NAMED_BESIDE = 2 }; /* in a row of more panels, the names go above them */

/* ---- Panels ---- */

static double axis_width_of(const view_scene *s, const view_panel *p) {
    return s->arrays[p->array].row_length ? AXIS_WIDTH : 0;
}

/* With its axis and its name. */
static double width_of(const view_scene *s, const view_panel *p) {
    const double width = s->arrays[p->array].columns * CELL_WIDTH + axis_width_of(s, p);
    if (p->is_named_beside)
        return width + NAME_WIDTH * s->scale;
    return fmax(width, MIN_PANEL_WIDTH * s->scale);
}

/* Of its cells alone. */
static double height_of(const view_scene *s, const view_panel *p) {
    const view_array *array = &s->arrays[p->array];
    return (double)gs_ceil_div(array->cell_count, array->columns) * CELL_HEIGHT;
}

/* ---- Rows of panels ---- */

static int panels_in_row(const view_scene *s, int depth) {
    int count = 0;
    for (int k = 0; k < s->panel_count; k++)
        if (s->panels[k].depth == depth)
            count++;
    return count;
}

static double row_width(const view_scene *s, int depth) {
    double width = -PANEL_GAP * s->scale; /* The last panel has no gap after it. */
    for (const view_panel *p = s->panels; p < s->panels + s->panel_count; p++)
        if (p->depth == depth)
            width += width_of(s, p) + PANEL_GAP * s->scale;
    return width;
}

/* The rows that have one panel all start where the widest of them does, so that equal indices lie
 * one above the other. */
static double row_start(const view_scene *s, int depth) {
    if (panels_in_row(s, depth) > 1)
        return (s->width - row_width(s, depth)) / 2;
    double widest = 0;
    for (const view_panel *p = s->panels; p < s->panels + s->panel_count; p++)
        if (panels_in_row(s, p->depth) == 1)
            widest = fmax(widest, width_of(s, p));
    return (s->width - widest) / 2;
}

/* Each array's panels stay together. Returns the bottom of the row. */
static double position_row(view_scene *s, int depth, double top) {
    double left = row_start(s, depth);
    double bottom = top;
    for (int array = 0; array < (int)s->block->array_count; array++) {
        for (view_panel *p = s->panels; p < s->panels + s->panel_count; p++) {
            if (p->depth != depth || p->array != array)
                continue;
            const double axis_height = axis_width_of(s, p) * 2 / 3;
            p->x = left + axis_width_of(s, p);
            p->y = top + axis_height;
            if (p->is_named_beside)
                p->x += NAME_WIDTH * s->scale;
            else
                p->y += NAME_HEIGHT * s->scale;
            left += width_of(s, p) + PANEL_GAP * s->scale;
            bottom = fmax(bottom, p->y + height_of(s, p));
        }
    }
    return bottom;
}

static double picture_width(const view_scene *s, int deepest) {
    double width = s->thread_count > VIEW_LANES / 2 ? MIN_WARP_WIDTH : MIN_WIDTH;
    for (int depth = 0; depth <= deepest; depth++)
        width = fmax(width, row_width(s, depth) + 2 * VIEW_MARGIN * s->scale);
    return width;
}

/* A picture of many rows is kept short, and a wide one gives its long arrows more room. */
static double gap_between_rows(const view_scene *s, int deepest) {
    enum { DEEP = 4, TIGHT_GAP = 42, USUAL_GAP = 64, LOOSE_GAP = 110 };
    const double wide_scale = 1.5;
    if (deepest >= DEEP)
        return TIGHT_GAP * s->scale;
    return (s->scale > wide_scale ? LOOSE_GAP : USUAL_GAP) * s->scale;
}

/* ---- Arrows ----
 *
 * A tree can have many arrows and still be read, but a product of matrices cannot. So writes are of
 * two sorts. If those with a few sources have too many arrows, only every so many threads' are
 * drawn. If those with many sources do, only one thread's are. */

enum {
    FEW_SOURCES = 4,
    FEW_ARROWS = 64,
    MAX_ARROWS_IN_ONE_ROW = 1100, /* if every array is one row of cells */
    MAX_ARROWS_IN_TABLES = 240    /* otherwise */
};

static void choose_arrows(view_scene *s) {
    const report_block *b = s->block;
    int64_t narrow_arrows = 0; /* into writes with a few sources */
    int64_t wide_arrows = 0;
    uint32_t first_wide_thread = UINT32_MAX;
    int64_t max_narrow_arrows = MAX_ARROWS_IN_ONE_ROW;
    for (size_t k = 0; k < b->access_count; k++) {
        const report_access *a = &b->accesses[k];
        if (a->source_count <= FEW_SOURCES) {
            narrow_arrows += a->source_count;
        } else {
            wide_arrows += a->source_count;
            first_wide_thread = (uint32_t)gs_smaller(first_wide_thread, a->thread);
        }
        if (s->arrays[a->array].cell_count != s->arrays[a->array].columns)
            max_narrow_arrows = MAX_ARROWS_IN_TABLES;
    }

    /* An odd stride does not pick the same column in each row of a tile. */
    const int64_t stride =
        narrow_arrows <= max_narrow_arrows ? 1 : (narrow_arrows / FEW_ARROWS) | 1;
    for (size_t k = 0; k < b->access_count; k++) {
        const report_access *a = &b->accesses[k];
        if (a->source_count <= FEW_SOURCES)
            s->accesses[k].has_arrows = a->thread % stride == 0;
        else
            s->accesses[k].has_arrows = wide_arrows <= FEW_ARROWS || a->thread == first_wide_thread;
        if (a->source_count && !s->accesses[k].has_arrows)
            s->lacks_arrows = true;
    }
}

void view_lay_out(view_scene *s) {
    int deepest = 0;
    for (view_panel *p = s->panels; p < s->panels + s->panel_count; p++) {
        p->is_named_beside = panels_in_row(s, p->depth) <= MAX_NAMED_BESIDE;
        deepest = (int)gs_larger(deepest, p->depth);
    }

    /* The width depends on the scale, which is chosen from the width at a scale of 1. */
    s->scale = 1;
    s->scale = fmax(1, picture_width(s, deepest) / FULL_SIZE_WIDTH);
    s->width = picture_width(s, deepest);

    double top = 0;
    for (int depth = 0; depth <= deepest; depth++) {
        if (panels_in_row(s, depth)) {
            s->height = position_row(s, depth, top);
            top = s->height + gap_between_rows(s, deepest);
        }
    }
    choose_arrows(s);
}
