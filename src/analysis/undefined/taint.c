/* What each instruction makes of tainted registers.
 *
 * An instruction's sim_propagation says how undefined bytes travel through it. Some instructions
 * may only *move* bytes, as when the compiler packs a struct into a register and takes it out
 * again. The taint then moves with its bytes. Otherwise the instruction *computes* with the value.
 */
#include "analysis/undefined/taint.h"

enum {
    BYTE_BITS = 8,
    MAX_MOVED_SOURCES = 8 /* an instruction with more counts as computing */
};

/* What one lane gives an instruction. */
typedef struct sources {
    chk_taint taints[MAX_MOVED_SOURCES];
    chk_taint undefined; /* of all the sources together, leaving out guesses */
} sources;

static chk_taint *taint_in_frame(uint32_t *taints, const sim_warp *w, sim_operand operand,
                                 uint32_t lane) {
    const size_t word = (w->frame->code->register_bytes + operand.offset) / sizeof *taints;
    return (chk_taint *)&taints[word + (operand.width == SIM_PREDICATE_WIDTH ? 0 : lane)];
}

static unsigned size_of(sim_operand operand) {
    return ptx_types[operand.type].size;
}

chk_taint chk_taint_of(const chk_checker *c, const sim_warp *w, sim_operand operand,
                       uint32_t lane) {
    uint32_t *taints = chk_frame_taints(c, w);
    if (!(chk_tainted_lanes_in(taints, operand) >> lane & 1))
        return (chk_taint){0};
    return chk_part(*taint_in_frame(taints, w, operand, lane), 0, size_of(operand), 0);
}

void chk_set_taint(chk_checker *c, sim_warp *w, sim_operand operand, uint32_t lane,
                   chk_taint taint) {
    taint = chk_part(taint, 0, size_of(operand), 0);
    if (!taint.bytes) {
        chk_clean(c, w, operand, 1U << lane);
        return;
    }
    uint32_t *taints = chk_frame_taints(c, w);
    if (!taints) {
        chk_frame *frame = chk_frame_of(c, w, w->frame);
        taints = ana_allocate(&c->heap, 2, w->frame->code->register_bytes);
        frame->tainted_lanes = taints;
    }
    taints[operand.offset / sizeof *taints] |= 1U << lane;
    *taint_in_frame(taints, w, operand, lane) = taint;
    sim_trace_warp(w, &c->observer);
}

void chk_use_operand(chk_checker *c, sim_warp *w, const sim_instruction *i, sim_operand operand,
                     uint32_t lanes, const char *doing) {
    SIM_EACH_LANE(lane, chk_tainted_lanes(c, w, operand) & lanes) {
        const chk_taint taint = chk_taint_of(c, w, operand, lane);
        if (taint.bytes && !chk_is_guess(c, taint)) {
            chk_report_use(c, w, lane, chk_site_at(c, w, w->frame, i), taint, doing);
            chk_clean(c, w, operand, 1U << lane);
        }
    }
}

/* One lane of an instruction that has a tainted source. */
typedef struct step {
    const chk_checker *checker;
    const sim_warp *warp;
    const sim_instruction *instruction;
    uint32_t lane;
    sim_propagation propagation;
    bool is_literal; /* the site's */
    sources sources;
} step;

static uint64_t source_value(const step *s, int index) {
    return sim_get_lane(s->warp, s->instruction->sources[index], s->lane);
}

/* A bit for each byte of the value that is not `byte`. */
static unsigned bytes_unlike(uint64_t value, uint8_t byte) {
    unsigned bytes = 0;
    for (int k = 0; k < CHK_TAINT_BYTES; k++)
        bytes |= (unsigned)((uint8_t)(value >> BYTE_BITS * k) != byte) << k;
    return bytes;
}

/* How many bytes a field of bits touches. */
static unsigned bytes_spanned(uint64_t first_bit, uint64_t bit_count) {
    return (unsigned)((first_bit % BYTE_BITS + bit_count + BYTE_BITS - 1) / BYTE_BITS);
}

