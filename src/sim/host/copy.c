/* Copies, fills and frees. */
#include "sim/host/queue.h"

#include <stdlib.h>

enum { MAX_STAGED_BYTES = 64 << 10 };

/* Finds the bytes of one side, and the allocation that holds them unless they are the host's own.
 */
static int resolve(const gsim_copy *copy, const gsim_side *side, const char *role, char **bytes,
                   sim_allocation **held) {
    uint64_t address = (uintptr_t)side->data;
    __uint128_t extent = (__uint128_t)(copy->slices - 1) * side->slice_pitch +
                         (__uint128_t)(copy->rows - 1) * side->row_pitch + copy->width;
    sim_allocation *found = *held = sim_allocation_at(address);
    if (found && extent > found->address + found->size - address)
        return sim_fail(GSIM_INVALID_VALUE,
                        "the %s needs %zu bytes, but only %zu are left of its %zu-byte allocation",
                        role, (size_t)extent, (size_t)(found->address + found->size - address),
                        (size_t)found->size);
    *bytes = found ? found->bytes + (address - found->address) : (char *)side->data;
    if (found || (address && !side->must_be_reachable && !sim_is_device_address(address) &&
                  address < SIM_SHARED_WINDOW && extent < SIM_SHARED_WINDOW))
        return GSIM_OK;
    gs_arena arena = {0};
    gs_error_set("the %s is %p, %s", role, side->data, sim_describe_address(&arena, address));
    gs_arena_free(&arena);
    return GSIM_INVALID_VALUE;
}

int sim_copy_make(const gsim_copy *copy, sim_op **made) {
    sim_op *op = *made = sim_op_make(SIM_COPY);
    if (!op)
        return sim_fail_memory();
    op->copy = *copy;
    int result = resolve(copy, &copy->to, "destination", &op->to, &op->held[0]);
    if (!result && !copy->is_fill)
        result = resolve(copy, &copy->from, "source", (char **)&op->from, &op->held[1]);
    if (result)
        sim_op_destroy(op);
    return result;
}

void sim_copy_run(const sim_op *op) {
    const gsim_copy *copy = &op->copy;
    SIM_ANNOUNCE(copy, (sim_point){op->stream->info.id, op->stream->completed + 1}, copy);
    for (size_t slice = 0; slice < copy->slices; slice++) {
        for (size_t row = 0; row < copy->rows; row++) {
            char *to = op->to + slice * copy->to.slice_pitch + row * copy->to.row_pitch;
            if (copy->word_size > 1)
                for (size_t at = 0; at < copy->width; at += copy->word_size)
                    memcpy(to + at, &copy->word, copy->word_size);
            else if (copy->is_fill)
                memset(to, copy->value, copy->width);
            else
                memmove(to, op->from + slice * copy->from.slice_pitch + row * copy->from.row_pitch,
                        copy->width);
        }
    }
}

static int copy_now(gsim_stream *stream, sim_op *op) {
    op->is_callers = true;
    SIM_TRY(sim_enqueue(stream, op));
    uint64_t count = stream->submitted;
    if (sim_await_start(op) == GSIM_OK) {
        sim_unlock();
        sim_copy_run(op);
        sim_lock();
    }
    stream->references++;
    sim_complete(op);
    int result = sim_await(stream, count);
    sim_stream_release(stream);
    return result;
}

/* The caller may reuse ordinary memory once the call returns. A little of it is set aside, as a
 * GPU's driver does; for more, the call waits its turn. */
int gsim_transfer(gsim_stream *stream, const gsim_copy *copy) {
    sim_op *op;
    if (!copy->width || !copy->rows || !copy->slices)
        return GSIM_OK;
    if (copy->blocks)
        SIM_TRY(sim_check_may_wait());
    SIM_TRY(sim_copy_make(copy, &op));
    bool is_safe = op->held[0] && (copy->is_fill || op->held[1]);
    if (!copy->blocks && !is_safe && op->held[0] && copy->rows * copy->slices == 1 &&
        copy->width <= MAX_STAGED_BYTES && (op->staged = malloc(copy->width)))
        op->from = memcpy(op->staged, op->from, copy->width);
    if (!copy->blocks && (is_safe || op->staged))
        return sim_submit(stream, op);
    sim_lock();
    int result = sim_check_may_wait();
    if (result)
        sim_op_destroy(op);
    else
        result = copy_now(stream, op);
    sim_unlock();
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
    return GSIM_INVALID_VALUE;
}

int gsim_free(void *data, unsigned kinds, gsim_stream *stream) {
    if (!stream)
        SIM_TRY(sim_check_may_wait());
    sim_op *op = sim_op_make(SIM_FREE);
    if (!op)
        return sim_fail_memory();
    sim_allocation *found = op->held[0] = sim_allocation_at((uintptr_t)data);
    if (!found || found->name || found->address != (uintptr_t)data ||
        !(kinds >> found->memory & 1) || atomic_exchange(&found->is_doomed, true)) {
        int result = refuse_free(data, found);
        sim_allocation_release(found);
        free(op);
        return result;
    }
    if (stream)
        return sim_submit(stream, op);
    int result = gsim_stream_wait(NULL, true);
    sim_op_destroy(op);
    return result;
}
