/* The inner loop of a histogram, for values of the type GS_T. It first finds the slots of a
 * whole piece, in loops that vectorise, and then increments their counters. */

/* Returns the number of the even edge that is nearest to x, from 0 to `last`. NaN gives 0. */
GS_FN int32_t GS_OF(GS_T, nearest_edge)(GS_T x, GS_T start, GS_T scale, GS_T last) {
    GS_T position = (x - start) * scale + (GS_T)0.5;
    position = position > 0 ? position : 0;
    return (int32_t)(position < last ? position : last);
}

/* Counts at most GS_BIN_PIECE values of the type GS_T into the slots of common/bins.h. */
static void GS_OF(GS_T, count_slots)(int64_t *const copies[GS_BIN_COPIES], const void *values,
                                     int64_t count, const gs_bins *bins, const void *table) {
    const GS_T *x = values;
    const GS_T *thresholds = table;
    const GS_T start = (GS_T)bins->start;
    const GS_T scale = (GS_T)bins->scale;
    const GS_T last = (GS_T)bins->count;
    int64_t *const own[] = {copies[0], copies[1], copies[2], copies[3]};
    int32_t slots[GS_BIN_PIECE];
    if (scale != 0 && (bins->is_single || sizeof(GS_T) == sizeof(double))) {
        /* Computing a threshold is faster than looking it up, since that vectorises. */
        const double low = bins->low;
        const double step = bins->step;
        const GS_T beyond = thresholds[bins->count];
        for (int64_t k = 0; k < count; k++) {
            const int32_t edge = GS_OF(GS_T, nearest_edge)(x[k], start, scale, last - 1);
            slots[k] = edge + (x[k] >= (GS_T)(edge * step + low)) + (x[k] >= beyond);
        }
    } else {
        for (int64_t k = 0; k < count; k++)
            slots[k] = GS_OF(GS_T, nearest_edge)(x[k], start, scale, last);
        /* If the nearest edge cannot be computed, every value starts at edge 0, and all take
         * each step of a branchless binary search together. */
        for (int32_t remaining = (int32_t)bins->count + 1; scale == 0 && remaining > 1;
             remaining -= remaining / 2)
            for (int64_t k = 0; k < count; k++)
                slots[k] +=
                    -(int32_t)(x[k] >= thresholds[slots[k] + remaining / 2]) & remaining / 2;
        for (int64_t k = 0; k < count; k++)
            slots[k] += x[k] >= thresholds[slots[k]];
    }
    int64_t k = 0;
    for (; k + GS_BIN_COPIES <= count; k += GS_BIN_COPIES)
        for (int copy = 0; copy < GS_BIN_COPIES; copy++)
            own[copy][slots[k + copy]]++;
    for (; k < count; k++)
        own[0][slots[k]]++;
}

#undef GS_T
