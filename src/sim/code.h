/* A kernel once it is decoded: flat arrays of instructions over compacted registers. */
#ifndef GS_SIM_CODE_H
#define GS_SIM_CODE_H

#include "ptx/debug.h"
#include "sim/model.h"
#include "sim/operation.h"

#include <string.h>

/* The generic address at which a space starts. */
static inline uint64_t sim_window(ptx_space space) {
    return space == PTX_SHARED  ? SIM_SHARED_WINDOW
           : space == PTX_LOCAL ? SIM_LOCAL_WINDOW
           : space == PTX_PARAM ? SIM_PARAM_WINDOW
                                : 0;
}

/* The modifiers that change what an instruction does. A form may list others, which are hints. */
// clang-format off
#define SIM_MODIFIERS(X)                                                                           \
    X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(rna)                                     \
    X(ftz) X(sat) X(satfinite) X(relu) X(NaN) X(xorsign) X(approx) X(full) X(hi) X(lo) X(cc)       \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(ls) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu)      \
    X(num) X(nan) X(finite) X(infinite) X(number) X(notanumber) X(normal) X(subnormal)             \
    X(and) X(or) X(xor) X(add) X(min) X(max) X(inc) X(dec) X(exch) X(cas) X(popc)                  \
    X(global) X(const) X(shared) X(local) X(param) X(to) X(v2) X(v4) X(nc)                         \
    X(volatile) X(relaxed) X(acquire) X(release) X(acq_rel) X(sc)                                  \
    X(cta) X(cluster) X(gpu) X(gl) X(sys)                                                          \
    X(l) X(clamp) X(shiftamt) X(f4e) X(b4e) X(rc8) X(ecl) X(ecr) X(rc16)                           \
    X(up) X(down) X(bfly) X(idx) X(all) X(any) X(uni) X(ballot) X(arrive) X(red)

typedef enum sim_modifier {
#define SIM_MODIFIER_NAME(name) MOD_##name,
    SIM_MODIFIERS(SIM_MODIFIER_NAME)
#undef SIM_MODIFIER_NAME
    MOD_SPELLED,
    MOD_NEGATE_PRODUCT = MOD_SPELLED, /* these two come from fusing a product into a difference */
    MOD_NEGATE_ADDEND,
    MOD_IMPLIED, /* the instruction is not in the PTX: the decoder added it */
    MOD_COUNT
} sim_modifier;
// clang-format on

typedef enum sim_rounding { SIM_NEAREST, SIM_TO_ZERO, SIM_DOWN, SIM_UP } sim_rounding;
enum { SIM_LESS = 1, SIM_EQUAL = 2, SIM_GREATER = 4, SIM_UNORDERED = 8 };

typedef enum sim_order {
    SIM_WEAK,
    SIM_VOLATILE,
    SIM_RELAXED,
    SIM_ACQUIRE,
    SIM_RELEASE,
    SIM_ACQ_REL,
    SIM_SEQUENTIAL
} sim_order;

typedef enum sim_scope { SIM_NO_SCOPE, SIM_BLOCK_SCOPE, SIM_GPU_SCOPE, SIM_SYSTEM_SCOPE } sim_scope;

enum { SIM_FRAME, SIM_CONSTANTS };

/* A row with a value for each lane, or for a predicate, one word with a bit for each. A value that
 * is narrower than its row has anything in the bits above it. */
typedef struct sim_operand {
    uint32_t offset; /* in its bank; until registers are compacted, the register's number */
    uint8_t bank;
    uint8_t width; /* bytes for each lane, 4 or 8; 1 for a predicate; 0 if there is no operand */
    uint8_t type;  /* the ptx_type that the instruction takes it for */
    bool is_negated;
} sim_operand;

enum { SIM_MAX_RESULTS = 4, SIM_MAX_SOURCES = 5, SIM_PREDICATE_WIDTH = 1 };

typedef struct sim_warp sim_warp;
typedef struct sim_instruction sim_instruction;
typedef struct sim_code sim_code;

/* Runs an instruction for the lanes in `mask`, which is never empty. */
typedef void sim_handler(sim_warp *w, const sim_instruction *i, uint32_t mask);

/* A line of source, and the line that it was inlined at. */
typedef struct sim_location {
    const char *file;
    uint32_t line, column;
    const struct sim_location *inlined_at;
} sim_location;
typedef sim_location sim_place;

/* A variable in shared, local or parameter space. */
typedef struct sim_variable {
    const char *name;
    uint32_t address; /* in its space; from the frame's start if local */
    uint32_t size;
    uint32_t storage;             /* of a shared one: where it is in the block's bytes */
    const ptx_declared *declared; /* of a shared one, if -G describes it */
} sim_variable;

/* The compiler joins a function's local variables into one, its "depot". */
static inline bool sim_is_depot(const char *name) {
    return strncmp(name, "__local_depot", strlen("__local_depot")) == 0;
}

/* A local variable of the source. Pointers to it carry its tag above their other bits. */
typedef struct sim_object {
    uint32_t address, size, tag;
    const ptx_declared *declared;
} sim_object;

enum { SIM_TAG_SHIFT = 21, SIM_TAGS = 1023, SIM_UNTAGGED = (1 << SIM_TAG_SHIFT) - 1 };

typedef struct sim_call {
    const sim_code *callee; /* NULL if the first source holds it */
    const sim_variable *arguments, *results;
    uint32_t argument_count, result_count;
} sim_call;

struct sim_instruction {
    sim_handler *run;
    uint8_t op;   /* a sim_operation */
    uint8_t flow; /* of its traits */
    uint8_t result_count, source_count;
    uint8_t type, other_type; /* as they come in the opcode */
    uint8_t rounding;
    uint8_t comparison; /* the outcomes that make it true */
    bool is_implied;    /* the decoder added it */
    bool is_unread;     /* nothing reads its first result */
    sim_operand guard;
    sim_operand results[SIM_MAX_RESULTS], sources[SIM_MAX_SOURCES];

