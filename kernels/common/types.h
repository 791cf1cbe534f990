/* Element types and conversions between them, with the same results on every device.
 *
 * Files in common/ compile as C11 in the library, as GNU C under the system compiler, and as C++
 * under NVRTC. A helper for a type is named after it: gs_i32_div, gs_f16_to_f32. */
#ifndef GS_COMMON_TYPES_H
#define GS_COMMON_TYPES_H

#ifdef __CUDACC_RTC__
#define GS_FN static __device__ __forceinline__
#define GS_UNROLLED _Pragma("unroll")
#define GS_ALIGNAS(bytes) alignas(bytes)
#include "standard.h"
#else
#define GS_FN static inline __attribute__((always_inline, unused))
#define GS_UNROLLED _Pragma("GCC unroll 16")
#define GS_ALIGNAS(bytes) _Alignas(bytes)
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#endif

#define GS_PASTE(a, b) a##_##b
#define GS_OF(type, name) GS_PASTE(type, name)

typedef uint8_t gs_bool;
typedef int8_t gs_i8;
typedef int16_t gs_i16;
typedef int32_t gs_i32;
typedef int64_t gs_i64;
typedef uint8_t gs_u8;
typedef uint16_t gs_u16;
typedef uint32_t gs_u32;
typedef uint64_t gs_u64;
typedef float gs_f32;
typedef double gs_f64;

typedef struct {
    uint16_t bits;
} gs_f16;

typedef struct {
    uint16_t bits;
} gs_bf16;

typedef struct {
    float re, im;
} gs_c64;

typedef struct {
    double re, im;
} gs_c128;

GS_FN uint32_t gs_f32_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

GS_FN float gs_f32_from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

GS_FN uint64_t gs_f64_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

GS_FN double gs_f64_from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Converts to f32 by rounding to odd, so that rounding again to 16 bits gives what a single
 * rounding would have. */
GS_FN float gs_f64_narrow(double x) {
    float nearest = (float)x;
    uint32_t toward_zero = gs_f32_bits(nearest) - (fabs((double)nearest) > fabs(x));
    return gs_f32_from_bits(toward_zero | ((double)nearest != x));
}

GS_FN float gs_f16_to_f32(gs_f16 x) {
#ifdef __CUDACC_RTC__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
    return wide;
#else
    /* A normal number's exponent gains the difference of the biases, 112, and that of an
     * infinity or NaN gains twice as much. A subnormal number is a count of 2^-24. */
    uint32_t magnitude = x.bits & 0x7fffu;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
    uint32_t tiny = gs_f32_bits((float)(int32_t)magnitude * 0x1p-24f);
    return gs_f32_from_bits((magnitude < 0x400 ? tiny : normal) | (x.bits & 0x8000u) << 16);
#endif
}

GS_FN gs_f16 gs_f16_from_f32(float x) {
    gs_f16 result;
#ifdef __CUDACC_RTC__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
#else
    /* `normal` has its exponent lowered by the difference of the biases, and its 13 extra bits
     * rounded to nearest even. 0x7c00 is f16's infinity. */
    uint32_t magnitude = gs_f32_bits(x) & 0x7fffffff;
    uint32_t sign = gs_f32_bits(x) >> 16 & 0x8000;
    uint32_t normal = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* The last place of 0.5f is that of a subnormal half, so the sum does the rounding. */
    uint32_t tiny = gs_f32_bits(fabsf(x) + 0.5f) - gs_f32_bits(0.5f);
    uint32_t clamped = normal < 0x7c00 ? normal : 0x7c00;
    uint32_t rounded = magnitude < 113u << 23 ? tiny : clamped;
    result.bits = (uint16_t)(magnitude > 0x7f800000 ? 0x7fff : rounded | sign);
#endif
    return result;
}

GS_FN float gs_bf16_to_f32(gs_bf16 x) {
    return gs_f32_from_bits((uint32_t)x.bits << 16);
}

/* Rounds to nearest even. A bf16 is the top half of an f32. */
GS_FN gs_bf16 gs_bf16_from_f32(float x) {
    uint32_t bits = gs_f32_bits(x);
    gs_bf16 result = {(uint16_t)(x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
    return result;
}

GS_FN gs_f16 gs_f16_from_f64(double x) {
    return gs_f16_from_f32(gs_f64_narrow(x));
}

GS_FN gs_bf16 gs_bf16_from_f64(double x) {
    return gs_bf16_from_f32(gs_f64_narrow(x));
}

#define GS_T gs_i8
#define GS_SIGNED 1
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_i16
#define GS_SIGNED 1
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_u8
#define GS_SIGNED 0
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_u16
#define GS_SIGNED 0
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_i32
#define GS_SIGNED 1
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_i64
#define GS_SIGNED 1
#define GS_WRAPPING gs_u64
#include "integer.h"
#define GS_T gs_u32
#define GS_SIGNED 0
#define GS_WRAPPING gs_u32
#include "integer.h"
#define GS_T gs_u64
#define GS_SIGNED 0
#define GS_WRAPPING gs_u64
#include "integer.h"

#define GS_T gs_f32
#define GS_LIBM(name) name##f
#define GS_COMPLEX gs_c64
#include "real.h"
#define GS_T gs_f64
#define GS_LIBM(name) name
#define GS_COMPLEX gs_c128
#include "real.h"

#endif
