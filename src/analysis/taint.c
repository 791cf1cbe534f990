/* What each instruction makes of tainted registers. */
#include "analysis/taint.h"

/* Those before COMPUTES may only move bytes. */
typedef enum effect {
    MOVES,
    CONVERTS,
    SELECTS,
    SHIFTS,
    PERMUTES,
    EXTRACTS,
    INSERTS,
    MASKS,
    MERGES,
    COMPUTES,
    CARRIES_UP,
    BYTEWISE
} effect;

typedef struct operands {
    chk_taint taints[SIM_MAX_SOURCES];
    uint64_t values[SIM_MAX_SOURCES];
} operands;

static chk_taint *place_of(const sim_warp *w, sim_operand operand, uint32_t lane) {
    chk_taint *all = (chk_taint *)w->frame->observed + w->frame->code->register_bytes / 4;
    return &all[operand.offset / 4 + (operand.width == SIM_PREDICATE_WIDTH ? 0 : lane)];
}

static unsigned size_of(sim_operand operand) {
    return ptx_types[operand.type].size;
}

chk_taint chk_taint_of(const sim_warp *w, sim_operand operand, uint32_t lane) {
    return chk_tainted_lanes(w, operand) >> lane & 1
               ? chk_part(*place_of(w, operand, lane), 0, size_of(operand), 0)
               : (chk_taint){0};
}

void chk_set_taint(sim_warp *w, sim_operand operand, uint32_t lane, chk_taint taint) {
    taint = chk_part(taint, 0, size_of(operand), 0);
    if (!taint.bytes) {
        chk_clean(w, operand, 1U << lane);
        return;
    }
    if (!w->frame->observed)
        w->frame->observed = chk_allocate(w->frame->code->register_bytes, 2);
    ((uint32_t *)w->frame->observed)[operand.offset / 4] |= 1U << lane;
    *place_of(w, operand, lane) = taint;
    w->is_traced = true;
}

void chk_use(sim_warp *w, const sim_instruction *i, sim_operand operand, uint32_t mask,
             const char *doing) {
    SIM_EACH_LANE(lane, chk_tainted_lanes(w, operand) & mask) {
        chk_taint taint = chk_taint_of(w, operand, lane);
        if (taint.bytes && !chk_is_seed(taint)) {
            chk_report_use(w, lane, chk_site_at(w, w->frame, i), taint, doing);
            chk_clean(w, operand, 1U << lane);
        }
    }
}

static effect effect_of(const sim_instruction *i) {
    static const struct {
        const char *mnemonic;
        effect effect;
    } rows[] = {{"mov", MOVES},      {"cvt", CONVERTS},   {"cvta", CONVERTS},  {"selp", SELECTS},
                {"shl", SHIFTS},     {"shr", SHIFTS},     {"prmt", PERMUTES},  {"bfe", EXTRACTS},
                {"bfi", INSERTS},    {"and", MASKS},      {"or", MERGES},      {"add", CARRIES_UP},
                {"sub", CARRIES_UP}, {"mul", CARRIES_UP}, {"mad", CARRIES_UP}, {"neg", CARRIES_UP},
                {"xor", BYTEWISE},   {"not", BYTEWISE}};
    bool is_real = ptx_types[i->type].kind == 'f' || ptx_types[i->other_type].kind == 'f';
    for (size_t k = 0; k < GS_LENGTH(rows); k++)
        if (chk_is(i, rows[k].mnemonic))
            return (is_real || sim_has(i, MOD_sat) || sim_has(i, MOD_hi)) &&
                           rows[k].effect != MOVES && rows[k].effect != SELECTS
                       ? COMPUTES
                       : rows[k].effect;
    return COMPUTES;
}

/* A bit for each byte that is not `byte`. */
static unsigned bytes_unlike(uint64_t value, unsigned byte) {
    unsigned bytes = 0;
    for (int k = 0; k < 8; k++)
        bytes |= (unsigned)((value >> 8 * k & 255) != byte) << k;
    return bytes;
}

