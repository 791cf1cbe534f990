/* The tracer: an observer that records what some blocks do with memory, for `gridstride view`.
 *
 * For each access by a thread it records the element, the value, and the earlier reads that the
 * value was computed from. It sends each step to a sink at once, so that even a kernel that crashes
 * or never ends has its trace. report/trace.h reads the records back. */
#ifndef GS_ANALYSIS_TRACE_TRACER_H
#define GS_ANALYSIS_TRACE_TRACER_H

#include "report/record.h"
#include "sim/state.h"

typedef struct tracer tracer;

/* An allocation that is live or was lately freed. */
typedef struct trace_allocation {
    uint64_t start, size;
    const char *name; /* the symbol of a module's variable, or NULL */
    bool is_freed;
} trace_allocation;

/* What a checker on the same device can tell the tracer. Without one, no access is marked as a race
 * or as undefined, and a stray access to global memory is not drawn beside any array. */
typedef struct trace_checker {
    void *self; /* the first argument of each function */

    /* The lanes that raced in the access that the checker has just been told of. */
    uint32_t (*raced_lanes)(void *self);

    /* Whether any of up to 8 bytes of global, constant or shared memory is undefined. */
    bool (*is_undefined)(void *self, sim_warp *w, const sim_region *region, uint64_t address,
                         unsigned size);

    /* Finds the allocation that a stray global address was most likely meant for, if any. */
    bool (*find_allocation_near)(void *self, uint64_t address, trace_allocation *found);
} trace_checker;

/* Returns a tracer that observes nothing yet, or NULL if there is no memory. `request` says what to
 * trace, as report_format_trace_request writes it; with NULL the tracer chooses. `checker` may be
 * NULL. Both are copied. */
tracer *tracer_create(report_sink sink, const char *request, const trace_checker *checker);

/* Waits until the device is idle, and traces its launches from then on. The checker, if there is
 * one, must have been attached before. A tracer can be attached once. False if the device has no
 * room for another observer. */
bool tracer_attach(tracer *t, gsim_device *device);

/* Waits until the device is idle, detaches the tracer and frees it. It may be NULL. */
void tracer_destroy(tracer *t);

#endif
