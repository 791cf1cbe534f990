/* An asynchronous operation, as observers and the instructions that start one see it.
 *
 * An instruction such as cp.async only *issues* an operation: a checked list of byte ranges. The
 * operation *completes* later, when its bytes move. That is as late as the rules allow, so a
 * program that lacks a wait reads stale bytes. A wait *covers* an operation if PTX promises that
 * the operation has completed by the end of that wait. */
#ifndef GS_SIM_ASYNC_OPERATION_H
#define GS_SIM_ASYNC_OPERATION_H

#include "sim/access.h"

/* Each thread has these queues. A commit closes a queue's latest *commit group*, and a wait covers
 * all but the latest few of the closed groups. */
typedef enum sim_queue {
    SIM_COPY_QUEUE,    /* cp.async */
    SIM_BULK_QUEUE,    /* bulk and tensor copies with .bulk_group */
    SIM_PRODUCT_QUEUE, /* wgmma */
    SIM_QUEUE_COUNT,
    SIM_NO_QUEUE = SIM_QUEUE_COUNT /* the operation signals an mbarrier instead */
} sim_queue;

/* Bytes that an operation copies. With no destination they are only read. With no source they are
 * filled from the operation's `fill`. Addresses are generic and plain, and the regions say whose
 * shared memory they are in. A region lasts until the cluster ends. */
typedef struct sim_async_range {
    const sim_region *source, *destination;
    uint64_t from, to;
    uint32_t size;
    uint32_t lane;
} sim_async_range;

/* How each element is combined with the one in the destination, atomically. */
typedef struct sim_reduction {
    sim_modifier operation; /* such as MOD_add; MOD_NONE for a plain copy */
    ptx_type type;
    bool keeps_subnormals; /* in a sum of f32 in global memory, which otherwise flushes them */
} sim_reduction;

enum { SIM_FILL_BYTES = 16 };

typedef struct sim_async sim_async;

/* The instruction's `op` tells the kinds apart:
 *
 *     OP_CP_ASYNC      has all the instruction's lanes. Each lane has its own ranges and commit
 *                      groups, so lanes may complete, and be covered, at different times.
 *     OP_ASYNC_ARRIVE  has no ranges. Its lanes arrive at `mbarrier` once every OP_CP_ASYNC that
 *                      they issued before it has completed, whether or not that was committed.
 *     OP_WGMMA         has a whole warp.
 *     The others       have one lane. A multicast is one operation for each block that it writes.
 */
struct sim_async {
    const sim_instruction *instruction;
    sim_warp *warp;  /* that issued it; its frame may be gone once the issue is over */
    uint64_t number; /* from 1, in the order of issue within the cluster */
    uint32_t lanes;
    sim_proxy proxy;
    sim_queue queue;

    /* The ranges may be dropped once all lanes have completed. */
    sim_async_range *ranges;
    uint32_t range_count;

    sim_reduction reduction;
    uint8_t fill[SIM_FILL_BYTES]; /* address a is filled with fill[a % SIM_FILL_BYTES] */

    /* With SIM_NO_QUEUE: what it signals on completion, and the bytes that it then counts. The
     * mbarrier is NULL if its address was stray. */
    struct sim_mbarrier *mbarrier;
    uint32_t transaction_bytes;

    bool is_repeat; /* a multicast's second or later block, which shares the first one's read */

    /* The lanes that have yet to read, to write, and to be covered by a wait for whole groups. */
    uint32_t unread, unwritten, uncovered;

    /* If it is set, it runs once, when the bytes have moved and before the mbarrier is signalled.
     * The running warp may be any, or none. It must not fault. */
    void (*finish)(sim_async *operation);
    void *payload; /* for `finish`: see sim_async_payload */

    void *observer_slots[SIM_MAX_OBSERVERS]; /* they start as NULL */
};

/* Bytes that an instruction would use, but may not: they are misaligned, out of bounds, freed,
 * read-only or in the wrong space. */
typedef struct sim_stray {
    uint32_t lane;
    int access;       /* SIM_READS, SIM_WRITES or SIM_UPDATES */
    uint64_t address; /* generic, and perhaps mapped */
    uint64_t size;
    uint32_t alignment; /* that the address must have */
    ptx_space space;    /* that it must be in: PTX_GLOBAL or PTX_SHARED */
} sim_stray;

/* What a fence orders. The first three are OP_FENCE, and the others OP_PROXY_FENCE. */
typedef enum sim_fence_kind {
    SIM_FULL_FENCE,
    SIM_MBARRIER_INIT_FENCE, /* releases only the thread's earlier mbarrier.init */
    SIM_SHARED_FENCE,        /* .sync_restrict: releases or acquires only shared memory */
    SIM_ASYNC_FENCE,         /* generic and async proxies, in i->space, or all if that is generic */
    SIM_ASYNC_SHARED_FENCE,  /* .async::generic with .sync_restrict; it has an order and a scope */
    SIM_ALIAS_FENCE,
    SIM_TENSOR_MAP_FENCE /* it has an order and a scope; an acquire has an address */
} sim_fence_kind;

/* The `detail` of a fence. */
typedef struct sim_fence {
    sim_fence_kind kind;
    sim_address tensor_map; /* of an acquire: see sim_address_in_lane */
} sim_fence;

static inline sim_fence_kind sim_fence_kind_of(const sim_instruction *i) {
    const sim_fence *fence = i->detail;
    return fence ? fence->kind : SIM_FULL_FENCE;
}

#endif
