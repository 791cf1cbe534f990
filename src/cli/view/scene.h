/* One block's trace, laid out. Data flows down: each panel is an array at one time, and lies below
 * those that its values came from. */
#ifndef GS_CLI_VIEW_SCENE_H
#define GS_CLI_VIEW_SCENE_H

#include "base/file.h"
#include "cli/view.h"
#include "report/trace.h"

enum { CELL_WIDTH = 40, CELL_HEIGHT = 30, VIEW_LANES = 32, VIEW_COLOURS = 9, NOWHERE = -1 };
enum { VIEW_MOST_CELLS = 14000 };

typedef struct view_shape {
    const char *name;
    size_t name_length;
    uint64_t launch, rank, extents[REPORT_MOST_RANK];
} view_shape;

/* The elements of an array that are drawn, in each of its panels. */
typedef struct view_frame {
    const report_array *array;
    view_shape shape;
    int64_t width; /* of the array's rows if they are the frame's, and 0 for a plain list */
    int64_t *cells;
    int count, columns;
    const char **first; /* their values before the block */
    bool is_cut;        /* some that were used are left out */
} view_frame;

typedef struct view_cell {
    const char *value;
    int writer; /* a thread, or NOWHERE */
    bool is_read, has_finding;
} view_cell;

/* A write is one step later than the writes of its phase that it depends on. */
typedef struct view_panel {
    int array, step, depth; /* a step of NOWHERE is before all writes */
    uint64_t phase;
    view_cell *cells;
    double x, y;
    bool is_named_beside;
} view_panel;

/* Where an access is drawn. */
typedef struct view_spot {
    int panel, slot;
    unsigned marks;  /* without those that no finding bears out */
    bool has_arrows; /* in the whole picture, where there may be room only for some */
} view_spot;

typedef struct view_scene {
    gs_arena *arena;
    const report_launch *launch;
    const report_block *block;
    const report *findings;
    int threads;
    view_frame *frames;
    view_panel *panels;
    int panel_count;
    view_spot *spots;
    bool has_finding, is_merged, lacks_arrows;

    double width, height;
    double scale; /* of words and lines, which grow with a wide picture */
} view_scene;

/* frame.c. The first reads "[LAUNCH:]NAME=AxB...". */
gs_status view_read_shape(const char *text, view_shape *shape);
gs_status view_make_frame(view_scene *s, uint32_t array, const char *const *shapes);
int view_slot_of(const view_frame *f, int64_t index);

/* scene.c, and layout.c, which it calls. It is given the first four fields. */
gs_status view_make_scene(view_scene *s, const char *const *shapes);
void view_lay_out(view_scene *s);
bool view_has_arrow(const view_scene *s, size_t from, size_t to);

/* words.c. Coordinates are such as "5" or "(1,2)", and extents such as "3×3". */
const char *view_coordinates(gs_arena *arena, uint64_t number, const uint64_t sides[3]);
const char *view_extents(gs_arena *arena, const uint64_t *extents, uint64_t rank);
const char *view_launch_name(gs_arena *arena, const report_launch *l);
const char *view_escaped(gs_arena *arena, const char *text);
gs_strings view_left_out(const view_scene *s);

/* picture.c: an <svg> element. A still has its style, and says in words what the page does. */
const char *view_picture(view_scene *s, const char *style);

/* page.c */
gs_status view_read_asset(gs_arena *arena, const char *name, char **text);
gs_status view_write_page(gs_output *output, report_trace *trace, report *findings,
                          const cli_view_options *o, const report_block *first);

#endif
