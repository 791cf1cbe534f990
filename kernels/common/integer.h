/* The arithmetic of expressions for the integer type GS_T, as functions such as gs_i32_div.
 * Unlike C's operators, they are defined for all operands. types.h includes this once for each
 * type. It also defines GS_SIGNED, and GS_WRAPPING, an unsigned type at least as wide as both
 * GS_T and int, in which overflow wraps. */

GS_FN GS_T GS_OF(GS_T, highest)(void) {
    return (GS_T)(~(uint64_t)0 >> (64 - 8 * sizeof(GS_T) + GS_SIGNED));
}

GS_FN GS_T GS_OF(GS_T, lowest)(void) {
    return (GS_T)~GS_OF(GS_T, highest)();
}

/* Converts toward zero, and saturates. NaN becomes 0. The conditions form one expression, which
 * compilers turn into selects. */
GS_FN GS_T GS_OF(GS_T, from_f32)(float x) {
    GS_T low = GS_OF(GS_T, lowest)();
    GS_T high = GS_OF(GS_T, highest)();
    return x != x ? 0 : x <= (float)low ? low : x >= (float)high ? high : (GS_T)x;
}

GS_FN GS_T GS_OF(GS_T, from_f64)(double x) {
    GS_T low = GS_OF(GS_T, lowest)();
    GS_T high = GS_OF(GS_T, highest)();
    return x != x ? 0 : x <= (double)low ? low : x >= (double)high ? high : (GS_T)x;
}

GS_FN GS_T GS_OF(GS_T, add)(GS_T a, GS_T b) {
    return (GS_T)((GS_WRAPPING)a + (GS_WRAPPING)b);
}

GS_FN GS_T GS_OF(GS_T, sub)(GS_T a, GS_T b) {
    return (GS_T)((GS_WRAPPING)a - (GS_WRAPPING)b);
}

GS_FN GS_T GS_OF(GS_T, mul)(GS_T a, GS_T b) {
    return (GS_T)((GS_WRAPPING)a * (GS_WRAPPING)b);
}

GS_FN GS_T GS_OF(GS_T, neg)(GS_T a) {
    return GS_OF(GS_T, sub)(0, a);
}

/* Division by 0 gives 0, and the lowest value divided by -1 wraps. */
GS_FN GS_T GS_OF(GS_T, div)(GS_T a, GS_T b) {
    if (b == 0)
        return 0;
    return GS_SIGNED && b == (GS_T)-1 ? GS_OF(GS_T, neg)(a) : (GS_T)(a / b);
}

GS_FN GS_T GS_OF(GS_T, rem)(GS_T a, GS_T b) {
    return b == 0 || (GS_SIGNED && b == (GS_T)-1) ? 0 : a % b;
}

/* A count that is negative or too large shifts every bit out. */
GS_FN GS_T GS_OF(GS_T, shl)(GS_T a, uint64_t count) {
    return count < 8 * sizeof a ? (GS_T)((GS_WRAPPING)a << (uint32_t)count) : 0;
}

GS_FN GS_T GS_OF(GS_T, shr)(GS_T a, uint64_t count) {
    return count < 8 * sizeof a ? a >> (uint32_t)count : a >> (8 * sizeof a - 1) >> 1;
}

GS_FN GS_T GS_OF(GS_T, abs)(GS_T a) {
    return GS_SIGNED && a < 1 ? GS_OF(GS_T, neg)(a) : a;
}

GS_FN GS_T GS_OF(GS_T, min)(GS_T a, GS_T b) {
    return b < a ? b : a;
}

GS_FN GS_T GS_OF(GS_T, max)(GS_T a, GS_T b) {
    return b > a ? b : a;
}

GS_FN GS_T GS_OF(GS_T, of)(GS_T a) {
    return a;
}

GS_FN bool GS_OF(GS_T, less)(GS_T a, GS_T b) {
    return a < b;
}

GS_FN bool GS_OF(GS_T, is_nan)(GS_T a) {
    (void)a;
    return false;
}

#undef GS_T
#undef GS_SIGNED
#undef GS_WRAPPING
