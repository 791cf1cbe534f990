/* Following a value through one function's instructions, without running them.
 *
 * What depends on the value is marked, pass after pass, until nothing more is. A mark is on a
 * register, or on all the memory at some offset from any base. That is enough to follow arguments,
 * results and the variables that -G keeps on the stack. What is assigned under a marked branch is
 * marked too, as `done` is in `if (*flag) done = true;`.
 *
 * Several of the PTX's registers may share one row. But a register that shares its row is written
 * and read with no jump target in between. So within such a stretch the latest write to a row
 * decides, and elsewhere any write does. */
#include "analysis/core/control.h"

#include <stdlib.h>

enum {
    WORD_BYTES = 4,
    MEMORY_WORDS = 256, /* offsets that differ by a multiple of this many words share a mark */
    MAX_PASSES = 16,
    ACCUMULATION_REACH = 16 /* instructions between a load, a sum and a store, at most */
};

typedef struct row_mark {
    uint32_t written_in; /* the stretch of its latest write */
    bool is_marked;      /* by that write */
    bool was_ever_marked;
} row_mark;

typedef struct walk {
    const sim_code *code;
    uint32_t source; /* the instruction whose result is followed */
    row_mark *rows;  /* by the row's offset in words */
    bool memory[MEMORY_WORDS];
    uint32_t stretch;          /* counts the stretches between jump targets, over all passes */
    uint32_t controlled_until; /* the instructions before this one are under a marked branch */
    bool has_new_marks;
} walk;

/* NULL for a constant. */
static row_mark *row_of(const walk *w, sim_operand operand) {
    if (!operand.width || operand.bank != SIM_FRAME)
        return NULL;
    return &w->rows[operand.offset / WORD_BYTES];
}

static bool *memory_at(walk *w, uint64_t offset) {
    return &w->memory[offset / WORD_BYTES % MEMORY_WORDS];
}

static bool is_marked(const walk *w, sim_operand operand) {
    const row_mark *row = row_of(w, operand);
    if (!row)
        return false;
    return row->written_in == w->stretch ? row->is_marked : row->was_ever_marked;
}

static void set_mark(walk *w, bool *mark) {
    if (!*mark)
        w->has_new_marks = true;
    *mark = true;
}

static bool has_marked_input(walk *w, const sim_instruction *i) {
    bool found = is_marked(w, i->guard);
    for (int k = 0; k < i->source_count; k++)
        found |= is_marked(w, i->sources[k]);
    if (i->access == SIM_READS && i->order == SIM_WEAK && i->space != PTX_PARAM)
        found |= *memory_at(w, i->offset);
    for (uint32_t k = 0; i->flow == SIM_CALL && k < i->call->argument_count; k++)
        found |= *memory_at(w, i->call->arguments[k].address);
    return found;
}

static void write_outputs(walk *w, const sim_instruction *i, bool marks) {
    for (int k = 0; k < i->result_count; k++) {
        row_mark *row = row_of(w, i->results[k]);
        if (!row)
            continue;
        /* A write under a guard predicate may leave the earlier value. */
        row->is_marked = marks || (i->guard.width && is_marked(w, i->results[k]));
        row->written_in = w->stretch;
        if (marks)
            set_mark(w, &row->was_ever_marked);
    }
    if (marks && i->access == SIM_WRITES && i->order == SIM_WEAK)
        set_mark(w, memory_at(w, i->offset));
    if (marks && i->flow == SIM_CALL && i->call->result_count) {
        const sim_variable *result = i->call->results;
        for (uint32_t at = 0; at < result->size && at < MEMORY_WORDS * WORD_BYTES; at += WORD_BYTES)
            set_mark(w, memory_at(w, result->address + at));
    }
}

/* Whether the instruction can leave a loop around the source, or repeat it. */
static bool steers_loop(const walk *w, uint32_t index) {
    const sim_instruction *i = &w->code->instructions[index];
    uint32_t jump_count;
    const uint32_t *jumps = sim_jumps_of(i, &jump_count);
    if (!jump_count && !sim_leaves_function(i))
        return false;
    const chk_loop loop = chk_loop_around(w->code, w->source, index);
    if (loop.last == CHK_NOWHERE)
        return false;
    bool steers = sim_leaves_function(i) || index == loop.last;
    for (uint32_t k = 0; k < jump_count; k++)
        steers |= jumps[k] > loop.last;
    return steers;
}

/* Carries the marks through one instruction. True if it makes that use of a marked value. */
static bool step(walk *w, uint32_t index, chk_use use) {
    const sim_instruction *i = &w->code->instructions[index];
    const bool marks = has_marked_input(w, i) || index < w->controlled_until || index == w->source;
    write_outputs(w, i, marks);
    if (!marks)
        return false;
    uint32_t jump_count;
    const uint32_t *jumps = sim_jumps_of(i, &jump_count);
    for (uint32_t k = 0; k < jump_count; k++)
        if (jumps[k] > w->controlled_until)
            w->controlled_until = jumps[k];
    return use == CHK_IS_COMPARED ? i->op == OP_SETP : steers_loop(w, index);
}

static bool pass_finds_use(walk *w, chk_use use) {
    const sim_graph *graph = &w->code->graph;
    w->controlled_until = 0;
    for (uint32_t b = 0; b < graph->block_count; b++) {
        const sim_basic_block *block = &graph->blocks[b];
        if (b == 0 || block->is_target)
            w->stretch++;
        for (uint32_t index = block->first; index < block->end; index++)
            if (step(w, index, use))
                return true;
    }
    return false;
}

bool chk_result_is_used(ana_heap *heap, const sim_code *code, uint32_t index, chk_use use) {
    if (use == CHK_ENDS_LOOP && !chk_in_one_loop(code, index, index))
        return false;
    walk w = {.code = code,
              .source = index,
              .rows = ana_allocate(heap, code->register_bytes / WORD_BYTES, sizeof(row_mark)),
              .has_new_marks = true};
    bool is_used = false;
    for (int pass = 0; pass < MAX_PASSES && w.has_new_marks && !is_used; pass++) {
        w.has_new_marks = false;
        is_used = pass_finds_use(&w, use);
    }
    free(w.rows);
    return is_used;
}

static bool is_same_operand(sim_operand a, sim_operand b) {
    return a.bank == b.bank && a.offset == b.offset && a.width == b.width;
}

/* The nearby instruction before `user` that computed the operand, looking through copies. */
static const sim_instruction *producer_of(const sim_code *code, const sim_instruction *user,
                                          sim_operand operand) {
    const sim_instruction *i = user;
    while (i > code->instructions && user - i < ACCUMULATION_REACH) {
        i--;
        if (i->flow != SIM_PLAIN)
            return NULL;
        if (!i->result_count || !is_same_operand(i->results[0], operand))
            continue;
        if (i->source_count != 1 || !sim_traits_of(i)->is_copy)
            return i;
        operand = i->sources[0];
    }
    return NULL;
}

bool chk_store_accumulates(const sim_code *code, uint32_t index) {
    const sim_instruction *store = &code->instructions[index];
    const sim_instruction *sum = producer_of(code, store, store->sources[1]);
    if (!sum || !sim_traits_of(sum)->is_sum)
        return false;
    for (int k = 0; k < sum->source_count; k++) {
        const sim_instruction *load = producer_of(code, sum, sum->sources[k]);
        if (load && load->access == SIM_READS && load->offset == store->offset &&
            is_same_operand(load->sources[0], store->sources[0]))
            return true;
    }
    return false;
}
