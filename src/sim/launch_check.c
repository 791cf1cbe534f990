/* Whether a launch is possible, and if not, what would make it so. CUDA 13 has one error code for
 * every size that is out of range, so the help is what tells the causes apart. */
#include "sim/state.h"

static int refuse(const char *help) {
    return sim_with_help(CUDA_ERROR_INVALID_VALUE, help);
}

static int check_grid(const gsim_kernel *kernel, const uint32_t grid[3]) {
    const bool is_empty = !grid[0] || !grid[1] || !grid[2];
    if (!is_empty && grid[0] <= INT32_MAX && grid[1] <= UINT16_MAX && grid[2] <= UINT16_MAX)
        return CUDA_SUCCESS;
    gs_error_set("the grid of %s is %ux%ux%u; x must be 1 to 2^31 - 1, and y and z 1 to 65535",
                 kernel->name, grid[0], grid[1], grid[2]);
    if (is_empty)
        return refuse("round the number of blocks up, as in (n + 255) / 256, and skip the launch "
                      "when there is no work");
    if (grid[0] > INT32_MAX || grid[1] > INT32_MAX || grid[2] > INT32_MAX)
        return refuse("the number of blocks may have been negative, or have overflowed");
    return refuse("put the long side of the grid in x, or let each block loop over more work");
}

static int check_block(const gsim_kernel *kernel, const uint32_t block[3]) {
    const uint32_t *required = kernel->symbol->function->required_threads;
    const int max_threads = kernel->info.attributes.max_threads;
    const double threads = (double)block[0] * block[1] * block[2];
    if (threads == 0 || threads > max_threads || block[2] > SIM_BLOCK_DEPTH) {
        gs_error_set("the block is %ux%ux%u; %s can have 1 to %d threads, with z at most %d",
                     block[0], block[1], block[2], kernel->name, max_threads, SIM_BLOCK_DEPTH);
        if (threads == 0)
            return refuse("give the block at least one thread in each of x, y and z");
        if (threads > SIM_BLOCK_THREADS)
            return refuse("use smaller blocks, and more of them. A launch takes the number of "
                          "blocks first, and the threads of a block second");
        if (threads > max_threads)
            return refuse("use smaller blocks, or raise the kernel's __launch_bounds__");
        return refuse("put the long side of the block in x or y");
    }
    if (required[0] && memcmp(required, block, 3 * sizeof *block) != 0) {
        gs_error_set("%s needs a block of %ux%ux%u", kernel->name, required[0], required[1],
                     required[2]);
        return refuse("launch it with the block that it was compiled for");
    }
    return CUDA_SUCCESS;
}

static int check_shared(const gsim_kernel *kernel, size_t dynamic_bytes) {
    const size_t static_bytes = kernel->code.shared_bytes;
    if (dynamic_bytes <= (size_t)kernel->max_dynamic_shared)
        return CUDA_SUCCESS;
    gs_error_set(
        "%s may have %d bytes of dynamic shared memory beside its %zu static ones, not %zu",
        kernel->name, (int)kernel->max_dynamic_shared, static_bytes, dynamic_bytes);
    if (dynamic_bytes > (size_t)sim_shared_limit(kernel->program->device) - static_bytes)
        return refuse(SIM_SHARED_LIMIT_HELP);
    return refuse("a block has 48 KiB of shared memory in all, unless the kernel's own limit is "
                  "set. Call cudaFuncSetAttribute(kernel, "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) before the launch");
}

static int check_code(const gsim_kernel *kernel) {
    const sim_code *entry = kernel->code.entry;
    const sim_instruction *refused = kernel->code.refused;
    if (entry->local_bytes > SIM_STACK_BYTES ||
        entry->register_bytes / SIM_LANES > SIM_STACK_BYTES) {
        gs_error_set("%s needs more than a thread's %d KiB of local memory or of registers",
                     kernel->name, SIM_STACK_BYTES >> 10);
        return sim_with_help(
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
            kernel->symbol->module->ptx.is_debug
                ? "keep large arrays in global memory. If there are none, the cause is -G, which "
                  "gives each inlined call its own variables; check with --optimize"
                : "keep large arrays in global memory");
    }
    if (!refused)
        return CUDA_SUCCESS;
    gs_arena arena = {0};
    gs_error_set("%s: kernel %s cannot run: '%s' %s", sim_where(&arena, &(sim_frame){0}, refused),
                 kernel->name, refused->opcode, refused->refusal);
    gs_arena_free(&arena);
    return CUDA_ERROR_NOT_SUPPORTED;
}

int sim_kernel_check(gsim_kernel *kernel, const gsim_config *config) {
    const uint32_t *block = config->block;
    int result = sim_kernel_prepare(kernel);
    if (!result) {
        SIM_TRY(check_grid(kernel, config->grid));
        SIM_TRY(check_block(kernel, block));
        SIM_TRY(check_shared(kernel, config->shared_bytes));
        result = check_code(kernel);
    }
    if (result) {
        gsim_tell_kernel(kernel->program->device, kernel->symbol->function->name, gsim_explain());
        return result;
    }
    if (kernel->program->is_for_host)
        return CUDA_SUCCESS;
    return sim_check_registers(kernel, (int)(block[0] * block[1] * block[2]));
}
