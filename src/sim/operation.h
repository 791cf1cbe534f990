/* The operations that the simulator knows, and their traits.
 *
 * An operation is what an instruction does, apart from its types and modifiers: `min.s32` and
 * `min.ftz.f32` are both OP_MIN. The decoder reads an opcode's spelling once, and finds its form in
 * isa/, which names the operation. Everything else asks `i->op`, or the operation's row of traits.
 *
 * A new instruction that only computes a result from its sources needs no row here: OP_OTHER has
 * the right traits for it. Add a row for one that has other traits, or that must be told apart. */
#ifndef GS_SIM_OPERATION_H
#define GS_SIM_OPERATION_H

#include <stdbool.h>
#include <stdint.h>

/* What the scheduler has to do with an instruction. */
typedef enum sim_flow {
    SIM_PLAIN, /* run its handler, and go on to the next */
    SIM_BRANCH,
    SIM_SWITCH,
    SIM_CALL,
    SIM_RETURN,
    SIM_EXIT,
    SIM_COLLECTIVE, /* wait for the lanes that its last source names */
    SIM_BARRIER,    /* wait for other warps of the block */
    SIM_WHOLE_WARP, /* wait for all 32 lanes to come to this instruction, as `.aligned` demands */
    SIM_CLUSTER_BARRIER /* wait for the warp's other lanes, and perhaps for the cluster's warps */
} sim_flow;

/* What an instruction does to the memory at its address. An atomic does both. */
enum { SIM_READS = 1, SIM_WRITES = 2, SIM_UPDATES = SIM_READS | SIM_WRITES };

/* How undefined bytes travel from an instruction's sources (a, b, c and e, in that order) to its
 * results. */
typedef enum sim_propagation {
    SIM_MIXES,        /* any undefined byte makes the whole result undefined */
    SIM_CARRIES_UP,   /* a byte affects the same byte of the result, and those above it */
    SIM_BYTEWISE,     /* a byte affects only the same byte of the result */
    SIM_COPIES,       /* the results, end to end, are the bytes of the sources, end to end */
    SIM_KEEPS_FIRST,  /* the result is a, cut, extended or moved to another address window */
    SIM_SELECTS,      /* the result is a where the predicate c is true, and otherwise b */
    SIM_SHIFTS_LEFT,  /* a moves up by b bits */
    SIM_SHIFTS_RIGHT, /* a moves down by b bits */
    SIM_PERMUTES,     /* each hexadecimal digit of c picks a byte of a or b */
    SIM_EXTRACTS,     /* the result is the c bits of a that start at bit b */
    SIM_INSERTS,      /* the result is b, with the low e bits of a put in at bit c */
    SIM_MASKS,        /* bytewise, and a byte of zeros in one source hides the other's */
    SIM_MERGES,       /* bytewise, and a byte of ones in one source hides the other's */
    SIM_SHUFFLES,     /* the result is another lane's a; the other sources must be defined */
    SIM_TRANSFERS,    /* bytes move to or from memory; the address must be defined */
    SIM_CONSUMES      /* the sources decide where lanes go or whom they meet, so must be defined */
} sim_propagation;

/* What an instruction counts as in a profile. */
typedef enum sim_category {
    SIM_AS_ARITHMETIC,
    SIM_AS_CONVERSION,
    SIM_AS_MOVE, /* it passes a value on unchanged, whatever its type */
    SIM_AS_MEMORY,
    SIM_AS_BRANCH,
    SIM_AS_BARRIER,
    SIM_AS_COLLECTIVE,
    SIM_AS_CONTROL,
    SIM_AS_TENSOR, /* a product on the tensor cores */
    SIM_AS_NOTHING /* it is not in the PTX: the decoder added it */
} sim_category;

typedef struct sim_traits {
    uint8_t flow;        /* a sim_flow */
    uint8_t access;      /* SIM_READS, SIM_WRITES, both or neither */
    uint8_t propagation; /* a sim_propagation; for an instruction, ask sim_propagation_of */
    uint8_t category;    /* a sim_category; for an instruction, ask sim_category_of */
    bool is_sum;         /* its result is one of its sources, plus or minus something */
    bool is_copy;        /* with one source, its result is that value, perhaps in another type */
    bool is_noncoherent; /* it reads through a cache that the kernel's own writes do not reach */
} sim_traits;

