/* An mbarrier's counts and phases, and the checks on each step that changes them.
 *
 * The counts are kept beside the block, where they can be wider and say more than the hardware's.
 * After each step they are also packed into the mbarrier's own bytes. If those hold anything else
 * at the next step, the program has overwritten them. */
#include "base/string.h"
#include "sim/async/engine.h"
#include "sim/isa/form.h"

#include <inttypes.h>

/* The fields of an mbarrier's bytes, as an H100 has them. Arrivals are negated. A
 * token is those bytes before its arrival, with the phase's number in place of the transaction
 * bytes. */
enum {
    EXPECTED_SHIFT = 1,
    EXPECTED_BITS = 20,
    BYTES_SHIFT = 21,
    BYTES_BITS = 21,
    PENDING_SHIFT = 43,
    PENDING_BITS = 20,
    PARITY_SHIFT = 63
};

static uint64_t pack(const sim_mbarrier *m, uint64_t pending, uint64_t bytes) {
    return ((0 - (uint64_t)m->expected) & sim_ones(EXPECTED_BITS)) << EXPECTED_SHIFT |
           (bytes & sim_ones(BYTES_BITS)) << BYTES_SHIFT |
           ((0 - pending) & sim_ones(PENDING_BITS)) << PENDING_SHIFT | m->phase << PARITY_SHIFT;
}

uint64_t sim_make_token(const sim_mbarrier *mbarrier, uint32_t pending) {
    return pack(mbarrier, pending, mbarrier->phase);
}

uint32_t sim_pending_in_token(uint64_t token) {
    return (uint32_t)((0 - (token >> PENDING_SHIFT)) & sim_ones(PENDING_BITS));
}

uint64_t sim_phase_in_token(uint64_t token) {
    return token & (sim_ones(BYTES_BITS) << BYTES_SHIFT | (uint64_t)1 << PARITY_SHIFT);
}

void sim_read_token(uint64_t token, sim_mbarrier_step *wait) {
    const uint64_t phase = wait->mbarrier->phase;
    const uint64_t age = (phase - (token >> BYTES_SHIFT)) & sim_ones(BYTES_BITS);
    wait->parity = (uint32_t)(token >> PARITY_SHIFT);
    /* A value that no arrival at this mbarrier returned gives only a parity. */
    wait->has_token = age <= phase && (phase - age) % 2 == wait->parity;
    wait->token_phase = wait->has_token ? phase - age : 0;
}

static char *bytes_of(const sim_mbarrier *m) {
    return m->region->bytes + (m->address - m->region->start);
}

static int64_t transaction_count(const sim_mbarrier *m) {
    return (int64_t)(m->expected_bytes - m->completed_bytes);
}

sim_mbarrier *sim_find_mbarrier(sim_warp *w, uint32_t lane, uint64_t address) {
    sim_async_state *state = sim_async_state_of(w);
    sim_mbarrier_entry *entry = NULL;
    const uint64_t plain = sim_plain_address(w->block->cluster, address);
    const bool is_shared = sim_window_of(address) == SIM_SHARED_WINDOW;
    const uint64_t key =
        (uint64_t)sim_owner_of(w->block, (uint32_t)address)->rank << 32 | (uint32_t)plain;
    if (is_shared && (entry = gs_dict_find(&state->mbarriers, "", 0, key)))
        return &entry->mbarrier;
    const sim_stray bytes = {.lane = lane,
                             .access = SIM_UPDATES,
                             .address = address,
                             .size = SIM_MBARRIER_BYTES,
                             .alignment = SIM_MBARRIER_BYTES,
                             .space = PTX_SHARED};
    const sim_region *region = sim_check_bytes(w, &bytes, true);
    if (!region)
        return NULL;
    entry = sim_async_need(w, gs_arena_alloc(&state->arena, sizeof *entry));
    entry->mbarrier = (sim_mbarrier){.region = region, .address = plain};
    TAILQ_INIT(&entry->operations);
    entry->next = state->first_mbarrier;
    state->first_mbarrier = entry;
    sim_async_need(w, gs_dict_set(&state->mbarriers, "", 0, key, entry) ? entry : NULL);
    return &entry->mbarrier;
}

/* ---- Checks ---- */

