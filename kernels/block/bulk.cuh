/* Hopper's bulk tensor copies, and the barriers in shared memory that count their bytes. Places in
 * shared memory are 32-bit addresses. */
#pragma once

struct gs_mbarrier {
    uint32_t place;

    __forceinline__ void start(unsigned arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(place), "r"(arrivals));
    }

    __forceinline__ void arrive_expecting(unsigned bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(place),
                     "r"(bytes)
                     : "memory");
    }

    /* Arrives at the same barrier of one of the cluster's blocks. */
    __forceinline__ void arrive_in(unsigned block) const {
        asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(place),
                     "r"(block)
                     : "memory");
    }

    /* Until the phase with this parity is over. */
    __forceinline__ void wait(unsigned parity) const {
        asm volatile("{ .reg .pred over; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;"
                     "@!over bra again; }" ::"r"(place),
                     "r"(parity)
                     : "memory");
    }
};

/* Fetches the map's box at (x, y, z) to the same place in the first BLOCKS blocks of the cluster,
 * or in this one if that is 1. What lies outside the tensor is zero. */
template <int BLOCKS>
GS_FN void gs_bulk_load(uint32_t to, const void *map, int x, int y, int z, gs_mbarrier done) {
#define GS_BULK_LOAD "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
    if constexpr (BLOCKS == 1)
        asm volatile(GS_BULK_LOAD " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to), "l"(map), "r"(x),
                     "r"(y), "r"(z), "r"(done.place)
                     : "memory");
    else
        asm volatile(
            GS_BULK_LOAD ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
            "l"(map), "r"(x), "r"(y), "r"(z), "r"(done.place), "h"((uint16_t)((1 << BLOCKS) - 1))
            : "memory");
}

/* Each thread that wrote what a bulk store will read calls this first. */
GS_FN void gs_bulk_fence() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* What lies outside the tensor is dropped. */
GS_FN void gs_bulk_store(const void *map, int x, int y, int z, uint32_t from) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                 "cp.async.bulk.commit_group;" ::"l"(map),
                 "r"(x), "r"(y), "r"(z), "r"(from)
                 : "memory");
}

/* Until all but this thread's LATEST stores have read their shared memory. */
template <int LATEST>
GS_FN void gs_bulk_wait() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(LATEST) : "memory");
}
