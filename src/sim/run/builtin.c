#include "sim/run/builtin.h"

#include <inttypes.h>

uint64_t sim_heap_allocate(const sim_request *r, uint64_t size, gsim_memory memory) {
    sim_allocation *made;
    r->warp->block->has_acted = true;
    return sim_allocate(&(sim_allocation){.size = size + !size, .memory = memory}, &made)
               ? 0
               : made->address;
}

void sim_heap_free(const sim_request *r, uint64_t address, gsim_memory memory) {
    sim_allocation *found = sim_allocation_at(address);
    bool is_own = found && found->address == address && found->memory == memory &&
                  !atomic_exchange(&found->is_doomed, true);
    sim_allocation_release(found);
    if (!is_own)
        sim_raise(r->warp, r->lane, GSIM_LAUNCH_FAILED,
                  "freed %#" PRIx64
                  ", which is not the start of a block that a kernel has allocated "
                  "and not yet freed",
                  address);
    sim_free(found);
    sim_forget_regions(r->warp->block->worker);
    r->warp->block->has_acted = true;
}

static uint64_t allocate(const sim_request *r) {
    return sim_heap_allocate(r, r->arguments[0].bits, GSIM_HEAP);
}

static uint64_t release(const sim_request *r) {
    if (r->arguments[0].bits)
        sim_heap_free(r, r->arguments[0].bits, GSIM_HEAP);
    return 0;
}

static const sim_builtin basics[] = {
    {"vprintf", sim_print}, {"__assertfail", sim_fail_assertion},
    {"malloc", allocate},   {"__nv_aligned_device_malloc", allocate},
    {"free", release},      {0}};

static const sim_builtin *find(const sim_builtin *row, const char *name) {
    for (; row->name; row++) {
        size_t length = strlen(row->name);
        if (strncmp(name, row->name, length) == 0 &&
            (!name[length] || !strcmp(name + length, "_ptsz")))
            return row;
    }
    return NULL;
}

const sim_builtin *sim_builtin_named(const char *name) {
    static const char prefix[] = "__cudaCDP2";
    if (strncmp(name, prefix, sizeof prefix - 1) == 0)
        return find(sim_runtime_builtins, name + sizeof prefix - 1);
    /* Hand-written code launches by the names that the guide to PTX gives. */
    if (!strcmp(name, "cudaGetParameterBufferV2") || !strcmp(name, "cudaLaunchDeviceV2"))
        return find(sim_runtime_builtins, name + strlen("cuda"));
    return find(basics, name);
}
