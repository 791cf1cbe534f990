/* The table of functions that each kind of device provides. The entry points in src/api check all
 * arguments before they call one of these. */
#ifndef GS_CORE_BACKEND_H
#define GS_CORE_BACKEND_H

#include "core/call.h"
#include "core/work.h"

/* These descriptions have headers of their own in this folder. */
struct gs_row_program;
struct gs_segment_fold;
struct gs_sparse_product;
struct gs_segment_sorting;
struct gs_merging;
struct gs_topping;
struct gs_ranking;
struct gs_accumulation;
struct gs_stenciling;
struct gs_joining;

typedef struct gs_backend {
    const char *name;

    /* The number of devices of this kind. */
    int (*count)(void);
    /* Gives a device. If it is not there, the error says what to install. */
    gs_status (*open)(int ordinal, gs_device **device);
    /* Describes the run-time compiler, or fails if there is none. */
    gs_status (*compiler)(const char **description);
    /* Whether one of the devices has this memory, and which one. This member may be NULL. */
    bool (*owns)(const void *pointer, int *ordinal);

    /* Makes the native stream if `owns_native` is set, and otherwise checks the wrapped one. */
    gs_status (*stream_create)(gs_stream *stream);
    void (*stream_destroy)(gs_stream *stream);
    /* Blocks until the stream's work is done. */
    gs_status (*stream_wait)(gs_stream *stream);
    /* Makes later work on the stream wait for the event. */
    gs_status (*stream_follow)(gs_stream *stream, void *event);

    /* Records the event, after making it if `*event` is NULL. */
    gs_status (*event_record)(gs_stream *stream, void **event);
    void (*event_destroy)(gs_device *device, void *event);
    /* Tells whether the event has been reached. With `block`, waits for it first. */
    gs_status (*event_wait)(gs_device *device, void *event, bool block, int *reached);
    gs_status (*event_elapsed)(gs_device *device, void *start, void *end, double *seconds);

    /* Allocates in stream order. The memory is aligned to at least 64 bytes. */
    gs_status (*allocate)(gs_stream *stream, gs_memory memory, size_t bytes, void **data);
    /* Frees in stream order. */
    void (*free)(gs_stream *stream, gs_memory memory, void *data);
    /* Returns to the device the freed memory that was kept for reuse. */
    gs_status (*trim)(gs_stream *stream);
    /* Fails if memory that the user wraps is known to be unusable on the stream's device. */
    gs_status (*check_pointer)(gs_stream *stream, const void *data);

    /* The primitives. Each adds tasks to the call and runs nothing. Its description (see job.h and
     * work.h) lives in the call's arena, so the tasks may point to it. */
    gs_status (*copy_bytes)(gs_call *call, void *dst, const void *src, size_t bytes);
    gs_status (*map)(gs_call *call, const gs_job *job);
    gs_status (*reduce)(gs_call *call, const gs_fold *fold);
    gs_status (*scan)(gs_call *call, const gs_fold *fold);
    gs_status (*random)(gs_call *call, const gs_random *random);
    gs_status (*select)(gs_call *call, const gs_selection *selection);
    gs_status (*find)(gs_call *call, const gs_selection *selection);
    gs_status (*index)(gs_call *call, const gs_indexing *indexing);
    gs_status (*sort)(gs_call *call, const gs_sorting *sorting);
    gs_status (*search)(gs_call *call, const gs_searching *searching);
    gs_status (*histogram)(gs_call *call, const gs_binning *binning);
    gs_status (*window)(gs_call *call, const gs_windowing *windowing);
    gs_status (*multiply)(gs_call *call, const gs_product *product);
    gs_status (*map_rows)(gs_call *call, const struct gs_row_program *program);
    gs_status (*fold_segments)(gs_call *call, const struct gs_segment_fold *segments);
    gs_status (*multiply_sparse)(gs_call *call, const struct gs_sparse_product *product);
    gs_status (*sort_segments)(gs_call *call, const struct gs_segment_sorting *sorting);
    gs_status (*merge)(gs_call *call, const struct gs_merging *merging);
    gs_status (*top)(gs_call *call, const struct gs_topping *top);
    gs_status (*rank)(gs_call *call, const struct gs_ranking *ranking);
    gs_status (*accumulate)(gs_call *call, const struct gs_accumulation *accumulation);
    gs_status (*stencil)(gs_call *call, const struct gs_stenciling *stencil);
    gs_status (*join)(gs_call *call, const struct gs_joining *joining);

    /* A back end has one of these two. With the first, the entry point marks the heads of the runs,
     * and selects by those marks. */
    gs_status (*fold_runs)(gs_call *call, const gs_run_fold *runs);
    gs_status (*find_runs)(gs_call *call, const gs_run_finding *finding);

    /* Whether this is a product with a vector that `multiply` computes faster than a reduction
     * would. This member may be NULL. */
    bool (*suits_vector)(const gs_stream *stream, const gs_product *product);
    /* Adds tasks for c = alpha * (a @ b) + beta * c, where a @ b is already known. If `parts` is 1,
     * `sums` holds it, packed and in the working type. If `parts` is 0, it is zero. */
    gs_status (*blend)(gs_call *call, const gs_product *product, const char *sums, int64_t parts);
} gs_backend;

extern const gs_backend gs_cpu_backend, gs_cuda_backend, gs_sim_backend;

#endif
