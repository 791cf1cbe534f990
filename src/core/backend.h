/* What a kind of device must do. Arguments have been checked by the time they get here. */
#ifndef GS_CORE_BACKEND_H
#define GS_CORE_BACKEND_H

#include "core/call.h"
#include "core/work.h"

typedef struct gs_backend {
    const char *name;

    /* Opening a device that is not there gives an error that says what to install. */
    int (*count)(void);
    gs_status (*open)(int ordinal, gs_device **device);
    gs_status (*compiler)(const char **description);

    /* Whether one of its devices has this memory, and which. It may be NULL. */
    bool (*owns)(const void *pointer, int *ordinal);

    /* Makes the native stream if the stream owns it, and otherwise checks it. */
    gs_status (*stream_create)(gs_stream *stream);
    void (*stream_destroy)(gs_stream *stream);
    gs_status (*stream_wait)(gs_stream *stream);
    gs_status (*stream_follow)(gs_stream *stream, void *event);

    /* Makes the event if *event is NULL. */
    gs_status (*event_record)(gs_stream *stream, void **event);
    void (*event_destroy)(gs_device *device, void *event);
    gs_status (*event_wait)(gs_device *device, void *event, bool block, int *reached);
    gs_status (*event_elapsed)(gs_device *device, void *start, void *end, double *seconds);

    /* In stream order, and aligned to at least 64. */
    gs_status (*allocate)(gs_stream *stream, gs_memory memory, size_t bytes, void **data);
    void (*free)(gs_stream *stream, gs_memory memory, void *data);
    gs_status (*trim)(gs_stream *stream);

    /* An error if foreign memory is known not to be usable on the stream's device. */
    gs_status (*check_pointer)(gs_stream *stream, const void *data);

    /* These add tasks to the call. Jobs live in the call's arena. */
    gs_status (*copy_bytes)(gs_call *call, void *dst, const void *src, size_t bytes);
    gs_status (*map)(gs_call *call, const gs_job *job);
    gs_status (*reduce)(gs_call *call, const gs_fold *fold);
    gs_status (*scan)(gs_call *call, const gs_fold *fold);
    gs_status (*random)(gs_call *call, const gs_random *random);
    gs_status (*select)(gs_call *call, const gs_selection *selection);
    gs_status (*find)(gs_call *call, const gs_selection *selection);
    gs_status (*fold_runs)(gs_call *call, const gs_run_fold *runs);
    gs_status (*index)(gs_call *call, const gs_indexing *indexing);
    gs_status (*sort)(gs_call *call, const gs_sorting *sorting);
    gs_status (*search)(gs_call *call, const gs_searching *searching);
    gs_status (*histogram)(gs_call *call, const gs_binning *binning);
    gs_status (*window)(gs_call *call, const gs_windowing *windowing);
    gs_status (*multiply)(gs_call *call, const gs_product *product);
    /* Whether that does this product with a vector faster than a fold would. It may be NULL. */
    bool (*suits_vector)(const gs_stream *stream, const gs_product *product);
    /* As `multiply`, with a @ b given: packed sums of the working type if `parts` is 1, or 0. */
    gs_status (*blend)(gs_call *call, const gs_product *product, const char *sums, int64_t parts);
} gs_backend;

extern const gs_backend gs_cpu_backend, gs_cuda_backend, gs_sim_backend;

#endif
