/* A device reserves a huge range of the process's addresses, and maps nothing there. So a host that
 * reads a device pointer crashes, as it does with a GPU, and no host pointer looks like the
 * device's. */
#include "sim/address_space.h"

#include "base/integer.h"
#include "sim/device.h"

#include <search.h>
#include <sys/mman.h>

/* It tries ever smaller sizes, since the process may have a limit. */
#define MAX_RESERVED ((uint64_t)1 << 43)
#define MIN_RESERVED ((uint64_t)1 << 28)

/* The packed zone is the last eighth. The first 32nd stays unused, so that a negative index from
 * the first allocation does not reach the host's own memory. */
enum { PACKED_SHARE = 8, MARGIN_SHARE = 32 };

int sim_by_range(const void *x, const void *y) {
    const sim_extent *a = x;
    const sim_extent *b = y;
    if (a->address < b->address)
        return b->address - a->address >= a->size ? -1 : 0;
    return a->address - b->address >= b->size ? 1 : 0;
}

sim_allocation *sim_overlapping(const sim_memory *memory, uint64_t address, uint64_t size) {
    const sim_extent extent = {.address = address, .size = size};
    sim_allocation **node = tfind(&extent, &memory->allocations, sim_by_range);
    return node ? *node : NULL;
}

sim_extent *sim_reservation_in(const sim_memory *memory, uint64_t address, uint64_t size) {
    const sim_extent extent = {.address = address, .size = size};
    sim_extent **node = tfind(&extent, &memory->reservations, sim_by_range);
    return node ? *node : NULL;
}

/* The end of an allocation or a reservation that overlaps the range, or 0 if none does. */
static uint64_t end_of_obstacle(const sim_memory *memory, uint64_t address, uint64_t size) {
    const sim_allocation *allocation = sim_overlapping(memory, address, size);
    if (allocation)
        return allocation->address + allocation->size;
    const sim_extent *reservation = sim_reservation_in(memory, address, size);
    return reservation ? reservation->address + reservation->size : 0;
}

sim_allocation *sim_first_allocation_from(const sim_memory *memory, uint64_t address) {
    sim_allocation *first = sim_overlapping(memory, address, UINT64_MAX - address);
    while (first && first->address > address) {
        sim_allocation *earlier = sim_overlapping(memory, address, first->address - address);
        if (!earlier)
            break;
        first = earlier;
    }
    return first;
}

static void reserve_addresses(sim_memory *memory) {
    for (uint64_t bytes = MAX_RESERVED; bytes >= MIN_RESERVED; bytes /= 2) {
        void *mapped =
            mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapped == MAP_FAILED)
            continue;
        const uint64_t start = (uintptr_t)mapped;
        const uint64_t end = start + bytes;
        const uint64_t first = start + bytes / MARGIN_SHARE;
        const uint64_t border = end - bytes / PACKED_SHARE;
        memory->reserved_start = start;
        memory->reserved_end = end;
        memory->main_zone = (sim_zone){.start = first, .end = border, .next = first};
        memory->packed_zone = (sim_zone){.start = border, .end = end, .next = border};
        return;
    }
}

void sim_release_addresses(sim_memory *memory) {
    if (memory->reserved_end)
        munmap((void *)memory->reserved_start, memory->reserved_end - memory->reserved_start);
}

/* Addresses go round the zone, so that a stale pointer stays invalid for long. */
uint64_t sim_find_room(sim_memory *memory, sim_zone *zone, uint64_t size, uint64_t gap) {
    if (!memory->reserved_end)
        reserve_addresses(memory);
    const uint64_t span = gs_round_up((int64_t)size, SIM_GAP) + 2 * gap + SIM_GAP;
    int laps = 0;
    while (laps < 2) {
        const uint64_t obstacle_end = end_of_obstacle(memory, zone->next, span);
        if (zone->next + span > zone->end) {
            zone->next = zone->start;
            laps++;
        } else if (obstacle_end) {
            zone->next = obstacle_end;
        } else {
            const uint64_t address = gs_round_up((int64_t)(zone->next + gap), SIM_GAP);
            zone->next = address + size + gap - SIM_GAP;
            return address;
        }
    }
    return 0;
}

bool sim_is_device_address(const gsim_device *device, uint64_t address) {
    return address >= device->memory.reserved_start && address < device->memory.reserved_end;
}
