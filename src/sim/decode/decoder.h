/* Decoding one function. Its steps are: read the instructions, lay them out, fuse products into
 * sums, and compact the registers. */
#ifndef GS_SIM_DECODE_DECODER_H
#define GS_SIM_DECODE_DECODER_H

#include "sim/isa/form.h"

/* What a kernel's functions share while they are decoded. */
typedef struct sim_linker {
    gsim_kernel *kernel;
    gs_arena scratch;
    gs_dict forms;  /* by opcode */
    gs_dict shared; /* a slot for each variable, by name and module */
    const sim_symbol **pending;
    size_t pending_count;
    uint32_t object_count;
    bool calls_pointers;
    bool is_direct; /* the kernel reaches the function at hand by name */
    jmp_buf out_of_memory;
} sim_linker;

struct sim_decoder {
    sim_linker *linker;
    const sim_symbol *symbol;
    sim_code *code;
    gs_arena scratch;
    ptx_body body;
    uint32_t *addresses; /* of the body's variables */
    gs_dict places, constants;
    gs_text constant_bytes;

    /* Until the layout, a target is an index into the body's instructions, and `firsts` gives the
     * first of these that came from each. */
    sim_instruction *list;
    uint32_t count, *firsts;
    uint32_t register_count;

    const ptx_instruction *text; /* the one being read */
    ptx_type types[3];
    const char *refusal;
    jmp_buf refused;
};

/* link.c */
void *sim_need(sim_linker *linker, const void *allocated);
void *sim_keep(sim_decoder *d, size_t bytes);
void *sim_borrow(sim_decoder *d, size_t bytes);
const sim_code *sim_reach_function(sim_linker *linker, const sim_symbol *function);
uint32_t sim_shared_address(sim_decoder *d, const ptx_variable *variable, const void *owner);

/* function.c. A refusal makes the instruction one that cannot run; it goes on from its opcode. */
void sim_decode_function(sim_decoder *d);
_Noreturn void sim_refuse(sim_decoder *d, const char *format, ...) GS_PRINTF(2, 3);
void sim_emit(sim_decoder *d, const sim_instruction *i);
sim_instruction sim_implied(sim_decoder *d, const char *opcode);

/* operands.c */
sim_operand sim_decode_source(sim_decoder *d, const ptx_operand *text, ptx_type type);
sim_operand sim_decode_result(sim_decoder *d, const ptx_operand *text, ptx_type type);
sim_operand sim_constant(sim_decoder *d, uint64_t value, ptx_type type);
void sim_decode_operands(sim_decoder *d, sim_instruction *i, const char *pattern);
void sim_add_operands(sim_decoder *d, sim_instruction *i, const ptx_operand *text, ptx_type type,
                      bool is_result);
const sim_symbol *sim_symbol_named(const sim_decoder *d, const ptx_operand *text);

/* These two amend the body, before its instructions are read. */
void sim_find_inlined_calls(sim_decoder *d);
void sim_find_objects(sim_decoder *d);

void sim_lay_out(sim_decoder *d);
void sim_build_graph(sim_decoder *d);
void sim_contract(sim_decoder *d);
void sim_compact_registers(sim_decoder *d);

/* The places that an instruction may jump to. */
static inline uint32_t *sim_targets(sim_instruction *i, uint32_t *count) {
    *count = i->flow == SIM_SWITCH ? i->target_count : i->flow == SIM_BRANCH;
    return i->flow == SIM_SWITCH ? i->targets : &i->target;
}

/* The guard, the sources and then the results, or NULL after the last. */
static inline sim_operand *sim_operand_at(sim_instruction *i, int k) {
    if (k <= i->source_count)
        return k ? &i->sources[k - 1] : &i->guard;
    return k - 1 - i->source_count < i->result_count ? &i->results[k - 1 - i->source_count] : NULL;
}

static inline bool sim_is_register(sim_operand operand) {
    return operand.width && operand.bank == SIM_FRAME;
}

#endif
