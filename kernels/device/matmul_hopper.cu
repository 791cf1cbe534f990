/* A matrix product on Hopper's tensor cores. A block stays on its multiprocessor, and takes tile
 * after tile. One thread keeps a ring of GS_STAGES steps full, running ahead into the next tile,
 * and two groups of four warps multiply 64 rows each. The blocks of a cluster need the same columns
 * of `b`, so each fetches its share of them for all.
 *
 * An input has GS_x_ALONG_LINES if its lines, not its k, are next to each other. A copy from `a`
 * has GS_A_BOX_ROWS rows. With GS_BULK_STORE
 * results leave through shared memory, while the next tile starts. Sums of high halves move to
 * ordinary registers every GS_RUN steps. */
#include "bulk.cuh"
#include "strip.cuh"
#include "wgmma.cuh"

constexpr int GS_GROUP = 128, GS_BLOCK_BYTES = GS_BLOCK_LINES * GS_STEP_BYTES;
constexpr int GS_A_BLOCKS = GS_TILE_ROWS / GS_BLOCK_LINES, GS_B_BLOCKS = GS_WIDTH / GS_BLOCK_LINES;
constexpr int GS_STAGE_BYTES = (GS_A_BLOCKS + GS_B_BLOCKS) * GS_BLOCK_BYTES;
constexpr int GS_TRAY_BYTES = GS_STRIP_ROWS * GS_STEP_BYTES;

/* Shared memory has the ring, two trays for each strip's results, and the ring's barriers. */
struct gs_ring {
    uint32_t start, stage = 0, parity = 0;

    __forceinline__ uint32_t step() const {
        return start + stage * GS_STAGE_BYTES;
    }

    __forceinline__ uint32_t trays(int strip) const {
        return start + GS_STAGES * GS_STAGE_BYTES + strip * 2 * GS_TRAY_BYTES;
    }

    __forceinline__ gs_mbarrier full(uint32_t which) const {
        return {trays(GS_STRIPS) + which * 8};
    }

    __forceinline__ gs_mbarrier empty(uint32_t which) const {
        return full(GS_STAGES + which);
    }

    __forceinline__ void advance() {
        if (++stage == GS_STAGES) {
            stage = 0;
            parity ^= 1;
        }
    }

    /* This warp has done with the stage before the current one. */
    __forceinline__ void release() const {
        if (threadIdx.x % 32 < GS_CLUSTER)
            empty(stage ? stage - 1 : GS_STAGES - 1).arrive_in(threadIdx.x % 32);
    }
};

template <int BLOCKS, bool ALONG_LINES>
GS_FN void gs_fetch_block(const gs_ring &ring, int block, const void *map, int line, int k,
                          int layer) {
    gs_bulk_load<BLOCKS>(ring.step() + block * GS_BLOCK_BYTES, map, ALONG_LINES ? line : k,
                         ALONG_LINES ? k : line, layer, ring.full(ring.stage));
}

GS_FN void gs_fetch_tile(gs_ring &ring, const gs_tile &tile, const gs_tensor_maps &maps) {
    const int a_layer = tile.layer(0);
    const int b_layer = tile.layer(1);
    /* Filling with zeros is slower than copying, so strips past the edge keep what they held. */
    const int height = min(max((int)tile.layout.m - tile.top, 0), GS_TILE_ROWS);
    const int a_blocks = (height + GS_BLOCK_LINES - 1) / GS_BLOCK_LINES;
    const int bytes = a_blocks * GS_A_BOX_ROWS * GS_STEP_BYTES + GS_B_BLOCKS * GS_BLOCK_BYTES;
    for (int k = tile.begin; k < tile.begin + tile.steps * GS_STEP; k += GS_STEP, ring.advance()) {
        ring.empty(ring.stage).wait(ring.parity ^ 1);
        ring.full(ring.stage).arrive_expecting(bytes);
#pragma unroll
        for (int j = 0; j < GS_A_BLOCKS; j++)
            if (j < a_blocks)
                gs_fetch_block<1, GS_A_ALONG_LINES>(ring, j, maps.of[0],
                                                    tile.top + j * GS_BLOCK_LINES, k, a_layer);
#pragma unroll
        for (int j = 0; j < GS_B_BLOCKS; j++)
            if (j % GS_CLUSTER == blockIdx.x % GS_CLUSTER)
                gs_fetch_block<GS_CLUSTER, GS_B_ALONG_LINES>(
                    ring, GS_A_BLOCKS + j, maps.of[1], tile.side + j * GS_BLOCK_LINES, k, b_layer);
    }
}

/* Sets `sums` to the product of some steps, and adds to the corrections unless they are `fresh`. */
GS_FN void gs_multiply_steps(gs_ring &ring, int group, int steps, float (&sums)[GS_OWN],
                             float (&corrections)[GS_OWN], bool fresh) {
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        const auto a = [&](int quarter) {
            return gs_wgmma_panel<GS_A_ALONG_LINES>(ring.step() + group * GS_BLOCK_BYTES, quarter);
        };
        const auto b = [&](int quarter) {
            return gs_wgmma_panel<GS_B_ALONG_LINES>(ring.step() + GS_A_BLOCKS * GS_BLOCK_BYTES,
                                                    quarter);
        };
        ring.full(ring.stage).wait(ring.parity);
        gs_wgmma_open();
#pragma unroll
        for (int j = 0; j < (GS_HALVES ? 2 : 4); j++)
            gs_wgmma(sums, a(j), b(j), step || j);
#pragma unroll
        for (int j = 0; j < (GS_HALVES ? 4 : 0); j++)
            gs_wgmma(corrections, a(j), b(j ^ 2), !fresh || step || j);
        gs_wgmma_close();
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

/* Two neighbouring results, as the type of the second parameter. */
GS_FN void gs_put_pair(uint32_t place, gs_f32, float x, float y) {
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(place), "f"(x), "f"(y) : "memory");
}

