/* Looks variables and arguments up in debug information. See variable.h. */
#include "analysis/shared/variable.h"

/* Optimised code describes no variables, but the same module as -G compiles it has the same
 * symbols. That module is read when it is first needed. It is not read for a library's kernel,
 * where it may be huge. */
static const ptx_debug *debug_for(ana_sources *sources, const gsim_kernel *kernel) {
    const sim_module *module = kernel->code.entry->module;
    if (module->ptx.is_debug || !module->unoptimised ||
        !ana_is_users_code(sources, kernel->code.entry))
        return &module->debug;

    /* A later program may have its text at the same address, but not its functions. */
    const uint64_t key[] = {(uintptr_t)module->unoptimised, kernel->program->function_base};
    ptx_debug *debug = ana_intern(sources->heap, &sources->debugs, key, sizeof key, sizeof *debug);
    if (!debug->declared.arena) {
        gs_arena scratch = {0};
        ptx_module unoptimised;
        debug->declared.arena = &sources->heap->arena;
        if (ptx_parse(&scratch, module->unoptimised, false, &unoptimised) == GS_OK)
            ptx_read_debug(&sources->heap->arena, &unoptimised, debug);
        gs_arena_free(&scratch);
    }
    return debug;
}

const ptx_declared *ana_declared_as(ana_sources *sources, const sim_launch *launch,
                                    const char *symbol) {
    if (!symbol)
        return NULL;
    const ptx_declared *found = gs_dict_get(&debug_for(sources, launch->kernel)->declared, symbol);
    return found && found->name ? found : NULL;
}

uint64_t ana_wide_argument(const sim_launch *launch, const gsim_parameter *parameter) {
    uint64_t value = 0;
    if (parameter->size == sizeof value)
        memcpy(&value, launch->parameters + parameter->offset, sizeof value);
    return value;
}

const ptx_declared *ana_shape_of(ana_heap *heap, const sim_launch *launch,
                                 const gsim_parameter *pointer, const ptx_declared *declared) {
    const gsim_kernel_info *info = &launch->kernel->info;
    const gsim_parameter *end = info->parameters + info->parameter_count;
    const uint32_t rank = declared ? declared->passed_rank : 0;
    if (!rank || rank > PTX_MAX_RANK || pointer + 2 * rank >= end)
        return declared;

    const gsim_parameter *extents = pointer + 1;
    const gsim_parameter *strides = extents + rank;
    ptx_declared shaped = *declared;
    shaped.rank = rank;
    /* From the last dimension on, `size` grows from that of an element to that of the array. */
    for (int d = (int)rank - 1; d >= 0; d--) {
        const uint64_t extent = ana_wide_argument(launch, &extents[d]);
        const uint64_t stride = ana_wide_argument(launch, &strides[d]);
        if (extent > UINT32_MAX || (extent > 1 && stride != shaped.size))
            return declared;
        shaped.extents[d] = (uint32_t)extent;
        shaped.size *= extent;
    }
    return memcpy(ana_keep(heap, sizeof shaped), &shaped, sizeof shaped);
}

bool ana_argument_for(ana_sources *sources, const sim_launch *launch, sim_extent allocation,
                      uint64_t address, ana_argument *found) {
    const gsim_parameter *parameters = launch->kernel->info.parameters;
    const ptx_variable *best = NULL;
    int best_index = 0;
    uint64_t best_pointer = 0;
    int index = 0;
    for (const ptx_variable *v = launch->kernel->symbol->function->parameters; v;
         v = v->next, index++) {
        const uint64_t pointer = v->is_array ? 0 : ana_wide_argument(launch, &parameters[index]);
        const bool points_in = pointer - allocation.address <= allocation.size;
        const bool is_better = !best || (best_pointer < pointer && pointer <= address);
        if (points_in && is_better) {
            best = v;
            best_index = index;
            best_pointer = pointer;
        }
    }
    if (!best)
        return false;

    const ptx_declared *declared = ana_declared_as(sources, launch, best->name);
    found->name = declared ? ana_format(sources->heap, "%s", declared->name)
                           : ana_format(sources->heap, "argument %d", best_index + 1);
    found->pointer = best_pointer;
    found->declared = ana_shape_of(sources->heap, launch, &parameters[best_index], declared);
    return true;
}
