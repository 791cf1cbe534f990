/* The sums of a repeatable scatter-add. It takes a list of entries in which those with the same key
 * (a place) follow each other, and adds the terms of each such run to the destination.
 *
 * A thread takes a chunk of GS_CHUNK entries, for one pack of columns. So all threads have the same
 * work whatever the runs' lengths, and neighbouring threads read a row of terms together. A run
 * that lies within the chunk goes straight to the destination. One that crosses an end of the chunk
 * leaves a partial sum, as an entry of a shorter list which the next launch takes. In that list:
 *
 *   entry 2c - 1   has chunk c's part of a run that began in an earlier chunk
 *   entry 2c       has its part of a run that goes on in the next one
 *
 * An entry that is not needed gets the key `places`. The two entries of one boundary are in the
 * same chunk of the next launch, so only long runs reach a third. The launches form a tree of
 * additions whose shape depends only on the keys.
 *
 * Besides the macros of terms.cuh, the planner defines:
 *
 *   GS_CHUNK, GS_ITEMS            the entries that a thread takes, in all and at once
 *   GS_SOURCE                     a gs_term_source
 *   GS_KEY_SIZE, GS_NUMBER_SIZE   the sizes of the integers in `keys` and in `numbers`
 */
#include "terms.cuh"

typedef gs_unsigned<GS_KEY_SIZE>::type gs_key;
typedef gs_unsigned<GS_NUMBER_SIZE>::type gs_number;
typedef gs_aligned_pack<gs_key, GS_ITEMS> gs_keys;

/* Loads the terms of the `valid` entries from `first` on, which have these keys. */
GS_FN void gs_load_terms(gs_aligned_pack<gs_term> (&terms)[GS_ITEMS], const char *column,
                         const gs_sum_level &level, const gs_keys &keys, gs_index first,
                         int valid) {
    if constexpr (GS_SOURCE == GS_TERMS_PACKED) {
        constexpr int BYTES = sizeof terms;
        gs_pack<gs_aligned_pack<gs_term>, GS_ITEMS, (BYTES < 16 ? BYTES : 16)> rows;
        rows.load(column + first * sizeof terms[0], valid);
        memcpy(terms, rows.at, BYTES);
    } else {
        gs_aligned_pack<gs_number, GS_ITEMS> numbers;
        if constexpr (GS_SOURCE == GS_TERMS_NUMBERED)
            numbers.load((const char *)((const gs_number *)level.numbers + first), valid);
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            const int64_t row = GS_SOURCE == GS_TERMS_NUMBERED ? numbers.at[k] : first + k;
            if (keys.at[k] != (gs_key)level.places)
                terms[k].load(column + row * level.term_stride, GS_PACK);
        }
    }
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_add_sorted(const __grid_constant__ gs_geometry geometry, const uint64_t points,
                  const __grid_constant__ gs_sum_level level) {
    gs_await_previous();
    const gs_index point = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (point >= (gs_index)points)
        return;
    const gs_offsets offsets = gs_advance<0, GS_NDIM>({}, geometry, point);
    auto column = [&](int operand) {
        return geometry.operands[operand].data + offsets.of[operand];
    };
    auto sums_of = [&](gs_key key) {
        return column(GS_SUMS_OPERAND) + (int64_t)key * level.place_stride;
    };
    const gs_key *all_keys = (const gs_key *)level.keys;
    const gs_key none = (gs_key)level.places;
    const gs_index count = (gs_index)level.count;
    const gs_index chunk = offsets.of[GS_NUMBER_OPERAND];
    const gs_index start = chunk * GS_CHUNK;
    const gs_index end = min(start + GS_CHUNK, count);

    /* Returns the key of the run that crosses from entry `at` - 1 to entry `at`, or `none`. */
    auto crossing = [&](gs_index at) {
        return at > 0 && at < count && all_keys[at - 1] == all_keys[at] ? all_keys[at] : none;
    };
    const gs_key entering = crossing(start);
    const gs_key leaving = crossing(end);

    gs_aligned_pack<gs_total> totals;
    auto restart = [&] {
#pragma unroll
        for (int c = 0; c < GS_PACK; c++)
            totals.at[c] = GS_NO_TOTAL;
    };
    auto hand_on = [&](gs_index entry) {
        totals.store(column(GS_PARTIALS_OPERAND) + (int64_t)entry * level.partial_stride, GS_PACK);
    };
    restart();

#pragma unroll 1
    for (gs_index first = start; first < end; first += GS_ITEMS) {
        const int valid = (int)min(end - first, (gs_index)GS_ITEMS);
        gs_keys keys;
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            keys.at[k] = none;
        keys.load((const char *)(all_keys + first), valid);
        const gs_key after = first + GS_ITEMS < count ? all_keys[first + GS_ITEMS] : none;
        auto ends_run = [&](int k) {
            return keys.at[k] != none && keys.at[k] != (k + 1 < GS_ITEMS ? keys.at[k + 1] : after);
        };

        /* Load the sums together with the terms, since no load could pass the stores below. */
        gs_aligned_pack<gs_term> terms[GS_ITEMS];
        gs_aligned_pack<gs_sum> sums[GS_ITEMS];
        gs_load_terms(terms, column(GS_TERMS_OPERAND), level, keys, first, valid);
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (ends_run(k) && keys.at[k] != entering)
                sums[k].load(sums_of(keys.at[k]), GS_PACK);

#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
#pragma unroll
            for (int c = 0; c < GS_PACK; c++)
                if (keys.at[k] != none)
                    totals.at[c] = gs_plus(totals.at[c], gs_widen(terms[k].at[c]));
            if (!ends_run(k))
                continue;
            if (keys.at[k] == entering) {
                hand_on(2 * chunk - 1);
            } else {
#pragma unroll
                for (int c = 0; c < GS_PACK; c++)
                    gs_add_total(sums[k].at[c], totals.at[c]);
                sums[k].store(sums_of(keys.at[k]), GS_PACK);
            }
            restart();
        }
    }

    /* A run that covers the whole chunk needs both entries, so the second adds nothing. */
    if (leaving != none && leaving == entering) {
        hand_on(2 * chunk - 1);
        restart();
    }
    if (leaving != none)
        hand_on(2 * chunk);
    gs_key *next_keys = (gs_key *)level.next_keys;
    if (offsets.of[GS_COLUMN_OPERAND] == 0 && start > 0)
        next_keys[2 * chunk - 1] = entering;
    if (offsets.of[GS_COLUMN_OPERAND] == 0 && end < count)
        next_keys[2 * chunk] = leaving;
}
