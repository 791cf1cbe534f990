/* Prefetching of a stretch of memory into L2. */
#pragma once
#include "shuffle.cuh"

#if __CUDA_ARCH__ >= 900
constexpr bool GS_PREFETCHES_IN_BULK = true;
#else
constexpr bool GS_PREFETCHES_IN_BULK = false;
#endif

/* One thread asks the copy engine to prefetch the aligned 16-byte words among these bytes. Unlike
 * an instruction for each sector, that does not hold up the loads that follow. */
GS_FN void gs_prefetch_in_bulk(const char *address, unsigned bytes) {
    const unsigned skipped = (0 - (unsigned)(uint64_t)address) % 16;
    if constexpr (GS_PREFETCHES_IN_BULK)
        if (bytes >= skipped + 16)
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address + skipped),
                         "r"((bytes - skipped) / 16 * 16));
}

/* Prefetches the BYTES from `address` on. The whole warp calls it. */
template <int BYTES>
GS_FN void gs_prefetch_bytes(const char *address) {
    constexpr int SECTOR = 32;
    if constexpr (GS_PREFETCHES_IN_BULK) {
        if (gs_lane() == 0)
            gs_prefetch_in_bulk(address, BYTES);
    } else {
#pragma unroll
        for (int k = 0; k < BYTES; k += GS_WARP * SECTOR)
            if (k + gs_lane() * SECTOR < BYTES)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(address + k + gs_lane() * SECTOR));
    }
}
