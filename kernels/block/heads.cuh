/* Finds the heads among keys: the first key, and each that differs from the one before it. Keys are
 * compared as common/keys.h describes. The planner defines:
 *
 *   GS_KEY_SIZE       the bytes in a key, or in each part of a complex one
 *   GS_KEY_PARTS      2 for complex keys, else 1
 *   GS_KEY_INFINITY   the bits of infinity, or 0 for integers and bools
 *   GS_KEY_IS_BOOL    1 if every byte but 0 is true
 *   GS_KEY_PACKED     1 if the keys have no gaps between them
 *   GS_NANS_EQUAL     1 if a key that has a NaN equals every other such key
 */
#pragma once
#include "access.cuh"
#include "keys.h"
#include "prefetch.cuh"

typedef gs_counter<GS_KEY_SIZE>::type gs_key_part;

/* A key's bits, with each part in whole registers. */
struct gs_held_key {
    gs_key_part part[GS_KEY_PARTS];
};

GS_FN gs_held_key gs_load_key(const char *address) {
    gs_held_key key;
#pragma unroll
    for (int k = 0; k < GS_KEY_PARTS; k++)
        key.part[k] = (gs_key_part)gs_key_bits(address + k * GS_KEY_SIZE, GS_KEY_SIZE);
    if (GS_KEY_IS_BOOL)
        key.part[0] = key.part[0] != 0;
    return key;
}

GS_FN bool gs_keys_differ(const gs_held_key &a, const gs_held_key &b) {
    constexpr gs_key_part MAGNITUDE = ~0ull >> (65 - 8 * GS_KEY_SIZE);
    if (!GS_KEY_INFINITY)
        return a.part[0] != b.part[0];
    bool differ = false;
    bool a_has_nan = false;
    bool b_has_nan = false;
#pragma unroll
    for (int k = 0; k < GS_KEY_PARTS; k++) {
        const bool are_zeros = !((a.part[k] | b.part[k]) & MAGNITUDE);
        differ |= (a.part[k] != b.part[k]) & !are_zeros;
        a_has_nan |= (a.part[k] & MAGNITUDE) > GS_KEY_INFINITY;
        b_has_nan |= (b.part[k] & MAGNITUDE) > GS_KEY_INFINITY;
    }
    return GS_NANS_EQUAL ? differ & !(a_has_nan & b_has_nan) : differ | a_has_nan;
}

GS_FN int64_t gs_key_stride(const gs_keys &keys) {
    return GS_KEY_PACKED ? GS_KEY_SIZE * GS_KEY_PARTS : keys.stride;
}

/* A warp takes 32 * RUN keys from `first` on, of the `count` that exist. Returns a bit for each of
 * the lane's RUN consecutive keys, which is set if it is a head.
 *
 * The lanes load neighbouring keys, BYTES at a time in each lane, and a vote then gives the bits of
 * 32 keys. */
template <int RUN, int BYTES>
GS_FN unsigned gs_find_heads(const gs_keys &keys, gs_index first, gs_index count) {
    constexpr int MOST = BYTES / sizeof(gs_held_key);
    constexpr int TOGETHER = RUN < MOST ? RUN : MOST;
    if (first >= count)
        return 0;
    const int64_t stride = gs_key_stride(keys);
    const int present = (int)min(count - first, (gs_index)(GS_WARP * RUN));
    const unsigned own_first = gs_lane() * RUN;
    const char *address = keys.data + (int64_t)(first + gs_lane()) * stride;
    gs_held_key earlier = gs_load_key(keys.data + (int64_t)(first - (first > 0)) * stride);
    unsigned heads = 0;
#pragma unroll 1
    for (int round = 0; round < RUN; round += TOGETHER) {
        const int left = present - round * GS_WARP - (int)gs_lane();
        gs_held_key loaded[TOGETHER] = {};
#pragma unroll
        for (int k = 0; k < TOGETHER; k++)
            if (k * GS_WARP < left)
                loaded[k] = gs_load_key(address + k * GS_WARP * stride);
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            /* The first lane needs the last lane's key of the round before. */
            const gs_held_key before =
                gs_shuffle(gs_lane() == GS_LAST_LANE ? earlier : loaded[k], gs_lane() - 1);
            const unsigned votes = __ballot_sync(GS_ALL_LANES, gs_keys_differ(before, loaded[k]));
            if (own_first / GS_WARP - round == k)
                heads = votes;
            earlier = loaded[k];
        }
        address += TOGETHER * GS_WARP * stride;
    }
    heads = heads >> own_first % GS_WARP | (first + own_first == 0);
    const int own = min(present - (int)own_first, RUN);
    return own > 0 ? heads & ~0u >> (GS_WARP - own) : 0;
}

/* Prefetches what gs_find_heads will read, if the keys are packed and are all there. */
template <int RUN>
GS_FN void gs_prefetch_keys(const gs_keys &keys, gs_index first, gs_index count) {
    constexpr int SIZE = GS_KEY_SIZE * GS_KEY_PARTS;
    if (GS_KEY_PACKED && first + GS_WARP * RUN <= count)
        gs_prefetch_bytes<GS_WARP * RUN * SIZE>(keys.data + (uint64_t)first * SIZE);
}
