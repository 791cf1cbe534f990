/* A matrix product on Hopper's tensor cores, as a warp-specialised pipeline. tensor.h defines
 * the words line, tile, strip and step.
 *
 * The kernel is persistent: there is one block for each multiprocessor, and it takes tile after
 * tile. A block has three warpgroups of four warps. One thread of the last is the producer,
 * which copies steps of `a` and `b` into a ring of GS_STAGES buffers in shared memory, with bulk
 * copies. The other two warpgroups are the consumers, which multiply 64 rows of the tile each,
 * with wgmma. The producer runs ahead, into the next tile while the consumers are storing this
 * one.
 *
 * Each stage of the ring has two mbarriers. "Full" completes when the stage's bytes have
 * arrived, and the consumers wait for it. "Empty" completes when every consumer warp of the
 * cluster has finished with the stage, and the producer waits for it before it refills the
 * stage.
 *
 * The blocks of a cluster have tiles one below another, which need the same columns of `b`. So
 * each block fetches its share of them, and multicasts it to all.
 *
 * Besides the macros of strip.cuh, the planner defines:
 *
 *   GS_STAGES          the steps that the ring holds
 *   GS_A_ALONG_LINES   1 if neighbours in the memory of `a` are in different lines, 0 if along k
 *   GS_B_ALONG_LINES   the same for `b`
 *   GS_A_BOX_ROWS      the rows that one bulk copy from `a` takes
 *   GS_BULK_STORE      1 if results leave through shared memory, while the next tile starts
 *   GS_FLUSH_STEPS     with GS_AS_HALVES, the steps after which the sums move to ordinary f32
 */
#include "bulk.cuh"
#include "strip.cuh"
#include "wgmma.cuh"

constexpr int GS_WARPGROUP_WARPS = 4;
constexpr int GS_PRODUCER = GS_STRIPS * GS_WARP; /* the thread that follows the consumers */

/* A stage holds blocks of GS_BLOCK_LINES lines: first those of `a`, and then those of `b`. */
constexpr int GS_BLOCK_BYTES = GS_BLOCK_LINES * GS_STEP_BYTES;
constexpr int GS_A_BLOCKS = GS_TILE_ROWS / GS_BLOCK_LINES;
constexpr int GS_B_BLOCKS = GS_WIDTH / GS_BLOCK_LINES;
constexpr int GS_STAGE_BYTES = (GS_A_BLOCKS + GS_B_BLOCKS) * GS_BLOCK_BYTES;

/* A staging buffer holds 128 bytes of each row of a strip, on their way out. */
constexpr int GS_STAGING_BYTES = GS_STRIP_ROWS * GS_STEP_BYTES;

constexpr int GS_MBARRIER_BYTES = 8;

/* The swizzle of the bulk copies repeats after this many bytes, so buffers are aligned to it. */
constexpr unsigned GS_SWIZZLE_BYTES = 1024;

static_assert(GS_SWIZZLE_BYTES + GS_STAGES * (GS_STAGE_BYTES + 2 * GS_MBARRIER_BYTES) +
                  GS_STRIPS * 2 * GS_STAGING_BYTES <=
              GS_HOPPER_SHARED_BYTES);

/* A thread's position in the ring. Shared memory holds, from `start`: the stages, two staging
 * buffers for each strip, the "full" barriers and the "empty" barriers. */
struct gs_ring {
    uint32_t start;
    uint32_t stage = 0;
    uint32_t parity = 0; /* of the barriers' phase, which changes on each trip round the ring */

    /* Returns the address of the step in the current stage. */
    __forceinline__ uint32_t step() const {
        return start + stage * GS_STAGE_BYTES;
    }

    __forceinline__ uint32_t staging(int strip) const {
        return start + GS_STAGES * GS_STAGE_BYTES + strip * 2 * GS_STAGING_BYTES;
    }

    __forceinline__ gs_mbarrier full(uint32_t which) const {
        return {staging(GS_STRIPS) + which * GS_MBARRIER_BYTES};
    }

    __forceinline__ gs_mbarrier empty(uint32_t which) const {
        return full(GS_STAGES + which);
    }

    __forceinline__ void advance() {
        stage++;
        if (stage == GS_STAGES) {
            stage = 0;
            parity ^= 1;
        }
    }

    /* Tells every block of the cluster that this warp has finished with the previous stage. */
    __forceinline__ void release() const {
        if (threadIdx.x % GS_WARP < GS_CLUSTER)
            empty(stage ? stage - 1 : GS_STAGES - 1).arrive_in(threadIdx.x % GS_WARP);
    }
};

/* Starts the copy of one block of lines into the current stage of BLOCKS blocks of the cluster. */
template <int BLOCKS, bool ALONG_LINES>
GS_FN void gs_fetch_block(const gs_ring &ring, int block, const void *map, int line, int k,
                          int layer) {
    gs_bulk_load<BLOCKS>(ring.step() + block * GS_BLOCK_BYTES, map, ALONG_LINES ? line : k,
                         ALONG_LINES ? k : line, layer, ring.full(ring.stage));
}

