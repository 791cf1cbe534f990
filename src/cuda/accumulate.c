/* Plans scatter-add and bincount. If the order of the additions does not matter and the type has
 * atomics, one kernel does it all: add_private.cu for few sums, and otherwise add_atomic.cu. The
 * rest go to accumulate_windows.c or accumulate_sorted.c. */
#include "cuda/accumulate.h"

#include "base/integer.h"

/* The compute capability from which one atomic instruction can add a vector. */
enum { VECTOR_ATOMICS = 90 };

gs_dtype gs_total_dtype(gs_dtype sums) {
    if (gs_kind_of(sums) == GS_KIND_REAL)
        return gs_dtypes[sums].computed;
    return gs_dtypes[sums].size == 8 ? GS_U64 : GS_U32;
}

void gs_adding_describe(gs_adding *adding, const gs_accumulation *accumulation, int most_bytes) {
    const int lines = accumulation->job.ndim - 1;
    const int row = lines + 1;
    gs_job *job = &adding->job;
    gs_operand *operands = adding->operands;
    gs_operand *sums = &operands[GS_SUMS_OPERAND];
    gs_operand *terms = &operands[GS_TERMS_OPERAND];
    *adding = (gs_adding){.job = accumulation->job, .line_dims = lines};
    memcpy(operands, accumulation->operands, sizeof accumulation->operands);
    job->operands = operands;
    job->ndim = row + 1;
    job->shape[row] = job->shape[lines];
    job->shape[lines] = accumulation->indices.count;
    sums->strides[row] = sums->strides[lines];
    terms->strides[row] = terms->strides[lines];
    terms->strides[lines] = accumulation->term_stride;

    /* A pack must be aligned at every place, though the job itself stays at place 0. */
    sums->strides[lines] = accumulation->place_stride;
    const int most = most_bytes / gs_dtypes[sums->dtype].size;
    adding->pack = terms->strides[row] ? gs_pack_width(job, 0, row, most, false) : 1;
    sums->strides[lines] = 0;
    job->shape[row] /= adding->pack;
    sums->strides[row] *= adding->pack;
    terms->strides[row] *= adding->pack;

    job->operand_count = GS_ADDING_OPERANDS;
    for (int k = GS_ACCUMULATION_OPERANDS; k < GS_ADDING_OPERANDS; k++)
        operands[k].role = GS_INDEX;
    operands[GS_NUMBER_OPERAND].strides[lines] = 1;
    operands[GS_COLUMN_OPERAND].strides[row] = 1;
    if (job->shape[row] == 1)
        job->ndim--;
}

gs_status gs_adding_start(gs_launcher *launcher, gs_call *call, const gs_adding *adding,
                          gs_dtype index_dtype) {
    const gs_operand *terms = &adding->operands[GS_TERMS_OPERAND];
    GS_TRY(gs_launcher_start(launcher, call, &adding->job));
    gs_launcher_indices(launcher, index_dtype);
    gs_launcher_define(launcher, "SUM_ADDER", gs_adder_of(adding->operands[GS_SUMS_OPERAND].dtype));
    gs_launcher_define(launcher, "TERM_ADDER", gs_adder_of(terms->dtype));
    gs_launcher_define(launcher, "COUNTS", !terms->data);
    gs_launcher_define(launcher, "PACK", adding->pack);
    return GS_OK;
}

/* The most bytes of sums that one atomic instruction adds. */
static int widest_atomic(gs_dtype dtype, const gs_device_info *device) {
    const bool has_vectors = dtype == GS_F16 || dtype == GS_BF16 || dtype == GS_F32;
    if (has_vectors && device->capability >= VECTOR_ATOMICS)
        return GS_MAX_ACCESS;
    return dtype == GS_F16 ? GS_REGISTER_BYTES : gs_dtypes[dtype].size;
}

