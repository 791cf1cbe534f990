#include "dialect/names.h"

#include <string.h>

enum { GENERIC = GS_FUNCTION_GENERIC, EXTRA = GS_FUNCTION_EXTRA, COMPLEX = GS_FUNCTION_COMPLEX };

/* clang-format off */
static const gs_function functions[] = {
    {"sin", "rr", GENERIC | COMPLEX}, {"cos", "rr", GENERIC | COMPLEX},
    {"exp", "rr", GENERIC | COMPLEX}, {"log", "rr", GENERIC | COMPLEX},
    {"sqrt", "rr", GENERIC | COMPLEX}, {"pow", "rrr", GENERIC | COMPLEX}, {"tan", "rr", GENERIC},
    {"asin", "rr", GENERIC}, {"acos", "rr", GENERIC}, {"atan", "rr", GENERIC},
    {"sinh", "rr", GENERIC}, {"cosh", "rr", GENERIC}, {"tanh", "rr", GENERIC},
    {"asinh", "rr", GENERIC}, {"acosh", "rr", GENERIC}, {"atanh", "rr", GENERIC},
    {"exp2", "rr", GENERIC}, {"exp10", "rr", GENERIC}, {"expm1", "rr", GENERIC},
    {"log2", "rr", GENERIC}, {"log10", "rr", GENERIC}, {"log1p", "rr", GENERIC},
    {"logb", "rr", GENERIC}, {"cbrt", "rr", GENERIC}, {"erf", "rr", GENERIC},
    {"erfc", "rr", GENERIC}, {"tgamma", "rr", GENERIC}, {"lgamma", "rr", GENERIC},
    {"ceil", "rr", GENERIC}, {"floor", "rr", GENERIC}, {"trunc", "rr", GENERIC},
    {"round", "rr", GENERIC}, {"rint", "rr", GENERIC}, {"nearbyint", "rr", GENERIC},
    {"fabs", "rr", GENERIC}, {"j0", "rr", GENERIC}, {"j1", "rr", GENERIC}, {"y0", "rr", GENERIC},
    {"y1", "rr", GENERIC}, {"atan2", "rrr", GENERIC}, {"hypot", "rrr", GENERIC},
    {"fmod", "rrr", GENERIC}, {"remainder", "rrr", GENERIC}, {"fmin", "rrr", GENERIC},
    {"fmax", "rrr", GENERIC}, {"fdim", "rrr", GENERIC}, {"copysign", "rrr", GENERIC},
    {"nextafter", "rrr", GENERIC}, {"fma", "rrrr", GENERIC}, {"ldexp", "rri", GENERIC},
    {"scalbn", "rri", GENERIC}, {"ilogb", "ir", GENERIC}, {"lrint", "lr", GENERIC},
    {"llrint", "lr", GENERIC}, {"lround", "lr", GENERIC}, {"llround", "lr", GENERIC},
    {"frexp", "rrI", GENERIC}, {"modf", "rrR", GENERIC}, {"sincos", "vrRR", GENERIC},
    {"isnan", "br", 0}, {"isinf", "br", 0}, {"isfinite", "br", 0}, {"signbit", "br", 0},
    {"rsqrt", "rr", GENERIC | EXTRA}, {"rcbrt", "rr", GENERIC | EXTRA},
    {"sinpi", "rr", GENERIC | EXTRA}, {"cospi", "rr", GENERIC | EXTRA},
    {"erfinv", "rr", GENERIC | EXTRA}, {"erfcinv", "rr", GENERIC | EXTRA},
    {"erfcx", "rr", GENERIC | EXTRA}, {"normcdf", "rr", GENERIC | EXTRA},
    {"normcdfinv", "rr", GENERIC | EXTRA}, {"rhypot", "rrr", GENERIC | EXTRA},
    {"norm3d", "rrrr", GENERIC | EXTRA}, {"rnorm3d", "rrrr", GENERIC | EXTRA},
    {"sincospi", "vrRR", GENERIC | EXTRA}, {"__expf", "ff", 0}, {"__exp10f", "ff", 0},
    {"__logf", "ff", 0}, {"__log2f", "ff", 0}, {"__log10f", "ff", 0}, {"__sinf", "ff", 0},
    {"__cosf", "ff", 0}, {"__tanf", "ff", 0}, {"__saturatef", "ff", 0}, {"__powf", "fff", 0},
    {"fdividef", "fff", 0}, {"__fdividef", "fff", 0}, {"__popc", "iu", 0}, {"__ffs", "iu", 0},
    {"__clz", "iu", 0}, {"__popcll", "iq", 0}, {"__ffsll", "iq", 0}, {"__clzll", "iq", 0},
    {"__brev", "uu", 0}, {"__brevll", "qq", 0}, {"__mulhi", "iii", 0}, {"__umulhi", "uuu", 0},
    {"__umul64hi", "qqq", 0}, {"__float_as_int", "if", 0}, {"__float_as_uint", "uf", 0},
    {"__int_as_float", "fi", 0}, {"__uint_as_float", "fu", 0}, {"__double_as_longlong", "ld", 0},
    {"__longlong_as_double", "dl", 0},
};
/* clang-format on */

