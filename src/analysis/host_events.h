/* The checker's handlers for what the host does: allocations, copies, launches and waits.
 * checker.c has those for what a kernel's threads do. */
#ifndef GS_ANALYSIS_HOST_EVENTS_H
#define GS_ANALYSIS_HOST_EVENTS_H

#include "analysis/race.h"

/* The warp that last called one of the device's functions, such as malloc. */
extern sim_warp *chk_in_builtin;

void chk_on_kernel(void *self, const char *symbol, const char *refusal);
void chk_on_failure(void *self, int code, const char *cause, const char *help,
                    const sim_host_stack *host);
void chk_on_unchecked_launch(void *self, const gsim_kernel *kernel, int threads, const char *reason,
                             const sim_host_stack *host);
void chk_on_polled(void *self, unsigned failures, const sim_host_stack *host);
void chk_on_allocate(void *self, sim_allocation *a, const sim_host_stack *host);
void chk_on_free(void *self, sim_allocation *a, const sim_host_stack *host);
void chk_on_submit(void *self, sim_point point, const sim_submission *work,
                   const sim_host_stack *host);
void chk_on_order(void *self, sim_point at, sim_point point);
bool chk_on_host_knows(void *self, sim_point point);
void chk_on_unpromised(void *self, sim_point point, const sim_wait_rule *rule,
                       const sim_host_stack *host);
void chk_on_callback(void *self, sim_point point);
void chk_on_late_source(void *self, sim_point point);
void chk_on_copy(void *self, sim_point point, const gsim_copy *copy);
void chk_on_launch_begin(void *self, sim_point point, sim_launch *launch);
void chk_on_launch_end(void *self, const sim_launch *launch);

/* This file's part of the checker's sim_observer. */
#define CHK_HOST_EVENTS                                                                            \
    .protects_host_views = true, .host_knows = chk_on_host_knows, .unpromised = chk_on_unpromised, \
    .callback = chk_on_callback, .late_source = chk_on_late_source,                                \
    .unchecked_launch = chk_on_unchecked_launch, .polled = chk_on_polled, .kernel = chk_on_kernel, \
    .failure = chk_on_failure, .allocate = chk_on_allocate, .free = chk_on_free,                   \
    .submit = chk_on_submit, .order = chk_on_order, .copy = chk_on_copy,                           \
    .launch_begin = chk_on_launch_begin, .launch_end = chk_on_launch_end

/* For a kernel's access to memory that the host can use too. */
void chk_note_host_memory(const chk_visit *v, uint32_t mask);

#endif
