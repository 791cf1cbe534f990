/* Jumps, calls, barriers and the other instructions that steer a thread. The scheduler (run/)
 * carries out most of them, so they are only decoded here. */
#include "sim/decode/decoder.h"
#include "sim/run/run.h"

static uint32_t decode_label(sim_decoder *d, const ptx_operand *text) {
    if (text->kind != PTX_LABEL)
        sim_refuse(d, "jumps to %s, which is not a label", text->name ? text->name : "something");
    return (uint32_t)text->value;
}

static void decode_branch(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    if (text->operand_count != 1)
        sim_refuse(d, "needs one label");
    i->target = decode_label(d, &text->operands[0]);
}

static void decode_switch(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    const ptx_operand *labels = text->operand_count == 2 ? &text->operands[1] : NULL;
    if (!labels || labels->kind != PTX_TARGETS || !labels->count)
        sim_refuse(d, "needs an index and a list of targets");
    sim_decode_operand(d, i, &text->operands[0], PTX_U32, SIM_SOURCE);
    i->target_count = labels->count;
    i->targets = sim_keep(d, i->target_count * sizeof *i->targets);
    for (uint32_t k = 0; k < i->target_count; k++)
        i->targets[k] = decode_label(d, &labels->items[k]);
}

static void trap(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    w->current = i;
    sim_raise(w, sim_first_lane(mask), CUDA_ERROR_LAUNCH_FAILED, "executed a trap");
}

/* The hardware may sleep for no time at all. But a thread that sleeps is probably waiting for
 * another, so this counts as a poll. */
static void sleep_briefly(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)i;
    sim_poll(w, mask);
}

void sim_do_nothing(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    (void)w;
    (void)i;
    (void)mask;
}

/* A barrier has two spellings. Its first sources are its number and the count of threads. */
#define BARRIER(types, modifiers, operands)                                                        \
    SIM_FORM(OP_BAR, "bar", types, "[cta] " modifiers " [aligned]", operands, ),                   \
        SIM_FORM(OP_BAR, "barrier", types, "[cta] " modifiers " [aligned]", operands, )

const sim_form sim_control_forms[] = {
    SIM_FORM(OP_BRA, "bra", "", "[uni]", NULL, .decode = decode_branch),
    SIM_FORM(OP_BRX, "brx", "", "(idx) [uni]", NULL, .decode = decode_switch),
    SIM_FORM(OP_CALL, "call", "", "[uni]", NULL, .decode = sim_decode_call),
    SIM_FORM(OP_RET, "ret", "", "[uni]", "=", .decode = sim_decode_return),
    SIM_FORM(OP_EXIT, "exit", "", "", "=", ),
    BARRIER("", "(sync)", "= u32 [u32]"),
    BARRIER("", "(arrive)", "= u32 u32"),
    BARRIER("u32", "(red) (popc)", "T = u32 [u32] pred"),
    BARRIER("pred", "(red) (and or)", "T = u32 [u32] pred"),
    SIM_FORM(OP_ALLOCA, "alloca", "u64", "", "T = T [u32]", .run = sim_grow_stack),
    SIM_FORM(OP_STACKSAVE, "stacksave", "u64", "", "T =", .run = sim_save_stack),
    SIM_FORM(OP_STACKRESTORE, "stackrestore", "u64", "", "= T", .run = sim_restore_stack),
    SIM_FORM(OP_TRAP, "trap", "", "", "=", .run = trap),
    SIM_FORM(OP_TRAP, "brkpt", "", "", "=", .run = trap),
    SIM_FORM(OP_NANOSLEEP, "nanosleep", "u32", "", "= u32", .run = sleep_briefly),
    SIM_FORM(OP_HINT, "pmevent", "", "[mask]", "= u32", .run = sim_do_nothing),
    {0}};
