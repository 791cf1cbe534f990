/* Packs the inputs of a product for the tensor cores: copies them from any layout into aligned
 * lines that run along k, and converts them to GS_ENCODING on the way.
 *
 * A block takes one square of one input through shared memory, so that both its loads and its
 * stores are coalesced even if it transposes.
 *
 * GS_AS_HALVES scales each line by its largest element, so it takes two launches. The first has
 * GS_MEASURE, and only finds those elements. */
#include "access.cuh"
#include "halves.cuh"
#include "shuffle.cuh"

constexpr int GS_SIDE = GS_BLOCK_LINES;       /* of a block's square */
constexpr int GS_TEAM = GS_THREADS / GS_SIDE; /* the threads that write one line */
constexpr int GS_RUN = GS_PACKING_RUN;
constexpr uint32_t GS_MAGNITUDE_MASK = 0x7fffffff;
typedef gs_access<GS_ENCODING >= GS_AS_TF32 ? 4 : 2>::word gs_bits;

/* Rounds the bits of an f32 to TF32, which lacks the low 13. It rounds to nearest even, except
 * that nothing finite becomes infinite. NaN stays NaN. */
GS_FN uint32_t gs_to_tf32(uint32_t bits) {
    constexpr int DROPPED_BITS = 13;
    constexpr uint32_t DROPPED_MASK = (1 << DROPPED_BITS) - 1;
    constexpr uint32_t INFINITE = 0x7f800000;
    constexpr uint32_t ROUNDS_TO_INFINITE = 0x7f7ff000;
    const uint32_t magnitude = bits & GS_MAGNITUDE_MASK;
    if (magnitude > INFINITE)
        return GS_MAGNITUDE_MASK & ~DROPPED_MASK;
    return (magnitude < ROUNDS_TO_INFINITE ? bits + DROPPED_MASK / 2 + (bits >> DROPPED_BITS & 1)
                                           : bits) &
           ~DROPPED_MASK;
}

/* Encodes the GS_RUN elements of a line that start at `k`, and writes them to the packed line at
 * `to`. Returns how many of them are tiny. */
GS_FN unsigned gs_encode(char *to, unsigned k, const uint32_t *run, gs_line line) {
    unsigned tiny = 0;
    if constexpr (GS_ENCODING == GS_AS_HALVES) {
        constexpr unsigned STEP = GS_STEP_BYTES / sizeof(float);
        gs_pack<gs_f16, GS_RUN, 16> high, low;
#pragma unroll
        for (int j = 0; j < GS_RUN; j++)
            tiny += gs_split_into_halves(high.at[j], low.at[j], gs_f32_from_bits(run[j]), line);
        to += (int64_t)(k / STEP) * GS_STEP_BYTES + k % STEP * sizeof(gs_f16);
        high.store(to, GS_RUN);
        low.store(to + GS_STEP_BYTES / 2, GS_RUN);
    } else {
        gs_pack<gs_bits, GS_RUN, 16> encoded;
#pragma unroll
        for (int j = 0; j < GS_RUN; j++)
            encoded.at[j] = GS_ENCODING == GS_AS_TF32 ? gs_to_tf32(run[j]) : run[j];
        encoded.store(to + (int64_t)k * sizeof(gs_bits), GS_RUN);
    }
    return tiny;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_pack(const __grid_constant__ gs_packings inputs) {
    gs_await_previous();
    __shared__ uint32_t square[GS_SIDE][GS_SIDE + 1]; /* [line][k], padded against bank conflicts */

    /* Find this block's square. Packing goes through them backwards, because what was measured
     * last is still in L2. */
    const unsigned in_grid = GS_MEASURE ? blockIdx.x : gridDim.x - 1 - blockIdx.x;
    const bool is_second = in_grid >= inputs.of[0].blocks;
    const gs_packing &input = inputs.of[is_second];
    const gs_product_layout &layout = input.layout;
    const bool along_k = input.along_k;
    const unsigned block = in_grid - (is_second ? inputs.of[0].blocks : 0);
    const unsigned down = (layout.m + GS_SIDE - 1) / GS_SIDE;
    const unsigned deep = (layout.n + GS_SIDE - 1) / GS_SIDE;
    const unsigned number = block / (down * deep);
    const unsigned rest = block % (down * deep);
    const unsigned top = (along_k ? rest / deep : rest % down) * GS_SIDE;
    const unsigned begin = (along_k ? rest % deep : rest / down) * GS_SIDE;

    /* Load it, with neighbouring threads along the direction that is fast in the source.
     * Elements outside the matrix become zero. */
    const unsigned fast = threadIdx.x % GS_SIDE;
    const unsigned slow = threadIdx.x / GS_SIDE;
    const int height = layout.m - top;
    const int depth = layout.k - begin;
    const int64_t fast_stride = along_k ? layout.a.col_stride : layout.a.row_stride;
    const int64_t slow_stride = along_k ? layout.a.row_stride : layout.a.col_stride;
    const int fast_extent = along_k ? depth : height;
    int remaining = 0; /* along the slow direction, from this thread's first element on */
    if ((int)fast < fast_extent)
        remaining = (along_k ? height : depth) - slow;
    const char *from = gs_matrix_at(&layout, &layout.a, GS_BATCH_NDIM, number) +
                       top * layout.a.row_stride + begin * layout.a.col_stride +
                       fast * fast_stride + slow * slow_stride;
    uint32_t held[GS_SIDE / GS_TEAM];
#pragma unroll
    for (int j = 0; j < GS_SIDE; j += GS_TEAM)
        held[j / GS_TEAM] = j < remaining ? *(const gs_bits *)(from + j * slow_stride) : 0;
#pragma unroll
    for (int j = 0; j < GS_SIDE; j += GS_TEAM) {
        if (along_k)
            square[slow + j][fast] = held[j / GS_TEAM];
        else
            square[fast][slow + j] = held[j / GS_TEAM];
    }
    __syncthreads();

    /* Each team measures or encodes one line of the square. */
    const unsigned own = threadIdx.x / GS_TEAM;
    const unsigned member = threadIdx.x % GS_TEAM;
    gs_line *whole_line = input.lines + number * GS_PADDED_LINES(layout.m) + top + own;
    gs_line line = {};
    if (GS_ENCODING == GS_AS_HALVES && !GS_MEASURE)
        line.largest = whole_line->largest;
    char *to =
        gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) + (top + own) * layout.c.row_stride;
#pragma unroll
    for (unsigned first = 0; first < GS_SIDE; first += GS_TEAM * GS_RUN) {
        const unsigned k = first + member * GS_RUN;
        if (GS_MEASURE) {
#pragma unroll
            for (int j = 0; j < GS_RUN; j++)
                line.largest = max(line.largest, square[own][k + j] & GS_MAGNITUDE_MASK);
        } else if ((int)own < height && begin + k < layout.n) {
            line.tiny += gs_encode(to, begin + k, &square[own][k], line);
        }
    }

    /* Other blocks have other parts of the same lines. */
    if (GS_MEASURE) {
#pragma unroll
        for (int other = 1; other < GS_TEAM; other *= 2)
            line.largest = max(line.largest, __shfl_xor_sync(GS_ALL_LANES, line.largest, other));
        if (member == 0)
            atomicMax(&whole_line->largest, line.largest);
    } else if (line.tiny) {
        atomicAdd(&whole_line->tiny, line.tiny);
    }
}
