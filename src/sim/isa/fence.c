/* Fences.
 *
 * Blocks run on several of the host's threads at once, so a fence beyond the block is a fence of
 * the host's. All proxies reach the same bytes here, so a proxy fence matters only to observers. */
#include "sim/isa/require.h"
#include "sim/observer.h"

enum { TENSOR_MAP_BYTES = 128 };

/* Within a block, the scheduler has put everything in one order already. */
static void fence(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    SIM_TELL(w->observers, fence, w, i, mask);
    if (i->scope != SIM_BLOCK_SCOPE)
        atomic_thread_fence(memory_order_seq_cst);
}

static void fence_proxies(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    w->current = i;
    SIM_TELL(w->observers, proxy_fence, w, i, mask);
}

/* A fence that names no order has the form's parameter. */
static void decode_full(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)d;
    (void)text;
    if (i->order == SIM_WEAK)
        i->order = (uint8_t)i->form->parameter;
}

/* The form's parameter is the sim_fence_kind. Only the acquire of a tensor map has operands. */
static void decode_special(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    (void)text;
    sim_fence *detail = sim_keep(d, sizeof *detail);
    detail->kind = (sim_fence_kind)i->form->parameter;
    i->detail = detail;
    if (detail->kind != SIM_ALIAS_FENCE)
        sim_require_target(d, SIM_HOPPER);
    if (detail->kind != SIM_TENSOR_MAP_FENCE || i->order != SIM_ACQUIRE) {
        sim_require_operands(d, 0, 0);
        return;
    }
    sim_require_operands(d, 2, 2);
    detail->tensor_map = sim_decode_bracketed(d, i, 0, PTX_GENERIC);
    if (sim_decode_number(d, 1) != TENSOR_MAP_BYTES)
        sim_refuse(d, "needs a size of %d", TENSOR_MAP_BYTES);
}

#define RELEASE_OWN "(release) (sync_restrict::shared::cta) (cluster)"
#define ACQUIRE_ANY "(acquire) (sync_restrict::shared::cluster) (cluster)"
#define SPACES "[global shared::cta shared::cluster]"

#define NARROW(modifiers, kind)                                                                    \
    SIM_FORM(OP_FENCE, "fence", "", modifiers, NULL, .run = fence, .decode = decode_special,       \
             .parameter = kind)
#define PROXY(mnemonic, modifiers, kind)                                                           \
    SIM_FORM(OP_PROXY_FENCE, mnemonic, "", "(proxy) " modifiers, NULL, .run = fence_proxies,       \
             .decode = decode_special, .parameter = kind)

const sim_form sim_fence_forms[] = {
    SIM_FORM(OP_FENCE, "membar", "", "(cta gl sys)", "=", .run = fence, .decode = decode_full,
             .parameter = SIM_SEQUENTIAL),
    SIM_FORM(OP_FENCE, "fence", "", "[sc acq_rel acquire release] (" SIM_SCOPES ")", "=",
             .run = fence, .decode = decode_full, .parameter = SIM_ACQ_REL),
    NARROW("(mbarrier_init) (release) (cluster)", SIM_MBARRIER_INIT_FENCE),
    NARROW(RELEASE_OWN, SIM_SHARED_FENCE),
    NARROW(ACQUIRE_ANY, SIM_SHARED_FENCE),
    PROXY("fence", "(async) " SPACES, SIM_ASYNC_FENCE),
    PROXY("membar", "(async) " SPACES, SIM_ASYNC_FENCE),
    PROXY("fence", "(async::generic) " RELEASE_OWN, SIM_ASYNC_SHARED_FENCE),
    PROXY("fence", "(async::generic) " ACQUIRE_ANY, SIM_ASYNC_SHARED_FENCE),
    PROXY("fence", "(alias)", SIM_ALIAS_FENCE),
    PROXY("membar", "(alias)", SIM_ALIAS_FENCE),
    PROXY("fence", "(tensormap::generic) (release acquire) (" SIM_SCOPES ")", SIM_TENSOR_MAP_FENCE),
    {0}};
