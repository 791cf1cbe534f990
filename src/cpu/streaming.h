/* Streaming (non-temporal) stores. An ordinary store first reads its cache line from memory. If
 * an output is too large to stay in the cache anyway, streaming stores save that read. */
#ifndef GS_CPU_STREAMING_H
#define GS_CPU_STREAMING_H

#include "base/integer.h"
#include "cpu/cpu.h"

#ifdef __SSE2__
#include <emmintrin.h>
#define GS_CAN_STREAM 1
#else
#define GS_CAN_STREAM 0
#endif

/* Whether an output of this size should be streamed. */
static inline bool gs_should_stream(const gs_device *device, int64_t bytes) {
    /* The reported size may be the sum of several caches, of which a core reaches only one. */
    return GS_CAN_STREAM && bytes > gs_clamp((int64_t)device->info.cache_bytes, 8 << 20, 32 << 20);
}

/* Copies bytes, and streams the whole cache lines among them. Mixing the two kinds of store in
 * one line is many times slower than either. */
static inline void gs_stream_bytes(char *dst, const char *src, int64_t bytes) {
    int64_t done = gs_smaller(-(intptr_t)dst & (GS_CPU_LINE - 1), bytes);
    memcpy(dst, src, (size_t)done);
#if GS_CAN_STREAM
    for (; done + GS_CPU_LINE <= bytes; done += GS_CPU_LINE)
        for (int k = 0; k < GS_CPU_LINE; k += 16)
            _mm_stream_si128((__m128i *)(dst + done + k),
                             _mm_loadu_si128((const __m128i *)(src + done + k)));
#endif
    memcpy(dst + done, src + done, (size_t)(bytes - done));
}

/* Must be called before another thread may read what this one streamed. */
static inline void gs_stream_fence(void) {
#if GS_CAN_STREAM
    _mm_sfence();
#endif
}

/* Prefetches a range, which may lie past an array's end. This is for loops that read in bursts,
 * between which the processor's own prefetching stops. */
static inline void gs_prefetch_bytes(const char *start, int64_t bytes) {
    for (int64_t k = 0; k < bytes; k += GS_CPU_LINE)
        __builtin_prefetch((const void *)((uintptr_t)start + (uintptr_t)k));
}

#endif
