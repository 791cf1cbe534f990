/* Brings the inputs of a product, in any layout, to the GS_ENCODING of the tensor cores, with lines
 * that run along k. With GS_MEASURE it only finds the largest element of each line.
 *
 * A block takes a square of one input through shared memory, and then four threads have a line. */
#include "access.cuh"
#include "halves.cuh"

constexpr int GS_SIDE = GS_BLOCK_LINES, GS_RUN = 8, GS_TEAM = GS_THREADS / GS_SIDE;
typedef gs_access<GS_ENCODING >= GS_AS_TF32 ? 4 : 2>::word gs_bits;

struct gs_packings {
    gs_packing of[2];
};

/* To nearest, except that nothing finite becomes infinite and NaN stays NaN. */
GS_FN uint32_t gs_to_tf32(uint32_t bits) {
    const uint32_t size = bits & INT32_MAX;
    if (size > 0x7f800000)
        return 0x7fffe000;
    return (size < 0x7f7ff000 ? bits + 0xfff + (bits >> 13 & 1) : bits) & ~0x1fffu;
}

/* Writes the run that starts at `k`, and returns how many of its elements are tiny. */
GS_FN unsigned gs_encode(char *to, unsigned k, const uint32_t *run, gs_line line) {
    unsigned tiny = 0;
    if constexpr (GS_ENCODING == GS_AS_HALVES) {
        gs_pack<gs_f16, GS_RUN, 16> high, low;
#pragma unroll
        for (int j = 0; j < GS_RUN; j++)
            tiny += gs_halve(high.at[j], low.at[j], gs_f32_from_bits(run[j]), line);
        to += (int64_t)(k / 32) * GS_STEP_BYTES + k % 32 * sizeof(gs_f16);
        high.store(to, GS_RUN);
        low.store(to + GS_STEP_BYTES / 2, GS_RUN);
    } else {
        gs_pack<gs_bits, GS_RUN, 16> same;
#pragma unroll
        for (int j = 0; j < GS_RUN; j++)
            same.at[j] = GS_ENCODING == GS_AS_TF32 ? gs_to_tf32(run[j]) : run[j];
        same.store(to + (int64_t)k * sizeof(gs_bits), GS_RUN);
    }
    return tiny;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_pack(const __grid_constant__ gs_packings inputs) {
    __shared__ uint32_t square[GS_SIDE][GS_SIDE + 1];
    /* What was measured last is still in L2. */
    const unsigned turn = GS_MEASURE ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
    const bool is_second = turn >= inputs.of[0].blocks;
    const gs_packing &input = inputs.of[is_second];
    const gs_product_layout &layout = input.layout;
    const bool along_k = input.along_k;
    const unsigned block = turn - (is_second ? inputs.of[0].blocks : 0);
    const unsigned down = (layout.m + GS_SIDE - 1) / GS_SIDE;
    const unsigned deep = (layout.n + GS_SIDE - 1) / GS_SIDE;
    const unsigned number = block / (down * deep);
    const unsigned rest = block % (down * deep);
    const unsigned top = (along_k ? rest / deep : rest % down) * GS_SIDE;
    const unsigned begin = (along_k ? rest % deep : rest / down) * GS_SIDE;

    const unsigned fast = threadIdx.x % GS_SIDE;
    const unsigned slow = threadIdx.x / GS_SIDE;
    const int height = layout.m - top;
    const int depth = layout.k - begin;
    const int64_t fast_stride = along_k ? layout.a.col_stride : layout.a.row_stride;
    const int64_t slow_stride = along_k ? layout.a.row_stride : layout.a.col_stride;
    const int left = (int)fast < (along_k ? depth : height) ? (along_k ? height : depth) - slow : 0;
    const char *from = gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) +
                       top * layout.a.row_stride + begin * layout.a.col_stride +
                       fast * fast_stride + slow * slow_stride;
    uint32_t held[GS_SIDE / GS_TEAM];
#pragma unroll
    for (int j = 0; j < GS_SIDE; j += GS_TEAM)
        held[j / GS_TEAM] = j < left ? *(const gs_bits *)(from + j * slow_stride) : 0;
#pragma unroll
    for (int j = 0; j < GS_SIDE; j += GS_TEAM)
        (along_k ? square[slow + j][fast] : square[fast][slow + j]) = held[j / GS_TEAM];
    __syncthreads();

    const unsigned own = threadIdx.x / GS_TEAM;
    const unsigned member = threadIdx.x % GS_TEAM;
    gs_line *noted = input.lines + number * GS_LINES_OF(layout.m) + top + own;
    gs_line line = {};
    if (GS_ENCODING == GS_AS_HALVES && !GS_MEASURE)
        line.largest = noted->largest;
    char *to =
        gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) + (top + own) * layout.c.row_stride;
#pragma unroll
    for (unsigned turn = 0; turn < GS_SIDE; turn += GS_TEAM * GS_RUN) {
        const unsigned k = turn + member * GS_RUN;
        if (GS_MEASURE) {
#pragma unroll
            for (int j = 0; j < GS_RUN; j++)
                line.largest = max(line.largest, square[own][k + j] & INT32_MAX);
        } else if ((int)own < height && begin + k < layout.n) {
            line.tiny += gs_encode(to, begin + k, &square[own][k], line);
        }
    }
    if (GS_MEASURE) {
#pragma unroll
        for (int other = 1; other < GS_TEAM; other *= 2)
            line.largest = max(line.largest, __shfl_xor_sync(~0u, line.largest, other));
        if (!member)
            atomicMax(&noted->largest, line.largest);
    } else if (line.tiny) {
        atomicAdd(&noted->tiny, line.tiny);
    }
}
