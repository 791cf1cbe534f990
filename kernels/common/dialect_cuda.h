/* The dialect under NVRTC; see dialect.h. */

/* What a C header expects of its language. */
#define restrict __restrict__
#define _Bool bool
#define _Static_assert static_assert
#define _Alignas alignas
#define _Alignof alignof
#define register

#define GS_AUTO auto
#define GS_EXTRA(name) (name)
#define GS_MAKE(T, ...) (gs_same<T>{__VA_ARGS__})
#define GS_UPDATE(lvalue, ...) [&](auto gs_p) { return *gs_p = (__VA_ARGS__); }(&(lvalue))
#define GS_UPDATE_AFTER(lvalue, ...)                                                               \
    [&](auto gs_p) {                                                                               \
        auto gs_old = *gs_p;                                                                       \
        *gs_p = (__VA_ARGS__);                                                                     \
        return gs_old;                                                                             \
    }(&(lvalue))

template <class T>
using gs_same = T;
template <class A, class B>
constexpr bool gs_is = false;
template <class A>
constexpr bool gs_is<A, A> = true;
template <class T>
constexpr bool gs_is_signed = gs_is<T, int> || gs_is<T, long> || gs_is<T, long long>;

/* The one of six functions that is for T. */
template <class T>
GS_FN auto gs_pick(auto i32, auto u32, auto i64, auto u64, auto f32, auto f64) {
    if constexpr (gs_is<T, float>)
        return f32;
    else if constexpr (gs_is<T, double>)
        return f64;
    else if constexpr (gs_is<T, int>)
        return i32;
    else if constexpr (gs_is<T, unsigned>)
        return u32;
    else if constexpr (gs_is_signed<T>)
        return i64;
    else
        return u64;
}

#define GS_PICK(T, name, f32, f64)                                                                 \
    gs_pick<T>(gs_i32_##name, gs_u32_##name, gs_i64_##name, gs_u64_##name, f32, f64)
#define GS_ANY1(name, x)                                                                           \
    [](auto a) { return GS_PICK(decltype(+a), name, gs_f32_##name, gs_f64_##name)(a); }(x)
#define GS_ANY2(name, x, y)                                                                        \
    [](auto a, auto b) {                                                                           \
        return GS_PICK(decltype(a + b), name, gs_f32_##name, gs_f64_##name)(a, b);                 \
    }(x, y)
#define GS_SHIFT(name, x, count)                                                                   \
    [](auto a, uint64_t n) { return GS_PICK(decltype(a << 1), name, 0, 0)(a, n); }(x, count)
#define GS_WRAP(op, x, y)                                                                          \
    [](auto a, auto b) {                                                                           \
        if constexpr (gs_is_signed<decltype(a op b)>)                                              \
            return decltype(a op b)((uint64_t)a op(uint64_t) b);                                   \
        else                                                                                       \
            return a op b;                                                                         \
    }(x, y)
#define GS_MATH(single, wide, ...)                                                                 \
    [](auto... a) {                                                                                \
        if constexpr (gs_is<decltype((a + ...)), float>)                                           \
            return (single)(a...);                                                                 \
        else                                                                                       \
            return (wide)((double)a...);                                                           \
    }(__VA_ARGS__)
#define GS_TO_INTEGER(T, x)                                                                        \
    [](auto a) {                                                                                   \
        if constexpr (gs_is<decltype(a), float> || gs_is<decltype(a), double>)                     \
            return T##_from_f64(a);                                                                \
        else                                                                                       \
            return (T)a;                                                                           \
    }(x)
#define GS_TO_COMPLEX(T, x)                                                                        \
    [](auto a) {                                                                                   \
        if constexpr (gs_is<decltype(a), gs_c64> || gs_is<decltype(a), gs_c128>)                   \
            return T##_make(a.re, a.im);                                                           \
        else                                                                                       \
            return T##_of(a);                                                                      \
    }(x)

/* Most of CUDA's integer atomics take only unsigned words, and the cast changes no bit. */
template <class T>
using gs_word = decltype(gs_pick<T>(0u, 0u, 0ull, 0ull, 0u, 0ull));

/* Replaces *p by change(*p), for types and operations that have no instruction. */
template <class T>
GS_FN T gs_atomic_update(T *p, auto change) {
    gs_word<T> expected, wanted, seen = 0;
    T old;
    do {
        expected = seen;
        memcpy(&old, &expected, sizeof old);
        T next = change(old);
        memcpy(&wanted, &next, sizeof next);
        seen = atomicCAS((gs_word<T> *)p, expected, wanted);
    } while (seen != expected);
    return old;
}

#define gs_atomic_add(T, p, v) ((T)atomicAdd((gs_word<T> *)(p), v))
#define gs_atomic_and(T, p, v) ((T)atomicAnd((gs_word<T> *)(p), v))
#define gs_atomic_or(T, p, v) ((T)atomicOr((gs_word<T> *)(p), v))
#define gs_atomic_xor(T, p, v) ((T)atomicXor((gs_word<T> *)(p), v))
#define gs_atomic_exchange(T, p, v) ((T)atomicExch((gs_word<T> *)(p), v))
#define gs_atomic_cas(T, p, expected, v) ((T)atomicCAS((gs_word<T> *)(p), expected, v))
#define gs_atomic_min(T, p, v) ((T)atomicMin(p, v))
#define gs_atomic_max(T, p, v) ((T)atomicMax(p, v))
#define gs_atomic_real_add(T, p, v) atomicAdd(p, v)
#define gs_atomic_real_min(T, p, v) gs_atomic_update(p, [b = v](T a) { return T##_min(a, b); })
#define gs_atomic_real_max(T, p, v) gs_atomic_update(p, [b = v](T a) { return T##_max(a, b); })
#define gs_atomic_real_exchange(T, p, v) gs_atomic_update(p, [b = v](T) { return b; })
