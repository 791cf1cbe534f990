/* Copies and fills.
 *
 * A copy's rule says how long its call waits. But the caller may reuse a pageable source as soon as
 * the call returns. So if such a copy cannot start at once, its source is staged: copied aside, as
 * a GPU's driver does. */
#include "base/hash.h"
#include "sim/host/queue.h"
#include "sim/run/builtin.h"

#include <stdlib.h>

/* While this much is staged, a call waits for its turn instead. */
enum { MAX_STAGED_BYTES = 256 << 20 };

static sim_device *const device = &sim_the_device;

/* Finds the bytes of one side, and the allocation that holds them unless they are the host's own.
 */
static int resolve(const gsim_copy *copy, const gsim_side *side, const char *role, char **bytes,
                   sim_allocation **held) {
    uint64_t address = (uintptr_t)side->data;
    __uint128_t extent = (__uint128_t)(copy->slices - 1) * side->slice_pitch +
                         (__uint128_t)(copy->rows - 1) * side->row_pitch + copy->width;
    sim_allocation *found = *held = sim_allocation_at(address);
    if (found && extent > found->address + found->size - address) {
        gs_error_set("the %s needs %zu bytes, but only %zu are left of its %zu-byte allocation",
                     role, (size_t)extent, (size_t)(found->address + found->size - address),
                     (size_t)found->size);
        return sim_with_help(GSIM_INVALID_VALUE,
                             "nothing was written. Compare the size with the allocation's; both "
                             "count bytes, not elements");
    }
    *bytes = found ? found->bytes + (address - found->address) : (char *)side->data;
    if (found || (address && !side->must_be_reachable && !sim_is_device_address(address) &&
                  address < SIM_SHARED_WINDOW && extent < SIM_SHARED_WINDOW))
        return GSIM_OK;
    gs_arena arena = {0};
    gs_error_set("the %s is %p, %s", role, side->data, sim_describe_address(&arena, address));
    gs_arena_free(&arena);
    return sim_with_help(GSIM_INVALID_VALUE,
                         "nothing was written. The destination comes first, a copy's direction "
                         "must match its pointers, and device memory must still be allocated");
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

static size_t row_count(const gsim_copy *copy) {
    return copy->slices * copy->rows;
}

static const char *source_row(const sim_op *op, size_t row) {
    return op->from + gsim_row_offset(&op->copy, &op->copy.from, row);
}

void sim_copy_run(const sim_op *op) {
    const gsim_copy *copy = &op->copy;
    SIM_ANNOUNCE(copy, sim_point_of(op), copy);
    for (size_t row = 0; row < row_count(copy); row++) {
        char *to = op->to + gsim_row_offset(copy, &copy->to, row);
        if (copy->word_size > 1)
            for (size_t at = 0; at < copy->width; at += copy->word_size)
                memcpy(to + at, &copy->word, copy->word_size);
        else if (copy->is_fill)
            memset(to, copy->value, copy->width);
        else if (op->staged)
            memcpy(to, op->staged + row * copy->width, copy->width);
        else
            memmove(to, source_row(op, row), copy->width);
    }
}

/* Tells an observer how much of the wait that the call has made is promised. */
static void tell_wait(gsim_stream *stream, uint64_t count, const sim_wait_rule *rule) {
    sim_host_stack stack;
    if (rule->promised == SIM_WAITS_FOR_STREAM)
        sim_tell_awaited(stream, count);
    else if (rule->promised == SIM_WAITS_FOR_EARLIER)
        sim_tell_awaited(stream, count - 1);
    else if (rule->usual == SIM_WAITS_FOR_STREAM)
        SIM_ANNOUNCE(unpromised, sim_point_in(stream, count), rule, sim_capture_host(&stack));
}

/* Waits for the copy's turn, and does it on the calling thread. The lock is held. */
static int copy_now(gsim_stream *stream, sim_op *op) {
    const sim_wait_rule *rule = op->rule;
    op->is_callers = true;
    SIM_TRY(sim_enqueue(stream, op));
    uint64_t count = stream->submitted;
    stream->references++;
    int result = sim_await_start(op);
    if (!result) {
        sim_unlock();
        sim_copy_run(op);
        sim_lock();
    }
    sim_complete(op);
    tell_wait(stream, count, rule);
    sim_stream_release(stream);
    sim_flush_output();
    return result;
}

static bool stage(sim_op *op) {
    const gsim_copy *copy = &op->copy;
    if (device->staged_bytes >= MAX_STAGED_BYTES && !sim_is_device_thread)
        return false;
    op->staged_bytes = row_count(copy) * copy->width;
    op->staged = malloc(op->staged_bytes);
    if (!op->staged)
        return false;
    device->staged_bytes += op->staged_bytes;
    for (size_t row = 0; row < row_count(copy); row++)
        memcpy(op->staged + row * copy->width, source_row(op, row), copy->width);
    return true;
}

static gs_digest digest_source(const gsim_copy *copy) {
    gs_digest digest = {0};
    const char *source = copy->from.data;
    for (size_t row = 0; row < row_count(copy); row++)
        gs_digest_bytes(&digest, source + gsim_row_offset(copy, &copy->from, row), copy->width);
    return digest;
}

/* Runs the delayed callbacks that the stream's latest copy waits for. The calling thread is still
 * in the copy's call, so if the source changes now, a callback has filled it too late. */
static void watch_source(gsim_stream *stream, const gsim_copy *copy) {
    const uint64_t count = stream->submitted;
    const gs_digest staged = digest_source(copy);
    while (stream->completed < count && sim_run_callback(SIM_PATIENTLY)) {
        if (!gs_digest_equal(staged, digest_source(copy))) {
            SIM_ANNOUNCE(late_source, sim_point_in(stream, count));
            return;
        }
    }
}

/* An asynchronous copy from pageable memory. The lock is held. */
static int upload(gsim_stream *stream, sim_op *op, const gsim_copy *copy) {
    int result = sim_follow_implicitly(stream);
    if (result) {
        sim_op_destroy(op);
        return result;
    }
    if (!stream->first || !stage(op))
        return copy_now(stream, op);
    SIM_TRY(sim_enqueue(stream, op));
    if (sim_gives_only_promises())
        watch_source(stream, copy);
    if (sim_is_serial() && !sim_is_device_thread)
        sim_settle();
    return GSIM_OK;
}

int gsim_transfer(gsim_stream *stream, const gsim_copy *copy) {
    sim_op *op;
    if (!copy->width || !copy->rows || !copy->slices)
        return GSIM_OK;
    SIM_TRY(sim_copy_make(copy, &op));
    const sim_memory_class from = copy->is_fill ? SIM_NO_MEMORY : sim_class_of(op->held[1]);
    const sim_wait_rule *rule = sim_find_wait_rule(copy->call, from, sim_class_of(op->held[0]));
    op->rule = rule;
    if (rule->usual == SIM_WAITS_FOR_NOTHING && from != SIM_PAGEABLE)
        return sim_submit(stream, op);
    sim_lock();
    int result = rule->usual == SIM_WAITS_FOR_NOTHING ? GSIM_OK : sim_check_may_wait();
    if (!result && rule->usual == SIM_WAITS_FOR_DEVICE)
        result = sim_await_all(rule);
    if (result)
        sim_op_destroy(op);
    else if (rule->usual == SIM_WAITS_FOR_NOTHING)
        result = upload(stream, op, copy);
    else
        result = copy_now(stream, op);
    sim_unlock();
    return result;
}
