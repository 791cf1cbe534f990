/* Means, variances and standard deviations. Each is one reduction, which core/statistic.h
 * describes. This file checks the arguments, chooses the types and writes the operator's text. */
#include "api/element.h"
#include "api/fold.h"
#include "api/stage.h"
#include "core/statistic.h"

#include <gridstride/moments.h>

enum { MAX_RESULTS = 2 };

typedef struct destination {
    const gs_array *given;
    const char *name;
    gs_array written; /* `given`, or scratch memory if that overlaps the source */
    gs_array aligned; /* `written`, with the source's shape */
    gs_turned_results turned;
} destination;

typedef struct request {
    gs_call *call;
    gs_statistic_kind kind;
    const gs_array *src;
    destination results[MAX_RESULTS];
    int result_count;
} request;

gs_dtype gs_mean_result(gs_dtype dtype) {
    if (!gs_dtype_is_number(dtype))
        return 0;
    return gs_kind_of(dtype) <= GS_KIND_INTEGER ? GS_F64 : dtype;
}

gs_dtype gs_var_result(gs_dtype dtype) {
    return gs_dtype_part(gs_mean_result(dtype));
}

static gs_status check_numbers(const gs_array *array, const char *name) {
    if (array->type.record)
        return gs_fail(GS_ERROR_TYPE, "%s holds struct %s, not numbers; pass a view of one field",
                       name, gs_type_name(array->type));
    return GS_OK;
}

static gs_status prepare_destination(const request *r, destination *dst, unsigned folded) {
    GS_TRY(gs_call_write(r->call, dst->given, dst->name));
    GS_TRY(check_numbers(dst->given, dst->name));
    dst->written = *dst->given;
    if (gs_arrays_may_overlap(dst->given, r->src))
        GS_TRY(gs_call_temporary(r->call, dst->given->type, &dst->given->shape, &dst->written));
    GS_TRY(gs_fold_align(&dst->aligned, &dst->written, dst->name, &r->src->shape, folded, false));
    return gs_fold_turn(r->call, &dst->aligned, r->src, folded, &dst->turned);
}

/* The type that values are converted to. As in a sum, a destination in double precision raises
 * it. */
static gs_dtype working_type(const request *r) {
    gs_dtype dtype = gs_dtypes[gs_mean_result(r->src->type.dtype)].computed;
    for (int k = 0; k < r->result_count; k++)
        if (gs_dtype_part(r->results[k].given->type.dtype) == GS_F64)
            dtype = gs_dtype_promote(dtype, GS_F64);
    return dtype;
}

/* Defines the function `name`, which converts `code`, of type `from`, for a destination. */
static void add_finish(gs_text *out, gs_unit *unit, const char *name, const char *code,
                       gs_dtype from, const destination *dst) {
    gs_text_format(out, "GS_FN %s %s(gs_op_acc acc, GS_PART divisor) { return %s; }\n",
                   gs_unit_spell(unit, dst->given->type), name,
                   gs_convert_code(unit, code, from, dst->given->type.dtype));
}

/* Returns the job's closing text: the operator, and the functions that finish it. */
static const char *operator_text(const request *r, gs_unit *unit, gs_dtype value) {
    const gs_dtype part = gs_dtype_part(value);
    const char *variance = "gs_op_variance(acc, divisor)";
    gs_text out = {.arena = unit->arena};
    gs_text_format(&out,
                   "#define GS_VALUE gs_%s\n#define GS_PART gs_%s\n#define GS_PARTS %d\n"
                   "#define GS_NAME(name) gs_op_##name\n",
                   gs_dtypes[value].name, gs_dtypes[part].name, value == part ? 1 : 2);
    if (r->kind == GS_STATISTIC_MEAN) {
        gs_text_format(&out, "#define GS_OP %d\n#include \"gs_operator.h\"\n", GS_OP_SUM);
        const char *mean = value == part
                               ? "(acc / divisor)"
                               : "GS_OF(GS_VALUE, make)(acc.re / divisor, acc.im / divisor)";
        add_finish(&out, unit, "gs_op_first", mean, value, &r->results[0]);
        return gs_text_string(&out);
    }
    gs_text_add(&out, "#include \"gs_moments.h\"\n");
    if (r->kind == GS_STATISTIC_BOTH) {
        add_finish(&out, unit, "gs_op_first", "gs_op_mean(acc)", value, &r->results[0]);
        add_finish(&out, unit, "gs_op_second", variance, part, &r->results[1]);
    } else {
        const char *root = r->kind == GS_STATISTIC_DEVIATION ? "sqrt" : "";
        add_finish(&out, unit, "gs_op_first", gs_format(unit->arena, "%s(%s)", root, variance),
                   part, &r->results[0]);
    }
    return gs_text_string(&out);
}

