/* Addition for a type that is chosen at run time, which scatter-add needs on both devices. */
#ifndef GS_COMMON_ADD_H
#define GS_COMMON_ADD_H

#include "types.h"

/* Which addition to do. For integers, whose sign does not matter to it, the value is their size:
 * 1, 2, 4 or 8. */
typedef enum gs_adder { GS_ADD_BOOL = 9, GS_ADD_F16, GS_ADD_BF16, GS_ADD_F32, GS_ADD_F64 } gs_adder;

/* Does `*sum += *value`, not atomically. `adder` is a gs_adder. */
GS_FN void gs_add_to(int adder, void *sum, const void *value) {
    switch (adder) {
    case 1: *(gs_u8 *)sum += *(const gs_u8 *)value; break;
    case 2: *(gs_u16 *)sum += *(const gs_u16 *)value; break;
    case 4: *(gs_u32 *)sum += *(const gs_u32 *)value; break;
    case 8: *(gs_u64 *)sum += *(const gs_u64 *)value; break;
    case GS_ADD_BOOL: *(gs_bool *)sum |= *(const gs_bool *)value; break;
    case GS_ADD_F32: *(gs_f32 *)sum += *(const gs_f32 *)value; break;
    case GS_ADD_F64: *(gs_f64 *)sum += *(const gs_f64 *)value; break;
    case GS_ADD_F16:
        *(gs_f16 *)sum =
            gs_f16_from_f32(gs_f16_to_f32(*(gs_f16 *)sum) + gs_f16_to_f32(*(const gs_f16 *)value));
        break;
    default:
        *(gs_bf16 *)sum = gs_bf16_from_f32(gs_bf16_to_f32(*(gs_bf16 *)sum) +
                                           gs_bf16_to_f32(*(const gs_bf16 *)value));
    }
}

#endif
