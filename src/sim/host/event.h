/* CUDA's events. Both functions need the device's lock. */
#ifndef GS_SIM_HOST_EVENT_H
#define GS_SIM_HOST_EVENT_H

#include "sim/sim.h"

/* A stream has come to a record of the event. That notes the time, and drops the record's
 * reference. */
void sim_event_reach(gsim_event *event);

/* Destroys every event that the program has created. */
void sim_destroy_events(gsim_device *device);

#endif
