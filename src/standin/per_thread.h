/* Per-thread default streams.
 *
 * In a program that is compiled with `--default-stream per-thread`, the stream NULL is the calling
 * thread's own, and not the legacy default stream. CUDA's headers arrange that by renaming calls.
 * One that takes a stream gets the suffix _ptsz, and one that uses the default stream without
 * taking a stream gets _ptds.
 *
 * Such calls are in the files named ordered_*.c. Each of those is built twice, the second time with
 * STANDIN_PER_THREAD defined. */
#ifndef GS_STANDIN_PER_THREAD_H
#define GS_STANDIN_PER_THREAD_H

#include "driver/driver.h"

#ifdef STANDIN_PER_THREAD
#define PTSZ(name) name##_ptsz
#define PTDS(name) name##_ptds
#define STANDIN_DEFAULT_STREAM ((const void *)CUDA_STREAM_PER_THREAD)
#else
#define PTSZ(name) name
#define PTDS(name) name
#define STANDIN_DEFAULT_STREAM NULL
#endif

/* Turns the stream that a call was given into the handle for the core. */
static inline const void *standin_stream(const void *stream) {
    return stream ? stream : STANDIN_DEFAULT_STREAM;
}

/* The order of a copy or a fill that takes no stream. */
static inline drv_order standin_blocking(void) {
    return (drv_order){.stream = STANDIN_DEFAULT_STREAM, .is_async = false};
}

/* The order of a copy or a fill that has Async in its name. */
static inline drv_order standin_async(const void *stream) {
    return (drv_order){.stream = standin_stream(stream), .is_async = true};
}

#endif