/* The range is empty unless the sums fill their memory without gaps. */
static gs_atomic_sums lay_out_atomic(const gs_accumulation *a) {
    const gs_operand *sums = &a->operands[GS_SUMS_OPERAND];
    const int64_t count = a->indices.places * gs_job_count(&a->job, 0, a->job.ndim);
    gs_atomic_sums layout = {.place_stride = a->place_stride,
                             .low = (uintptr_t)sums->data,
                             .high = (uintptr_t)sums->data + (uint64_t)sums->size};
    for (int d = -1; count && d < a->job.ndim; d++) {
        const int64_t reach = d < 0 ? a->place_stride * (a->indices.places - 1)
                                    : sums->strides[d] * (a->job.shape[d] - 1);
        *(reach < 0 ? &layout.low : &layout.high) += (uint64_t)reach;
    }
    if (layout.high - layout.low != (uint64_t)(count * sums->size))
        layout.high = layout.low;
    return layout;
}

static gs_status add_atomic(gs_call *call, const gs_accumulation *a, const gs_tuning *tuning) {
    const gs_dtype dtype = a->operands[GS_SUMS_OPERAND].dtype;
    const int widest =
        (int)gs_smaller(widest_atomic(dtype, &call->stream->device->info), tuning->add_atomic_size);
    gs_adding adding;
    gs_launcher launcher;
    gs_adding_describe(&adding, a, a->distinct ? GS_MAX_ACCESS : widest);
    GS_TRY(gs_adding_start(&launcher, call, &adding, a->index_dtype));
    const int64_t points = gs_job_count(&adding.job, 0, adding.job.ndim);
    const int64_t tile = (int64_t)tuning->add_atomic_threads * tuning->add_atomic_items;
    gs_launcher_define(&launcher, "ITEMS", tuning->add_atomic_items);
    gs_launcher_define(&launcher, "DISTINCT", a->distinct);
    GS_PASS_COPY(&launcher, points);
    GS_PASS_COPY(&launcher, a->indices);
    const gs_atomic_sums layout = lay_out_atomic(a);
    GS_PASS_COPY(&launcher, layout);
    gs_launcher_pass_outcome(&launcher, true);
    return gs_launcher_finish(&launcher, "add_atomic", "", gs_ceil_div(points, tile),
                              tuning->add_atomic_threads);
}

static int64_t private_bytes(const gs_device_info *device, const gs_tuning *tuning) {
    return gs_smaller((int64_t)tuning->add_private_kib << 10, (int64_t)device->max_shared_bytes);
}

/* Lays out add_private.cu's work. Returns false if the sums do not fit in shared memory, or if the
 * terms are too few to repay clearing the totals and adding them up. */
static bool lay_out_private(gs_private_sums *layout, const gs_accumulation *a,
                            const gs_device_info *device, const gs_tuning *tuning) {
    enum { LEAST_THREAD_POINTS = 8, MOST_BLOCK_POINTS = 1 << 30 };
    const gs_operand *sums = &a->operands[GS_SUMS_OPERAND];
    const gs_dtype total =
        a->operands[GS_TERMS_OPERAND].data ? gs_total_dtype(sums->dtype) : GS_U32;
    const int64_t room = private_bytes(device, tuning) / gs_dtypes[total].size;
    const int64_t width = gs_accumulation_width(a);
    const int64_t slots = a->indices.places * width;
    const int64_t points = a->indices.count * width;
    const int64_t least_points = (int64_t)LEAST_THREAD_POINTS * tuning->add_private_threads;
    if (!slots || slots > room || points < least_points)
        return false;
    /* Atomics on one cache line take turns, but one of them can serve a whole sector. */
    const int64_t sector_sums = gs_smaller(width, GS_SECTOR_BYTES / sums->size);
    const int64_t line_sums = gs_smaller(slots, GS_CACHE_LINE_BYTES / sums->size);
    const int64_t queue = points / slots * line_sums / sector_sums;
    const bool is_one_wave = points * gs_accumulation_lines(a) <= device->processors * least_points;
    if (is_one_wave && queue < tuning->add_private_queue)
        return false;

    /* Long lines get several waves of blocks, so that a last one that is half empty costs little.
     */
    enum { WAVES = 8 };
    const int64_t lines = gs_accumulation_lines(a);
    const int64_t resident = (int64_t)device->processors * tuning->add_private_blocks;
    const int64_t wanted = gs_ceil_div(lines == 1 ? resident : WAVES * resident, lines);
    const int64_t line_blocks = gs_larger(gs_smaller(wanted, points / least_points),
                                          gs_ceil_div(points, MOST_BLOCK_POINTS));
    /* The totals go out in whole sectors, so a first copy pays with fewer terms than it has sums.
     */
    const int64_t own = points / line_blocks;
    const int64_t repaid = gs_larger(own / tuning->add_private_reuse, 2 * own >= slots ? slots : 0);
    const int64_t copies =
        gs_smaller(gs_smaller(room, repaid) / slots, gs_pow2_ceil(gs_ceil_div(GS_WARP, width)));
    *layout = (gs_private_sums){.place_stride = a->place_stride,
                                .column_stride = sums->strides[a->job.ndim - 1],
                                .width = (uint32_t)width,
                                .copies = (uint32_t)gs_pow2_floor(copies),
                                .line_blocks = (uint32_t)line_blocks,
                                .slots = (uint32_t)slots};
    return copies >= 1;
}

