/* The launcher of launch.h: it assembles a kernel's source from the job's text and the prelude,
 * finds or compiles it, and adds the launch to the call as a task. */
#include "cuda/launch.h"

#include "base/integer.h"
#include "core/outcome.h"
#include "cuda/signature.h"
#include "jit/nvrtc.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct launch_task {
    gs_task task;
    const gs_gpu *gpu;
    void *function;
    gs_launch_config config;
    void **values;
} launch_task;

static gs_status run_launch(const gs_task *task, gs_stream *stream) {
    const launch_task *launch = (const launch_task *)task;
    const uint32_t *grid = launch->config.grid;
    const uint32_t *block = launch->config.block;
    const gs_gpu *gpu = launch->gpu;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->LaunchKernel(launch->function, grid[0], grid[1], grid[2], block[0],
                                           block[1], block[2], launch->config.shared_bytes,
                                           stream->native, launch->values, NULL);
    return gs_gpu_leave(gpu, previous, result, "a launch");
}

/* A launch that may start before the previous kernel of its stream has ended. */
static gs_status run_early_launch(const gs_task *task, gs_stream *stream) {
    static const gs_launch_attribute programmatic_order = {
        .id = CUDA_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .value = 1};
    const launch_task *launch = (const launch_task *)task;
    const gs_launch_config *config = &launch->config;
    const gs_extended_launch extended = {.grid = {config->grid[0], 1, 1},
                                         .block = {config->block[0], 1, 1},
                                         .shared_bytes = config->shared_bytes,
                                         .stream = stream->native,
                                         .attributes = &programmatic_order,
                                         .attribute_count = 1};
    const gs_gpu *gpu = launch->gpu;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->LaunchKernelEx(&extended, launch->function, launch->values, NULL);
    return gs_gpu_leave(gpu, previous, result, "a launch");
}

gs_status gs_cuda_add_launch(gs_call *call, const gs_gpu *gpu, void *function,
                             const gs_launch_config *config, void **values) {
    launch_task *task = gs_call_task(call, sizeof *task, run_launch);
    if (!task)
        return GS_ERROR_MEMORY;
    *task = (launch_task){
        .task = task->task, .gpu = gpu, .function = function, .config = *config, .values = values};
    return GS_OK;
}

/* Whether the kernel can use 32-bit indices. Kernels form positions a little past the end, and
 * the limit leaves a margin so that those do not wrap. */
static bool fits_32_bits(const gs_launcher *launcher) {
    const int64_t limit = ((int64_t)1 << 31) - (1 << 26);
    const gs_job *job = launcher->job;
    for (const gs_operand *each = job->operands; each < job->operands + job->operand_count;
         each++) {
        int64_t reach = each->role == GS_INDEX ? (intptr_t)each->data : 0;
        for (int d = 0; d < job->ndim; d++)
            reach += gs_magnitude(each->strides[d]) * (job->shape[d] - 1);
        if (reach > limit)
            return false;
    }
    return gs_job_count(job, 0, job->ndim) <= limit && launcher->reach <= limit;
}

gs_dimension gs_launcher_dimension(const gs_launcher *launcher, int64_t length) {
    uint64_t extent = (uint64_t)gs_larger(length, 1);
    int shift = gs_log2_ceil(length);
    __extension__ unsigned __int128 excess = ((uint64_t)1 << shift) - extent;
    return (gs_dimension){.extent = extent,
                          .magic = (uint64_t)((excess << launcher->index_bits) / extent) + 1,
                          .shift = (uint64_t)shift};
}

/* Fills in the first parameter, which is the job's geometry in the layout of
 * common/parameters.h. If memory runs out, the arena says so. */
