/* The tuning table's rows for filters and runs. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_SELECT_H
#define GS_CUDA_TUNING_SELECT_H

/* clang-format off */
#define GS_SELECT_TUNING(X)                                                                        \
    /* Five resident blocks hold less data, and lose 2%, or 5% if the input is unaligned. */       \
    X(select_threads, 256, 32, 1024)                                                               \
    X(select_bytes, 128, 1, 256)                                                                   \
    X(select_blocks, 6, 1, 16)                                                                     \
    /* Prefetching gains 7%. */                                                                    \
    X(select_ahead_kib, 3072, 0, 1 << 20)                                                          \
    X(select_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                     \
    /* The key bytes are those that a lane loads at once. Half as many lose 6%, and prefetching    \
     * twice as far loses as much. */                                                              \
    X(runs_threads, 256, 32, 1024)                                                                 \
    X(runs_bytes, 128, 1, 256)                                                                     \
    X(runs_key_bytes, 64, 16, 256)                                                                 \
    X(runs_blocks, 6, 1, 16)                                                                       \
    X(runs_ahead_kib, 4096, 0, 1 << 20)                                                            \
    X(runs_tickets, GS_TICKETS_ON_SIM, 0, 2)
/* clang-format on */

#endif
