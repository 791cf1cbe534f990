/* Finds the heads among keys: the first key, and each that differs from the one before it. Keys are
 * compared as common/keys.h describes. The planner defines:
 *
 *   GS_KEY_SIZE       the bytes in a key, or in each part of a complex one
 *   GS_KEY_PARTS      2 for complex keys, else 1
 *   GS_KEY_INFINITY   the bits of infinity, or 0 for integers and bools
 *   GS_KEY_IS_BOOL    1 if every byte but 0 is true
 *   GS_KEY_PACKED     1 if the keys have no gaps between them
 *   GS_KEY_ALIGNED    1 if they also start at a multiple of 16 bytes
 *   GS_NANS_EQUAL     1 if a key that has a NaN equals every other such key
 */
#pragma once
#include "access.cuh"
#include "keys.h"
#include "prefetch.cuh"

typedef gs_unsigned<GS_KEY_SIZE>::type gs_stored_part;
typedef gs_counter<GS_KEY_SIZE>::type gs_key_part;

/* A key's bits, with each part in whole registers. */
struct gs_held_key {
    gs_key_part part[GS_KEY_PARTS];
};

GS_FN gs_held_key gs_load_key(const char *address) {
    gs_held_key key;
#pragma unroll
    for (int k = 0; k < GS_KEY_PARTS; k++)
        key.part[k] = ((const gs_stored_part *)address)[k];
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

/* Returns the key before the one at `first`, or that one if there is none. */
GS_FN gs_held_key gs_key_before(const gs_keys &keys, gs_index first) {
    return gs_load_key(keys.data + (int64_t)(first - (first > 0)) * gs_key_stride(keys));
}

/* Does what gs_find_heads does, for aligned keys that are all there. In each round a lane loads a
 * pack and notes its heads. At the end it collects those of its own run from other lanes. */
template <int RUN, int BYTES>
GS_FN unsigned gs_find_heads_in_packs(const gs_keys &keys, gs_index first) {
    constexpr int SIZE = GS_KEY_SIZE * GS_KEY_PARTS;
    constexpr int PACK = RUN * SIZE < 16 ? RUN : 16 / SIZE;
    constexpr int ROUNDS = RUN / PACK;
    constexpr int TOGETHER = ROUNDS < BYTES / 16 ? ROUNDS : BYTES / 16;
    const char *address = keys.data + (uint64_t)(first + gs_lane() * PACK) * SIZE;
    gs_held_key earlier = gs_key_before(keys, first);
    unsigned noted = 0;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round += TOGETHER) {
        gs_pack<gs_stored_part, PACK * GS_KEY_PARTS, PACK * SIZE> packs[TOGETHER];
#pragma unroll
        for (int k = 0; k < TOGETHER; k++)
            packs[k].load(address + (round + k) * (GS_WARP * PACK * SIZE), PACK * GS_KEY_PARTS);
        unsigned bits = 0;
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            const auto key = [&](int n) {
                return gs_load_key((const char *)(packs[k].at + n * GS_KEY_PARTS));
            };
            const gs_held_key before =
                gs_shuffle(gs_lane() == GS_LAST_LANE ? earlier : key(PACK - 1), gs_lane() - 1);
#pragma unroll
            for (int n = 0; n < PACK; n++)
                if (gs_keys_differ(n ? key(n - 1) : before, key(n)))
                    bits |= 1u << (k * PACK + n);
            earlier = key(PACK - 1);
        }
        noted |= bits << round * PACK;
    }
    const unsigned own_round = gs_lane() * ROUNDS / GS_WARP;
    unsigned heads = first == 0 && gs_lane() == 0;
#pragma unroll
    for (int k = 0; k < ROUNDS; k++)
        heads |= (gs_shuffle(noted, gs_lane() * ROUNDS + k) >> own_round * PACK & (1u << PACK) - 1)
                 << k * PACK;
    return heads;
}

/* Does what gs_find_heads does, for any keys. The lanes load neighbouring ones, and a vote then
 * gives the bits of 32 keys. */
template <int RUN, int BYTES>
GS_FN unsigned gs_find_heads_by_votes(const gs_keys &keys, gs_index first, gs_index count) {
    constexpr int MOST = BYTES / sizeof(gs_held_key);
    constexpr int TOGETHER = RUN < MOST ? RUN : MOST;
    if (first >= count)
        return 0;
    const int64_t stride = gs_key_stride(keys);
    const int present = (int)min(count - first, (gs_index)(GS_WARP * RUN));
    const unsigned own_first = gs_lane() * RUN;
    const char *address = keys.data + (int64_t)(first + gs_lane()) * stride;
    gs_held_key earlier = gs_key_before(keys, first);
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

/* A warp takes 32 * RUN keys from `first` on, of the `count` that exist. Returns a bit for each of
 * the lane's RUN consecutive keys, which is set if it is a head. A lane loads BYTES at a time. */
template <int RUN, int BYTES>
GS_FN unsigned gs_find_heads(const gs_keys &keys, gs_index first, gs_index count) {
    constexpr int AT_THE_END = 32; /* bytes, so that this rare path is short */
    if (GS_KEY_ALIGNED && first + GS_WARP * RUN <= count)
        return gs_find_heads_in_packs<RUN, BYTES>(keys, first);
    return gs_find_heads_by_votes < RUN, GS_KEY_ALIGNED ? AT_THE_END : BYTES > (keys, first, count);
}

/* Prefetches what gs_find_heads will read, if the keys are packed and are all there. */
template <int RUN>
GS_FN void gs_prefetch_keys(const gs_keys &keys, gs_index first, gs_index count) {
    constexpr int SIZE = GS_KEY_SIZE * GS_KEY_PARTS;
    if (GS_KEY_PACKED && first + GS_WARP * RUN <= count)
        gs_prefetch_bytes<GS_WARP * RUN * SIZE>(keys.data + (uint64_t)first * SIZE);
}