static gs_status add_private(gs_call *call, const gs_accumulation *a, gs_private_sums layout) {
    enum { MOST_ITEMS = 12 };
    gs_adding adding;
    gs_launcher launcher;
    gs_adding_describe(&adding, a, a->operands[GS_SUMS_OPERAND].size);
    GS_TRY(gs_adding_start(&launcher, call, &adding, a->index_dtype));
    const gs_tuning *tuning = &launcher.tuning;
    const gs_device_info *device = gs_launcher_device(&launcher);
    const gs_operand *terms = &a->operands[GS_TERMS_OPERAND];
    const int64_t points = gs_job_count(&adding.job, adding.line_dims, adding.job.ndim);
    const int bytes = gs_dtypes[a->index_dtype].size + (terms->data ? terms->size : 0);
    launcher.shared_bytes = private_bytes(device, tuning);
    gs_launcher_define(&launcher, "SHARED_BYTES", launcher.shared_bytes);
    gs_launcher_define(&launcher, "MIN_BLOCKS",
                       gs_clamp((int64_t)device->max_shared_bytes / launcher.shared_bytes, 1,
                                tuning->add_private_blocks));
    gs_launcher_define(&launcher, "ITEMS",
                       gs_clamp(tuning->add_private_bytes / bytes, 1, MOST_ITEMS));
    gs_launcher_define(&launcher, "LINE_DIMS", adding.line_dims);
    GS_PASS_COPY(&launcher, points);
    GS_PASS_COPY(&launcher, a->indices);
    GS_PASS_COPY(&launcher, layout);
    gs_launcher_pass_outcome(&launcher, true);
    return gs_launcher_finish(&launcher, "add_private", "",
                              gs_accumulation_lines(a) * layout.line_blocks,
                              tuning->add_private_threads);
}

gs_status gs_cuda_accumulate(gs_call *call, const gs_accumulation *accumulation) {
    const gs_operand *sums = &accumulation->operands[GS_SUMS_OPERAND];
    const bool suits_atomics =
        gs_kind_of(sums->dtype) == GS_KIND_REAL ? accumulation->unordered : sums->size >= 4;
    gs_private_sums layout;
    gs_tuning tuning;
    GS_TRY(gs_tuning_get(&tuning));
    if (accumulation->distinct)
        return add_atomic(call, accumulation, &tuning);
    if (!suits_atomics && gs_adding_suits_windows(accumulation, &tuning))
        return gs_cuda_add_in_windows(call, accumulation);
    if (!suits_atomics)
        return gs_cuda_add_sorted(call, accumulation);
    if (lay_out_private(&layout, accumulation, &call->stream->device->info, &tuning))
        return add_private(call, accumulation, layout);
    return add_atomic(call, accumulation, &tuning);
}
