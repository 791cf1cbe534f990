/* Moving variables from the frame to registers.
 *
 * A *cell* is some bytes of the depot, or of a variable that passes an argument, which every store
 * writes whole and every load reads from their start. A register takes its place unless:
 *
 *   - a pointer may reach it. The address of an object *escapes* if it is used for anything but an
 *     access at a known place. Its tag keeps such a pointer from reaching other objects; or
 *   - a thread may load it before it has stored it. The checker must see that load.
 *
 * Bytes that nothing loads need no stores either. */
#include "sim/simplify/simplify.h"

#include <stdlib.h>

enum { TAGGED_BITS = 31 }; /* of a local address, with its tag */

/* One element of an access. */
typedef struct piece {
    uint64_t address; /* in the frame, with an argument's number above it */
    uint32_t size;
    uint32_t index; /* of the instruction */
    bool is_store;
    sim_operand value;
    uint32_t element;
} piece;

/* Pieces that overlap, in the order of their addresses and then of their instructions. */
typedef struct cluster {
    const piece *first, *end;
} cluster;

typedef struct promotion {
    sim_simplifier *s;
    piece *pieces;
    uint32_t piece_count;
    bool *stays;       /* for each instruction: it must remain an access */
    bool *is_reached;  /* for each byte of the frame: through an address that escapes */
    bool *is_passed;   /* for each argument's number: by a call that remains */
    bool *has_escaped; /* by tag; with tag 0, the whole frame has */
    bool has_changed;
} promotion;

/* ---- Finding the pieces ---- */

static bool holds(uint32_t start, uint32_t size, uint32_t address, uint32_t bytes) {
    return address >= start && address + bytes <= start + size;
}

static bool is_in_bounds(const sim_code *code, uint32_t tag, uint32_t address, uint32_t bytes) {
    const uint32_t first =
        code->object_count ? (tag + SIM_TAGS - code->objects->tag) % SIM_TAGS : 0;
    for (uint32_t k = first; tag && k < code->object_count; k += SIM_TAGS)
        if (holds(code->objects[k].address, code->objects[k].size, address, bytes))
            return true;
    for (uint32_t k = 0; !tag && k < code->variable_count; k++) {
        const sim_variable *v = &code->variables[k];
        if (sim_is_depot(v->name) && holds(v->address, v->size, address, bytes))
            return true;
    }
    return false;
}

/* False unless it is a load or a store at a known place, where it cannot be stray. */
static bool locate(const sim_simplifier *s, const sim_instruction *i, uint64_t *address) {
    if (sim_is_frame_access(i)) {
        *address = i->offset;
        return sim_argument_at(i->offset);
    }
    if ((i->op != OP_LD && i->op != OP_ST) || !sim_is_register(i->sources[0]) ||
        (i->space != PTX_GENERIC && i->space != PTX_LOCAL))
        return false;
    const sim_facts *base = &s->facts[i->sources[0].offset];
    const uint64_t local =
        base->number + i->offset - (i->space == PTX_LOCAL ? 0 : SIM_LOCAL_WINDOW);
    *address = local & SIM_UNTAGGED;
    return base->knowledge == SIM_IS_IN_FRAME && !(local >> TAGGED_BITS) &&
           *address % i->size == 0 &&
           is_in_bounds(s->d->code, (uint32_t)local >> SIM_TAG_SHIFT, (uint32_t)*address, i->size);
}

static void add_pieces(promotion *p, uint32_t index, uint64_t address) {
    sim_instruction *i = &p->s->d->list[index];
    const bool is_store = i->op == OP_ST;
    const uint32_t count = is_store ? i->source_count - 1U : i->result_count;
    const uint32_t size = i->size / count;
    p->stays[index] = i->guard.width || i->order != SIM_WEAK;
    if (!p->stays[index] && sim_is_unwanted(p->s, i)) {
        sim_remove(p->s, i);
        p->has_changed = true;
        return;
    }
    for (uint32_t k = 0; k < count; k++)
        p->pieces[p->piece_count++] = (piece){.address = address + (uint64_t)k * size,
                                              .size = size,
                                              .index = index,
                                              .is_store = is_store,
                                              .value = is_store ? i->sources[k + 1] : i->results[k],
                                              .element = k};
}