/* Each of the next functions finds the taint of a result, on the assumption that the instruction
 * only moves bytes. It returns false if the instruction does more than that with these values. */

static bool copy(const step *s, unsigned result, chk_taint *taint) {
    const sim_instruction *i = s->instruction;
    const unsigned source_size = size_of(i->sources[0]);
    const unsigned result_size = size_of(i->results[0]);
    const unsigned result_start = result * result_size;
    *taint = (chk_taint){0};
    for (unsigned k = 0; k < i->source_count; k++) {
        const unsigned start = k * source_size;
        const chk_taint source = s->sources.taints[k];
        *taint = chk_mixed(s->checker, *taint,
                           start >= result_start
                               ? chk_part(source, 0, source_size, start - result_start)
                               : chk_part(source, result_start - start, result_size, 0));
    }
    return true;
}

/* In the user's own code, a shift that keeps an undefined byte is arithmetic. */
static bool shift(const step *s, chk_taint *taint) {
    const chk_taint *t = s->sources.taints;
    const uint64_t bits = source_value(s, 1);
    const unsigned bytes = (unsigned)(bits / BYTE_BITS);
    *taint = s->propagation == SIM_SHIFTS_LEFT ? chk_part(t[0], 0, CHK_TAINT_BYTES, bytes)
                                               : chk_part(t[0], bytes, CHK_TAINT_BYTES, 0);
    return !t[1].bytes && bits % BYTE_BITS == 0 && !(s->is_literal && taint->bytes);
}

/* Only the plain form, with no mode, is followed byte by byte. */
static bool permute(const step *s, chk_taint *taint) {
    enum { WORD = 4, DIGIT_BITS = 4, CHOICES = 2 * WORD };
    const chk_taint *t = s->sources.taints;
    const uint64_t digits = source_value(s, 2);
    *taint = (chk_taint){0};
    for (unsigned k = 0; k < WORD; k++) {
        const unsigned chosen = (digits >> DIGIT_BITS * k) % CHOICES;
        *taint = chk_mixed(s->checker, *taint, chk_part(t[chosen / WORD], chosen % WORD, 1, k));
    }
    return !t[2].bytes && sim_next_modifier(s->instruction, MOD_NONE) == MOD_NONE;
}

static bool extract(const step *s, chk_taint *taint) {
    const chk_taint *t = s->sources.taints;
    const uint64_t first = source_value(s, 1);
    const uint64_t count = source_value(s, 2);
    const bool is_whole_bytes = first % BYTE_BITS == 0 && count % BYTE_BITS == 0;
    *taint = chk_part(t[0], (unsigned)(first / BYTE_BITS), bytes_spanned(first, count), 0);
    return !t[1].bytes && !t[2].bytes && (!taint->bytes || is_whole_bytes);
}

static bool insert(const step *s, chk_taint *taint) {
    const chk_taint *t = s->sources.taints;
    const uint64_t first = source_value(s, 2);
    const uint64_t count = source_value(s, 3);
    const unsigned to = (unsigned)(first / BYTE_BITS);
    const chk_taint everything = {.bytes = CHK_EVERY_BYTE};
    chk_taint kept = t[1];
    kept.bytes &= ~chk_part(everything, 0, bytes_spanned(first, count), to).bytes;
    *taint = chk_mixed(s->checker, kept, chk_part(t[0], 0, bytes_spanned(0, count), to));
    return !t[2].bytes && !t[3].bytes;
}

