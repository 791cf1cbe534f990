/* Addresses that a graph keeps for its own memory. */
#ifndef GS_SIM_HOST_RESERVATION_H
#define GS_SIM_HOST_RESERVATION_H

#include "sim/sim_graph.h"

/* How many bytes of a reservation lie at the address and after it, or 0. It needs no lock. */
uint64_t sim_reserved_bytes_from(gsim_device *device, uint64_t address);

#endif
