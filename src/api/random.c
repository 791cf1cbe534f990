/* Random fills. This file checks a distribution's parameters and describes the sequence to draw
 * from. The generator itself is in common/random.h, which all devices share. */
#include "api/plan_draws.h"
#include "dialect/translate.h"

#include <float.h>
#include <inttypes.h>

typedef struct float_format {
    int digits;         /* bits of the significand */
    int least_exponent; /* of a normal number */
    double most;        /* the largest finite value */
} float_format;

static float_format format_of(gs_dtype part) {
    switch (part) {
    case GS_F16: return (float_format){.digits = 11, .least_exponent = -14, .most = 65504};
    case GS_BF16: return (float_format){.digits = 8, .least_exponent = -126, .most = 0x1.fep127};
    case GS_F32: return (float_format){.digits = 24, .least_exponent = -126, .most = FLT_MAX};
    default: return (float_format){.digits = 53, .least_exponent = -1022, .most = DBL_MAX};
    }
}

/* The greatest value of the format that is at most x. */
static double round_down(float_format format, double x) {
    int exponent = x != 0 && ilogb(x) > format.least_exponent ? ilogb(x) : format.least_exponent;
    double quantum = ldexp(1, exponent - format.digits + 1);
    return floor(x / quantum) * quantum;
}

/* Writes the job's gs_element, which converts the k-th element of a block of draws to `type`. */
static const char *draw_text(const gs_random *random, gs_unit *unit, gs_type type) {
    gs_dtype drawn = gs_random_type(random);
    gs_dtype part = gs_dtype_part(drawn);
    const char *name = gs_dtypes[part].name;
    const char *code = gs_format(unit->arena, "draws->%s[k]", name);
    if (drawn != part)
        code = gs_format(unit->arena, "gs_%s_make(draws->%s[2 * k], draws->%s[2 * k + 1])",
                         gs_dtypes[drawn].name, name, name);
    return gs_format(unit->arena,
                     "#include \"gs_random.h\"\ntypedef %s gs_t0;\n"
                     "GS_FN gs_t0 gs_element(const gs_draws *draws, int k) { return %s; }\n",
                     gs_unit_spell(unit, type), gs_convert_code(unit, code, drawn, type.dtype));
}

static gs_status add_random(gs_call *call, const gs_array *dst, gs_draw draw, gs_sequence sequence,
                            const gs_random_options *options) {
    gs_random_options chosen;
    gs_unit *unit;
    GS_TRY(GS_READ_OPTIONS(chosen, options));
    GS_TRY(gs_call_use(call, dst, "dst"));
    if (chosen.offset > GS_MAX_RANDOM_OFFSET)
        return gs_fail(GS_ERROR_INVALID, "the offset is past the limit of 2^62");
    if (gs_array_repeats(dst))
        return gs_fail(GS_ERROR_INVALID, "dst overlaps itself, so it cannot be written");
    gs_random *random = gs_arena_alloc(&call->arena, sizeof *random);
    gs_operand *operand = gs_arena_alloc(&call->arena, sizeof *operand);
    GS_TRY(gs_arena_status(&call->arena));
    GS_TRY(gs_unit_create(&call->arena, &(gs_code_options){0}, &unit));
    sequence.offset = chosen.offset;
    *operand = gs_operand_of(dst, GS_WRITE);
    *random = (gs_random){.job = {.ndim = dst->shape.ndim,
                                  .operand_count = 1,
                                  .operands = operand,
                                  .source = &unit->source},
                          .draw = draw,
                          .sequence = sequence};
    GS_TRY(gs_call_draws(call, &random->sequence, gs_array_count(dst)));
    if (gs_array_count(dst) == 0)
        return GS_OK;
    memcpy(random->job.shape, dst->shape.extent, sizeof dst->shape.extent);
    random->job.element = draw_text(random, unit, dst->type);
    random->job.declarations = gs_unit_declarations(unit);
    random->job.closing = "";
    gs_job_simplify(&random->job, false);
    return call->stream->device->backend->random(call, random);
}

static gs_status draw(gs_stream *stream, const gs_array *dst, gs_draw kind, gs_sequence sequence,
                      const gs_random_options *options) {
    gs_call call = {.stream = stream};
    return gs_call_finish(&call, add_random(&call, dst, kind, sequence, options));
}

