/* What the CPU's two sorts share. */
#ifndef GS_CPU_SORT_H
#define GS_CPU_SORT_H

#include "cpu/cpu.h"

static inline gs_items gs_items_at(const gs_sorting *s, gs_items items, int64_t k) {
    return (gs_items){items.keys + k * s->order.size,
                      s->value_size ? items.values + k * s->value_size : NULL};
}

/* Keys or values that are in place already are left there. */
static inline void gs_items_copy(const gs_sorting *s, gs_items dst, gs_items src, int64_t count) {
    if (dst.keys != src.keys)
        memcpy(dst.keys, src.keys, (size_t)(count * s->order.size));
    if (dst.values && src.values && dst.values != src.values)
        memcpy(dst.values, src.values, (size_t)(count * s->value_size));
}

static inline gs_items gs_sorted_row(const gs_sorting *s, int64_t row) {
    return gs_items_at(s, (gs_items){s->rows.sorted_keys, s->rows.sorted_values},
                       row * s->rows.length);
}

/* Where positions stand in for values, this writes those from `first` to `end` to the destination.
 */
static inline gs_items gs_unsorted_row(const gs_sorting *s, int64_t row, int64_t first,
                                       int64_t end) {
    const gs_rows *rows = &s->rows;
    gs_items all = {(char *)rows->keys, rows->values ? (char *)rows->values : rows->sorted_values};
    gs_items items = gs_items_at(s, all, row * rows->length);
    for (int64_t k = first; s->value_size && !rows->values && k < end; k++)
        gs_store_integer(items.values + k * s->value_size, s->value_size, k);
    return items;
}

/* `spare` has room for all the rows. */
gs_status gs_cpu_radix_sort(gs_call *call, const gs_sorting *sorting, gs_items spare);

#endif
