/* The typed loops that the CPU's untyped drivers call. The same templates are built into the
 * library for the built-in operators, and compiled at run time for the user's. */
#ifndef GS_CPU_LEAF_H
#define GS_CPU_LEAF_H

#include <stdbool.h>
#include <stdint.h>

/* One operand's part of a tile of rows and columns. Strides are in bytes. */
typedef struct gs_plane {
    char *data;
    int64_t row_stride, col_stride;
} gs_plane;

typedef void gs_map_leaf(const gs_plane *planes, int64_t rows, int64_t cols, const void *scalars);

/* Values are packed along each row. `first` is the place of the first along the folded direction.
 * Every fold is pairwise, in an order that depends on the counts alone. */
typedef struct gs_fold_leaves {
    void (*identity)(void *accs, int64_t count);
    /* into[k] = earlier[k] folded with later[k]; any of them may be the same. */
    void (*merge)(void *into, const void *earlier, const void *later, int64_t count);

    /* An acc for each row; the rows are packed too. */
    void (*reduce_rows)(void *accs, const void *values, int64_t rows, int64_t cols, int64_t first);
    void (*reduce_columns)(void *accs, gs_plane values, int64_t rows, int64_t cols, int64_t first);

    /* An acc for each value, which it may replace. Every row starts from the one carry. */
    void (*scan_rows)(void *accs, const void *values, int64_t rows, int64_t cols, int64_t first,
                      const void *carry, bool exclusive);
    /* Each column has a carry, and as many accs again follow them. All are overwritten. */
    void (*scan_columns)(gs_plane accs, gs_plane values, int64_t rows, int64_t cols, int64_t first,
                         void *carries, bool exclusive);
} gs_fold_leaves;

/* No more rows than this are folded one after another. */
enum { GS_SERIAL_ROWS = 64 };

#endif
