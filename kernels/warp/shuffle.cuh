/* Lanes of a warp, and shuffles of values of any type between them. CUDA's shuffles move 32
 * bits, so a larger value goes as several words. All 32 lanes must take part in a shuffle. */
#pragma once
#include "parameters.h"

constexpr unsigned GS_ALL_LANES = ~0u;
constexpr int GS_LAST_LANE = GS_WARP - 1;

/* The bytes of a T, padded to whole 32-bit words. */
template <class T>
struct gs_words {
    static constexpr int count = (sizeof(T) + 3) / 4;
    unsigned at[count];
};

template <class T>
GS_FN gs_words<T> gs_to_words(const T &value) {
    gs_words<T> words = {};
    memcpy(&words, &value, sizeof value);
    return words;
}

template <class T>
GS_FN T gs_from_words(const gs_words<T> &words) {
    T value;
    memcpy(&value, &words, sizeof value);
    return value;
}

/* Returns the value that lane `source` passed. `source` is taken modulo 32. */
template <class T>
GS_FN T gs_shuffle(const T &value, unsigned source) {
    gs_words<T> words = gs_to_words(value);
#pragma unroll
    for (int k = 0; k < words.count; k++)
        words.at[k] = __shfl_sync(GS_ALL_LANES, words.at[k], source);
    return gs_from_words(words);
}

GS_FN unsigned gs_lane() {
    return threadIdx.x % GS_WARP;
}

/* Returns a mask of the lanes before this one. */
GS_FN unsigned gs_earlier_lanes() {
    return (1u << gs_lane()) - 1;
}
