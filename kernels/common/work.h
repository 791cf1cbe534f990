/* The plain data of the algorithms in src/core/work.h, which kernels take as parameters. */
#ifndef GS_COMMON_WORK_H
#define GS_COMMON_WORK_H

#include "failure.h"

/* Where results go whose number depends on the data. */
typedef struct gs_list {
    char *data;
    int64_t stride, room;
    int64_t *count;       /* gets their number, unless it is NULL */
    const int64_t *start; /* how many places to pass over first, or NULL */
} gs_list;

/* Called by one thread, with the number of results. With no `outcome`, they cannot overflow. */
GS_FN void gs_list_end(const gs_list *list, gs_outcome *outcome, int64_t count) {
    if (list->count)
        *list->count = count;
    if (outcome && count > list->room)
        gs_outcome_set(outcome, GS_FAILED_ROOM, count, list->room);
}

/* An index as a place from 0, or -1 if it is out of range. */
GS_FN int64_t gs_index_check(int64_t index, bool is_unsigned, int64_t places, gs_outcome *outcome) {
    const int64_t at = index < 0 && !is_unsigned ? index + places : index;
    if ((uint64_t)at < (uint64_t)places)
        return at;
    gs_outcome_set(outcome, is_unsigned ? GS_FAILED_UNSIGNED_INDEX : GS_FAILED_INDEX, index,
                   places);
    return -1;
}

/* Packed rows, each sorted on its own. A destination may lie exactly on its source. */
typedef struct gs_rows {
    int64_t count, length;
    const char *keys, *values; /* with no values, each key's position in its row stands in */
    char *sorted_keys, *sorted_values;
} gs_rows;

/* Packed values to search for in a packed array, and integers of `size` bytes for their places. */
typedef struct gs_queries {
    const char *sorted, *values;
    char *places;
    int64_t length, count, size;
} gs_queries;

/* A window along one axis; strides are in bytes. */
typedef struct gs_axis {
    int64_t extent, results, taps, step, origin;
    int64_t src_stride, dst_stride;
} gs_axis;

/* Stores the low bytes of an integer. */
GS_FN void gs_store_integer(char *place, int size, int64_t value) {
    if (size == 8)
        *(int64_t *)place = value;
    else if (size == 4)
        *(uint32_t *)place = (uint32_t)value;
    else if (size == 2)
        *(uint16_t *)place = (uint16_t)value;
    else
        *(uint8_t *)place = (uint8_t)value;
}

#endif
