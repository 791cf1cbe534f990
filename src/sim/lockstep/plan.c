/* Choosing each instruction's step. An instruction that nothing here names hands the block over, so
 * a new one is never run in lockstep by mistake. */
#include "sim/lockstep/plan.h"

#include "base/integer.h"
#include "sim/device.h"
#include "sim/fast/handlers.h"
#include "sim/isa/form.h"
#include "sim/isa/special.h"
#include "sim/lockstep/lockstep.h"

enum {
    MAX_SLOTS = 4096,
    MAX_CALL_DEPTH = 64,
    MAX_LOCAL_BYTES = 4096 /* in lockstep, all of a block's threads have theirs at once */
};

/* ---- Slots ---- */

/* Runs the next statement with `each` as each operand of the instruction. */
#define EACH_OPERAND(each, i)                                                                      \
    for (int each##_at = -1; each##_at < (i)->result_count + (i)->source_count; each##_at++)       \
        for (const sim_operand *each = operand_at(i, each##_at); each; each = NULL)

static const sim_operand *operand_at(const sim_instruction *i, int at) {
    if (at < 0)
        return &i->guard;
    return at < i->result_count ? &i->results[at] : &i->sources[at - i->result_count];
}

/* A constant that is used at several widths has the widest. */
static bool give_slots(sim_plan *plan, gs_arena *arena, int bank) {
    const sim_code *code = plan->code;
    const sim_instruction *end = code->instructions + code->instruction_count;
    int64_t words = 1;
    for (const sim_instruction *i = code->instructions; i < end; i++)
        EACH_OPERAND(each, i)
            if (each->width && each->bank == bank)
                words = gs_larger(words, (int64_t)(each->offset / sizeof(uint32_t)) + 1);
    sim_slot *slots = gs_arena_alloc(arena, (size_t)words * sizeof *slots);
    plan->slots_in_bank[bank] = slots;
    for (const sim_instruction *i = code->instructions; slots && i < end; i++) {
        EACH_OPERAND(each, i) {
            if (!each->width || each->bank != bank)
                continue;
            sim_slot *slot = &slots[each->offset / sizeof(uint32_t)];
            if (!*slot) {
                plan->operands =
                    gs_grow(arena, plan->operands, plan->slot_count, sizeof *plan->operands);
                if (!plan->operands || plan->slot_count == MAX_SLOTS)
                    return false;
                *slot = (sim_slot)plan->slot_count++;
            }
            if (each->width > plan->operands[*slot].width)
                plan->operands[*slot] =
                    (sim_operand){.offset = each->offset, .bank = each->bank, .width = each->width};
        }
    }
    return slots != NULL;
}

/* ---- Instructions on formulas ---- */

/* Whether the operand is 32 or 64 bits that fill their row. */
static bool is_whole(sim_operand operand) {
    return operand.width >= sizeof(uint32_t) && operand.width == ptx_types[operand.type].size;
}

static bool is_integer(sim_operand operand) {
    return is_whole(operand) && !sim_is_real(operand.type) &&
           sim_half_of(operand.type) == operand.type;
}

static bool has_only_integer_sources(const sim_instruction *i) {
    for (int k = 0; k < i->source_count; k++)
        if (!is_integer(i->sources[k]))
            return false;
    return true;
}

static sim_step_kind kind_for_integers(const sim_instruction *i) {
    const bool widens = i->results[0].width > i->sources[0].width;
    if (sim_has(i, MOD_sat) || sim_has(i, MOD_hi))
        return SIM_STEP_COMPUTE;
    switch (i->op) {
    case OP_CVT:
        if (i->source_count != 1)
            return SIM_STEP_COMPUTE;
        return widens ? SIM_STEP_WIDEN : SIM_STEP_COPY;
    case OP_CVTA:
    case OP_ADD: return SIM_STEP_ADD;
    case OP_SUB: return SIM_STEP_SUBTRACT;
    case OP_MUL:
    case OP_MAD: return widens ? SIM_STEP_WIDE_MULTIPLY_ADD : SIM_STEP_MULTIPLY_ADD;
    case OP_SHL: return SIM_STEP_SHIFT_LEFT;
    case OP_AND:
    case OP_OR:
    case OP_SHR:
    case OP_BFE:
    case OP_DIV:
    case OP_REM: return SIM_STEP_BITS;
    default: return SIM_STEP_COMPUTE;
    }
}

/* For an instruction that has a definition. */
static sim_step_kind kind_for_function(const sim_instruction *i) {
    if (i->result_count != 1 || i->source_count > SIM_FIRST_SOURCES)
        return SIM_STEP_EACH_WARP;
    if (i->op == OP_SETP && i->source_count == 2 && has_only_integer_sources(i))
        return SIM_STEP_COMPARE;
    if (!is_whole(i->results[0]) || !i->source_count || !is_whole(i->sources[0]))
        return SIM_STEP_COMPUTE;
    if (i->op == OP_MOV && i->source_count == 1)
        return SIM_STEP_COPY;
    if (i->op == OP_SELP && is_whole(i->sources[1]))
        return SIM_STEP_SELECT;
    return is_integer(i->results[0]) && has_only_integer_sources(i) ? kind_for_integers(i)
                                                                    : SIM_STEP_COMPUTE;
}

/* ---- Other instructions ---- */

static sim_step_kind kind_for_transfer(const sim_instruction *i) {
    if (i->order != SIM_WEAK)
        return SIM_STEP_HAND_OVER;
    if (i->sources[0].width)
        return SIM_STEP_ACCESS;
    const bool is_parameter = i->space == PTX_PARAM && i->result_count == 1;
    return is_parameter && is_whole(i->results[0]) ? SIM_STEP_PARAMETER : SIM_STEP_EACH_WARP;
}

/* Only for those atomics whose order cannot matter. */
static sim_step_kind kind_for_atomic(const sim_code *code, const sim_instruction *i) {
    const bool is_unread = !i->result_count || sim_result_is_unread(code, i);
    const bool commutes = !sim_is_real(i->type) && i->source_count == 2 && !sim_has(i, MOD_exch);
    return is_unread && commutes && i->order == SIM_RELAXED ? SIM_STEP_EACH_WARP
                                                            : SIM_STEP_HAND_OVER;
}

/* Only for __syncthreads. */
static sim_step_kind kind_for_barrier(const sim_code *code, const sim_instruction *i) {
    const sim_operand number = i->sources[0];
    if (i->source_count != 1 || i->result_count || i->guard.width || sim_has(i, MOD_arrive) ||
        number.bank != SIM_CONSTANTS)
        return SIM_STEP_HAND_OVER;
    return *(const uint32_t *)(code->constants + number.offset) ? SIM_STEP_HAND_OVER
                                                                : SIM_STEP_BARRIER;
}

static sim_step_kind kind_of(const sim_code *code, const sim_instruction *i) {
    switch (i->op) {
    case OP_READ_SPECIAL: return sim_is_clock(i->special) ? SIM_STEP_HAND_OVER : SIM_STEP_SPECIAL;
    case OP_LD:
    case OP_LDU:
    case OP_ST: return kind_for_transfer(i);
    case OP_ATOM:
    case OP_RED: return kind_for_atomic(code, i);
    case OP_SHFL: return SIM_STEP_SHUFFLE;
    case OP_VOTE:
    case OP_MATCH:
    case OP_REDUX:
    case OP_BAR_WARP:
    case OP_LDMATRIX:
    case OP_MMA: return SIM_STEP_COLLECTIVE;
    case OP_ACTIVEMASK:
    case OP_TEX:
    case OP_TEXEL: return SIM_STEP_EACH_WARP;
    case OP_HINT: return SIM_STEP_NOTHING;
    case OP_BRA: return SIM_STEP_BRANCH;
    case OP_BAR: return kind_for_barrier(code, i);
    case OP_RET:
    case OP_EXIT: return SIM_STEP_EXIT;
    case OP_REFUSED:
    case OP_MAPA: return SIM_STEP_HAND_OVER;
    default: break;
    }
    const sim_category category = sim_traits_of(i)->category;
    if (category != SIM_AS_ARITHMETIC && category != SIM_AS_CONVERSION && category != SIM_AS_MOVE)
        return SIM_STEP_HAND_OVER;
    const bool has_definition = (i->form->lane || i->form->element) && !sim_has(i, MOD_cc);
    return has_definition ? kind_for_function(i) : SIM_STEP_EACH_WARP;
}

/* ---- Calls ---- */

/* What is known of a function while a plan is made. */
static const bool verdicts[] = {false, true};

/* Whether it is a call in which the order of warps cannot matter, because lockstep would take all
 * that it may come to. A function that is still being looked at counts as not. */
static bool is_plain_call(gs_dict *known, const sim_instruction *call, int depth) {
    const sim_code *code = call->flow == SIM_CALL ? call->call->callee : NULL;
    if (!code || code->builtin || depth == MAX_CALL_DEPTH)
        return code && code->builtin && strcmp(code->name, "__assertfail") == 0;
    const bool *verdict = gs_dict_find(known, "", 0, (uintptr_t)code);
    if (verdict)
        return *verdict;
    bool is_plain = gs_dict_set(known, "", 0, (uintptr_t)code, &verdicts[false]);
    for (uint32_t k = 0; is_plain && k < code->instruction_count; k++) {
        const sim_instruction *i = &code->instructions[k];
        const sim_step_kind kind = kind_of(code, i);
        is_plain = (kind != SIM_STEP_HAND_OVER && kind != SIM_STEP_BARRIER) ||
                   is_plain_call(known, i, depth + 1);
    }
    gs_dict_set(known, "", 0, (uintptr_t)code, &verdicts[is_plain]);
    return is_plain;
}

static void plan_calls(const sim_plan *plan) {
    gs_arena scratch = {0};
    gs_dict known = {.arena = &scratch};
    for (sim_step *step = plan->steps; step < plan->steps + plan->code->instruction_count; step++) {
        const sim_instruction *i = step->instruction;
        if (is_plain_call(&known, i, 0) && !i->call->callee->builtin)
            step->kind = SIM_STEP_CALL;
    }
    gs_arena_free(&scratch);
}

/* ---- Folding ---- */

/* The power of two by which the step divides its first source, or 0. */
static uint32_t divisor_of(const sim_plan *plan, const sim_step *step) {
    const sim_instruction *i = step->instruction;
    if (step->kind != SIM_STEP_BITS || i->op == OP_OR || i->sources[1].bank != SIM_CONSTANTS)
        return 0;
    uint32_t number = *(const uint32_t *)(plan->code->constants + i->sources[1].offset);
    if (i->op == OP_SHR || i->op == OP_BFE)
        number = number < SIM_LANES ? 1U << number : 0;
    else if (i->op == OP_AND)
        number = number & 1 ? number + 1 : 0 - number;
    return number & (number - 1) ? 0 : number;
}

/* Kernels often split threadIdx.x in two, as into a warp and a lane. With rows of that width, both
 * parts have formulas. The first such split decides. */
static uint32_t choose_row_width(const sim_plan *plan) {
    bool is_thread_x[MAX_SLOTS] = {0};
    for (uint32_t k = 0; k < plan->code->instruction_count; k++) {
        const sim_step *step = &plan->steps[k];
        const uint32_t divisor = is_thread_x[step->sources[0]] ? divisor_of(plan, step) : 0;
        if (divisor >= SIM_LEAST_RUN && divisor < SIM_BLOCK_THREADS)
            return divisor;
        is_thread_x[step->result] =
            step->kind == SIM_STEP_SPECIAL
                ? sim_is_thread_x(step->instruction->special)
                : step->kind == SIM_STEP_COPY && is_thread_x[step->sources[0]];
    }
    return SIM_LANES;
}

/* ---- The plan ---- */

static sim_handler *handler_in_frame(const sim_instruction *i, sim_isa isa) {
    sim_instruction direct = *i;
    direct.sources = (sim_operand[]){{0}, i->sources[1]};
    return SIM_FAST(sim_fast_transfer, isa)(&direct);
}

static sim_step step_for(const sim_plan *plan, const sim_instruction *i, sim_isa isa) {
    sim_step step = {.kind = kind_of(plan->code, i),
                     .is_signed = sim_is_signed(i->sources[0].type),
                     .is_wide = i->sources[0].width == sizeof(uint64_t),
                     .guard = sim_slot_of(plan, i->guard),
                     .result = sim_slot_of(plan, i->results[0]),
                     .instruction = i};
    for (int k = 0; k < SIM_FIRST_SOURCES && k < i->source_count; k++)
        step.sources[k] = sim_slot_of(plan, i->sources[k]);
    if (step.kind >= SIM_STEP_COPY && step.kind <= SIM_STEP_COMPUTE)
        step.sweep = SIM_FAST(sim_fast_sweeper, isa)(i);
    step.divides = step.sweep && (i->op == OP_DIV || i->op == OP_REM) &&
                   ptx_types[i->type].size == 4 && !sim_is_real(i->type);
    if (step.kind == SIM_STEP_ACCESS)
        step.in_frame = handler_in_frame(i, isa);
    return step;
}

const sim_plan *sim_plan_lockstep(gsim_kernel *kernel) {
    const sim_code *code = kernel->code.entry;
    const sim_settings *settings = &kernel->program->device->settings;
    gs_arena *arena = &kernel->arena;
    if (!settings->has_lockstep || code->local_bytes > MAX_LOCAL_BYTES || code->watch)
        return NULL;
    sim_plan *plan = gs_arena_alloc(arena, sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (sim_plan){.code = code,
                       .sweeps = SIM_FAST(sim_fast_sweeps, settings->isa)(),
                       .gatherer = SIM_FAST(sim_fast_gatherer, settings->isa)(),
                       .steps = gs_arena_alloc(arena, code->instruction_count * sizeof(sim_step)),
                       .operands = gs_grow(arena, NULL, 0, sizeof(sim_operand)),
                       .slot_count = 1};
    if (!plan->steps || !plan->operands || !give_slots(plan, arena, SIM_CONSTANTS))
        return NULL;
    plan->first_register = plan->slot_count;
    if (!give_slots(plan, arena, SIM_FRAME))
        return NULL;
    for (uint32_t k = 0; k < code->instruction_count; k++)
        plan->steps[k] = step_for(plan, &code->instructions[k], settings->isa);
    plan_calls(plan);
    plan->has_shared = kernel->code.shared_bytes || kernel->code.shared[SIM_DYNAMIC_SLOT].name;
    plan->row_width = choose_row_width(plan);
    const bool is_planned = sim_find_live_slots(plan, arena) && sim_find_mixed_shared(plan) &&
                            sim_find_indexed_loads(plan);
    return is_planned ? plan : NULL;
}
