/* Gives each panel its place: a row for each depth. Lengths that are not cells' go by the scale. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <math.h>

enum { NAME_BESIDE = 104, NAME_ABOVE = 34, AXIS = 26, GAP = 22, MARGIN = 16, LEAST_PANEL = 84 };
enum { NARROWEST = 560, WIDE_ENOUGH = 1000, MOST_BESIDE = 2 };
enum { FEW_ARROWS = 240, MOST_ARROWS = 1600, SMALL_FAN = 4 };

static double axis_of(const view_scene *s, const view_panel *p) {
    return s->frames[p->array].width ? AXIS : 0;
}

static double width_of(const view_scene *s, const view_panel *p) {
    const double own = s->frames[p->array].columns * CELL_WIDTH + axis_of(s, p);
    return p->is_named_beside ? own + NAME_BESIDE * s->scale : fmax(own, LEAST_PANEL * s->scale);
}

static double height_of(const view_scene *s, const view_panel *p) {
    const view_frame *f = &s->frames[p->array];
    const int rows = (f->count + f->columns - 1) / f->columns;
    return rows * CELL_HEIGHT;
}

static double row_width(const view_scene *s, int depth) {
    double width = -GAP * s->scale;
    for (const view_panel *p = s->panels; p < s->panels + s->panel_count; p++)
        width += p->depth == depth ? width_of(s, p) + GAP * s->scale : 0;
    return width;
}

/* An array's panels stay together. Returns where the row ends. */
static double place_row(view_scene *s, int depth, double top) {
    double x = (s->width - row_width(s, depth)) / 2, bottom = top;
    for (int array = 0; array < (int)s->block->array_count; array++) {
        for (view_panel *p = s->panels; p < s->panels + s->panel_count; p++) {
            if (p->depth != depth || p->array != array)
                continue;
            p->x = x + axis_of(s, p) + (p->is_named_beside ? NAME_BESIDE * s->scale : 0);
            p->y = top + axis_of(s, p) * 2 / 3 + (p->is_named_beside ? 0 : NAME_ABOVE * s->scale);
            x += width_of(s, p) + GAP * s->scale;
            bottom = fmax(bottom, p->y + height_of(s, p));
        }
    }
    return bottom;
}

/* A tree can have many arrows and still be read; a product of matrices cannot. */
static int arrow_stride(const view_scene *s) {
    int64_t arrows = 0, writes = 0;
    for (size_t k = 0; k < s->block->access_count; k++)
        arrows += s->block->accesses[k].source_count,
            writes += s->block->accesses[k].source_count > 0;
    if (arrows <= FEW_ARROWS || (arrows <= MOST_ARROWS && arrows <= SMALL_FAN * writes))
        return 1;
    return (int)gs_smaller(arrows / FEW_ARROWS + 1, s->threads) | 1;
}

void view_lay_out(view_scene *s) {
    int deepest = 0;
    for (view_panel *p = s->panels; p < s->panels + s->panel_count; p++) {
        int in_row = 0;
        for (const view_panel *q = s->panels; q < s->panels + s->panel_count; q++)
            in_row += q->depth == p->depth;
        p->is_named_beside = in_row <= MOST_BESIDE;
        deepest = (int)gs_larger(deepest, p->depth);
    }
    s->scale = 1;
    for (int pass = 0; pass < 2; pass++) {
        s->scale = pass ? fmax(1, s->width / WIDE_ENOUGH) : 1;
        s->width = s->threads > VIEW_LANES / 2 ? WIDE_ENOUGH * 0.9 : NARROWEST;
        for (int depth = 0; depth <= deepest; depth++)
            s->width = fmax(s->width, row_width(s, depth) + 2 * MARGIN * s->scale);
    }
    const double between = (deepest > 3 ? 42 : 64) * s->scale;
    s->height = 0;
    for (int depth = 0; depth <= deepest; depth++)
        if (row_width(s, depth) > 0)
            s->height = place_row(s, depth, s->height ? s->height + between : 0);
    s->arrow_stride = arrow_stride(s);
}
