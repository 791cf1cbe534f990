/* Keeping accumulators right while their product is in flight.
 *
 * A product writes its accumulators late, and PTX forbids touching them before its wait. But the
 * PTX of correct source code does touch them: the compiler copies them at the end of a loop, splits
 * pairs of f16, and under -G keeps them in local memory. ptxas later removes those copies, or makes
 * the product finish before them.
 *
 * So does the simulator. An instruction that only moves an accumulator, or that writes one, first
 * completes the warp's products. That covers none of them, so a checker still takes them to be in
 * flight. An instruction that computes with an accumulator, or stores it where other threads can
 * see it, gets the stale value.
 *
 * A register that a wgmma names has its row to itself, so a late write can hit no other. */
#include "sim/async/issue.h"
#include "sim/hopper/hopper.h"
#include "sim/hopper/wgmma.h"

bool sim_only_moves(const sim_instruction *i) {
    switch (i->op) {
    case OP_MOV:
    case OP_SELP:
    case OP_PRMT:
    case OP_SHL:
    case OP_SHR:
    case OP_AND:
    case OP_OR:
    case OP_BFE:
    case OP_BFI: return true;
    case OP_CVT: return !sim_is_real(i->type) && !sim_is_real(i->other_type);
    default: return false;
    }
}

static bool may_store_locally(const sim_instruction *i) {
    return i->op == OP_ST && i->space != PTX_GLOBAL && i->space != PTX_SHARED;
}

static bool names_any(const bool *registers, const sim_operand *operands, uint32_t count) {
    for (uint32_t k = 0; k < count; k++)
        if (sim_is_register(operands[k]) && registers[operands[k].offset])
            return true;
    return false;
}

static void add_registers(bool *registers, const sim_operand *operands, uint32_t count) {
    for (uint32_t k = 0; k < count; k++)
        if (sim_is_register(operands[k]))
            registers[operands[k].offset] = true;
}

void sim_find_accumulators(sim_decoder *d) {
    bool *accumulators = NULL;
    for (const sim_instruction *i = d->list; i < d->list + d->count; i++) {
        if (i->op != OP_WGMMA)
            continue;
        if (!accumulators) {
            accumulators = sim_borrow(d, d->register_count);
            d->is_pinned = sim_borrow(d, d->register_count);
        }
        const sim_wgmma *detail = sim_wgmma_of(i);
        add_registers(accumulators, i->results, i->result_count);
        add_registers(d->is_pinned, i->results, i->result_count);
        if (detail->has_a_in_registers)
            add_registers(d->is_pinned, &i->sources[detail->factors[SIM_FACTOR_A]],
                          SIM_WGMMA_A_REGISTERS);
    }
    if (!accumulators)
        return;
    d->completes_products = sim_borrow(d, d->count);
    for (uint32_t k = 0; k < d->count; k++) {
        const sim_instruction *i = &d->list[k];
        const bool moves = (sim_only_moves(i) || may_store_locally(i)) &&
                           names_any(accumulators, i->sources, i->source_count);
        const bool writes = names_any(accumulators, i->results, i->result_count);
        d->completes_products[k] = i->op != OP_WGMMA && (moves || writes);
    }
}

/* A function's `watch`. */
struct sim_watch {
    uint32_t count;
    sim_handler *own_handlers[]; /* by instruction, of those that complete products first */
};

static void complete_products_first(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_code *code = w->frame->code;
    if (w->has_uncommitted_product || w->product_groups)
        sim_async_hurry(w, SIM_PRODUCT_QUEUE);
    code->watch->own_handlers[i - code->instructions](w, i, mask);
}

void sim_watch_accumulators(sim_decoder *d) {
    sim_code *code = d->code;
    if (!d->completes_products)
        return;
    struct sim_watch *watch = sim_keep(d, sizeof *watch + d->count * sizeof(sim_handler *));
    watch->count = d->count;
    code->watch = watch;
    for (uint32_t k = 0; k < watch->count; k++) {
        sim_instruction *i = &code->instructions[k];
        if (d->completes_products[k] && i->run) {
            watch->own_handlers[k] = i->run;
            i->run = complete_products_first;
        }
    }
}
