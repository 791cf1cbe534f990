/* Registers that are touched while a wgmma has them, and a missing wgmma.fence.
 *
 * From its issue until the wait that covers it, a wgmma owns its accumulators, and the registers of
 * A if it has any. And it sees what the warp has put in those only after a wgmma.fence.
 *
 * The PTX of correct source code breaks both rules, since the compiler moves values between
 * registers where it likes, and under -G keeps arrays in local memory. So this check follows each
 * value through moves and local memory, and judges only instructions that do more than move it. A
 * word of a local variable that an operand was loaded from is its *home*, and stands for the
 * register. Values are followed for a warp as a whole, since all its lanes run a wgmma. */
#include "analysis/checks/wgmma_registers.h"

#include "analysis/undefined/unset.h"
#include "sim/hopper/wgmma.h"

#include <stdlib.h>

enum { WORD = 4 };

/* The details of the findings' keys. */
enum { USED, OVERWRITTEN, UNFENCED };

/* A block's state. */
typedef struct block_values {
    chk_warp_values *warps; /* NULL until one is needed */
} block_values;

/* An instruction that some lanes are about to run. */
typedef struct step {
    chk_module *module;
    chk_checker *checker;
    sim_warp *warp;
    chk_warp_values *values;
    const sim_instruction *instruction;
    uint32_t lanes;
} step;

/* NULL unless the kernel has a wgmma. */
static chk_warp_values *values_of(const chk_module *self, const sim_warp *w) {
    chk_checker *c = self->checker;
    const chk_block *b = chk_block_of(c, w);
    if (!b || !b->launch->kernel->has_warpgroups)
        return NULL;
    block_values *own = chk_block_state(self, b);
    if (!own->warps)
        own->warps = ana_allocate(&c->heap, b->warp_count, sizeof *own->warps);
    return &own->warps[w->index];
}

static step step_at(chk_module *self, sim_warp *w, const sim_instruction *i, uint32_t lanes) {
    return (step){.module = self,
                  .checker = self->checker,
                  .warp = w,
                  .values = values_of(self, w),
                  .instruction = i,
                  .lanes = lanes};
}

static const chk_site *site_of(const step *s) {
    return chk_site_at(s->checker, s->warp, s->warp->frame, s->instruction);
}

/* ---- Findings ---- */

/* Counts a finding. If it is new, this returns it with the instruction as its first side. */
static chk_finding *count(const step *s, uintptr_t detail, const chk_site *other,
                          const char *doing) {
    const ana_call_stack *stack = site_of(s)->stack;
    const chk_finding_key key = {
        .kind = "race", .first = stack, .second = other ? other->stack : NULL, .detail = detail};
    chk_finding *f = chk_count(s->module, key, (uint64_t)__builtin_popcount(s->lanes));
    if (!chk_is_new(f))
        return NULL;
    chk_add_side(f, stack, "%s %s", chk_name_of_lane(s->checker, s->warp, sim_first_lane(s->lanes)),
                 doing);
    chk_set_kernel(f, chk_launch_of(s->checker, s->warp)->kernel);
    return f;
}

static const char *advice_on_waiting(chk_finding *f, const chk_warp_values *values,
                                     chk_product product) {
    if (product.group == values->committed)
        return "the wgmma has not been committed, and a wait covers only committed groups. Put "
               "wgmma.commit_group and then wgmma.wait_group between the two";
    if (values->latest_wait)
        chk_add_note(f, values->latest_wait->stack, "the latest wait, which does not cover it");
    const unsigned later_groups = (unsigned)(values->committed - product.group - 1);
    return chk_format(f->checker, "put wgmma.wait_group %u between the two", later_groups);
}

static void report_in_flight(const step *s, uintptr_t detail, chk_product product) {
    chk_finding *f = count(s, detail, product.site,
                           detail == USED ? "uses an accumulator" : "overwrites the register");
    if (!f)
        return;
    chk_add_side(f, product.site->stack, "this wgmma may still be %s it",
                 detail == USED ? "writing" : "using");
    chk_publish(f,
                detail == USED ? "an accumulator is used while its wgmma is in flight"
                               : "an accumulator, or a register of A, is overwritten while its "
                                 "wgmma is in flight",
                advice_on_waiting(f, s->values, product));
}

/* `toucher` is NULL if it is not known what gave the registers their values. */
static void report_unfenced(const step *s, const chk_site *toucher) {
    chk_finding *f =
        count(s, UNFENCED, NULL,
              s->values->fences ? "issues a wgmma" : "issues a wgmma before any wgmma.fence");
    if (!f)
        return;
    if (toucher)
        chk_add_side(f, toucher->stack, "it has used one of that wgmma's registers here");
    chk_publish(f, "no wgmma.fence orders a wgmma after the earlier uses of its registers",
                "put wgmma.fence before the first wgmma, and between a wgmma and any other "
                "instruction that has used its accumulators or its registers of A");
}

