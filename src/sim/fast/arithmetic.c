/* Handlers that do a whole warp at once, for the commonest forms. Each agrees with its form's
 * function for one lane, which runs whatever is not listed here. */
#include "sim/fast/rows.h"
#include "sim/isa/real.h"

typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

SIM_INLINE u32 truncated(f32 x) {
    u32 inside = (u32)(s32)(x > -0x1p31F && x < 0x1p31F ? x : 0);
    return x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? (u32)INT32_MIN : inside;
}

SIM_INLINE f32 signed_as(const sim_instruction *i, sim_modifier negation, f32 x) {
    return sim_float(sim_float_bits(x) ^ (u32)sim_has(i, negation) << 31);
}

SIM_INLINE f64 signed_wide_as(const sim_instruction *i, sim_modifier negation, f64 x) {
    return sim_double(sim_double_bits(x) ^ (u64)sim_has(i, negation) << 63);
}

SIM_INLINE void finish_u32(sim_warp *w, const sim_instruction *i, u32 mask, const u32 *values) {
    sim_write_32(sim_row(w, i->results[0]), values, mask);
}

SIM_INLINE void finish_u64(sim_warp *w, const sim_instruction *i, u32 mask, const u64 *values) {
    sim_write_64(sim_row(w, i->results[0]), values, mask);
}

SIM_INLINE u32 is_tiny(u32 bits) {
    return (bits & INT32_MAX) - 1 < sim_float_bits(0x1p-126F);
}

/* .ftz makes a difference only at the least normal number and below, which is left to the exact
 * handler. Every source of these forms is an f32. */
SIM_INLINE void finish_f32(sim_warp *w, const sim_instruction *i, u32 mask, const f32 *values) {
    u32 bits[SIM_LANES];
    u32 tiny = 0;
    SIM_ALL(lane)
        bits[lane] = values[lane] != values[lane] ? INT32_MAX : sim_float_bits(values[lane]);
    for (int k = 0; sim_has(i, MOD_ftz) && k <= i->source_count; k++) {
        const u32 *row = k ? sim_row(w, i->sources[k - 1]) : bits;
        SIM_ALL(lane)
            tiny |= (0 - is_tiny(row[lane])) & sim_lane_bits[lane];
    }
    if (tiny & mask)
        sim_each_lane(w, i, mask);
    else
        finish_u32(w, i, mask, bits);
}

SIM_INLINE f32 extreme(f32 a, f32 b, bool takes_least) {
    u32 x = sim_float_bits(a);
    u32 y = sim_float_bits(b);
    u32 tie = takes_least ? x | y : x & y;
    return a == b ? sim_float(tie) : b != b || (takes_least ? a < b : a > b) ? a : b;
}

/* Rounds down, given that a product of f32 is exact as an f64, and the error of the sum. */
SIM_INLINE f32 fuse_down(f32 a, f32 b, f32 c) {
    f64 product = (f64)a * b;
    f64 sum = -(-product - c);
    f64 part = sum - product;
    f64 error = (product - (sum - part)) + (c - part);
    f32 nearest = (f32)sum;
    u32 bits = sim_float_bits(nearest);
    bool is_above = nearest > sum || (nearest == sum && error < 0);
    return sim_float(is_above ? (bits >> 31 ? bits + 1 : bits - 1) : bits);
}

SIM_INLINE u32 permuted(u32 a, u32 b, u32 selector) {
    u32 result = 0;
    for (int k = 0; k < 4; k++, selector >>= 4) {
        u32 byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xFF;
        result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * k;
    }
    return result;
}

/* Which NaN comes out is left to the exact handler. */
SIM_INLINE void finish_f64(sim_warp *w, const sim_instruction *i, u32 mask, const f64 *values) {
    u64 bits[SIM_LANES];
    u64 nans = 0;
    SIM_ALL(lane) {
        bits[lane] = sim_double_bits(values[lane]);
        nans |= values[lane] != values[lane] ? (u64)sim_lane_bits[lane] : 0;
    }
    if (nans & mask)
        sim_each_lane(w, i, mask);
    else
        finish_u64(w, i, mask, bits);
}

