/* Instructions that manage caches. The simulator has none, so only `discard` has an effect. */
#include "sim/async/engine.h"
#include "sim/isa/require.h"

enum { LINE_BYTES = 128, DISCARDED_BYTE = 0xFF /* a NaN in every format */ };

/* A policy's bits are opaque, and no instruction here reads them. These mean "evict normally". */
static uint64_t create_policy(const sim_instruction *i, const uint64_t *x) {
    (void)i;
    (void)x;
    return (uint64_t)1 << 60;
}

static void discard_line(sim_warp *w, uint32_t lane, uint64_t address) {
    const sim_stray bytes = {.lane = lane,
                             .access = SIM_WRITES,
                             .address = address,
                             .size = LINE_BYTES,
                             .alignment = LINE_BYTES,
                             .space = PTX_GLOBAL};
    const sim_region *region = sim_check_bytes(w, &bytes, false);
    if (!region)
        return;
    const sim_range_access access = {.agent = SIM_AGENT_LANES,
                                     .proxy = SIM_PROXY_GENERIC,
                                     .warp = w,
                                     .lane = lane,
                                     .width = LINE_BYTES,
                                     .rows = 1,
                                     .slices = 1,
                                     .written = &(sim_range){.address = address, .region = *region},
                                     .is_discard = true};
    SIM_TELL(w->observers, range, &access);
    memset(region->bytes + (address - region->start), DISCARDED_BYTE, LINE_BYTES);
    w->block->has_acted = true;
}

/* PTX counts it as a write of bytes that could be anything. */
static void discard(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    const sim_address address = {.offset = i->offset, .space = i->space};
    w->current = i;
    SIM_EACH_LANE(lane, mask)
        discard_line(w, lane, sim_address_in_lane(w, i, address, lane));
}

static void decode_line(sim_decoder *d, sim_instruction *i, const ptx_instruction *text) {
    sim_decode_for_ampere(d, i, text);
    if (sim_decode_number(d, 1) != LINE_BYTES)
        sim_refuse(d, "needs a size of %d", LINE_BYTES);
}

#define CACHES "[global local] (L1 L2 L2::evict_last L2::evict_normal)"
#define PRIORITIES                                                                                 \
    " (L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged)"                       \
    " [L2::evict_first L2::evict_unchanged]"
#define POLICY(modifiers, operands)                                                                \
    SIM_FORM(OP_OTHER, "createpolicy", "b64", modifiers, operands, .lane = create_policy,          \
             .decode = sim_decode_for_ampere)

const sim_form sim_cache_forms[] = {
    SIM_FORM(OP_HINT, "prefetch", "", CACHES, "= address", .run = sim_do_nothing),
    SIM_FORM(OP_HINT, "prefetchu", "", CACHES, "= address", .run = sim_do_nothing),
    SIM_FORM(OP_HINT, "prefetch", "", "[const param] (tensormap)", "= address",
             .run = sim_do_nothing, .decode = sim_decode_for_hopper),
    SIM_FORM(OP_HINT, "applypriority", "", "[global] (L2::evict_normal)", "= address u32",
             .run = sim_do_nothing, .decode = decode_line),
    SIM_FORM(OP_DISCARD, "discard", "", "[global] (L2)", "= address u32", .run = discard,
             .decode = decode_line),
    POLICY("(fractional)" PRIORITIES, "T = [f32]"),
    POLICY("(range) [global]" PRIORITIES, "T = address u32 u32"),
    POLICY("(cvt) (L2)", "T = T"),
    {0}};
