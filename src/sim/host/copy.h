/* Copies and fills, as commands. Neither function needs the device's lock. */
#ifndef GS_SIM_HOST_COPY_H
#define GS_SIM_HOST_COPY_H

#include "sim/host/queue.h"

/* Checks both sides of a copy that is not empty, and makes its command. */
int sim_copy_make(gsim_device *device, const gsim_copy *copy, sim_command **made);

/* Tells observers of a copy that has started, and moves its bytes. */
void sim_copy_run(const sim_command *command);

#endif
