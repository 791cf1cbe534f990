/* Callbacks: the host functions that a program puts in streams.
 *
 * Every function here needs the device's lock, unless it says otherwise. */
#ifndef GS_SIM_HOST_CALLBACK_H
#define GS_SIM_HOST_CALLBACK_H

#include "sim/host/queue.h"

typedef struct sim_callbacks {
    sim_command_list ready;     /* those that their streams have reached */
    pthread_cond_t has_changed; /* one is ready, or released */
    bool is_released;           /* the first may run, even if callbacks are being delayed */
    bool is_running;
    bool has_thread;
    uint64_t finished;
    unsigned brief_timeouts, long_timeouts; /* how often each kind of wait has timed out */
} sim_callbacks;

/* Starts the thread that runs callbacks, unless it has started. */
int sim_start_callback_thread(gsim_device *device);

/* Ends the delay of the first callback that is ready, if there is one. */
void sim_release_callback(gsim_device *device);

typedef enum sim_patience { SIM_BRIEFLY, SIM_PATIENTLY } sim_patience;

/* Lets the next callback run, and waits for it and for the commands behind it. False if there is
 * none, or if it takes so long that it may be waiting for the calling thread. */
bool sim_run_callback(gsim_device *device, sim_patience patience);

/* Whether the command must not be left behind a delayed callback. */
bool sim_must_run_at_once(const sim_command *command);

#endif