void sim_misuse(const sim_mbarrier_step *step, sim_mbarrier_misuse misuse, const char *format,
                ...) {
    sim_warp *w = step->warp;
    gs_arena scratch = {0};
    va_list list;
    va_start(list, format);
    const char *reason = gs_vformat(&scratch, format, list);
    va_end(list);
    const char *what =
        gs_format(&scratch, "used %s in '%s', but %s", sim_name_mbarrier(&scratch, step->mbarrier),
                  step->instruction->opcode, reason);
    bool goes_on = false;
    if (w->observers) {
        SIM_EACH_LISTENER(each, w->observers, mbarrier_misuse) {
            goes_on |= (*each)->mbarrier_misuse((*each)->self, step, misuse, what);
        }
    }
    const char *kept = goes_on ? NULL : gs_format(&w->block->worker->arena, "%s", what);
    gs_arena_free(&scratch);
    if (goes_on)
        return;
    if (step->operation) {
        w->frame = &w->root;
        w->current = step->instruction;
    }
    const int code =
        misuse == SIM_MBARRIER_REMOTE ? CUDA_ERROR_ILLEGAL_INSTRUCTION : CUDA_ERROR_LAUNCH_FAILED;
    sim_raise(w, sim_first_lane(step->lanes), code, "%s", kept);
}

static bool is_intact(sim_mbarrier *m) {
    return m->is_valid &&
           memcmp(bytes_of(m), &sim_mbarrier_entry_of(m)->word, SIM_MBARRIER_BYTES) == 0;
}

bool sim_check_mbarrier(const sim_mbarrier_step *step) {
    sim_mbarrier *m = step->mbarrier;
    if (is_intact(m))
        return true;
    if (m->is_valid)
        sim_misuse(step, SIM_MBARRIER_OVERWRITTEN, "it has been overwritten since mbarrier.init");
    else if (m->init)
        sim_misuse(step, SIM_MBARRIER_INVALIDATED, "mbarrier.inval has invalidated it");
    else
        sim_misuse(step, SIM_MBARRIER_UNINITIALISED, "it has not been initialised");
    return false;
}

static bool check_range(const sim_mbarrier_step *step, const char *what, int64_t value,
                        int64_t least) {
    if (value >= least && value <= SIM_MBARRIER_LIMIT)
        return true;
    sim_misuse(step, SIM_MBARRIER_BAD_COUNT,
               "its count of %s would be %" PRId64 ", and must be from %" PRId64 " to %d", what,
               value, least, SIM_MBARRIER_LIMIT);
    return false;
}

static bool check_arrivals(const sim_mbarrier_step *step) {
    const sim_mbarrier *m = step->mbarrier;
    if (step->count > m->pending) {
        sim_misuse(step, SIM_MBARRIER_TOO_MANY_ARRIVALS,
                   "that makes %" PRIu64 " arrival%s, and phase %" PRIu64 " has only %u pending",
                   step->count, gs_plural((long long)step->count), m->phase, m->pending);
        return false;
    }
    return !step->drops ||
           check_range(step, "expected arrivals", (int64_t)m->expected - (int64_t)step->count, 0);
}

static bool check_counts(const sim_mbarrier_step *step) {
    const sim_mbarrier *m = step->mbarrier;
    const int64_t count = (int64_t)step->count;
    switch (step->action) {
    case SIM_MBARRIER_INIT: return check_range(step, "expected arrivals", count, 1);
    case SIM_MBARRIER_EXPECT_TX:
        return check_range(step, "bytes", transaction_count(m) + count, -SIM_MBARRIER_LIMIT);
    case SIM_MBARRIER_COMPLETE_TX:
        return check_range(step, "bytes", transaction_count(m) - count, -SIM_MBARRIER_LIMIT);
    case SIM_MBARRIER_ADD_PENDING:
        return check_range(step, "pending arrivals", m->pending + count, 0);
    case SIM_MBARRIER_ARRIVE: return check_arrivals(step);
    default: return true;
    }
}

/* ---- Steps ---- */

static void begin_phase(sim_mbarrier *m, uint64_t phase) {
    m->phase = phase;
    m->pending = m->expected;
    m->expected_bytes = 0;
    m->completed_bytes = 0;
    sim_mbarrier_entry_of(m)->changes++;
    sim_mbarrier_entry_of(m)->tested_by = 0;
}

