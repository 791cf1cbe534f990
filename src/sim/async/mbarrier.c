/* The instructions that use an mbarrier.
 *
 * Each lane acts by itself, in the order of the lanes. But nearly always they name one mbarrier, so
 * lanes that agree take one step together. phase.c has the steps. */
#include "sim/async/engine.h"
#include "sim/isa/require.h"

typedef struct mbarrier_detail mbarrier_detail;

/* Runs the instruction for the step's lanes. `values` has each lane's operand after the address,
 * and takes each lane's result. */
typedef void mbarrier_use(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values);

struct mbarrier_detail {
    mbarrier_use *use;
    sim_address address;
    bool has_operand; /* after the address; if not, it counts as 1 */
    bool may_be_remote;
    bool drops, expects_bytes, must_not_complete; /* of an arrival */
    bool has_parity;                              /* of a wait */
    bool adds_pending;                            /* of cp.async.mbarrier.arrive */
};

static uint32_t lanes_like(const uint64_t *values, uint32_t lanes) {
    const uint64_t first = values[sim_first_lane(lanes)];
    uint32_t same = 0;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        same |= (uint32_t)(values[lane] == first) << lane;
    return same & lanes;
}

static bool is_usable(const sim_mbarrier_step *step, const mbarrier_detail *detail) {
    const sim_block *owner = step->mbarrier->region->block;
    if (owner != step->warp->block && !detail->may_be_remote) {
        sim_misuse(step, SIM_MBARRIER_REMOTE,
                   "it is in the block of rank %u, and that instruction can use only its own "
                   "block's",
                   owner->rank);
        return false;
    }
    /* Destructors invalidate mbarriers whatever their state. */
    return step->action == SIM_MBARRIER_INIT || step->action == SIM_MBARRIER_INVAL ||
           sim_check_mbarrier(step);
}

static void use_mbarriers(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const mbarrier_detail *detail = i->detail;
    uint64_t addresses[SIM_LANES];
    uint64_t values[SIM_LANES];
    w->current = i;
    sim_get(w, i->sources[detail->address.source], addresses);
    sim_get(w, i->sources[detail->address.source + 1], values);
    for (uint32_t rest = mask; rest;) {
        const uint32_t lanes = lanes_like(addresses, rest);
        const uint32_t first = sim_first_lane(lanes);
        const uint64_t address = sim_address_in_lane(w, i, detail->address, first);
        sim_mbarrier_step step = {.mbarrier = sim_find_mbarrier(w, first, address),
                                  .action = (sim_mbarrier_action)i->form->parameter,
                                  .warp = w,
                                  .instruction = i,
                                  .lanes = lanes,
                                  .order = i->order,
                                  .scope = i->scope};
        if (step.mbarrier && is_usable(&step, detail))
            detail->use(&step, detail, values);
        else
            SIM_EACH_LANE(lane, lanes)
                values[lane] = true; /* so that a wait passes */
        rest &= ~lanes;
    }
    if (i->result_count)
        sim_put(w, i->results[0], values, mask);
}

/* init and inval. What was issued for the mbarrier's old use does not count towards a new one. */
static void reset(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values) {
    sim_mbarrier *m = step->mbarrier;
    step->count = detail->has_operand ? values[sim_first_lane(step->lanes)] : m->operation_count;
    while (m->operation_count)
        sim_hurry_phase(m);
    sim_take_step(step);
}

/* expect_tx and complete_tx. Any lane may complete the phase, so each takes its own step. */
static void count_bytes(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values) {
    (void)detail;
    SIM_EACH_LANE(lane, step->lanes) {
        step->lanes = 1U << lane;
        step->count = values[lane];
        sim_take_step(step);
    }
}

/* Gives the step as many of the lanes as its phase has room for, and at least one. It leaves their
 * tokens in `values`, and returns the bytes that they expect. */
static uint64_t gather_arrivals(sim_mbarrier_step *step, const mbarrier_detail *detail,
                                uint32_t lanes, uint64_t *values) {
    sim_mbarrier *m = step->mbarrier;
    uint64_t bytes = 0;
    step->lanes = 0;
    step->count = 0;
    SIM_EACH_LANE(lane, lanes) {
        const uint64_t count = detail->expects_bytes ? 1 : values[lane];
        if (step->lanes && step->count + count > m->pending)
            break;
        if (count > m->pending)
            sim_hurry_phase(m);
        bytes += detail->expects_bytes ? values[lane] : 0;
        values[lane] = sim_make_token(m, m->pending - (uint32_t)step->count);
        step->lanes |= 1U << lane;
        step->count += count;
    }
    return bytes;
}

