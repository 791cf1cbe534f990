/* Small wrappers of PTX's asynchronous instructions. Unlike libcu++, they compile quickly.
 *
 * Those that a finding may cite are macros, so that it cites the line of the case. */
#pragma once
#include <cstdint>

typedef unsigned long long mbarrier;

#define SHARED_ADDRESS(pointer) ((unsigned)__cvta_generic_to_shared(pointer))

/* ---- cp.async, from compute capability 8.0. `bytes` is 4, 8 or 16. ---- */

#define CP_ASYNC(to, from, bytes)                                                                  \
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(SHARED_ADDRESS(to)), "l"(from), \
                 "n"(bytes)                                                                        \
                 : "memory")

/* Reads only `read` bytes, and fills the rest with zeros. */
#define CP_ASYNC_ZFILL(to, from, bytes, read)                                                      \
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(SHARED_ADDRESS(to)),        \
                 "l"(from), "n"(bytes), "r"((unsigned)(read))                                      \
                 : "memory")

#define CP_ASYNC_COMMIT() asm volatile("cp.async.commit_group;" ::: "memory")
#define CP_ASYNC_WAIT(kept) asm volatile("cp.async.wait_group %0;" ::"n"(kept) : "memory")
#define CP_ASYNC_WAIT_ALL() asm volatile("cp.async.wait_all;" ::: "memory")

#define ON_MBARRIER(text, bar) asm volatile(text ::"r"(SHARED_ADDRESS(bar)) : "memory")
#define ON_MBARRIER_WITH(text, bar, value)                                                         \
    asm volatile(text ::"r"(SHARED_ADDRESS(bar)), "r"((unsigned)(value)) : "memory")

#define CP_ASYNC_ARRIVE(bar) ON_MBARRIER("cp.async.mbarrier.arrive.shared.b64 [%0];", bar)
#define CP_ASYNC_ARRIVE_NOINC(bar)                                                                 \
    ON_MBARRIER("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", bar)

/* ---- mbarriers, from 8.0 ---- */

#define MBARRIER_INIT(bar, count) ON_MBARRIER_WITH("mbarrier.init.shared.b64 [%0], %1;", bar, count)
#define MBARRIER_INVAL(bar) ON_MBARRIER("mbarrier.inval.shared.b64 [%0];", bar)
#define MBARRIER_ARRIVE(bar) ON_MBARRIER("mbarrier.arrive.shared.b64 _, [%0];", bar)
#define MBARRIER_ARRIVE_DROP(bar) ON_MBARRIER("mbarrier.arrive_drop.shared.b64 _, [%0];", bar)

/* Sets `token`, an unsigned long long. */
#define MBARRIER_ARRIVE_TOKEN(token, bar)                                                          \
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];"                                            \
                 : "=l"(token)                                                                     \
                 : "r"(SHARED_ADDRESS(bar))                                                        \
                 : "memory")

#define SPIN_ON(test, bar, operand)                                                                \
    for (unsigned has_passed = 0; !has_passed;)                                                    \
    asm volatile("{ .reg .pred p; " test " p, [%1], %2; selp.u32 %0, 1, 0, p; }"                   \
                 : "=r"(has_passed)                                                                \
                 : "r"(SHARED_ADDRESS(bar)), operand                                               \
                 : "memory")

/* Waits until the phase with that parity has completed. */
#define MBARRIER_WAIT(bar, parity)                                                                 \
    SPIN_ON("mbarrier.test_wait.parity.shared.b64", bar, "r"((unsigned)(parity)))
#define MBARRIER_WAIT_TOKEN(bar, token) SPIN_ON("mbarrier.test_wait.shared.b64", bar, "l"(token))

/* ---- The rest is from 9.0 ---- */

#define MBARRIER_EXPECT_TX(bar, bytes)                                                             \
    ON_MBARRIER_WITH("mbarrier.expect_tx.shared.b64 [%0], %1;", bar, bytes)
#define MBARRIER_ARRIVE_EXPECT_TX(bar, bytes)                                                      \
    ON_MBARRIER_WITH("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", bar, bytes)
#define MBARRIER_WAIT_CLUSTER(bar, parity)                                                         \
    SPIN_ON("mbarrier.try_wait.parity.acquire.cluster.shared.b64", bar, "r"((unsigned)(parity)))

/* The .shared::cluster address of the same byte in the block of that rank. */
__device__ inline unsigned address_in_rank(const void *pointer, unsigned rank) {
    unsigned mapped;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(mapped)
        : "r"(SHARED_ADDRESS(pointer)), "r"(rank));
    return mapped;
}

__device__ inline unsigned cluster_rank() {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

/* True in one lane of a whole warp. */
__device__ inline bool elect_one() {
    unsigned is_elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(is_elected));
    return is_elected;
}

#define CLUSTER_SYNC() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")

#define MBARRIER_ARRIVE_REMOTE(bar, rank)                                                          \
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(             \
                     address_in_rank(bar, rank))                                                   \
                 : "memory")

#define FENCE_PROXY_ASYNC() asm volatile("fence.proxy.async;" ::: "memory")
#define FENCE_MBARRIER_INIT() asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory")

/* Global memory to shared memory. */
#define BULK_LOAD(to, from, bytes, bar)                                                            \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "              \
                 "[%0], [%1], %2, [%3];" ::"r"(SHARED_ADDRESS(to)),                                \
                 "l"(from), "r"((unsigned)(bytes)), "r"(SHARED_ADDRESS(bar))                       \
                 : "memory")

#define BULK_LOAD_MULTICAST(to, from, bytes, bar, ranks)                                           \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"               \
                 ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(SHARED_ADDRESS(to)),        \
                 "l"(from), "r"((unsigned)(bytes)), "r"(SHARED_ADDRESS(bar)),                      \
                 "h"((unsigned short)(ranks))                                                      \
                 : "memory")

/* This block's shared memory to that of the block of that rank, which also has the mbarrier. */
#define BULK_SEND(to, from, bytes, bar, rank)                                                      \
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "         \
                 "[%0], [%1], %2, [%3];" ::"r"(address_in_rank(to, rank)),                         \
                 "r"(SHARED_ADDRESS(from)), "r"((unsigned)(bytes)),                                \
                 "r"(address_in_rank(bar, rank))                                                   \
                 : "memory")

#define BULK_TO_GLOBAL(opcode, to, from, bytes)                                                    \
    asm volatile(opcode " [%0], [%1], %2;" ::"l"(to), "r"(SHARED_ADDRESS(from)),                   \
                 "r"((unsigned)(bytes))                                                            \
                 : "memory")

#define BULK_STORE(to, from, bytes)                                                                \
    BULK_TO_GLOBAL("cp.async.bulk.global.shared::cta.bulk_group", to, from, bytes)
#define BULK_ADD_S32(to, from, bytes)                                                              \
    BULK_TO_GLOBAL("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32", to, from, bytes)

#define BULK_COMMIT() asm volatile("cp.async.bulk.commit_group;" ::: "memory")
#define BULK_WAIT(kept) asm volatile("cp.async.bulk.wait_group %0;" ::"n"(kept) : "memory")
#define BULK_WAIT_READ(kept)                                                                       \
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kept) : "memory")

/* Stores 4 bytes in the block of that rank, and counts them on its mbarrier. */
#define ST_ASYNC(to, value, bar, rank)                                                             \
    asm volatile(                                                                                  \
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(         \
            address_in_rank(to, rank)),                                                            \
        "r"((unsigned)(value)), "r"(address_in_rank(bar, rank))                                    \
        : "memory")