/* `and` and `or`. Where one source is clean, the bytes that it alone decides are defined. */
static bool combine_bits(const step *s, chk_taint *taint) {
    const chk_taint *t = s->sources.taints;
    const bool is_or = s->propagation == SIM_MERGES;
    const bool are_both_tainted = t[0].bytes && t[1].bytes;
    *taint = chk_mixed(s->checker, t[0], t[1]);
    if (are_both_tainted)
        return is_or && !s->is_literal && !(t[0].bytes & t[1].bytes);
    /* An `and` and then an `or` is how a bit field is set. Taints have no bits, so the whole value
     * then counts as defined. */
    if (is_or && taint->is_masked && !taint->is_computed) {
        taint->bytes = 0;
        return true;
    }
    uint64_t clean = source_value(s, t[0].bytes ? 1 : 0);
    if (s->instruction->type == PTX_PRED)
        clean = clean & 1 ? UINT64_MAX : 0;
    if (is_or) {
        taint->bytes &= bytes_unlike(clean, UINT8_MAX);
        return !taint->bytes || (!s->is_literal && !(taint->bytes & bytes_unlike(clean, 0)));
    }
    taint->bytes &= bytes_unlike(clean, 0);
    taint->is_masked |= s->is_literal || taint->bytes & bytes_unlike(clean, UINT8_MAX);
    return true;
}

static bool move(const step *s, unsigned result, chk_taint *taint) {
    const sim_instruction *i = s->instruction;
    const chk_taint *t = s->sources.taints;
    if (i->source_count > MAX_MOVED_SOURCES)
        return false;
    switch (s->propagation) {
    case SIM_COPIES: return copy(s, result, taint);
    case SIM_KEEPS_FIRST: *taint = t[0]; return i->source_count == 1 || i->op == OP_CVTA;
    case SIM_SELECTS: *taint = t[source_value(s, 2) & 1 ? 0 : 1]; return !t[2].bytes;
    case SIM_SHIFTS_LEFT:
    case SIM_SHIFTS_RIGHT: return shift(s, taint);
    case SIM_PERMUTES: return permute(s, taint);
    case SIM_EXTRACTS: return extract(s, taint);
    case SIM_INSERTS: return insert(s, taint);
    case SIM_MASKS:
    case SIM_MERGES: return combine_bits(s, taint);
    default: return false;
    }
}

/* The taint of a result that is computed from the sources. A guess does not survive that. */
static chk_taint computed(const step *s) {
    chk_taint taint = s->sources.undefined;
    const unsigned lowest_byte = taint.bytes & (0U - taint.bytes);
    taint.is_computed = true;
    switch (s->propagation) {
    case SIM_BYTEWISE:
    case SIM_MASKS:
    case SIM_MERGES: break;
    case SIM_CARRIES_UP: taint.bytes = (0U - lowest_byte) & CHK_EVERY_BYTE; break;
    default: taint.bytes = taint.bytes ? CHK_EVERY_BYTE : 0;
    }
    return taint;
}

/* Whether computing with the value is reported at once: both the load and this are the user's.
 * A product makes a whole tile, of which the kernel may keep only a part. */
static bool is_reported_at_once(const chk_checker *c, const chk_site *site, chk_taint taint) {
    if (!taint.bytes || !site->is_literal)
        return false;
    const chk_origin *load = chk_origin_of(c, taint);
    return load->site->is_literal && load->first->kind == CHK_UNWRITTEN &&
           !chk_is_from_product(load);
}

/* The sources' taints are all read first, since a result may have a source's row. */
static void taint_results(chk_checker *c, sim_warp *w, const sim_instruction *i,
                          sim_propagation propagation, uint32_t lane) {
    const chk_site *site = chk_site_at(c, w, w->frame, i);
    step s = {.checker = c,
              .warp = w,
              .instruction = i,
              .lane = lane,
              .propagation = propagation,
              .is_literal = site->is_literal};
    for (int k = 0; k < i->source_count; k++) {
        const chk_taint taint = chk_taint_of(c, w, i->sources[k], lane);
        if (k < MAX_MOVED_SOURCES)
            s.sources.taints[k] = taint;
        if (taint.bytes && !chk_is_guess(c, taint))
            s.sources.undefined = chk_mixed(c, s.sources.undefined, taint);
    }
    for (unsigned k = 0; k < i->result_count; k++) {
        chk_taint taint;
        if (!move(&s, k, &taint)) {
            taint = computed(&s);
            if (is_reported_at_once(c, site, taint)) {
                chk_report_use(c, w, lane, site, taint, "computes with it");
                taint.bytes = 0;
            }
        }
        chk_set_taint(c, w, i->results[k], lane, taint);
    }
}