static void change_counts(const sim_mbarrier_step *step) {
    sim_mbarrier *m = step->mbarrier;
    const uint32_t count = (uint32_t)step->count;
    switch (step->action) {
    case SIM_MBARRIER_INIT:
        m->is_valid = true;
        m->init = step->instruction;
        m->expected = count;
        begin_phase(m, 0);
        break;
    case SIM_MBARRIER_INVAL: m->is_valid = false; break;
    case SIM_MBARRIER_EXPECT_TX: m->expected_bytes += count; break;
    case SIM_MBARRIER_COMPLETE_TX: m->completed_bytes += count; break;
    case SIM_MBARRIER_ADD_PENDING: m->pending += count; break;
    default: m->pending -= count; m->expected -= step->drops ? count : 0;
    }
}

void sim_take_step(sim_mbarrier_step *step) {
    sim_mbarrier *m = step->mbarrier;
    sim_mbarrier_entry *entry = sim_mbarrier_entry_of(m);
    step->phase = m->phase;
    if (!check_counts(step))
        return;
    change_counts(step);
    step->completes_phase = m->is_valid && !m->pending && !transaction_count(m);
    if (step->completes_phase)
        begin_phase(m, m->phase + 1);
    entry->word = m->is_valid ? pack(m, m->pending, 0 - (uint64_t)transaction_count(m)) : 0;
    memcpy(bytes_of(m), &entry->word, SIM_MBARRIER_BYTES);

    /* Once no arrival is pending, a wait can complete the phase. */
    if (step->completes_phase || m->pending <= entry->coming_arrivals)
        step->warp->block->cluster->advances++;
    SIM_TELL(step->warp->observers, mbarrier, step);
}

/* ---- Operations that signal an mbarrier ---- */

static uint32_t arrivals_of(const sim_async *operation) {
    const bool arrives = operation->instruction->op == OP_ASYNC_ARRIVE;
    return arrives ? (uint32_t)__builtin_popcount(operation->lanes) : 0;
}

sim_mbarrier_step sim_step_of(sim_async *operation) {
    const uint32_t arrivals = arrivals_of(operation);
    return (sim_mbarrier_step){.mbarrier = operation->mbarrier,
                               .action = arrivals ? SIM_MBARRIER_ARRIVE : SIM_MBARRIER_COMPLETE_TX,
                               .operation = operation,
                               .warp = operation->warp,
                               .instruction = operation->instruction,
                               .lanes = operation->lanes,
                               .order = SIM_RELEASE,
                               .scope = arrivals ? SIM_BLOCK_SCOPE : SIM_CLUSTER_SCOPE,
                               .count = arrivals ? arrivals : operation->transaction_bytes};
}

void sim_expect_signal(sim_entry *entry) {
    sim_mbarrier *m = entry->operation.mbarrier;
    sim_mbarrier_entry *signalled = sim_mbarrier_entry_of(m);
    m->operation_count++;
    signalled->coming_arrivals += arrivals_of(&entry->operation);
    sim_set_line(entry, &signalled->operations);
    if (m->pending <= signalled->coming_arrivals)
        entry->operation.warp->block->cluster->advances++;
}

/* Each lane is an arrival of its own, so a warp's arrivals may fall in several phases. */
static void arrive_by_phases(sim_mbarrier_step step) {
    for (uint32_t rest = step.lanes; rest; rest &= ~step.lanes) {
        step.lanes = rest;
        while (__builtin_popcount(step.lanes) > (int)step.mbarrier->pending &&
               step.lanes & (step.lanes - 1))
            step.lanes &= step.lanes - 1;
        step.count = (uint64_t)__builtin_popcount(step.lanes);
        sim_take_step(&step);
    }
}

void sim_give_signal(sim_entry *entry) {
    sim_mbarrier_step step = sim_step_of(&entry->operation);
    step.mbarrier->operation_count--;
    sim_mbarrier_entry_of(step.mbarrier)->coming_arrivals -= arrivals_of(&entry->operation);
    sim_set_line(entry, NULL);
    /* No thread has waited for what is left at the end, so its mbarrier may be long out of use. */
    if (step.warp->block->cluster->async->is_ending && !is_intact(step.mbarrier))
        return;
    if (!sim_check_mbarrier(&step))
        return;
    if (step.action == SIM_MBARRIER_ARRIVE)
        arrive_by_phases(step);
    else
        sim_take_step(&step);
}

void sim_hurry_phase(sim_mbarrier *mbarrier) {
    sim_entries *operations = &sim_mbarrier_entry_of(mbarrier)->operations;
    const uint64_t phase = mbarrier->phase;
    while (mbarrier->phase == phase && !TAILQ_EMPTY(operations))
        sim_complete_lanes(TAILQ_FIRST(operations), SIM_ALL_LANES, SIM_UPDATES);
}
