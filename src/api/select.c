/* Filter, partition, count and find. Each builds one selection from the user's test, and they
 * differ only in what they keep. A partition is two filters: the second has the test negated, and
 * starts where the first ended. */
#include "api/list.h"

#include <gridstride/select.h>

typedef enum purpose { FILTER, INDICES, PARTITION, COUNT, FIND } purpose;

typedef struct request {
    purpose purpose;
    const gs_array *dst, *src;
    gs_length length;
    gs_element element;
} request;

static gs_status check_destination(const request *r) {
    int64_t count = gs_array_count(r->src);
    GS_TRY(gs_call_write(r->element.call, r->dst, "dst"));
    if (r->purpose == INDICES)
        return gs_positions_check(r->dst, "dst", count);
    if (r->purpose == PARTITION && gs_array_count(r->dst) != count)
        return gs_fail(GS_ERROR_SHAPE, "dst is %s and src is %s; they must be equally long",
                       gs_shape_text(&r->dst->shape).text, gs_shape_text(&r->src->shape).text);
    return gs_conversion_check(r->dst, "dst", r->src, "src");
}

/* Adds `src` to the test's arguments as `x`, unless the user has an argument of that name. A
 * selection keeps the elements of its last argument. That is `x` itself where possible, so that
 * each element is loaded once. If `x` is hidden, is subscripted, or needs converting, one more
 * argument is added to be the source. */
static gs_status add_source(request *r, bool keeps_elements, gs_array *converted) {
    gs_element *element = &r->element;
    bool is_hidden = false;
    GS_TRY(gs_code_check("test", element->code));
    GS_TRY(gs_args_check(element->args, element->arg_count));
    for (size_t k = 0; k < element->arg_count; k++)
        is_hidden |= element->args[k].name && strcmp(element->args[k].name, "x") == 0;
    if (!is_hidden)
        GS_TRY(gs_element_append(element, gs_arg_array("x", r->src)));
    if (keeps_elements && !gs_type_equal(r->dst->type, r->src->type)) {
        GS_TRY(gs_call_temporary(element->call, r->dst->type, &r->src->shape, converted));
        GS_TRY(gs_call_copy(element->call, converted, r->src));
        return gs_element_append(element, gs_arg_array("gs_source", converted));
    }
    if (is_hidden || gs_code_indexes(element->code, "x", r->src->shape.ndim == 0))
        return gs_element_append(element, gs_arg_array("gs_source", r->src));
    return GS_OK;
}

/* Adds the back end's passes over the data. */
static gs_status add_passes(const request *r, gs_selection *selection) {
    gs_call *call = r->element.call;
    const gs_backend *backend = gs_backend_of(call);
    bool is_empty = gs_array_count(r->src) == 0;
    gs_array view;
    selection->list.count = r->length.data;
    if (is_empty || r->purpose == FIND) {
        GS_TRY(gs_length_set(call, r->length.data, r->purpose == FIND ? -1 : 0));
        return is_empty ? GS_OK : backend->find(call, selection);
    }
    if (r->purpose == COUNT) {
        /* A count may go in the order of memory. */
        gs_job_simplify(&selection->job, true);
        return backend->select(call, selection);
    }
    GS_TRY(gs_list_open(call, r->dst, r->length.data, &view, &selection->list));
    selection->size = gs_type_size(r->dst->type);
    GS_TRY(backend->select(call, selection));
    if (r->purpose == PARTITION) {
        gs_selection *rest = gs_arena_alloc(&call->arena, sizeof *rest);
        if (!rest)
            return gs_fail_memory();
        *rest = *selection;
        rest->negated = true;
        rest->list.start = r->length.data;
        rest->list.count = NULL;
        GS_TRY(backend->select(call, rest));
    }
    return gs_stage_finish(call, r->dst, &view);
}

static gs_keep what_is_kept(purpose what) {
    switch (what) {
    case FILTER:
    case PARTITION: return GS_KEEP_ELEMENTS;
    case INDICES: return GS_KEEP_POSITIONS;
    default: return GS_KEEP_NOTHING;
    }
}

static gs_status add_selection(request *r, const gs_select_options *options) {
    gs_element *element = &r->element;
    gs_call *call = element->call;
    gs_select_options chosen;
    gs_selection *selection;
    gs_array converted;
    gs_keep keeps = what_is_kept(r->purpose);
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_call_use(call, r->src, "src"));
    if (keeps != GS_KEEP_NOTHING)
        GS_TRY(check_destination(r));
    r->length.array = chosen.count;
    r->length.is_read = r->purpose == PARTITION || r->purpose == FIND;
    GS_TRY(gs_length_open(call, &r->length));
    GS_TRY(add_source(r, keeps == GS_KEEP_ELEMENTS, &converted));
    element->wants_value = true;
    GS_TRY(gs_element_parse(element, chosen.code));
    GS_TRY(gs_element_use(element));
    GS_TRY(gs_element_forbid_writes(element, "a test"));
    if (keeps == GS_KEEP_ELEMENTS)
        element->variables[element->arg_count - 1].used = true;
    if (keeps != GS_KEEP_NOTHING)
        GS_TRY(gs_element_protect(element, r->dst, false));
    GS_TRY(gs_selection_build(element, &r->src->shape, keeps, &selection));
    GS_TRY(add_passes(r, selection));
    return gs_length_close(call, &r->length);
}

static gs_status run(gs_stream *stream, purpose what, const gs_array *dst, int64_t *count,
                     const gs_array *src, const char *test, const gs_arg *args, size_t arg_count,
                     const gs_select_options *options) {
    gs_call call = {.stream = stream};
    request r = {.purpose = what,
                 .dst = dst,
                 .src = src,
                 .length = {.host = count},
                 .element = {.call = &call, .code = test, .args = args, .arg_count = arg_count}};
    return gs_call_finish(&call, add_selection(&r, options));
}

gs_status gs_filter(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                    const char *test, const gs_arg *args, size_t arg_count,
                    const gs_select_options *options) {
    return GS_PUBLIC(run(stream, FILTER, dst, count, src, test, args, arg_count, options));
}

gs_status gs_filter_indices(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                            const char *test, const gs_arg *args, size_t arg_count,
                            const gs_select_options *options) {
    return GS_PUBLIC(run(stream, INDICES, dst, count, src, test, args, arg_count, options));
}

gs_status gs_partition(gs_stream *stream, gs_array *dst, int64_t *count, const gs_array *src,
                       const char *test, const gs_arg *args, size_t arg_count,
                       const gs_select_options *options) {
    return GS_PUBLIC(run(stream, PARTITION, dst, count, src, test, args, arg_count, options));
}

gs_status gs_count(gs_stream *stream, int64_t *count, const gs_array *src, const char *test,
                   const gs_arg *args, size_t arg_count, const gs_select_options *options) {
    return GS_PUBLIC(run(stream, COUNT, NULL, count, src, test, args, arg_count, options));
}

gs_status gs_find(gs_stream *stream, int64_t *index, const gs_array *src, const char *test,
                  const gs_arg *args, size_t arg_count, const gs_select_options *options) {
    return GS_PUBLIC(run(stream, FIND, NULL, index, src, test, args, arg_count, options));
}