/* The data of an access is left to chk_taint_access, and that of a shuffle to chk_taint_shuffle. */
void chk_taint_instruction(chk_checker *c, sim_warp *w, const sim_instruction *i, uint32_t active,
                           uint32_t mask) {
    if (i->flow == SIM_CALL && mask && i->call->callee && i->call->callee->builtin)
        chk_taint_builtin_call(c, w, i, mask);
    uint32_t *taints = chk_frame_taints(c, w);
    if (!taints)
        return;
    if (chk_tainted_lanes_in(taints, i->guard) & active)
        chk_use_operand(c, w, i, i->guard, active, "branches on it");
    if (i->flow == SIM_WHOLE_WARP) {
        chk_taint_whole_warp(c, w, i, mask);
        return;
    }
    if (i->access) {
        if (chk_tainted_lanes_in(taints, i->sources[0]) & mask)
            chk_use_operand(c, w, i, i->sources[0], mask, "uses it in an address");
        for (int k = 0; i->access == SIM_READS && k < i->result_count; k++)
            chk_clean_in(taints, i->results[k], mask);
        return;
    }
    const int first = i->op == OP_SHFL ? 1 : 0;
    uint32_t tainted = 0;
    for (int k = first; k < i->source_count; k++)
        tainted |= chk_tainted_lanes_in(taints, i->sources[k]) & mask;
    if (tainted && (i->flow != SIM_PLAIN || sim_traits_of(i)->propagation == SIM_CONSUMES)) {
        for (int k = first; k < i->source_count; k++)
            if (!chk_is_async_data(i, k))
                chk_use_operand(c, w, i, i->sources[k], mask, "depends on it");
        tainted = 0;
    } else if (tainted) {
        const sim_propagation propagation = sim_propagation_of(i);
        SIM_EACH_LANE(lane, tainted)
            taint_results(c, w, i, propagation, lane);
    }
    for (int k = first; k < i->result_count; k++)
        chk_clean_in(taints, i->results[k], mask & ~tainted);
}

void chk_taint_shuffle(chk_checker *c, sim_warp *w, const sim_group *group) {
    const sim_worker *worker = w->block->worker;
    const sim_instruction *i = group->next;
    const uint32_t tainted = chk_tainted_lanes(c, w, i->sources[0]) & group->mask;
    uint32_t present = worker->taking_part;
    SIM_EACH_LANE(lane, group->mask)
        present &= worker->members[lane];
    if (present == SIM_ALL_LANES && !tainted) {
        chk_clean(c, w, i->results[0], group->mask);
        return;
    }
    uint32_t from[SIM_LANES];
    chk_taint taints[SIM_LANES] = {{0}};
    uint32_t reads_absent = 0;
    sim_shuffle_sources(w, i, from);
    SIM_EACH_LANE(lane, group->mask) {
        if (!((worker->members[lane] & worker->taking_part) >> from[lane] & 1))
            reads_absent |= 1U << lane;
        else if (tainted >> from[lane] & 1)
            taints[lane] = chk_taint_of(c, w, i->sources[0], from[lane]);
    }
    if (reads_absent) {
        chk_origin *origin =
            chk_origin_at(c, chk_site_at(c, w, w->frame, i), CHK_ABSENT_LANE, NULL);
        chk_example *example = chk_new_example(c, origin, w, reads_absent);
        SIM_EACH_LANE(lane, reads_absent) {
            taints[lane] = (chk_taint){.bytes = CHK_EVERY_BYTE, .origin = origin->number};
            example->from[lane] = from[lane];
        }
    }
    SIM_EACH_LANE(lane, group->mask)
        chk_set_taint(c, w, i->results[0], lane, taints[lane]);
}