static void pass_geometry(gs_launcher *launcher) {
    const gs_job *job = launcher->job;
    const size_t ndim = (size_t)job->ndim;
    const size_t operands = (size_t)job->operand_count;
    launcher->sizes[0] = GS_GEOMETRY_BYTES(ndim, operands);
    char *geometry = gs_arena_alloc(&launcher->call->arena, launcher->sizes[0]);
    launcher->values[0] = geometry;
    if (!geometry)
        return;
    for (size_t d = 0; d < ndim; d++)
        ((gs_dimension *)geometry)[d] = gs_launcher_dimension(launcher, job->shape[d]);
    for (size_t k = 0; k < operands; k++) {
        const gs_operand *operand = &job->operands[k];
        memcpy(geometry + GS_GEOMETRY_DATA_AT(ndim, k), &operand->data, sizeof operand->data);
        memcpy(geometry + GS_GEOMETRY_STRIDES_AT(ndim, k), operand->strides,
               ndim * sizeof *operand->strides);
    }
}

/* Begins an empty list of parameters. The first is kept for the geometry, if there is one. */
static gs_status start_values(gs_launcher *launcher) {
    launcher->values = gs_arena_alloc(&launcher->call->arena, GS_MAX_PARAMETERS * sizeof(void *));
    launcher->value_count = launcher->job->ndim > 0 ? 1 : 0;
    return launcher->values ? GS_OK : gs_fail_memory();
}

gs_status gs_launcher_start(gs_launcher *launcher, gs_call *call, const gs_job *job) {
    static char no_scalars[GS_SCALAR_ALIGNMENT];
    static gs_operand no_operands[1];
    static const gs_job no_job = {.operands = no_operands, .scalars = no_scalars};
    *launcher =
        (gs_launcher){.call = call, .job = job ? job : &no_job, .prelude = {.arena = &call->arena}};
    GS_TRY(gs_tuning_get(&launcher->tuning));
    return start_values(launcher);
}

void gs_launcher_define(gs_launcher *launcher, const char *name, int64_t value) {
    gs_text_format(&launcher->prelude, "#define GS_%s %" PRId64 "\n", name, value);
}

void gs_launcher_pass_in_place(gs_launcher *launcher, const void *value, size_t size) {
    launcher->values[launcher->value_count] = (void *)value;
    launcher->sizes[launcher->value_count] = size;
    launcher->value_count++;
}

void gs_launcher_pass(gs_launcher *launcher, const void *value, size_t size) {
    void *copy = gs_arena_alloc(&launcher->call->arena, size);
    if (copy)
        memcpy(copy, value, size);
    gs_launcher_pass_in_place(launcher, copy, size);
}

void gs_launcher_pass_scalars(gs_launcher *launcher) {
    const gs_job *job = launcher->job;
    /* A kernel with no scalars takes one unused byte. */
    gs_launcher_pass_in_place(launcher, job->scalars, (size_t)gs_larger(job->scalars_size, 1));
}

void gs_launcher_pass_outcome(gs_launcher *launcher, bool can_fail) {
    static gs_outcome *none;
    gs_launcher_pass_in_place(launcher, can_fail ? gs_call_outcome(launcher->call) : &none,
                              sizeof(gs_outcome *));
}

void gs_launcher_tickets(gs_launcher *launcher, int where) {
    bool is_simulated = gs_gpu_of(launcher->call->stream)->driver->is_simulated;
    gs_launcher_define(launcher, "TICKETS",
                       where == GS_TICKETS_ALWAYS || (where == GS_TICKETS_ON_SIM && is_simulated));
}

static int count_levels(int64_t tiles) {
    /* With at least three levels, one compiled kernel serves any number of tiles up to 32768. */
    enum { LEAST_LEVELS = 3 };
    if (!tiles)
        return 0;
    return (int)gs_larger(gs_ceil_div(gs_log2_ceil(tiles), GS_LEVEL_BITS), LEAST_LEVELS);
}

int64_t gs_look_back_nodes(int64_t tiles) {
    int64_t nodes = 0;
    for (int level = 0; level < count_levels(tiles); level++)
        nodes += tiles >> (GS_LEVEL_BITS * level);
    return nodes;
}

