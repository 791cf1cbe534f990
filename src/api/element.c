#include "api/element.h"

#include "api/span.h"
#include "base/integer.h"
#include "base/token.h"

#include <string.h>

const char *gs_index_name(int axis) {
    static const char *const names[GS_MAX_DIMS] = {"i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7"};
    return axis == GS_FLAT_INDEX ? "i" : names[axis];
}

static bool has_name(const gs_element *element, size_t count, const char *name) {
    for (size_t k = 0; k < count; k++)
        if (strcmp(element->variables[k].name, name) == 0)
            return true;
    return false;
}

static gs_status fail_broadcast(const gs_element *element, size_t k) {
    const gs_shape *shape = &element->arrays[k].shape;
    const gs_shape *other = &element->shape;
    const char *name = "dst";
    for (size_t earlier = 0; earlier < k; earlier++) {
        gs_shape trial = element->arrays[earlier].shape;
        if (element->variables[earlier].kind == GS_VARIABLE_ELEMENT &&
            !gs_shape_broadcast(&trial, shape)) {
            name = element->variables[earlier].name;
            other = &element->arrays[earlier].shape;
        }
    }
    return gs_fail(GS_ERROR_SHAPE, "%s is %s and %s is %s; these shapes do not broadcast", name,
                   gs_shape_text(other).text, element->variables[k].name,
                   gs_shape_text(shape).text);
}

static gs_status declare(gs_element *element, size_t k) {
    const gs_arg *arg = &element->args[k];
    gs_variable *variable = &element->variables[k];
    if (!arg->name || !gs_is_identifier(arg->name))
        return gs_fail(GS_ERROR_INVALID, "the name of argument %zu, '%s', is not a C identifier",
                       k + 1, arg->name ? arg->name : "(NULL)");
    if (has_name(element, k, arg->name))
        return gs_fail(GS_ERROR_INVALID, "two arguments are named '%s'", arg->name);
    *variable = (gs_variable){arg->name, GS_VARIABLE_SCALAR, .weak = gs_arg_is_weak(arg)};
    if (arg->kind != GS_ARG_ARRAY)
        return gs_arg_type(arg, &variable->type)
                   ? gs_fail(GS_ERROR_TYPE, "argument '%s': %s", arg->name, gs_error_cause())
                   : GS_OK;
    if (!arg->pointer)
        return gs_fail(GS_ERROR_INVALID, "the array '%s' is NULL", arg->name);
    const gs_array *array = memcpy(&element->arrays[k], arg->pointer, sizeof *array);
    bool is_0d = array->shape.ndim == 0;
    variable->type = array->type;
    if (element->is_stencil && k == element->arg_count - 1) {
        variable->kind = GS_VARIABLE_NEIGHBOURS;
        return GS_OK;
    }
    if (element->is_loop || gs_code_indexes(element->code, arg->name, is_0d)) {
        variable->kind = is_0d ? GS_VARIABLE_REFERENCE : GS_VARIABLE_POINTER;
        variable->ndim = array->shape.ndim;
        return GS_OK;
    }
    variable->kind = GS_VARIABLE_ELEMENT;
    return gs_shape_broadcast(&element->shape, &array->shape) ? GS_OK : fail_broadcast(element, k);
}

/* Whether the shape is left to the subscripts: there are whole arrays, and no other has an axis. */
static bool is_spanned(const gs_element *element) {
    bool has_whole = false;
    for (size_t k = 0; k < element->arg_count; k++)
        has_whole |= element->variables[k].kind == GS_VARIABLE_POINTER;
    return has_whole && element->has_no_shape && element->shape.ndim == 0;
}

/* Adds the indices after the arguments, and gives the number of all the variables. */
static int declare_indices(gs_element *element, const gs_unit *unit) {
    int count = (int)element->arg_count;
    int axes = element->is_loop ? 0 : is_spanned(element) ? GS_MAX_DIMS : element->shape.ndim;
    for (int axis = GS_FLAT_INDEX; axis < axes; axis++) {
        const char *name = gs_index_name(axis);
        bool is_headers = axis >= element->shape.ndim && gs_unit_defines(unit, name);
        if (!has_name(element, element->arg_count, name) && !is_headers)
            element->variables[count++] =
                (gs_variable){.name = name, .kind = GS_VARIABLE_INPUT, .type = {GS_I64, NULL}};
    }
    return count;
}

