/* What both back ends of top-k and of quantiles share: how their arrays are described, and the
 * arithmetic that turns two neighbouring elements of the sorted order into a quantile.
 *
 * A line is the elements that one selection chooses from. A rank is the unsigned integer of order.h
 * that sorts as an element should, so the best element of a top-k has the least rank. */
#ifndef GS_COMMON_RANKING_H
#define GS_COMMON_RANKING_H

#include "order.h"
#include "work.h"

/* An array with three axes. The outer and the inner one choose a line. Strides are in bytes. */
typedef struct gs_lines {
    char *data; /* NULL for an output that is not wanted */
    int64_t outer_stride, inner_stride;
    int64_t step; /* along a line */
} gs_lines;

/* The lines to select from. They are numbered in C order. */
typedef struct gs_line_source {
    gs_lines lines;
    int64_t count, inner; /* all the lines, and the extent of the inner axis */
    int64_t length;
} gs_line_source;

typedef struct gs_line_place {
    int64_t outer, inner;
} gs_line_place;

GS_FN char *gs_line_at(const gs_lines *lines, gs_line_place place) {
    return lines->data + place.outer * lines->outer_stride + place.inner * lines->inner_stride;
}

typedef struct gs_top_outputs {
    gs_lines values, indices;
    int64_t k, index_size;
} gs_top_outputs;

/* Stores result number `slot` of a line, which is the element at `position`. The value is copied
 * from the source, because a rank has lost the sign of a zero and the payload of a NaN. */
GS_FN void gs_top_store(const gs_top_outputs *outputs, const gs_lines *source, int size,
                        gs_line_place place, int64_t slot, int64_t position) {
    if (outputs->indices.data)
        gs_store_integer(gs_line_at(&outputs->indices, place) + slot * outputs->indices.step,
                         (int)outputs->index_size, position);
    if (!outputs->values.data)
        return;
    const char *from = gs_line_at(source, place) + position * source->step;
    const uint64_t bits = size == 8   ? *(const uint64_t *)from
                          : size == 4 ? *(const uint32_t *)from
                          : size == 2 ? *(const uint16_t *)from
                                      : *(const uint8_t *)from;
    gs_store_integer(gs_line_at(&outputs->values, place) + slot * outputs->values.step, size,
                     (int64_t)bits);
}

/* How a quantile is made from the elements a and b. */
typedef enum gs_blend {
    GS_BLEND_NONE,       /* a */
    GS_BLEND_FROM_LOWER, /* a + (b - a) * weight */
    GS_BLEND_FROM_UPPER, /* b + (b - a) * weight, where the weight is negative */
    GS_BLEND_MEAN        /* (a + b) / 2 */
} gs_blend;

/* One quantile. `upper` is `lower` or the position after it, in the sorted order. */
typedef struct gs_pick {
    int64_t lower, upper;
    double weight;
    int64_t blend;
} gs_pick;

/* The type of the elements, and of the quantiles. */
typedef struct gs_rank_format {
    gs_order_rule rule;
    int size;
    bool gives_f64; /* otherwise a quantile has the type of the elements */
} gs_rank_format;

enum { GS_F16_INFINITY_BITS = 0x7c00 };

/* Returns the bits of an element that has this rank. Any bits above its size mean nothing. */
GS_FN uint64_t gs_rank_to_bits(const gs_order_rule *rule, uint64_t rank) {
    if (!rule->infinity)
        return rank ^ rule->sign ^ rule->flip;
    const uint64_t ascending = rank >= rule->sign ? rank - rule->sign : 2 * rule->sign - rank;
    return ascending ^ (rule->flip & rule->sign);
}

/* Returns the value of the element with this rank, in an ascending order. */
GS_FN double gs_rank_to_f64(const gs_rank_format *format, uint64_t rank) {
    const gs_order_rule *rule = &format->rule;
    if (!rule->infinity)
        return rule->sign ? (double)(int64_t)(rank - rule->sign) : (double)rank;
    const uint64_t bits = gs_rank_to_bits(rule, rank);
    if (format->size == 8)
        return gs_f64_from_bits(bits);
    if (format->size == 4)
        return (double)gs_f32_from_bits((uint32_t)bits);
    const gs_f16 half = {(uint16_t)bits};
    const gs_bf16 brain = {(uint16_t)bits};
    return (double)(rule->infinity == GS_F16_INFINITY_BITS ? gs_f16_to_f32(half)
                                                           : gs_bf16_to_f32(brain));
}

/* Rounds to the type of the elements, if that is a float. A sum or a product that is computed as a
 * double and then rounded so is the same as one that is computed in that type. */
