/* Unique and reduce-by-key as one request to the back end, which is how a GPU does them. */
#include "api/runs.h"
#include "api/segments.h"
#include "base/integer.h"

/* An output, and the flat view or copy of it that the back end writes. */
typedef struct output {
    const gs_array *array;
    gs_array view;
} output;

enum { FIRSTS, INDICES, TOTALS, INVERSE, OUTPUTS };

static gs_run_vector vector_of(const gs_array *flat) {
    const int size = gs_type_size(flat->type);
    const int parts = gs_kind_of(flat->type.dtype) == GS_KIND_COMPLEX ? 2 : 1;
    return (gs_run_vector){
        .data = flat->data, .stride = flat->strides[0], .size = size / parts, .parts = parts};
}

/* `source` may be NULL, and is converted first if its type is not that of `dst`. */
static gs_status open_pick(gs_call *call, const output *dst, const gs_array *source,
                           gs_run_pick *pick) {
    if (!dst->array)
        return GS_OK;
    *pick = (gs_run_pick){.dst = vector_of(&dst->view), .room = dst->view.shape.extent[0]};
    if (!source)
        return GS_OK;
    gs_array converted;
    GS_TRY(gs_stage_flat(call, source, dst->view.type, GS_STAGE_FILLED, &converted));
    pick->source = vector_of(&converted);
    return GS_OK;
}

gs_status gs_runs_add_in_one_pass(gs_call *call, const gs_runs *runs) {
    output outputs[OUTPUTS] = {[FIRSTS] = {.array = runs->firsts},
                               [INDICES] = {.array = runs->indices},
                               [TOTALS] = {.array = runs->totals},
                               [INVERSE] = {.array = runs->inverse}};
    gs_array keys = runs->keys;
    int64_t least_room = INT64_MAX;
    for (int k = 0; k < OUTPUTS; k++) {
        output *each = &outputs[k];
        if (!each->array)
            continue;
        GS_TRY(gs_stage_apart(call, &keys, each->array));
        GS_TRY(gs_stage_flat(call, each->array, each->array->type,
                             k == INVERSE ? 0 : GS_STAGE_FILLED, &each->view));
        least_room = gs_smaller(least_room, each->view.shape.extent[0]);
    }

    gs_run_finding finding = {.arrays = {.keys = gs_keys_of(&keys),
                                         .length = keys.shape.extent[0],
                                         .count = runs->count,
                                         .least_room = least_room},
                              .nans_equal = runs->nans_equal,
                              .fold = runs->fold};
    gs_run_arrays *arrays = &finding.arrays;
    GS_TRY(open_pick(call, &outputs[FIRSTS], &keys, &arrays->picks[0]));
    GS_TRY(open_pick(call, &outputs[INDICES], runs->order, &arrays->picks[1]));
    if (runs->totals) {
        arrays->totals = vector_of(&outputs[TOTALS].view);
        arrays->totals_room = outputs[TOTALS].view.shape.extent[0];
        arrays->values = runs->fold ? runs->fold->job.operands[1].data : NULL;
    }
    if (runs->inverse)
        arrays->numbers = vector_of(&outputs[INVERSE].view);
    if (runs->inverse && runs->order)
        arrays->order = vector_of(runs->order);
    GS_TRY(gs_backend_of(call)->find_runs(call, &finding));
    for (const output *each = outputs; each < outputs + OUTPUTS; each++)
        if (each->array)
            GS_TRY(gs_stage_finish(call, each->array, &each->view));
    return GS_OK;
}
