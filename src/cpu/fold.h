/* What the CPU's reduce and scan share.
 *
 * The results are cut into strips, and each strip along the folded direction into tiles that fit in
 * L2. A strip is a run of columns if neighbours in memory go to different results, and otherwise a
 * few short rows or one long one. Tiles' totals are folded as a binary tree. None of this depends
 * on the number of threads, so neither do the results. */
#ifndef GS_CPU_FOLD_H
#define GS_CPU_FOLD_H

#include "cpu/tile.h"

typedef struct gs_fold_task {
    gs_task task;
    const gs_fold *fold;
    const gs_fold_leaves *leaves;
    gs_mapper mapper;
    bool across;
    int64_t length;        /* of the folded direction */
    int64_t run;           /* results that strips may be cut from without a break */
    int64_t width, depth;  /* of a whole tile: results, and values for each */
    int64_t strips, tiles; /* in all, and in a strip */
    int threads;
    int64_t row_bytes; /* of an acc for each of a strip's results */
    int64_t tree_bytes, values_bytes, thread_bytes;
    char *scratch;
} gs_fold_task;

/* Those of a built-in operator, or compiled for the user's. */
gs_status gs_fold_find_leaves(gs_call *call, const gs_fold *fold, const gs_fold_leaves **leaves);

/* Appends a task of `size` bytes that starts with a gs_fold_task, and cuts up its work. */
gs_status gs_fold_task_add(gs_call *call, const gs_fold *fold, size_t size,
                           gs_status (*run)(const gs_task *, gs_stream *), gs_fold_task **task);

/* Gives each of `threads` a buffer for a tile's values, a tree, and `extra` bytes after those. */
gs_status gs_fold_task_reserve(gs_call *call, gs_fold_task *task, int64_t tasks, int64_t extra);

typedef struct gs_fold_tile {
    int64_t result, width; /* the first of the strip's results, and how many */
    int64_t place, depth;
    gs_plane values; /* rows are results, unless the task is across */
    gs_plane dst;    /* where a scan can write its results as they lie in `values`, or no data */
} gs_fold_tile;

gs_fold_tile gs_fold_strip(const gs_fold_task *task, int64_t strip);

/* Finds a tile's values in the source, or computes them into `buffer`. */
gs_fold_tile gs_fold_fetch(const gs_fold_task *task, int64_t strip, int64_t tile, char *buffer);
void gs_fold_total(const gs_fold_task *task, const gs_fold_tile *tile, void *accs);

/* A binary counter of totals: level k holds the fold of 2^k tiles if bit k of `count` is set. */
void gs_tree_push(const gs_fold_task *task, char *tree, int64_t count, char *accs, int64_t width);
void gs_tree_total(const gs_fold_task *task, const char *tree, int64_t count, char *accs,
                   int64_t width);

/* The type of an acc's leading part, which is the result. */
static inline gs_dtype gs_fold_result_dtype(const gs_fold *fold) {
    return gs_op_finds_place(fold->op) ? GS_I64 : fold->value_dtype;
}

#endif
