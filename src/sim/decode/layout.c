/* Orders a function's basic blocks so that each comes after all that lead to it, apart from loops'
 * jumps back, and so that each loop lies together with one such jump, at its end.
 *
 * The scheduler runs the lanes that are furthest back first. In this order, that makes lanes meet
 * again wherever their paths do, and go round a loop in step. */
#include "sim/decode/decoder.h"

#define NONE UINT32_MAX

typedef struct edge {
    uint32_t from;
    struct edge *next;
} edge;

typedef struct block {
    uint32_t first, end;    /* its instructions */
    uint32_t visited;       /* how many successors the search has tried */
    uint32_t entered, left; /* by the search's clock; 0 if it is not reachable */
    edge *predecessors;
    uint32_t header; /* of the innermost loop that it is in, its own apart */
    uint32_t merged; /* towards the outermost loop found so far */
    bool is_header, has_latch;
    uint32_t span, slot, next_slot; /* in the new order, with the blocks of its loop */
} block;

typedef struct graph {
    sim_decoder *d;
    block *blocks;
    uint32_t count, *block_of;
    uint32_t *finished, finished_count; /* in the order that the search left them */
    uint32_t *stack;
} graph;

static bool falls_through(const sim_instruction *i) {
    bool leaves = i->flow == SIM_BRANCH || i->flow == SIM_SWITCH || i->flow == SIM_RETURN ||
                  i->flow == SIM_EXIT;
    return !leaves || i->guard.width;
}

static void find_blocks(graph *g) {
    sim_decoder *d = g->d;
    uint32_t *marks = g->block_of = sim_borrow(d, (d->count + 1) * sizeof *marks);
    uint32_t count;
    marks[0] = 1;
    for (uint32_t k = 0; k < d->count; k++) {
        uint32_t *targets = sim_targets(&d->list[k], &count);
        for (uint32_t j = 0; j < count; j++)
            marks[targets[j] = d->firsts[targets[j]]] = 1;
        marks[k + 1] |= count || !falls_through(&d->list[k]);
    }
    for (uint32_t k = 0; k < d->count; k++)
        g->count += marks[k];
    g->blocks = sim_borrow(d, g->count * sizeof *g->blocks);
    for (uint32_t k = 0, b = NONE; k < d->count; k++) {
        if (marks[k] && ++b < g->count)
            g->blocks[b] = (block){k, .header = NONE, .merged = b, .span = 1};
        g->blocks[marks[k] = b].end = k + 1;
    }
}

/* The block that follows is tried last, so that it tends to stay next. */
static uint32_t successor(const graph *g, uint32_t b, uint32_t k) {
    sim_instruction *last = &g->d->list[g->blocks[b].end - 1];
    uint32_t count;
    uint32_t *targets = sim_targets(last, &count);
    return k < count ? g->block_of[targets[k]] : k == count && falls_through(last) ? b + 1 : NONE;
}

static void search(graph *g) {
    uint32_t depth = 1;
    uint32_t clock = 1;
    g->stack[0] = 0;
    g->blocks[0].entered = clock++;
    while (depth) {
        uint32_t b = g->stack[depth - 1];
        uint32_t next = successor(g, b, g->blocks[b].visited++);
        if (next == NONE) {
            g->blocks[b].left = clock++;
            g->finished[g->finished_count++] = g->stack[--depth];
            continue;
        }
        edge *e = sim_borrow(g->d, sizeof *e);
        *e = (edge){b, g->blocks[next].predecessors};
        g->blocks[next].predecessors = e;
        if (!g->blocks[next].entered) {
            g->blocks[next].entered = clock++;
            g->stack[depth++] = next;
        }
    }
}

static bool is_under(const graph *g, uint32_t b, uint32_t ancestor) {
    return g->blocks[ancestor].entered <= g->blocks[b].entered &&
           g->blocks[b].left <= g->blocks[ancestor].left;
}

static uint32_t outermost(graph *g, uint32_t b) {
    while (g->blocks[b].merged != b)
        b = g->blocks[b].merged = g->blocks[g->blocks[b].merged].merged;
    return b;
}