static chk_taint regrouped(const sim_instruction *i, const operands *x, unsigned result) {
    unsigned from = size_of(i->sources[0]);
    unsigned to = size_of(i->results[0]);
    chk_taint taint = {0};
    for (unsigned k = 0, first = result * to; k < i->source_count; k++)
        taint =
            chk_mixed(taint, k * from >= first ? chk_part(x->taints[k], 0, from, k * from - first)
                                               : chk_part(x->taints[k], first - k * from, to, 0));
    return taint;
}

static chk_taint permuted(const operands *x) {
    chk_taint taint = {0};
    for (unsigned k = 0; k < 4; k++) {
        unsigned chosen = x->values[2] >> 4 * k & 7;
        taint = chk_mixed(taint, chk_part(x->taints[chosen / 4], chosen % 4, 1, k));
    }
    return taint;
}

/* With one side clean, the bytes that it decides are defined. */
static bool combine_bits(effect e, const operands *x, bool is_literal, bool is_predicate,
                         chk_taint *taint) {
    int own = !x->taints[0].bytes;
    uint64_t other = is_predicate ? 0 - (x->values[!own] & 1) : x->values[!own];
    *taint = chk_mixed(x->taints[0], x->taints[1]);
    if (e == MERGES && taint->is_masked && !taint->is_computed &&
        !(x->taints[0].bytes && x->taints[1].bytes)) {
        taint->bytes = 0;
        return true;
    }
    if (x->taints[!own].bytes)
        return !is_literal && e == MERGES && !(x->taints[0].bytes & x->taints[1].bytes);
    taint->bytes &= bytes_unlike(other, e == MASKS ? 0 : 255);
    if (e == MERGES)
        return !taint->bytes || (!is_literal && !(taint->bytes & bytes_unlike(other, 0)));
    taint->is_masked |= is_literal || taint->bytes & bytes_unlike(other, 255);
    return true;
}

/* False if the instruction does more with these values than move their bytes. */
static bool move(const sim_instruction *i, effect e, const operands *x, unsigned result,
                 bool is_literal, chk_taint *taint) {
    const chk_taint *t = x->taints;
    const uint64_t *v = x->values;
    switch (e) {
    case MOVES: *taint = regrouped(i, x, result); return true;
    case CONVERTS: *taint = t[0]; return i->source_count == 1 || chk_is(i, "cvta");
    case SELECTS: *taint = t[!(v[2] & 1)]; return !t[2].bytes;
    case SHIFTS:
        *taint =
            i->opcode[2] == 'l' ? chk_part(t[0], 0, 8, v[1] / 8) : chk_part(t[0], v[1] / 8, 8, 0);
        return !t[1].bytes && v[1] % 8 == 0 && !(is_literal && taint->bytes);
    case PERMUTES:
        *taint = permuted(x);
        return !t[2].bytes && strlen(i->opcode) == strlen("prmt.b32");
    case EXTRACTS:
        *taint = chk_part(t[0], v[1] / 8, (v[1] % 8 + v[2] + 7) / 8, 0);
        return !t[1].bytes && !t[2].bytes && (!taint->bytes || (v[1] | v[2]) % 8 == 0);
    case INSERTS:
        *taint = t[1];
        taint->bytes &= ~chk_part((chk_taint){255}, 0, (v[2] % 8 + v[3] + 7) / 8, v[2] / 8).bytes;
        *taint = chk_mixed(*taint, chk_part(t[0], 0, (v[3] + 7) / 8, v[2] / 8));
        return !t[2].bytes && !t[3].bytes;
    case MASKS:
    case MERGES: return combine_bits(e, x, is_literal, i->type == PTX_PRED, taint);
    default: return false;
    }
}

static chk_taint computed(const sim_instruction *i, effect e, const operands *x) {
    chk_taint taint = {0};
    for (int k = 0; k < i->source_count; k++)
        taint = chk_mixed(taint, chk_is_seed(x->taints[k]) ? (chk_taint){0} : x->taints[k]);
    if (taint.bytes && e != BYTEWISE && e != MASKS && e != MERGES)
        taint.bytes = e == CARRIES_UP ? 0 - (taint.bytes & (0U - taint.bytes)) : 255;
    taint.is_computed = true;
    return taint;
}

