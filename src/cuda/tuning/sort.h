/* The tuning table's rows for sorts and merges. See cuda/tuning.h. */
#ifndef GS_CUDA_TUNING_SORT_H
#define GS_CUDA_TUNING_SORT_H

/* clang-format off */
#define GS_SORT_TUNING(X)                                                                          \
    /* Larger tiles write fewer sectors that another block writes too. For key-value pairs, two    \
     * blocks of 7,680 are a fifth slower than one of 20,480. */                                   \
    X(radix_warps, 16, 8, 32)                                                                      \
    X(radix_bytes, 96, 1, 512)                                                                     \
    X(radix_blocks, 2, 1, 16)                                                                      \
    X(radix_pair_bytes, 320, 1, 512)                                                               \
    X(radix_pair_blocks, 1, 1, 16)                                                                 \
    /* A thread's keys in a short sort. Half as many lose 4% on 2^20 pairs. */                     \
    X(radix_small_items, 16, 1, 64)                                                                \
    /* The earlier tiles that are read at once. Anything from 2 to 16 is within 5%. */             \
    X(radix_look_back, 4, 1, 32)                                                                   \
    X(radix_count_kib, 128, 8, 200)                                                                \
    /* The first is for keys alone, and for the small tiles of short sorts. */                     \
    X(radix_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                      \
    X(radix_pair_tickets, GS_TICKETS_ALWAYS, 0, 2)                                                 \
    /* Not measured. The tile sort takes over from the merge sort at this many keys, in rows this  \
     * long. The largest value of either switches it off for rows. */                              \
    X(sort_least_keys, 8192, 0, INT32_MAX)                                                         \
    X(sort_least_length, 8, 0, INT32_MAX)                                                          \
    /* Not measured. It takes over from the radix sort for at least this many rows, of up to this  \
     * many tiles each. */                                                                         \
    X(sort_least_rows, 16, 1, INT32_MAX)                                                           \
    X(sort_row_tiles, 2, 0, 1024)                                                                  \
    /* A thread's keys, whose number is then made odd. More of them make searches rarer, but a     \
     * thread's own sort costs their square. tile_sort.c chooses between these two. */             \
    X(sort_bytes, 68, 1, 124)                                                                      \
    X(sort_long_bytes, 92, 1, 124)                                                                 \
    /* Each doubling of the tile saves a pass over memory, but 1,024 threads lose 7% on segments.  \
     * A pass is within 2% with 128 to 512. */                                                     \
    X(sort_tile_threads, 512, 32, 1024)                                                            \
    X(sort_pass_threads, 256, 32, 1024)                                                            \
    /* The threads that should fit on a multiprocessor, which limits registers: for tiles, for a   \
     * pass of keys alone, and for one with values. With 512, tiles of pairs lose a quarter. */    \
    X(sort_tile_resident, 1024, 32, 2048)                                                          \
    X(sort_pass_resident, 1024, 32, 2048)                                                          \
    X(sort_pair_resident, 1024, 32, 2048)                                                          \
    /* Not measured. The blocks for each multiprocessor in the kernels that loop over segments. */ \
    X(sort_segment_grid, 16, 1, 1024)
/* clang-format on */

#endif
