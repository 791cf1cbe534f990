/* The typed loops that the CPU's untyped drivers call. The same templates are built into the
 * library for the built-in operators, and compiled at run time for the user's. */
#ifndef GS_CPU_LEAF_H
#define GS_CPU_LEAF_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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

/* Packed keys, and values of 1, 2, 4, 8 or 16 bytes beside them; or of none. */
typedef struct gs_items {
    char *keys, *values;
} gs_items;

static inline void gs_move_value(char *dst, int64_t to, const char *src, int64_t from, int size) {
    if (size == 4)
        memcpy(dst + to * 4, src + from * 4, 4);
    else if (size == 8)
        memcpy(dst + to * 8, src + from * 8, 8);
    else if (size)
        memcpy(dst + to * size, src + from * size, (size_t)size);
}

/* All are stable. `context` is what the comparison needs. */
typedef struct gs_order_leaves {
    void (*insert)(gs_items items, int64_t count, int value_size, const void *context);
    /* Stops when either run is used up, and gives how much it took from each: from b as its result.
     */
    int64_t (*merge)(gs_items out, gs_items a, int64_t *a_count, gs_items b, int64_t b_count,
                     int value_size, const void *context);
    /* How many keys come before `value`; or with `right`, do not come after it. */
    int64_t (*search)(const char *sorted, int64_t count, const char *value, bool right,
                      const void *context);
} gs_order_leaves;

/* No more rows than this are folded one after another. */
enum { GS_SERIAL_ROWS = 64 };

#endif
