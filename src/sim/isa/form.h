/* The table of instructions: a row for each form, in the file of its family. */
#ifndef GS_SIM_ISA_FORM_H
#define GS_SIM_ISA_FORM_H

#include "sim/state.h"

typedef struct sim_decoder sim_decoder;

/* One lane's result, from its sources, each extended by its type. With two predicates for results,
 * they are bits 0 and 1. The host rounds as the instruction says while it runs. */
typedef uint64_t sim_lane(const sim_instruction *i, const uint64_t *x);

/* `types`: the types that the opcode may name, with a comma before each further place.
 * `modifiers`: one word from each (...), and at most one from each [...], in any order.
 * `operands`: a letter for each result, '=', and a letter for each source; those after '?' may be
 * left out. T, S and R are of the first, second and third type, W of twice the first, U and L have
 * 32 and 64 bits, and P is a predicate. V is a T, or a vector of them; A is an address; and '|' is
 * a predicate that may come with the result before it. With none, `decode` reads them. */
typedef struct sim_form {
    const char *mnemonic, *types, *modifiers, *operands;
    sim_lane *lane;
    sim_handler *run; /* if it has no `lane` */
    sim_flow flow;
    uint8_t access;
    void (*decode)(sim_decoder *d, sim_instruction *i, const ptx_instruction *text);
} sim_form;

/* Each ends with an empty row. */
extern const sim_form sim_integer_forms[], sim_bit_forms[], sim_video_forms[], sim_real_forms[],
    sim_approximate_forms[], sim_compare_forms[], sim_convert_forms[], sim_move_forms[],
    sim_access_forms[], sim_collective_forms[], sim_control_forms[];

#define SIM_INTS "s16 u16 s32 u32 s64 u64"
#define SIM_BITS "b16 b32 b64"
#define SIM_HALVES "f16 f16x2 bf16 bf16x2"

/* Sets all that the opcode says of an instruction. False if no form matches. */
bool sim_match(const char *opcode, sim_instruction *i, ptx_type types[3]);

/* Runs the form's `lane` for each lane. */
sim_handler sim_each_lane;

/* Sets the handler once the operands are known: a fast one if there is one. */
void sim_select(sim_instruction *i);

static inline int sim_bits(ptx_type type) {
    return 8 * ptx_types[type].size;
}

static inline bool sim_is_signed(ptx_type type) {
    return ptx_types[type].kind == 's';
}

/* The nearest value that the integer type holds. */
static inline uint64_t sim_saturate(__int128_t x, ptx_type type) {
    __int128_t most = ((__int128_t)1 << (sim_bits(type) - sim_is_signed(type))) - 1;
    __int128_t least = sim_is_signed(type) ? -most - 1 : 0;
    return (uint64_t)(x < least ? least : x > most ? most : x);
}

static inline __int128_t sim_widen(uint64_t x, ptx_type type) {
    return sim_is_signed(type) ? (__int128_t)(int64_t)x : (__int128_t)x;
}

/* access.c: what an atomic operation or a reduction makes of `old`. */
uint64_t sim_combine(const sim_instruction *i, uint64_t old, uint64_t b, uint64_t c,
                     ptx_space space);

/* special.c. The first is 0 if there is no such register. */
enum { SIM_FRAME_START = 1 };
uint8_t sim_special_named(const char *name);
sim_handler sim_read_special;

/* The handlers for whole warps, in fast/, are built for each instruction set of the host. */
#define SIM_JOIN(a, b) a##_##b
#define SIM_FOR_ISA(name, isa) SIM_JOIN(name, isa)
sim_handler *sim_fast_arithmetic_base(const sim_instruction *i);
sim_handler *sim_fast_arithmetic_v3(const sim_instruction *i);
sim_handler *sim_fast_transfer_base(const sim_instruction *i);
sim_handler *sim_fast_transfer_v3(const sim_instruction *i);

#endif
