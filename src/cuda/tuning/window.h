/* The tuning table's rows for windows and stencils. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_WINDOW_H
#define GS_CUDA_TUNING_WINDOW_H

/* clang-format off */
#define GS_WINDOW_TUNING(X)                                                                        \
    /* A thread has `run` results in a row or `rows` in a column, and a tile is at most `width`    \
     * wide. For small windows four resident blocks lose up to 15%. */                             \
    X(window_threads, 256, 32, 1024)                                                               \
    X(window_run, 9, 1, 31)                                                                        \
    X(window_rows, 8, 1, 32)                                                                       \
    X(window_width, 128, 32, 1024)                                                                 \
    X(window_blocks, 8, 1, 16)                                                                     \
    /* Not measured. A light window of several planes leaves the tiled kernel if a thread would    \
     * have at most this many results. */                                                          \
    X(window_low_rows, 2, 0, 32)                                                                   \
    /* Windows whose rows do not overlap go straight to memory, if they can load this many bytes   \
     * at once. That is up to 3.8 times as fast. */                                                \
    X(window_direct_bytes, 4, 1, 32)                                                               \
    /* Not measured. A stencil whose planes have fewer bytes than this does not march. */          \
    X(stencil_thin_bytes, 128, 0, 4096)                                                            \
    /* With 0, stencils run as maps, and lose 38% on average. */                                   \
    X(stencil_marches, 1, 0, 1)                                                                    \
    /* Not measured. A tile of a 3-D stencil is at most `row_threads` wide. With 32 by 8 threads   \
     * and packs of 16 bytes, its halo adds three eighths to what it reads from L2. */             \
    X(stencil_threads, 256, 32, 1024)                                                              \
    X(stencil_row_threads, 32, 1, 1024)                                                            \
    /* Not measured. A step has fewer planes if its elements would take more than `registers`. */  \
    X(stencil_bytes, 64, 1, 256)                                                                   \
    X(stencil_registers, 64, 8, 176)                                                               \
    /* Not measured. The registers for all else. With 255 the compiler has a free hand. */         \
    X(stencil_spare_registers, 40, 16, 255)                                                        \
    /* Not measured. A chunk has `chunk` planes for each that it shares with the next, so those    \
     * add 6% to the reads. It is shorter if a multiprocessor would get under `least_blocks`. */   \
    X(stencil_chunk, 16, 1, 1024)                                                                  \
    X(stencil_least_blocks, 24, 0, 1024)                                                           \
    /* Not measured. If a step loads less than this, a thread also prefetches this far             \
     * ahead into L2, which takes no registers. With 0 it never does. */                           \
    X(stencil_ahead_bytes, 64, 0, 1024)                                                            \
    /* Not measured. A pooling goes in a pass for each axis if the number of its taps is           \
     * at least `passes_taps`. Two passes cost as much as about 100 taps of the tiled kernel.      \
     * With 0, there are no passes and no running folds. */                                        \
    X(pool_passes_taps, 100, 0, 1 << 30)                                                           \
    /* Not measured. A pass uses running folds from this many taps on: if its axis is the source's \
     * fastest, and if it is not. A thread then has a group of at most so many results. */         \
    X(pool_along_taps, 96, 2, 1 << 30)                                                             \
    X(pool_across_taps, 16, 2, 1 << 30)                                                            \
    X(pool_along_group, 8, 1, 32)                                                                  \
    X(pool_across_group, 16, 1, 32)                                                                \
    /* Not measured. From this many taps on, a pass first builds a pyramid. That reads the source  \
     * once more, and spares each group from reading its whole window. */                          \
    X(pool_pyramid_taps, 192, 16, 1 << 30)                                                         \
    X(pool_threads, 256, 32, 1024)
/* clang-format on */

#endif
