/* Following a value through one function's instructions, without running them.
 *
 * What depends on the value is marked, pass after pass, until nothing more is. A mark is on a
 * *place*: that of a register, or one that stands for all the memory at some offset from any base,
 * which is enough to follow arguments, results and the variables that -G keeps on the stack. What
 * is assigned under a marked branch is marked too, as `done` is in `if (*flag) done = true;`.
 *
 * Registers share places. But one that does so is written in the basic block that reads it, so
 * there the latest write decides; elsewhere, any write does. */
#include "analysis/control.h"

#include <stdlib.h>

enum { MEMORY_PLACES = 256, MOST_PASSES = 16, ACCUMULATION_REACH = 16 };

typedef struct place {
    uint32_t written_in; /* the basic block of its latest write, counted over all passes from 1 */
    bool is_marked;      /* by that write */
    bool was_ever_marked;
} place;

typedef struct walk {
    const sim_code *code;
    uint32_t source; /* the instruction whose result is followed */
    place *registers;
    bool *starts_block;
    bool memory[MEMORY_PLACES];
    uint32_t block;
    uint32_t controlled_until; /* the instructions before this one are under a marked branch */
    bool has_grown;
} walk;

static place *place_of(const walk *w, sim_operand operand) {
    return operand.width && operand.bank == SIM_FRAME ? &w->registers[operand.offset / 4] : NULL;
}

static bool *memory_at(walk *w, uint64_t offset) {
    return &w->memory[offset / 4 % MEMORY_PLACES];
}

static bool is_marked(const walk *w, sim_operand operand) {
    const place *p = place_of(w, operand);
    return p && (p->written_in == w->block ? p->is_marked : p->was_ever_marked);
}

static void mark(walk *w, bool *flag) {
    w->has_grown |= !*flag;
    *flag = true;
}

static bool has_marked_input(walk *w, const sim_instruction *i) {
    bool found = is_marked(w, i->guard);
    for (int k = 0; k < i->source_count; k++)
        found |= is_marked(w, i->sources[k]);
    if (i->access == SIM_READS && !i->order && i->space != PTX_PARAM)
        found |= *memory_at(w, i->offset);
    for (uint32_t k = 0; i->flow == SIM_CALL && k < i->call->argument_count; k++)
        found |= *memory_at(w, i->call->arguments[k].address);
    return found;
}

static void write_outputs(walk *w, const sim_instruction *i, bool marks) {
    for (int k = 0; k < i->result_count; k++) {
        place *p = place_of(w, i->results[k]);
        if (!p)
            continue;
        p->is_marked = marks || (i->guard.width && is_marked(w, i->results[k]));
        p->written_in = w->block;
        if (marks)
            mark(w, &p->was_ever_marked);
    }
    if (marks && i->access == SIM_WRITES && !i->order)
        mark(w, memory_at(w, i->offset));
    if (marks && i->flow == SIM_CALL && i->call->result_count) {
        const sim_variable *result = i->call->results;
        for (uint32_t at = 0; at < result->size && at < 4 * MEMORY_PLACES; at += 4)
            mark(w, memory_at(w, result->address + at));
    }
}

/* Whether the instruction can leave a loop around the source, or repeat it. */
static bool steers_loop(const walk *w, uint32_t index) {
    const sim_instruction *i = &w->code->instructions[index];
    uint32_t jump_count;
    const uint32_t *jumps = chk_jumps_of(i, &jump_count);
    const bool leaves = i->flow == SIM_RETURN || i->flow == SIM_EXIT;
    if (!jump_count && !leaves)
        return false;
    const chk_loop loop = chk_loop_around(w->code, w->source, index);
    if (loop.last == CHK_NOWHERE)
        return false;
    bool steers = leaves || index == loop.last;
    for (uint32_t k = 0; k < jump_count; k++)
        steers |= jumps[k] > loop.last;
    return steers;
}

static bool finds_use(walk *w, chk_use_kind use) {
    w->controlled_until = 0;
    for (uint32_t index = 0; index < w->code->instruction_count; index++) {
        const sim_instruction *i = &w->code->instructions[index];
        w->block += w->starts_block[index];
        const bool marks =
            has_marked_input(w, i) || index < w->controlled_until || index == w->source;
        write_outputs(w, i, marks);
        if (!marks)
            continue;
        if (use == CHK_IS_COMPARED ? chk_is(i, "setp") : steers_loop(w, index))
            return true;
        uint32_t jump_count;
        const uint32_t *jumps = chk_jumps_of(i, &jump_count);
        for (uint32_t k = 0; k < jump_count; k++)
            if (jumps[k] > w->controlled_until)
                w->controlled_until = jumps[k];
    }
    return false;
}

bool chk_result_is_used(const sim_code *code, uint32_t index, chk_use_kind use) {
    if (use == CHK_ENDS_LOOP && chk_loop_around(code, index, index).last == CHK_NOWHERE)
        return false;
    const size_t register_bytes = code->register_bytes / 4 * sizeof(place);
    char *storage = chk_allocate(1, register_bytes + code->instruction_count);
    walk w = {.code = code,
              .source = index,
              .registers = (place *)storage,
              .starts_block = (bool *)(storage + register_bytes),
              .has_grown = true};
    w.starts_block[0] = true;
    for (uint32_t k = 0; k < code->instruction_count; k++) {
        uint32_t jump_count;
        const uint32_t *jumps = chk_jumps_of(&code->instructions[k], &jump_count);
        while (jump_count--)
            w.starts_block[jumps[jump_count]] = true;
    }
    bool is_used = false;
    for (int pass = 0; pass < MOST_PASSES && w.has_grown && !is_used; pass++) {
        w.has_grown = false;
        is_used = finds_use(&w, use);
    }
    free(storage);
    return is_used;
}

static bool is_same_operand(sim_operand a, sim_operand b) {
    return a.bank == b.bank && a.offset == b.offset && a.width == b.width;
}

/* The nearby instruction before `user` that computed the operand, looking through copies. */
static const sim_instruction *maker_of(const sim_code *code, const sim_instruction *user,
                                       sim_operand operand) {
    for (const sim_instruction *i = user;
         i > code->instructions && user - i < ACCUMULATION_REACH;) {
        i--;
        if (i->flow != SIM_PLAIN)
            return NULL;
        if (!i->result_count || !is_same_operand(i->results[0], operand))
            continue;
        if (i->source_count != 1 || !(chk_is(i, "mov") || chk_is(i, "cvt")))
            return i;
        operand = i->sources[0];
    }
    return NULL;
}

bool chk_store_accumulates(const sim_code *code, uint32_t index) {
    const sim_instruction *store = &code->instructions[index];
    const sim_instruction *sum = maker_of(code, store, store->sources[1]);
    if (!sum ||
        !(chk_is(sum, "add") || chk_is(sum, "sub") || chk_is(sum, "fma") || chk_is(sum, "mad")))
        return false;
    for (int k = 0; k < sum->source_count; k++) {
        const sim_instruction *load = maker_of(code, sum, sum->sources[k]);
        if (load && load->access == SIM_READS && load->offset == store->offset &&
            is_same_operand(load->sources[0], store->sources[0]))
            return true;
    }
    return false;
}
