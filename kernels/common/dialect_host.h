/* The macros of dialect.h for the system's C compiler. They use GNU C's statement expressions,
 * and choose by type with _Generic. */
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda_math.h"

/* So that a header written for nvcc serves too. */
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline

/* What C++ refuses is refused here too, so that code which works on one device works on all. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#ifndef __clang__
#pragma GCC diagnostic error "-Wdiscarded-qualifiers"
#endif

/* Where gcc 12 vectorises `int k = x > 0; table[k]`, it takes the comparison's mask for the index,
 * and reads table[-1]. An exclusive or with a 0 that it cannot see prevents that. */
#ifdef __clang__
#define GS_SUBSCRIPT(k) (k)
#else
__asm__(".pushsection .rodata\n.balign 8\ngs_hidden_zero: .quad 0\n.popsection");
extern const int64_t gs_hidden_zero __attribute__((visibility("hidden")));
#define GS_SUBSCRIPT(k) ((int64_t)(k) ^ gs_hidden_zero)
#endif

#define GS_AUTO __auto_type
#define GS_EXTRA(name) gs_##name
#define GS_MAKE(T, ...) ((T){__VA_ARGS__})
#define GS_UPDATE(lvalue, ...)                                                                     \
    ({                                                                                             \
        __auto_type gs_p = &(lvalue);                                                              \
        *gs_p = (__VA_ARGS__);                                                                     \
    })
#define GS_UPDATE_AFTER(lvalue, ...)                                                               \
    ({                                                                                             \
        __auto_type gs_p = &(lvalue);                                                              \
        __auto_type gs_old = *gs_p;                                                                \
        *gs_p = (__VA_ARGS__);                                                                     \
        gs_old;                                                                                    \
    })

/* Each macro names its operands once, or nested ones would grow exponentially. */
#define GS_PICK(x, name, f32, f64)                                                                 \
    _Generic(x, int                                                                                \
             : gs_i32_##name, unsigned                                                             \
             : gs_u32_##name, long                                                                 \
             : gs_i64_##name, long long                                                            \
             : gs_i64_##name, float                                                                \
             : f32, double                                                                         \
             : f64, default                                                                        \
             : gs_u64_##name)
#define GS_ANY1(name, x)                                                                           \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        GS_PICK(gs_a, name, gs_f32_##name, gs_f64_##name)(gs_a);                                   \
    })
#define GS_ANY2(name, x, y)                                                                        \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        __auto_type gs_b = +(y);                                                                   \
        GS_PICK(gs_a + gs_b, name, gs_f32_##name, gs_f64_##name)(gs_a, gs_b);                      \
    })
#define GS_SHIFT(name, x, count)                                                                   \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        GS_PICK(gs_a << 1, name, 0, 0)(gs_a, count);                                               \
    })
#define GS_WRAP(op, x, y) ((x)op(y))
#define GS_TO_INTEGER(T, x)                                                                        \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        _Generic(gs_a, float                                                                       \
                 : T##_from_f32(gs_a), double                                                      \
                 : T##_from_f64(gs_a), default                                                     \
                 : (T)gs_a);                                                                       \
    })
#define GS_TO_COMPLEX(T, x)                                                                        \
    ({                                                                                             \
        __auto_type gs_a = (x);                                                                    \
        _Generic(gs_a, gs_c64 : T##_from_c64, gs_c128 : T##_from_c128, default : T##_of)(gs_a);    \
    })

#define GS_MATH1(single, wide, x)                                                                  \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        _Generic(gs_a, float : single, default : wide)(gs_a);                                      \
    })
#define GS_MATH2(single, wide, x, y)                                                               \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        __auto_type gs_b = +(y);                                                                   \
        _Generic(gs_a + gs_b, float : single, default : wide)(gs_a, gs_b);                         \
    })
#define GS_MATH3(single, wide, x, y, z)                                                            \
    ({                                                                                             \
        __auto_type gs_a = +(x);                                                                   \
        __auto_type gs_b = +(y);                                                                   \
        __auto_type gs_c = +(z);                                                                   \
        _Generic(gs_a + gs_b + gs_c, float : single, default : wide)(gs_a, gs_b, gs_c);            \
    })
#define GS_FOURTH(a, b, c, d, ...) d
#define GS_MATH(single, wide, ...)                                                                 \
    GS_FOURTH(__VA_ARGS__, GS_MATH3, GS_MATH2, GS_MATH1, )(single, wide, __VA_ARGS__)

/* Replaces *p by change(*p, v), for types and operations that have no instruction. */
#define gs_atomic_update(T, p, v, change)                                                          \
    ({                                                                                             \
        T *gs_at = (p), gs_old, gs_new;                                                            \
        __auto_type gs_v = (v);                                                                    \
        __atomic_load(gs_at, &gs_old, __ATOMIC_RELAXED);                                           \
        do                                                                                         \
            gs_new = change(gs_old, gs_v);                                                         \
        while (!__atomic_compare_exchange(gs_at, &gs_old, &gs_new, true, __ATOMIC_RELAXED,         \
                                          __ATOMIC_RELAXED));                                      \
        gs_old;                                                                                    \
    })
#define GS_SECOND(a, b) (b)

#define gs_atomic_add(T, p, v) __atomic_fetch_add(p, v, __ATOMIC_RELAXED)
#define gs_atomic_and(T, p, v) __atomic_fetch_and(p, v, __ATOMIC_RELAXED)
#define gs_atomic_or(T, p, v) __atomic_fetch_or(p, v, __ATOMIC_RELAXED)
#define gs_atomic_xor(T, p, v) __atomic_fetch_xor(p, v, __ATOMIC_RELAXED)
#define gs_atomic_exchange(T, p, v) __atomic_exchange_n(p, v, __ATOMIC_RELAXED)
#define gs_atomic_cas(T, p, expected, v) __sync_val_compare_and_swap(p, expected, v)
#define gs_atomic_min(T, p, v) gs_atomic_update(T, p, v, T##_min)
#define gs_atomic_max(T, p, v) gs_atomic_update(T, p, v, T##_max)
#define gs_atomic_real_add(T, p, v) gs_atomic_update(T, p, v, T##_add)
#define gs_atomic_real_min(T, p, v) gs_atomic_update(T, p, v, T##_min)
#define gs_atomic_real_max(T, p, v) gs_atomic_update(T, p, v, T##_max)
#define gs_atomic_real_exchange(T, p, v) gs_atomic_update(T, p, v, GS_SECOND)
