/* The tables of the dialect's built-in functions, constants and type names. */
#include "dialect/names.h"

#include <string.h>

/* Short names for the table. */
enum { GENERIC = GS_FUNCTION_GENERIC, EXTRA = GS_FUNCTION_EXTRA, COMPLEX = GS_FUNCTION_COMPLEX };
enum { VOID = GS_SIGNATURE_VOID, REAL = GS_SIGNATURE_REAL, POINTER = GS_SIGNATURE_POINTER };

static const gs_function functions[] = {
    /* name, result, parameters, flags */

    /* C's math library */
    {"sin", REAL, {REAL}, GENERIC | COMPLEX},
    {"cos", REAL, {REAL}, GENERIC | COMPLEX},
    {"exp", REAL, {REAL}, GENERIC | COMPLEX},
    {"log", REAL, {REAL}, GENERIC | COMPLEX},
    {"sqrt", REAL, {REAL}, GENERIC | COMPLEX},
    {"pow", REAL, {REAL, REAL}, GENERIC | COMPLEX},
    {"tan", REAL, {REAL}, GENERIC},
    {"asin", REAL, {REAL}, GENERIC},
    {"acos", REAL, {REAL}, GENERIC},
    {"atan", REAL, {REAL}, GENERIC},
    {"sinh", REAL, {REAL}, GENERIC},
    {"cosh", REAL, {REAL}, GENERIC},
    {"tanh", REAL, {REAL}, GENERIC},
    {"asinh", REAL, {REAL}, GENERIC},
    {"acosh", REAL, {REAL}, GENERIC},
    {"atanh", REAL, {REAL}, GENERIC},
    {"exp2", REAL, {REAL}, GENERIC},
    {"exp10", REAL, {REAL}, GENERIC},
    {"expm1", REAL, {REAL}, GENERIC},
    {"log2", REAL, {REAL}, GENERIC},
    {"log10", REAL, {REAL}, GENERIC},
    {"log1p", REAL, {REAL}, GENERIC},
    {"logb", REAL, {REAL}, GENERIC},
    {"cbrt", REAL, {REAL}, GENERIC},
    {"erf", REAL, {REAL}, GENERIC},
    {"erfc", REAL, {REAL}, GENERIC},
    {"tgamma", REAL, {REAL}, GENERIC},
    {"lgamma", REAL, {REAL}, GENERIC},
    {"ceil", REAL, {REAL}, GENERIC},
    {"floor", REAL, {REAL}, GENERIC},
    {"trunc", REAL, {REAL}, GENERIC},
    {"round", REAL, {REAL}, GENERIC},
    {"rint", REAL, {REAL}, GENERIC},
    {"nearbyint", REAL, {REAL}, GENERIC},
    {"fabs", REAL, {REAL}, GENERIC},
    {"j0", REAL, {REAL}, GENERIC},
    {"j1", REAL, {REAL}, GENERIC},
    {"y0", REAL, {REAL}, GENERIC},
    {"y1", REAL, {REAL}, GENERIC},
    {"atan2", REAL, {REAL, REAL}, GENERIC},
    {"hypot", REAL, {REAL, REAL}, GENERIC},
    {"fmod", REAL, {REAL, REAL}, GENERIC},
    {"remainder", REAL, {REAL, REAL}, GENERIC},
    {"fmin", REAL, {REAL, REAL}, GENERIC},
    {"fmax", REAL, {REAL, REAL}, GENERIC},
    {"fdim", REAL, {REAL, REAL}, GENERIC},
    {"copysign", REAL, {REAL, REAL}, GENERIC},
    {"nextafter", REAL, {REAL, REAL}, GENERIC},
    {"fma", REAL, {REAL, REAL, REAL}, GENERIC},
    {"ldexp", REAL, {REAL, GS_I32}, GENERIC},
    {"scalbn", REAL, {REAL, GS_I32}, GENERIC},
    {"ilogb", GS_I32, {REAL}, GENERIC},
    {"lrint", GS_I64, {REAL}, GENERIC},
    {"llrint", GS_I64, {REAL}, GENERIC},
    {"lround", GS_I64, {REAL}, GENERIC},
    {"llround", GS_I64, {REAL}, GENERIC},
    {"frexp", REAL, {REAL, GS_I32 | POINTER}, GENERIC},
    {"modf", REAL, {REAL, REAL | POINTER}, GENERIC},
    {"sincos", VOID, {REAL, REAL | POINTER, REAL | POINTER}, GENERIC},
    {"isnan", GS_BOOL, {REAL}, 0},
    {"isinf", GS_BOOL, {REAL}, 0},
    {"isfinite", GS_BOOL, {REAL}, 0},
    {"signbit", GS_BOOL, {REAL}, 0},

    /* CUDA's additions to it */
    {"rsqrt", REAL, {REAL}, GENERIC | EXTRA},
    {"rcbrt", REAL, {REAL}, GENERIC | EXTRA},
    {"sinpi", REAL, {REAL}, GENERIC | EXTRA},
    {"cospi", REAL, {REAL}, GENERIC | EXTRA},
    {"erfinv", REAL, {REAL}, GENERIC | EXTRA},
    {"erfcinv", REAL, {REAL}, GENERIC | EXTRA},
    {"erfcx", REAL, {REAL}, GENERIC | EXTRA},
    {"normcdf", REAL, {REAL}, GENERIC | EXTRA},
    {"normcdfinv", REAL, {REAL}, GENERIC | EXTRA},
    {"rhypot", REAL, {REAL, REAL}, GENERIC | EXTRA},
    {"norm3d", REAL, {REAL, REAL, REAL}, GENERIC | EXTRA},
    {"rnorm3d", REAL, {REAL, REAL, REAL}, GENERIC | EXTRA},
    {"sincospi", VOID, {REAL, REAL | POINTER, REAL | POINTER}, GENERIC | EXTRA},

    /* CUDA's intrinsics */
    {"__expf", GS_F32, {GS_F32}, 0},
    {"__exp10f", GS_F32, {GS_F32}, 0},
    {"__logf", GS_F32, {GS_F32}, 0},
    {"__log2f", GS_F32, {GS_F32}, 0},
    {"__log10f", GS_F32, {GS_F32}, 0},
    {"__sinf", GS_F32, {GS_F32}, 0},
    {"__cosf", GS_F32, {GS_F32}, 0},
    {"__tanf", GS_F32, {GS_F32}, 0},
    {"__saturatef", GS_F32, {GS_F32}, 0},
    {"__powf", GS_F32, {GS_F32, GS_F32}, 0},
    {"fdividef", GS_F32, {GS_F32, GS_F32}, 0},
    {"__fdividef", GS_F32, {GS_F32, GS_F32}, 0},
    {"__popc", GS_I32, {GS_U32}, 0},
    {"__ffs", GS_I32, {GS_U32}, 0},
    {"__clz", GS_I32, {GS_U32}, 0},
    {"__popcll", GS_I32, {GS_U64}, 0},
    {"__ffsll", GS_I32, {GS_U64}, 0},
    {"__clzll", GS_I32, {GS_U64}, 0},
    {"__brev", GS_U32, {GS_U32}, 0},
    {"__brevll", GS_U64, {GS_U64}, 0},
    {"__mulhi", GS_I32, {GS_I32, GS_I32}, 0},
    {"__umulhi", GS_U32, {GS_U32, GS_U32}, 0},
    {"__umul64hi", GS_U64, {GS_U64, GS_U64}, 0},
    {"__float_as_int", GS_I32, {GS_F32}, 0},
    {"__float_as_uint", GS_U32, {GS_F32}, 0},
    {"__int_as_float", GS_F32, {GS_I32}, 0},
    {"__uint_as_float", GS_F32, {GS_U32}, 0},
    {"__double_as_longlong", GS_I64, {GS_F64}, 0},
    {"__longlong_as_double", GS_F64, {GS_I64}, 0},
};

