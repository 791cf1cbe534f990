/* Plans kernels/device/select.cu, find.cu, histogram.cu and fold_runs.cu: passes over a job's
 * values in C order. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { MAX_UNROLL = 32, MAX_SHARED_BYTES = 44 << 10 };

/* Defines what values.cuh needs, and returns the length of a stretch. */
static int64_t describe_values(gs_launcher *launcher, int64_t bytes_in_flight, int64_t most) {
    const gs_job *job = launcher->job;
    int fast = job->ndim - 1;
    int pack = gs_pack_width(job, 1, fast, (int)gs_smaller(4, most / GS_WARP), job->ndim == 1);
    int64_t bytes = gs_larger(gs_pack_bytes(job, fast, pack, GS_READ), 4);
    int64_t unroll =
        gs_smaller(gs_smaller(bytes_in_flight / bytes, most / GS_WARP / pack), MAX_UNROLL);
    unroll = job->is_costly ? 1 : gs_pow2_floor(unroll);
    gs_launcher_operands(launcher, fast, pack, true);
    gs_launcher_define(launcher, "UNROLL", unroll);
    gs_launcher_pass_scalars(launcher);
    gs_launcher_pass(launcher, &(int64_t){gs_job_count(job, 0, job->ndim)}, sizeof(int64_t));
    return GS_WARP * pack * unroll;
}

static void pass_list(gs_launcher *launcher, const gs_list *list, bool can_overflow) {
    launcher->reach = gs_magnitude(list->stride) * list->room;
    gs_launcher_pass(launcher, list, sizeof *list);
    gs_launcher_pass_outcome(launcher, can_overflow);
}

gs_status gs_cuda_select(gs_call *call, const gs_selection *selection) {
    const gs_job *job = &selection->job;
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    const gs_tuning *tuning = &launcher.tuning;
    int threads = tuning->select_threads;
    int warps = threads / GS_WARP;
    bool is_staged = selection->keeps == GS_KEEP_ELEMENTS && selection->size <= GS_MAX_ACCESS;
    int64_t count = gs_job_count(job, 0, job->ndim);
    int64_t nodes;
    int64_t most = MAX_SHARED_BYTES / warps / (is_staged ? selection->size : 2);
    int64_t stretch = describe_values(&launcher, tuning->select_bytes, most);
    int64_t element_bytes = gs_larger(gs_pack_bytes(job, job->ndim - 1, 1, GS_READ), 1);
    int64_t wanted = GS_WARP * tuning->select_bytes / gs_smaller(element_bytes, 4);
    int64_t rounds = gs_larger(gs_smaller(wanted, most) / stretch, 1);
    int64_t tile = warps * stretch * rounds;

    gs_launcher_define(&launcher, "ROUNDS", rounds);
    gs_launcher_define(&launcher, "KEEPS", selection->keeps);
    gs_launcher_define(&launcher, "SOURCE",
                       selection->keeps == GS_KEEP_ELEMENTS ? selection->source : 0);
    gs_launcher_define(&launcher, "STAGED", is_staged);
    gs_launcher_define(&launcher, "SIZE", gs_larger(selection->size, 1));
    gs_launcher_define(&launcher, "NEGATED", selection->negated);
    gs_launcher_prefetch(&launcher, tuning->select_ahead_kib, tile, element_bytes);
    gs_launcher_define(&launcher, "BLOCKS",
                       job->is_costly || element_bytes > 16 ? 1 : tuning->select_blocks);
    pass_list(&launcher, &selection->list, selection->keeps && selection->list.room < count);
    int64_t tiles = gs_ceil_div(count, tile);
    GS_TRY(gs_launcher_pass_nodes(&launcher, tiles, 1, sizeof(int64_t), tuning->select_tickets,
                                  &nodes));
    return gs_launcher_finish(&launcher, "select", "", tiles, threads);
}

/* Blocks for a grid that strides: as many as run at once, or as have `each` elements to do. */
static int64_t count_blocks(const gs_launcher *launcher, int64_t each, int resident) {
    int64_t count = gs_job_count(launcher->job, 0, launcher->job->ndim);
    return gs_clamp(gs_ceil_div(count, each), 1,
                    gs_launcher_device(launcher)->processors * resident);
}

