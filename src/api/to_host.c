/* gs_reduce_to_host. On small arrays all of its time is latency, which is cut in two ways. The
 * device writes the result directly into pinned memory, which saves a copy. And the stream keeps
 * the latest reduction as a plan, because a loop that tests for convergence asks for the same one
 * again and again. */
#include "api/operator.h"

#include <stdlib.h>

enum { RESULT_BYTES = 16 }; /* enough for any number */

/* What a stream keeps for gs_reduce_to_host. */
struct gs_mailbox {
    void *result;  /* pinned memory */
    gs_plan *plan; /* or NULL. It has the address of `src`, but does not keep it alive. */

    /* What the plan was prepared for. */
    gs_array src;
    gs_op_kind kind;
    gs_dtype dtype;
};

gs_status gs_mailbox_open(gs_stream *stream, void **result) {
    if (!stream->mailbox)
        stream->mailbox = calloc(1, sizeof *stream->mailbox);
    if (!stream->mailbox)
        return gs_fail_memory();
    if (!stream->mailbox->result)
        GS_TRY(stream->device->backend->allocate(stream, GS_MEMORY_PINNED, RESULT_BYTES,
                                                 &stream->mailbox->result));
    *result = stream->mailbox->result;
    return GS_OK;
}

void gs_mailbox_close(gs_stream *stream) {
    if (!stream->mailbox)
        return;
    gs_plan_release(stream->mailbox->plan);
    if (stream->mailbox->result)
        stream->device->backend->free(stream, GS_MEMORY_PINNED, stream->mailbox->result);
    free(stream->mailbox);
    stream->mailbox = NULL;
}

static bool is_prepared(const struct gs_mailbox *box, gs_dtype dtype, const gs_array *src,
                        gs_op_kind kind) {
    return box->plan && box->kind == kind && box->dtype == dtype &&
           box->src.type.dtype == src->type.dtype && gs_arrays_coincide(&box->src, src);
}

/* Records the reduction as the mailbox's plan, in place of the previous one. */
static gs_status prepare(gs_stream *stream, gs_dtype dtype, const gs_array *src, const gs_op *op,
                         const gs_reduce_options *options) {
    struct gs_mailbox *box = stream->mailbox;
    gs_plan_release(box->plan);
    *box =
        (struct gs_mailbox){.result = box->result, .src = *src, .kind = op->kind, .dtype = dtype};
    box->src.buffer = NULL;
    GS_TRY(gs_plan_begin(stream));
    gs_array dst = {.data = box->result, .type = {.dtype = dtype}};
    gs_status status = gs_reduce(stream, &dst, &box->src, op, options);
    gs_plan_end(stream, &box->plan);
    return status;
}

static gs_status run(gs_call *call, gs_dtype dtype, const gs_array *src, const gs_op *op,
                     const gs_reduce_options *options) {
    gs_stream *stream = call->stream;
    gs_op chosen;
    GS_TRY(gs_call_use(call, src, "src"));
    GS_TRY(gs_op_read(&chosen, op));
    void *result;
    GS_TRY(gs_mailbox_open(stream, &result));
    struct gs_mailbox *box = stream->mailbox;
    bool is_plain = !options && chosen.kind != GS_OP_CUSTOM;
    gs_status status = GS_OK;
    if (!is_plain || !is_prepared(box, dtype, src, chosen.kind))
        status = prepare(stream, dtype, src, &chosen, options);
    if (status == GS_OK)
        status = gs_plan_run(stream, box->plan);
    /* A plan that holds scratch memory is not kept: its reduction is so large that preparing it
     * costs little in comparison. */
    if (status != GS_OK || !is_plain || box->plan->first->held) {
        gs_plan_release(box->plan);
        box->plan = NULL;
    }
    return status;
}

static gs_status reduce_to_host(gs_stream *stream, void *result, gs_dtype dtype,
                                const gs_array *src, const gs_op *op,
                                const gs_reduce_options *options) {
    GS_TRY(gs_stream_check_live(stream));
    GS_NEED(result);
    if (!gs_dtype_is_number(dtype))
        return gs_fail(GS_ERROR_TYPE, "the result must have a numeric dtype, not %d", (int)dtype);
    gs_call call = {.stream = stream, .blocks = true};
    GS_TRY(gs_call_finish(&call, run(&call, dtype, src, op, options)));
    memcpy(result, stream->mailbox->result, gs_dtype_size(dtype));
    return GS_OK;
}

gs_status gs_reduce_to_host(gs_stream *stream, void *result, gs_dtype dtype, const gs_array *src,
                            const gs_op *op, const gs_reduce_options *options) {
    return GS_PUBLIC(reduce_to_host(stream, result, dtype, src, op, options));
}