int gs_function_parameter_count(const gs_function *function) {
    int count = 0;
    while (count < GS_MAX_FUNCTION_PARAMETERS && function->parameters[count] != VOID)
        count++;
    return count;
}

bool gs_function_takes_only_reals(const gs_function *function) {
    for (int k = 0; k < gs_function_parameter_count(function); k++)
        if (function->parameters[k] != REAL)
            return false;
    return true;
}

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
        bool all_real = gs_function_takes_only_reals(&functions[k]);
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

typedef struct typed_name {
    const char *name;
    gs_dtype dtype;
} typed_name;

static const typed_name constants[] = {
    {"true", GS_BOOL},      {"false", GS_BOOL},      {"CHAR_BIT", GS_I32},
    {"INT8_MIN", GS_I32},   {"INT8_MAX", GS_I32},    {"INT16_MIN", GS_I32},
    {"INT16_MAX", GS_I32},  {"INT32_MIN", GS_I32},   {"INT32_MAX", GS_I32},
    {"UINT8_MAX", GS_I32},  {"UINT16_MAX", GS_I32},  {"INT_MIN", GS_I32},
    {"INT_MAX", GS_I32},    {"UINT32_MAX", GS_U32},  {"UINT_MAX", GS_U32},
    {"INT64_MIN", GS_I64},  {"INT64_MAX", GS_I64},   {"LONG_MIN", GS_I64},
    {"LONG_MAX", GS_I64},   {"LLONG_MIN", GS_I64},   {"LLONG_MAX", GS_I64},
    {"UINT64_MAX", GS_U64}, {"ULONG_MAX", GS_U64},   {"ULLONG_MAX", GS_U64},
    {"SIZE_MAX", GS_U64},   {"FLT_EPSILON", GS_F32}, {"FLT_MIN", GS_F32},
    {"FLT_MAX", GS_F32},    {"DBL_EPSILON", GS_F64}, {"DBL_MIN", GS_F64},
    {"DBL_MAX", GS_F64},    {"INFINITY", GS_F64},    {"HUGE_VAL", GS_F64},
    {"HUGE_VALF", GS_F64},  {"NAN", GS_F64},         {"M_E", GS_F64},
    {"M_LOG2E", GS_F64},    {"M_LOG10E", GS_F64},    {"M_LN2", GS_F64},
    {"M_LN10", GS_F64},     {"M_PI", GS_F64},        {"M_PI_2", GS_F64},
    {"M_PI_4", GS_F64},     {"M_1_PI", GS_F64},      {"M_2_PI", GS_F64},
    {"M_2_SQRTPI", GS_F64}, {"M_SQRT2", GS_F64},     {"M_SQRT1_2", GS_F64},
};

static const typed_name typedefs[] = {
    {"bool", GS_BOOL},   {"_Bool", GS_BOOL},    {"int8_t", GS_I8},     {"int16_t", GS_I16},
    {"int32_t", GS_I32}, {"int64_t", GS_I64},   {"ptrdiff_t", GS_I64}, {"intptr_t", GS_I64},
    {"uint8_t", GS_U8},  {"uint16_t", GS_U16},  {"uint32_t", GS_U32},  {"uint64_t", GS_U64},
    {"size_t", GS_U64},  {"uintptr_t", GS_U64}, {"half", GS_F16},      {"bfloat16", GS_BF16},
    {"gs_c64", GS_C64},  {"gs_c128", GS_C128},
};

static gs_dtype find(const typed_name *table, size_t count, const char *name) {
    for (size_t k = 0; k < count; k++)
        if (table[k].name[0] == name[0] && strcmp(table[k].name, name) == 0)
            return table[k].dtype;
    return 0;
}

gs_dtype gs_constant_type(const char *name) {
    return find(constants, GS_LENGTH(constants), name);
}

gs_dtype gs_typedef_type(const char *name) {
    return find(typedefs, GS_LENGTH(typedefs), name);
}
