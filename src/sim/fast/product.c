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
typedef int16_t shorts __attribute__((vector_size(4 * STRIP), aligned(4), may_alias));
typedef int16_t half_strip __attribute__((vector_size(2 * STRIP), aligned(2), may_alias));

enum {
    FLOAT_FRACTION_BITS = 23,
    FLOAT_BIAS = 127,
    LONGEST_REAL_ROW = 64, /* of A or of B's column */

    /* A block's largest exponent must be between these, unless all its terms are zero. */
    LEAST_EXPONENT = -100,
    MOST_EXPONENT = 120,

    /* Added to the exponents of zeros, and of infinities and NaNs. The second outweighs the first.
     */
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

SIM_INLINE shorts larger_shorts(shorts a, shorts b) {
#ifdef __AVX2__
    return (shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
#else
    return (shorts)choose((ints)(a > b), (ints)a, (ints)b);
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
    exponents += (magnitude == 0) & ZERO_EXPONENT;
    exponents += (magnitude > (int32_t)format->largest) & NOT_FINITE_EXPONENT;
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
    const ints digits = (ints)((words)(x + power) - (words)power);
    const ints bits = digits + (exponent - least) * (1 << sim_fraction_bits(PTX_F16));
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
        const ints bits = round_to_f16((floats)odd * unit);
        return (words)(bits | (is_negative & (bits != 0) & (int32_t)sim_sign_bit(PTX_F16)));
    }
    const ints kept = cut & -(1 << (FLOAT_FRACTION_BITS - p->fraction_bits));
    return (words)((is_negative & INT32_MIN) | (ints)((floats)kept * unit));
}

/* All of A, and a strip of B. Exponents have 16 bits, so that one addition serves two terms: each
 * word of `b_pairs` has those of an even row and of the row after it. */
typedef struct factors {
    floats b_values[LONGEST_REAL_ROW];
    ints b_exponents[LONGEST_REAL_ROW];
    shorts b_pairs[LONGEST_REAL_ROW / 2];
    float a_values[SIM_PRODUCT_ROWS * LONGEST_REAL_ROW];
    int16_t a_exponents[SIM_PRODUCT_ROWS * LONGEST_REAL_ROW];
} factors;

/* The products that are added at once, for one row of sums. */
typedef struct block {
    const factors *of;
    int start; /* in A */
    int first; /* the row of B that it starts at, if A is dense */
    int length;
    const uint8_t *b_rows; /* or NULL */
} block;

SIM_INLINE ints largest_exponent(const block *terms) {
    const int16_t *a = terms->of->a_exponents + terms->start;
    ints largest = all(ZERO_EXPONENT);
    if (terms->b_rows) {
        for (int k = 0; k < terms->length; k++)
            largest = larger(largest, a[k] + terms->of->b_exponents[terms->b_rows[k]]);
        return largest;
    }
    shorts pairs = (shorts){0} + ZERO_EXPONENT;
#pragma GCC unroll 8
    for (int k = 0; k < terms->length; k += 2) {
        int32_t pair;
        memcpy(&pair, a + k, sizeof pair);
        pairs =
            larger_shorts(pairs, (shorts)all(pair) + terms->of->b_pairs[(terms->first + k) / 2]);
    }
    return larger((ints)pairs, (ints)((words)pairs << 16)) >> 16;
}

SIM_INLINE ints cut_product(const block *terms, int k, floats scale) {
    const floats b = terms->of->b_values[terms->b_rows ? terms->b_rows[k] : terms->first + k];
    return __builtin_convertvector(terms->of->a_values[terms->start + k] * b * scale, ints);
}

/* Adds a block's products to the sums, and marks in `failed` those that need the definition. The
 * terms go in two halves, since all together they may overflow an int32_t. */
SIM_INLINE words add_block(const sim_product *p, const block *terms, words sums, ints *failed) {
    const sim_element_format format = sim_element_format_of(p->sum_type);
    const numbers before = read_numbers(sums, &format);
    const int most = p->sum_type == PTX_F16 ? MOST_EXPONENT / 2 : MOST_EXPONENT;
    ints largest = larger(before.exponents, largest_exponent(terms));
    *failed |= (largest > most) | ((largest < LEAST_EXPONENT) & (largest > LEAST_OF_NONZERO));
    largest = larger(largest, all(LEAST_EXPONENT));

    const floats scale = power_of_two(p->aligned_bits - largest);
    words even = (words) __builtin_convertvector(before.values * scale, ints);
    words odd = {0};
#pragma GCC unroll 8
    for (int k = 0; k < terms->length; k += 2) {
        even += (words)cut_product(terms, k, scale);
        odd += (words)cut_product(terms, k + 1, scale);
    }
    const ints half = ((ints)even >> 1) + ((ints)odd >> 1);
    *failed |= (half > HALF_SUM_LIMIT) | (half < -HALF_SUM_LIMIT);
    const ints units = (ints)(even + odd) & ~*failed;
    return round_sums(p, units, power_of_two(largest - p->aligned_bits));
}

/* It is inlined with `known` as a copy of the product, in which some fields are constants. */
SIM_INLINE void multiply_strip(const sim_product *p, sim_product known, const sim_tiles *tiles,
                               const factors *x, int column, const uint8_t *b_rows) {
    uint32_t *row_sums = tiles->sums + column;
    for (int row = 0; row < known.m; row++, row_sums += known.n) {
        words sums = *(const words *)row_sums;
        ints failed = {0};
        for (int first = 0; first < known.k; first += known.block) {
            const int start = row * known.k + first;
            const block terms = {.of = x,
                                 .start = start,
                                 .first = first,
                                 .length = known.block,
                                 .b_rows = b_rows ? b_rows + start : NULL};
            sums = add_block(&known, &terms, sums, &failed);
        }
        if (!is_any(failed)) {
            *(words *)row_sums = sums;
            continue;
        }
        for (int k = 0; k < STRIP; k++)
            row_sums[k] = failed[k] ? sim_sum_at(p, tiles, row, column + k) : sums[k];
    }
}

/* The commonest product is dense, and is one block of 16. */
static void multiply_any_strip(const sim_product *p, const sim_tiles *tiles, const factors *x,
                               int column) {
    enum { USUAL_BLOCK = 16 };
    sim_product known = *p;
    if (tiles->b_rows || p->k != USUAL_BLOCK || p->block != USUAL_BLOCK) {
        multiply_strip(p, known, tiles, x, column, tiles->b_rows);
        return;
    }
    known.k = USUAL_BLOCK;
    known.block = USUAL_BLOCK;
    if (p->sum_type == PTX_F16) {
        known.sum_type = PTX_F16;
        multiply_strip(p, known, tiles, x, column, NULL);
    } else {
        known.sum_type = PTX_F32;
        multiply_strip(p, known, tiles, x, column, NULL);
    }
}

static void multiply_reals(const sim_product *p, const sim_tiles *tiles, int depth) {
    const sim_element_format a_format = sim_element_format_of(p->a_type);
    const sim_element_format b_format = sim_element_format_of(p->b_type);
    const uint32_t *a = tiles->a;
    const uint32_t *b = tiles->b;
    const int count = p->m * p->k;
    const int n = p->n;
    _Alignas(SIM_ROW_ALIGNMENT) factors x;
    for (int at = 0; at < count; at += STRIP) {
        const numbers read = read_numbers(*(const words *)(a + at), &a_format);
        *(floats *)(x.a_values + at) = read.values;
        *(half_strip *)(x.a_exponents + at) = __builtin_convertvector(read.exponents, half_strip);
    }
    for (int column = 0; column < n; column += STRIP) {
        for (int k = 0; k < depth; k += 2) {
            const numbers even = read_numbers(*(const words *)(b + k * n + column), &b_format);
            const numbers odd = read_numbers(*(const words *)(b + (k + 1) * n + column), &b_format);
            x.b_values[k] = even.values;
            x.b_values[k + 1] = odd.values;
            x.b_exponents[k] = even.exponents;
            x.b_exponents[k + 1] = odd.exponents;
            x.b_pairs[k / 2] =
                (shorts)(((words)even.exponents & UINT16_MAX) | (words)odd.exponents << 16);
        }
        multiply_any_strip(p, tiles, &x, column);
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
