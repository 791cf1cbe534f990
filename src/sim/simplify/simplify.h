/* Simplifying the code that -G makes, which is what a check runs unless told otherwise.
 *
 * Such code calls a function for each intrinsic, copies each value several times, and keeps
 * variables on the stack. Simplifying removes that, and nothing else. It never moves, merges or
 * removes an access to global or shared memory, a barrier, a collective, or a branch on a value
 * that is not known. Every instruction keeps its source location. So a check has the same things to
 * find, at the same lines.
 *
 *   inline.c    puts small functions in place of their calls
 *   flow.c      finds the basic blocks, and which of them dominate which
 *   values.c    follows copies, numbers and addresses in the frame, and removes unread results
 *   cells.c     moves variables from the frame to registers
 *   jumps.c     removes jumps that lead only to other jumps
 *   simplify.c  runs those in turn
 *
 * A function is simplified after those that it calls, while its registers still have numbers. */
#ifndef GS_SIM_SIMPLIFY_SIMPLIFY_H
#define GS_SIM_SIMPLIFY_SIMPLIFY_H

#include "sim/decode/decoder.h"
#include "sim/isa/special.h"

/* An instruction that has been removed leaves a gap, so that the others keep their indices. */
static inline void sim_make_gap(sim_instruction *i) {
    *i = (sim_instruction){.op = OP_HINT};
}

static inline bool sim_is_gap(const sim_instruction *i) {
    return i->op == OP_HINT && !i->form;
}

/* Runs the next statement with `each` as the guard, and then as each source. */
#define SIM_EACH_INPUT(each, i)                                                                    \
    for (sim_operand *each = &(i)->guard; each; each = sim_next_input(i, each))

static inline sim_operand *sim_next_input(sim_instruction *i, sim_operand *input) {
    if (input == &i->guard)
        return i->source_count ? i->sources : NULL;
    return input + 1 < i->sources + i->source_count ? input + 1 : NULL;
}

static inline bool sim_is_frame_access(const sim_instruction *i) {
    return (i->op == OP_LD || i->op == OP_ST) && i->space == PTX_LOCAL && !i->sources[0].width;
}

static inline bool sim_reads_frame_start(const sim_instruction *i) {
    return i->op == OP_READ_SPECIAL && i->special == SIM_FRAME_START;
}

/* A type that fills a row of that width. */
static inline ptx_type sim_type_of_row(uint8_t width) {
    return width == SIM_PREDICATE_WIDTH ? PTX_PRED : ptx_type_of(PTX_KIND_BITS, width);
}

typedef enum sim_knowledge {
    SIM_UNKNOWN,
    SIM_IS_NUMBER,
    SIM_IS_IN_FRAME /* the local address of the frame's start, plus a number */
} sim_knowledge;

/* What is known of a register. */
typedef struct sim_facts {
    uint32_t reads, writes;
    uint32_t writer; /* the index of the last instruction that writes it */

    /* It is written once, with no guard, and that write dominates every read. Only such a register
     * can have any `knowledge`, or an `original`. */
    bool is_settled;
    uint8_t knowledge;
    uint64_t number;

    /* The register that it is a copy of, as that was at the time. A predicate may be negated. */
    sim_operand original;
} sim_facts;

typedef struct sim_edge {
    uint32_t from;
    struct sim_edge *next;
} sim_edge;

typedef struct sim_node {
    uint32_t first, end; /* the basic block's instructions */
    sim_edge *predecessors;
    uint32_t dominator; /* the nearest */

    /* In the tree of dominators, it has this number and its descendants the ones that follow. */
    uint32_t tree_number, tree_size;
    uint64_t search; /* the latest that has come to it */
} sim_node;

/* One function while it is simplified. */
typedef struct sim_simplifier {
    sim_decoder *d;
    sim_facts *facts; /* by register, with room for those that cells.c adds */
    sim_node *nodes;
    uint32_t *node_of; /* for each instruction */
    uint32_t *stack;   /* with room for every node */
    uint64_t search_count;
} sim_simplifier;

/* ---- inline.c ---- */

/* Also leaves a gap after each vector access, for each of its elements but the first. */
void sim_inline_calls(sim_decoder *d);

/* Keeps a copy of the function for its callers, if it can be inlined. */
void sim_offer_for_inlining(sim_decoder *d);

/* ---- flow.c. Removing an edge leaves all of this true. ---- */

/* The instructions must be laid out. */
void sim_find_flow(sim_simplifier *s);

/* Whether every way to the second instruction passes the first. */
bool sim_dominates(const sim_simplifier *s, uint32_t first, uint32_t second);

/* Whether nothing can write the register between one instruction and another that it dominates.
 * False if they are far apart. */
bool sim_is_kept(sim_simplifier *s, uint32_t number, uint32_t from, uint32_t to);

/* ---- values.c ---- */

/* Works out the facts anew, and puts what they say in place of the registers. */
void sim_follow_values(sim_simplifier *s);

/* Takes an instruction's reads off the facts, and leaves a gap. */
void sim_remove(sim_simplifier *s, sim_instruction *i);

/* Whether the instruction has results, and neither the code nor the checker needs them. */
bool sim_is_unwanted(const sim_simplifier *s, const sim_instruction *i);

/* Removes what only moves a value that nothing reads, or computes one that is known. */
void sim_remove_unread(sim_simplifier *s);

/* Where a result is only copied, writes it to the copy's register in the first place. */
void sim_write_in_place(sim_simplifier *s);

/* ---- cells.c ---- */

/* Returns whether it has changed anything. */
bool sim_promote_cells(sim_simplifier *s);

/* ---- jumps.c ---- */

/* Closes the gaps too. */
void sim_shorten_jumps(sim_decoder *d);

#endif
