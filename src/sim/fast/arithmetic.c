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

SIM_INLINE u32 real(f32 x) {
    return x != x ? INT32_MAX : sim_float_bits(x);
}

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

/* Which NaN comes out is left to the exact handler. */
SIM_INLINE void finish_f64(sim_warp *w, const sim_instruction *i, u32 mask, const f64 *values) {
    u64 bits[SIM_LANES], nans = 0;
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
#define WORD(op) op ".s32 " op ".u32 " op ".s16 " op ".u16 "
#define LONG(op) op ".s64 " op ".u64 "
#define REAL(op, type) op "." type " " op ".rn." type " "
#define OPERATIONS(X)                                                                              \
    X(move, WORD("mov") "mov.b32 mov.b16 mov.f32 cvt.u16.u32 cvt.u32.u32 ", u32, u32, u32, a)      \
    X(move_64, LONG("mov") "mov.b64 mov.f64 ", u64, u64, u64, a)                                   \
    X(add, WORD("add"), u32, u32, u32, a + b)                                                      \
    X(add_64,                                                                                      \
      LONG("add") "cvta.global.u64 cvta.to.global.u64 cvta.local.u64 cvta.to.local.u64 "           \
                  "cvta.shared.u64 cvta.to.shared.u64 ",                                           \
      u64, u64, u64, a + b)                                                                        \
    X(subtract, WORD("sub"), u32, u32, u32, a - b)                                                 \
    X(subtract_64, LONG("sub"), u64, u64, u64, a - b)                                              \
    X(negate, WORD("neg"), u32, u32, u32, 0 - a)                                                   \
    X(magnitude, "abs.s32 ", u32, u32, u32, a >> 31 ? 0 - a : a)                                   \
    X(multiply, WORD("mul.lo"), u32, u32, u32, (a * b))                                            \
    X(multiply_64, LONG("mul.lo"), u64, u64, u64, (a * b))                                         \
    X(multiply_add, WORD("mad.lo"), u32, u32, u32, (a * b + c))                                    \
    X(multiply_add_64, LONG("mad.lo"), u64, u64, u64, (a * b + c))                                 \
    X(high, "mul.hi.u32 ", u32, u32, u32, (u32)((u64)a * b >> 32))                                 \
    X(high_signed, "mul.hi.s32 ", u32, s32, u32, (u32)((s64)a * b >> 32))                          \
    X(wide, "mul.wide.u32 ", u64, u32, u32, ((u64)a * b))                                          \
    X(wide_signed, "mul.wide.s32 ", u64, s32, u32, (u64)((s64)a * b))                              \
    X(wide_add, "mad.wide.u32 ", u64, u32, u64, ((u64)a * b + c))                                  \
    X(wide_add_signed, "mad.wide.s32 ", u64, s32, u64, (u64)((s64)a * b) + c)                      \
    X(divide, "div.u32 ", u32, u32, u32, b ? a / b : UINT32_MAX)                                   \
    X(modulo, "rem.u32 ", u32, u32, u32, b ? a % b : UINT32_MAX)                                   \
    X(divide_signed, "div.s32 ", u32, s32, u32, (u32)(b ? (s64)a / b : -1))                        \
    X(modulo_signed, "rem.s32 ", u32, s32, u32, (u32)(b ? (s64)a % b : -1))                        \
    X(least, "min.u32 ", u32, u32, u32, a < b ? a : b)                                             \
    X(most, "max.u32 ", u32, u32, u32, a > b ? a : b)                                              \
    X(least_signed, "min.s32 ", u32, s32, u32, (u32)(a < b ? a : b))                               \
    X(most_signed, "max.s32 ", u32, s32, u32, (u32)(a > b ? a : b))                                \
    X(both, "and.b32 and.b16 ", u32, u32, u32, (a & b))                                            \
    X(both_64, "and.b64 ", u64, u64, u64, (a & b))                                                 \
    X(either, "or.b32 or.b16 ", u32, u32, u32, a | b)                                              \
    X(either_64, "or.b64 ", u64, u64, u64, a | b)                                                  \
    X(differ, "xor.b32 xor.b16 ", u32, u32, u32, a ^ b)                                            \
    X(differ_64, "xor.b64 ", u64, u64, u64, a ^ b)                                                 \
    X(invert, "not.b32 not.b16 ", u32, u32, u32, ~a)                                               \
    X(count_ones, "popc.b32 ", u32, u32, u32, (u32)__builtin_popcount(a))                          \
    X(left, "shl.b32 shl.b16 ", u32, u32, u32, a << (b & 31) & (0 - (u32)(b < 32)))                \
    X(right, "shr.u32 shr.b32 ", u32, u32, u32, a >> (b & 31) & (0 - (u32)(b < 32)))               \
    X(right_signed, "shr.s32 ", u32, u32, u32, (u32)((s32)a >> (b < 31 ? b : 31)))                 \
    X(left_64, "shl.b64 ", u64, u64, u32, a << (u64)(c & 63) & (0 - (u64)(c < 64)))                \
    X(right_64, "shr.u64 shr.b64 ", u64, u64, u32, a >> (u64)(c & 63) & (0 - (u64)(c < 64)))       \
    X(right_signed_64, "shr.s64 ", u64, s64, u32, (u64)(a >> (c < 63 ? c : 63)))                   \
    X(widen, "cvt.u64.u32 cvt.s64.u32 ", u64, u32, u32, a)                                         \
    X(widen_signed, "cvt.s64.s32 cvt.u64.s32 ", u64, s32, u32, (u64)(s64)a)                        \
    X(widen_16, "cvt.u32.u16 ", u32, u32, u32, a & 0xFFFF)                                         \
    X(cut, "cvt.u32.u64 cvt.s32.s64 ", u32, u64, u32, (u32)a)                                      \
    X(to_real, "cvt.rn.f32.s32 ", u32, s32, u32, sim_float_bits((f32)a))                           \
    X(to_real_unsigned, "cvt.rn.f32.u32 ", u32, u32, u32, sim_float_bits((f32)a))                  \
    X(to_whole, "cvt.rzi.s32.f32 ", u32, f32, u32, truncated(a))                                   \
    X(to_natural, "cvt.rzi.u32.f32 ", u32, f32, u32,                                               \
      a >= 0x1p31F ? truncated(a - 0x1p31F) + (1U << 31)                                           \
      : a > 0      ? truncated(a)                                                                  \
                   : 0)                                                                                 \
    X(to_double, "cvt.f64.f32 ", f64, f32, u32, a)                                                 \
    X(whole_to_double, "cvt.rn.f64.s32 ", f64, s32, u32, a)                                        \
    X(add_real, REAL("add", "f32"), u32, f32, f32, real(a + b))                                    \
    X(subtract_real, REAL("sub", "f32"), u32, f32, f32, real(a - b))                               \
    X(multiply_real, REAL("mul", "f32"), u32, f32, f32, real((a * b)))                             \
    X(divide_real, "div.rn.f32 div.full.f32 ", u32, f32, f32, real(a / b))                         \
    X(reciprocal, "rcp.rn.f32 rcp.approx.f32 ", u32, f32, f32, real(1 / a))                        \
    X(root, "sqrt.rn.f32 sqrt.approx.f32 ", u32, f32, f32, real(sqrtf(a)))                         \
    X(negate_real, "neg.f32 ", u32, f32, f32, real(-a))                                            \
    X(magnitude_real, "abs.f32 ", u32, f32, f32, real(fabsf(a)))                                   \
    X(fuse, "fma.rn.f32 ", u32, f32, f32,                                                          \
      real(fmaf(signed_as(i, MOD_NEGATE_PRODUCT, a), b, signed_as(i, MOD_NEGATE_ADDEND, c))))      \
    X(add_double, REAL("add", "f64"), f64, f64, f64, a + b)                                        \
    X(subtract_double, REAL("sub", "f64"), f64, f64, f64, a - b)                                   \
    X(multiply_double, REAL("mul", "f64"), f64, f64, f64, (a * b))                                 \
    X(divide_double, "div.rn.f64 ", f64, f64, f64, a / b)                                          \
    X(fuse_double, "fma.rn.f64 ", f64, f64, f64,                                                   \
      fma(signed_wide_as(i, MOD_NEGATE_PRODUCT, a), b, signed_wide_as(i, MOD_NEGATE_ADDEND, c)))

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
#define COMPARISONS(X)                                                                             \
    X(S16, u32, int16_t)                                                                           \
    X(U16, u32, uint16_t) X(S32, s32, s32) X(U32, u32, u32) X(B32, u32, u32) X(S64, s64, s64)      \
        X(U64, u64, u64) X(F32, f32, f32) X(F64, f64, f64)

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
    const u32 *a = sim_row(w, i->sources[0]), *b = sim_row(w, i->sources[1]);
    u32 values[SIM_LANES], first = sim_predicate(w, i->sources[2]);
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
    bool fits = i->result_count == 1 && is_natural(i->results[0]) && !sim_has(i, MOD_ftz) &&
                !sim_has(i, MOD_sat);
    for (int k = 0; k < i->source_count; k++)
        fits &= is_natural(i->sources[k]);
    if (!fits)
        return NULL;
    if (i->type == PTX_PRED)
        return predicates;
    if (strncmp(i->opcode, "setp.", 5) == 0)
        return i->source_count == 2 ? comparisons[i->type] : NULL;
    if (strncmp(i->opcode, "selp.", 5) == 0)
        return i->results[0].width == 8 ? choose_64 : choose;
    for (size_t k = 0; k < GS_LENGTH(operations); k++)
        if (is_listed(i->opcode, operations[k].opcodes))
            return operations[k].run;
    return NULL;
}
