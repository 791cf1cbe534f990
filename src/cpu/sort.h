/* What the cpu's merge sort and radix sort share: finding and copying keys together with their
 * values. */
#ifndef GS_CPU_SORT_H
#define GS_CPU_SORT_H

#include "cpu/cpu.h"

static inline gs_items gs_items_at(const gs_sorting *s, gs_items items, int64_t k) {
    return (gs_items){.keys = items.keys + k * s->order.size,
                      .values = s->value_size ? items.values + k * s->value_size : NULL};
}

/* Copies `count` items. Keys or values whose source is their destination are left alone. */
static inline void gs_items_copy(const gs_sorting *s, gs_items dst, gs_items src, int64_t count) {
    if (dst.keys != src.keys)
        memcpy(dst.keys, src.keys, (size_t)(count * s->order.size));
    if (dst.values && src.values && dst.values != src.values)
        memcpy(dst.values, src.values, (size_t)(count * s->value_size));
}

/* Returns the destination of a row. */
static inline gs_items gs_sorted_row(const gs_sorting *s, int64_t row) {
    const gs_items all = {.keys = s->rows.sorted_keys, .values = s->rows.sorted_values};
    return gs_items_at(s, all, row * s->rows.length);
}

/* Returns the source of a row. If the values are the keys' positions, they are in the
 * destination, and this writes those from `first` to `end`. */
static inline gs_items gs_unsorted_row(const gs_sorting *s, int64_t row, int64_t first,
                                       int64_t end) {
    const gs_rows *rows = &s->rows;
    gs_items all = {.keys = (char *)rows->keys,
                    .values = rows->values ? (char *)rows->values : rows->sorted_values};
    gs_items items = gs_items_at(s, all, row * rows->length);
    if (s->value_size && !rows->values)
        for (int64_t k = first; k < end; k++)
            gs_store_integer(items.values + k * s->value_size, s->value_size, k);
    return items;
}

/* Adds a radix sort. `spare` has room for all the rows. */
gs_status gs_cpu_radix_sort(gs_call *call, const gs_sorting *sorting, gs_items spare);

#endif
