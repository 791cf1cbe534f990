/* The inner loops of the merge sort and of binary search, as a gs_order_leaves named
 * GS_NAME(leaves). The includer defines GS_NAME(item), the type of the keys, and
 * GS_NAME(before)(context, &a, &b), which compares two. */
#include "leaf.h"

#define ITEM GS_NAME(item)

static void GS_NAME(insert)(gs_items items, int64_t count, int value_size, const void *context) {
    ITEM *keys = (ITEM *)items.keys;
    for (int64_t k = 1; k < count; k++) {
        const ITEM key = keys[k];
        char value[16];
        int64_t hole = k;
        gs_move_value(value, 0, items.values, k, value_size);
        for (; hole > 0 && GS_NAME(before)(context, &key, &keys[hole - 1]); hole--) {
            keys[hole] = keys[hole - 1];
            gs_move_value(items.values, hole, items.values, hole - 1, value_size);
        }
        keys[hole] = key;
        gs_move_value(items.values, hole, value, 0, value_size);
    }
}

static int64_t GS_NAME(merge)(gs_items out, gs_items a, int64_t *a_count, gs_items b,
                              int64_t b_count, int value_size, const void *context) {
    const ITEM *first = (const ITEM *)a.keys;
    const ITEM *second = (const ITEM *)b.keys;
    const int64_t a_end = *a_count;
    int64_t i = 0;
    int64_t j = 0;
    /* The loop has no branch on the comparison, which the processor could not predict. */
    while (i < a_end && j < b_count) {
        const bool takes_b = GS_NAME(before)(context, &second[j], &first[i]);
        ((ITEM *)out.keys)[i + j] = *(takes_b ? &second[j] : &first[i]);
        gs_move_value(out.values, i + j, takes_b ? b.values : a.values, takes_b ? j : i,
                      value_size);
        i += !takes_b;
        j += takes_b;
    }
    *a_count = i;
    return j;
}

static int64_t GS_NAME(search)(const char *sorted, int64_t count, const char *value, bool right,
                               const void *context) {
    const ITEM *keys = (const ITEM *)sorted;
    const ITEM *key = (const ITEM *)value;
    int64_t low = 0;
    for (; count > 0; count /= 2) {
        const ITEM *middle = &keys[low + (count - 1) / 2];
        const bool is_past =
            right ? !GS_NAME(before)(context, key, middle) : GS_NAME(before)(context, middle, key);
        low += is_past ? (count + 1) / 2 : 0;
    }
    return low;
}

static const gs_order_leaves GS_NAME(leaves) = {
    .insert = GS_NAME(insert), .merge = GS_NAME(merge), .search = GS_NAME(search)};

#undef ITEM
