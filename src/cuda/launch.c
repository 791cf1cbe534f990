#include "cuda/launch.h"

#include "base/integer.h"
#include "core/outcome.h"
#include "jit/nvrtc.h"

#include <inttypes.h>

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

static gs_status run_early_launch(const gs_task *task, gs_stream *stream) {
    static const gs_launch_attribute programmatic_order = {6, 1};
    const launch_task *launch = (const launch_task *)task;
    const gs_launch_config *config = &launch->config;
    const gs_extended_launch extended = {{config->grid[0], 1, 1}, {config->block[0], 1, 1},
                                         config->shared_bytes,    stream->native,
                                         &programmatic_order,     1};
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
    *task = (launch_task){task->task, gpu, function, *config, values};
    return GS_OK;
}

/* The margin keeps positions a little past the end, which kernels form, from wrapping. */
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

/* Lays out geometry.cuh's gs_geometry. */
static void *pack_geometry(gs_arena *arena, const gs_job *job, int bits) {
    size_t words = (size_t)3 * job->ndim + (size_t)job->operand_count * (1 + job->ndim);
    uint64_t *geometry = gs_arena_alloc(arena, words * sizeof *geometry);
    uint64_t *next = geometry;
    for (int d = 0; geometry && d < job->ndim; d++) {
        uint64_t extent = (uint64_t)gs_larger(job->shape[d], 1);
        int shift = gs_log2_ceil(job->shape[d]);
        __extension__ unsigned __int128 excess = ((uint64_t)1 << shift) - extent;
        *next++ = extent;
        *next++ = (uint64_t)((excess << bits) / extent) + 1;
        *next++ = (uint64_t)shift;
    }
    for (int k = 0; geometry && k < job->operand_count; k++, next += job->ndim) {
        *next++ = (uintptr_t)job->operands[k].data;
        memcpy(next, job->operands[k].strides, (size_t)job->ndim * sizeof *next);
    }
    return geometry;
}

static gs_status start_values(gs_launcher *launcher) {
    launcher->values = gs_arena_alloc(&launcher->call->arena, GS_MAX_VALUES * sizeof(void *));
    launcher->value_count = launcher->job->ndim > 0;
    return launcher->values ? GS_OK : gs_fail_memory();
}

gs_status gs_launcher_start(gs_launcher *launcher, gs_call *call, const gs_job *job) {
    static char no_scalars[GS_SCALAR_ALIGNMENT];
    static gs_operand no_operands[1];
    static const gs_job no_job = {.operands = no_operands, .scalars = no_scalars};
    *launcher = (gs_launcher){call, job ? job : &no_job, .prelude = {&call->arena}};
    GS_TRY(gs_tuning_get(&launcher->tuning));
    return start_values(launcher);
}

void gs_launcher_define(gs_launcher *launcher, const char *name, int64_t value) {
    gs_text_format(&launcher->prelude, "#define GS_%s %" PRId64 "\n", name, value);
}

void gs_launcher_pass(gs_launcher *launcher, const void *value, size_t size) {
    void *copy = gs_arena_alloc(&launcher->call->arena, size);
    launcher->values[launcher->value_count++] = copy ? memcpy(copy, value, size) : NULL;
}

void gs_launcher_pass_in_place(gs_launcher *launcher, const void *value) {
    launcher->values[launcher->value_count++] = (void *)value;
}

void gs_launcher_pass_scalars(gs_launcher *launcher) {
    gs_launcher_pass_in_place(launcher, launcher->job->scalars);
}

void gs_launcher_pass_outcome(gs_launcher *launcher, bool can_fail) {
    static gs_outcome *none;
    launcher->values[launcher->value_count++] = can_fail ? gs_call_outcome(launcher->call) : &none;
}

void gs_launcher_tickets(gs_launcher *launcher, int where) {
    bool is_simulated = gs_gpu_of(launcher->call->stream)->driver->is_simulated;
    gs_launcher_define(launcher, "TICKETS",
                       where == GS_TICKETS_ALWAYS || (where == GS_TICKETS_ON_SIM && is_simulated));
}

gs_status gs_launcher_pass_nodes(gs_launcher *launcher, int64_t tiles, int64_t trees,
                                 int64_t row_bytes, int tickets_where, int64_t *per_tree) {
    enum { TICKET_BYTES = 128 }; /* a cache line that no node shares */
    /* Three levels serve up to 32768 tiles with one compiled kernel. */
    int levels = tiles ? (int)gs_larger((gs_log2_ceil(tiles) + 4) / 5, 3) : 0;
    char *tickets = NULL;
    char *nodes = NULL;
    *per_tree = 0;
    for (int level = 0; level < levels; level++)
        *per_tree += tiles >> 5 * level;
    if (levels) {
        int64_t node_bytes = trees * *per_tree * 2 * gs_round_up(row_bytes, 4);
        GS_TRY(gs_cuda_zeroed_scratch(launcher->call, TICKET_BYTES + node_bytes, &tickets));
        nodes = tickets + TICKET_BYTES;
    }
    gs_launcher_tickets(launcher, levels ? tickets_where : GS_TICKETS_NEVER);
    gs_launcher_define(launcher, "LEVELS", levels);
    gs_launcher_define(launcher, "POLL_NANOSECONDS", launcher->tuning.scan_poll_nanoseconds);
    gs_launcher_pass(launcher, &nodes, sizeof nodes);
    gs_launcher_pass(launcher, &tickets, sizeof tickets);
    return GS_OK;
}

