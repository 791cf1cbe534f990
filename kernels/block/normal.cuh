/* The normal floats of common/random_real.h, with the same bits, in fewer instructions. A fill of
 * them is limited by arithmetic, not by memory.
 *
 * Two things are saved. A product that is exact, because one factor is a power of two, is fused
 * with the sum that follows. And the division and the square root leave out the checks for operands
 * near the ends of the range, which these never are. The radius and the angle each depend on only
 * 24 bits, so a test compares the two versions on every input. */
#pragma once
#include "random.h"

constexpr float GS_UNIT_STEP = 0x1p-24f;

/* a / b, correctly rounded: an approximation, and Newton's corrections of it. */
GS_FN float gs_divide_in_range(float a, float b) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(b));
    inverse = fmaf(inverse, fmaf(-b, inverse, 1), inverse);
    const float quotient = a * inverse;
    return fmaf(inverse, fmaf(-b, quotient, a), quotient);
}

/* The same for a square root. `x` may also be 0. */
GS_FN float gs_sqrt_in_range(float x) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(x, 0x1p-100f)));
    const float root = x * inverse;
    return fmaf(fmaf(-root, root, x), 0.5f * inverse, root);
}

/* sqrt(-2 log(1 - unit(size))). The factor of -2 is in the constants. */
GS_FN float gs_normal_radius(uint32_t size) {
    constexpr uint32_t START = 0x3f400000; /* the bits of 0.75 */
    constexpr uint32_t EXPONENT = 0xff800000;
    const uint32_t bits = gs_f32_bits(fmaf(size >> gs_f32_spare, -GS_UNIT_STEP, 1));
    const int32_t scaled_exponent = (bits - START) & EXPONENT;
    const float m = gs_f32_from_bits(bits - scaled_exponent);
    const float t = gs_divide_in_range(m - 1, m + 1);
    float sum = -4.f / 9;
#pragma unroll
    for (int k = 3; k >= 0; k--)
        sum = sum * (t * t) + -4.f / (2 * k + 1);
    return gs_sqrt_in_range(t * sum + scaled_exponent * (-0x1p-22f * 0.693147180559945309417f));
}

/* Makes two standard draws, which gs_f32_normal would then scale and shift. */
GS_FN void gs_normal_pair(uint32_t size, uint32_t angle, float *first, float *second) {
    asm("" : "+r"(angle)); /* or NVRTC tests its bits in the 64-bit product that it came from */
    const float x = fmaf(angle >> gs_f32_spare, GS_UNIT_STEP, -0.5f) * 1.57079632679489661923f;
    float sine = 1;
    float cosine = 1;
#pragma unroll
    for (int k = 4; k > 0; k--) {
        sine = 1 - sine * (x * x * (1.f / (2 * k * (2 * k + 1))));
        cosine = k > 1 ? 1 - cosine * (x * x * (1.f / (2 * k * (2 * k - 1))))
                       : fmaf(cosine * (x * x), -0.5f, 1);
    }
    sine *= x;
    /* Bit 1 of `angle` becomes the radius's sign. */
    const float radius =
        gs_f32_from_bits(gs_f32_bits(gs_normal_radius(size)) ^ (angle << 30 & 0x80000000));
    *first = radius * (angle & 1 ? -sine : cosine);
    *second = radius * (angle & 1 ? cosine : sine);
}

/* gs_random_block for GS_DRAW_NORMAL32. UNSCALED promises that the deviation is 1. */
template <bool UNSCALED>
GS_FN gs_draws gs_normal_block(const gs_sequence &sequence, gs_random_bits bits) {
    gs_draws out;
    gs_normal_pair(bits.word[0], bits.word[1], &out.f32[0], &out.f32[1]);
    gs_normal_pair(bits.word[2], bits.word[3], &out.f32[2], &out.f32[3]);
#pragma unroll
    for (float &draw : out.f32)
        draw = (float)sequence.shift + (UNSCALED ? draw : (float)sequence.scale * draw);
    return out;
}
