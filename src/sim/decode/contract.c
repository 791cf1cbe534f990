/* Fuses products into sums where ptxas does, which changes how they round.
 *
 * Neither instruction may name a rounding, and the product may have no other kind of use, negation
 * apart. Of two products in one sum, the first is fused. This looks within basic blocks. */
#include "sim/decode/decoder.h"

enum { MAX_DISTANCE = 1024, MAX_USES = 16 };

typedef struct use {
    sim_instruction *sum;
    int side;
    bool is_negated;
} use;

typedef struct tracker {
    sim_decoder *d;
    const uint32_t *reads; /* of each register, in the whole function */
    const bool *is_target;
    const sim_instruction *product;
    use uses[MAX_USES];
    int use_count;
} tracker;

static bool is_free_to_fuse(const sim_instruction *i, const char *mnemonic) {
    return i->form && ptx_types[i->type].kind == 'f' && strncmp(i->opcode, mnemonic, 4) == 0 &&
           !sim_has(i, MOD_rn + i->rounding);
}

static bool is_same(sim_operand a, sim_operand b) {
    return sim_is_register(a) && sim_is_register(b) && a.offset == b.offset;
}

static bool writes(const sim_instruction *i, sim_operand target) {
    for (int k = 0; k < i->result_count; k++)
        if (is_same(i->results[k], target))
            return true;
    return false;
}

/* Collects the sums that read what instruction `at` wrote. False if anything else may read it. */
static bool follow(tracker *t, uint32_t at, bool is_negated, int depth) {
    const sim_instruction *product = t->product;
    sim_operand value = t->d->list[at].results[0];
    uint32_t unseen = t->reads[value.offset];
    bool is_stale = writes(&t->d->list[at], product->sources[0]) ||
                    writes(&t->d->list[at], product->sources[1]);
    for (uint32_t k = at + 1; unseen; k++) {
        sim_instruction *i = &t->d->list[k];
        if (k - at > MAX_DISTANCE || t->is_target[k] || (i->flow && i->flow <= SIM_EXIT))
            return false;
        for (int side = 0; side < i->source_count; side++) {
            if (!is_same(i->sources[side], value))
                continue;
            unseen--;
            if (is_stale || i->type != product->type || t->use_count == MAX_USES ||
                sim_has(i, MOD_ftz) != sim_has(product, MOD_ftz))
                return false;
            if (is_free_to_fuse(i, "neg.")) {
                if (i->guard.width || depth > 2 || !follow(t, k, !is_negated, depth + 1))
                    return false;
            } else if ((is_free_to_fuse(i, "add.") || is_free_to_fuse(i, "sub.")) &&
                       !is_same(i->sources[!side], value)) {
                t->uses[t->use_count++] = (use){i, side, is_negated};
            } else {
                return false;
            }
        }
        if (writes(i, value))
            return !i->guard.width;
        is_stale |= writes(i, product->sources[0]) || writes(i, product->sources[1]);
    }
    return true;
}

static void fuse(sim_decoder *d, const sim_instruction *product, use u) {
    sim_instruction *i = u.sum;
    bool is_difference = i->opcode[0] == 's';
    if (u.is_negated != (is_difference && u.side == 1))
        sim_give(i, MOD_NEGATE_PRODUCT);
    if (is_difference && u.side == 0)
        sim_give(i, MOD_NEGATE_ADDEND);
    sim_instruction fused =
        sim_implied(d, gs_format(&d->scratch, "fma.rn.%s", ptx_types[i->type].name));
    sim_give(i, MOD_rn);
    i->op = fused.op;
    i->form = fused.form;
    i->opcode = fused.opcode;
    i->sources[2] = i->sources[!u.side];
    i->sources[0] = product->sources[0];
    i->sources[1] = product->sources[1];
    i->source_count = 3;
}

void sim_contract(sim_decoder *d) {
    uint32_t *reads = sim_borrow(d, d->register_count * sizeof *reads);
    uint32_t count;
    bool *is_target = sim_borrow(d, d->count);
    for (sim_instruction *i = d->list; i < d->list + d->count; i++) {
        for (int k = 0; k < i->source_count; k++)
            if (sim_is_register(i->sources[k]))
                reads[i->sources[k].offset]++;
        for (const uint32_t *targets = sim_targets(i, &count); count--;)
            is_target[targets[count]] = true;
    }
    for (int last_side = 0; last_side < 2; last_side++) {
        for (uint32_t at = 0; at < d->count; at++) {
            tracker t = {d, reads, is_target, &d->list[at]};
            bool fuses = is_free_to_fuse(t.product, "mul.") && !sim_has(t.product, MOD_sat) &&
                         !t.product->guard.width && follow(&t, at, false, 0);
            for (int k = 0; k < t.use_count; k++)
                fuses &= t.uses[k].side <= last_side;
            for (int k = 0; fuses && k < t.use_count; k++)
                if (t.uses[k].sum->source_count == 2)
                    fuse(d, t.product, t.uses[k]);
        }
    }
}
