/* Gives each panel its place: a row for each depth. Lengths that are not cells' go by the scale. */
#include "base/integer.h"
#include "cli/view/scene.h"

#include <math.h>

enum { NAME_BESIDE = 116, NAME_ABOVE = 34, AXIS = 26, GAP = 22, MARGIN = 16, LEAST_PANEL = 96 };
enum { NARROWEST = 560, WIDE_ENOUGH = 1000, MOST_BESIDE = 2 };
enum { SMALL_FAN = 4, FEW_ARROWS = 64, MANY_ARROWS = 240, MOST_ARROWS = 1100 };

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

/* The rows that have one panel start together, so that equal indices lie one above the other. */
static double width_to_centre(const view_scene *s, int depth) {
    double widest = 0;
    bool is_alone = false;
    for (const view_panel *p = s->panels; p < s->panels + s->panel_count; p++) {
        if (width_of(s, p) < row_width(s, p->depth) - 1)
            continue;
        widest = fmax(widest, width_of(s, p));
        is_alone |= p->depth == depth;
    }
    return is_alone ? widest : row_width(s, depth);
}

/* An array's panels stay together. Returns where the row ends. */
static double place_row(view_scene *s, int depth, double top) {
    double x = (s->width - width_to_centre(s, depth)) / 2;
    double bottom = top;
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
static void choose_arrows(view_scene *s) {
    const report_access *accesses = s->block->accesses;
    int64_t arrows[2] = {0}; /* into writes with few sources, and with many */
    uint32_t first_wide = UINT32_MAX;
    bool is_flat = true;
    for (const report_access *a = accesses; a < accesses + s->block->access_count; a++) {
        arrows[a->source_count > SMALL_FAN] += a->source_count;
        first_wide = a->source_count > SMALL_FAN && a->thread < first_wide ? a->thread : first_wide;
        is_flat &= s->frames[a->array].count == s->frames[a->array].columns;
    }
    const int64_t stride =
        arrows[0] <= (is_flat ? MOST_ARROWS : MANY_ARROWS) ? 1 : arrows[0] / FEW_ARROWS | 1;
    for (size_t k = 0; k < s->block->access_count; k++) {
        const report_access *a = &accesses[k];
        if (a->source_count > SMALL_FAN ? arrows[1] <= FEW_ARROWS || a->thread == first_wide
                                        : a->thread % stride == 0)
            s->spots[k].has_arrows = true;
        else
            s->lacks_arrows |= a->source_count > 0;
    }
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
    const double between = (deepest > 3 ? 42 : s->scale > 1.5 ? 110 : 64) * s->scale;
    s->height = 0;
    for (int depth = 0; depth <= deepest; depth++)
        if (row_width(s, depth) > 0)
            s->height = place_row(s, depth, s->height ? s->height + between : 0);
    choose_arrows(s);
}
