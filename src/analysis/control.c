#include "analysis/control.h"

#include <stdlib.h>

const uint32_t *chk_jumps_of(const sim_instruction *i, uint32_t *count) {
    if (i->flow == SIM_SWITCH) {
        *count = i->target_count;
        return i->targets;
    }
    *count = i->flow == SIM_BRANCH;
    return &i->target;
}

chk_loop chk_loop_around(const sim_code *code, uint32_t one, uint32_t other) {
    const uint32_t low = one < other ? one : other;
    const uint32_t high = one < other ? other : one;
    for (uint32_t k = high; k < code->instruction_count; k++) {
        const sim_instruction *i = &code->instructions[k];
        if (i->flow == SIM_BRANCH && i->target <= low)
            return (chk_loop){.first = i->target, .last = k};
    }
    return (chk_loop){.first = CHK_NOWHERE, .last = CHK_NOWHERE};
}

typedef struct search {
    uint32_t *pending, pending_count;
    bool *is_met;
} search;

static void meet(search *s, uint32_t index) {
    if (!s->is_met[index])
        s->pending[s->pending_count++] = index;
    s->is_met[index] = true;
}

bool chk_reaches(const sim_code *code, uint32_t from, uint32_t to, uint32_t avoided) {
    const uint32_t count = code->instruction_count;
    uint32_t *storage = chk_allocate(count, sizeof(uint32_t) + sizeof(bool));
    search s = {.pending = storage, .is_met = (bool *)(storage + count)};
    bool is_reached = false;
    meet(&s, from);
    while (s.pending_count && !is_reached) {
        const uint32_t index = s.pending[--s.pending_count];
        if (index == avoided)
            continue;
        const sim_instruction *i = &code->instructions[index];
        const bool leaves = i->flow == SIM_RETURN || i->flow == SIM_EXIT;
        is_reached = index == to || (leaves && to == CHK_NOWHERE);
        uint32_t jump_count;
        const uint32_t *jumps = chk_jumps_of(i, &jump_count);
        for (uint32_t k = 0; k < jump_count; k++)
            meet(&s, jumps[k]);
        if ((i->guard.width || !(leaves || jump_count)) && index + 1 < count)
            meet(&s, index + 1);
    }
    free(storage);
    return is_reached;
}