/* The producer's part of a tile: fills a stage for each step, as stages become empty. */
GS_FN void gs_fetch_tile(gs_ring &ring, const gs_tile &tile, const gs_tensor_maps &maps) {
    const int a_layer = tile.layer(GS_MATRIX_A);
    const int b_layer = tile.layer(GS_MATRIX_B);
    /* Filling with zeros is slower than copying, so rows past the edge of `a` keep whatever they
     * held. */
    const int height = min(max((int)tile.layout.m - tile.top, 0), GS_TILE_ROWS);
    const int a_blocks = (height + GS_BLOCK_LINES - 1) / GS_BLOCK_LINES;
    const int bytes = a_blocks * GS_A_BOX_ROWS * GS_STEP_BYTES + GS_B_BLOCKS * GS_BLOCK_BYTES;
    for (int k = tile.begin; k < tile.begin + tile.steps * GS_STEP; k += GS_STEP, ring.advance()) {
        /* Wait for the phase of the previous trip. On the first trip this returns at once. */
        ring.empty(ring.stage).wait(ring.parity ^ 1);
        ring.full(ring.stage).arrive_expecting(bytes);
#pragma unroll
        for (int j = 0; j < GS_A_BLOCKS; j++)
            if (j < a_blocks)
                gs_fetch_block<1, GS_A_ALONG_LINES>(ring, j, maps.of[GS_MATRIX_A],
                                                    tile.top + j * GS_BLOCK_LINES, k, a_layer);
#pragma unroll
        for (int j = 0; j < GS_B_BLOCKS; j++)
            if (j % GS_CLUSTER == blockIdx.x % GS_CLUSTER)
                gs_fetch_block<GS_CLUSTER, GS_B_ALONG_LINES>(
                    ring, GS_A_BLOCKS + j, maps.of[GS_MATRIX_B], tile.left + j * GS_BLOCK_LINES, k,
                    b_layer);
    }
}

/* A consumer warpgroup multiplies the next `steps` stages, and sets `sums` to their product.
 * With GS_AS_HALVES it also adds to the corrections, or sets them if they are `fresh`. */
GS_FN void gs_multiply_steps(gs_ring &ring, int group, int steps, float (&sums)[GS_OWN],
                             float (&corrections)[GS_OWN], bool fresh) {
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        const auto a = [&](int quarter) {
            return gs_wgmma_descriptor<GS_A_ALONG_LINES>(ring.step() + group * GS_BLOCK_BYTES,
                                                         quarter);
        };
        const auto b = [&](int quarter) {
            return gs_wgmma_descriptor<GS_B_ALONG_LINES>(ring.step() + GS_A_BLOCKS * GS_BLOCK_BYTES,
                                                         quarter);
        };
        ring.full(ring.stage).wait(ring.parity);
        gs_wgmma_fence();
        /* One wgmma takes a quarter of a step. With halves, quarters 0 and 1 are high and 2 and
         * 3 are low, so j ^ 2 pairs each with the other kind. */
#pragma unroll
        for (int j = 0; j < (GS_HALVES ? 2 : 4); j++)
            gs_wgmma(sums, a(j), b(j), step || j);
#pragma unroll
        for (int j = 0; j < (GS_HALVES ? 4 : 0); j++)
            gs_wgmma(corrections, a(j), b(j ^ 2), !fresh || step || j);
        gs_wgmma_commit();
        /* This step's products stay in flight. Those of the step before are done, so its stage
         * is free. */
        gs_wgmma_wait<1>();
        if (step)
            ring.release();
        ring.advance();
    }
    gs_wgmma_wait<0>();
    ring.release();
    gs_wgmma_pin(sums);
    if (GS_HALVES)
        gs_wgmma_pin(corrections);
}

/* Stores two neighbouring results in shared memory, as the type of the unnamed parameter. */
GS_FN void gs_store_pair(uint32_t address, gs_f32, float x, float y) {
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(address), "f"(x), "f"(y) : "memory");
}

#define GS_STORE_PAIR(type)                                                                        \
    asm volatile("{ .reg .b32 pair; cvt.rn." type "x2.f32 pair, %2, %1;"                           \
                 "st.shared.b32 [%0], pair; }" ::"r"(address),                                     \
                 "f"(x), "f"(y)                                                                    \
                 : "memory")

GS_FN void gs_store_pair(uint32_t address, gs_f16, float x, float y) {
    GS_STORE_PAIR("f16");
}

GS_FN void gs_store_pair(uint32_t address, gs_bf16, float x, float y) {
    GS_STORE_PAIR("bf16");
}

/* Stores a strip with bulk copies, 128 bytes of each row at a time. The warp fills one of its
 * two staging buffers while the other is being read. It writes in the swizzle that the copies
 * expect, in which the number of each 16-byte unit is XORed with the row's number modulo 8. */