#define GS_PUT_PAIR(type)                                                                          \
    asm volatile("{ .reg .b32 pair; cvt.rn." type "x2.f32 pair, %2, %1;"                           \
                 "st.shared.b32 [%0], pair; }" ::"r"(place),                                       \
                 "f"(x), "f"(y)                                                                    \
                 : "memory")

GS_FN void gs_put_pair(uint32_t place, gs_f16, float x, float y) {
    GS_PUT_PAIR("f16");
}

GS_FN void gs_put_pair(uint32_t place, gs_bf16, float x, float y) {
    GS_PUT_PAIR("bf16");
}

/* A tray has 128 bytes of each of the strip's rows, in the copy engine's swizzle. */
GS_FN void gs_store_in_bulk(const gs_strip &strip, const float (&sums)[GS_OWN], uint32_t trays,
                            const void *map) {
    constexpr int COLS = GS_STEP_BYTES / sizeof(gs_c);
    constexpr int TRAYS = GS_WIDTH / COLS;
    const bool leads = threadIdx.x % 32 == 0;
    const int layer = strip.tile.layer(2);
#pragma unroll
    for (int turn = 0; turn < TRAYS; turn++) {
        const uint32_t tray = trays + turn % 2 * GS_TRAY_BYTES;
        if (leads)
            gs_bulk_wait<(TRAYS > 1)>();
        __syncwarp();
#pragma unroll
        for (int own = 0; own < COLS / 2; own += 2) {
            const float x = sums[turn * COLS / 2 + own];
            const float y = sums[turn * COLS / 2 + own + 1];
            const uint32_t row = gs_own_row(own);
            const uint32_t byte = gs_own_col(own) * sizeof(gs_c);
            gs_put_pair(tray + row * GS_STEP_BYTES + (byte ^ row % 8 * 16), gs_c{}, x, y);
        }
        gs_bulk_fence();
        __syncwarp();
        if (leads)
            gs_bulk_store(map, strip.tile.side + turn * COLS, strip.top, layer, tray);
    }
}

GS_FN void gs_multiply_tile(gs_ring &ring, const gs_tile &tile, int warp, const gs_factors &factors,
                            const gs_tensor_maps &maps) {
    const gs_strip strip(tile, warp);
    float sums[GS_OWN], corrections[GS_OWN];
    if constexpr (GS_HALVES) {
#pragma unroll
        for (int own = 0; own < GS_OWN; own++)
            sums[own] = 0;
#pragma unroll 1
        for (int done = 0; done < tile.steps; done += GS_RUN) {
            float run[GS_OWN];
            gs_multiply_steps(ring, warp / 4, min(tile.steps - done, GS_RUN), run, corrections,
                              !done);
#pragma unroll
            for (int own = 0; own < GS_OWN; own++)
                sums[own] += run[own];
        }
        if (!strip.rejoin(sums, corrections))
            return;
    } else {
        gs_multiply_steps(ring, warp / 4, tile.steps, sums, corrections, true);
    }
    strip.apply(sums, factors);
    if (GS_BULK_STORE)
        gs_store_in_bulk(strip, sums, ring.trays(warp), maps.of[2]);
    else
        strip.store(sums);
}

extern "C" __global__ void __cluster_dims__(GS_CLUSTER, 1, 1) __launch_bounds__(GS_THREADS, 1)
    gs_matmul_hopper(const __grid_constant__ gs_product_layout layout,
                     const __grid_constant__ gs_factors factors,
                     const __grid_constant__ gs_tensor_work work,
                     const __grid_constant__ gs_tensor_maps maps) {
    extern __shared__ char room[];
    /* The swizzle repeats every 1024 bytes. */
    gs_ring ring = {((uint32_t)__cvta_generic_to_shared(room) + 1023) & ~1023u};
    if (threadIdx.x < GS_STAGES) {
        ring.full(threadIdx.x).start(1);
        ring.empty(threadIdx.x).start(GS_STRIPS * GS_CLUSTER);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    if (threadIdx.x == 2 * GS_GROUP)
        for (int k = 0; k < 2 + GS_BULK_STORE; k++)
            asm volatile("prefetch.tensormap [%0];" ::"l"(maps.of[k]) : "memory");
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    /* Up to here, the kernel before may still have been running. */
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");

    /* The shuffle tells the compiler that a warp agrees on this. */
    const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    const unsigned first = blockIdx.x / GS_CLUSTER;
    const unsigned stride = gridDim.x / GS_CLUSTER;
    if (warp >= GS_STRIPS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == 2 * GS_GROUP)
            for (unsigned turn = first; turn < work.turns; turn += stride)
                gs_fetch_tile(ring, gs_tile(layout, work, turn), maps);
        __syncwarp();
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        for (unsigned turn = first; turn < work.turns; turn += stride)
            gs_multiply_tile(ring, gs_tile(layout, work, turn), warp, factors, maps);
        gs_bulk_wait<0>();
    }
    /* No block may leave while another can still arrive at its barriers. */
    if (GS_CLUSTER > 1)
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
