/* The state of stream captures, which the graphs' lock guards. */
#ifndef GS_DRIVER_CAPTURE_INTERNAL_H
#define GS_DRIVER_CAPTURE_INTERNAL_H

#include "driver/capture.h"
#include "driver/graph_internal.h"

/* The nodes that the next one will follow, each with the data of its edge. */
typedef struct drv_frontier {
    drv_id *nodes;
    drv_edge_data *data;
    size_t count;
} drv_frontier;

/* A stream that is in a capture. */
typedef struct drv_member {
    struct drv_capture *capture;
    gsim_stream_info stream;
    drv_frontier frontier;
    struct drv_member *next;
} drv_member;

typedef struct drv_capture {
    uint64_t id;
    drv_graph *graph;
    bool owns_graph;
    int mode;
    pthread_t thread;
    const char *misuse; /* what has invalidated it, or NULL */

    drv_member origin;     /* the stream in which it began, and the head of the list of members */
    drv_frontier dropped;  /* by drv_capture_update; these need not be joined */
    drv_frontier *records; /* that events stand for */
    size_t record_count;
    struct drv_capture *next;
} drv_capture;

/* The captures that have not ended. Whether there are any may be read without the lock. */
extern drv_capture *_Atomic drv_captures;

/* Whether a capture has ever recorded an event. It needs no lock. */
extern atomic_bool drv_has_captured_events;

/* This thread's CUDA_STREAM_CAPTURE_MODE_. */
extern _Thread_local int drv_thread_capture_mode;

static inline bool drv_is_legacy(const void *stream) {
    return (uintptr_t)stream <= CUDA_STREAM_LEGACY;
}

static inline drv_dependencies drv_dependencies_of(const drv_frontier *frontier) {
    return (drv_dependencies){
        .nodes = frontier->nodes, .data = frontier->data, .count = frontier->count};
}

/* ---- capture.c ---- */

/* NULL if the stream is not being captured. */
drv_member *drv_member_of(const gsim_stream *stream);

/* The capture that has this ID, or NULL if it has ended. */
drv_capture *drv_capture_numbered(uint64_t id);

/* Adds those of the nodes that it lacks. */
int drv_frontier_add(drv_frontier *frontier, drv_dependencies added);

/* ---- capture_check.c ---- */

/* Invalidates the capture, and fails with `code`. `misuse` is a constant sentence. */
int drv_invalidate(drv_capture *capture, int code, const char *misuse);

/* Fails if the capture has been invalidated. */
int drv_check_valid(const drv_capture *capture);

/* Fails if a blocking stream is being captured, with which the legacy stream would synchronise. */
int drv_check_legacy_use(bool invalidates);

#endif
