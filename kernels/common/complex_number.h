/* Complex arithmetic for the type GS_COMPLEX, whose parts have the type GS_T. real.h includes
 * this once for each such type. NVRTC has no _Complex, so every device uses these functions, and
 * gets the same results. */

#define GS_Z(name) GS_OF(GS_COMPLEX, name)

GS_FN GS_COMPLEX GS_Z(make)(GS_T re, GS_T im) {
    GS_COMPLEX z = {re, im};
    return z;
}

GS_FN GS_COMPLEX GS_Z(of)(GS_T re) {
    return GS_Z(make)(re, 0);
}

GS_FN GS_COMPLEX GS_Z(from_c64)(gs_c64 z) {
    return GS_Z(make)(z.re, z.im);
}

GS_FN GS_COMPLEX GS_Z(from_c128)(gs_c128 z) {
    return GS_Z(make)((GS_T)z.re, (GS_T)z.im);
}

GS_FN GS_COMPLEX GS_Z(highest)(void) {
    return GS_Z(make)(INFINITY, INFINITY);
}

GS_FN GS_COMPLEX GS_Z(lowest)(void) {
    return GS_Z(make)(-INFINITY, -INFINITY);
}

GS_FN GS_T GS_Z(real)(GS_COMPLEX z) {
    return z.re;
}

GS_FN GS_T GS_Z(imag)(GS_COMPLEX z) {
    return z.im;
}

GS_FN GS_COMPLEX GS_Z(conj)(GS_COMPLEX z) {
    return GS_Z(make)(z.re, -z.im);
}

GS_FN GS_COMPLEX GS_Z(neg)(GS_COMPLEX z) {
    return GS_Z(make)(-z.re, -z.im);
}

GS_FN GS_COMPLEX GS_Z(add)(GS_COMPLEX a, GS_COMPLEX b) {
    return GS_Z(make)(a.re + b.re, a.im + b.im);
}

GS_FN GS_COMPLEX GS_Z(sub)(GS_COMPLEX a, GS_COMPLEX b) {
    return GS_Z(make)(a.re - b.re, a.im - b.im);
}

GS_FN GS_COMPLEX GS_Z(mul)(GS_COMPLEX a, GS_COMPLEX b) {
    return GS_Z(make)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Smith's method: dividing through by the larger part keeps the squares from overflowing. */
GS_FN GS_COMPLEX GS_Z(div)(GS_COMPLEX a, GS_COMPLEX b) {
    if (b.re == 0 && b.im == 0)
        return GS_Z(make)(a.re / GS_LIBM(fabs)(b.re), a.im / GS_LIBM(fabs)(b.re));
    if (GS_LIBM(fabs)(b.re) < GS_LIBM(fabs)(b.im)) {
        a = GS_Z(make)(a.im, -a.re);
        b = GS_Z(make)(b.im, -b.re);
    }
    GS_T ratio = b.im / b.re;
    GS_T scale = b.re + b.im * ratio;
    return GS_Z(make)((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
}

GS_FN bool GS_Z(equal)(GS_COMPLEX a, GS_COMPLEX b) {
    return a.re == b.re && a.im == b.im;
}

GS_FN bool GS_Z(nonzero)(GS_COMPLEX z) {
    return z.re != 0 || z.im != 0;
}

GS_FN bool GS_Z(is_nan)(GS_COMPLEX z) {
    return z.re != z.re || z.im != z.im;
}

/* NumPy's order: by real part, then by imaginary part. */
GS_FN bool GS_Z(less)(GS_COMPLEX a, GS_COMPLEX b) {
    return !GS_Z(is_nan)(a) && !GS_Z(is_nan)(b) && (a.re < b.re || (a.re == b.re && a.im < b.im));
}

GS_FN GS_COMPLEX GS_Z(min)(GS_COMPLEX a, GS_COMPLEX b) {
    return GS_Z(less)(b, a) || GS_Z(is_nan)(b) ? b : a;
}

GS_FN GS_COMPLEX GS_Z(max)(GS_COMPLEX a, GS_COMPLEX b) {
    return GS_Z(less)(a, b) || GS_Z(is_nan)(b) ? b : a;
}

GS_FN GS_T GS_Z(abs)(GS_COMPLEX z) {
    return GS_LIBM(hypot)(z.re, z.im);
}

GS_FN GS_T GS_Z(arg)(GS_COMPLEX z) {
    return GS_LIBM(atan2)(z.im, z.re);
}

GS_FN GS_COMPLEX GS_Z(exp)(GS_COMPLEX z) {
    GS_T size = GS_LIBM(exp)(z.re);
    return GS_Z(make)(size * GS_LIBM(cos)(z.im), z.im == 0 ? z.im : size * GS_LIBM(sin)(z.im));
}

GS_FN GS_COMPLEX GS_Z(log)(GS_COMPLEX z) {
    return GS_Z(make)(GS_LIBM(log)(GS_Z(abs)(z)), GS_Z(arg)(z));
}

GS_FN GS_COMPLEX GS_Z(sqrt)(GS_COMPLEX z) {
    GS_T large = GS_LIBM(sqrt)(GS_Z(abs)(z) / 2 + GS_LIBM(fabs)(z.re) / 2);
    GS_T small = large == 0 ? 0 : GS_LIBM(fabs)(z.im) / (2 * large);
    return GS_Z(make)(z.re < 0 ? small : large, GS_LIBM(copysign)(z.re < 0 ? large : small, z.im));
}

GS_FN GS_COMPLEX GS_Z(sin)(GS_COMPLEX z) {
    return GS_Z(make)(GS_LIBM(sin)(z.re) * GS_LIBM(cosh)(z.im),
                      GS_LIBM(cos)(z.re) * GS_LIBM(sinh)(z.im));
}

GS_FN GS_COMPLEX GS_Z(cos)(GS_COMPLEX z) {
    return GS_Z(make)(GS_LIBM(cos)(z.re) * GS_LIBM(cosh)(z.im),
                      -GS_LIBM(sin)(z.re) * GS_LIBM(sinh)(z.im));
}

GS_FN GS_COMPLEX GS_Z(pow)(GS_COMPLEX a, GS_COMPLEX b) {
    if (!GS_Z(nonzero)(b))
        return GS_Z(of)(1);
    if (!GS_Z(nonzero)(a) && b.re > 0)
        return GS_Z(of)(0);
    return GS_Z(exp)(GS_Z(mul)(b, GS_Z(log)(a)));
}

#undef GS_Z
