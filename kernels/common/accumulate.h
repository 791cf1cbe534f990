/* What the back ends of scatter-add and bincount share with their kernels: the list of indices, and
 * the kernels' parameters. A "place" is a position along the indexed axis, and a "term" is a value
 * that is added to one. */
#ifndef GS_COMMON_ACCUMULATE_H
#define GS_COMMON_ACCUMULATE_H

#include "work.h"

/* Indices of any integer type, and the places that they may name. */
typedef struct gs_index_list {
    const char *data;
    int64_t count;
    int64_t stride; /* in bytes */
    int64_t places;
    int64_t are_bins; /* 1 for a bincount's values, which do not count from the end */
} gs_index_list;

/* Does what gs_index_check does, for an index of this list. */
GS_FN int64_t gs_place_of(const gs_index_list *list, int64_t index, bool is_unsigned,
                          gs_outcome *outcome) {
    if (!list->are_bins)
        return gs_index_check(index, is_unsigned, list->places, outcome);
    if ((uint64_t)index < (uint64_t)list->places)
        return index;
    gs_outcome_set(outcome, is_unsigned ? GS_FAILED_UNSIGNED_BIN : GS_FAILED_BIN, index,
                   list->places);
    return -1;
}

/* The operands of a gs_accumulation, and those that the kernels' jobs add to them. */
enum {
    GS_SUMS_OPERAND,
    GS_TERMS_OPERAND,
    GS_ACCUMULATION_OPERANDS,
    GS_NUMBER_OPERAND = GS_ACCUMULATION_OPERANDS, /* an index that numbers the indices or chunks */
    GS_COLUMN_OPERAND,                            /* an index that numbers the columns */
    GS_PARTIALS_OPERAND,
    GS_ADDING_OPERANDS
};

/* The destination of device/add_atomic.cu. Every byte in [low, high) belongs to one of its sums. */
typedef struct gs_atomic_sums {
    int64_t place_stride; /* in bytes */
    uint64_t low, high;
} gs_atomic_sums;

/* How device/add_private.cu divides its job, and lays out its sums in shared memory. */
typedef struct gs_private_sums {
    int64_t place_stride, column_stride; /* of the destination, in bytes */
    uint32_t width;                      /* the columns of a row */
    uint32_t copies;                     /* of each sum, a power of two */
    uint32_t line_blocks;                /* the blocks that share one line */
    uint32_t slots;                      /* places * width */
} gs_private_sums;

/* How device/add_windows.cu divides its job. */
typedef struct gs_window_sums {
    char *partials;       /* for each place, the total of each tile */
    int64_t place_stride; /* of the destination, in bytes */
    uint32_t windows, tiles, tile_terms, unused;
} gs_window_sums;

/* One launch of device/add_sorted.cu. Strides are in bytes. */
typedef struct gs_sum_level {
    const void *keys;    /* the place of each entry, or `places` if it has no term */
    const void *numbers; /* the row of the terms that each entry stands for, or NULL */
    void *next_keys;
    int64_t count, places;
    int64_t place_stride, term_stride, partial_stride;
} gs_sum_level;

/* Where device/add_sorted.cu finds the term of entry k. */
typedef enum gs_term_source {
    GS_TERMS_IN_ORDER, /* in row k */
    GS_TERMS_PACKED,   /* the same, and neighbouring rows can be loaded together */
    GS_TERMS_NUMBERED  /* in row numbers[k] */
} gs_term_source;

#endif