GS_FN void gs_store_in_bulk(const gs_strip &strip, const float (&sums)[GS_OWN], uint32_t staging,
                            const void *map) {
    constexpr int COLS = GS_STEP_BYTES / sizeof(gs_c);
    constexpr int COPIES = GS_WIDTH / COLS;
    const bool is_leader = threadIdx.x % GS_WARP == 0;
    const int layer = strip.tile.layer(GS_MATRIX_C);
#pragma unroll
    for (int number = 0; number < COPIES; number++) {
        const uint32_t buffer = staging + number % 2 * GS_STAGING_BYTES;
        if (is_leader)
            gs_bulk_wait<(COPIES > 1)>();
        __syncwarp();
#pragma unroll
        for (int own = 0; own < COLS / 2; own += 2) {
            const float x = sums[number * COLS / 2 + own];
            const float y = sums[number * COLS / 2 + own + 1];
            const uint32_t row = gs_own_row(own);
            const uint32_t byte = gs_own_col(own) * sizeof(gs_c);
            gs_store_pair(buffer + row * GS_STEP_BYTES + (byte ^ row % 8 * 16), gs_c{}, x, y);
        }
        gs_bulk_fence();
        __syncwarp();
        if (is_leader)
            gs_bulk_store(map, strip.tile.left + number * COLS, strip.top, layer, buffer);
    }
}

/* A consumer warp's part of a tile: computes its strip, and stores it. */
GS_FN void gs_multiply_tile(gs_ring &ring, const gs_tile &tile, int warp, const gs_factors &factors,
                            const gs_tensor_maps &maps) {
    const gs_strip strip(tile, warp);
    float sums[GS_OWN];
    float corrections[GS_OWN];
    if constexpr (GS_HALVES) {
#pragma unroll
        for (int own = 0; own < GS_OWN; own++)
            sums[own] = 0;
#pragma unroll 1
        for (int done = 0; done < tile.steps; done += GS_FLUSH_STEPS) {
            float partial[GS_OWN];
            gs_multiply_steps(ring, warp / GS_WARPGROUP_WARPS,
                              min(tile.steps - done, GS_FLUSH_STEPS), partial, corrections, !done);
#pragma unroll
            for (int own = 0; own < GS_OWN; own++)
                sums[own] += partial[own];
        }
        if (!strip.join_halves(sums, corrections))
            return;
    } else {
        gs_multiply_steps(ring, warp / GS_WARPGROUP_WARPS, tile.steps, sums, corrections, true);
    }
    strip.apply_factors(sums, factors);
    if (GS_BULK_STORE)
        gs_store_in_bulk(strip, sums, ring.staging(warp), maps.of[GS_MATRIX_C]);
    else
        strip.store(sums);
}

extern "C" __global__ void __cluster_dims__(GS_CLUSTER, 1, 1) __launch_bounds__(GS_THREADS, 1)
    gs_matmul_hopper(const __grid_constant__ gs_product_layout layout,
                     const __grid_constant__ gs_factors factors,
                     const __grid_constant__ gs_tensor_plan plan,
                     const __grid_constant__ gs_tensor_maps maps) {
    extern __shared__ char shared_memory[];
    const uint32_t unaligned = (uint32_t)__cvta_generic_to_shared(shared_memory);
    gs_ring ring = {.start = (unaligned + GS_SWIZZLE_BYTES - 1) & ~(GS_SWIZZLE_BYTES - 1)};
    if (threadIdx.x < GS_STAGES) {
        ring.full(threadIdx.x).init(1);
        ring.empty(threadIdx.x).init(GS_STRIPS * GS_CLUSTER);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    if (threadIdx.x == GS_PRODUCER)
        for (int k = 0; k < 2 + GS_BULK_STORE; k++)
            asm volatile("prefetch.tensormap [%0];" ::"l"(maps.of[k]) : "memory");
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");

    /* With programmatic dependent launch, the kernel before this one may still be running. Wait
     * for it here, and let the next one start its own set-up. */
    gs_await_previous();
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");

    /* The shuffle tells the compiler that all lanes have the same value. */
    const int warp = __shfl_sync(GS_ALL_LANES, threadIdx.x / GS_WARP, 0);
    const unsigned first = blockIdx.x / GS_CLUSTER;
    const unsigned stride = gridDim.x / GS_CLUSTER;
    if (warp >= GS_STRIPS) {
        /* The producer's warpgroup gives up registers, which the consumers take for their sums. */
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == GS_PRODUCER)
            for (unsigned number = first; number < plan.cluster_tiles; number += stride)
                gs_fetch_tile(ring, gs_tile(layout, plan, number), maps);
        __syncwarp(); /* orders nothing: it only keeps the idle lanes from running ahead */
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        for (unsigned number = first; number < plan.cluster_tiles; number += stride)
            gs_multiply_tile(ring, gs_tile(layout, plan, number), warp, factors, maps);
        gs_bulk_wait<0>();
    }
    /* No block may leave while another can still arrive at its barriers. */
    if (GS_CLUSTER > 1)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
