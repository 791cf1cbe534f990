/* Reserved addresses, for the memory of a graph's allocation nodes. Each launch of the graph
 * allocates new memory at the same addresses, and between a free and the next allocation they
 * belong to nothing. */
#include "sim/host/reservation.h"

#include "sim/address_space.h"
#include "sim/device.h"
#include "sim/host/allocation.h"
#include "sim/host/wait.h"

#include <search.h>
#include <stdlib.h>

static bool add_reservation(sim_memory *memory, sim_extent extent) {
    sim_extent *kept = malloc(sizeof *kept);
    if (!kept)
        return false;
    *kept = extent;
    pthread_mutex_lock(&memory->lock);
    const bool is_listed = tsearch(kept, &memory->reservations, sim_by_range);
    pthread_mutex_unlock(&memory->lock);
    if (!is_listed)
        free(kept);
    return is_listed;
}

/* It allocates the memory and frees it again. Observers thus know the addresses from the start, and
 * take a use before the first launch for what it is. */
int gsim_reserve(gsim_device *device, void **data, size_t size) {
    const sim_allocation wanted = {.size = size, .memory = GSIM_DEVICE, .is_pooled = true};
    sim_allocation *made;
    SIM_TRY(sim_allocate(device, &wanted, &made));
    const sim_extent extent = {.address = made->address, .size = size};
    const bool is_reserved = add_reservation(&device->memory, extent);
    sim_free(made);
    *data = (void *)extent.address;
    return is_reserved ? CUDA_SUCCESS : sim_fail_memory();
}

void gsim_unreserve(gsim_device *device, void *data) {
    sim_memory *memory = &device->memory;
    pthread_mutex_lock(&memory->lock);
    sim_extent *kept = sim_reservation_in(memory, (uintptr_t)data, 1);
    tdelete(kept, &memory->reservations, sim_by_range);
    pthread_mutex_unlock(&memory->lock);
    free(kept);
}

uint64_t sim_reserved_bytes_from(gsim_device *device, uint64_t address) {
    pthread_mutex_lock(&device->memory.lock);
    const sim_extent *kept = sim_reservation_in(&device->memory, address, 1);
    const uint64_t bytes = kept ? kept->address + kept->size - address : 0;
    pthread_mutex_unlock(&device->memory.lock);
    return bytes;
}

bool gsim_is_reserved(gsim_device *device, const void *address) {
    return sim_reserved_bytes_from(device, (uintptr_t)address) > 0;
}

/* `what` describes the allocation that is wanted. */
static bool has_no_queued_free(const void *what) {
    const sim_allocation *wanted = what;
    sim_allocation *found = sim_allocation_at(wanted->device, wanted->address);
    const bool has_queued_free = found && found->is_being_freed;
    sim_allocation_release(found);
    return !has_queued_free;
}

int gsim_allocate_reserved(void *data, size_t size, gsim_stream *stream) {
    const sim_allocation wanted = {.device = stream->device, .address = (uintptr_t)data};
    if (!has_no_queued_free(&wanted))
        SIM_TRY(sim_await_unseen(stream->device, has_no_queued_free, &wanted));
    return sim_allocate_in_order(&data, size, stream);
}
