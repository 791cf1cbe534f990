/* The profiler: an observer that counts what each source line of a kernel does.
 *
 * It counts instructions, divergent branches, memory requests and what they would cost on a GPU. It
 * sends the counts to a sink as records, which report/profile.h adds up and advises on. It needs no
 * other observer, and gives the same counts beside any. */
#ifndef GS_ANALYSIS_PROFILE_PROFILER_H
#define GS_ANALYSIS_PROFILE_PROFILER_H

#include "report/record.h"
#include "sim/sim.h"

typedef struct profiler profiler;

/* Returns a profiler that observes nothing yet, or NULL if there is no memory. */
profiler *profiler_create(report_sink sink);

/* Waits until the device is idle, and counts its launches from then on. A profiler can be attached
 * once. False if the device has no room for another observer. */
bool profiler_attach(profiler *p, gsim_device *device);

/* Sends the counts that have not been sent yet. The profiler does so by itself after each of the
 * first launches, but later only now and then. Any thread may call it, even during a launch. */
void profiler_flush(profiler *p);

/* Forgets the counts that have not been sent yet. It is for the child of a fork, whose parent will
 * send them, and it takes no lock. */
void profiler_discard(profiler *p);

/* Whether it has run out of memory and stopped counting. */
bool profiler_has_failed(const profiler *p);

/* Waits until the device is idle, then detaches, flushes and frees the profiler, if any. */
void profiler_destroy(profiler *p);

#endif
