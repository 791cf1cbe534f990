/* The table of instructions.
 *
 * A *form* is one row of the table: the spellings of an opcode that share their operands and their
 * definition. Each family of instructions has a file here with its rows and their definitions, so a
 * new instruction is a function and a row in that one file. For example, bits.c has
 *
 *     static uint64_t logical_not(const sim_instruction *i, const uint64_t *x) {
 *         return x[0] == 0;
 *     }
 *     ...
 *     SIM_FORM(OP_OTHER, "cnot", "b16 b32 b64", "", "T = T", .lane = logical_not),
 *
 * Comments call an instruction's sources a, b and c, as the PTX manual does. A definition is in its
 * family's header if fast/ also uses it, to make a handler for a whole warp. */
#ifndef GS_SIM_ISA_FORM_H
#define GS_SIM_ISA_FORM_H

#include "sim/state.h"

typedef struct sim_decoder sim_decoder;

/* An instruction's definition: one lane's result, from its sources `x`. Each source is extended to
 * 64 bits by its type, and x[0] to x[2] are 0 where there is no such source. Bits of the result
 * above its type are ignored. If the results are two predicates, they are bits 0 and 1. While a
 * definition runs, the host rounds as the instruction says. */
typedef uint64_t sim_lane(const sim_instruction *i, const uint64_t *x);

/* Three columns of a form are written much as in the PTX manual.
 *
 * `types` has a list for each type that the opcode names, with commas between the lists. So
 * "f16 bf16, f32" matches cvt.f16.f32 and cvt.bf16.f32.
 *
 * `modifiers` needs one word from each (...), and allows one from each [...], in any order.
 *
 * `operands` has a word for each result, then "=", then a word for each source:
 *
 *     T, T2, T3...   a value of the opcode's first, second, third... type
 *     wide           a value twice as wide as the first type
 *     u32, pred...   a value of that type
 *     T2*4           that many values, in braces
 *     vector         a T, or as many in braces as .v2 or .v4 says
 *     address        an address, in square brackets
 *     T|pred         a result that a predicate may follow, as in `d|p`
 *     [pred]         an operand that may be left out
 *
 * If `operands` is NULL, `decode` reads them. */
typedef struct sim_form {
    sim_operation op;
    int parameter; /* tells apart forms that share a definition */

    const char *mnemonic;
    const char *types;
    const char *modifiers;
    const char *operands;

    /* A form has one of these three, unless the scheduler carries it out or it is ld or st. */
    sim_lane *lane;
    sim_lane *element; /* for arithmetic: see sim_each_lane */
    sim_handler *run;  /* for what is more than a function of one lane's sources */

    /* Finishes the instruction once its operands are read. It may be NULL. */
    void (*decode)(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);
} sim_form;

/* A row of a family's table. The other fields follow the five columns, by name. */
#define SIM_FORM(its_op, its_mnemonic, its_types, its_modifiers, its_operands, ...)                \
    {                                                                                              \
        .op = its_op, .mnemonic = its_mnemonic, .types = its_types, .modifiers = its_modifiers,    \
        .operands = its_operands, __VA_ARGS__                                                      \
    }

/* Lists that several families use in their rows. */
#define SIM_INTS "s16 u16 s32 u32 s64 u64"
#define SIM_BITS "b16 b32 b64"
#define SIM_HALVES "f16 f16x2 bf16 bf16x2"
#define SIM_SCOPES "cta cluster gpu sys"

/* The families' tables. Each ends with an empty row. */
extern const sim_form sim_integer_forms[], sim_bit_forms[], sim_video_forms[], sim_real_forms[],
    sim_approximate_forms[], sim_compare_forms[], sim_convert_forms[], sim_move_forms[],
    sim_space_forms[], sim_access_forms[], sim_atomic_forms[], sim_collective_forms[],
    sim_control_forms[], sim_cluster_forms[], sim_cp_async_forms[], sim_mbarrier_forms[],
    sim_bulk_forms[], sim_mma_forms[], sim_wmma_forms[], sim_matrix_forms[],
    sim_tensor_copy_forms[], sim_wgmma_forms[], sim_texture_forms[], sim_surface_forms[],
    sim_fence_forms[], sim_cache_forms[];

/* Goes through all the families' rows. Returns the first if `form` is NULL, and NULL after the
 * last. */
const sim_form *sim_next_form(const sim_form *form);

/* The handler that runs a form's `lane` or `element` for each lane in turn.
 *
 * An `element` is given each half of a packed pair, such as an f16x2, by itself, with the half's
 * type as the instruction's. It need not say which NaN an f64 result is either, since that follows
 * from the sources in the same way for all arithmetic. */
sim_handler sim_each_lane;

/* The handler of a hint, or of an instruction whose only effect is to wait. */
sim_handler sim_do_nothing;

/* ---- Helpers for definitions ---- */

/* The width of a type in bits. */
SIM_INLINE int sim_bits(ptx_type type) {
    return 8 * ptx_types[type].size;
}

SIM_INLINE bool sim_is_signed(ptx_type type) {
    return ptx_types[type].kind == PTX_KIND_SIGNED;
}

SIM_INLINE bool sim_is_real(ptx_type type) {
    return ptx_types[type].kind == PTX_KIND_REAL;
}

/* The type of each half of a packed pair. Any other type is returned as it is. */
SIM_INLINE ptx_type sim_half_of(ptx_type type) {
    switch (type) {
    case PTX_S16X2: return PTX_S16;
    case PTX_U16X2: return PTX_U16;
    case PTX_F16X2: return PTX_F16;
    case PTX_BF16X2: return PTX_BF16;
    default: return type;
    }
}

/* A value with its low `count` bits set. */
SIM_INLINE uint64_t sim_ones(uint64_t count) {
    return count < 64 ? ((uint64_t)1 << (count & 63)) - 1 : UINT64_MAX;
}

/* The number that a source of an integer type stands for. */
SIM_INLINE __int128_t sim_widen(uint64_t x, ptx_type type) {
    return sim_is_signed(type) ? (__int128_t)(int64_t)x : (__int128_t)x;
}

/* Whether a < b, for sources of an integer type. Narrow types are compared in 32 bits, because the
 * host's vectors hold twice as many of those. */
SIM_INLINE bool sim_is_less(uint64_t a, uint64_t b, ptx_type type) {
    if (sim_bits(type) <= 32)
        return sim_is_signed(type) ? (int32_t)a < (int32_t)b : (uint32_t)a < (uint32_t)b;
    return sim_is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

/* The nearest value to x that an integer of so many bits holds. */
SIM_INLINE uint64_t sim_clamp(__int128_t x, int bits, bool is_signed) {
    const __int128_t most = sim_ones(is_signed ? bits - 1 : bits);
    const __int128_t least = is_signed ? -most - 1 : 0;
    if (x < least)
        return (uint64_t)least;
    return (uint64_t)(x > most ? most : x);
}

/* The nearest value to x that the integer type holds. */
SIM_INLINE uint64_t sim_saturate(__int128_t x, ptx_type type) {
    return sim_clamp(x, sim_bits(type), sim_is_signed(type));
}

/* atomic.c: what an atomic operation or a reduction makes of `old`, given its operands b and c. */
uint64_t sim_combine(const sim_instruction *i, uint64_t old, uint64_t b, uint64_t c,
                     ptx_space space);

/* access.c: carries out any load or store, a lane at a time, once its bytes have been found. */
struct sim_access;
void sim_transfer_by_lanes(sim_warp *w, const struct sim_access *a);

#endif