static void trace_lane(sim_warp *w, const sim_instruction *i, effect e, uint32_t lane) {
    const chk_site *site = chk_site_at(w, w->frame, i);
    operands x = {{{0}}};
    for (int k = 0; k < i->source_count; k++) {
        x.taints[k] = chk_taint_of(w, i->sources[k], lane);
        x.values[k] = e > CONVERTS && e < COMPUTES ? sim_get_lane(w, i->sources[k], lane) : 0;
    }
    for (unsigned k = 0; k < i->result_count; k++) {
        chk_taint taint;
        if (!move(i, e, &x, k, site->is_literal, &taint)) {
            taint = computed(i, e, &x);
            const chk_origin *load = taint.bytes ? chk_origins[taint.origin] : NULL;
            if (load && site->is_literal && load->site->is_literal &&
                load->first->kind == CHK_UNWRITTEN) {
                chk_report_use(w, lane, site, taint, "computes with it");
                taint.bytes = 0;
            }
        }
        chk_set_taint(w, i->results[k], lane, taint);
    }
}

void chk_trace(sim_warp *w, const sim_instruction *i, uint32_t active, uint32_t mask) {
    uint32_t tainted = 0;
    if (i->flow == SIM_CALL && mask && i->call->callee && i->call->callee->builtin)
        chk_trace_builtin(w, i, mask);
    if (!w->frame->observed)
        return;
    if (chk_tainted_lanes(w, i->guard) & active)
        chk_use(w, i, i->guard, active, "branches on it");
    for (int k = 0; k < (i->access ? 1 : i->source_count); k++)
        tainted |= chk_tainted_lanes(w, i->sources[k]) & mask;
    bool shuffles = i->flow == SIM_COLLECTIVE && chk_is(i, "shfl");
    if (tainted && (i->access || i->flow != SIM_PLAIN)) {
        for (int k = shuffles; k < (i->access ? 1 : i->source_count); k++)
            chk_use(w, i, i->sources[k], mask,
                    i->access ? "uses it in an address" : "depends on it");
        tainted = 0;
    }
    effect e = tainted ? effect_of(i) : COMPUTES;
    SIM_EACH_LANE(lane, tainted)
        trace_lane(w, i, e, lane);
    for (int k = shuffles; !i->access && k < i->result_count; k++)
        chk_clean(w, i->results[k], mask & ~tainted);
    if (i->access == SIM_READS)
        for (int k = 0; k < i->result_count; k++)
            chk_clean(w, i->results[k], mask);
}

void chk_trace_shuffle(sim_warp *w, const sim_group *group) {
    const sim_worker *worker = w->block->worker;
    const sim_instruction *i = group->next;
    uint32_t from[SIM_LANES];
    uint32_t absent = 0;
    uint32_t tainted = chk_tainted_lanes(w, i->sources[0]) & group->mask;
    uint32_t present = worker->taking_part;
    chk_taint taints[SIM_LANES] = {{0}};
    SIM_EACH_LANE(lane, group->mask)
        present &= worker->members[lane];
    if (present == SIM_ALL_LANES && !tainted) {
        chk_clean(w, i->results[0], group->mask);
        return;
    }
    sim_shuffle_sources(w, i, from);
    SIM_EACH_LANE(lane, group->mask) {
        absent |= (~(worker->members[lane] & worker->taking_part) >> from[lane] & 1) << lane;
        taints[lane] =
            tainted >> from[lane] & 1 ? chk_taint_of(w, i->sources[0], from[lane]) : taints[lane];
    }
    if (absent) {
        chk_origin *origin = chk_origin_at(chk_site_at(w, w->frame, i), CHK_ABSENT, NULL);
        chk_example *example = chk_new_example(origin, w, absent);
        SIM_EACH_LANE(lane, absent) {
            taints[lane] = (chk_taint){15, .origin = origin->number};
            example->from[lane] = from[lane];
        }
    }
    SIM_EACH_LANE(lane, group->mask)
        chk_set_taint(w, i->results[0], lane, taints[lane]);
}
