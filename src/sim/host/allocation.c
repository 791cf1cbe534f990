/* Allocating in a stream's order, and every kind of free. A free is a command, which takes effect
 * when it is destroyed. */
#include "sim/host/allocation.h"

#include "sim/device.h"
#include "sim/host/wait.h"

#include <stdlib.h>

/* The memory exists at once. The command only tells observers from when it may be used. */
int sim_allocate_in_order(void **data, size_t size, gsim_stream *stream) {
    const sim_allocation wanted = {.address = (uintptr_t)*data,
                                   .size = size,
                                   .memory = GSIM_DEVICE,
                                   .flags = GSIM_OUTLIVES_RESET,
                                   .is_pooled = true};
    sim_command *command = sim_command_make(stream->device, SIM_ALLOCATE);
    if (!command)
        return sim_fail_memory();
    sim_allocation *made = NULL;
    int result = sim_allocate(stream->device, &wanted, &made);
    if (result) {
        free(command);
        return result;
    }
    made->references++;
    command->allocation = made;
    result = sim_submit(stream, command);
    if (result)
        sim_free(made);
    else
        *data = (void *)made->address;
    return result;
}

int gsim_allocate_in_order(void **data, size_t size, gsim_stream *stream) {
    *data = NULL;
    return sim_allocate_in_order(data, size, stream);
}

/* Ends the sentence "it is ...". */
static const char *why_not_freed(gs_arena *arena, gsim_device *device, uint64_t address,
                                 const sim_allocation *found) {
    static const char *const kinds[] = {
        [GSIM_DEVICE] = "device memory",        [GSIM_MANAGED] = "managed memory",
        [GSIM_PINNED] = "pinned memory",        [GSIM_REGISTERED] = "registered memory",
        [GSIM_HEAP] = "from a kernel's malloc", [GSIM_INTERNAL] = "the device's own",
        [GSIM_ARRAY] = "a CUDA array",          [GSIM_TEXTURE] = "a texture object",
        [GSIM_SURFACE] = "a surface object"};
    if (!found)
        return sim_describe_address(arena, device, address);
    if (found->name)
        return "a variable";
    if (found->address != address)
        return "not the start of its allocation";
    if (found->is_being_freed)
        return "being freed already";
    return kinds[found->memory];
}

/* Finds the allocation, with a new reference, and marks it so that no other call frees it too. */
static int claim(gsim_device *device, const void *data, unsigned kinds, sim_allocation **claimed) {
    const uint64_t address = (uintptr_t)data;
    sim_allocation *found = sim_allocation_at(device, address);
    const bool may_be_freed =
        found && !found->name && found->address == address && kinds >> found->memory & 1;
    if (may_be_freed && !atomic_exchange(&found->is_being_freed, true)) {
        *claimed = found;
        return CUDA_SUCCESS;
    }
    gs_arena arena = {0};
    gs_error_set("%p cannot be freed in this way: it is %s", data,
                 why_not_freed(&arena, device, address, found));
    gs_arena_free(&arena);
    sim_allocation_release(found);
    return sim_with_help(CUDA_ERROR_INVALID_VALUE,
                         "free each allocation once, by the pointer that was returned: device and "
                         "managed memory with cudaFree, and pinned memory with cudaFreeHost");
}

/* The host goes on at once. The memory stays until the commands that are queued have ended, so that
 * a kernel which still uses it does not fault now and then. A checker reports that kernel. */
static int free_without_waiting(sim_command *command) {
    gsim_device *device = command->device;
    sim_lock(device);
    gsim_stream *own = sim_stream_make(device, CUDA_STREAM_NON_BLOCKING, &device->failure);
    int result = own ? sim_add_hidden_dependencies(own) : sim_fail_memory();
    if (result)
        sim_command_destroy(command);
    else
        result = sim_enqueue(own, command);
    if (own)
        sim_stream_release(own);
    sim_unlock(device);
    return result;
}

static int free_after_waiting(sim_command *command) {
    sim_lock(command->device);
    const int result = sim_await_all(command->device, command->rule);
    sim_unlock(command->device);
    sim_command_destroy(command);
    return result;
}

int gsim_free(gsim_device *device, void *data, unsigned kinds, gsim_stream *stream) {
    if (!stream)
        SIM_TRY(sim_check_may_wait());
    sim_command *command = sim_command_make(device, SIM_FREE);
    if (!command)
        return sim_fail_memory();
    const int result = claim(device, data, kinds, &command->allocation);
    if (result) {
        free(command);
        return result;
    }
    command->rule = sim_find_wait_rule(stream ? GSIM_CALL_FREE_ASYNC : GSIM_CALL_FREE,
                                       SIM_NO_MEMORY, sim_class_of(command->allocation));
    if (stream)
        return sim_submit(stream, command);
    if (command->rule->usual == SIM_WAITS_FOR_DEVICE)
        return free_after_waiting(command);
    return free_without_waiting(command);
}
