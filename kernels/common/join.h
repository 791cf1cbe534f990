/* The parts of a concatenation, which both back ends and device/join.cu take. */
#ifndef GS_COMMON_JOIN_H
#define GS_COMMON_JOIN_H

#include "types.h"

/* One of the matrices that are joined. All its members are in bytes. */
typedef struct gs_join_part {
    const char *data;
    int64_t row_stride, col_stride;
    int64_t start; /* where it goes in a row of the destination */
} gs_join_part;

/* A part that is one copy of bytes, for device/join_flat.cu. */
typedef struct gs_flat_part {
    char *to;
    const char *from;
    uint64_t bytes;
    uint64_t first_block; /* of those that copy it */
} gs_flat_part;

/* As many parts as fit in the 4 KiB of a kernel's parameters, beside its geometry. */
enum { GS_JOIN_PARTS = 120 };

/* Returns the last of `count` parts that starts at or before byte `at` of a row. */
GS_FN int64_t gs_join_part_at(const gs_join_part *parts, int64_t count, int64_t at) {
    int64_t low = 0;
    for (int64_t remaining = count; remaining > 1; remaining -= remaining / 2)
        low += parts[low + remaining / 2].start <= at ? remaining / 2 : 0;
    return low;
}

#endif
