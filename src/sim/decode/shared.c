/* Places a kernel's shared variables.
 *
 * A variable has two positions. Its *storage* is where its bytes lie in the block's shared memory,
 * packed as on a GPU. Its *address* is what the kernel sees, and is in the middle of a shared slot
 * of its own (see code.h), so that an overrun reaches no other variable. */
#include "base/integer.h"
#include "sim/decode/decoder.h"

enum {
    LEAST_DYNAMIC_ALIGNMENT = 16,
    MOST_SHARED_ALIGNMENT = 1024,
    SLOT_MIDDLE = 1 << (SIM_SLOT_BITS - 1),
    RESERVED_SLOTS = SIM_DYNAMIC_SLOT + 1
};

/* Puts a shared variable in the next slot. Its address has the same low bits as its storage, so it
 * lies in the banks that it would on a GPU. */
static void add_slot(sim_linker *linker, sim_variable variable) {
    sim_kernel_code *code = &linker->kernel->code;
    code->shared = sim_need(
        linker, gs_grow(&linker->kernel->arena, code->shared, code->slot_count, sizeof variable));
    variable.address = (code->slot_count << SIM_SLOT_BITS) + SLOT_MIDDLE + variable.storage;
    code->shared[code->slot_count++] = variable;
}

static void add_static_shared(sim_decoder *d, const ptx_variable *v, const char *name) {
    gsim_kernel *kernel = d->linker->kernel;
    const int64_t storage = gs_round_up(kernel->code.shared_bytes, v->alignment);
    if (storage + v->size > SIM_STATIC_SHARED || v->alignment > MOST_SHARED_ALIGNMENT)
        sim_refuse(d,
                   "uses %s, which takes the kernel past the limit of %d bytes of static shared "
                   "memory",
                   name, SIM_STATIC_SHARED);
    if (kernel->code.slot_count == SIM_SHARED_SLOTS)
        sim_refuse(d, "uses more shared variables than the limit of %d",
                   SIM_SHARED_SLOTS - RESERVED_SLOTS);
    const ptx_debug *debug = sim_debug_of(kernel->program, d->symbol->module);
    add_slot(d->linker, (sim_variable){.name = name,
                                       .size = (uint32_t)v->size,
                                       .storage = (uint32_t)storage,
                                       .declared = gs_dict_get(&debug->declared, name)});
    kernel->code.shared_bytes = (uint32_t)(storage + v->size);
}

/* All variables without a size are the launch's dynamic shared memory. */
uint32_t sim_shared_address(sim_decoder *d, const ptx_variable *v, const void *owner) {
    sim_linker *linker = d->linker;
    sim_kernel_code *code = &linker->kernel->code;
    const uint64_t tag = (uintptr_t)owner + v->index;
    uintptr_t slot = (uintptr_t)gs_dict_find(&linker->shared_slots, v->name, strlen(v->name), tag);
    if (slot)
        return code->shared[slot].address;
    const char *name = gs_format(&linker->kernel->arena, "%s", v->name);
    if (!v->size) {
        const int64_t alignment = gs_smaller(v->alignment, MOST_SHARED_ALIGNMENT);
        linker->dynamic_alignment = (uint32_t)gs_larger(linker->dynamic_alignment, alignment);
        code->shared[SIM_DYNAMIC_SLOT].name = name;
        return code->shared[SIM_DYNAMIC_SLOT].address;
    }
    slot = code->slot_count;
    add_static_shared(d, v, name);
    gs_dict_set(&linker->shared_slots, name, strlen(name), tag, (void *)slot);
    return code->shared[slot].address;
}

void sim_begin_shared(sim_linker *linker) {
    add_slot(linker, (sim_variable){0});
    add_slot(linker, (sim_variable){.storage = linker->dynamic_storage});
}

uint32_t sim_dynamic_storage(const sim_linker *linker) {
    const int64_t alignment = gs_larger(linker->dynamic_alignment, LEAST_DYNAMIC_ALIGNMENT);
    return (uint32_t)gs_round_up(linker->kernel->code.shared_bytes, alignment);
}
