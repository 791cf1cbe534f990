/* Making launches. */
#include "sim/host/queue.h"

#include <stdlib.h>

enum { WORKSPACE_BYTES = 64 };

static int make_workspace(sim_launch *launch) {
    if (!launch->config.is_cooperative)
        return GSIM_OK;
    if (launch->block_count > (uint64_t)launch->most_resident) {
        gs_error_set("a cooperative launch of %s can have %d such blocks, not %zu",
                     launch->kernel->name, launch->most_resident, (size_t)launch->block_count);
        return sim_with_help(GSIM_COOPERATIVE_TOO_LARGE,
                             "all its blocks must run at once, and how many can depends on the "
                             "device. Size the grid as multiProcessorCount times the result of "
                             "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    }
    return sim_allocate(&(sim_allocation){.size = WORKSPACE_BYTES, .memory = GSIM_INTERNAL},
                        &launch->workspace);
}

static int pack(sim_launch *launch, void **values, const char *packed) {
    const gsim_kernel_info *info = &launch->kernel->info;
    launch->parameters = calloc(1, info->parameter_bytes + 1);
    if (!launch->parameters)
        return sim_fail_memory();
    if (packed)
        memcpy(launch->parameters, packed, info->parameter_bytes);
    for (uint32_t k = 0; !packed && k < info->parameter_count; k++) {
        if (!values || !values[k]) {
            gs_error_set("argument %u of %s is missing", k + 1, launch->kernel->name);
            return sim_with_help(GSIM_INVALID_VALUE, "pass the address of every argument");
        }
        memcpy(launch->parameters + info->parameters[k].offset, values[k],
               info->parameters[k].size);
    }
    return GSIM_OK;
}

int sim_launch_make(gsim_kernel *kernel, const gsim_config *config, const char *packed,
                    sim_op **made) {
    SIM_TRY(sim_kernel_check(kernel, config));
    sim_op *op = *made = sim_op_make(SIM_LAUNCH);
    sim_launch *launch = op ? malloc(sizeof *launch) : NULL;
    if (!launch) {
        free(op);
        return sim_fail_memory();
    }
    const uint32_t *grid = config->grid;
    const uint32_t *block = config->block;
    *launch = (sim_launch){kernel, *config, block[0] * block[1] * block[2],
                           (uint64_t)grid[0] * grid[1] * grid[2], .op = op};
    launch->config.values = NULL;
    launch->most_resident =
        SIM_PROCESSORS * sim_kernel_occupancy(kernel, (int)launch->thread_count,
                                              config->shared_bytes, config->is_cooperative);
    op->launch = launch;
    int result = pack(launch, config->values, packed);
    if (!result)
        result = make_workspace(launch);
    if (result)
        sim_op_destroy(op);
    return result;
}

bool sim_launch_begin(sim_launch *launch) {
    static uint64_t begun;
    const sim_kernel_code *code = &launch->kernel->code;
    const uint32_t *block = launch->config.block;
    launch->slots = malloc(code->slot_count * sizeof *launch->slots);
    launch->thread_index = calloc(3, sizeof *launch->thread_index);
    if (!launch->slots || !launch->thread_index)
        return false;
    memcpy(launch->slots, code->shared, code->slot_count * sizeof *launch->slots);
    launch->slots[SIM_DYNAMIC_SLOT].size = (uint32_t)launch->config.shared_bytes;
    for (uint32_t k = 0; k < launch->thread_count; k++) {
        launch->thread_index[0][k] = k % block[0];
        launch->thread_index[1][k] = k / block[0] % block[1];
        launch->thread_index[2][k] = k / block[0] / block[1];
    }
    launch->id = ++begun;
    launch->began = gs_now();
    SIM_ANNOUNCE(launch_begin, sim_point_of(launch->op), launch);
    return true;
}

void sim_launch_destroy(sim_launch *launch) {
    if (launch->id)
        SIM_ANNOUNCE(launch_end, launch);
    if (launch->workspace)
        sim_free(launch->workspace);
    free(launch->parameters);
    free(launch->slots);
    free(launch->thread_index);
    free(launch);
}

int gsim_launch(gsim_stream *stream, gsim_kernel *kernel, const gsim_config *config) {
    sim_op *op;
    SIM_TRY(sim_launch_make(kernel, config, NULL, &op));
    return sim_submit(stream, op);
}

int gsim_launch_on_host(gsim_kernel *kernel, const gsim_config *config, gsim_reach *reach) {
    sim_failure failure = {0};
    sim_op *op;
    SIM_TRY(sim_launch_make(kernel, config, NULL, &op));
    op->launch->reach = reach;
    sim_lock();
    gsim_stream *stream = sim_stream_make(SIM_NON_BLOCKING, &failure);
    int result = stream ? sim_enqueue(stream, op) : sim_fail_memory();
    if (!result)
        result = sim_await(stream, stream->submitted);
    if (stream)
        sim_stream_release(stream);
    else
        sim_op_destroy(op);
    sim_unlock();
    return result;
}
