/* What an instruction's handler calls to issue an asynchronous operation, or to wait for some.
 *
 *     sim_async *copy = sim_async_begin(w, i, lanes, SIM_PROXY_ASYNC, PTX_SHARED, PTX_GLOBAL);
 *     sim_async_copy(copy, lane, to, from, size, 16);
 *     sim_async_signal(copy, mbarrier, size);
 *     sim_async_issue(copy);
 *
 * Addresses are generic, and may be mapped. Any of these functions may fault, and so may the
 * handler between them: the engine owns the operation from its beginning. */
#ifndef GS_SIM_ASYNC_ISSUE_H
#define GS_SIM_ASYNC_ISSUE_H

#include "sim/async/operation.h"

/* Begins an operation of those lanes, and sets `w->current`. The caller may then set its `queue`,
 * `reduction`, `fill` and `finish`. Those start as SIM_NO_QUEUE and zeros. Sources must be in
 * `source_space` and destinations in `destination_space`: PTX_GLOBAL or PTX_SHARED. */
sim_async *sim_async_begin(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_proxy proxy,
                           ptx_space destination_space, ptx_space source_space);

/* Each of these checks a range and adds it. Its addresses must be multiples of `alignment`, a power
 * of two. A range that continues the one before is joined to it. If observers let a stray range go
 * on, then its source gives the fill, or its destination is left out. */
void sim_async_copy(sim_async *operation, uint32_t lane, uint64_t to, uint64_t from, uint32_t size,
                    uint32_t alignment);
void sim_async_fill(sim_async *operation, uint32_t lane, uint64_t to, uint32_t size,
                    uint32_t alignment);
void sim_async_read(sim_async *operation, uint32_t lane, uint64_t from, uint32_t size,
                    uint32_t alignment);

/* Gives the operation a `payload` of that many bytes, aligned for any type and not zeroed. */
void *sim_async_payload(sim_async *operation, size_t bytes);

/* On completion, the operation will count that many bytes on the mbarrier at the address. That must
 * be in the block that has the destination, so add the ranges first. */
void sim_async_signal(sim_async *operation, uint64_t mbarrier, uint32_t bytes);

/* Tells the observers, and leaves the operation to complete later. */
void sim_async_issue(sim_async *operation);

/* In place of sim_async_issue. Issues the operation once for each block whose rank has a bit in
 * `ranks`, with its destinations and its mbarrier at the same places in that block. */
void sim_async_multicast(sim_async *operation, uint32_t ranks);

/* Closes a commit group in each lane's queue. The group may be empty. */
void sim_async_commit(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_queue queue);

/* Completes all of each lane's closed groups but the latest `kept`. `parts` is SIM_UPDATES, or
 * SIM_READS if the operations need only have read their sources. */
void sim_async_wait(sim_warp *w, const sim_instruction *i, uint32_t lanes, sim_queue queue,
                    uint32_t kept, int parts);

/* Completes all that the warp has in the queue, committed or not. No wait covers it by this. */
void sim_async_hurry(sim_warp *w, sim_queue queue);

#endif
