/* A scene is one block's trace, laid out as a picture.
 *
 * An element of an array is drawn as a *cell*, and an array at one time as a *panel* of cells. An
 * array that the block writes in several phases has a panel for each. Data flows down the picture:
 * a panel lies below those that its values came from, and arrows join their cells.
 *
 * array.c chooses the elements to draw, scene.c puts each access in a panel, and layout.c gives the
 * panels their positions. picture.c then draws the scene, and page.c makes a page of many. */
#ifndef GS_CLI_VIEW_SCENE_H
#define GS_CLI_VIEW_SCENE_H

#include "base/file.h"
#include "cli/view.h"
#include "report/trace.h"

enum {
    /* In the picture's units, which are pixels while the scale is 1. */
    CELL_WIDTH = 40,
    CELL_HEIGHT = 30,
    VIEW_MARGIN = 16,

    VIEW_LANES = 32,
    VIEW_MAX_CELLS = 14000, /* in all the panels of a picture, roughly */

    VIEW_NONE = -1,   /* in place of a cell, a panel or a thread */
    VIEW_INITIAL = -1 /* the subphase of a panel that shows an array before the block wrote it */
};

typedef struct view_shape {
    uint64_t rank, extents[REPORT_MOST_RANK];
} view_shape;

/* A shape that the user has given, as "[LAUNCH:]NAME=AxB...". */
typedef struct view_given_shape {
    uint64_t launch;  /* 0 for every launch */
    const char *name; /* it does not end with a NUL */
    size_t name_length;
    view_shape shape;
} view_given_shape;

/* The part of an array that is drawn. Each of the array's panels has these same cells. */
typedef struct view_array {
    const report_array *traced;
    view_shape shape;

    /* If the cells are drawn in the array's own rows and columns, the number of elements in one of
     * its rows. If they are drawn as a plain list, 0. */
    int64_t row_length;

    int cell_count, columns;
    int64_t *indices;            /* of each cell's element, in rising order */
    const char **initial_values; /* of each cell before the block; NULL where it is not known */
    bool is_cut;                 /* some elements that the block used are left out */
} view_array;

typedef struct view_cell {
    const char *value; /* or NULL */
    int writer;        /* the last thread that wrote it in this panel, or VIEW_NONE */
    bool is_read, has_finding;
} view_cell;

typedef struct view_panel {
    int array;
    uint64_t phase; /* how many barriers have opened before its writes */

    /* This orders the writes of one phase. A write comes one subphase after those that it uses or
     * replaces. */
    int subphase;

    int depth; /* its row of panels, from the top */
    view_cell *cells;
    double x, y;          /* of the top left corner of its cells */
    bool is_named_beside; /* its name is at its left, and not above it */
} view_panel;

/* How one access is drawn. */
typedef struct view_access {
    int panel;
    int cell;        /* VIEW_NONE if its element is left out */
    unsigned marks;  /* the trace's, without those that no finding confirms */
    bool has_arrows; /* in the whole picture, which may have room only for some arrows */
} view_access;

typedef struct view_scene {
    /* Given to view_make_scene. */
    gs_arena *arena;
    const report_launch *launch;
    const report_block *block;
    const report *findings;

    int thread_count;
    view_array *arrays;    /* one for each of the block's */
    view_access *accesses; /* one for each of the block's */
    view_panel *panels;
    int panel_count;
    bool has_finding;  /* on one of its accesses */
    bool is_merged;    /* there was no room for a panel, so its writes went to an earlier one */
    bool lacks_arrows; /* some access has sources, but no arrows */

    double width, height;
    double scale; /* of text, lines and gaps, which grow with a wide picture while cells do not */
} view_scene;

/* ---- array.c ---- */

/* Reads the value of --shape, into which `given` then points. */
gs_status view_read_shape(const char *text, view_given_shape *given);

/* Fills one of the scene's `arrays`. `shapes` is as in cli_view_options. */
gs_status view_make_array(view_scene *s, uint32_t number, const char *const *shapes);

/* The cell that shows the element with that index, or VIEW_NONE. */
int view_cell_of(const view_array *array, int64_t index);

/* ---- scene.c ---- */

/* Fills the rest of a scene that has only its first four fields. */
gs_status view_make_scene(view_scene *s, const char *const *shapes);

/* ---- layout.c ---- */

/* Sets the scene's size and its panels' positions, and chooses the arrows to draw. */
void view_lay_out(view_scene *s);

/* ---- words.c ---- */

/* The coordinates of a thread or a block, such as "5" or "(1,2)", given blockDim or gridDim. */
const char *view_coordinates(gs_arena *arena, uint64_t number, const uint64_t dim[3]);

/* Extents as text, such as "3×3". */
const char *view_extents(gs_arena *arena, const uint64_t *extents, uint64_t rank);

/* A launch's size, such as "2×2 blocks of 64 threads". */
const char *view_launch_size(gs_arena *arena, const report_launch *l);

/* The text, made safe to put in HTML or XML. */
const char *view_escaped(gs_arena *arena, const char *text);

/* Sentences that say what the picture leaves out. */
gs_strings view_left_out(const view_scene *s);

/* ---- picture.c ---- */

/* The scene as an <svg> element. With a `style` sheet it is a still picture, which has that sheet
 * and captions of its own. With NULL it is for the page, which has both already. */
const char *view_picture(view_scene *s, const char *style);

/* ---- page.c ---- */

/* Reads one of the files of viewer/, from beside the command. */
gs_status view_read_asset(gs_arena *arena, const char *name, char **text);

/* Writes a page that has as many of the trace's blocks as fit, and opens at `first`. */
gs_status view_write_page(gs_output *output, report_trace *trace, report *findings,
                          const cli_view_options *o, const report_block *first);

#endif
