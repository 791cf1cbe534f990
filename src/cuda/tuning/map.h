/* The tuning table's rows for maps. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_MAP_H
#define GS_CUDA_TUNING_MAP_H

/* clang-format off */
#define GS_MAP_TUNING(X)                                                                           \
    /* 64 forces the indexing that arrays past 2 GiB need, so that small tests can cover it. */    \
    X(index_bits, 32, 32, 64)                                                                      \
    /* On Hopper, a kernel may start before the one before it has ended, and then waits for it.    \
     * That saves about 13% of a small call of two kernels. */                                     \
    X(early_launches, 1, 0, 1)                                                                     \
    /* The most blocks for each multiprocessor. A thread then loops, which repays its set-up. */   \
    X(random_blocks, 24, 1, 1 << 16)                                                               \
    /* 128 to 512 threads are within 1%. */                                                        \
    X(map_threads, 256, 32, 1024)                                                                  \
    /* With up to this many packs for each multiprocessor, a thread takes one. That gains up to    \
     * 4%. */                                                                                      \
    X(map_least_packs, 2048, 0, 1 << 20)                                                           \
    /* With 16 bytes a broadcast loses 2%. */                                                      \
    X(map_bytes, 32, 1, 256)                                                                       \
    /* Not measured. The inputs of a tile of map_turned.cu; 0 leaves such maps to map.cu. */       \
    X(turned_bytes, 16384, 0, 16384)                                                               \
    /* Not measured. Normal floats by kernels/block/normal.cuh, which gives the same bits. */      \
    X(normal_shortcut, 1, 0, 1)
/* clang-format on */

#endif