/* Gives the real type of `dst`, or of its parts if it is complex. Fails for any other type. */
static gs_status floating_part(const gs_array *dst, gs_dtype *part) {
    GS_NEED(dst);
    *part = gs_dtype_part(dst->type.dtype);
    if (gs_kind_of(*part) != GS_KIND_REAL)
        return gs_fail(GS_ERROR_TYPE, "dst is %s, not a floating type; see gs_random_integers",
                       gs_type_name(dst->type));
    return GS_OK;
}

static gs_status uniform(gs_stream *stream, gs_array *dst, uint64_t seed, double low, double high,
                         const gs_random_options *options) {
    gs_dtype part;
    GS_TRY(floating_part(dst, &part));
    float_format format = format_of(part);
    if (!(low >= -format.most && high <= format.most && low < high &&
          high - low <= format_of(gs_dtypes[part].computed).most))
        return gs_fail(GS_ERROR_INVALID, "[%g, %g) is not a finite range of %s", low, high,
                       gs_dtypes[part].name);
    gs_sequence sequence = {.seed = seed, .shift = low, .scale = high - low};
    /* Rounding must not take a draw out of [low, high), so draws are clamped to the first and last
     * values of the type in that range. Subtracting from 0 avoids a -0.0. */
    sequence.least = 0 - round_down(format, -low);
    sequence.most = round_down(format, nextafter(high, -INFINITY));
    if (sequence.least > sequence.most)
        return gs_fail(GS_ERROR_INVALID, "no %s lies in [%.17g, %.17g)", gs_dtypes[part].name, low,
                       high);
    return draw(stream, dst, part == GS_F64 ? GS_DRAW_UNIFORM64 : GS_DRAW_UNIFORM32, sequence,
                options);
}

gs_status gs_random_uniform(gs_stream *stream, gs_array *dst, uint64_t seed, double low,
                            double high, const gs_random_options *options) {
    return GS_PUBLIC(uniform(stream, dst, seed, low, high, options));
}

static gs_status normal(gs_stream *stream, gs_array *dst, uint64_t seed, double mean,
                        double deviation, const gs_random_options *options) {
    gs_dtype part;
    GS_TRY(floating_part(dst, &part));
    if (!isfinite(mean) || !isfinite(deviation) || deviation < 0)
        return gs_fail(
            GS_ERROR_INVALID,
            "the mean is %g and the deviation is %g; both must be finite, and the deviation "
            "cannot be negative",
            mean, deviation);
    return draw(stream, dst, part == GS_F64 ? GS_DRAW_NORMAL64 : GS_DRAW_NORMAL32,
                (gs_sequence){.seed = seed, .shift = mean, .scale = deviation}, options);
}

gs_status gs_random_normal(gs_stream *stream, gs_array *dst, uint64_t seed, double mean,
                           double deviation, const gs_random_options *options) {
    return GS_PUBLIC(normal(stream, dst, seed, mean, deviation, options));
}

static gs_status integers(gs_stream *stream, gs_array *dst, uint64_t seed, int64_t low,
                          int64_t high, const gs_random_options *options) {
    GS_NEED(dst);
    const gs_dtype_info *info = &gs_dtypes[dst->type.dtype];
    if (info->kind > GS_KIND_INTEGER)
        return gs_fail(GS_ERROR_TYPE, "dst is %s, not an integer type; see gs_random_uniform",
                       gs_type_name(dst->type));
    bool is_range = low <= high && low >= info->least && high <= (int64_t)info->most;
    if (dst->type.dtype == GS_U64)
        is_range = (uint64_t)low <= (uint64_t)high;
    if (!is_range)
        return gs_fail(GS_ERROR_INVALID, "[%" PRId64 ", %" PRId64 "] is not a range of %s", low,
                       high, info->name);
    uint64_t width = (uint64_t)high - (uint64_t)low;
    return draw(stream, dst, width <= UINT32_MAX ? GS_DRAW_SMALL : GS_DRAW_LARGE,
                (gs_sequence){.seed = seed, .low = (uint64_t)low, .range = width + 1}, options);
}

gs_status gs_random_integers(gs_stream *stream, gs_array *dst, uint64_t seed, int64_t low,
                             int64_t high, const gs_random_options *options) {
    return GS_PUBLIC(integers(stream, dst, seed, low, high, options));
}