gs_status gs_element_parse(gs_element *element, const gs_code_options *options) {
    gs_arena *arena = &element->call->arena;
    const char *label = element->is_loop ? "body" : "expression";
    gs_code_options chosen;
    gs_unit *unit;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_code_check(label, element->code));
    GS_TRY(gs_args_check(element->args, element->arg_count));
    GS_TRY(gs_unit_create(arena, &chosen, &unit));
    if (element->result)
        gs_unit_spell(unit, (gs_type){GS_STRUCT, element->result});
    size_t count = element->arg_count;
    element->variables = gs_arena_alloc(arena, (count + 1 + GS_MAX_DIMS) * sizeof(gs_variable));
    element->arrays = gs_arena_alloc(arena, count * sizeof(gs_array));
    GS_TRY(gs_arena_status(arena));
    for (size_t k = 0; k < count; k++)
        GS_TRY(declare(element, k));
    GS_TRY(gs_shape_make(&(gs_shape){0}, element->shape.ndim, element->shape.extent, 1));
    element->translation = (gs_translation){.unit = unit,
                                            .label = label,
                                            .text = element->code,
                                            .variables = element->variables,
                                            .variable_count = declare_indices(element, unit),
                                            .wants_value = element->wants_value};
    GS_TRY(gs_translate(&element->translation));
    return is_spanned(element) ? gs_element_span(element) : GS_OK;
}

/* What only the compiler could tell is taken to be the arrays' common type. */
static gs_dtype result_type(const gs_element *element) {
    gs_dtype dtype = element->translation.type.dtype;
    for (size_t k = 0; !element->translation.type.dtype && k < element->arg_count; k++) {
        gs_dtype each = element->variables[k].type.dtype;
        if (!element->variables[k].weak && gs_dtype_is_number(each))
            dtype = dtype ? gs_dtype_promote(dtype, each) : each;
    }
    return dtype ? dtype : GS_F64;
}

gs_status gs_element_describe(gs_element *element, const gs_code_options *options, gs_dtype *dtype,
                              int *ndim, int64_t *shape) {
    GS_NEED(dtype);
    GS_NEED(ndim);
    GS_NEED(shape);
    element->wants_value = true;
    element->has_no_shape = true;
    GS_TRY(gs_element_parse(element, options));
    *dtype = result_type(element);
    *ndim = element->shape.ndim;
    memcpy(shape, element->shape.extent, (size_t)*ndim * sizeof *shape);
    return GS_OK;
}

gs_status gs_element_use(gs_element *element) {
    for (size_t k = 0; k < element->arg_count; k++)
        if (gs_variable_is_array(&element->variables[k]))
            GS_TRY(gs_call_use(element->call, &element->arrays[k], element->variables[k].name));
    return GS_OK;
}

gs_status gs_element_forbid_writes(gs_element *element, const char *what) {
    for (size_t k = 0; k < element->arg_count; k++) {
        element->variables[k].escapes = false;
        if (element->variables[k].written)
            return gs_fail(GS_ERROR_INVALID, "%s cannot write '%s'", what,
                           element->variables[k].name);
    }
    return GS_OK;
}

gs_status gs_element_append(gs_element *element, gs_arg arg) {
    GS_TRY(gs_args_check(element->args, element->arg_count));
    gs_arg *args = gs_arena_alloc(&element->call->arena, (element->arg_count + 1) * sizeof *args);
    if (!args)
        return gs_fail_memory();
    for (size_t k = 0; k < element->arg_count; k++)
        args[k] = element->args[k];
    args[element->arg_count++] = arg;
    element->args = args;
    return GS_OK;
}

gs_status gs_element_protect(gs_element *element, const gs_array *output, bool in_step) {
    for (size_t k = 0; k < element->arg_count; k++) {
        gs_variable *variable = &element->variables[k];
        gs_array *input = &element->arrays[k];
        if (!gs_variable_is_array(variable) || !variable->used || variable->written ||
            input == output || !gs_arrays_may_overlap(input, output))
            continue;
        variable->escapes = false;
        if (in_step && variable->kind == GS_VARIABLE_ELEMENT) {
            gs_array read = gs_array_broadcast(input, &element->shape);
            gs_array written = gs_array_broadcast(output, &element->shape);
            if (gs_arrays_coincide(&read, &written))
                continue;
        }
        GS_TRY(gs_call_detach(element->call, input));
    }
    return GS_OK;
}

/* The pieces of a job's text. */
typedef struct builder {
    gs_element *element;
    gs_job *job;
    gs_text types, members, parameters;
} builder;

static void add_operand(builder *b, gs_operand operand, gs_type type, const char *name) {
    int n = b->job->operand_count++;
    b->job->operands[n] = operand;
    gs_text_format(&b->types, "typedef %s gs_t%d;\n",
                   gs_unit_spell(b->element->translation.unit, type), n);
    gs_text_format(&b->parameters, ", %sgs_t%d *%s%s", operand.role & GS_WRITE ? "" : "const ", n,
                   name ? GS_USER_PREFIX : "gs_out", name ? name : "");
}

