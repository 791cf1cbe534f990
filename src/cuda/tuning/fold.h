/* The tuning table's rows for reductions and scans. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_FOLD_H
#define GS_CUDA_TUNING_FOLD_H

/* clang-format off */
#define GS_FOLD_TUNING(X)                                                                          \
    /* Halving either of these loses up to 1% on a whole sum. */                                   \
    X(reduce_threads, 512, 32, 1024)                                                               \
    X(reduce_bytes, 128, 1, 256)                                                                   \
    /* The grid to aim for. Four times as many blocks lose 3% on sums down columns. */             \
    X(reduce_blocks, 4096, 1, 1 << 20)                                                             \
    /* Additions in a row; twice this if that saves a pass. It is set by the error bound. */       \
    X(reduce_rounds, 32, 1, 128)                                                                   \
    /* Lanes that read a row together. Two lanes that loop lose 19% on rows of 100. */             \
    X(segment_lanes, 8, 1, 32)                                                                     \
    X(reduce_team_rounds, 4, 1, 32)                                                                \
    /* Asking for 4 resident blocks leaves too few registers, and loses 18%. */                    \
    X(scan_threads, 256, 64, 1024)                                                                 \
    X(scan_bytes, 128, 1, 512)                                                                     \
    X(scan_blocks, 3, 1, 16)                                                                       \
    /* Parking half of a tile in shared memory gains 7%. */                                        \
    X(scan_parked, 1, 0, 1)                                                                        \
    /* Prefetching this far ahead gains 12%; twice as far gives a third of that back. */           \
    X(scan_ahead_kib, 4096, 0, 1 << 20)                                                            \
    /* The sleep between reads in a look-back. Anything up to 200 does as well. */                 \
    X(scan_poll_nanoseconds, 100, 0, 10000)                                                        \
    /* Four resident blocks lose 8% down two columns, and 96 bytes with eight lose 5%. */          \
    X(narrow_threads, 256, 32, 256)                                                                \
    X(narrow_bytes, 128, 8, 160)                                                                   \
    X(narrow_blocks, 6, 1, 16)                                                                     \
    /* Past this many columns, scan_columns.cu takes over if it can. With 8, the widths between    \
     * lose up to a third. */                                                                      \
    X(narrow_columns, 4, 0, 8)                                                                     \
    /* The narrow scan's prefetch, and the tickets of both scans. */                               \
    X(narrow_ahead_kib, 2048, 0, 1 << 20)                                                          \
    X(scan_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                       \
    X(narrow_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                     \
    /* Not measured. What folds in batches: 0 only statistics; 1 also argmin, argmax and what */   \
    /* would have narrow loads, but for sums of words in short rows; 2 those sums too. */          \
    X(batch_kinds, 1, 0, 2)                                                                        \
    /* The bytes are those of reduce_bytes. Half or twice as many are within 6%. */                \
    X(batch_threads, 256, 32, 512)                                                                 \
    X(batch_bytes, 128, 1, 256)                                                                    \
    /* The grids to aim for, along rows and down columns. They are smaller than reduce_blocks,     \
     * because a batch's accumulators cost more to combine. Down columns, a single wave loses      \
     * 8%. */                                                                                      \
    X(batch_blocks, 2048, 1, 1 << 20)                                                              \
    X(batch_column_blocks, 1024, 1, 1 << 20)                                                       \
    /* The blocks that should fit on a multiprocessor, for 32-bit values. Four lose 2%. */         \
    X(batch_resident, 3, 1, 4)                                                                     \
    /* Not measured. Odd rows are peeled from this length on, and staged below it unless 0. */     \
    X(batch_peeled_bytes, 512, 32, 2048)                                                           \
    X(batch_staged, 1, 0, 1)                                                                       \
    /* Not measured. The most results of a thread, where each has few values; 0 is as 1, but by */ \
    /* the code for any length. */                                                                 \
    X(batch_repeat, 8, 0, 16)                                                                      \
    /* Not measured. Scans down columns in shared memory: 0 never, 1 where scan.cu would have      \
     * narrow accesses or idle threads, 2 whenever they can. */                                    \
    X(columns_scan, 1, 0, 2)                                                                       \
    /* Five tiles fit on a multiprocessor of an H100, but their registers spill. */                \
    X(columns_threads, 256, 64, 256)                                                               \
    X(columns_blocks, 4, 1, 8)                                                                     \
    /* The widest strip. Half the width loses 17%, and twice the width 3%. */                      \
    X(columns_width, 64, 8, 64)                                                                    \
    /* A thread holds a node's children in registers. 2 and 4 bits lose 3% and 6%. */              \
    X(columns_fan_bits, 3, 2, 4)                                                                   \
    /* Twice as far loses 4%. */                                                                   \
    X(columns_ahead_kib, 4096, 0, 1 << 20)                                                         \
    X(columns_tickets, GS_TICKETS_ON_SIM, 0, 2)
/* clang-format on */

#endif