/* ---- Following values ---- */

static chk_place *place_of(const step *s, sim_operand operand) {
    return chk_register_place(s->checker, s->values, s->warp, operand);
}

static chk_value value_of(const step *s, sim_operand operand) {
    return chk_has_place(operand) ? chk_value_in(place_of(s, operand), s->lanes) : (chk_value){0};
}

static void set_value(const step *s, chk_place *place, chk_value value) {
    place->value = value;
    place->lanes = s->lanes;
}

/* An optimiser may move arithmetic across a fence, but not a load from shared memory. */
static void touch(const step *s, chk_value *value) {
    const sim_instruction *i = s->instruction;
    if (s->warp->frame->code->module->ptx.is_debug || (i->access && i->space == PTX_SHARED)) {
        value->toucher = site_of(s);
        value->fences = s->values->fences;
    }
}

static void use_sources(const step *s) {
    for (int k = 0; k < s->instruction->source_count; k++) {
        const chk_value value = value_of(s, s->instruction->sources[k]);
        if (chk_is_in_flight(s->values, value.product))
            report_in_flight(s, USED, value.product);
        else if (value.product.site && value.home)
            touch(s, &chk_local_place(s->checker, s->values, value.home - 1)->value);
    }
}

/* The place is given a new value. If that was made from a result in flight, its use is the bug. */
static void check_overwrite(const step *s, const chk_place *place, chk_value value) {
    if (chk_is_in_flight(s->values, place->holder) && !value.follows_finding)
        report_in_flight(s, OVERWRITTEN, place->holder);
}

static void compute(const step *s) {
    const sim_instruction *i = s->instruction;
    chk_value made = {0};
    for (int k = 0; k < i->source_count; k++) {
        const chk_value source = value_of(s, i->sources[k]);
        /* Wherever the optimiser has put it, arithmetic on a result was after a wait. */
        if (source.product.site) {
            made.toucher = site_of(s);
            made.fences = s->values->fences_at_wait;
        }
        made.follows_finding |=
            source.follows_finding || chk_is_in_flight(s->values, source.product);
    }
    use_sources(s);
    if (made.follows_finding)
        made.toucher = NULL;
    else if (i->result_count)
        touch(s, &made);
    for (int k = 0; k < i->result_count; k++) {
        if (!chk_has_place(i->results[k]))
            continue;
        chk_place *place = place_of(s, i->results[k]);
        check_overwrite(s, place, made);
        set_value(s, place, made);
    }
}

/* Of several sources, one that is in flight matters most, and then the one touched latest. */
static void move(const step *s) {
    const sim_instruction *i = s->instruction;
    chk_value moved = value_of(s, i->sources[0]);
    for (int k = 1; k < i->source_count && !chk_is_in_flight(s->values, moved.product); k++) {
        const chk_value other = value_of(s, i->sources[k]);
        if (chk_is_in_flight(s->values, other.product) || other.fences > moved.fences)
            moved = other;
    }
    for (int k = 0; k < i->result_count; k++)
        if (chk_has_place(i->results[k]))
            set_value(s, place_of(s, i->results[k]), moved);
}

/* Whether a load or a store is to local memory. If so, this sets the offset of the first lane. */
static bool find_local(const step *s, uint32_t *offset) {
    const sim_instruction *i = s->instruction;
    if (!i->sources[0].width) {
        *offset = s->warp->frame->local_base + (uint32_t)i->offset;
        return i->space == PTX_LOCAL;
    }
    const sim_address operand = {.offset = i->offset, .space = i->space};
    const uint64_t address = sim_address_in_lane(s->warp, i, operand, sim_first_lane(s->lanes));
    *offset = chk_local_offset(address);
    return sim_window_of(address) == SIM_LOCAL_WINDOW && *offset < s->warp->local_bytes;
}

/* A call's arguments and results are no variables of the user's, so they keep the home they had. */
static void load_local(const step *s, uint32_t offset) {
    const sim_instruction *i = s->instruction;
    for (uint32_t k = 0; k < i->result_count; k++) {
        const uint32_t word = (offset + k * i->size / i->result_count) / WORD;
        chk_value value = chk_value_in(chk_local_place(s->checker, s->values, word), s->lanes);
        value.home = sim_has(i, MOD_param) ? value.home : word + 1;
        if (chk_has_place(i->results[k]))
            set_value(s, place_of(s, i->results[k]), value);
    }
}

