/* The life of a launch, apart from running its blocks. */
#ifndef GS_SIM_HOST_LAUNCH_H
#define GS_SIM_HOST_LAUNCH_H

#include "sim/host/queue.h"

/* Checks a launch, and makes its command. The arguments come from `packed`, which is laid out as
 * the kernel's parameters are, or if that is NULL, from the configuration. It needs no lock. */
int sim_launch_make(gsim_kernel *kernel, const gsim_config *config, const char *packed,
                    sim_command **made);

/* Makes the tables that its blocks need, and tells observers. False if memory has run out. It needs
 * the device's lock. */
bool sim_launch_begin(sim_launch *launch);

/* Only sim_command_destroy calls it. */
void sim_launch_destroy(sim_launch *launch);

#endif
