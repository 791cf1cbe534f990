/* Concatenation of up to GS_PARTS matrices. Each point of the job is one word of the
 * destination, so stores are coalesced however narrow the parts are. A thread finds its word's part
 * by a binary search.
 *
 * The job's operands are the destination, the number of the row, and the byte within the row. The
 * parts' `col_stride` is that from one word to the next. The planner defines GS_PARTS; GS_WORD, the
 * size of a word; and GS_ITEMS, the words that a thread has in flight. */
#include "geometry.cuh"
#include "join.h"

typedef gs_access<GS_WORD>::word gs_moved;
enum { GS_DESTINATION, GS_ROW, GS_BYTE };

struct gs_join_table {
    gs_join_part parts[GS_PARTS];
};

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_join(const __grid_constant__ gs_geometry geometry, const uint64_t points,
            const __grid_constant__ gs_join_table table, const uint32_t count) {
    gs_await_previous();
    constexpr int TILE = GS_THREADS * GS_ITEMS;

    /* Lanes that read different parameters take turns, which they need not in shared memory. */
    __shared__ const char *data[GS_PARTS];
    __shared__ gs_offset row_strides[GS_PARTS], col_strides[GS_PARTS];
    __shared__ gs_offset starts[GS_PARTS];
    for (unsigned k = threadIdx.x; k < count; k += GS_THREADS) {
        data[k] = table.parts[k].data;
        row_strides[k] = (gs_offset)table.parts[k].row_stride;
        col_strides[k] = (gs_offset)table.parts[k].col_stride;
        starts[k] = (gs_offset)table.parts[k].start;
    }
    __syncthreads();

#pragma unroll 1
    for (gs_index first = (gs_index)blockIdx.x * TILE + threadIdx.x; first < (gs_index)points;
         first += (gs_index)gridDim.x * TILE) {
        gs_offsets at[GS_ITEMS];
        unsigned parts[GS_ITEMS] = {};
        gs_moved words[GS_ITEMS];
        auto exists = [&](int k) { return first + k * GS_THREADS < (gs_index)points; };
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            at[k] = gs_advance<0, GS_NDIM>({}, geometry, first + k * GS_THREADS);
        for (unsigned remaining = count; remaining > 1; remaining -= remaining / 2)
#pragma unroll
            for (int k = 0; k < GS_ITEMS; k++)
                if (starts[parts[k] + remaining / 2] <= at[k].of[GS_BYTE])
                    parts[k] += remaining / 2;
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++) {
            if (!exists(k))
                continue;
            const unsigned part = parts[k];
            const gs_offset word = (gs_index)(at[k].of[GS_BYTE] - starts[part]) / GS_WORD;
            const gs_offset offset =
                at[k].of[GS_ROW] * row_strides[part] + word * col_strides[part];
            words[k] = __ldcs((const gs_moved *)(data[part] + offset));
        }
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (exists(k))
                *(gs_moved *)(geometry.operands[GS_DESTINATION].data + at[k].of[GS_DESTINATION]) =
                    words[k];
    }
}
