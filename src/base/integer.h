/* Small arithmetic on counts. */
#ifndef GS_BASE_INTEGER_H
#define GS_BASE_INTEGER_H

#include <stdint.h>

static inline int64_t gs_smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t gs_larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t gs_clamp(int64_t x, int64_t low, int64_t high) {
    return gs_smaller(gs_larger(x, low), high);
}

static inline int64_t gs_magnitude(int64_t x) {
    return x < 0 ? -x : x;
}

/* a / b rounded up, for a >= 0 and b > 0. It cannot overflow, as (a + b - 1) / b can. */
static inline int64_t gs_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static inline int64_t gs_round_up(int64_t a, int64_t multiple) {
    return gs_ceil_div(a, multiple) * multiple;
}

/* The least k with 2^k >= x. */
static inline int gs_log2_ceil(int64_t x) {
    return x <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)x - 1);
}

/* The least power of two that is at least x, kept between 1 and 2^62. */
static inline int64_t gs_pow2_ceil(int64_t x) {
    return (int64_t)1 << gs_smaller(gs_log2_ceil(x), 62);
}

/* The greatest power of two that is at most x, or 1 if there is none. */
static inline int64_t gs_pow2_floor(int64_t x) {
    return x <= 1 ? 1 : (int64_t)1 << (63 - __builtin_clzll((uint64_t)x));
}

#endif
