/* Plans the kernels that make one pass over a job's values in C order: kernels/device/select.cu,
 * find.cu and histogram.cu. */
#include "base/integer.h"
#include "cuda/launch.h"

enum { MAX_UNROLL = 32, MAX_PACK = 4 };

/* Defines the macros of values.cuh, and passes the scalars and the number of points. Returns the
 * length of a stretch, which is at most `most`. */
static int64_t describe_values(gs_launcher *launcher, int64_t bytes_in_flight, int64_t most) {
    const gs_job *job = launcher->job;
    int fast = job->ndim - 1;
    int pack =
        gs_pack_width(job, 1, fast, (int)gs_smaller(MAX_PACK, most / GS_WARP), job->ndim == 1);
    int64_t bytes = gs_larger(gs_pack_bytes(job, fast, pack, GS_READ), GS_REGISTER_BYTES);
    int64_t unroll =
        gs_smaller(gs_smaller(bytes_in_flight / bytes, most / GS_WARP / pack), MAX_UNROLL);
    unroll = job->is_costly ? 1 : gs_pow2_floor(unroll);
    gs_launcher_operands(launcher, fast, pack, true);
    gs_launcher_define(launcher, "UNROLL", unroll);
    gs_launcher_pass_scalars(launcher);
    int64_t count = gs_job_count(job, 0, job->ndim);
    GS_PASS_COPY(launcher, count);
    return GS_WARP * pack * unroll;
}

static void pass_list(gs_launcher *launcher, const gs_list *list, bool can_overflow) {
    launcher->reach = gs_magnitude(list->stride) * list->room;
    GS_PASS_COPY(launcher, *list);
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

    /* A warp's share must fit in its part of shared memory, as elements or as 16-bit positions. */
    int64_t most =
        GS_MAX_STATIC_SHARED / warps / (is_staged ? selection->size : (int)sizeof(uint16_t));
    int64_t stretch = describe_values(&launcher, tuning->select_bytes, most);
    int64_t element_bytes = gs_larger(gs_pack_bytes(job, job->ndim - 1, 1, GS_READ), 1);
    int64_t wanted = GS_WARP * tuning->select_bytes / gs_smaller(element_bytes, GS_REGISTER_BYTES);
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
    gs_launcher_define(&launcher, "MIN_BLOCKS",
                       job->is_costly || element_bytes > GS_MAX_ACCESS ? 1 : tuning->select_blocks);
    pass_list(&launcher, &selection->list, selection->keeps && selection->list.room < count);
    int64_t tiles = gs_ceil_div(count, tile);
    const gs_look_back look_back = {.trees = 1,
                                    .tiles = tiles,
                                    .total_bytes = sizeof(int64_t),
                                    .tickets = tuning->select_tickets};
    GS_TRY(gs_launcher_look_back(&launcher, look_back));
    return gs_launcher_finish(&launcher, "select", "", tiles, threads);
}

/* Returns the size of a grid whose blocks loop. It has a block for every `each` points, but at
 * most `resident` for each multiprocessor. */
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
    GS_PASS_COPY(&launcher, selection->list.count);
    return gs_launcher_finish(&launcher, "find", "",
                              count_blocks(&launcher, THREADS / GS_WARP * stretch, RESIDENT),
                              THREADS);
}

/* Returns the shared memory for a counter of each slot, or 0 if that does not fit or would not pay.
 * A block's totals go out in whole sectors, so they cost a fraction of as many values. */
static int64_t wide_counter_bytes(const gs_launcher *launcher, int64_t bins) {
    enum { TOTALS_FOR_A_VALUE = 4 };
    const gs_device_info *device = gs_launcher_device(launcher);
    const int64_t count = gs_job_count(launcher->job, 0, launcher->job->ndim);
    const int64_t needed = (bins + 2) * (int64_t)sizeof(uint32_t);
    const int64_t room = gs_smaller((int64_t)launcher->tuning.histogram_wide_kib << 10,
                                    (int64_t)device->max_shared_bytes - GS_CACHE_LINE_BYTES);
    const bool pays = count >= bins * device->processors / TOTALS_FOR_A_VALUE;
    return needed <= room && pays ? gs_smaller(gs_pow2_ceil(needed), room) : 0;
}

/* Adds a launch that counts the values of `job`, which is all or part of the binning's. */
static gs_status add_counts(gs_call *call, const gs_binning *binning, const gs_job *job) {
    enum { LEAST_BINS = 256, LEAST_ROUNDS = 4, BLOCK_VALUES = 1 << 30 };
    const gs_bins *bins = &binning->bins;
    gs_launcher launcher;
    GS_TRY(gs_launcher_start(&launcher, call, job));
    const gs_tuning *tuning = &launcher.tuning;
    int size = gs_dtypes[binning->value_dtype].size;
    int64_t stretch = describe_values(&launcher, tuning->histogram_bytes, INT32_MAX);
    /* Rounding up lets one compiled kernel serve many counts of bins. */
    int64_t slots = gs_pow2_ceil(gs_larger(bins->count, LEAST_BINS)) + 1;
    int64_t copies = (GS_MAX_STATIC_SHARED / (slots + 1) - size) / (int)sizeof(uint32_t);
    const int64_t wide = copies > 0 ? 0 : wide_counter_bytes(&launcher, bins->count);
    int threads = wide ? tuning->histogram_wide_threads : tuning->histogram_threads;
    int64_t blocks = wide ? count_blocks(&launcher, threads / GS_WARP * stretch, 1)
                          : count_blocks(&launcher, LEAST_ROUNDS * (threads / GS_WARP) * stretch,
                                         tuning->histogram_blocks);
    /* A block's own counters have 32 bits, so it must not get too many values. */
    blocks = gs_larger(blocks, gs_job_count(job, 0, job->ndim) / BLOCK_VALUES);

    gs_launcher_define(&launcher, "SLOTS", copies > 0 ? slots : 0);
    gs_launcher_define(&launcher, "COPIES",
                       gs_pow2_floor(gs_smaller(copies, tuning->histogram_copies)));
    launcher.shared_bytes = wide;
    gs_launcher_define(&launcher, "WIDE", wide);
    gs_launcher_define(&launcher, "MIN_BLOCKS", wide ? 1 : tuning->histogram_resident);
    gs_launcher_define(&launcher, "GUESS", bins->scale != 0);
    gs_launcher_define(&launcher, "COUNT_SIZE", binning->count_size);
    GS_PASS_COPY(&launcher, *bins);
    GS_PASS_COPY(&launcher, binning->counts);
    gs_launcher_pass_outcome(&launcher, bins->edges);
    return gs_launcher_finish(&launcher, "histogram", "", blocks, threads);
}

/* The order of the values does not matter. So if a long row starts in the middle of a cache
 * line, its head gets a launch of its own, and the rest can be read with wide accesses. */
gs_status gs_cuda_histogram(gs_call *call, const gs_binning *binning) {
    enum { LONG_ROW = 1 << 16 };
    gs_job job = binning->job;
    gs_operand operands[2] = {job.operands[0], job.operands[1]};
    gs_operand *src = &operands[1];
    int64_t count = job.shape[0];
    int64_t head = (-(intptr_t)src->data & (GS_CACHE_LINE_BYTES - 1)) / src->size;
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
