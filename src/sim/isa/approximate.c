/* The approximate instructions. Their results are closer to the true values than the hardware's
 * are. The commonest definitions are in approximate.h. */
#include "sim/isa/approximate.h"

/* The hardware flushes a subnormal angle even without .ftz. */
static uint64_t sine(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, sin(sim_value(sim_flush(x[0], i->type), i->type)), i->type);
}

static uint64_t cosine(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, cos(sim_source_value(i, x[0], i->type)), i->type);
}

static uint64_t hyperbolic_tangent(const sim_instruction *i, const uint64_t *x) {
    return sim_result_bits(i, tanh(sim_source_value(i, x[0], i->type)), i->type);
}

/* rcp and rsqrt with .approx.ftz.f64 give a first guess for Newton's method. They read and write
 * only the upper word of the f64. */
static uint64_t first_guess(const sim_instruction *i, const uint64_t *x) {
    const uint64_t upper_word = (uint64_t)UINT32_MAX << 32;
    const double a = sim_double(sim_flush(x[0] & upper_word, PTX_F64));
    const double result = 1 / (i->op == OP_RSQRT ? sqrt(a) : a);
    if (isnan(result))
        return sim_nan(PTX_F64) & upper_word;
    return sim_flush(sim_double_bits(result), PTX_F64) & upper_word;
}

#define APPROX "(approx) [ftz]"

const sim_form sim_approximate_forms[] = {
    SIM_FORM(OP_RSQRT, "rsqrt", "f32", APPROX, "T = T", .element = sim_inverse_root),
    SIM_FORM(OP_OTHER, "sin", "f32", APPROX, "T = T", .element = sine),
    SIM_FORM(OP_OTHER, "cos", "f32", APPROX, "T = T", .element = cosine),
    SIM_FORM(OP_LG2, "lg2", "f32", APPROX, "T = T", .element = sim_logarithm),
    SIM_FORM(OP_EX2, "ex2", "f32 " SIM_HALVES, APPROX, "T = T", .element = sim_power_of_two),
    SIM_FORM(OP_OTHER, "tanh", "f32 " SIM_HALVES, "(approx)", "T = T",
             .element = hyperbolic_tangent),
    SIM_FORM(OP_RSQRT, "rsqrt", "f64", "(approx)", "T = T", .element = sim_inverse_root),
    SIM_FORM(OP_RCP, "rcp", "f64", "(approx) (ftz)", "T = T", .lane = first_guess),
    SIM_FORM(OP_RSQRT, "rsqrt", "f64", "(approx) (ftz)", "T = T", .lane = first_guess),
    SIM_FORM(OP_DIV, "div", "f32", APPROX, "T = T T", .element = sim_divide_roughly),
    {0}};
