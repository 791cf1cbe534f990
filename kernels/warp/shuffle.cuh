/* Moving values of any type between the lanes of a warp. All 32 lanes must take part. */
#pragma once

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

/* The value of lane `source`, taken modulo 32. */
template <class T>
GS_FN T gs_shuffle(const T &value, unsigned source) {
    gs_words<T> words = gs_to_words(value);
#pragma unroll
    for (int k = 0; k < words.count; k++)
        words.at[k] = __shfl_sync(~0u, words.at[k], source);
    return gs_from_words(words);
}

GS_FN unsigned gs_lane() {
    return threadIdx.x % 32;
}

/* The lanes before this one, as a mask. */
GS_FN unsigned gs_earlier_lanes() {
    return (1u << gs_lane()) - 1;
}
