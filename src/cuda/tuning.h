/* The tuning table: the block sizes, tile sizes and thresholds that the planners go by. */
#ifndef GS_CUDA_TUNING_H
#define GS_CUDA_TUNING_H

#include "base/error.h"
#include "cuda/tuning/fold.h"
#include "cuda/tuning/map.h"
#include "cuda/tuning/matmul.h"
#include "cuda/tuning/move.h"
#include "cuda/tuning/rank.h"
#include "cuda/tuning/rows.h"
#include "cuda/tuning/segment.h"
#include "cuda/tuning/select.h"
#include "cuda/tuning/sort.h"
#include "cuda/tuning/window.h"

/* Where a kernel's blocks draw their tiles from a counter; see kernels/block/ticket.cuh. A GPU
 * takes tickets where they cost under 1%. docs/performance.md has each cost. */
enum { GS_TICKETS_NEVER, GS_TICKETS_ON_SIM, GS_TICKETS_ALWAYS };

/* Each file in tuning/ lists rows of X(name, default, least, most). The comments give the reasons,
 * as `make tune` measures them on an H100. A row whose comment starts with "Not
 * measured" was chosen by reasoning alone. Unless a comment says otherwise, the end of a name tells
 * what it sets:
 *
 *   _threads     the threads in a block, a power of two
 *   _bytes       the bytes that one thread has in flight
 *   _blocks      the blocks that should fit on a multiprocessor at once
 *   _ahead_kib   how far ahead to prefetch into L2
 */
/* clang-format off */
#define GS_TUNING(X)                                                                               \
    GS_MAP_TUNING(X)                                                                               \
    GS_FOLD_TUNING(X)                                                                              \
    GS_SELECT_TUNING(X)                                                                            \
    GS_MOVE_TUNING(X)                                                                              \
    GS_WINDOW_TUNING(X)                                                                            \
    GS_SORT_TUNING(X)                                                                              \
    GS_MATMUL_TUNING(X)                                                                            \
    GS_ROWS_TUNING(X)                                                                              \
    GS_SEGMENT_TUNING(X)                                                                           \
    GS_RANK_TUNING(X)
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
