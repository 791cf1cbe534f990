/* The tensor cores' products, for a *strip* of eight columns at once.
 *
 * A float holds the product of two elements exactly. Scaling it by the block's largest exponent and
 * converting it to an integer cuts it just as the card does, so a term costs two multiplications, a
 * conversion and an addition. That fails only with infinities and NaNs, and near the ends of a
 * float's range. Such sums are left to the definition in tensor/product.c. */
#include "sim/tensor/product.h"
#include "sim/fast/handlers.h"
#include "sim/tensor/element.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Vectors wider than the host's are only passed to functions that are inlined. */
#pragma GCC diagnostic ignored "-Wpsabi"

enum { STRIP = SIM_PRODUCT_COLUMNS };
typedef int32_t ints __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));
typedef uint32_t words __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));
typedef float floats __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));

enum {
    FLOAT_FRACTION_BITS = 23,
    FLOAT_BIAS = 127,
    LONGEST_REAL_ROW = 64, /* of A or of B's column */

    /* A block's largest exponent must be between these, unless all its terms are zero. */
    LEAST_EXPONENT = -100,
    MOST_EXPONENT = 120,

    /* Stand-ins for exponents. A product that has the second is too large, even with the first. */
    ZERO_EXPONENT = -1000,
    NOT_FINITE_EXPONENT = 2000,
    LEAST_OF_NONZERO = -500,

    /* Half of a sum must be less than this, so that an int32_t holds the sum even when rounded. */
    HALF_SUM_LIMIT = (1 << 30) - (1 << 8)
};

SIM_INLINE ints all(int32_t x) {
    return (ints){0} + x;
}

/* `a` where the condition is all ones, and `b` where it is zero. */
SIM_INLINE ints choose(ints condition, ints a, ints b) {
    return (a & condition) | (b & ~condition);
}

