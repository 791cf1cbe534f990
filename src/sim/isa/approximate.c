/* The approximate instructions. Their results are closer to the true value than the hardware's. */
#include "sim/isa/real.h"

static uint64_t function_of(const sim_instruction *i, const uint64_t *x, ptx_type type) {
    double a = sim_input(i, x[0], type);
    double result;
    switch (i->opcode[0]) {
    case 'r': result = 1 / sqrt(a); break;
    case 's': result = sin(sim_value(sim_flush(x[0], type), type)); break;
    case 'c': result = cos(a); break;
    case 'l': result = sim_log2((float)a); break;
    case 'e': result = sim_exp2((float)a); break;
    default: result = tanh(a);
    }
    return type == PTX_F64 && isnan(a) ? x[0] | SIM_QUIET_BIT : sim_output(i, result, type);
}

static uint64_t function(const sim_instruction *i, const uint64_t *x) {
    return sim_each_half(i, x, function_of);
}

/* A product with the reciprocal, which is zero for a divisor above 2^126. */
static uint64_t divide(const sim_instruction *i, const uint64_t *x) {
    double a = sim_input(i, x[0], PTX_F32);
    double b = sim_input(i, x[1], PTX_F32);
    return sim_output(i, fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b, PTX_F32);
}

/* Seeds for Newton's method, which read and write only the upper word of an f64. */
static uint64_t seed(const sim_instruction *i, const uint64_t *x) {
    const uint64_t upper = (uint64_t)UINT32_MAX << 32;
    double a = sim_double(sim_flush(x[0] & upper, PTX_F64));
    double result = 1 / (i->opcode[1] == 's' ? sqrt(a) : a);
    return isnan(result) ? INT64_MAX & upper : sim_flush(sim_double_bits(result), PTX_F64) & upper;
}

const sim_form sim_approximate_forms[] = {
    {"rsqrt sin cos lg2", "f32", "(approx) [ftz]", "T=T", function},
    {"ex2", "f32 " SIM_HALVES, "(approx) [ftz]", "T=T", function},
    {"tanh", "f32 " SIM_HALVES, "(approx)", "T=T", function},
    {"rsqrt", "f64", "(approx)", "T=T", function},
    {"rcp rsqrt", "f64", "(approx) (ftz)", "T=T", seed},
    {"div", "f32", "(approx) [ftz]", "T=TT", divide},
    {0}};
