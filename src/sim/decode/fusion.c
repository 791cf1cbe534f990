/* FMA fusion: turns a product and a sum into one fma where ptxas does, which changes how the result
 * is rounded.
 *
 * Neither instruction may name a rounding, and the product may have no use other than in sums,
 * directly or negated. If both sides of a sum are such products, the first is fused. The search
 * stays within a basic block. The `mul` is left where it is, and its result goes unread. */
#include "sim/decode/decoder.h"

enum { MOST_DISTANCE = 1024, MOST_USES = 16, MOST_NEGATIONS = 3 };

/* A sum that reads the product. */
typedef struct use {
    sim_instruction *sum;
    int side; /* which of its two sources */
    bool is_negated;
} use;

/* The search for one product's uses. */
typedef struct search {
    sim_decoder *d;
    const uint32_t *read_counts; /* of each register, in the whole function */
    const sim_instruction *product;
    use uses[MOST_USES];
    int use_count;
} search;

/* Whether it is that operation on a floating-point type, and leaves the rounding to ptxas. */
static bool is_fusible(const sim_instruction *i, sim_operation op) {
    return i->op == op && sim_is_real(i->type) && i->rounding == SIM_NEAREST && !sim_has(i, MOD_rn);
}

static bool is_same_register(sim_operand a, sim_operand b) {
    return sim_is_register(a) && sim_is_register(b) && a.offset == b.offset;
}

static bool writes(const sim_instruction *i, sim_operand target) {
    for (int k = 0; k < i->result_count; k++)
        if (is_same_register(i->results[k], target))
            return true;
    return false;
}

static bool writes_a_factor(const search *s, const sim_instruction *i) {
    return writes(i, s->product->sources[0]) || writes(i, s->product->sources[1]);
}

/* Whether the search must stop at the instruction: at a jump's target, a jump, a call or an end. */
static bool is_boundary(const sim_decoder *d, uint32_t index) {
    const sim_flow flow = d->list[index].flow;
    return sim_is_jump_target(d->code, index) ||
           (flow != SIM_PLAIN && flow != SIM_COLLECTIVE && flow != SIM_BARRIER);
}

static bool find_uses(search *s, uint32_t writer, int negations);

/* Takes note of an instruction that reads the product. Returns false if that prevents fusion. */
static bool add_use(search *s, uint32_t reader, int side, int negations) {
    sim_instruction *i = &s->d->list[reader];
    if (i->type != s->product->type || sim_has(i, MOD_ftz) != sim_has(s->product, MOD_ftz) ||
        s->use_count == MOST_USES)
        return false;
    if (is_fusible(i, OP_NEG))
        return !i->guard.width && negations < MOST_NEGATIONS && find_uses(s, reader, negations + 1);
    if (!is_fusible(i, OP_ADD) && !is_fusible(i, OP_SUB))
        return false;
    if (is_same_register(i->sources[0], i->sources[1]))
        return false;
    s->uses[s->use_count++] = (use){.sum = i, .side = side, .is_negated = negations % 2 != 0};
    return true;
}

/* Collects the sums that read the result of instruction `writer`, which is the product after so
 * many negations. Returns false if anything else may read it, or if a factor has changed by then.
 */
static bool find_uses(search *s, uint32_t writer, int negations) {
    const sim_instruction *list = s->d->list;
    const sim_operand value = list[writer].results[0];
    uint32_t unseen_reads = s->read_counts[value.offset];
    bool has_factor_changed = writes_a_factor(s, &list[writer]);
    for (uint32_t k = writer + 1; unseen_reads; k++) {
        const sim_instruction *i = &list[k];
        if (k - writer > MOST_DISTANCE || is_boundary(s->d, k))
            return false;
        for (int side = 0; side < i->source_count; side++) {
            if (!is_same_register(i->sources[side], value))
                continue;
            unseen_reads--;
            if (has_factor_changed || !add_use(s, k, side, negations))
                return false;
        }
        if (writes(i, value))
            return !i->guard.width;
        has_factor_changed |= writes_a_factor(s, i);
    }
    return true;
}

/* Makes the sum an fma. It keeps its other modifiers, such as .ftz and .sat. */
static void fuse(sim_decoder *d, const sim_instruction *product, use u) {
    sim_instruction *i = u.sum;
    const bool subtracts_product = i->op == OP_SUB && u.side == 1;
    if (u.is_negated != subtracts_product)
        sim_give(i, MOD_NEGATE_PRODUCT);
    if (i->op == OP_SUB && u.side == 0)
        sim_give(i, MOD_NEGATE_ADDEND);
    const sim_instruction fused =
        sim_implied(d, gs_format(&d->scratch, "fma.rn.%s", ptx_types[i->type].name));
    sim_give(i, MOD_rn);
    i->op = fused.op;
    i->form = fused.form;
    i->opcode = fused.opcode;
    sim_append(d, i, i->sources[1 - u.side], SIM_SOURCE);
    i->sources[0] = product->sources[0];
    i->sources[1] = product->sources[1];
}

/* Fuses the instruction into its uses, if it is a product, and none is on a side past `last_side`.
 */
static void try_product(sim_decoder *d, const uint32_t *read_counts, uint32_t index,
                        int last_side) {
    const sim_instruction *product = &d->list[index];
    if (!is_fusible(product, OP_MUL) || sim_has(product, MOD_sat) || product->guard.width)
        return;
    search s = {.d = d, .read_counts = read_counts, .product = product};
    if (!find_uses(&s, index, 0))
        return;
    for (int k = 0; k < s.use_count; k++)
        if (s.uses[k].side > last_side)
            return;
    /* A sum of the product and its negation is among the uses twice. */
    for (int k = 0; k < s.use_count; k++)
        if (s.uses[k].sum->op != OP_FMA)
            fuse(d, product, s.uses[k]);
}

void sim_fuse_products(sim_decoder *d) {
    uint32_t *read_counts = sim_borrow(d, d->register_count * sizeof *read_counts);
    for (const sim_instruction *i = d->list; i < d->list + d->count; i++)
        for (int k = 0; k < i->source_count; k++)
            if (sim_is_register(i->sources[k]))
                read_counts[i->sources[k].offset]++;
    /* The first pass takes only the products that are the first source of all their sums. */
    for (int last_side = 0; last_side < 2; last_side++)
        for (uint32_t index = 0; index < d->count; index++)
            try_product(d, read_counts, index, last_side);
}
