/* Hopper's bulk tensor copies (the Tensor Memory Accelerator, TMA), which move a box of a tensor
 * between global and shared memory asynchronously. A tensor map, made by the driver, describes
 * the tensor and the box. Addresses in shared memory have 32 bits here. */
#pragma once

/* An mbarrier in shared memory. A phase of it completes when the expected number of threads have
 * arrived and the copies have delivered the expected number of bytes. Then the next phase
 * begins. */
struct gs_mbarrier {
    uint32_t address;

    __forceinline__ void init(unsigned arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
    }

    /* Arrives, and makes the current phase wait for `bytes` more. */
    __forceinline__ void arrive_expecting(unsigned bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address),
                     "r"(bytes)
                     : "memory");
    }

    /* Arrives at the barrier with the same address in the given block of the cluster. */
    __forceinline__ void arrive_in(unsigned block) const {
        asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address),
                     "r"(block)
                     : "memory");
    }

    /* Waits until the phase with this parity has completed. */
    __forceinline__ void wait(unsigned parity) const {
        asm volatile("{ .reg .pred complete; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 complete, [%0], %1;"
                     "@!complete bra again; }" ::"r"(address),
                     "r"(parity)
                     : "memory");
    }
};

/* Starts copying the map's box at (x, y, z) to shared memory, and counts its bytes at `done`. If
 * BLOCKS is 1 it goes to this block. Otherwise it is multicast to the same address in the first
 * BLOCKS blocks of the cluster. Elements outside the tensor become zero. */
template <int BLOCKS>
GS_FN void gs_bulk_load(uint32_t to, const void *map, int x, int y, int z, gs_mbarrier done) {
#define GS_BULK_LOAD "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
    if constexpr (BLOCKS == 1)
        asm volatile(GS_BULK_LOAD " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to), "l"(map), "r"(x),
                     "r"(y), "r"(z), "r"(done.address)
                     : "memory");
    else
        asm volatile(
            GS_BULK_LOAD ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
            "l"(map), "r"(x), "r"(y), "r"(z), "r"(done.address), "h"((uint16_t)((1 << BLOCKS) - 1))
            : "memory");
}

/* Makes this thread's writes to shared memory visible to a later bulk store. */
GS_FN void gs_bulk_fence() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Starts copying shared memory to the map's box at (x, y, z). Elements outside the tensor are
 * dropped. */
GS_FN void gs_bulk_store(const void *map, int x, int y, int z, uint32_t from) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                 "cp.async.bulk.commit_group;" ::"l"(map),
                 "r"(x), "r"(y), "r"(z), "r"(from)
                 : "memory");
}

/* Waits until all but this thread's newest PENDING bulk stores have read their shared memory. */
template <int PENDING>
GS_FN void gs_bulk_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}
