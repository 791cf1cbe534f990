/* Loads the indices of a gather or a scatter. The planner defines:
 *
 *   GS_INDEX_SIZE   the size of an index
 *   GS_UNSIGNED     1 if the indices are unsigned
 */
#pragma once
#include "access.cuh"

/* An unsigned index of 64 bits keeps its bits. */
GS_FN int64_t gs_load_index(const char *address) {
    if constexpr (GS_INDEX_SIZE == 1)
        return GS_UNSIGNED ? (int64_t)(*(const gs_u8 *)address) : *(const gs_i8 *)address;
    else if constexpr (GS_INDEX_SIZE == 2)
        return GS_UNSIGNED ? (int64_t)(*(const gs_u16 *)address) : *(const gs_i16 *)address;
    else if constexpr (GS_INDEX_SIZE == 4)
        return GS_UNSIGNED ? (int64_t)(*(const gs_u32 *)address) : *(const gs_i32 *)address;
    else
        return *(const gs_i64 *)address;
}
