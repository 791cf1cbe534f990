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
    while (device->launches || device->chores) {
        sim_release_callback();
        pthread_cond_wait(&device->has_changed, &device->lock);
    }
    sim_hold_events();
    sim_observing = observer;
    sim_release_events();
    pthread_cond_broadcast(&device->is_unobserved);
    sim_unlock();
}

const sim_host_stack *sim_capture_host(sim_host_stack *stack) {
    if (sim_is_device_thread && !sim_is_in_callback)
        return NULL;
    stack->count = backtrace(stack->frames, (int)GS_LENGTH(stack->frames));
    stack->is_in_callback = sim_is_in_callback;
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

static _Thread_local struct {
    int code;
    const char *text;
} latest_help;

int sim_with_help(int code, const char *help) {
    latest_help.code = code;
    latest_help.text = help;
    return code;
}

void gsim_tell_failure(int code, const char *cause) {
    sim_host_stack stack;
    const char *help = latest_help.code == code ? latest_help.text : NULL;
    /* "Not ready" is a query's ordinary answer. Where it is a failure, it comes with help. */
    if (code != GSIM_NOT_READY || help)
        SIM_ANNOUNCE(failure, code, *cause ? cause : gsim_explain(), help,
                     sim_capture_host(&stack));
    sim_with_help(GSIM_OK, NULL);
    gs_error_set("%s", "");
}