static void arrive(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values) {
    const sim_mbarrier *m = step->mbarrier;
    step->drops = detail->drops;
    for (uint32_t rest = step->lanes; rest; rest &= ~step->lanes) {
        const uint64_t bytes = gather_arrivals(step, detail, rest, values);
        if (detail->expects_bytes) {
            sim_mbarrier_step expectation = *step;
            expectation.action = SIM_MBARRIER_EXPECT_TX;
            expectation.order = SIM_RELAXED;
            expectation.count = bytes;
            expectation.drops = false;
            sim_take_step(&expectation);
        }
        const bool completes = step->count == m->pending && m->expected_bytes == m->completed_bytes;
        if (!step->count)
            sim_misuse(step, SIM_MBARRIER_BAD_COUNT, "its count of arrivals is 0");
        else if (completes && detail->must_not_complete)
            sim_misuse(step, SIM_MBARRIER_COMPLETED, "that would complete its phase");
        else
            sim_take_step(step);
    }
}

static void note_failure(const sim_mbarrier_step *step) {
    sim_warp_state *own = sim_warp_state_of(step->warp);
    sim_mbarrier_entry *entry = sim_mbarrier_entry_of(step->mbarrier);
    entry->tested_by |= 1U << step->warp->index;
    SIM_EACH_LANE(lane, step->lanes)
        own->failed[lane] = (sim_failed_wait){
            .mbarrier = entry, .instruction = step->instruction, .changes = entry->changes};
    own->failed_lanes |= step->lanes;
    own->has_failed_in_round = true;
    sim_poll(step->warp, step->mbarrier->address + entry->changes);
}

static void note_pass(const sim_mbarrier_step *step) {
    sim_warp_state *own = sim_warp_state_of(step->warp);
    own->failed_lanes &= ~step->lanes;
    own->stalled_rounds = 0;
}

/* Operations complete only if the phase lacks nothing but them, and only when the warp tests it
 * again. So a test that is not in a loop fails, as it may on a GPU. */
static bool test_phase(sim_mbarrier_step *step) {
    sim_mbarrier *m = step->mbarrier;
    const sim_mbarrier_entry *entry = sim_mbarrier_entry_of(m);
    const bool is_repeat = entry->tested_by >> step->warp->index & 1;
    if (m->phase % 2 == step->parity && is_repeat && m->pending <= entry->coming_arrivals)
        sim_hurry_phase(m);
    const bool passes = m->phase % 2 != step->parity;
    step->action = passes ? SIM_MBARRIER_PASS : SIM_MBARRIER_FAIL;
    step->phase = m->phase;
    if (passes)
        note_pass(step);
    else
        note_failure(step);
    SIM_TELL(step->warp->observers, mbarrier, step);
    return passes;
}

/* test_wait and try_wait. The hardware may suspend a try_wait for no time at all, as we do. */
static void wait(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values) {
    const uint32_t lanes = step->lanes;
    uint64_t phases[SIM_LANES];
    uint32_t passed = 0;
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        phases[lane] = detail->has_parity ? values[lane] % 2 : sim_phase_in_token(values[lane]);
    for (uint32_t rest = lanes; rest; rest &= ~step->lanes) {
        step->lanes = lanes_like(phases, rest);
        if (detail->has_parity)
            step->parity = (uint32_t)phases[sim_first_lane(rest)];
        else
            sim_read_token(phases[sim_first_lane(rest)], step);
        passed |= test_phase(step) ? step->lanes : 0;
    }
    SIM_EACH_LANE(lane, lanes)
        values[lane] = passed >> lane & 1;
}

/* cp.async.mbarrier.arrive */
static void arrive_later(sim_mbarrier_step *step, const mbarrier_detail *detail, uint64_t *values) {
    (void)values;
    step->count = (uint64_t)__builtin_popcount(step->lanes);
    if (detail->adds_pending)
        sim_take_step(step);
    sim_async *arrival = sim_async_begin(step->warp, step->instruction, step->lanes,
                                         SIM_PROXY_GENERIC, PTX_SHARED, PTX_GLOBAL);
    arrival->mbarrier = step->mbarrier;
    sim_async_issue(arrival);
}

static uint64_t pending_count(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    return sim_pending_in_token(x[0]);
}

/* ---- Decoding ---- */

static mbarrier_use *use_of(const sim_instruction *i) {
    switch (i->op) {
    case OP_MBARRIER_ARRIVE: return arrive;
    case OP_MBARRIER_TX: return count_bytes;
    case OP_MBARRIER_WAIT: return wait;
    case OP_ASYNC_ARRIVE: return arrive_later;
    default: return reset;
    }
}

static void check_target(sim_decoder *d, const sim_instruction *i, const mbarrier_detail *detail) {
    const bool has_count =
        i->op == OP_MBARRIER_ARRIVE && detail->has_operand && !detail->must_not_complete;
    const bool is_recent = has_count || i->op == OP_MBARRIER_TX || sim_find_word(d, "try_wait") ||
                           sim_has(i, MOD_cluster) || sim_has(i, MOD_SHARED_CLUSTER) ||
                           sim_has(i, MOD_relaxed);
    sim_require_target(d, is_recent ? SIM_HOPPER : SIM_AMPERE);
}