    /* An access. Its address is the first source plus `offset`, and with no such source, `offset`
     * from the start of the frame or of the kernel's parameters. */
    uint8_t access, size, space, order, scope;
    uint8_t special;       /* the special register that it reads */
    uint16_t target_count; /* of a switch */
    uint64_t offset;
    union {
        uint32_t target; /* an index into the function's instructions */
        uint32_t *targets;
        const sim_call *call;
        const char *refusal; /* why it cannot run */
    };
    uint64_t modifiers[2];
    const struct sim_form *form;
    const char *opcode;
    union {
        const sim_location *location;
        const sim_location *place;
    };
    int ptx_line;
};

static inline bool sim_has(const sim_instruction *i, sim_modifier modifier) {
    return i->modifiers[modifier / 64] >> modifier % 64 & 1;
}

static inline void sim_give(sim_instruction *i, sim_modifier modifier) {
    i->modifiers[modifier / 64] |= (uint64_t)1 << modifier % 64;
}

/* The row of traits of the instruction's operation. */
static inline const sim_traits *sim_traits_of(const sim_instruction *i) {
    return &sim_operation_traits[i->op];
}

/* How undefined bytes travel through the instruction, given its types and modifiers. */
sim_propagation sim_propagation_of(const sim_instruction *i);

/* What the instruction counts as in a profile. */
static inline sim_category sim_category_of(const sim_instruction *i) {
    return sim_has(i, MOD_IMPLIED) ? SIM_AS_NOTHING : sim_traits_of(i)->category;
}

/* Whether a load may miss the kernel's own writes: `ld.global.nc` and `ldu`. */
static inline bool sim_is_noncoherent(const sim_instruction *i) {
    return sim_has(i, MOD_nc) || sim_traits_of(i)->is_noncoherent;
}

/* Whether two instructions have the same form and modifiers, whatever their operands. Lanes that
 * wait at two such collectives meet each other. */
static inline bool sim_is_same_kind(const sim_instruction *a, const sim_instruction *b) {
    return a->form == b->form && memcmp(a->modifiers, b->modifiers, sizeof a->modifiers) == 0;
}

/* The indices of the instructions that `i` may jump to. Sets `count` to 0 if it is no jump. */
static inline const uint32_t *sim_jumps_of(const sim_instruction *i, uint32_t *count) {
    if (i->flow == SIM_SWITCH) {
        *count = i->target_count;
        return i->targets;
    }
    *count = i->flow == SIM_BRANCH ? 1 : 0;
    return &i->target;
}

/* Whether the instruction is a return or an exit. */
static inline bool sim_leaves_function(const sim_instruction *i) {
    return i->flow == SIM_RETURN || i->flow == SIM_EXIT;
}

/* Whether a lane may go on from the instruction to the one after it. */
static inline bool sim_falls_through(const sim_instruction *i) {
    const bool goes_elsewhere =
        i->flow == SIM_BRANCH || i->flow == SIM_SWITCH || sim_leaves_function(i);
    return !goes_elsewhere || i->guard.width;
}

/* A run of instructions that lanes enter only at the first, and leave only after the last. Calls
 * and barriers do not end one. */
typedef struct sim_basic_block {
    uint32_t first, end;        /* its instructions' indices; `end` is the one after its last */
    const uint32_t *successors; /* blocks: its jump's targets, then the one that it falls into */
    uint32_t successor_count;
    bool is_target; /* some jump leads to it */
    bool may_leave; /* it ends with a return or an exit, which may have a guard */
} sim_basic_block;

/* A function's control-flow graph. Block 0 is the entry, and every block can be reached from it.
 * The blocks are in the order of their instructions, which decode/layout.c explains. */
typedef struct sim_graph {
    const sim_basic_block *blocks;
    uint32_t block_count;
    const uint32_t *block_of; /* for each instruction */
} sim_graph;

struct sim_code {
    const char *name;
    const struct sim_builtin *builtin; /* if the device provides it, and it has nothing below */
    const struct sim_module *module;
    sim_instruction *instructions;
    uint32_t instruction_count;
    sim_graph graph;
    const bool *has_unread_result; /* for each instruction: see sim_result_is_unread */
    uint32_t register_bytes;       /* for a warp */
    char *constants;

    /* Its stack frame, for one thread. Its variables are its results, its parameters and then its
     * local variables, which lie between gaps. */
    uint32_t local_bytes, local_alignment;
    sim_variable *variables;
    uint32_t result_count, parameter_count, variable_count;
    sim_object *objects; /* within those variables */
    uint32_t object_count;
    void *observed; /* TRANSITIONAL */
    void *observer_slots[SIM_MAX_OBSERVERS];
};

/* Whether no instruction of the function reads the first result of `i`, which is one of them. */
static inline bool sim_result_is_unread(const sim_code *code, const sim_instruction *i) {
    return code->has_unread_result[i - code->instructions];
}

/* Shared variable k lies in the middle of slot k, at an address that keeps its bank, so that an
 * overrun meets no neighbour. Slot 0 is empty. */
enum { SIM_SLOT_BITS = 20, SIM_DYNAMIC_SLOT = 1, SIM_SHARED_SLOTS = 4096 };

typedef struct sim_kernel_code {
    const sim_code *entry;
    const sim_code **functions; /* by their index in the program; NULL where not reachable */
    sim_variable *shared;       /* by slot */
    uint32_t slot_count, shared_bytes;
    const sim_instruction *refused; /* the first that it may reach and that cannot run */
} sim_kernel_code;

#endif
