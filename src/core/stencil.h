/* Stencils as the translator describes them and as the back ends receive them. A field is an array
 * that has neighbours, and a tap is one neighbour that the code reads. */
#ifndef GS_CORE_STENCIL_H
#define GS_CORE_STENCIL_H

#include "core/job.h"

struct gs_call;

typedef struct gs_tap {
    int argument; /* the field's number among the stencil's arguments */
    int64_t offsets[GS_WINDOW_DIMS];
    struct gs_tap *next;
} gs_tap;

/* How far a stencil looks along the last three axes. */
typedef struct gs_reach {
    int rank;         /* the most offsets that any neighbour has */
    bool is_computed; /* some offset is not a literal, so the members below are incomplete */
    int64_t least[GS_WINDOW_DIMS], most[GS_WINDOW_DIMS];
    gs_tap *taps;
} gs_reach;

/* The longest stride along the rows of a field on a GPU, in elements. */
enum { GS_MOST_FIELD_STEP = 4 };

/* A field, broadcast to the source's shape. Its strides are whole elements and not negative, and
 * the last is at most one element on the cpu. */
typedef struct gs_stencil_field {
    int argument;
    gs_operand operand;
} gs_stencil_field;

/* The job has the destination's shape, and has not been simplified. The fields are not among its
 * operands. Its text reads them through common/neighbour.h, whose macros the back end chooses. */
typedef struct gs_stenciling {
    gs_job job;
    int boundary;
    int64_t extents[GS_WINDOW_DIMS]; /* of the source's last axes, with 1 for those that it lacks */
    gs_reach reach;
    int field_count;
    gs_stencil_field *fields;
} gs_stenciling;

/* How far into the source the first result lies, along the window's axis k. */
int64_t gs_stencil_inset(const gs_stenciling *stencil, int k);

/* Adds a stencil as maps that load each neighbour by itself. This serves every stencil. */
gs_status gs_stencil_as_maps(struct gs_call *call, const gs_stenciling *stencil);

#endif