static void add_index(builder *b, const gs_variable *variable) {
    gs_operand operand = {NULL, GS_I64, 8, 8, GS_INDEX, {0}};
    if (variable->name[1]) {
        operand.strides[variable->name[1] - '0'] = 1;
    } else {
        for (int d = 0; d < b->job->ndim; d++)
            operand.strides[d] = gs_job_count(b->job, d + 1, b->job->ndim);
    }
    add_operand(b, operand, variable->type, variable->name);
}

static char *add_member(builder *b, const gs_variable *variable, const char *declarator, int size) {
    bool is_const = *declarator && !variable->written && !variable->escapes;
    gs_text_format(&b->members, "GS_ALIGNAS(%d) %s%s %s" GS_USER_PREFIX "%s;\n",
                   GS_SCALAR_ALIGNMENT, is_const ? "const " : "",
                   gs_unit_spell(b->element->translation.unit, variable->type), declarator,
                   variable->name);
    char *place = b->job->scalars + b->job->scalars_size;
    b->job->scalars_size += (int)gs_round_up(size, GS_SCALAR_ALIGNMENT);
    return place;
}

static gs_status add_scalar(builder *b, const gs_variable *variable, const gs_arg *arg) {
    gs_call *call = b->element->call;
    const gs_dtype_info *info = &gs_dtypes[variable->type.dtype];
    gs_slot slot = {.what = gs_format(&call->arena, "'%s'", variable->name),
                    .size = gs_type_size(variable->type),
                    .type = variable->type,
                    .least = variable->weak ? variable->least : info->least,
                    .most = variable->weak ? variable->most : info->most,
                    .bounded_by = variable->weak ? variable->bounded_by : variable->type.dtype};
    slot.place = add_member(b, variable, "", slot.size);
    b->job->scalar_dtype = variable->type.dtype;
    return gs_call_scalar(call, slot, arg);
}

/* What common/neighbour.h needs to know of `src`, which is packed. Where the job is the smaller,
 * its first point lies as far in as the code reaches back. */
static void add_point(builder *b, const gs_array *src) {
    static const char *const positions[] = {"gs_at0", "gs_at1", "gs_at2"};
    static const char *const extents[] = {"gs_extent0", "gs_extent1", "gs_extent2"};
    const gs_type type = {GS_I64, NULL};
    gs_array numbers = gs_array_packed(NULL, (gs_type){GS_U8, NULL}, &src->shape);
    gs_operand number = {NULL, GS_I64, 8, 8, GS_INDEX, {0}};
    memcpy(number.strides, numbers.strides, sizeof numbers.strides);
    for (int k = 0; k < 3; k++) {
        int d = src->shape.ndim - 3 + k;
        int64_t extent = d < 0 ? 1 : src->shape.extent[d];
        gs_operand position = {NULL, GS_I64, 8, 8, GS_INDEX, {0}};
        if (d >= 0) {
            int64_t first = b->job->shape[d] < extent ? -b->element->translation.reach.least[k] : 0;
            position.strides[d] = 1;
            position.data = (char *)first;
            number.data = (char *)((intptr_t)number.data + first * number.strides[d]);
        }
        add_operand(b, position, type, positions[k]);
        memcpy(add_member(b, &(gs_variable){extents[k], .type = type}, "", 8), &extent, 8);
    }
    add_operand(b, number, type, "gs_number");
}

/* For M[j, k]. The first extent is never needed. */
static void add_extents(builder *b, const gs_variable *variable, const gs_shape *shape) {
    for (int axis = 1; axis < shape->ndim; axis++) {
        const gs_variable extent = {
            .name = gs_format(&b->element->call->arena, GS_EXTENT_NAME, axis, variable->name),
            .type = {GS_I64, NULL}};
        memcpy(add_member(b, &extent, "", sizeof(int64_t)), &shape->extent[axis], sizeof(int64_t));
    }
}

