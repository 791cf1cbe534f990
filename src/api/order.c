#include "api/order.h"

#include "api/element.h"

static gs_order_rule rule_of(gs_dtype dtype) {
    static const uint64_t infinities[GS_STRUCT] = {[GS_F16] = 0x7c00,
                                                   [GS_BF16] = 0x7f80,
                                                   [GS_F32] = 0x7f800000,
                                                   [GS_F64] = 0x7ff0000000000000};
    gs_dtype part = gs_dtype_part(dtype);
    bool is_signed = infinities[part] || gs_dtypes[part].least < 0;
    return (gs_order_rule){(uint64_t)is_signed << (8 * gs_dtypes[part].size - 1), infinities[part]};
}

/* The two sides come last, as 0-d arrays that nothing reads. */
static gs_status compile(gs_element *element, gs_type type, const gs_code_options *code,
                         const gs_array *const outputs[2], gs_job *job) {
    const gs_array side = {.type = type};
    GS_TRY(gs_element_append(element, gs_arg_array("a", &side)));
    GS_TRY(gs_element_append(element, gs_arg_array("b", &side)));
    GS_TRY(gs_element_parse(element, code));
    GS_TRY(gs_element_use(element));
    GS_TRY(gs_element_forbid_writes(element, "a comparison"));
    for (int k = 0; k < element->translation.variable_count; k++) {
        gs_variable *variable = &element->variables[k];
        bool is_side = (size_t)k + 2 - element->arg_count < 2;
        bool is_operand = variable->kind <= GS_VARIABLE_INPUT;
        if (is_side ? !is_operand : is_operand && variable->used)
            return gs_fail(GS_ERROR_INVALID,
                           "a comparison has a and b, scalars, and arrays that it subscripts; it "
                           "cannot use '%s' like this",
                           variable->name);
        variable->used |= is_side;
    }
    for (int k = 0; k < 2; k++)
        if (outputs[k])
            GS_TRY(gs_element_protect(element, outputs[k], false));
    element->shape.ndim = 0;
    return gs_element_build_value(element, job, GS_BOOL);
}

gs_status gs_order_read(gs_call *call, gs_order *order, gs_type type, bool descending,
                        const gs_comparison *comparison, const gs_array *const outputs[2]) {
    *order = (gs_order){type.dtype, gs_type_size(type), gs_type_alignment(type)};
    if (comparison) {
        gs_comparison chosen;
        gs_job *job = gs_arena_alloc(&call->arena, sizeof *job);
        if (!job)
            return gs_fail_memory();
        GS_TRY(GS_READ_OPTIONS(chosen, comparison));
        gs_element element = {call, chosen.before, chosen.args, chosen.arg_count,
                              .wants_value = true};
        GS_TRY(compile(&element, type, chosen.code, outputs, job));
        order->comparison = job;
    } else if (type.record) {
        return gs_fail(GS_ERROR_TYPE, "struct %s has no order; give a comparison, or use a field",
                       gs_type_name(type));
    } else {
        order->rule = rule_of(type.dtype);
    }
    order->rule.flip = descending ? UINT64_MAX : 0;
    return GS_OK;
}
