/* Allocating in a stream's order, and every kind of free. */
#include "sim/host/queue.h"

#include <stdlib.h>

int gsim_allocate_in_order(void **data, size_t size, gsim_stream *stream) {
    sim_allocation wanted = {
        .size = size, .memory = GSIM_DEVICE, .flags = GSIM_OUTLIVES_RESET, .is_pooled = true};
    sim_allocation *made = NULL;
    sim_op *op = sim_op_make(SIM_ALLOCATE);
    int result = op ? sim_allocate(&wanted, &made) : sim_fail_memory();
    if (result) {
        free(op);
        return result;
    }
    made->references++;
    op->held[0] = made;
    result = sim_submit(stream, op);
    if (result)
        sim_free(made);
    else
        *data = (void *)made->address;
    return result;
}

static int refuse_free(const void *data, const sim_allocation *found) {
    static const char *const makers[] = {
        [GSIM_DEVICE] = "device memory",        [GSIM_MANAGED] = "managed memory",
        [GSIM_PINNED] = "pinned memory",        [GSIM_REGISTERED] = "registered memory",
        [GSIM_HEAP] = "from a kernel's malloc", [GSIM_INTERNAL] = "the device's own"};
    gs_arena arena = {0};
    gs_error_set("%p cannot be freed in this way: it is %s", data,
                 !found                              ? sim_describe_address(&arena, (uintptr_t)data)
                 : found->name                       ? "a variable"
                 : found->address != (uintptr_t)data ? "not the start of its allocation"
                 : found->is_doomed                  ? "being freed already"
                                                     : makers[found->memory]);
    gs_arena_free(&arena);
    return sim_with_help(GSIM_INVALID_VALUE,
                         "free each allocation once, by the pointer that was returned: device and "
                         "managed memory with cudaFree, and pinned memory with cudaFreeHost");
}

/* The host goes on at once. The memory stays until the work that is queued has ended, so that a
 * kernel which still uses it does not fault now and then. A checker reports that kernel. */
static int free_without_waiting(sim_op *op) {
    gsim_stream *own = sim_stream_make(SIM_NON_BLOCKING, &sim_the_device.failure);
    int result = own ? sim_follow_unobserved(own) : sim_fail_memory();
    if (result)
        sim_op_destroy(op);
    else
        result = sim_enqueue(own, op);
    if (own)
        sim_stream_release(own);
    return result;
}

int gsim_free(void *data, unsigned kinds, gsim_stream *stream) {
    if (!stream)
        SIM_TRY(sim_check_may_wait());
    sim_op *op = sim_op_make(SIM_FREE);
    if (!op)
        return sim_fail_memory();
    sim_allocation *found = sim_allocation_at((uintptr_t)data);
    if (!found || found->name || found->address != (uintptr_t)data ||
        !(kinds >> found->memory & 1) || atomic_exchange(&found->is_doomed, true)) {
        int result = refuse_free(data, found);
        sim_allocation_release(found);
        free(op);
        return result;
    }
    op->held[0] = found;
    op->rule = sim_find_wait_rule(stream ? GSIM_CALL_FREE_ASYNC : GSIM_CALL_FREE, SIM_NO_MEMORY,
                                  sim_class_of(found));
    if (stream)
        return sim_submit(stream, op);
    bool waits = op->rule->usual == SIM_WAITS_FOR_DEVICE;
    sim_lock();
    int result = waits ? sim_await_all(op->rule) : free_without_waiting(op);
    sim_unlock();
    if (waits)
        sim_op_destroy(op);
    return result;
}
