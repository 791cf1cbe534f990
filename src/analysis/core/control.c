/* Loops and reachability, from the control-flow graph that the decoder has kept. */
#include "analysis/core/control.h"

#include <stdlib.h>

/* The first jump at or after the later instruction that goes back to the earlier one, or before. */
chk_loop chk_loop_around(const sim_code *code, uint32_t one, uint32_t other) {
    const sim_graph *graph = &code->graph;
    const uint32_t earlier = one < other ? one : other;
    const uint32_t later = one < other ? other : one;
    for (uint32_t b = graph->block_of[later]; b < graph->block_count; b++) {
        const uint32_t last = graph->blocks[b].end - 1;
        const sim_instruction *i = &code->instructions[last];
        if (i->flow == SIM_BRANCH && i->target <= earlier)
            return (chk_loop){.first = i->target, .last = last};
    }
    return (chk_loop){.first = CHK_NOWHERE, .last = CHK_NOWHERE};
}

/* A depth-first search over basic blocks. */
typedef struct search {
    const sim_graph *graph;
    uint32_t goal, avoided;
    uint32_t *pending; /* blocks that have been reached and not yet followed */
    uint32_t pending_count;
    bool *is_reached;
} search;

/* Follows a block from one of its instructions on. True if that comes to the goal. */
static bool follow(search *s, uint32_t from) {
    const sim_basic_block *block = &s->graph->blocks[s->graph->block_of[from]];
    const bool is_cut = from <= s->avoided && s->avoided < block->end;
    const uint32_t end = is_cut ? s->avoided : block->end;
    if (from <= s->goal && s->goal < end)
        return true;
    if (is_cut)
        return false;
    for (uint32_t k = 0; k < block->successor_count; k++) {
        const uint32_t successor = block->successors[k];
        if (!s->is_reached[successor])
            s->pending[s->pending_count++] = successor;
        s->is_reached[successor] = true;
    }
    return block->may_leave && s->goal == CHK_NOWHERE;
}

bool chk_reaches(ana_heap *heap, const sim_code *code, uint32_t from, uint32_t to,
                 uint32_t avoided) {
    const sim_graph *graph = &code->graph;
    uint32_t *storage = ana_allocate(heap, graph->block_count, sizeof(uint32_t) + sizeof(bool));
    search s = {.graph = graph,
                .goal = to,
                .avoided = avoided,
                .pending = storage,
                .is_reached = (bool *)(storage + graph->block_count)};
    bool is_found = follow(&s, from);
    while (!is_found && s.pending_count) {
        s.pending_count--;
        is_found = follow(&s, graph->blocks[s.pending[s.pending_count]].first);
    }
    free(storage);
    return is_found;
}
