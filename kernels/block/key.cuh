/* The keys of sorts and searches, and their order. The planner defines:
 *
 *   GS_COMPARED     1 if the job's gs_element is the comparison, and 0 if the keys are numbers
 *   GS_DESCENDING   1 to reverse the order
 *   GS_VALUE_SIZE   the size of the value that moves with each key, or 0 if there is none
 *
 * For numbers, which order.h compares by their bits, it also defines:
 *
 *   GS_PARTS        2 for complex numbers, else 1
 *   GS_PART_BITS    the width of a part
 *   GS_SIGN_BIT     1 if a part has a sign bit
 *   GS_INFINITY     the bits of infinity, or 0 for integers
 */
#pragma once
#include "access.cuh"
#include "work.h"

#if GS_COMPARED
typedef gs_t1 gs_key;

/* Whether `a` must come before `b`. */
GS_FN bool gs_before(const gs_scalars &scalars, const gs_key &a, const gs_key &b) {
    gs_t0 result;
    gs_element(&scalars, &result, GS_DESCENDING ? &b : &a, GS_DESCENDING ? &a : &b);
    return result;
}
#else
#define GS_WIDE(bits) uint##bits##_t
#define GS_UNSIGNED(bits) GS_WIDE(bits)
#define GS_BITS GS_UNSIGNED(GS_PART_BITS)
#define GS_NAME(name) gs_number_##name
#include "order.h"

typedef gs_number_item gs_key;
typedef char gs_scalars;

GS_FN gs_order_rule gs_rule() {
    return {.sign = (uint64_t)GS_SIGN_BIT << (GS_PART_BITS - 1),
            .infinity = GS_INFINITY,
            .flip = 0 - (uint64_t)GS_DESCENDING};
}

#if GS_INFINITY && GS_PARTS == 1
GS_FN auto gs_real_of(GS_BITS bits) {
    if constexpr (GS_PART_BITS == 64)
        return __longlong_as_double(bits);
    else if constexpr (GS_PART_BITS == 32)
        return __uint_as_float(bits);
    else if constexpr (GS_INFINITY == 0x7c00)
        return gs_f16_to_f32({(uint16_t)bits});
    else
        return gs_bf16_to_f32({(uint16_t)bits});
}

/* For real numbers, two comparisons are cheaper than two ranks. */
GS_FN bool gs_before(const gs_scalars &, const gs_key &a, const gs_key &b) {
    const auto x = gs_real_of(a.part[0]);
    const auto y = gs_real_of(b.part[0]);
    return !(GS_DESCENDING ? x <= y : x >= y) & (x == x);
}
#else
GS_FN bool gs_before(const gs_scalars &, const gs_key &a, const gs_key &b) {
    const gs_order_rule rule = gs_rule();
    return gs_number_before(&rule, &a, &b);
}
#endif
#endif

/* The value that moves with a key. If there is none, this is a byte that is never used. */
typedef gs_access<GS_VALUE_SIZE ? GS_VALUE_SIZE : 1>::word gs_payload;

/* Returns a key's position as its payload, which is what argsort moves. */
GS_FN gs_payload gs_position_payload(gs_index position) {
    const uint64_t wide[2] = {position, 0};
    gs_payload payload;
    memcpy(&payload, wide, sizeof payload);
    return payload;
}
