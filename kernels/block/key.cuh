/* Keys and their order. With GS_COMPARED that is the job's gs_element, and otherwise the order of
 * numbers of GS_PARTS parts of GS_PART_BITS bits, with GS_SIGN_BIT and GS_INFINITY as in order.h.
 * GS_DESCENDING turns either round. */
#pragma once
#include "access.cuh"
#include "work.h"

#if GS_COMPARED
typedef gs_t1 gs_key;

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
    return {(uint64_t)GS_SIGN_BIT << (GS_PART_BITS - 1), GS_INFINITY, 0 - (uint64_t)GS_DESCENDING};
}

GS_FN bool gs_before(const gs_scalars &, const gs_key &a, const gs_key &b) {
    const gs_order_rule rule = gs_rule();
    return gs_number_before(&rule, &a, &b);
}
#endif

/* What moves beside a key: GS_VALUE_SIZE bytes, or nothing if that is 0. */
typedef gs_access<GS_VALUE_SIZE ? GS_VALUE_SIZE : 1>::word gs_payload;

GS_FN gs_payload gs_position_payload(gs_index position) {
    const uint64_t wide[2] = {position, 0};
    gs_payload payload;
    memcpy(&payload, wide, sizeof payload);
    return payload;
}