static void fill_in_defaults(sim_instruction *i) {
    if (i->order == SIM_WEAK && i->op == OP_MBARRIER_ARRIVE)
        i->order = SIM_RELEASE;
    if (i->order == SIM_WEAK)
        i->order = i->op == OP_MBARRIER_WAIT ? SIM_ACQUIRE : SIM_RELAXED;
    if (i->scope == SIM_NO_SCOPE)
        i->scope = SIM_BLOCK_SCOPE;
}

/* The operands are a result if it is an arrival or a wait, the address, and then up to two more.
 * The second of those is a try_wait's hint of a time, which is not read. */
static void decode_use(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    mbarrier_detail *detail = sim_keep(d, sizeof *detail);
    const bool is_wait = i->op == OP_MBARRIER_WAIT;
    const bool is_arrival = i->op == OP_MBARRIER_ARRIVE;
    detail->use = use_of(i);
    detail->drops = sim_find_word(d, "arrive_drop");
    detail->expects_bytes = sim_find_word(d, "expect_tx");
    detail->must_not_complete = sim_find_word(d, "noComplete");
    detail->has_parity = sim_find_word(d, "parity");
    detail->adds_pending = !sim_find_word(d, "noinc");

    const uint32_t address = is_wait || is_arrival ? 1 : 0;
    const bool needs_operand = is_wait || i->op == OP_MBARRIER_INIT || i->op == OP_MBARRIER_TX ||
                               detail->expects_bytes || detail->must_not_complete;
    const uint32_t least = address + 1 + needs_operand;
    const bool allows_more = sim_find_word(d, "try_wait") || (is_arrival && !needs_operand);
    sim_require_operands(d, least, least + allows_more);
    const bool has_result = address && text->operands[0].kind != PTX_SINK;
    if (has_result)
        sim_decode_operand(d, i, &text->operands[0], is_wait ? PTX_PRED : PTX_B64, SIM_RESULT);
    detail->address = sim_decode_bracketed(d, i, address, i->space);
    detail->has_operand = text->operand_count > address + 1;
    const ptx_type type = is_wait && !detail->has_parity ? PTX_B64 : PTX_U32;
    if (detail->has_operand)
        sim_decode_operand(d, i, &text->operands[address + 1], type, SIM_SOURCE);
    else
        sim_append(d, i, sim_constant(d, 1, PTX_U32), SIM_SOURCE);

    const bool reaches_cluster = sim_has(i, MOD_SHARED_CLUSTER) || i->space == PTX_GENERIC;
    detail->may_be_remote =
        reaches_cluster && !has_result && (is_arrival || i->op == OP_MBARRIER_TX);
    check_target(d, i, detail);
    fill_in_defaults(i);
    i->detail = detail;
}

#define OWN " [shared shared::cta]"
#define ANY " [shared shared::cta shared::cluster]"
#define SCOPE " [cta cluster]"
#define USE(op, mnemonic, modifiers, action)                                                       \
    SIM_FORM(op, mnemonic, "b64", modifiers, NULL, .run = use_mbarriers, .decode = decode_use,     \
             .parameter = SIM_MBARRIER_##action)

const sim_form sim_mbarrier_forms[] = {
    USE(OP_MBARRIER_INIT, "mbarrier", "(init)" OWN, INIT),
    USE(OP_MBARRIER_INVAL, "mbarrier", "(inval)" OWN, INVAL),
    USE(OP_MBARRIER_ARRIVE, "mbarrier",
        "(arrive arrive_drop) [expect_tx] [release relaxed]" SCOPE ANY, ARRIVE),
    USE(OP_MBARRIER_ARRIVE, "mbarrier",
        "(arrive arrive_drop) (noComplete) [release relaxed] [cta]" OWN, ARRIVE),
    USE(OP_MBARRIER_TX, "mbarrier", "(expect_tx) [relaxed]" SCOPE ANY, EXPECT_TX),
    USE(OP_MBARRIER_TX, "mbarrier", "(complete_tx) [relaxed]" SCOPE ANY, COMPLETE_TX),
    USE(OP_MBARRIER_WAIT, "mbarrier", "(test_wait try_wait) [parity] [acquire relaxed]" SCOPE OWN,
        PASS),
    USE(OP_ASYNC_ARRIVE, "cp", "(async) (mbarrier) (arrive) [noinc]" OWN, ADD_PENDING),
    SIM_FORM(OP_OTHER, "mbarrier", "b64", "(pending_count)", "u32 = T", .lane = pending_count,
             .decode = sim_decode_for_ampere),
    {0}};
