/* The tuning table's rows for row programs. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_ROWS_H
#define GS_CUDA_TUNING_ROWS_H

/* clang-format off */
#define GS_ROWS_TUNING(X)                                                                          \
    /* The block of a team that fits in a warp. 64 to 256 threads are within 1%. */                \
    X(rows_small_threads, 128, 32, 1024)                                                           \
    /* A team grows to this before a cluster takes its row. With two such blocks on a              \
     * multiprocessor, one loads while the other folds. Long rows have this block too. Half or     \
     * twice as many lose 2% on average. */                                                        \
    X(rows_threads, 512, 64, 1024)                                                                 \
    /* Not measured. The largest block that holds a row. */                                        \
    X(rows_most_threads, 1024, 64, 1024)                                                           \
    /* Not measured. The threads that must fit on a multiprocessor: 64 registers for each. */      \
    X(rows_resident_threads, 1024, 64, 2048)                                                       \
    /* What a thread loads while its team can still grow. Half as much is within 2%. */            \
    X(rows_bytes, 64, 1, 512)                                                                      \
    /* The registers that a thread may fill with a row: half of them. With a quarter, long rows    \
     * lose 18%. */                                                                                \
    X(rows_held_bytes, 128, 4, 512)                                                                \
    /* Not measured. The fewest neighbouring bytes that a warp's load takes: two sectors. */       \
    X(rows_run_bytes, 64, 4, 512)                                                                  \
    /* The most blocks in a cluster. With 1, long rows are read again instead, and lose 21%. */    \
    X(rows_cluster, 8, 1, 8)                                                                       \
    /* Not measured. An unaligned row of this many packs is read in aligned ones. In a shorter */  \
    /* row, most warps would have a partly full pack. */                                           \
    X(rows_skewed_packs, 128, 2, 1 << 30)                                                          \
    /* It applies to teams of half a block or more, which gain 4%. */                              \
    X(rows_ahead_kib, 4096, 0, 1 << 20)                                                            \
    /* Not measured. Long rows are split until there are this many blocks: about four waves. */    \
    X(rows_blocks, 1024, 1, 1 << 16)
/* clang-format on */

#endif
