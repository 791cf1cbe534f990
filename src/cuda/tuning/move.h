/* The tuning table's rows for histograms, transposes, gathers, scatters and concatenation. See
 * cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_MOVE_H
#define GS_CUDA_TUNING_MOVE_H

/* clang-format off */
#define GS_MOVE_TUNING(X)                                                                          \
    /* A multiprocessor's blocks, in all and at once. A half-empty last wave loses 10%. */         \
    X(histogram_threads, 512, 32, 1024)                                                            \
    X(histogram_bytes, 64, 1, 256)                                                                 \
    X(histogram_blocks, 3, 1, 64)                                                                  \
    X(histogram_resident, 3, 1, 16)                                                                \
    /* One copy of each counter loses a fifth on uniform data. */                                  \
    X(histogram_copies, 32, 1, 32)                                                                 \
    /* Not measured. Bins that are too many for thresholds in shared memory still get counters     \
     * there, if those fit in this much. 0 switches that off. */                                   \
    X(histogram_wide_kib, 224, 0, 1024)                                                            \
    X(histogram_wide_threads, 1024, 32, 1024)                                                      \
    /* A thread's words in a gather or a scatter, and those of 4 bytes or fewer. Half as many      \
     * narrow ones are within 6%. */                                                               \
    X(indexed_items, 4, 1, 16)                                                                     \
    X(indexed_narrow_items, 8, 1, 16)                                                              \
    /* Not measured. With this many places for each index, a scatter clears only the claims that   \
     * it needs. A scattered atomic costs about as much as zeroing 64 bytes. */                    \
    X(indexed_sparse_places, 64, 1, 1 << 30)                                                       \
    /* These bytes are a tile's. */                                                                \
    X(transpose_threads, 512, 32, 1024)                                                            \
    X(transpose_bytes, 32768, 1024, 32768)                                                         \
    X(transpose_pack, 4, 1, 4)                                                                     \
    /* With fewer tiles than this for each multiprocessor, tiles are made smaller. That gains up   \
     * to 28%. */                                                                                  \
    X(transpose_least_tiles, 8, 0, 1024)                                                           \
    /* A sector that two blocks write is slow, so with odd extents 64 columns lose 18%. */         \
    X(transpose_cols, 128, 8, 256)                                                                 \
    /* Not measured. A thread of a repeatable scatter-add sums this many sorted entries. Fewer     \
     * make more threads, but also more partial sums and more launches. */                         \
    X(add_sorted_threads, 256, 32, 1024)                                                           \
    X(add_sorted_bytes, 64, 1, 256)                                                                \
    X(add_sorted_entries, 32, 8, 128)                                                              \
    /* Not measured. Rows of up to this many bytes go through the sort with their keys, which      \
     * spares a gather that would use only part of each sector. */                                 \
    X(add_carried_size, 16, 0, 16)                                                                 \
    /* 128 to 512 threads do as well. One item for a thread loses up to 40%. */                    \
    X(add_atomic_threads, 256, 32, 1024)                                                           \
    X(add_atomic_items, 4, 1, 16)                                                                  \
    /* Not measured. The bytes that one atomic instruction may add. */                             \
    X(add_atomic_size, 16, 2, 16)                                                                  \
    /* Not measured. Sums that fit in this much shared memory are added up there, if a block has   \
     * add_private_reuse terms for each. 0 KiB switches that off. */                               \
    X(add_private_kib, 96, 0, 200)                                                                 \
    X(add_private_reuse, 4, 1, 1024)                                                               \
    /* A job of one wave goes straight to global atomics if fewer than this many would queue for a \
     * line of sums. That gains up to 70%. */                                                      \
    X(add_private_queue, 1024, 0, 1 << 30)                                                         \
    /* A repeatable scatter-add needs no sort if its places make this few windows, or if its terms \
     * times its windows are this few. With few places it then takes half the time. */             \
    X(add_windows, 2, 0, 1024)                                                                     \
    X(add_window_reads, 1 << 24, 0, 1 << 30)                                                       \
    /* Not measured, except that half as many threads lose 6%. */                                  \
    X(add_private_threads, 512, 32, 1024)                                                          \
    X(add_private_bytes, 96, 1, 256)                                                               \
    X(add_private_blocks, 2, 1, 16)                                                                \
    /* Not measured. A block's rounds repay loading its table of parts. */                         \
    X(join_threads, 256, 32, 1024)                                                                 \
    X(join_bytes, 64, 1, 256)                                                                      \
    X(join_blocks, 32, 1, 1024)
/* clang-format on */

#endif
