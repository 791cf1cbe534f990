/* The functions, constants and type names that the dialect has built in. */
#ifndef GS_DIALECT_NAMES_H
#define GS_DIALECT_NAMES_H

#include "core/type.h"

enum {
    GS_FUNCTION_GENERIC = 1, /* there is a version for double, and one ending in f for float */
    GS_FUNCTION_EXTRA = 2,   /* CUDA has it and C does not */
    GS_FUNCTION_COMPLEX = 4, /* there is a helper of its name for complex numbers */
};

/* A signature is the result and then the parameters, a letter each: r is the floating type of the
 * call, f float, d double, i int, u unsigned, l and q their 64-bit twins, b bool and v void. A
 * capital is a pointer. */
typedef struct gs_function {
    const char *name, *signature;
    unsigned flags;
} gs_function;

/* Also finds sinf under sin, and then sets `single`. */
const gs_function *gs_function_find(const char *name, bool *single);

/* Macros that make the math functions type-generic in the user's header too. */
void gs_function_macros(gs_text *out);

/* The type of a constant such as M_PI or INT_MAX, or 0. */
gs_dtype gs_constant_type(const char *name);

/* The type that one word such as int32_t or half names, or 0. */
gs_dtype gs_typedef_type(const char *name);

#endif