gs_status gs_launcher_look_back(gs_launcher *launcher, gs_look_back look_back) {
    int levels = count_levels(look_back.tiles);
    char *tickets = NULL;
    char *nodes = NULL;
    if (levels) {
        int64_t node_bytes = look_back.trees * gs_look_back_nodes(look_back.tiles) *
                             GS_NODE_BYTES(look_back.total_bytes);
        /* The counter of tickets has a cache line to itself. */
        GS_TRY(gs_cuda_zeroed_scratch(launcher->call, GS_CACHE_LINE_BYTES + node_bytes, &tickets));
        nodes = tickets + GS_CACHE_LINE_BYTES;
    }
    gs_launcher_tickets(launcher, levels ? look_back.tickets : GS_TICKETS_NEVER);
    gs_launcher_define(launcher, "LEVELS", levels);
    gs_launcher_define(launcher, "POLL_NANOSECONDS", launcher->tuning.scan_poll_nanoseconds);
    GS_PASS_COPY(launcher, nodes);
    GS_PASS_COPY(launcher, tickets);
    return GS_OK;
}

void gs_launcher_prefetch(gs_launcher *launcher, int64_t ahead_kib, int64_t tile, int64_t bytes) {
    int64_t ahead =
        gs_smaller(ahead_kib << 10, (int64_t)gs_launcher_device(launcher)->cache_bytes / 4);
    gs_launcher_define(launcher, "PREFETCH_BLOCKS", ahead / (tile * bytes));
    gs_launcher_define(launcher, "SECTOR_POINTS", gs_pow2_floor(GS_SECTOR_BYTES / bytes));
}

int gs_pack_alignment(const gs_job *job, const gs_operand *operand, int fast, int pack) {
    uint64_t bits = (uintptr_t)operand->data | (uint64_t)operand->size * pack | GS_MAX_ACCESS;
    for (int d = 0; d < job->ndim; d++)
        bits |= (uint64_t)operand->strides[d] * (d == fast ? pack : 1);
    return (int)gs_lowest_bit(bits);
}

static bool moves_along(const gs_operand *operand, int fast) {
    return operand->role != GS_INDEX && operand->strides[fast] != 0;
}

int gs_pack_width(const gs_job *job, int first, int fast, int most, bool ragged) {
    int pack = (int)gs_pow2_floor(gs_smaller(most, job->shape[fast]));
    bool has_memory = false;
    while (!ragged && pack > 1 && job->shape[fast] % pack)
        pack /= 2;
    for (const gs_operand *each = job->operands + first; each < job->operands + job->operand_count;
         each++) {
        if (!moves_along(each, fast))
            continue;
        if (each->strides[fast] != each->size)
            return 1;
        while (pack > 1 && gs_pack_alignment(job, each, fast, pack) != each->size * pack)
            pack /= 2;
        has_memory = true;
    }
    return has_memory ? pack : 1;
}

int gs_pack_bytes(const gs_job *job, int fast, int pack, unsigned role) {
    int bytes = 0;
    for (int k = 0; k < job->operand_count; k++)
        if ((job->operands[k].role & role) && moves_along(&job->operands[k], fast))
            bytes += job->operands[k].size * pack;
    return bytes;
}

/* Returns the name of an operand's gs_step. Every thread reads a uniform operand, even one with
 * nothing to do. So in a job of one point, whose input may also be its output, none is uniform. */
static const char *step_of(const gs_job *job, const gs_operand *operand, int fast) {
    if (operand->strides[fast])
        return "GS_NEXT";
    bool is_uniform = gs_job_count(job, 0, job->ndim) > 1;
    for (int d = 0; d < job->ndim; d++)
        is_uniform &= operand->strides[d] == 0;
    return is_uniform ? "GS_UNIFORM" : "GS_SAME";
}

