/* Matching the devices' compute capability to the code that a program brings (process.c). */
#ifndef GS_DRIVER_ARCHITECTURE_H
#define GS_DRIVER_ARCHITECTURE_H

#include "driver/driver.h"

/* Takes note of a module of PTX that is about to be loaded. If its .target is one that is followed
 * (base/architecture.h), it asks for that compute capability. */
void drv_follow_target(const char *ptx);

/* If a GPU like the context's device would refuse this module, prints once which --arch to pass.
 * The simulator still runs it, as far as the device's limits allow. */
GS_API void drv_note_target(const drv_context *context, const char *ptx);

#endif
