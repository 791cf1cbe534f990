/* Changing a device's compute capability, for code that arrives after the device has started. */
#ifndef GS_SIM_SIM_CAPABILITY_H
#define GS_SIM_SIM_CAPABILITY_H

#include "sim/sim.h"

/* Gives a device that has started at least this compute capability, unless the environment names
 * one. */
GS_API void gsim_raise_capability(gsim_device *device, int capability);

#endif
