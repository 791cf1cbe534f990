/* Histograms, with evenly spaced or given edges. common/bins.h describes how values meet bins. */
#include "api/element.h"
#include "api/stage.h"

enum { MAX_BINS = 1 << 30 };

/* With even bins, a back end can guess a value's bin as (x - start) * scale instead of searching
 * for it. This sets `start` and `scale`, but only if rounding in the working type cannot put the
 * guess off by a quarter of a bin, and nothing can overflow or underflow on the way. */
static void allow_guess(gs_bins *bins, gs_dtype working) {
    double epsilon = working == GS_F32 ? 0x1p-23 : 0x1p-52;
    double huge = working == GS_F32 ? 0x1p100 : 0x1p1000;
    double farthest = fmax(fabs(bins->low), fabs(bins->high));
    if (farthest < huge && bins->step > 1 / huge &&
        16 * epsilon * (farthest / bins->step + (double)bins->count) < 1) {
        bins->start = bins->low;
        bins->scale = 1 / bins->step;
    }
}

static gs_status check_real(const gs_array *array, const char *name) {
    if (gs_kind_of(array->type.dtype) > GS_KIND_REAL)
        return gs_fail(GS_ERROR_TYPE, "%s is %s, but a histogram needs integers or real numbers",
                       name, gs_type_name(array->type));
    return GS_OK;
}

static gs_status read_even(gs_bins *bins, gs_dtype source, gs_dtype working) {
    if (!(bins->low < bins->high) || !isfinite(bins->high - bins->low))
        return gs_fail(GS_ERROR_INVALID, "the range from %g to %g must be finite, with low < high",
                       bins->low, bins->high);
    bins->step = (bins->high - bins->low) / (double)bins->count;
    bins->is_single = working == GS_F32 && gs_kind_of(source) == GS_KIND_REAL;
    allow_guess(bins, working);
    return GS_OK;
}

static gs_status read_edges(gs_call *call, gs_bins *bins, const gs_array *counts,
                            const gs_array *edges) {
    gs_array packed;
    GS_TRY(gs_call_use(call, edges, "edges"));
    GS_TRY(check_real(edges, "edges"));
    if (edges->shape.ndim != 1 || edges->shape.extent[0] != bins->count + 1)
        return gs_fail(GS_ERROR_SHAPE, "counts is %s and edges is %s; there must be one more edge",
                       gs_shape_text(&counts->shape).text, gs_shape_text(&edges->shape).text);
    GS_TRY(gs_stage_packed(call, edges, (gs_type){.dtype = GS_F64}, &packed));
    GS_TRY(gs_stage_apart(call, &packed, counts));
    bins->edges = (const double *)packed.data;
    return GS_OK;
}

static gs_status check_arrays(gs_call *call, const gs_array *counts, const gs_array *src) {
    GS_TRY(gs_call_write(call, counts, "counts"));
    GS_TRY(gs_call_use(call, src, "src"));
    GS_TRY(check_real(src, "src"));
    GS_TRY(check_real(counts, "counts"));
    if (counts->shape.ndim != 1 || counts->shape.extent[0] < 1 ||
        counts->shape.extent[0] > MAX_BINS)
        return gs_fail(GS_ERROR_SHAPE, "counts is %s, but must be one row of 1 to 2^30 bins",
                       gs_shape_text(&counts->shape).text);
    return GS_OK;
}

/* If `edges` is NULL, the bins are even, between `bins.low` and `bins.high`. */
static gs_status add_histogram(gs_call *call, const gs_array *counts, const gs_array *src,
                               gs_bins bins, const gs_array *edges,
                               const gs_histogram_options *options) {
    gs_histogram_options chosen;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(check_arrays(call, counts, src));
    gs_binning *binning = gs_arena_alloc(&call->arena, sizeof *binning);
    if (!binning)
        return gs_fail_memory();
    gs_dtype source = src->type.dtype;
    gs_dtype working = source == GS_F32 || gs_dtypes[source].size < 4 ? GS_F32 : GS_F64;
    bins.count = counts->shape.extent[0];
    GS_TRY(edges ? read_edges(call, &bins, counts, edges) : read_even(&bins, source, working));

    /* The back ends count in packed integers of 4 or 8 bytes. Other counts are converted
     * afterwards. */
    gs_array values = *src;
    gs_array totals;
    bool is_counter =
        gs_kind_of(counts->type.dtype) == GS_KIND_INTEGER && gs_type_size(counts->type) >= 4;
    GS_TRY(gs_stage_apart(call, &values, counts));
    GS_TRY(gs_stage_flat(call, counts, is_counter ? counts->type : (gs_type){.dtype = GS_I64},
                         GS_STAGE_PACKED, &totals));
    gs_element element = {.call = call,
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", &values)),
                          .builtin = GS_BUILTIN_COPY,
                          .wants_value = true};
    GS_TRY(gs_element_parse(&element, NULL));
    GS_TRY(gs_element_build_value(&element, &binning->job, working));
    if (gs_array_count(src)) {
        gs_job_simplify(&binning->job, true);
    } else {
        binning->job.ndim = 1;
        binning->job.shape[0] = 0;
    }
    *binning = (gs_binning){.job = binning->job,
                            .value_dtype = working,
                            .bins = bins,
                            .counts = totals.data,
                            .count_size = gs_type_size(totals.type)};
    GS_TRY(gs_backend_of(call)->histogram(call, binning));
    return gs_stage_finish(call, counts, &totals);
}

gs_status gs_histogram(gs_stream *stream, gs_array *counts, const gs_array *src, double low,
                       double high, const gs_histogram_options *options) {
    gs_call call = {.stream = stream};
    gs_status status =
        add_histogram(&call, counts, src, (gs_bins){.low = low, .high = high}, NULL, options);
    return GS_PUBLIC(gs_call_finish(&call, status));
}

gs_status gs_histogram_edges(gs_stream *stream, gs_array *counts, const gs_array *src,
                             const gs_array *edges, const gs_histogram_options *options) {
    gs_call call = {.stream = stream};
    gs_status status = edges ? add_histogram(&call, counts, src, (gs_bins){0}, edges, options)
                             : gs_fail(GS_ERROR_INVALID, "edges is NULL");
    return GS_PUBLIC(gs_call_finish(&call, status));
}
