/* Results whose length depends on the data. list.h describes each function. */
#include "api/list.h"

static bool is_pinned(const gs_call *call, const gs_length *length) {
    return length->host && !length->array && !length->is_read && !call->stream->device->is_host;
}

gs_status gs_length_open(gs_call *call, gs_length *length) {
    const gs_array *array = length->array;
    if (array) {
        GS_TRY(gs_call_use(call, array, "options->count"));
        if (array->type.dtype != GS_I64 || gs_array_count(array) != 1)
            return gs_fail(GS_ERROR_TYPE, "options->count is %s of %s, but must be one i64",
                           gs_shape_text(&array->shape).text, gs_type_name(array->type));
    }
    if (is_pinned(call, length))
        return gs_mailbox_open(call->stream, (void **)&length->data);
    return gs_call_scratch(call, sizeof *length->data, (char **)&length->data);
}

gs_status gs_length_set(gs_call *call, int64_t *data, int64_t value) {
    const gs_array array = {.data = (char *)data, .type = {.dtype = GS_I64}};
    return gs_call_fill(call, &array, gs_arg_int(NULL, value));
}

gs_status gs_length_close(gs_call *call, const gs_length *length) {
    const gs_backend *backend = gs_backend_of(call);
    if (length->array)
        GS_TRY(backend->copy_bytes(call, length->array->data, length->data, sizeof(int64_t)));
    call->blocks = length->host != NULL;
    if (!length->host)
        return GS_OK;
    if (is_pinned(call, length)) {
        call->answer = (gs_answer){.to = length->host, .from = length->data};
        return GS_OK;
    }
    return backend->copy_bytes(call, length->host, length->data, sizeof(int64_t));
}

gs_status gs_list_open(gs_call *call, const gs_array *dst, int64_t *count, gs_array *view,
                       gs_list *list) {
    GS_TRY(gs_stage_flat(call, dst, dst->type, GS_STAGE_FILLED, view));
    *list = (gs_list){.data = view->data,
                      .stride = view->strides[0],
                      .room = view->shape.extent[0],
                      .count = count};
    return GS_OK;
}

gs_status gs_selection_build(gs_element *element, const gs_shape *shape, gs_keep keeps,
                             gs_selection **made) {
    gs_selection *selection = gs_arena_alloc(&element->call->arena, sizeof *selection);
    *made = selection;
    if (!selection)
        return gs_fail_memory();
    if (!gs_shape_equal(&element->shape, shape))
        return gs_fail(GS_ERROR_SHAPE, "src is %s, but the test's arrays broadcast to %s",
                       gs_shape_text(shape).text, gs_shape_text(&element->shape).text);
    selection->keeps = keeps;
    /* The broadcast arrays that are used become operands 1, 2 and so on. The source is the last. */
    for (size_t k = 0; k < element->arg_count; k++)
        if (element->variables[k].used && element->variables[k].kind == GS_VARIABLE_ELEMENT)
            selection->source++;
    GS_TRY(gs_element_build_value(element, &selection->job, GS_BOOL));
    if (gs_shape_count(shape))
        gs_job_simplify(&selection->job, false);
    return GS_OK;
}

gs_status gs_select_marked(gs_call *call, const gs_array *dst, int64_t *count,
                           const gs_array *marks, const gs_array *src) {
    gs_array source = src ? *src : *marks;
    if (src)
        GS_TRY(gs_stage_flat(call, src, dst->type, GS_STAGE_FILLED, &source));
    gs_element element = {.call = call,
                          .code = "marks",
                          .args =
                              GS_ARGS(gs_arg_array("marks", marks), gs_arg_array("src", &source)),
                          .builtin = GS_BUILTIN_COPY,
                          .wants_value = true};
    GS_TRY(gs_element_parse(&element, NULL));
    element.variables[1].used = src != NULL; /* the code does not mention "src" */
    gs_selection *selection;
    gs_array view;
    GS_TRY(gs_selection_build(&element, &marks->shape, src ? GS_KEEP_ELEMENTS : GS_KEEP_POSITIONS,
                              &selection));
    GS_TRY(gs_list_open(call, dst, count, &view, &selection->list));
    selection->size = gs_type_size(dst->type);
    GS_TRY(gs_backend_of(call)->select(call, selection));
    return gs_stage_finish(call, dst, &view);
}
