/* Unique and reduce-by-key in several passes, which is how the cpu does them. The first marks the
 * heads in an array of bools. The others select the marked elements, or fold the values from each
 * mark to the next. */
#include "api/fold.h"
#include "api/move.h"
#include "api/runs.h"

/* Makes `heads`, which is true for the first key and for each key that differs from the one before
 * it. */
static gs_status mark_heads(gs_call *call, const gs_runs *runs, gs_array *heads) {
    gs_array a = runs->keys;
    GS_TRY(gs_stage_bools(call, &a));
    GS_TRY(gs_call_vector(call, GS_BOOL, a.shape.extent[0], heads));
    const bool is_integer = gs_kind_of(a.type.dtype) <= GS_KIND_INTEGER;
    /* Integers of one width share a loop. */
    if (is_integer)
        a.type.dtype = gs_dtype_unsigned(gs_type_size(a.type));
    gs_array first = *heads;
    gs_array rest = *heads;
    /* Compare keys[:-1] with keys[1:], into heads[1:]. */
    first.shape.extent[0] = 1;
    a.shape.extent[0]--;
    gs_array b = a;
    b.data += b.strides[0];
    rest.shape.extent[0]--;
    rest.data++;
    GS_TRY(gs_call_fill(call, &first, gs_arg_int(NULL, 1)));
    const bool joins_nans = runs->nans_equal && !is_integer;
    return gs_call_map(call, &rest, joins_nans ? "a != b && (a == a || b == b)" : "a != b",
                       GS_ARGS(gs_arg_array("a", &a), gs_arg_array("b", &b)), NULL,
                       joins_nans ? GS_BUILTIN_DISTINCT : GS_BUILTIN_UNEQUAL);
}

static gs_status add_totals(gs_call *call, const gs_runs *runs, const gs_array *heads) {
    gs_run_fold *work = gs_arena_alloc(&call->arena, sizeof *work);
    gs_operand *result = gs_arena_alloc(&call->arena, sizeof *result);
    gs_array view;
    GS_TRY(gs_arena_status(&call->arena));
    *work = (gs_run_fold){.heads = heads->data, .gives_lengths = !runs->fold};
    if (runs->fold) {
        work->fold = *runs->fold;
    } else {
        *result = gs_operand_of(runs->totals, GS_WRITE);
        work->fold.job = (gs_job){
            .ndim = 1, .shape = {heads->shape.extent[0]}, .operand_count = 1, .operands = result};
    }
    GS_TRY(gs_list_open(call, runs->totals, runs->count, &view, &work->list));
    GS_TRY(gs_backend_of(call)->fold_runs(call, work));
    return gs_stage_finish(call, runs->totals, &view);
}

/* The number of an element's run is the count of the heads up to it, without the first. This clears
 * that head. If the keys were sorted, `order` gives the position that each came from. */
static gs_status number_runs(gs_call *call, const gs_array *inverse, const gs_array *heads,
                             const gs_array *order) {
    gs_array first = *heads;
    gs_array flat;
    first.shape.extent[0] = 1;
    GS_TRY(gs_call_fill(call, &first, gs_arg_int(NULL, 0)));
    GS_TRY(gs_stage_flat(call, inverse, inverse->type, 0, &flat));
    gs_array numbers = flat;
    if (order)
        GS_TRY(gs_call_temporary(call, flat.type, &flat.shape, &numbers));
    GS_TRY(gs_call_scan(call, &numbers, heads, GS_SUM));
    if (order)
        GS_TRY(gs_call_permute(call, &flat, &numbers, order));
    return gs_stage_finish(call, inverse, &flat);
}

gs_status gs_runs_add_by_marks(gs_call *call, const gs_runs *runs) {
    gs_array heads;
    GS_TRY(mark_heads(call, runs, &heads));
    if (runs->firsts)
        GS_TRY(gs_select_marked(call, runs->firsts, runs->count, &heads, &runs->keys));
    if (runs->indices)
        GS_TRY(gs_select_marked(call, runs->indices, NULL, &heads, runs->order));
    if (runs->totals)
        GS_TRY(add_totals(call, runs, &heads));
    return runs->inverse ? number_runs(call, runs->inverse, &heads, runs->order) : GS_OK;
}