GS_FN double gs_round_as_element(const gs_rank_format *format, double x) {
    if (!format->rule.infinity || format->size == 8)
        return x;
    if (format->size == 4)
        return (double)(float)x;
    return (double)(format->rule.infinity == GS_F16_INFINITY_BITS
                        ? gs_f16_to_f32(gs_f16_from_f64(x))
                        : gs_bf16_to_f32(gs_bf16_from_f64(x)));
}

GS_FN double gs_round_as_result(const gs_rank_format *format, double x) {
    return format->gives_f64 ? x : gs_round_as_element(format, x);
}

/* A product that is never fused with an addition. */
GS_FN double gs_unfused_product(double x, double y) {
#ifdef __CUDACC_RTC__
    return __dmul_rn(x, y);
#else
    return x * y;
#endif
}

/* Blends two elements, with a rounding wherever NumPy has one. The caller does the last. */
GS_FN double gs_blend_ranks(const gs_rank_format *format, const gs_pick *pick, uint64_t lower,
                            uint64_t upper) {
    const bool is_float = format->rule.infinity != 0;
    const double a = gs_rank_to_f64(format, lower);
    const double b = gs_rank_to_f64(format, upper);
    if (pick->blend == GS_BLEND_NONE)
        return a;
    if (pick->blend == GS_BLEND_MEAN) /* 16-bit floats are summed as f32 */
        return (is_float && format->size < 8 ? (double)(float)(a + b) : a + b) / 2;
    const double span = is_float ? gs_round_as_element(format, b - a) : (double)(upper - lower);
    const double part = gs_unfused_product(span, gs_round_as_result(format, pick->weight));
    return (pick->blend == GS_BLEND_FROM_LOWER ? a : b) + gs_round_as_result(format, part);
}

/* Stores a quantile, given the ranks of its two elements. For a line that has a NaN, both must be
 * the rank of NaN. */
GS_FN void gs_pick_store(const gs_rank_format *format, const gs_pick *pick, uint64_t lower,
                         uint64_t upper, char *dst) {
    if (pick->blend == GS_BLEND_NONE && !format->gives_f64) {
        gs_store_integer(dst, format->size, (int64_t)gs_rank_to_bits(&format->rule, lower));
        return;
    }
    const double result = gs_blend_ranks(format, pick, lower, upper);
    if (format->gives_f64 || format->size == 8)
        *(double *)dst = result;
    else if (format->size == 4)
        *(float *)dst = (float)result;
    else if (format->rule.infinity == GS_F16_INFINITY_BITS)
        *(gs_f16 *)dst = gs_f16_from_f64(result);
    else
        *(gs_bf16 *)dst = gs_bf16_from_f64(result);
}

/* ---- Parameters of the kernels */

enum {
    GS_MAX_PICKS = 64,     /* in one launch */
    GS_MAX_TOP_LEVELS = 12 /* of group maxima, with the source */
};

typedef struct gs_picks {
    gs_lines dst; /* its step goes from one quantile to the next */
    int64_t count;
    gs_pick at[GS_MAX_PICKS];
} gs_picks;

/* Level 0 is the source. Each later level has the best element of every group of 2^shift
 * neighbours in the level before it. */
typedef struct gs_top_levels {
    gs_line_source at[GS_MAX_TOP_LEVELS];
    int32_t count, shift;
} gs_top_levels;

/* The radix select of long lines. Its first digit is wider, since few values of a float's exponent
 * occur. A target is a position in the sorted order whose element is wanted. */
enum { GS_FIRST_DIGIT_BITS = 12, GS_LATER_DIGIT_BITS = 10, GS_MAX_TARGETS = 8 };

/* What is known of one line's targets. It starts as zeros. */
typedef struct gs_rank_progress {
    uint64_t prefix[GS_MAX_TARGETS]; /* the digits of the target's rank that have been found */
    uint64_t before[GS_MAX_TARGETS]; /* how many elements have a smaller prefix */
    uint32_t has_nan, unused;
} gs_rank_progress;

/* What a warp knows of its list. It starts as zeros. */
typedef struct gs_rank_listing {
    uint32_t length;  /* one more than the list's, or 0 if it does not have all that it should */
    uint32_t repeats; /* how often `repeated` was left out of it */
    uint64_t repeated;
} gs_rank_listing;

typedef struct gs_rank_search {
    gs_rank_progress *progress; /* for each line */
    char *counters;             /* for each line, the histograms of one pass; they start as zeros */
    char *lists;                /* for each warp, room for the ranks that are still in question */
    gs_rank_listing *listings;  /* for each warp */
    int64_t blocks;             /* for each line */
    int64_t share, room;        /* a warp's part of the line, and of `lists`, in elements */
} gs_rank_search;

#endif
