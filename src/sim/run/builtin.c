/* Finding built-in functions by name, and a kernel's malloc and free. */
#include "sim/run/builtin.h"

#include "base/string.h"

#include <inttypes.h>

uint64_t sim_heap_allocate(const sim_request *r, uint64_t size, gsim_memory memory) {
    const sim_allocation wanted = {.size = size ? size : 1, .memory = memory};
    sim_allocation *made;
    r->warp->block->has_acted = true;
    if (sim_allocate(sim_device_of(r->warp), &wanted, &made) != CUDA_SUCCESS)
        return 0;
    return made->address;
}

void sim_heap_free(const sim_request *r, uint64_t address, gsim_memory memory) {
    sim_allocation *found = sim_allocation_at(sim_device_of(r->warp), address);
    const bool is_claimed = found && found->address == address && found->memory == memory &&
                            !atomic_exchange(&found->is_being_freed, true);
    /* Once it is claimed, nothing else drops the device's reference. */
    sim_allocation_release(found);
    if (!is_claimed)
        sim_raise(r->warp, r->lane, CUDA_ERROR_LAUNCH_FAILED,
                  "freed %#" PRIx64
                  ", which is not the start of a block that a kernel has allocated "
                  "and not yet freed",
                  address);
    sim_free(found);
    sim_forget_regions(r->warp->block->worker);
    r->warp->block->has_acted = true;
}

static uint64_t kernel_malloc(const sim_request *r) {
    return sim_heap_allocate(r, r->arguments[0].bits, GSIM_HEAP);
}

static uint64_t kernel_free(const sim_request *r) {
    if (r->arguments[0].bits)
        sim_heap_free(r, r->arguments[0].bits, GSIM_HEAP);
    return 0;
}

static const sim_builtin c_library[] = {
    {.name = "vprintf", .run = sim_print},
    {.name = "__assertfail", .run = sim_fail_assertion},
    {.name = "malloc", .run = kernel_malloc},
    {.name = "__nv_aligned_device_malloc", .run = kernel_malloc},
    {.name = "free", .run = kernel_free},
    {.name = "cudaGraphSetConditional", .run = sim_set_condition},
    {.name = NULL}};

/* The suffix _ptsz is for programs with per-thread default streams, and changes nothing here. */
static const sim_builtin *find_in(const sim_builtin *table, const char *name) {
    for (const sim_builtin *row = table; row->name; row++) {
        const size_t length = strlen(row->name);
        if (strncmp(name, row->name, length) != 0)
            continue;
        if (!name[length] || strcmp(name + length, "_ptsz") == 0)
            return row;
    }
    return NULL;
}

const sim_builtin *sim_builtin_named(const char *name) {
    static const char prefix[] = "__cudaCDP2";
    if (gs_starts_with(name, prefix))
        return find_in(sim_runtime_builtins, name + strlen(prefix));
    /* Hand-written code launches by the names that the guide to PTX gives. */
    if (strcmp(name, "cudaGetParameterBufferV2") == 0 || strcmp(name, "cudaLaunchDeviceV2") == 0)
        return find_in(sim_runtime_builtins, name + strlen("cuda"));
    return find_in(c_library, name);
}
