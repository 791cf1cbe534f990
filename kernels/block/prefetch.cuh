/* Prefetching of a stretch of memory into L2. */
#pragma once
#include "shuffle.cuh"

/* Prefetches the BYTES from `address` on. The whole warp calls it. */
template <int BYTES>
GS_FN void gs_prefetch_bytes(const char *address) {
    constexpr int SECTOR = 32;
#pragma unroll
    for (int k = 0; k < BYTES; k += GS_WARP * SECTOR)
        if (k + gs_lane() * SECTOR < BYTES)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(address + k + gs_lane() * SECTOR));
}