/* A negative offset borrows from the tag, as in sim_find_object. */
static void note_escape(const promotion *p, uint64_t address) {
    const sim_code *code = p->s->d->code;
    const uint32_t tag = ((uint32_t)address + (SIM_UNTAGGED + 1) / 4) >> SIM_TAG_SHIFT;
    const bool is_own = code->object_count && tag && tag <= SIM_TAGS &&
                        (tag + SIM_TAGS - code->objects->tag) % SIM_TAGS < code->object_count;
    p->has_escaped[is_own ? tag : 0] = true;
}

static void note_call(const promotion *p, const sim_call *call) {
    for (uint32_t k = 0; k < call->argument_count; k++)
        p->is_passed[call->arguments[k].storage] = true;
    for (uint32_t k = 0; k < call->result_count; k++)
        p->is_passed[call->results[k].storage] = true;
}

static void look_at(promotion *p, uint32_t index) {
    const sim_facts *facts = p->s->facts;
    const sim_instruction *i = &p->s->d->list[index];
    if (i->flow == SIM_CALL)
        note_call(p, i->call);
    if (i->result_count == 1 && facts[i->results[0].offset].knowledge == SIM_IS_IN_FRAME)
        return;
    if (sim_reads_frame_start(i))
        note_escape(p, i->offset);
    uint64_t address;
    const bool is_located = locate(p->s, i, &address);
    if (is_located)
        add_pieces(p, index, address);
    for (int k = is_located ? 1 : 0; k < i->source_count; k++) {
        const sim_operand source = i->sources[k];
        if (sim_is_register(source) && facts[source.offset].knowledge == SIM_IS_IN_FRAME)
            note_escape(p, facts[source.offset].number);
    }
}

static void mark_reached(const promotion *p) {
    const sim_code *code = p->s->d->code;
    for (uint32_t k = 0; k < code->object_count; k++) {
        const sim_object *v = &code->objects[k];
        if (p->has_escaped[v->tag])
            memset(p->is_reached + v->address, true, v->size);
    }
}

/* ---- Choosing the cells ---- */

static int by_address(const void *a, const void *b) {
    const piece *x = a;
    const piece *y = b;
    if (x->address != y->address)
        return x->address > y->address ? 1 : -1;
    return (x->index > y->index) - (x->index < y->index);
}

/* It is empty after the last piece. */
static cluster cluster_at(const promotion *p, const piece *first) {
    const piece *end = first;
    for (uint64_t reach = 0; end < p->pieces + p->piece_count; end++) {
        if (end > first && end->address >= reach)
            break;
        reach = end->address + end->size > reach ? end->address + end->size : reach;
    }
    return (cluster){.first = first, .end = end};
}

#define EACH_CLUSTER(each, p)                                                                      \
    for (cluster each = cluster_at(p, (p)->pieces); each.first < each.end;                         \
         each = cluster_at(p, each.end))

static bool is_needed_load(const promotion *p, const piece *each) {
    return !each->is_store && p->s->facts[each->value.offset].reads;
}

static bool has_needed_load(const promotion *p, cluster c) {
    for (const piece *each = c.first; each < c.end; each++)
        if (is_needed_load(p, each))
            return true;
    return false;
}

static bool is_private(const promotion *p, const piece *each) {
    const uint32_t argument = sim_argument_at(each->address);
    if (p->stays[each->index])
        return false;
    return argument ? !p->is_passed[argument]
                    : !memchr(p->is_reached + each->address, true, each->size);
}

static const piece *first_store(cluster c) {
    for (const piece *each = c.first; each < c.end; each++)
        if (each->is_store)
            return each;
    return NULL;
}

/* Nobody watches whether an argument has been set. For another cell, the first store or the latest
 * must dominate each load. */
static bool is_cell(const promotion *p, cluster c) {
    const piece *first = first_store(c);
    const piece *latest = first;
    for (const piece *each = c.first; first && each < c.end; each++) {
        if (!each->is_store && !is_needed_load(p, each))
            continue;
        if (each->address != first->address || each->size > first->size ||
            (each->is_store && each->size != first->size))
            return false;
        if (each->is_store)
            latest = each;
        else if (!sim_argument_at(each->address) &&
                 !sim_dominates(p->s, first->index, each->index) &&
                 !sim_dominates(p->s, latest->index, each->index))
            return false;
    }
    return first;
}