/* X(name, opcodes, the type of the result, of a and b, and of c, the result). With 16-bit types,
 * only what the bits above cannot disturb. */
// clang-format off
#define WORD(op) op ".s32 " op ".u32 " op ".s16 " op ".u16 "
#define LONG(op) op ".s64 " op ".u64 "
#define BITS(op) op ".b32 " op ".b16 "
#define SINGLE(op) op ".f32 " op ".ftz.f32 "
#define ROUNDED(op) SINGLE(op) SINGLE(op ".rn")
#define DOUBLE(op) op ".f64 " op ".rn.f64 "
#define WINDOW(space) "cvta." space ".u64 cvta.to." space ".u64 "
#define OPERATIONS(X) \
    X(move, WORD("mov") BITS("mov") "mov.f32 cvt.u16.u32 cvt.u32.u32 ", u32, u32, u32, a)          \
    X(move_64, LONG("mov") "mov.b64 mov.f64 ", u64, u64, u64, a)                                   \
    X(add, WORD("add"), u32, u32, u32, a + b)                                                      \
    X(add_64, LONG("add") WINDOW("global") WINDOW("local") WINDOW("shared"), u64, u64, u64, a + b) \
    X(subtract, WORD("sub"), u32, u32, u32, a - b)                                                 \
    X(subtract_64, LONG("sub"), u64, u64, u64, a - b)                                              \
    X(negate, WORD("neg"), u32, u32, u32, 0 - a)                                                   \
    X(magnitude, "abs.s32 ", u32, u32, u32, a >> 31 ? 0 - a : a)                                   \
    X(multiply, WORD("mul.lo"), u32, u32, u32, a * b)                                              \
    X(multiply_64, LONG("mul.lo"), u64, u64, u64, a * b)                                           \
    X(multiply_add, WORD("mad.lo"), u32, u32, u32, a * b + c)                                      \
    X(multiply_add_64, LONG("mad.lo"), u64, u64, u64, a * b + c)                                   \
    X(multiply_24, "mul24.lo.u32 ", u32, u32, u32, (a & 0xFFFFFF) * (b & 0xFFFFFF))                \
    X(high, "mul.hi.u32 ", u32, u32, u32, (u32)((u64)a * b >> 32))                                 \
    X(high_signed, "mul.hi.s32 ", u32, s32, u32, (u32)((s64)a * b >> 32))                          \
    X(wide, "mul.wide.u32 ", u64, u32, u32, (u64)a * b)                                            \
    X(wide_signed, "mul.wide.s32 ", u64, s32, u32, (u64)((s64)a * b))                              \
    X(wide_16, "mul.wide.u16 ", u32, u32, u32, (a & 0xFFFF) * (b & 0xFFFF))                        \
    X(wide_add, "mad.wide.u32 ", u64, u32, u64, (u64)a * b + c)                                    \
    X(wide_add_signed, "mad.wide.s32 ", u64, s32, u64, (u64)((s64)a * b) + c)                      \
    X(divide, "div.u32 ", u32, u32, u32, b ? a / b : UINT32_MAX)                                   \
    X(modulo, "rem.u32 ", u32, u32, u32, b ? a % b : UINT32_MAX)                                   \
    X(divide_signed, "div.s32 ", u32, s32, u32, (u32)(b ? (s64)a / b : -1))                        \
    X(modulo_signed, "rem.s32 ", u32, s32, u32, (u32)(b ? (s64)a % b : -1))                        \
    X(least, "min.u32 ", u32, u32, u32, a < b ? a : b)                                             \
    X(most, "max.u32 ", u32, u32, u32, a > b ? a : b)                                              \
    X(least_signed, "min.s32 ", u32, s32, u32, (u32)(a < b ? a : b))                               \
    X(most_signed, "max.s32 ", u32, s32, u32, (u32)(a > b ? a : b))                                \
    X(both, BITS("and"), u32, u32, u32, a & b)                                                     \
    X(both_64, "and.b64 ", u64, u64, u64, a & b)                                                   \
    X(either, BITS("or"), u32, u32, u32, a | b)                                                    \
    X(either_64, "or.b64 ", u64, u64, u64, a | b)                                                  \
    X(differ, BITS("xor"), u32, u32, u32, a ^ b)                                                   \
    X(differ_64, "xor.b64 ", u64, u64, u64, a ^ b)                                                 \
    X(invert, BITS("not"), u32, u32, u32, ~a)                                                      \
    X(count_ones, "popc.b32 ", u32, u32, u32, (u32)__builtin_popcount(a))                          \
    X(leading_zeros, "clz.b32 ", u32, u32, u32, a ? (u32)__builtin_clz(a) : 32)                    \
    X(permute, "prmt.b32 ", u32, u32, u32, permuted(a, b, c))                                      \
    X(left, BITS("shl"), u32, u32, u32, a << (b & 31) & (0 - (u32)(b < 32)))                       \
    X(right, "shr.u32 shr.b32 ", u32, u32, u32, a >> (b & 31) & (0 - (u32)(b < 32)))               \
    X(right_signed, "shr.s32 ", u32, u32, u32, (u32)((s32)a >> (b < 31 ? b : 31)))                 \
    X(left_64, "shl.b64 ", u64, u64, u32, a << (u64)(c & 63) & (0 - (u64)(c < 64)))                \
    X(right_64, "shr.u64 shr.b64 ", u64, u64, u32, a >> (u64)(c & 63) & (0 - (u64)(c < 64)))       \
    X(right_signed_64, "shr.s64 ", u64, s64, u32, (u64)(a >> (c < 63 ? c : 63)))                   \
    X(funnel_left, "shf.l.wrap.b32 ", u32, u32, u32, b << (c & 31) | a >> 1 >> (~c & 31))          \
    X(funnel_right, "shf.r.wrap.b32 ", u32, u32, u32, a >> (c & 31) | b << 1 << (~c & 31))         \
    X(widen, "cvt.u64.u32 cvt.s64.u32 ", u64, u32, u32, a)                                         \
    X(widen_signed, "cvt.s64.s32 cvt.u64.s32 ", u64, s32, u32, (u64)(s64)a)                        \
    X(widen_16, "cvt.u32.u16 ", u32, u32, u32, a & 0xFFFF)                                         \
    X(widen_8, "cvt.u32.u8 ", u32, u32, u32, a & 0xFF)                                             \
    X(cut, "cvt.u32.u64 cvt.s32.s64 ", u32, u64, u32, (u32)a)                                      \
    X(to_real, "cvt.rn.f32.s32 ", u32, s32, u32, sim_float_bits((f32)a))                           \
    X(to_real_unsigned, "cvt.rn.f32.u32 ", u32, u32, u32, sim_float_bits((f32)a))                  \
    X(to_whole, "cvt.rzi.s32.f32 cvt.rzi.ftz.s32.f32 ", u32, f32, u32, truncated(a))               \
    X(to_nearest, "cvt.rni.s32.f32 cvt.rni.ftz.s32.f32 ", u32, f32, u32, truncated(rintf(a)))      \
    X(to_natural, "cvt.rzi.u32.f32 ", u32, f32, u32,                                               \
      a >= 0x1p31F ? truncated(a - 0x1p31F) + (1U << 31) : a > 0 ? truncated(a) : 0)               \
    X(to_double, "cvt.f64.f32 ", f64, f32, u32, a)                                                 \
    X(whole_to_double, "cvt.rn.f64.s32 ", f64, s32, u32, a)                                        \
    X(round_real, "cvt.rni.f32.f32 cvt.rni.ftz.f32.f32 ", f32, f32, f32, rintf(a))                 \
    X(saturate, "cvt.sat.f32.f32 cvt.ftz.sat.f32.f32 ", f32, f32, f32, a > 1 ? 1 : a > 0 ? a : 0)  \
    X(add_real, ROUNDED("add"), f32, f32, f32, a + b)                                              \
    X(subtract_real, ROUNDED("sub"), f32, f32, f32, a - b)                                         \
    X(multiply_real, ROUNDED("mul"), f32, f32, f32, a * b)                                         \
    X(divide_real, SINGLE("div.rn") SINGLE("div.full"), f32, f32, f32, a / b)                      \
    X(divide_roughly, SINGLE("div.approx"), f32, f32, f32,                                         \
      fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b)                                           \
    X(reciprocal, SINGLE("rcp.rn") SINGLE("rcp.approx"), f32, f32, f32, 1 / a)                     \
    X(root, SINGLE("sqrt.rn") SINGLE("sqrt.approx"), f32, f32, f32, sqrtf(a))                      \
    X(inverse_root, SINGLE("rsqrt.approx"), f32, f32, f32, (f32)(1 / sqrt((f64)a)))                \
    X(power, SINGLE("ex2.approx"), f32, f32, f32, (f32)sim_exp2(a))                                \
    X(logarithm, SINGLE("lg2.approx"), f32, f32, f32, (f32)sim_log2(a))                            \
    X(negate_real, SINGLE("neg"), f32, f32, f32, -a)                                               \
    X(magnitude_real, SINGLE("abs"), f32, f32, f32, fabsf(a))                                      \
    X(least_real, SINGLE("min"), f32, f32, f32, extreme(a, b, true))                               \
    X(most_real, SINGLE("max"), f32, f32, f32, extreme(a, b, false))                               \
    X(fuse, SINGLE("fma.rn"), f32, f32, f32,                                                       \
      fmaf(signed_as(i, MOD_NEGATE_PRODUCT, a), b, signed_as(i, MOD_NEGATE_ADDEND, c)))            \
    X(fuse_downwards, "fma.rm.f32 ", f32, f32, f32, fuse_down(a, b, c))                            \
    X(add_double, DOUBLE("add"), f64, f64, f64, a + b)                                             \
    X(subtract_double, DOUBLE("sub"), f64, f64, f64, a - b)                                        \
    X(multiply_double, DOUBLE("mul"), f64, f64, f64, a * b)                                        \
    X(divide_double, "div.rn.f64 ", f64, f64, f64, a / b)                                          \
    X(root_double, "sqrt.rn.f64 ", f64, f64, f64, sqrt(a))                                         \
    X(negate_double, "neg.f64 ", f64, f64, f64, -a)                                                \
    X(magnitude_double, "abs.f64 ", f64, f64, f64, fabs(a))                                        \
    X(fuse_double, "fma.rn.f64 ", f64, f64, f64,                                                   \
      fma(signed_wide_as(i, MOD_NEGATE_PRODUCT, a), b, signed_wide_as(i, MOD_NEGATE_ADDEND, c)))