static gs_status build_fold(const request *r, gs_fold *fold) {
    const gs_dtype value = working_type(r);
    const gs_dtype_info *part = &gs_dtypes[gs_dtype_part(value)];
    const int size = gs_dtypes[value].size;
    *fold = (gs_fold){.op = GS_OP_STATISTIC,
                      .commutative = true,
                      .value_dtype = value,
                      .value_size = size,
                      .acc_size = r->kind == GS_STATISTIC_MEAN ? size : 2 * (size + part->size),
                      .acc_alignment = part->alignment,
                      .operator_text = ""};
    gs_element element = {.call = r->call,
                          .code = "src",
                          .args = GS_ARGS(gs_arg_array("src", r->src)),
                          .builtin = GS_BUILTIN_COPY,
                          .wants_value = true};
    GS_TRY(gs_element_parse(&element, NULL));
    gs_job *job = &fold->job;
    GS_TRY(gs_element_build(&element, job, &r->results[0].aligned, (gs_type){.dtype = value}));
    job->closing = operator_text(r, element.translation.unit, value);
    job->declarations = gs_unit_declarations(element.translation.unit);
    if (r->result_count == MAX_RESULTS) {
        gs_operand *operands = gs_arena_alloc(&r->call->arena, 3 * sizeof *operands);
        if (!operands)
            return gs_fail_memory();
        operands[0] = job->operands[0];
        operands[1] = job->operands[1];
        operands[2] = gs_operand_of(&r->results[1].aligned, GS_WRITE);
        job->operands = operands;
        job->operand_count = 3;
    }
    return gs_arena_status(&r->call->arena);
}

static gs_status add_reduction(const request *r, unsigned folded, double divisor) {
    gs_statistic *statistic = gs_arena_alloc(&r->call->arena, sizeof *statistic);
    if (!statistic)
        return gs_fail_memory();
    statistic->kind = r->kind;
    statistic->divisor = divisor;
    GS_TRY(build_fold(r, &statistic->fold));
    gs_fold_simplify(&statistic->fold, folded);
    return gs_backend_of(r->call)->reduce(r->call, &statistic->fold);
}

/* The statistics of no elements. NumPy divides a sum of 0 by the count, or by count - ddof. */
static gs_status fill_empty(const request *r, double divisor) {
    const bool is_complex = gs_kind_of(r->src->type.dtype) == GS_KIND_COMPLEX;
    for (int k = 0; k < r->result_count; k++) {
        gs_arg value = gs_arg_real(NULL, divisor > 0 ? 0 : NAN);
        if (k == 0 && (r->kind == GS_STATISTIC_MEAN || r->kind == GS_STATISTIC_BOTH))
            value = is_complex ? gs_arg_complex(NULL, NAN, NAN) : gs_arg_real(NULL, NAN);
        GS_TRY(gs_call_fill(r->call, r->results[k].given, value));
    }
    return GS_OK;
}

static gs_status add_statistic(request *r, const gs_moments_options *options) {
    gs_moments_options chosen;
    unsigned folded;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_call_use(r->call, r->src, "src"));
    GS_TRY(check_numbers(r->src, "src"));
    if (r->kind == GS_STATISTIC_MEAN && chosen.ddof != 0)
        return gs_fail(GS_ERROR_INVALID, "ddof is %g, but a mean has none", chosen.ddof);
    if (!isfinite(chosen.ddof))
        return gs_fail(GS_ERROR_INVALID, "ddof is %g; it must be finite", chosen.ddof);
    GS_TRY(gs_axes_read(chosen.axes, &r->src->shape, &folded));
    for (int k = 0; k < r->result_count; k++)
        GS_TRY(prepare_destination(r, &r->results[k], folded));
    const destination *results = r->results;
    GS_TRY(gs_outputs_check(results[0].given, results[0].name, results[1].given, results[1].name));
    if (gs_array_count(results[0].given) == 0)
        return GS_OK;

    const int64_t length = gs_fold_length(&r->src->shape, folded);
    const double divisor = fmax((double)length - chosen.ddof, 0);
    if (length == 0)
        return fill_empty(r, divisor);
    GS_TRY(add_reduction(r, folded, divisor));
    for (int k = 0; k < r->result_count; k++) {
        GS_TRY(gs_fold_turn_back(r->call, &results[k].turned));
        if (results[k].written.data != results[k].given->data)
            GS_TRY(gs_call_copy(r->call, results[k].given, &results[k].written));
    }
    return GS_OK;
}

static gs_status one_statistic(gs_stream *stream, gs_statistic_kind kind, const gs_array *dst,
                               const gs_array *src, const gs_moments_options *options) {
    gs_call call = {.stream = stream};
    request r = {.call = &call,
                 .kind = kind,
                 .src = src,
                 .results = {{.given = dst, .name = "dst"}},
                 .result_count = 1};
    return gs_call_finish(&call, add_statistic(&r, options));
}

gs_status gs_mean(gs_stream *stream, gs_array *dst, const gs_array *src,
                  const gs_moments_options *options) {
    return GS_PUBLIC(one_statistic(stream, GS_STATISTIC_MEAN, dst, src, options));
}

gs_status gs_var(gs_stream *stream, gs_array *dst, const gs_array *src,
                 const gs_moments_options *options) {
    return GS_PUBLIC(one_statistic(stream, GS_STATISTIC_VARIANCE, dst, src, options));
}

gs_status gs_std(gs_stream *stream, gs_array *dst, const gs_array *src,
                 const gs_moments_options *options) {
    return GS_PUBLIC(one_statistic(stream, GS_STATISTIC_DEVIATION, dst, src, options));
}

gs_status gs_mean_var(gs_stream *stream, gs_array *dst_mean, gs_array *dst_var, const gs_array *src,
                      const gs_moments_options *options) {
    gs_call call = {.stream = stream};
    request r = {
        .call = &call,
        .kind = GS_STATISTIC_BOTH,
        .src = src,
        .results = {{.given = dst_mean, .name = "dst_mean"}, {.given = dst_var, .name = "dst_var"}},
        .result_count = MAX_RESULTS};
    return GS_PUBLIC(gs_call_finish(&call, add_statistic(&r, options)));
}