static gs_status add_variable(builder *b, size_t k) {
    gs_element *element = b->element;
    const gs_variable *variable = &element->variables[k];
    if (variable->kind == GS_VARIABLE_SCALAR)
        return add_scalar(b, variable, &element->args[k]);
    if (!variable->used)
        return GS_OK;
    if (variable->kind == GS_VARIABLE_INPUT) {
        add_index(b, variable);
    } else if (variable->kind == GS_VARIABLE_ELEMENT) {
        gs_array view = gs_array_broadcast(&element->arrays[k], &element->shape);
        unsigned role = (variable->defined ? 0 : GS_READ) | (variable->written ? GS_WRITE : 0);
        add_operand(b, gs_operand_of(&view, role), variable->type, variable->name);
    } else {
        if (!gs_array_is_contiguous(&element->arrays[k]))
            GS_TRY(gs_call_detach(element->call, &element->arrays[k]));
        memcpy(add_member(b, variable, "*", sizeof(char *)), &element->arrays[k].data,
               sizeof(char *));
        b->job->has_effects |= variable->written || variable->escapes;
        if (variable->needs_extents)
            add_extents(b, variable, &element->arrays[k].shape);
        if (variable->kind == GS_VARIABLE_NEIGHBOURS)
            add_point(b, &element->arrays[k]);
    }
    return GS_OK;
}

static gs_status start_job(gs_element *element, gs_job *job) {
    enum { MAX_SCALAR_BYTES = 16384 };
    gs_arena *arena = &element->call->arena;
    int64_t bytes = (element->is_stencil ? 4 : 1) * GS_SCALAR_ALIGNMENT;
    size_t operands = element->is_stencil ? 5 : 1;
    for (int k = 0; k < element->translation.variable_count; k++) {
        const gs_variable *variable = &element->variables[k];
        int size = variable->kind == GS_VARIABLE_SCALAR ? gs_type_size(variable->type) : 1;
        bytes += (size_t)k < element->arg_count ? gs_round_up(size, GS_SCALAR_ALIGNMENT) : 0;
        bytes += variable->needs_extents ? (variable->ndim - 1) * GS_SCALAR_ALIGNMENT : 0;
        operands += variable->used;
    }
    if (bytes > MAX_SCALAR_BYTES)
        return gs_fail(GS_ERROR_INVALID, "the scalars are past the limit of 16 KiB in all");
    *job = (gs_job){.ndim = element->shape.ndim,
                    .operands = gs_arena_alloc(arena, operands * sizeof(gs_operand)),
                    .scalars = gs_arena_alloc(arena, (size_t)bytes),
                    .builtin = element->builtin,
                    .is_costly = element->translation.has_calls || element->translation.has_loops,
                    .source = &element->translation.unit->source};
    memcpy(job->shape, element->shape.extent, sizeof element->shape.extent);
    return gs_arena_status(arena);
}

gs_status gs_element_build(gs_element *element, gs_job *job, const gs_array *dst, gs_type value) {
    gs_arena *arena = &element->call->arena;
    builder b = {element, job, {arena}, {arena}, {arena}};
    const char *body;
    GS_TRY(gs_translation_body(&element->translation, "*gs_out =", value, &body));
    GS_TRY(start_job(element, job));
    if (dst)
        add_operand(&b, gs_operand_of(dst, GS_WRITE), value, NULL);
    for (int k = 0; k < element->translation.variable_count; k++)
        GS_TRY(add_variable(&b, (size_t)k));
    /* C has no empty struct, and the back ends' lists of operands are never empty either. */
    if (!job->scalars_size)
        add_member(&b, &(gs_variable){"", .type = {GS_U8, NULL}}, "", 1);
    if (!job->operand_count)
        add_operand(&b, (gs_operand){NULL, GS_I64, 8, 8, GS_INDEX, {0}}, (gs_type){GS_I64, NULL},
                    NULL);
    job->element = gs_format(arena,
                             "%stypedef struct {\n%s} gs_scalars;\n"
                             "GS_FN void gs_element(const gs_scalars *gs_s%s) {%s}\n",
                             gs_text_string(&b.types), gs_text_string(&b.members),
                             gs_text_string(&b.parameters), body);
    return gs_arena_status(arena);
}

gs_status gs_element_build_value(gs_element *element, gs_job *job, gs_dtype value) {
    const gs_array none = {.type = {value, NULL}, .shape = element->shape};
    GS_TRY(gs_element_build(element, job, &none, none.type));
    job->declarations = gs_unit_declarations(element->translation.unit);
    job->closing = gs_unit_closing(element->translation.unit);
    return GS_OK;
}

gs_status gs_element_write_back(gs_element *element) {
    for (size_t k = 0; k < element->arg_count; k++) {
        const gs_variable *variable = &element->variables[k];
        const gs_array *original = element->args[k].pointer;
        if (variable->kind == GS_VARIABLE_POINTER && element->arrays[k].data != original->data &&
            (variable->written || (variable->escapes && !gs_array_repeats(original))))
            GS_TRY(gs_call_copy(element->call, original, &element->arrays[k]));
    }
    return GS_OK;
}
