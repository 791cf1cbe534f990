/* A device's addresses: which allocation has one, and where a new allocation goes.
 *
 * Every function here needs the memory's lock. */
#ifndef GS_SIM_ADDRESS_SPACE_H
#define GS_SIM_ADDRESS_SPACE_H

#include "sim/memory.h"

/* The least gap beside an allocation of device memory, and the alignment of its address. */
enum { SIM_GAP = 1 << 20 };

/* One of the allocations that overlap the range, or NULL. It gets no new reference. */
sim_allocation *sim_overlapping(const sim_memory *memory, uint64_t address, uint64_t size);

/* One of the reservations (host/reservation.c) that overlap the range, or NULL. */
sim_extent *sim_reservation_in(const sim_memory *memory, uint64_t address, uint64_t size);

/* The lowest allocation that ends after `address`, or NULL. It gets no new reference. */
sim_allocation *sim_first_allocation_from(const sim_memory *memory, uint64_t address);

/* An address in the zone with at least `gap` unused bytes on each side, or 0 if there is none. */
uint64_t sim_find_room(sim_memory *memory, sim_zone *zone, uint64_t size, uint64_t gap);

/* Gives the reserved addresses back to the system. */
void sim_release_addresses(sim_memory *memory);

#endif