// clang-format on

/* `c` is the last source, whichever that is. What a result does not use is never read. */
#define HANDLER(name, opcodes, result_type, type, last_type, result)                               \
    SIM_INLINE result_type name##_of(const sim_instruction *i, const type *as, const type *bs,     \
                                     const last_type *cs, int lane) {                              \
        (void)i, (void)as, (void)bs, (void)cs;                                                     \
        return result;                                                                             \
    }                                                                                              \
    static void name(sim_warp *w, const sim_instruction *i, u32 mask) {                            \
        const void *as = sim_row(w, i->sources[0]), *bs = sim_row(w, i->sources[1]);               \
        const void *cs = sim_row(w, i->sources[i->source_count - 1]);                              \
        result_type values[SIM_LANES];                                                             \
        SIM_ALL(lane)                                                                              \
            values[lane] = name##_of(i, as, bs, cs, lane);                                         \
        finish_##result_type(w, i, mask, values);                                                  \
    }
#define a as[lane]
#define b bs[lane]
#define c cs[lane]
OPERATIONS(HANDLER)
#undef a
#undef b
#undef c

SIM_INLINE u32 all_if(bool condition) {
    return 0 - (u32)condition;
}

SIM_INLINE u32 outcome(const sim_instruction *i, bool less, bool equal, bool greater, int lane) {
    u32 ordered = all_if(less) | all_if(equal) | all_if(greater);
    return sim_lane_bits[lane] & ((all_if(less) & all_if(i->comparison & SIM_LESS)) |
                                  (all_if(equal) & all_if(i->comparison & SIM_EQUAL)) |
                                  (all_if(greater) & all_if(i->comparison & SIM_GREATER)) |
                                  (~ordered & all_if(i->comparison & SIM_UNORDERED)));
}

