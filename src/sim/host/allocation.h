/* Allocating in a stream's order. */
#ifndef GS_SIM_HOST_ALLOCATION_H
#define GS_SIM_HOST_ALLOCATION_H

#include "sim/sim.h"

/* Like gsim_allocate_in_order. Unless *data is NULL, it is the reserved address to use. */
int sim_allocate_in_order(void **data, size_t size, gsim_stream *stream);

#endif
