/* What would mend a race. Each piece of advice must be able to mend the pair that it is given for.
 */
#include "analysis/race.h"

/* Of one side of a handover. `when` is where its fence belongs. */
static const char *advice_for_side(const char *who, chk_lack lack, const char *fence,
                                   const char *when) {
    if (lack == CHK_LACKS_FENCE)
        return chk_format("the %s lacks a fence: put %s %s", who, fence, when);
    if (lack == CHK_LACKS_SCOPE)
        return chk_format("the %s's fence has too small a scope to reach another block: use %s %s",
                          who, fence, when);
    return chk_format("another thread of the %s's block uses the flag, and nothing orders the two: "
                      "put __syncthreads() %s",
                      who, when);
}

const char *chk_handover_advice(const chk_handover *h, chk_distance distance) {
    const char *fence = distance <= CHK_SAME_BLOCK ? "__threadfence_block()" : "__threadfence()";
    const char *before = "after its access, before the flag is set or the lock is released";
    const char *after = "before its access, after the flag is seen or the lock is taken";
    if (h->writer == CHK_LACKS_FENCE && h->reader == CHK_LACKS_FENCE)
        return chk_format(
            "a fence is missing on both sides: the writer needs %s before it sets the "
            "flag or releases the lock, and the reader needs one after it sees the "
            "flag or takes the lock",
            fence);
    const char *writer = advice_for_side("writer", h->writer, fence, before);
    const char *reader = advice_for_side("reader", h->reader, fence, after);
    if (h->writer && h->reader)
        return chk_format("%s. Also, %s", writer, reader);
    return h->writer ? writer : reader;
}

/* For two accesses that are not both atomic, and have no flag between them. */
static const char *advice_on_order(const chk_site *a, const chk_site *b, const chk_memory *m,
                                   chk_distance distance) {
    const bool is_in_block = distance <= CHK_SAME_BLOCK;
    if (a->order == SIM_VOLATILE && b->order == SIM_VOLATILE && !is_in_block)
        return "volatile does not make an access atomic; use cuda::atomic_ref";
    if (chk_is_strong(a, m) || chk_is_strong(b, m))
        return is_in_block ? "put __syncthreads() between the two, or make both atomic"
                           : "make both atomic, or move the plain access to another launch";
    if (a->trail == b->trail && a->access == b->access)
        return "give each thread an element of its own, let only one thread write, or use an "
               "atomic such as atomicAdd";
    if (a->trail == b->trail && is_in_block)
        return "to update one element from many threads, use an atomic such as atomicAdd. To use "
               "another thread's element, read it into a variable, call __syncthreads(), and then "
               "write";
    if (distance == CHK_SAME_WARP)
        return "the threads of a warp do not move in step; put __syncwarp() or __syncthreads() "
               "between the two. To update one element from many threads, use an atomic";
    if (distance == CHK_SAME_BLOCK)
        return "put __syncthreads() between the two. To update one element from many threads, use "
               "an atomic";
    return "__syncthreads() does not order blocks. Use two launches, a second array or an atomic; "
           "a flag or a lock needs __threadfence() on both sides";
}

const char *chk_race_advice(chk_conflict conflict, const chk_site *a, const chk_site *b,
                            const chk_memory *m, chk_distance distance) {
    if (distance == CHK_OTHER_WORK)
        return "use one stream for both, or order the streams with cudaEventRecord and "
               "cudaStreamWaitEvent";
    switch (conflict) {
    case CHK_NONCOHERENT:
        return "__ldg, and a load through a const __restrict__ pointer, use a non-coherent cache "
               "that is only for data which the launch never writes; no barrier or fence updates "
               "it. Use a plain load, and leave __restrict__ off pointers that overlap";
    case CHK_NARROW_SCOPE:
        return "an atomic with block scope is not atomic for other blocks; give both the device's "
               "scope";
    case CHK_MIXED_SIZES:
        return "accesses are atomic with each other only if they have the same address and size; "
               "use one type for both";
    case CHK_VOLATILE_STORES:
        return "volatile does not make an update atomic, so one of the values is lost; use an "
               "atomic such as atomicAdd or atomicMax, or let only one thread write";
    default: return advice_on_order(a, b, m, distance);
    }
}
