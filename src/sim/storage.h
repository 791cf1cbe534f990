/* The bytes behind allocations. memory.c gives allocations their addresses, and calls these with
 * its lock held, but for the last. Each that returns true has set `bytes` and `storage`. */
#ifndef GS_SIM_STORAGE_H
#define GS_SIM_STORAGE_H

#include "sim/memory.h"

/* This much is mapped after an allocation that the host can use, to keep its neighbours away. */
enum { SIM_HOST_PADDING = 4096 };

bool sim_storage_take(sim_allocation *a, bool poisons);

/* Linux limits a process's mappings, so only so many allocations can have their own. */
bool sim_storage_has_room_to_map(void);

/* These give the host a view of its own, at the allocation's address. The first makes mappings for
 * this allocation alone. The second uses one for all, which covers that `start` and `size`. */
bool sim_storage_map_twice(sim_allocation *a);
bool sim_storage_pack(sim_allocation *a, uint64_t start, uint64_t size);

void sim_storage_release(sim_allocation *a);

#endif
