/* The tuning table: the block sizes, tile sizes and thresholds that the planners go by. */
#ifndef GS_CUDA_TUNING_H
#define GS_CUDA_TUNING_H

#include "base/error.h"

/* Where a kernel's blocks draw their tiles from a counter; see kernels/block/ticket.cuh. */
enum { GS_TICKETS_NEVER, GS_TICKETS_ON_SIM, GS_TICKETS_ALWAYS };

/* X(name, default, least, most). The comments give the reasons, as `make tune` measures them on
 * an H100 with 2^28 floats. Unless a comment says otherwise, the end of a name tells what it
 * sets:
 *
 *   _threads     the threads in a block, a power of two
 *   _bytes       the bytes that one thread has in flight
 *   _blocks      the blocks that should fit on a multiprocessor at once
 *   _ahead_kib   how far ahead to prefetch into L2
 */
/* clang-format off */
#define GS_TUNING(X)                                                                               \
    /* 64 forces the indexing that arrays past 2 GiB need, so that small tests can cover it. */    \
    X(index_bits, 32, 32, 64)                                                                      \
    /* 128 to 512 threads are within 1%. With 16 bytes a broadcast loses 2%. */                    \
    X(map_threads, 256, 32, 1024)                                                                  \
    X(map_bytes, 32, 1, 256)                                                                       \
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
    X(narrow_ahead_kib, 2048, 0, 1 << 20)                                                          \
    /* Five resident blocks hold less data, and lose 2%, or 5% if the input is unaligned. */       \
    X(select_threads, 256, 32, 1024)                                                               \
    X(select_bytes, 128, 1, 256)                                                                   \
    X(select_blocks, 6, 1, 16)                                                                     \
    /* Prefetching gains 7%. */                                                                    \
    X(select_ahead_kib, 3072, 0, 1 << 20)                                                          \
    /* A multiprocessor's blocks, in all and at once. A half-empty last wave loses 10%. */         \
    X(histogram_threads, 512, 32, 1024)                                                            \
    X(histogram_bytes, 64, 1, 256)                                                                 \
    X(histogram_blocks, 3, 1, 64)                                                                  \
    X(histogram_resident, 3, 1, 16)                                                                \
    /* One copy of each counter loses a fifth on uniform data. */                                  \
    X(histogram_copies, 32, 1, 32)                                                                 \
    /* These bytes are a tile's. A sector that two blocks write is slow, so with odd               \
     * extents 64 columns lose 18%. */                                                             \
    X(transpose_threads, 512, 32, 1024)                                                            \
    X(transpose_bytes, 32768, 1024, 32768)                                                         \
    X(transpose_cols, 128, 8, 256)                                                                 \
    /* A thread has `run` results in a row or `rows` in a column, and a tile is at most `width`    \
     * wide. For small windows four resident blocks lose up to 15%. */                             \
    X(window_threads, 256, 32, 1024)                                                               \
    X(window_run, 9, 1, 31)                                                                        \
    X(window_rows, 8, 1, 32)                                                                       \
    X(window_width, 128, 32, 1024)                                                                 \
    X(window_blocks, 8, 1, 16)                                                                     \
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
    /* A GPU takes tickets where they cost under 1%. docs/performance.md has each cost. */         \
    X(scan_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                       \
    X(narrow_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                     \
    X(select_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                     \
    X(runs_tickets, GS_TICKETS_ALWAYS, 0, 2)                                                       \
    /* The first is for keys alone, and for the small tiles of short sorts. */                     \
    X(radix_tickets, GS_TICKETS_ON_SIM, 0, 2)                                                      \
    X(radix_pair_tickets, GS_TICKETS_ALWAYS, 0, 2)                                                 \
    /* Results in a tile of a plain product. On an H200, 256^3 loses a quarter with 1024. */       \
    X(matmul_least_tile, 512, 128, 16384)                                                          \
    /* For matrices read along k, and down columns. Down 8192 rows, runs twice as long are         \
     * within 1%. */                                                                               \
    X(vector_threads, 256, 32, 1024)                                                               \
    X(vector_down_threads, 512, 32, 1024)                                                          \
    X(vector_loads, 8, 1, 16)                                                                      \
    X(vector_run_bytes, 64, 16, 512)                                                               \
    /* For tests: 1 uses Hopper's tensor cores at any size. */ \
    X(matmul_tensor, 0, 0, 1)                                                                      \
    /* Multiplying f32 as halves pays from these values of m n / (m + n) and of m n k / 10^6. */   \
    X(tensor_reuse, 160, 0, 1 << 20)                                                               \
    X(tensor_millions, 400, 0, 1 << 30)                                                            \
    /* The planner picks the columns of a tile between these. */                                   \
    X(tensor_widest, 256, 64, 256)                                                                 \
    X(tensor_narrowest, 64, 64, 256)                                                               \
    /* Starting before the previous kernel has ended saves 1.4 us. */                              \
    X(tensor_early, 1, 0, 1)                                                                       \
    X(tensor_cluster, 2, 1, 2)                                                                     \
    /* GS_FLUSH_STEPS. On an H200, four double the error on positive data. */                      \
    X(tensor_run, 2, 1, 16)
/* clang-format on */

typedef struct gs_tuning {
#define GS_MEMBER(name, value, least, most) int name;
    GS_TUNING(GS_MEMBER)
#undef GS_MEMBER
} gs_tuning;

/* Gets the defaults, with the overrides in GRIDSTRIDE_TUNING, such as
 * "map_threads=128,index_bits=64". */
gs_status gs_tuning_get(gs_tuning *tuning);

#endif