/* X(name, flow, propagation, category, further traits) */
// clang-format off
#define SIM_OPERATIONS(X)                                                                          \
    X(OTHER,        PLAIN,      MIXES,        ARITHMETIC, )                                        \
    /* Arithmetic, on integers or floating-point numbers as the type says. */                      \
    X(ADD,          PLAIN,      CARRIES_UP,   ARITHMETIC, .is_sum = true)                          \
    X(SUB,          PLAIN,      CARRIES_UP,   ARITHMETIC, .is_sum = true)                          \
    X(MUL,          PLAIN,      CARRIES_UP,   ARITHMETIC, )                                        \
    X(MAD,          PLAIN,      CARRIES_UP,   ARITHMETIC, .is_sum = true)                          \
    X(FMA,          PLAIN,      MIXES,        ARITHMETIC, .is_sum = true)                          \
    X(NEG,          PLAIN,      CARRIES_UP,   ARITHMETIC, )                                        \
    X(ADDC,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(SUBC,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(MADC,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(MUL24,        PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(DIV,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(REM,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(ABS,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(MIN,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(MAX,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(RCP,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(SQRT,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(RSQRT,        PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(EX2,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(LG2,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    /* Logic and bit fields. */                                                                    \
    X(AND,          PLAIN,      MASKS,        ARITHMETIC, )                                        \
    X(OR,           PLAIN,      MERGES,       ARITHMETIC, )                                        \
    X(XOR,          PLAIN,      BYTEWISE,     ARITHMETIC, )                                        \
    X(NOT,          PLAIN,      BYTEWISE,     ARITHMETIC, )                                        \
    X(SHL,          PLAIN,      SHIFTS_LEFT,  ARITHMETIC, )                                        \
    X(SHR,          PLAIN,      SHIFTS_RIGHT, ARITHMETIC, )                                        \
    X(SHF,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(BFE,          PLAIN,      EXTRACTS,     ARITHMETIC, )                                        \
    X(BFI,          PLAIN,      INSERTS,      ARITHMETIC, )                                        \
    X(PRMT,         PLAIN,      PERMUTES,     ARITHMETIC, )                                        \
    X(POPC,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(CLZ,          PLAIN,      MIXES,        ARITHMETIC, )                                        \
    /* Comparisons, moves and conversions. */                                                      \
    X(SETP,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(SELP,         PLAIN,      SELECTS,      MOVE,       )                                        \
    X(MOV,          PLAIN,      COPIES,       MOVE,       .is_copy = true)                         \
    X(CVT,          PLAIN,      KEEPS_FIRST,  CONVERSION, .is_copy = true)                         \
    X(CVTA,         PLAIN,      KEEPS_FIRST,  ARITHMETIC, )                                        \
    X(READ_SPECIAL, PLAIN,      MIXES,        NOTHING,    ) /* such as %tid.x */                   \
    /* Memory. */                                                                                  \
    X(LD,           PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_READS)                     \
    X(LDU,          PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_READS,                     \
                                                          .is_noncoherent = true)                  \
    X(ST,           PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_WRITES)                    \
    X(ATOM,         PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_UPDATES)                   \
    X(RED,          PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_UPDATES)                   \
    X(DISCARD,      PLAIN,      CONSUMES,     MEMORY,     ) /* makes bytes undefined */            \
    X(FENCE,        PLAIN,      MIXES,        CONTROL,    ) /* and membar */                       \
    X(ALLOCA,       PLAIN,      MIXES,        CONTROL,    )                                        \
    X(STACKSAVE,    PLAIN,      MIXES,        CONTROL,    )                                        \
    X(STACKRESTORE, PLAIN,      MIXES,        CONTROL,    )                                        \
    /* Among the lanes of a warp, and the warps of a block. */                                     \
    X(SHFL,         COLLECTIVE, SHUFFLES,     COLLECTIVE, )                                        \
    X(VOTE,         COLLECTIVE, CONSUMES,     COLLECTIVE, )                                        \
    X(MATCH,        COLLECTIVE, CONSUMES,     COLLECTIVE, )                                        \
    X(REDUX,        COLLECTIVE, CONSUMES,     COLLECTIVE, )                                        \
    X(BAR_WARP,     COLLECTIVE, CONSUMES,     COLLECTIVE, ) /* __syncwarp */                       \
    X(ACTIVEMASK,   PLAIN,      MIXES,        CONTROL,    )                                        \
    X(BAR,          BARRIER,    CONSUMES,     BARRIER,    ) /* and barrier */                      \
    /* Clusters, and launches that overlap. */                                                     \
    X(MAPA,         PLAIN,      MIXES,        ARITHMETIC, )                                        \
    X(CLUSTER_ARRIVE, CLUSTER_BARRIER, CONSUMES, BARRIER, )                                        \
    X(CLUSTER_WAIT, CLUSTER_BARRIER, CONSUMES, BARRIER,   )                                        \
    X(GRID_TRIGGER, PLAIN,      CONSUMES,     CONTROL,    ) /* lets dependent launches start */    \
    X(GRID_WAIT,    PLAIN,      CONSUMES,     CONTROL,    ) /* waits for the launch before */      \
    X(ELECT,        COLLECTIVE, CONSUMES,     COLLECTIVE, )                                        \
    X(SETMAXNREG,   WHOLE_WARP, CONSUMES,     CONTROL,    )                                        \
    /* Asynchronous copies, and what waits for them. */                                            \
    X(CP_ASYNC,     PLAIN,      CONSUMES,     MEMORY,     )                                        \
    X(CP_BULK,      PLAIN,      CONSUMES,     MEMORY,     ) /* and cp.reduce.async.bulk */         \
    X(CP_TENSOR,    PLAIN,      CONSUMES,     MEMORY,     ) /* and its reduction */                \
    X(ST_ASYNC,     PLAIN,      CONSUMES,     MEMORY,     ) /* and red.async */                    \
    X(ASYNC_COMMIT, PLAIN,      CONSUMES,     CONTROL,    )                                        \
    X(ASYNC_WAIT,   PLAIN,      CONSUMES,     CONTROL,    )                                        \
    X(ASYNC_ARRIVE, PLAIN,      CONSUMES,     BARRIER,    ) /* cp.async.mbarrier.arrive */         \
    X(MBARRIER_INIT, PLAIN,     CONSUMES,     BARRIER,    )                                        \
    X(MBARRIER_INVAL, PLAIN,    CONSUMES,     BARRIER,    )                                        \
    X(MBARRIER_ARRIVE, PLAIN,   CONSUMES,     BARRIER,    ) /* and arrive_drop */                  \
    X(MBARRIER_TX,  PLAIN,      CONSUMES,     BARRIER,    ) /* expect_tx and complete_tx */        \
    X(MBARRIER_WAIT, PLAIN,     CONSUMES,     BARRIER,    ) /* test_wait and try_wait */           \
    X(PROXY_FENCE,  PLAIN,      CONSUMES,     CONTROL,    )                                        \
    X(TENSORMAP,    PLAIN,      CONSUMES,     MEMORY,     ) /* changes or copies a tensor map */   \
    /* Tensor cores. */                                                                            \
    X(LDMATRIX,     WHOLE_WARP, CONSUMES,     MEMORY,     )                                        \
    X(STMATRIX,     WHOLE_WARP, CONSUMES,     MEMORY,     )                                        \
    X(MOVMATRIX,    WHOLE_WARP, MIXES,        COLLECTIVE, )                                        \
    X(WMMA_LOAD,    WHOLE_WARP, CONSUMES,     MEMORY,     )                                        \
    X(WMMA_STORE,   WHOLE_WARP, CONSUMES,     MEMORY,     )                                        \
    X(MMA,          WHOLE_WARP, MIXES,        TENSOR,     ) /* and wmma.mma */                     \
    X(WGMMA,        WHOLE_WARP, MIXES,        TENSOR,     )                                        \
    X(WGMMA_FENCE,  WHOLE_WARP, CONSUMES,     CONTROL,    )                                        \
    X(WGMMA_COMMIT, WHOLE_WARP, CONSUMES,     CONTROL,    )                                        \
    X(WGMMA_WAIT,   WHOLE_WARP, CONSUMES,     CONTROL,    )                                        \
    /* Textures and surfaces. */                                                                   \
    X(TEX,          PLAIN,      MIXES,        MEMORY,     ) /* and tld4 */                         \
    X(TEXEL,        PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_READS, /* implied by tex */ \
                                                          .is_noncoherent = true)                  \
    X(SULD,         PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_READS,                     \
                                                          .is_noncoherent = true)                  \
    X(SUST,         PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_WRITES)                    \
    X(SURED,        PLAIN,      TRANSFERS,    MEMORY,     .access = SIM_UPDATES)                   \
    /* Control. */                                                                                 \
    X(BRA,          BRANCH,     CONSUMES,     BRANCH,     )                                        \
    X(BRX,          SWITCH,     CONSUMES,     BRANCH,     )                                        \
    X(CALL,         CALL,       CONSUMES,     CONTROL,    )                                        \
    X(RET,          RETURN,     CONSUMES,     CONTROL,    )                                        \
    X(EXIT,         EXIT,       CONSUMES,     CONTROL,    )                                        \
    X(TRAP,         PLAIN,      MIXES,        CONTROL,    ) /* and brkpt */                        \
    X(NANOSLEEP,    PLAIN,      MIXES,        CONTROL,    )                                        \
    X(HINT,         PLAIN,      MIXES,        CONTROL,    ) /* changes nothing, like prefetch */   \
    X(REFUSED,      PLAIN,      MIXES,        CONTROL,    ) /* faults, and says why */

typedef enum sim_operation {
#define SIM_OPERATION_NAME(name, ...) OP_##name,
    SIM_OPERATIONS(SIM_OPERATION_NAME)
#undef SIM_OPERATION_NAME
    OP_COUNT
} sim_operation;
// clang-format on

/* The table above, by operation. */
extern const sim_traits sim_operation_traits[OP_COUNT];

#endif