void gs_launcher_operands(gs_launcher *launcher, int fast, int pack, bool is_fold) {
    const gs_job *job = launcher->job;
    gs_launcher_define(launcher, "FAST", fast);
    gs_launcher_define(launcher, "PACK", pack);
    gs_launcher_define(launcher, "RAGGED", job->shape[fast] % pack != 0);
    gs_text_add(&launcher->prelude, "#define GS_OPERANDS(X)");
    if (is_fold)
        gs_text_add(&launcher->prelude, " X(0, 0, GS_NEXT, 1)");
    for (int k = is_fold ? 1 : 0; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[k];
        int alignment = sizeof(int64_t);
        if (operand->role != GS_INDEX)
            alignment = gs_pack_alignment(job, operand, fast, operand->strides[fast] ? pack : 1);
        gs_text_format(&launcher->prelude, " X(%d, %d, %s, %d)", k, (int)operand->role,
                       step_of(job, operand, fast), alignment);
    }
    gs_text_add(&launcher->prelude, "\n");
}

/* Notes the sizes of the parameters of the kernel `symbol` in `ptx`. */
static gs_status read_parameters(gs_arena *arena, const char *ptx, const char *symbol,
                                 gs_loaded_kernel *kernel) {
    const gs_signature *signature;
    bool has_variables;
    GS_TRY(gs_signatures_read(arena, ptx, &signature, &has_variables));
    for (; signature; signature = signature->next) {
        if (strcmp(signature->symbol, symbol) != 0)
            continue;
        kernel->parameter_count = signature->parameter_count;
        for (int k = 0; k < signature->parameter_count && k < GS_MAX_PARAMETERS; k++)
            kernel->parameter_sizes[k] = (size_t)signature->parameters[k].size;
    }
    return GS_OK;
}

/* Compiles the kernel, or reads it from the cache on disk, and loads it. */
static gs_status load_kernel(gs_launcher *launcher, gs_arena *arena, const gs_nvrtc_input *input) {
    const gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    gs_loaded_kernel *kernel = &launcher->kernel;
    const char *symbol = gs_format(arena, "gs_%s", launcher->name);
    gs_nvrtc_output output;
    GS_TRY(gs_nvrtc_compile(arena, input, &output));
    if (gpu->driver->is_simulated)
        GS_TRY(read_parameters(arena, output.image.data, symbol, kernel));
    void *module;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->ModuleLoadData(&module, output.image.data);
    if (!result)
        result = gpu->driver->ModuleGetFunction(&kernel->function, module, symbol);
    if (!result && launcher->shared_bytes)
        result = gpu->driver->FuncSetAttribute(kernel->function,
                                               CUDA_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               (int)launcher->shared_bytes);
    return gs_gpu_leave(gpu, previous, result, "loading a kernel");
}

/* Keeps a copy of `kernel` for later calls. A failure only means loading it again. */
static void remember_kernel(gs_gpu *gpu, gs_digest key, const gs_loaded_kernel *kernel) {
    gs_loaded_kernel *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = *kernel;
    gs_table_put(&gpu->functions, key, copy);
    if (gs_table_get(&gpu->functions, key) != copy)
        free(copy);
}

/* Sets launcher->kernel to the kernel of this source, and loads it if this GPU does not have it. */
static gs_status find_kernel(gs_launcher *launcher, const char *text) {
    static const gs_source no_source;
    const gs_source *source = launcher->job->source ? launcher->job->source : &no_source;
    gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    const gs_nvrtc_input input = {
        .name = "gridstride.cu",
        .text = text,
        .source = source,
        .capability = gpu->device.info.capability,
        .is_simulated = gpu->driver->is_simulated,
        .flags = {.items = &launcher->flag, .count = launcher->flag ? 1 : 0},
    };
    gs_digest key = gs_nvrtc_key(&input);
    const gs_loaded_kernel *known = gs_table_get(&gpu->functions, key);
    if (known) {
        launcher->kernel = *known;
        return GS_OK;
    }
    gs_arena scratch = {0};
    gs_status status = load_kernel(launcher, &scratch, &input);
    gs_arena_free(&scratch);
    if (status == GS_OK && !source->uncacheable)
        remember_kernel(gpu, key, &launcher->kernel);
    return status;
}