/* Walks back from the jumps to `h`. The loops within have been found, and count as one block. */
static void find_loop(graph *g, uint32_t h) {
    block *header = &g->blocks[h];
    uint32_t depth = 0;
    uint32_t jumps = 0;
    for (const edge *e = header->predecessors; e; e = e->next) {
        if (is_under(g, e->from, h)) {
            bool is_inner =
                e->from != h && (outermost(g, e->from) != e->from || g->blocks[e->from].is_header);
            header->has_latch |= ++jumps > 1 || is_inner;
        }
    }
    header->is_header = jumps > 0;
    header->span += header->has_latch;
    for (g->stack[depth++] = h; depth;) {
        for (const edge *e = g->blocks[g->stack[--depth]].predecessors; e; e = e->next) {
            uint32_t b = outermost(g, e->from);
            if (b == h || !is_under(g, b, h))
                continue;
            g->blocks[b].header = g->blocks[b].merged = h;
            header->span += g->blocks[b].span;
            g->stack[depth++] = b;
        }
    }
}

/* Gives each slot a block, or the number of blocks plus a header for that loop's latch. */
static uint32_t assign_slots(graph *g, uint32_t *slots) {
    uint32_t total = 0;
    for (uint32_t k = g->finished_count; k--;) {
        block *b = &g->blocks[g->finished[k]];
        uint32_t *next = b->header == NONE ? &total : &g->blocks[b->header].next_slot;
        b->slot = *next;
        b->next_slot = b->slot + 1;
        *next += b->span;
        slots[b->slot] = g->finished[k];
        if (b->has_latch)
            slots[b->slot + b->span - 1] = g->count + g->finished[k];
    }
    return total;
}

/* The slot that an edge leads to. */
static uint32_t destination(const graph *g, uint32_t from, uint32_t to) {
    const block *b = &g->blocks[to];
    return b->has_latch && is_under(g, from, to) ? b->slot + b->span - 1 : b->slot;
}

static sim_instruction jump(sim_decoder *d, const sim_instruction *beside, uint32_t slot) {
    sim_instruction i = sim_implied(d, "bra");
    i.target = slot;
    i.place = beside->place;
    i.ptx_line = beside->ptx_line;
    return i;
}

/* Targets are slots at first, and then the slots' first instructions. */
static void rewrite(graph *g, const uint32_t *slots, uint32_t slot_count) {
    sim_decoder *d = g->d;
    sim_instruction *list = sim_borrow(d, (d->count + slot_count) * sizeof *list);
    sim_instruction *out = list;
    uint32_t *starts = sim_borrow(d, slot_count * sizeof *starts);
    uint32_t count;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        uint32_t number = slots[slot] - (slots[slot] >= g->count ? g->count : 0);
        const block *b = &g->blocks[number];
        starts[slot] = (uint32_t)(out - list);
        if (slots[slot] >= g->count) {
            *out++ = jump(d, &d->list[b->first], b->slot);
            continue;
        }
        out = mempcpy(out, &d->list[b->first], (b->end - b->first) * sizeof *out);
        sim_instruction *last = out - 1;
        uint32_t *targets = sim_targets(last, &count);
        for (uint32_t k = 0; k < count; k++)
            targets[k] = destination(g, number, g->block_of[targets[k]]);
        if (falls_through(last) && destination(g, number, number + 1) != slot + 1)
            *out++ = jump(d, last, destination(g, number, number + 1));
    }
    d->list = list;
    d->count = (uint32_t)(out - list);
    for (; list < out; list++)
        for (uint32_t *targets = sim_targets(list, &count); count--;)
            targets[count] = starts[targets[count]];
}

void sim_lay_out(sim_decoder *d) {
    graph g = {d};
    find_blocks(&g);
    g.finished = sim_borrow(d, g.count * sizeof *g.finished);
    g.stack = sim_borrow(d, g.count * sizeof *g.stack);
    search(&g);
    for (uint32_t k = 0; k < g.finished_count; k++)
        find_loop(&g, g.finished[k]);
    uint32_t *slots = sim_borrow(d, 2 * g.count * sizeof *slots);
    rewrite(&g, slots, assign_slots(&g, slots));
}