/* X(its ptx_type, the type of its row, the type that is compared) */
// clang-format off
#define COMPARISONS(X)                                                                             \
    X(S16, u32, int16_t) X(U16, u32, uint16_t) X(S32, s32, s32) X(U32, u32, u32) X(B32, u32, u32)  \
    X(S64, s64, s64) X(U64, u64, u64) X(F32, f32, f32) X(F64, f64, f64)
// clang-format on

#define COMPARISON(name, row_type, type)                                                           \
    static void compare_##name(sim_warp *w, const sim_instruction *i, u32 mask) {                  \
        const row_type *a = sim_row(w, i->sources[0]), *b = sim_row(w, i->sources[1]);             \
        u32 bits = 0;                                                                              \
        SIM_ALL(l)                                                                                 \
            bits |= outcome(                                                                       \
                i, (type)a[l]<(type)b[l], (type)a[l] == (type)b[l], (type)a[l]>(type) b[l], l);    \
        sim_set_predicate(w, i->results[0], bits, mask);                                           \
    }
COMPARISONS(COMPARISON)

static void choose(sim_warp *w, const sim_instruction *i, u32 mask) {
    const u32 *a = sim_row(w, i->sources[0]);
    const u32 *b = sim_row(w, i->sources[1]);
    u32 values[SIM_LANES];
    u32 first = sim_predicate(w, i->sources[2]);
    SIM_ALL(lane)
        values[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & sim_lane_in(first, lane));
    finish_u32(w, i, mask, values);
}

