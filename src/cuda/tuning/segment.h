/* The tuning table's rows for segments and sparse products. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_SEGMENT_H
#define GS_CUDA_TUNING_SEGMENT_H

/* clang-format off */
#define GS_SEGMENT_TUNING(X)                                                                       \
    /* Not measured. Rows of up to this many bytes of accumulators are narrow. */                  \
    X(segment_narrow_row, 32, 0, 64)                                                               \
    /* 24 warps, each with a tile of 4 KiB in flight. With 28 or 32, very short segments lose up   \
     * to 8%. */                                                                                   \
    X(segment_threads, 128, 32, 256)                                                               \
    X(segment_bytes, 128, 4, 256)                                                                  \
    X(segment_blocks, 6, 1, 32)                                                                    \
    /* In one wave, a warp searches once and no block holds up another. Two lose 5%. */            \
    X(segment_waves, 1, 1, 1024)                                                                   \
    /* The least work of a thread with wide rows. With 64, small sparse products lose up to a      \
     * third. */                                                                                   \
    X(segment_wide_least, 16, 1, 4096)                                                             \
    /* How many entries ahead a product with a wide matrix prefetches. That gains up to 25%. */    \
    X(sparse_entries_ahead, 32, 0, 4096)                                                           \
    /* It keeps the offsets, and a sparse product's x, in the caches, which gains 5%. */           \
    X(segment_evict_first, 1, 0, 1)                                                                \
    /* The bytes count columns and values. Twice as many, in four blocks, gain 2% on large         \
     * matrices and lose a quarter on small ones. */                                               \
    X(sparse_bytes, 128, 4, 512)                                                                   \
    X(sparse_blocks, 6, 1, 32)                                                                     \
    /* Not measured, except that two waves do as well as one on average. */                        \
    X(segment_wide_threads, 256, 64, 512)                                                          \
    X(segment_wide_bytes, 128, 4, 256)                                                             \
    X(segment_wide_blocks, 4, 1, 16)                                                               \
    X(segment_wide_waves, 1, 1, 1024)                                                              \
    /* Not measured. These follow the narrow scan, with registers for a whole run in flight. */    \
    X(segment_scan_threads, 256, 32, 256)                                                          \
    X(segment_scan_bytes, 128, 4, 128)                                                             \
    /* Five blocks gain 11% over four. */                                                          \
    X(segment_scan_blocks, 5, 1, 16)                                                               \
    /* Not measured. It is for a lane that has several columns. */                                 \
    X(segment_scan_row_blocks, 3, 1, 16)                                                           \
    /* Half as far loses 4%. */                                                                    \
    X(segment_scan_ahead_kib, 8192, 0, 1 << 20)                                                    \
    /* Not measured. The bits of the heads may always take this much; more would add launches. */  \
    X(segment_heads_kib, 16, 0, 1 << 20)                                                           \
    X(segment_mark_threads, 256, 32, 1024)                                                         \
    /* They cost nothing. */                                                                       \
    X(segment_scan_tickets, GS_TICKETS_ALWAYS, 0, 2)
/* clang-format on */

#endif
