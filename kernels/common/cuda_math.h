/* CUDA's extra math functions and intrinsics, written in C, so that an expression which uses
 * them also runs on the cpu. Ours have a prefix, because newer C libraries declare some of the
 * same names. This file also tells gcc which functions glibc has vector versions of, so that it
 * can vectorise loops that call them. */

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define GS_VECTOR(name)                                                                            \
    __attribute__((simd("notinbranch"))) __typeof__(name) name;                                    \
    __attribute__((simd("notinbranch"))) __typeof__(name##f) name##f
GS_VECTOR(sin);
GS_VECTOR(cos);
GS_VECTOR(exp);
GS_VECTOR(log);
GS_VECTOR(pow);
#if __GLIBC_PREREQ(2, 35)
GS_VECTOR(tan);
GS_VECTOR(asin);
GS_VECTOR(acos);
GS_VECTOR(atan);
GS_VECTOR(atan2);
GS_VECTOR(sinh);
GS_VECTOR(cosh);
GS_VECTOR(tanh);
GS_VECTOR(asinh);
GS_VECTOR(acosh);
GS_VECTOR(atanh);
GS_VECTOR(exp2);
GS_VECTOR(exp10);
GS_VECTOR(expm1);
GS_VECTOR(log2);
GS_VECTOR(log10);
GS_VECTOR(log1p);
GS_VECTOR(cbrt);
GS_VECTOR(hypot);
GS_VECTOR(erf);
GS_VECTOR(erfc);
#endif
#endif

/* sin(pi x). Subtracting an even integer is exact, and so is folding the rest into [-1/2, 1/2], so
 * multiples of a half give exact results. */
GS_FN double gs_sinpi(double x) {
    double turn = x - 2 * rint(x / 2);
    double near = fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn;
    return near == 0 ? copysign(0, x) : sin(M_PI * near);
}

GS_FN double gs_cospi(double x) {
    return sin(M_PI * (0.5 - fabs(x - 2 * rint(x / 2))));
}

/* exp(x^2) erfc(x). Where erfc would underflow, it uses the asymptotic series. */
GS_FN double gs_erfcx(double x) {
    if (x < 26)
        return x < -27 ? INFINITY : exp(x * x) * erfc(x) * (1 + fma(x, x, -(x * x)));
    double sum = 1;
    for (int k = 8; k > 0; k--)
        sum = 1 - sum * (2 * k - 1) / (2 * x * x);
    return sum / x * (M_2_SQRTPI / 2);
}

/* erfcinv(y) for small y, by Newton's method on log(erfc(x)). That is concave, so the method
 * converges from any start. */
GS_FN double gs_erfcinv_tail(double y) {
    double x = sqrt(-log(y));
    for (int step = 0; step < 7; step++)
        x += (log(gs_erfcx(x)) - x * x - log(y)) * gs_erfcx(x) / M_2_SQRTPI;
    return y == 0 ? INFINITY : x;
}

GS_FN double gs_erfinv(double y) {
    if (!(fabs(y) <= 0.5))
        return copysign(gs_erfcinv_tail(1 - fabs(y)), y);
    double x = y / M_2_SQRTPI;
    for (int step = 0; step < 5; step++)
        x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
    return x;
}

GS_FN double gs_erfcinv(double y) {
    return y < 0.5 ? gs_erfcinv_tail(y) : gs_erfinv(1 - y);
}

GS_FN double gs_rsqrt(double x) {
    return 1 / sqrt(x);
}

GS_FN double gs_rcbrt(double x) {
    return 1 / cbrt(x);
}

GS_FN double gs_normcdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

GS_FN double gs_normcdfinv(double p) {
    return -M_SQRT2 * gs_erfcinv(2 * p);
}

GS_FN double gs_rhypot(double x, double y) {
    return 1 / hypot(x, y);
}

GS_FN double gs_norm3d(double x, double y, double z) {
    return hypot(hypot(x, y), z);
}

GS_FN double gs_rnorm3d(double x, double y, double z) {
    return 1 / gs_norm3d(x, y, z);
}

GS_FN void gs_sincospi(double x, double *sine, double *cosine) {
    *sine = gs_sinpi(x);
    *cosine = gs_cospi(x);
}

GS_FN void gs_sincospif(float x, float *sine, float *cosine) {
    *sine = (float)gs_sinpi(x);
    *cosine = (float)gs_cospi(x);
}

GS_FN float gs_rsqrtf(float x) {
    return 1 / sqrtf(x);
}

GS_FN float gs_rhypotf(float x, float y) {
    return (float)gs_rhypot(x, y);
}

GS_FN float gs_norm3df(float x, float y, float z) {
    return (float)gs_norm3d(x, y, z);
}

GS_FN float gs_rnorm3df(float x, float y, float z) {
    return (float)gs_rnorm3d(x, y, z);
}

/* clang-format off */
#define GS_SINGLE(name) GS_FN float gs_##name##f(float x) { return (float)gs_##name(x); }
GS_SINGLE(sinpi)
GS_SINGLE(cospi)
GS_SINGLE(erfcx)
GS_SINGLE(erfinv)
GS_SINGLE(erfcinv)
GS_SINGLE(rcbrt)
GS_SINGLE(normcdf)
GS_SINGLE(normcdfinv)
/* clang-format on */

GS_FN uint64_t gs_reverse_bits(uint64_t x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

GS_FN int gs_leading_zeros(uint64_t x) {
    return x ? __builtin_clzll(x) : 64;
}

#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __powf powf
#define fdividef gs_f32_div
#define __fdividef gs_f32_div
#define __saturatef(x) fminf(fmaxf(x, 0), 1)
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
#define __clz(x) (gs_leading_zeros((uint32_t)(x)) - 32)
#define __clzll gs_leading_zeros
#define __brev(x) ((uint32_t)(gs_reverse_bits((uint32_t)(x)) >> 32))
#define __brevll gs_reverse_bits
#define __mulhi(a, b) ((int32_t)((int64_t)(int32_t)(a) * (int32_t)(b) >> 32))
#define __umulhi(a, b) ((uint32_t)((uint64_t)(uint32_t)(a) * (uint32_t)(b) >> 32))
#define __umul64hi(a, b) ((uint64_t)((unsigned __int128)(uint64_t)(a) * (uint64_t)(b) >> 64))
#define __float_as_int(x) ((int32_t)gs_f32_bits(x))
#define __float_as_uint gs_f32_bits
#define __int_as_float gs_f32_from_bits
#define __uint_as_float gs_f32_from_bits
#define __double_as_longlong(x) ((int64_t)gs_f64_bits(x))
#define __longlong_as_double gs_f64_from_bits