static void choose_64(sim_warp *w, const sim_instruction *i, u32 mask) {
    u64 values[SIM_LANES];
    sim_copy_row(values, sim_row(w, i->sources[1]), sizeof values);
    sim_write_64(values, sim_row(w, i->sources[0]), sim_predicate(w, i->sources[2]));
    finish_u64(w, i, mask, values);
}

/* A form for predicates does the same to every bit. */
static void predicates(sim_warp *w, const sim_instruction *i, u32 mask) {
    u64 x[] = {sim_predicate(w, i->sources[0]), sim_predicate(w, i->sources[i->source_count - 1])};
    sim_set_predicate(w, i->results[0], (u32)i->form->lane(i, x), mask);
}

static bool is_natural(sim_operand operand) {
    return operand.width != 8 || ptx_types[operand.type].size == 8;
}

static bool is_listed(const char *opcode, const char *list) {
    size_t length = strlen(opcode);
    for (; *list; list = strchr(list, ' ') + 1)
        if (*list == *opcode && strncmp(list, opcode, length) == 0 && list[length] == ' ')
            return true;
    return false;
}

sim_handler *SIM_FOR_ISA(sim_fast_arithmetic, GS_ISA)(const sim_instruction *i) {
#define OPERATION_ROW(name, opcodes, ...) {opcodes, name},
#define COMPARISON_ROW(name, ...) [PTX_##name] = compare_##name,
    static const struct {
        const char *opcodes;
        sim_handler *run;
    } operations[] = {OPERATIONS(OPERATION_ROW)};
    static sim_handler *const comparisons[PTX_TYPE_COUNT] = {COMPARISONS(COMPARISON_ROW)};
    /* A sum that has been fused keeps modifiers that its new opcode does not show. */
    bool fits = i->result_count == 1 && is_natural(i->results[0]) &&
                !(sim_has(i, MOD_sat) && i->source_count == 3);
    for (int k = 0; k < i->source_count; k++)
        fits &= is_natural(i->sources[k]);
    if (!fits)
        return NULL;
    if (i->type == PTX_PRED)
        return predicates;
    if (strncmp(i->opcode, "setp.", 5) == 0)
        return i->source_count == 2 && !sim_has(i, MOD_ftz) ? comparisons[i->type] : NULL;
    if (strncmp(i->opcode, "selp.", 5) == 0)
        return i->results[0].width == 8 ? choose_64 : choose;
    for (size_t k = 0; k < GS_LENGTH(operations); k++)
        if (is_listed(i->opcode, operations[k].opcodes))
            return operations[k].run;
    return NULL;
}
