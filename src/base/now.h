/* The time, for deadlines. */
#ifndef GS_BASE_NOW_H
#define GS_BASE_NOW_H

#include <time.h>

/* Seconds, on a clock that all processes share and that never goes back. */
static inline double gs_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
