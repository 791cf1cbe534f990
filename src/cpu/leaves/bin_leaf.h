/* Finds the slots of common/bins.h for values of the type GS_T. */

static void GS_OF(GS_T, find_slots)(int32_t *restrict slots, const void *values, int64_t count,
                                    const gs_bins *bins, const void *table) {
    const GS_T *x = values, *thresholds = table;
    const GS_T start = (GS_T)bins->start, scale = (GS_T)bins->scale, last = (GS_T)bins->count;
    for (int64_t k = 0; k < count; k++) {
        GS_T place = (x[k] - start) * scale + (GS_T)0.5;
        place = place > 0 ? place : 0;
        slots[k] = scale != 0 ? (int32_t)(place < last ? place : last) : 0;
    }
    /* With no guess, all the values take each step of their search together. */
    for (int32_t left = (int32_t)bins->count + 1; scale == 0 && left > 1; left -= left / 2)
        for (int64_t k = 0; k < count; k++)
            slots[k] += -(int32_t)(x[k] >= thresholds[slots[k] + left / 2]) & left / 2;
    for (int64_t k = 0; k < count; k++)
        slots[k] += x[k] >= thresholds[slots[k]];
}

#undef GS_T
