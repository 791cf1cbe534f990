/* The parts of the back ends' requests that CUDA kernels take as parameters unchanged, and the
 * few functions on them that both devices use. */
#ifndef GS_COMMON_WORK_H
#define GS_COMMON_WORK_H

#include "failure.h"

/* The destination of results whose number depends on the data. */
typedef struct gs_list {
    char *data;
    int64_t stride;       /* in bytes */
    int64_t room;         /* how many results fit */
    int64_t *count;       /* receives the number of results, unless it is NULL */
    const int64_t *start; /* how many elements of `data` to skip first, or NULL for none */
} gs_list;

/* Reports the number of results, and records a failure if they did not fit. One thread calls it.
 * `outcome` may be NULL if they are sure to fit. */
GS_FN void gs_list_end(const gs_list *list, gs_outcome *outcome, int64_t count) {
    if (list->count)
        *list->count = count;
    if (outcome && count > list->room)
        gs_outcome_set(outcome, GS_FAILED_ROOM, count, list->room);
}

/* Returns the position that an index stands for; a negative one counts from the end. If it is
 * out of range, this records a failure and returns -1. */
GS_FN int64_t gs_index_check(int64_t index, bool is_unsigned, int64_t extent, gs_outcome *outcome) {
    const int64_t at = index < 0 && !is_unsigned ? index + extent : index;
    if ((uint64_t)at < (uint64_t)extent)
        return at;
    gs_outcome_set(outcome, is_unsigned ? GS_FAILED_UNSIGNED_INDEX : GS_FAILED_INDEX, index,
                   extent);
    return -1;
}

/* `count` packed rows of `length` keys, each of which is sorted by itself. A destination may be
 * the same memory as its source. */
typedef struct gs_rows {
    int64_t count, length;
    const char *keys, *values; /* with no values, each key's position in its row stands in */
    char *sorted_keys, *sorted_values;
} gs_rows;

/* A search for `count` packed values in a packed, sorted array of `length`. Their positions go
 * to `places`, as integers of `size` bytes. */
typedef struct gs_queries {
    const char *sorted, *values;
    char *places;
    int64_t length, count, size;
} gs_queries;

/* A sliding window along one axis. */
typedef struct gs_axis {
    int64_t extent;                 /* of the source */
    int64_t results;                /* the extent of the destination */
    int64_t taps;                   /* the extent of the window */
    int64_t step;                   /* how far the window moves from one result to the next */
    int64_t origin;                 /* how far before the source's start the first window starts */
    int64_t src_stride, dst_stride; /* in bytes */
} gs_axis;

/* Stores the low `size` bytes of an integer. */
GS_FN void gs_store_integer(char *address, int size, int64_t value) {
    if (size == 8)
        *(int64_t *)address = value;
    else if (size == 4)
        *(uint32_t *)address = (uint32_t)value;
    else if (size == 2)
        *(uint16_t *)address = (uint16_t)value;
    else
        *(uint8_t *)address = (uint8_t)value;
}

#endif