SIM_INLINE ints larger(ints a, ints b) {
#ifdef __AVX2__
    return (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return choose(a > b, a, b);
#endif
}

SIM_INLINE bool is_any(ints condition) {
#ifdef __AVX2__
    return _mm256_movemask_epi8((__m256i)condition);
#else
    int32_t any = 0;
    for (int k = 0; k < STRIP; k++)
        any |= condition[k];
    return any;
#endif
}

SIM_INLINE floats power_of_two(ints exponent) {
    return (floats)((words)(exponent + FLOAT_BIAS) << FLOAT_FRACTION_BITS);
}

/* ---- Floating point ---- */

typedef struct numbers {
    floats values;
    ints exponents;
} numbers;

/* A magnitude is moved to where a float has it, and then scaled for the difference in bias. */
SIM_INLINE numbers read_numbers(words bits, const sim_element_format *format) {
    const uint32_t sign_bit = 1U << format->sign_position;
    const ints magnitude = (ints)((bits & (sign_bit - 1)) >> format->ignored_bits);
    const words sign = (bits & sign_bit) << (31 - format->sign_position);
    const words moved = (words)magnitude << (FLOAT_FRACTION_BITS - format->fraction_bits);
    ints exponents = larger(magnitude >> format->fraction_bits, all(1)) - format->bias;
    exponents = choose(magnitude == 0, all(ZERO_EXPONENT), exponents);
    exponents = choose(magnitude > (int32_t)format->largest, all(NOT_FINITE_EXPONENT), exponents);
    return (numbers){.values =
                         (floats)(sign | moved) * power_of_two(all(FLOAT_BIAS - format->bias)),
                     .exponents = exponents};
}

/* Rounds magnitudes to the nearest f16. Adding a power of two that has the f16's last place as its
 * own makes the host do that, and leaves the digits in the sum's low bits. */
SIM_INLINE ints round_to_f16(floats x) {
    const int dropped_bits = FLOAT_FRACTION_BITS - sim_fraction_bits(PTX_F16);
    const int least = 1 - sim_bias(PTX_F16);
    const ints infinity = all((int32_t)sim_infinity(PTX_F16));
    const ints exponent = larger(((ints)x >> FLOAT_FRACTION_BITS) - FLOAT_BIAS, all(least));
    const floats power = power_of_two(exponent + dropped_bits);
    const ints digits = (ints)(x + power) - (ints)power;
    const ints bits = digits + ((exponent - least) << sim_fraction_bits(PTX_F16));
    return choose(bits > infinity, infinity, bits);
}

/* The bits of `units` times `unit`. On its way to an f16, a float's last bit records whether
 * anything was cut, so that it is rounded only once. */
SIM_INLINE words round_sums(const sim_product *p, ints units, floats unit) {
    const ints is_negative = units < 0;
    const ints magnitude = (units ^ is_negative) - is_negative;
    const floats nearest = __builtin_convertvector(magnitude, floats);
    const ints rounded = __builtin_convertvector(nearest, ints);
    const ints cut = (ints)nearest + (rounded > magnitude);
    if (p->sum_type == PTX_F16) {
        const ints odd = cut | ((rounded != magnitude) & 1);
        const ints sign = is_negative & (int32_t)sim_sign_bit(PTX_F16);
        return (words)(sign | round_to_f16((floats)odd * unit));
    }
    const ints kept = cut & -(1 << (FLOAT_FRACTION_BITS - p->fraction_bits));
    return (words)((is_negative & INT32_MIN) | (ints)((floats)kept * unit));
}

/* A block of a row of A, and the strip of B. */
typedef struct block {
    const float *values;
    const int32_t *exponents;
    const numbers *b;      /* from the block's first row on, or all of them if A is sparse */
    const uint8_t *b_rows; /* or NULL */
    int length;
} block;

SIM_INLINE const numbers *factor_of(const block *terms, int k) {
    return &terms->b[terms->b_rows ? terms->b_rows[k] : k];
}

SIM_INLINE ints cut_product(const block *terms, int k, floats scale) {
    return __builtin_convertvector(terms->values[k] * factor_of(terms, k)->values * scale, ints);
}

/* Adds a block's products to the sums. False if any of them needs the definition. The terms go in
 * two halves, since all together they may overflow an int32_t. */
SIM_INLINE bool add_block(const sim_product *p, const block *terms, numbers before, words *sums) {
    ints largest = before.exponents;
#pragma GCC unroll 16
    for (int k = 0; k < terms->length; k++)
        largest = larger(largest, terms->exponents[k] + factor_of(terms, k)->exponents);
    const ints is_tiny = (largest < LEAST_EXPONENT) & (largest > LEAST_OF_NONZERO);
    const int most = p->sum_type == PTX_F16 ? MOST_EXPONENT / 2 : MOST_EXPONENT;
    if (is_any(is_tiny | (largest > most)))
        return false;
    largest = larger(largest, all(LEAST_EXPONENT));

    const floats scale = power_of_two(p->aligned_bits - largest);
    ints even = __builtin_convertvector(before.values * scale, ints);
    ints odd = {0};
#pragma GCC unroll 8
    for (int k = 0; k < terms->length; k += 2) {
        even += cut_product(terms, k, scale);
        odd += cut_product(terms, k + 1, scale);
    }
    const ints half = (even >> 1) + (odd >> 1);
    if (is_any((half > HALF_SUM_LIMIT) | (half < -HALF_SUM_LIMIT)))
        return false;
    *sums = round_sums(p, even + odd, power_of_two(largest - p->aligned_bits));
    return true;
}

/* All of A, and a strip of B. */
typedef struct real_operands {
    float values[SIM_PRODUCT_ROWS * LONGEST_REAL_ROW];
    int32_t exponents[SIM_PRODUCT_ROWS * LONGEST_REAL_ROW];
    numbers b[LONGEST_REAL_ROW];
} real_operands;

/* It is inlined for dense and sparse products, and for the commonest length of a block. */
SIM_INLINE void multiply_strip(const sim_product *p, const sim_tiles *tiles, const real_operands *x,
                               int column, bool is_sparse, int length) {
    const sim_element_format format = sim_element_format_of(p->sum_type);
    for (int row = 0; row < p->m; row++) {
        uint32_t *row_sums = tiles->sums + row * p->n + column;
        words sums = *(const words *)row_sums;
        bool is_done = true;
        for (int first = 0; first < p->k && is_done; first += length) {
            const int at = row * p->k + first;
            const block terms = {.values = x->values + at,
                                 .exponents = x->exponents + at,
                                 .b = is_sparse ? x->b : x->b + first,
                                 .b_rows = is_sparse ? tiles->b_rows + at : NULL,
                                 .length = length};
            is_done = add_block(p, &terms, read_numbers(sums, &format), &sums);
        }
        if (is_done)
            *(words *)row_sums = sums;
        for (int k = 0; k < STRIP && !is_done; k++)
            row_sums[k] = sim_sum_at(p, tiles, row, column + k);
    }
}

static void multiply_reals(const sim_product *p, const sim_tiles *tiles, int depth) {
    enum { USUAL_BLOCK = 16 };
    const sim_element_format a_format = sim_element_format_of(p->a_type);
    const sim_element_format b_format = sim_element_format_of(p->b_type);
    _Alignas(SIM_ROW_ALIGNMENT) real_operands x;
    for (int at = 0; at < p->m * p->k; at += STRIP) {
        const numbers a = read_numbers(*(const words *)(tiles->a + at), &a_format);
        *(floats *)(x.values + at) = a.values;
        *(ints *)(x.exponents + at) = a.exponents;
    }
    for (int column = 0; column < p->n; column += STRIP) {
        for (int k = 0; k < depth; k++)
            x.b[k] = read_numbers(*(const words *)(tiles->b + k * p->n + column), &b_format);
        if (tiles->b_rows)
            multiply_strip(p, tiles, &x, column, true, p->block);
        else if (p->block == USUAL_BLOCK)
            multiply_strip(p, tiles, &x, column, false, USUAL_BLOCK);
        else
            multiply_strip(p, tiles, &x, column, false, p->block);
    }
}

/* ---- Integers ---- */

SIM_INLINE ints read_integers(const uint32_t *elements, ptx_type type) {
    const int shift = 32 - ptx_element_bits(type);
    const words at_top = *(const words *)elements << shift;
    return sim_is_signed(type) ? (ints)at_top >> shift : (ints)(at_top >> shift);
}

/* A sum has overflowed if its sign is that of neither addend. */
SIM_INLINE ints add_integers(ints a, ints b, bool saturates) {
    const ints sum = (ints)((words)a + (words)b);
    if (!saturates)
        return sum;
    return choose(((sum ^ a) & (sum ^ b)) < 0, (a < 0) ^ INT32_MAX, sum);
}

static void multiply_integers(const sim_product *p, const sim_tiles *tiles, int depth) {
    int32_t a[SIM_PRODUCT_DEPTH];
    ints b[SIM_PRODUCT_DEPTH];
    for (int column = 0; column < p->n; column += STRIP) {
        for (int k = 0; k < depth; k++)
            b[k] = read_integers(tiles->b + k * p->n + column, p->b_type);
        for (int row = 0; row < p->m; row++) {
            for (int k = 0; k < p->k; k += STRIP)
                *(ints *)(a + k) = read_integers(tiles->a + row * p->k + k, p->a_type);
            ints products = {0};
            for (int k = 0; k < p->k; k++) {
                const ints factor = b[sim_row_of_b(p, tiles, row, k)];
                products += p->is_xor ? a[k] ^ factor : a[k] * factor;
            }
            ints *sums = (ints *)(tiles->sums + row * p->n + column);
            *sums = add_integers(*sums, products, p->saturates);
        }
    }
}

/* Whether half of a block's terms, each less than 4, fit in an int32_t with the accumulator. */
static bool fits_in_words(const sim_product *p) {
    return ((int64_t)p->block / 2 * 4 + 2) << p->aligned_bits <= INT32_MAX;
}

void SIM_FOR_ISA(sim_fast_product, GS_ISA)(const sim_product *p, const sim_tiles *tiles) {
    const int depth = tiles->b_rows ? 2 * p->k : p->k;
    if (p->sum_type == PTX_S32)
        multiply_integers(p, tiles, depth);
    else if (depth <= LONGEST_REAL_ROW && fits_in_words(p))
        multiply_reals(p, tiles, depth);
    else
        sim_multiply_plainly(p, tiles);
}
