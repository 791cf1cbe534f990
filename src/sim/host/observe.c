/* Setting the observer, and the events that belong to no other part. */
#include "sim/host/queue.h"

#include <execinfo.h>

const sim_observer *sim_observing;
static pthread_mutex_t events = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void sim_hold_events(void) {
    pthread_mutex_lock(&events);
}

void sim_release_events(void) {
    pthread_mutex_unlock(&events);
}

void sim_renew_events(void) {
    events = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

void sim_observe(const sim_observer *observer) {
    sim_device *device = &sim_the_device;
    sim_lock();
    while (device->launches || device->chores)
        pthread_cond_wait(&device->has_changed, &device->lock);
    sim_hold_events();
    sim_observing = observer;
    sim_release_events();
    pthread_cond_broadcast(&device->is_unobserved);
    sim_unlock();
}

const sim_host_stack *sim_capture_host(sim_host_stack *stack) {
    if (sim_is_device_thread)
        return NULL;
    stack->count = backtrace(stack->frames, (int)GS_LENGTH(stack->frames));
    stack->script = sim_latest_script_line();
    return stack;
}

bool sim_tell_stuck(const sim_block *block, const char *what) {
    const sim_observer *observer = block->warps[0].observer;
    sim_hold_events();
    bool goes_on = observer && observer->stuck && observer->stuck(observer->self, block, what);
    sim_release_events();
    return goes_on;
}

void gsim_tell_kernel(const char *symbol, const char *refusal) {
    SIM_ANNOUNCE(kernel, symbol, refusal);
}

void gsim_tell_failure(int code, const char *cause) {
    sim_host_stack stack;
    if (code != GSIM_NOT_READY)
        SIM_ANNOUNCE(failure, code, *cause ? cause : gsim_explain(), sim_capture_host(&stack));
    gs_error_set("%s", "");
}
