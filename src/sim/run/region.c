/* Finding the variable or allocation that holds an address. */
#include "sim/state.h"

static bool find_shared(const sim_block *block, uint32_t address, sim_region *region) {
    uint32_t slot = address >> SIM_SLOT_BITS;
    if (slot >= block->slot_count)
        return false;
    const sim_variable *v = &block->slots[slot];
    sim_shared_region(block, v, region);
    return address - v->address < v->size;
}

/* A function that recurses has the tag in several frames, so the nearest is taken. */
bool sim_find_object(const sim_frame *frame, uint32_t address, sim_region *region) {
    uint32_t tag = (address + (SIM_UNTAGGED + 1) / 4) >> SIM_TAG_SHIFT;
    uint32_t least = UINT32_MAX;
    for (; frame && least; frame = frame->parent) {
        const sim_object *first = frame->code->objects;
        uint32_t count = frame->code->object_count;
        for (uint32_t k = count ? (tag + SIM_TAGS - first->tag) % SIM_TAGS : 0; k < count;
             k += SIM_TAGS) {
            const sim_object *v = first + k;
            uint32_t start = (tag << SIM_TAG_SHIFT) + frame->local_base + v->address;
            uint32_t distance = (uint32_t)sim_distance(address, start, v->size);
            if (v->tag != tag || distance >= least)
                continue;
            least = distance;
            *region = (sim_region){SIM_LOCAL_WINDOW + start,
                                   v->size,
                                   NULL,
                                   PTX_LOCAL,
                                   v->declared ? v->declared->name : NULL,
                                   .declared = v->declared};
        }
    }
    return least != UINT32_MAX;
}

static bool find_local(const sim_frame *frame, uint32_t address, sim_region *region) {
    if (address > SIM_UNTAGGED)
        return sim_find_object(frame, address, region) &&
               SIM_LOCAL_WINDOW + address - region->start < region->size;
    while (address < frame->local_base)
        frame = frame->parent;
    for (uint32_t k = frame->code->variable_count; k--;) {
        const sim_variable *v = &frame->code->variables[k];
        uint32_t start = frame->local_base + v->address;
        if (address - start < v->size) {
            *region = (sim_region){SIM_LOCAL_WINDOW + start, v->size, NULL, PTX_LOCAL, v->name};
            return true;
        }
    }
    uint32_t grown = sim_stack_top(frame) - frame->grown_bytes;
    *region = (sim_region){SIM_LOCAL_WINDOW + grown, frame->grown_bytes, NULL, PTX_LOCAL, "alloca"};
    return address - grown < frame->grown_bytes;
}

static bool look_up(const sim_launch *launch, uint64_t address, sim_region *region) {
    sim_allocation *found = sim_allocation_at(address);
    gsim_span span;
    if (found)
        *region = (sim_region){found->address, found->size,
                               found->bytes,   found->is_constant ? PTX_CONST : PTX_GLOBAL,
                               found->name,    found};
    else if (launch->reach && launch->reach((void *)address, &span))
        *region = (sim_region){(uintptr_t)span.start, span.size, span.start, PTX_GLOBAL};
    else
        return false;
    return true;
}

static bool find_global(const sim_block *block, uint64_t address, sim_region *region) {
    sim_worker *worker = block->worker;
    for (int k = 0; k < SIM_CACHED_REGIONS; k++) {
        if (address - worker->regions[k].start < worker->regions[k].size) {
            *region = worker->regions[k];
            return true;
        }
    }
    if (!look_up(block->launch, address, region))
        return false;
    sim_region *replaced = &worker->regions[worker->next_region++ % SIM_CACHED_REGIONS];
    sim_allocation **oldest =
        &worker->evicted[worker->evicted_count++ % GS_LENGTH(worker->evicted)];
    sim_allocation_release(*oldest);
    *oldest = replaced->allocation;
    *replaced = *region;
    return true;
}

bool sim_find_region(sim_warp *w, uint64_t address, sim_region *region) {
    uint64_t window = address >> 32 << 32;
    if (window == SIM_LOCAL_WINDOW)
        return find_local(w->frame, (uint32_t)address, region);
    if (window == SIM_SHARED_WINDOW)
        return find_shared(w->block, (uint32_t)address, region);
    if (window != SIM_PARAM_WINDOW)
        return find_global(w->block, address, region);
    const sim_launch *launch = w->block->launch;
    *region =
        (sim_region){window, launch->kernel->info.parameter_bytes, launch->parameters, PTX_PARAM};
    return address - window < region->size;
}

void sim_forget_regions(sim_worker *worker) {
    for (int k = 0; k < SIM_CACHED_REGIONS; k++) {
        sim_allocation_release(worker->regions[k].allocation);
        worker->regions[k] = (sim_region){0};
    }
    for (size_t k = 0; k < GS_LENGTH(worker->evicted); k++) {
        sim_allocation_release(worker->evicted[k]);
        worker->evicted[k] = NULL;
    }
}