gs_status gs_cuda_find(gs_call *call, const gs_selection *selection) {
    enum { THREADS = 256, RESIDENT = 4, BYTES_IN_FLIGHT = 128 };
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &selection->job));
    int64_t stretch = describe_values(&launcher, BYTES_IN_FLIGHT, INT32_MAX);
    gs_launcher_pass(&launcher, &selection->list.count, sizeof selection->list.count);
    return gs_launcher_finish(&launcher, "find", "",
                              count_blocks(&launcher, THREADS / GS_WARP * stretch, RESIDENT),
                              THREADS);
}

static gs_status add_counts(gs_call *call, const gs_binning *binning, const gs_job *job) {
    const gs_bins *bins = &binning->bins;
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    const gs_tuning *tuning = &launcher.tuning;
    int threads = tuning->histogram_threads;
    int size = gs_dtypes[binning->value_dtype].size;
    int64_t stretch = describe_values(&launcher, tuning->histogram_bytes, INT32_MAX);
    /* Rounding up lets one kernel serve many counts of bins. */
    int64_t slots = gs_pow2_ceil(gs_larger(bins->count, 256)) + 1;
    int64_t copies = (MAX_SHARED_BYTES / (slots + 1) - size) / 4;
    int64_t blocks =
        count_blocks(&launcher, 4 * (threads / GS_WARP) * stretch, tuning->histogram_blocks);
    /* A block's own counters have 32 bits. */
    blocks = gs_larger(blocks, gs_job_count(job, 0, job->ndim) >> 30);

    gs_launcher_define(&launcher, "SLOTS", copies > 0 ? slots : 0);
    gs_launcher_define(&launcher, "COPIES",
                       gs_pow2_floor(gs_smaller(copies, tuning->histogram_copies)));
    gs_launcher_define(&launcher, "BLOCKS", tuning->histogram_resident);
    gs_launcher_define(&launcher, "GUESS", bins->scale != 0);
    gs_launcher_define(&launcher, "COUNT_SIZE", binning->count_size);
    gs_launcher_pass(&launcher, bins, sizeof *bins);
    gs_launcher_pass(&launcher, &binning->counts, sizeof binning->counts);
    gs_launcher_pass_outcome(&launcher, bins->edges);
    return gs_launcher_finish(&launcher, "histogram", "", blocks, threads);
}

/* The order does not matter, so the elements before a long row's first whole line go on their own,
 * and the rest get wide accesses. */
gs_status gs_cuda_histogram(gs_call *call, const gs_binning *binning) {
    enum { LINE = 128, LONG_ROW = 1 << 16 };
    gs_job job = binning->job;
    gs_operand operands[2] = {job.operands[0], job.operands[1]};
    gs_operand *src = &operands[1];
    int64_t count = job.shape[0];
    int64_t head = (-(intptr_t)src->data & (LINE - 1)) / src->size;
    job.operands = operands;
    GS_TRY(gs_cuda_zero_bytes(call, binning->counts,
                              (size_t)(binning->bins.count * binning->count_size)));
    if (job.ndim == 1 && src->strides[0] == src->size && head && count >= LONG_ROW) {
        job.shape[0] = head;
        GS_TRY(add_counts(call, binning, &job));
        job.shape[0] = count - head;
        src->data += head * src->size;
    }
    return add_counts(call, binning, &job);
}

gs_status gs_cuda_fold_runs(gs_call *call, const gs_run_fold *runs) {
    enum { THREADS = 256, MAX_ITEMS = 8, THREAD_BYTES = 64 };
    const gs_fold *fold = &runs->fold;
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, &fold->job));
    int64_t count = fold->job.shape[0];
    int64_t items = gs_clamp(THREAD_BYTES / fold->acc_size, 1, MAX_ITEMS);
    int64_t tiles = gs_ceil_div(count, THREADS * items);
    int64_t nodes;
    gs_launcher_define(&launcher, "ITEMS", items);
    gs_launcher_pass(&launcher, &runs->heads, sizeof runs->heads);
    pass_list(&launcher, &runs->list, runs->list.room < count);
    GS_TRY(gs_launcher_pass_nodes(&launcher, tiles, 1,
                                  gs_round_up(fold->acc_size + 8, GS_MAX_ALIGNMENT),
                                  launcher.tuning.runs_tickets, &nodes));
    return gs_launcher_finish(&launcher, "fold_runs", fold->operator_text, tiles, THREADS);
}
