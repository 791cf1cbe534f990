/* Saying where a bad address lies, for the message of a fault or a failed call. */
#include "base/string.h"
#include "sim/address_space.h"
#include "sim/device.h"
#include "sim/storage.h"
#include "source/symbol.h"

#include <inttypes.h>

const char *sim_describe_miss(gs_arena *arena, uint64_t address, uint64_t start, uint64_t size,
                              const char *what) {
    if (address < start) {
        const uint64_t before = start - address;
        return gs_format(arena, "%" PRIu64 " byte%s before %s", before,
                         gs_plural((long long)before), what);
    }
    if (address - start < size)
        return gs_format(arena, "across the end of %s", what);
    const uint64_t past = address - start - size;
    if (past == 0)
        return gs_format(arena, "just past the end of %s", what);
    return gs_format(arena, "%" PRIu64 " byte%s past the end of %s", past,
                     gs_plural((long long)past), what);
}

static const char *name_allocation(gs_arena *arena, const sim_allocation *a) {
    if (!a->name)
        return gs_format(arena, "a %" PRIu64 "-byte allocation", a->size);
    return gs_format(arena, "the variable %s (%" PRIu64 " bytes)", source_demangle(arena, a->name),
                     a->size);
}

static const sim_extent *find_freed(const sim_memory *memory, uint64_t address) {
    for (size_t k = 0; k < SIM_REMEMBERED_FREES; k++)
        if (address - memory->freed[k].address < memory->freed[k].size)
            return &memory->freed[k];
    return NULL;
}

static const char *describe(gs_arena *arena, const gsim_device *device, uint64_t address) {
    const sim_memory *memory = &device->memory;
    const bool is_devices = sim_is_device_address(device, address);
    /* An address counts as near an allocation within half of the gap beside it. */
    const uint64_t nearby = is_devices ? SIM_GAP / 2 : SIM_HOST_PADDING / 2;
    if (address < nearby)
        return address ? "which is near a null pointer" : "a null pointer";

    const sim_allocation *near = sim_overlapping(memory, address, 1);
    const sim_extent *freed = near ? NULL : find_freed(memory, address);
    if (freed)
        return gs_format(arena, "in a %" PRIu64 "-byte allocation that was freed", freed->size);
    if (!near)
        near = sim_overlapping(memory, address - nearby, 2 * nearby);
    if (near)
        return sim_describe_miss(arena, address, near->address, near->size,
                                 name_allocation(arena, near));
    if (is_devices || address >= SIM_SHARED_WINDOW)
        return "which is far from every allocation";
    return "which is in no allocation of the device's (is it a pointer to host memory?)";
}

const char *sim_describe_address(gs_arena *arena, gsim_device *device, uint64_t address) {
    pthread_mutex_lock(&device->memory.lock);
    const char *words = describe(arena, device, address);
    pthread_mutex_unlock(&device->memory.lock);
    return words;
}
