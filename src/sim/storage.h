/* The bytes behind allocations.
 *
 * The three functions that give an allocation its storage need the memory's lock. If one returns
 * true, it has set the allocation's `bytes` and `storage`. */
#ifndef GS_SIM_STORAGE_H
#define GS_SIM_STORAGE_H

#include "sim/memory.h"

/* This much is mapped after an allocation that the host can use, to keep its neighbours away. */
enum { SIM_HOST_PADDING = 4096 };

/* Gives it bytes with a single view. They are zeros, or if `poisons`, a pattern that stands out. */
bool sim_storage_take(sim_allocation *a, bool poisons);

/* Gives it bytes, and the host a second view of them at the allocation's address. Both are mappings
 * for this allocation alone. */
bool sim_storage_map_twice(sim_allocation *a);

/* Linux limits a process's mappings, so only so many allocations can be mapped twice. */
bool sim_storage_has_room_to_map(const sim_memory *memory);

/* Gives both views to an allocation in the packed zone. One pair of mappings serves that zone. */
bool sim_storage_pack(sim_allocation *a);

/* Frees the allocation's bytes. It needs no lock. */
void sim_storage_release(sim_allocation *a);

/* Frees what the packed zone holds, once a device has no allocations. */
void sim_storage_destroy(sim_memory *memory);

#endif
