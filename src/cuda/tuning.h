/* The numbers that the planners go by. */
#ifndef GS_CUDA_TUNING_H
#define GS_CUDA_TUNING_H

#include "base/error.h"

/* X(name, value, least, most). Measured on an H100 with `make tune`; bytes are for each thread. */
#define GS_TUNING(X)                                                                               \
    /* 64 forces the indexing that arrays past 2 GiB need, so that small tests can cover it. */    \
    X(index_bits, 32, 32, 64)                                                                      \
    X(map_threads, 256, 32, 1024)                                                                  \
    X(map_bytes, 32, 1, 256)                                                                       \
    X(reduce_threads, 256, 32, 1024)                                                               \
    X(reduce_bytes, 64, 1, 256)                                                                    \
    X(reduce_blocks, 4096, 1, 1 << 20)                                                             \
    X(reduce_rounds, 32, 1, 128)                                                                   \
    X(reduce_team_rounds, 4, 1, 32)                                                                \
    X(segment_lanes, 8, 1, 32)                                                                     \
    X(scan_threads, 256, 64, 1024)                                                                 \
    X(scan_bytes, 128, 1, 512)                                                                     \
    X(scan_blocks, 4, 1, 16)                                                                       \
    X(scan_poll_nanoseconds, 100, 0, 10000)

typedef struct gs_tuning {
#define GS_MEMBER(name, value, least, most) int name;
    GS_TUNING(GS_MEMBER)
#undef GS_MEMBER
} gs_tuning;

/* The table, with what GRIDSTRIDE_TUNING overrides: "map_threads=128,index_bits=64". */
gs_status gs_tuning_get(gs_tuning *tuning);

#endif