gs_status gs_launcher_compile(gs_launcher *launcher, const char *name, const char *operator_text,
                              int threads) {
    const gs_job *job = launcher->job;
    gs_arena *arena = &launcher->call->arena;
    launcher->index_bits = launcher->tuning.index_bits == 32 && fits_32_bits(launcher) ? 32 : 64;
    if (job->ndim)
        pass_geometry(launcher);
    launcher->name = name;
    launcher->threads = threads;
    gs_launcher_define(launcher, "THREADS", threads);
    gs_launcher_define(launcher, "INDEX_BITS", launcher->index_bits);
    gs_launcher_define(launcher, "NDIM", job->ndim);
    gs_launcher_define(launcher, "COUNT", job->operand_count);
    const char *prelude = gs_text_string(&launcher->prelude);
    const char *text =
        job->element
            ? gs_format(arena, "%s%s%s%s%s#include \"gs_%s.cu\"\n", job->declarations,
                        operator_text, job->element, job->closing, prelude, name)
            : gs_format(arena,
                        "#define GS_NO_COMPLEX\n#include \"gs_types.h\"\n%s#include \"gs_%s.cu\"\n",
                        prelude, name);
    GS_TRY(gs_arena_status(arena));
    return find_kernel(launcher, text);
}

/* A driver copies as many bytes of each parameter as the kernel declares, whatever the planner
 * passed. This makes a disagreement between the two an error, and not a wrong result. */
static gs_status check_parameters(const gs_launcher *launcher) {
    const gs_loaded_kernel *kernel = &launcher->kernel;
    if (kernel->parameter_count != launcher->value_count)
        return gs_fail(
            GS_ERROR_UNSUPPORTED,
            "the kernel gs_%s has %d parameters, but its planner passes %d; this is a bug "
            "in Gridstride",
            launcher->name, kernel->parameter_count, launcher->value_count);
    for (int k = 0; k < launcher->value_count; k++)
        if (kernel->parameter_sizes[k] != launcher->sizes[k])
            return gs_fail(GS_ERROR_UNSUPPORTED,
                           "parameter %d of the kernel gs_%s has a size of %zu, but its planner "
                           "passes one of %zu; this is a bug in Gridstride",
                           k + 1, launcher->name, kernel->parameter_sizes[k], launcher->sizes[k]);
    return GS_OK;
}

gs_status gs_launcher_add(gs_launcher *launcher, int64_t blocks) {
    gs_call *call = launcher->call;
    const gs_gpu *gpu = gs_gpu_of(call->stream);
    if (blocks > INT32_MAX)
        return gs_fail(GS_ERROR_UNSUPPORTED, "this needs more than 2^31 blocks; split the array");
    if (gpu->driver->is_simulated)
        GS_TRY(check_parameters(launcher));
    gs_launch_config config = {.shared_bytes = (uint32_t)launcher->shared_bytes,
                               .grid = {(uint32_t)blocks, 1, 1},
                               .block = {(uint32_t)launcher->threads, 1, 1}};
    GS_TRY(gs_cuda_add_launch(call, gpu, launcher->kernel.function, &config, launcher->values));
    if (gs_launcher_starts_early(launcher))
        call->last->run = run_early_launch;
    return start_values(launcher);
}

gs_status gs_launcher_finish(gs_launcher *launcher, const char *name, const char *operator_text,
                             int64_t blocks, int threads) {
    GS_TRY(gs_launcher_compile(launcher, name, operator_text, threads));
    return gs_launcher_add(launcher, blocks);
}