const gs_function *gs_function_find(const char *name, bool *single) {
    for (size_t k = 0; k < GS_LENGTH(functions); k++) {
        size_t length = strlen(functions[k].name);
        if (strncmp(name, functions[k].name, length) != 0)
            continue;
        *single = (functions[k].flags & GENERIC) && strcmp(name + length, "f") == 0;
        if (*single || !name[length])
            return &functions[k];
    }
    return NULL;
}

void gs_function_macros(gs_text *out) {
    for (size_t k = 0; k < GS_LENGTH(functions); k++) {
        const char *name = functions[k].name;
        const char *signature = functions[k].signature;
        bool all_real = !signature[1 + strspn(signature + 1, "r")];
        if (functions[k].flags & EXTRA) {
            gs_text_format(out, "#define %sf(...) GS_EXTRA(%sf)(__VA_ARGS__)\n", name, name);
            if (all_real)
                gs_text_format(
                    out, "#define %s(...) GS_MATH(GS_EXTRA(%sf), GS_EXTRA(%s), __VA_ARGS__)\n",
                    name, name, name);
            else
                gs_text_format(out, "#define %s(...) GS_EXTRA(%s)(__VA_ARGS__)\n", name, name);
        } else if ((functions[k].flags & GENERIC) && all_real) {
            gs_text_format(out, "#define %s(...) GS_MATH(%sf, %s, __VA_ARGS__)\n", name, name,
                           name);
        }
    }
    gs_text_add(out, "#define abs(x) GS_ANY1(abs, x)\n"
                     "#define min(x, y) GS_ANY2(min, x, y)\n"
                     "#define max(x, y) GS_ANY2(max, x, y)\n");
}

typedef struct name_group {
    gs_dtype dtype;
    const char *names; /* each between spaces */
} name_group;

static gs_dtype find(const name_group *groups, size_t count, const char *name) {
    size_t length = strlen(name);
    for (size_t k = 0; k < count && length; k++)
        for (const char *at = groups[k].names; (at = strstr(at, name)); at++)
            if (at[-1] == ' ' && at[length] == ' ')
                return groups[k].dtype;
    return 0;
}

gs_dtype gs_constant_type(const char *name) {
    static const name_group groups[] = {
        {GS_BOOL, " true false "},
        {GS_I32, " CHAR_BIT INT8_MIN INT8_MAX INT16_MIN INT16_MAX INT32_MIN INT32_MAX UINT8_MAX"
                 " UINT16_MAX INT_MIN INT_MAX "},
        {GS_U32, " UINT32_MAX UINT_MAX "},
        {GS_I64, " INT64_MIN INT64_MAX LONG_MIN LONG_MAX LLONG_MIN LLONG_MAX "},
        {GS_U64, " UINT64_MAX ULONG_MAX ULLONG_MAX SIZE_MAX "},
        {GS_F32, " FLT_EPSILON FLT_MIN FLT_MAX "},
        {GS_F64, " DBL_EPSILON DBL_MIN DBL_MAX INFINITY HUGE_VAL HUGE_VALF NAN M_E M_LOG2E M_LOG10E"
                 " M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2 "},
    };
    return find(groups, GS_LENGTH(groups), name);
}

gs_dtype gs_typedef_type(const char *name) {
    static const name_group groups[] = {
        {GS_BOOL, " bool _Bool "},
        {GS_I8, " int8_t "},
        {GS_I16, " int16_t "},
        {GS_I32, " int32_t "},
        {GS_I64, " int64_t ptrdiff_t intptr_t "},
        {GS_U8, " uint8_t "},
        {GS_U16, " uint16_t "},
        {GS_U32, " uint32_t "},
        {GS_U64, " uint64_t size_t uintptr_t "},
        {GS_F16, " half "},
        {GS_BF16, " bfloat16 "},
        {GS_C64, " gs_c64 "},
        {GS_C128, " gs_c128 "},
    };
    return find(groups, GS_LENGTH(groups), name);
}