void gs_launcher_prefetch(gs_launcher *launcher, int64_t ahead_kib, int64_t tile, int64_t bytes) {
    int64_t ahead =
        gs_smaller(ahead_kib << 10, (int64_t)gs_launcher_device(launcher)->cache_bytes / 4);
    gs_launcher_define(launcher, "AHEAD", ahead / (tile * bytes));
    gs_launcher_define(launcher, "SECTOR", gs_pow2_floor(GS_SECTOR_BYTES / bytes));
}

int gs_pack_alignment(const gs_job *job, const gs_operand *operand, int fast, int pack) {
    uint64_t bits = (uintptr_t)operand->data | (uint64_t)operand->size * pack | GS_MAX_ACCESS;
    for (int d = 0; d < job->ndim; d++)
        bits |= (uint64_t)operand->strides[d] * (d == fast ? pack : 1);
    return (int)(bits & -bits);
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

/* Every thread reads a uniform operand, so the input of a job of one point, which may be its output
 * too, does not count as one. */
static const char *step_of(const gs_job *job, const gs_operand *operand, int fast) {
    bool uniform = gs_job_count(job, 0, job->ndim) > 1;
    for (int d = 0; d < job->ndim; d++)
        uniform &= operand->strides[d] == 0;
    return operand->strides[fast] ? "GS_NEXT" : uniform ? "GS_UNIFORM" : "GS_SAME";
}

void gs_launcher_operands(gs_launcher *launcher, int fast, int pack, bool is_fold) {
    const gs_job *job = launcher->job;
    gs_launcher_define(launcher, "FAST", fast);
    gs_launcher_define(launcher, "PACK", pack);
    gs_launcher_define(launcher, "RAGGED", job->shape[fast] % pack != 0);
    gs_text_add(&launcher->prelude, "#define GS_OPERANDS(X)");
    if (is_fold)
        gs_text_add(&launcher->prelude, " X(0, 0, GS_NEXT, 1)");
    for (int k = is_fold; k < job->operand_count; k++) {
        const gs_operand *operand = &job->operands[k];
        int alignment =
            operand->role == GS_INDEX
                ? 8
                : gs_pack_alignment(job, operand, fast, operand->strides[fast] ? pack : 1);
        gs_text_format(&launcher->prelude, " X(%d, %d, %s, %d)", k, (int)operand->role,
                       step_of(job, operand, fast), alignment);
    }
    gs_text_add(&launcher->prelude, "\n");
}

static gs_status load_function(gs_launcher *launcher, gs_arena *arena, const gs_nvrtc_input *input,
                               const char *name) {
    const gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    gs_nvrtc_output output;
    GS_TRY(gs_nvrtc_compile(arena, input, &output));
    void *module;
    void *previous = gs_gpu_enter(gpu);
    int result = gpu->driver->ModuleLoadData(&module, output.image.data);
    if (!result)
        result = gpu->driver->ModuleGetFunction(&launcher->function, module,
                                                gs_format(arena, "gs_%s", name));
    if (!result && launcher->shared_bytes)
        result = gpu->driver->FuncSetAttribute(launcher->function, FUNCTION_DYNAMIC_SHARED,
                                               (int)launcher->shared_bytes);
    return gs_gpu_leave(gpu, previous, result, "loading a kernel");
}

static gs_status find_function(gs_launcher *launcher, const char *text, const char *name) {
    static const gs_source no_source;
    const gs_source *source = launcher->job->source ? launcher->job->source : &no_source;
    gs_gpu *gpu = gs_gpu_of(launcher->call->stream);
    gs_nvrtc_input input = {"gridstride.cu", text, source, gpu->device.info.capability,
                            gpu->driver->is_simulated};
    input.flags = (gs_strings){.items = &launcher->flag, .count = launcher->flag != NULL};
    gs_digest key = gs_nvrtc_key(&input);
    launcher->function = gs_table_get(&gpu->functions, key);
    if (launcher->function)
        return GS_OK;
    gs_arena scratch = {0};
    gs_status status = load_function(launcher, &scratch, &input, name);
    gs_arena_free(&scratch);
    if (status == GS_OK && !source->uncacheable)
        gs_table_put(&gpu->functions, key, launcher->function);
    return status;
}

gs_status gs_launcher_compile(gs_launcher *launcher, const char *name, const char *operator_text,
                              int threads) {
    const gs_job *job = launcher->job;
    gs_arena *arena = &launcher->call->arena;
    int bits = launcher->tuning.index_bits == 32 && fits_32_bits(launcher) ? 32 : 64;
    if (job->ndim)
        launcher->values[0] = pack_geometry(arena, job, bits);
    launcher->threads = threads;
    gs_launcher_define(launcher, "THREADS", threads);
    gs_launcher_define(launcher, "INDEX_BITS", bits);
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
    return find_function(launcher, text, name);
}

gs_status gs_launcher_add(gs_launcher *launcher, int64_t blocks) {
    gs_call *call = launcher->call;
    if (blocks > INT32_MAX)
        return gs_fail(GS_ERROR_UNSUPPORTED, "this needs more than 2^31 blocks; split the array");
    gs_launch_config config = {.shared_bytes = (uint32_t)launcher->shared_bytes,
                               .grid = {(uint32_t)blocks, 1, 1},
                               .block = {(uint32_t)launcher->threads, 1, 1}};
    GS_TRY(gs_cuda_add_launch(call, gs_gpu_of(call->stream), launcher->function, &config,
                              launcher->values));
    if (launcher->starts_early)
        call->last->run = run_early_launch;
    return start_values(launcher);
}

gs_status gs_launcher_finish(gs_launcher *launcher, const char *name, const char *operator_text,
                             int64_t blocks, int threads) {
    GS_TRY(gs_launcher_compile(launcher, name, operator_text, threads));
    return gs_launcher_add(launcher, blocks);
}