static void store_local(const step *s, uint32_t offset) {
    const sim_instruction *i = s->instruction;
    const uint32_t element_size = i->size / (i->source_count - 1U);
    for (uint32_t at = 0; at < i->size; at += element_size < WORD ? element_size : WORD) {
        chk_value value = value_of(s, i->sources[1 + at / element_size]);
        chk_place *place = chk_local_place(s->checker, s->values, (offset + at) / WORD);
        const bool is_new = !value.home && !value.product.site && !value.follows_finding;
        if (is_new && !sim_has(i, MOD_param)) {
            check_overwrite(s, place, value);
            touch(s, &value);
        }
        value.home = sim_has(i, MOD_param) ? value.home : 0;
        set_value(s, place, value);
    }
}

static void on_instruction(chk_module *self, sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const step s = step_at(self, w, i, mask);
    uint32_t offset;
    if (!s.values || !mask || i->op == OP_WGMMA)
        return;
    if (i->op == OP_WGMMA_FENCE)
        s.values->fences++;
    if (sim_only_moves(i))
        move(&s);
    else if (i->op == OP_LD && find_local(&s, &offset))
        load_local(&s, offset);
    else if (i->op == OP_ST && find_local(&s, &offset))
        store_local(&s, offset);
    else
        compute(&s);
}

static void on_call(chk_module *self, sim_warp *w, const sim_frame *frame, uint32_t mask) {
    (void)mask;
    chk_warp_values *values = values_of(self, w);
    if (values)
        chk_values_enter(self->checker, values, frame);
}

static void on_leave(chk_module *self, sim_warp *w, const sim_frame *frame, uint32_t mask) {
    (void)mask;
    chk_warp_values *values = values_of(self, w);
    if (values)
        chk_values_leave(self->checker, values, frame);
}

/* ---- Products ---- */

/* The product takes a register, and its home. Returns what has touched it since the latest fence.
 */
static const chk_site *hold(const step *s, sim_operand operand, chk_product product) {
    if (!chk_has_place(operand))
        return NULL;
    const chk_value value = value_of(s, operand);
    place_of(s, operand)->holder = product;
    if (value.home)
        chk_local_place(s->checker, s->values, value.home - 1)->holder = product;
    return value.fences == s->values->fences ? value.toucher : NULL;
}

static void on_async_issue(chk_module *self, const sim_async *operation) {
    const sim_instruction *i = operation->instruction;
    const step s = step_at(self, operation->warp, i, operation->lanes);
    if (!s.values || i->op != OP_WGMMA)
        return;
    const sim_wgmma *detail = sim_wgmma_of(i);
    const chk_product product = {.site = site_of(&s), .group = s.values->committed};
    const chk_site *toucher = NULL;
    for (int k = 0; detail->has_a_in_registers && k < SIM_WGMMA_A_REGISTERS; k++) {
        const sim_operand part = i->sources[detail->factors[SIM_FACTOR_A] + k];
        const chk_product earlier = value_of(&s, part).product;
        if (chk_is_in_flight(s.values, earlier))
            report_in_flight(&s, USED, earlier);
        const chk_site *own = hold(&s, part, product);
        toucher = toucher ? toucher : own;
    }
    for (int k = 0; k < i->result_count; k++) {
        const chk_site *own = hold(&s, i->sources[k], product);
        toucher = toucher ? toucher : own;
        set_value(&s, place_of(&s, i->results[k]), (chk_value){.product = product});
    }
    if (toucher || !s.values->fences)
        report_unfenced(&s, toucher);
}

static void on_async_commit(chk_module *self, sim_warp *w, uint32_t lanes, sim_queue queue) {
    (void)lanes;
    chk_warp_values *values = queue == SIM_PRODUCT_QUEUE ? values_of(self, w) : NULL;
    if (values)
        values->committed++;
}

static void on_async_wait(chk_module *self, sim_warp *w, uint32_t lanes, sim_queue queue,
                          uint32_t kept) {
    (void)lanes;
    chk_warp_values *values = queue == SIM_PRODUCT_QUEUE ? values_of(self, w) : NULL;
    if (!values)
        return;
    values->latest_wait = chk_site_at(self->checker, w, w->frame, w->current);
    values->fences_at_wait = values->fences;
    if (values->committed > values->covered + kept)
        values->covered = values->committed - kept;
}

static void on_block_end(chk_module *self, const sim_block *block) {
    block_values *own = chk_block_state(self, CHK_SLOT(self->checker, block));
    for (uint32_t k = 0; own->warps && k < block->warp_count; k++)
        chk_values_free(&own->warps[k]);
    free(own->warps);
    own->warps = NULL;
}

const chk_check chk_wgmma_registers = {.block_size = sizeof(block_values),
                                       .instruction = on_instruction,
                                       .call = on_call,
                                       .leave = on_leave,
                                       .async_issue = on_async_issue,
                                       .async_commit = on_async_commit,
                                       .async_wait = on_async_wait,
                                       .block_end = on_block_end};
