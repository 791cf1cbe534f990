/* Decides which of a stencil's arrays are fields, that is, have neighbours. Gives its job what
 * common/neighbour.h needs to read them. */
#include "api/stencil_job.h"

#include "api/boundary.h"
#include "base/integer.h"
#include "base/token.h"
#include "common/boundary.h"
#include "dialect/names.h"

static bool calls(const char *code, const char *name) {
    gs_token before = {0};
    for (gs_token token = gs_token_first(code); token.kind; token = gs_token_next(token)) {
        if (gs_token_is(token, name) && gs_token_is(gs_token_next(token), "(") &&
            !gs_token_is(before, ".") && !gs_token_is(before, "->"))
            return true;
        before = token;
    }
    return false;
}

/* Whether the name can come before a parenthesis for another reason than that it is an array's. */
static bool is_taken(const gs_unit *unit, const char *name) {
    static const char *const keywords[] = {"if", "for", "while", "switch", "sizeof"};
    for (size_t k = 0; k < GS_LENGTH(keywords); k++)
        if (strcmp(name, keywords[k]) == 0)
            return true;
    return gs_is_builtin_function(name) || gs_unit_defines(unit, name);
}

bool gs_stencil_has_neighbours(const gs_element *element, const gs_unit *unit, size_t k) {
    const char *name = element->args[k].name;
    return k == element->arg_count - 1 || (calls(element->code, name) && !is_taken(unit, name));
}

static bool is_field(const gs_variable *variable) {
    return variable->kind == GS_VARIABLE_NEIGHBOURS && variable->used;
}

static bool has_constant(const gs_element *element) {
    return ((const gs_stencil_element *)element)->options.boundary == GS_BOUNDARY_CONSTANT;
}

static int64_t room_for(int64_t bytes) {
    return gs_round_up(bytes, GS_SCALAR_ALIGNMENT);
}

void gs_stencil_room(const gs_element *element, int64_t *scalar_bytes, size_t *operands) {
    (void)operands;
    *scalar_bytes += room_for(GS_WINDOW_DIMS * sizeof(int64_t));
    for (size_t k = 0; k < element->arg_count; k++) {
        const gs_variable *variable = &element->variables[k];
        if (is_field(variable))
            *scalar_bytes += room_for(sizeof(gs_field_layout)) +
                             (has_constant(element) ? room_for(gs_type_size(variable->type)) : 0);
    }
}

/* Adds a member to gs_scalars, and returns the address for its value. */
static char *add_member(gs_job *job, gs_text *members, const char *declaration, int64_t size) {
    char *address = job->scalars + job->scalars_size;
    gs_text_format(members, "GS_ALIGNAS(%d) %s;\n", GS_SCALAR_ALIGNMENT, declaration);
    job->scalars_size += (int)room_for(size);
    return address;
}

/* Whether an array has the strides that gs_stencil_field asks for. */
static bool has_plain_strides(const gs_array *array, int most_step) {
    const int size = gs_type_size(array->type);
    for (int d = 0; d < array->shape.ndim; d++) {
        int64_t stride = array->shape.extent[d] > 1 ? array->strides[d] : 0;
        if (stride < 0 || stride % size ||
            (d == array->shape.ndim - 1 && stride > most_step * size))
            return false;
    }
    return true;
}

/* Describes argument k as a field, after copying it if its strides do not suit. */
static gs_status make_field(gs_stencil_field *field, gs_element *element, size_t k) {
    const gs_shape *shape = &element->arrays[element->arg_count - 1].shape;
    const bool is_host = element->call->stream->device->is_host;
    if (!has_plain_strides(&element->arrays[k], is_host ? 1 : GS_MOST_FIELD_STEP))
        GS_TRY(gs_call_detach(element->call, &element->arrays[k]));
    const gs_array view = gs_array_broadcast(&element->arrays[k], shape);
    *field = (gs_stencil_field){.argument = (int)k, .operand = gs_operand_of(&view, GS_READ)};
    for (int d = 0; d < shape->ndim; d++)
        if (shape->extent[d] == 1)
            field->operand.strides[d] = 0;
    return GS_OK;
}

/* A field's stride in elements, along the dimension that is `back` before the last. */
static int64_t stride_of(const gs_stencil_field *field, int ndim, int back) {
    return back < ndim ? field->operand.strides[ndim - 1 - back] / field->operand.size : 0;
}

static gs_status add_field_scalars(gs_stencil_element *request, gs_job *job, gs_text *members,
                                   const gs_stencil_field *field) {
    gs_call *call = request->element.call;
    const int n = field->argument;
    const gs_variable *variable = &request->element.variables[n];
    const gs_field_layout layout = {.gs_data = field->operand.data,
                                    .gs_plane = stride_of(field, job->ndim, 2),
                                    .gs_row = stride_of(field, job->ndim, 1)};
    const char *declaration = gs_format(&call->arena, "gs_field_layout gs_layout%d", n);
    memcpy(add_member(job, members, declaration, sizeof layout), &layout, sizeof layout);
    if (!has_constant(&request->element))
        return GS_OK;
    declaration = gs_format(&call->arena, "gs_cell%d gs_constant%d", n, n);
    return gs_call_constant(call, &request->options.constant, variable->name, variable->type,
                            add_member(job, members, declaration, field->operand.size));
}

gs_status gs_stencil_extend(gs_element *element, gs_job *job, gs_text *types, gs_text *members,
                            gs_text *parameters) {
    gs_stencil_element *request = (gs_stencil_element *)element;
    gs_stenciling *stencil = request->stencil;
    gs_arena *arena = &element->call->arena;
    gs_text list = {.arena = arena};
    const gs_shape *shape = &element->arrays[element->arg_count - 1].shape;
    for (int k = 0; k < GS_WINDOW_DIMS; k++) {
        int d = shape->ndim - GS_WINDOW_DIMS + k;
        stencil->extents[k] = d < 0 ? 1 : shape->extent[d];
    }
    memcpy(add_member(job, members, "int64_t gs_extents[3]", sizeof stencil->extents),
           stencil->extents, sizeof stencil->extents);
    stencil->fields = gs_arena_alloc(arena, element->arg_count * sizeof(gs_stencil_field));
    GS_TRY(gs_arena_status(arena));
    for (size_t k = 0; k < element->arg_count; k++) {
        if (!is_field(&element->variables[k]))
            continue;
        gs_stencil_field *field = &stencil->fields[stencil->field_count++];
        GS_TRY(make_field(field, element, k));
        GS_TRY(add_field_scalars(request, job, members, field));
        gs_text_format(types, "typedef %s gs_cell%zu;\n",
                       gs_unit_spell(element->translation.unit, element->variables[k].type), k);
        gs_text_format(&list, " X(%zu, %d)", k, (int)stride_of(field, job->ndim, 0));
    }
    gs_text_format(types, "#define GS_FIELDS(X)%s\n#define GS_HAS_CONSTANT %d\n",
                   gs_text_string(&list), has_constant(element));
    gs_text_add(types, "#include \"gs_neighbour.h\"\n");
    gs_text_add(parameters, " GS_STENCIL_PARAMETERS");
    return GS_OK;
}
