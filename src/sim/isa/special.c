/* The special registers. */
#include "sim/device.h"
#include "sim/fast/rows.h"
#include "sim/isa/form.h"

enum { CYCLES_PER_READ = 256 };

// clang-format off
enum {
    TID = SIM_FRAME_START + 1, NTID = TID + 3, CTAID = NTID + 3, NCTAID = CTAID + 3,
    LANEID = NCTAID + 3, LANES_EQ, LANES_LT, LANES_LE, LANES_GT, LANES_GE, WARPID, NWARPID, SMID,
    NSMID, GRIDID, CLOCK, CLOCK64, CLOCK_HI, TIMER, TIMER_LO, TIMER_HI, WORKSPACE_HI, WORKSPACE_LO,
    DYNAMIC_SHARED, TOTAL_SHARED, SPECIAL_END
};

static const char *const names[SPECIAL_END] = {
    [TID] = "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y",
    "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%lanemask_eq", "%lanemask_lt",
    "%lanemask_le", "%lanemask_gt", "%lanemask_ge", "%warpid", "%nwarpid", "%smid", "%nsmid",
    "%gridid", "%clock", "%clock64", "%clock_hi", "%globaltimer", "%globaltimer_lo",
    "%globaltimer_hi", "%envreg1", "%envreg2", "%dynamic_smem_size", "%total_smem_size"};
// clang-format on

uint8_t sim_special_named(const char *name) {
    for (int k = TID; *name == '%' && k < SPECIAL_END; k++)
        if (strcmp(name, names[k]) == 0)
            return (uint8_t)k;
    return 0;
}

/* A cycle is a nanosecond of the host's time, or in a serial schedule, a share of a reading. A warp
 * that reads the clock may be waiting, but is never stuck. */
static uint64_t read_clock(sim_warp *w) {
    sim_poll(w, CLOCK);
    w->block->has_acted = true;
    if (sim_is_serial(sim_device_of(w)))
        return w->block->worker->clock += CYCLES_PER_READ;
    return (uint64_t)(gs_now() * 1e9);
}

static uint64_t read_common(sim_warp *w, int which) {
    const sim_launch *launch = w->block->launch;
    switch (which) {
    case SIM_FRAME_START: return w->frame->local_base;
    case WARPID: return w->index;
    case NWARPID: return SIM_PROCESSOR_THREADS / SIM_LANES;
    case SMID: return w->block->number % SIM_PROCESSORS;
    case NSMID: return SIM_PROCESSORS;
    case GRIDID: return launch->id;
    case CLOCK_HI:
    case TIMER_HI: return read_clock(w) >> 32;
    case WORKSPACE_HI:
    case WORKSPACE_LO:
        return launch->workspace ? launch->workspace->address >> (which == WORKSPACE_HI ? 32 : 0)
                                 : 0;
    case DYNAMIC_SHARED: return launch->config.shared_bytes;
    case TOTAL_SHARED: return launch->config.shared_bytes + launch->kernel->code.shared_bytes;
    default:
        return which >= CLOCK    ? read_clock(w)
               : which >= NCTAID ? launch->config.grid[which - NCTAID]
               : which >= CTAID  ? w->block->index[which - CTAID]
                                 : launch->config.block[which - NTID];
    }
}

static uint32_t read_own(const sim_warp *w, int which, uint32_t lane) {
    uint32_t own = 1U << lane;
    uint32_t below = own - 1;
    const uint32_t by_lane[] = {lane, own, below, below | own, ~(below | own), ~below};
    return which >= LANEID
               ? by_lane[which - LANEID]
               : w->block->launch->thread_index[which - TID][w->index * SIM_LANES + lane];
}

void sim_read_special(sim_warp *w, const sim_instruction *i, uint32_t mask) {
    sim_operand to = i->results[0];
    int which = i->special;
    bool is_index = which >= TID && which < NTID;
    bool varies = is_index || (which >= LANEID && which <= LANES_GE);
    uint64_t values[SIM_LANES];
    uint64_t common = i->offset + (varies ? 0 : read_common(w, which));
    uint32_t words[SIM_LANES];
    if (to.width == 4 && is_index && !common) {
        sim_write_32(sim_row(w, to),
                     &w->block->launch->thread_index[which - TID][w->index * SIM_LANES], mask);
    } else if (to.width == 4 && !varies) {
        SIM_ALL(lane)
            words[lane] = (uint32_t)common;
        sim_write_32(sim_row(w, to), words, mask);
    } else if (to.width == 8 && !varies) {
        SIM_ALL(lane)
            values[lane] = common;
        sim_write_64(sim_row(w, to), values, mask);
    } else {
        SIM_ALL(lane)
            values[lane] = common + (varies ? read_own(w, which, lane) : 0);
        sim_put(w, to, values, mask);
    }
}