static bool can_go(const promotion *p, cluster c) {
    for (const piece *each = c.first; each < c.end; each++)
        if (!is_private(p, each))
            return false;
    return !has_needed_load(p, c) || is_cell(p, c);
}

/* An access goes or stays whole, so one cluster that stays can hold back others. */
static void settle_what_stays(const promotion *p) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EACH_CLUSTER(c, p) {
            const bool stays = !can_go(p, c);
            for (const piece *each = c.first; stays && each < c.end; each++) {
                has_changed |= !p->stays[each->index];
                p->stays[each->index] = true;
            }
        }
    }
}

/* ---- Replacing the accesses ---- */

/* Moves `size` bytes, and extends them as a load of that type would. */
static sim_instruction make_move(sim_decoder *d, sim_operand to, sim_operand from, uint32_t size,
                                 bool is_signed) {
    const char letter = is_signed ? 's' : 'u';
    const ptx_kind kind = is_signed ? PTX_KIND_SIGNED : PTX_KIND_UNSIGNED;
    const char *opcode =
        size == to.width && size == from.width
            ? gs_format(&d->scratch, "mov.%c%u", letter, 8 * size)
            : gs_format(&d->scratch, "cvt.%c%u.%c%u", letter, 8U * to.width, letter, 8 * size);
    sim_instruction move = sim_implied(d, opcode);
    to.type = ptx_type_of(kind, to.width);
    from.type = ptx_type_of(kind, (int)size);
    sim_append(d, &move, to, SIM_RESULT);
    sim_append(d, &move, from, SIM_SOURCE);
    return move;
}

/* The checker follows undefined bytes through memory and registers alike. A store is therefore a
 * move of its whole row, as far as the cell's register holds that. */
static sim_instruction move_for(sim_decoder *d, const piece *each, sim_operand cell) {
    if (each->is_store)
        return make_move(d, cell, each->value, cell.width, false);
    return make_move(d, each->value, cell, each->size, sim_is_signed(each->value.type));
}

/* Each element takes the place of the access, or of a gap after it. */
static void replace(const promotion *p, cluster c) {
    sim_decoder *d = p->s->d;
    const bool is_loaded = has_needed_load(p, c);
    const bool is_wide = is_loaded && first_store(c)->size == sizeof(uint64_t);
    const sim_operand cell =
        is_loaded ? sim_new_register(d, is_wide ? PTX_B64 : PTX_B32) : (sim_operand){0};
    for (const piece *each = c.first; each < c.end; each++) {
        sim_instruction *place = &d->list[each->index + each->element];
        const sim_instruction replaced = *place;
        if (is_loaded && (each->is_store || is_needed_load(p, each)))
            *place = move_for(d, each, cell);
        else
            sim_make_gap(place);
        place->location = replaced.location;
        place->ptx_line = replaced.ptx_line;
    }
}

bool sim_promote_cells(sim_simplifier *s) {
    sim_decoder *d = s->d;
    uint32_t most_pieces = 0;
    for (const sim_instruction *i = d->list; i < d->list + d->count; i++)
        most_pieces += i->access ? i->result_count + i->source_count : 0;
    promotion p = {.s = s,
                   .pieces = sim_borrow(d, most_pieces * sizeof(piece)),
                   .stays = sim_borrow(d, d->count),
                   .is_reached = sim_borrow(d, d->code->local_bytes),
                   .is_passed = sim_borrow(d, d->argument_count + 1),
                   .has_escaped = sim_borrow(d, SIM_TAGS + 1)};
    for (uint32_t index = 0; index < d->count; index++)
        look_at(&p, index);
    if (p.has_escaped[0])
        return p.has_changed;
    mark_reached(&p);
    qsort(p.pieces, p.piece_count, sizeof *p.pieces, by_address);
    settle_what_stays(&p);
    EACH_CLUSTER(c, &p) {
        if (p.stays[c.first->index])
            continue;
        replace(&p, c);
        p.has_changed = true;
    }
    return p.has_changed;
}
