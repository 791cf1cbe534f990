#include "sim/occupancy.h"

#include "base/integer.h"
#include "sim/model.h"

/* The register file has four parts, and each warp's registers lie in one of them. */
enum { REGISTER_PARTS = 4, REGISTER_STEP = 256 };

static int warps_for_registers(int registers) {
    const int64_t warp_registers = gs_round_up(gs_larger(registers, 1) * SIM_LANES, REGISTER_STEP);
    return (int)(SIM_REGISTERS / REGISTER_PARTS / warp_registers * REGISTER_PARTS);
}

int sim_threads_for_registers(int registers) {
    return (int)gs_smaller(warps_for_registers(registers) * SIM_LANES, SIM_BLOCK_THREADS);
}

int sim_reserved_shared(int capability) {
    return capability < 80 ? 0 : 1024;
}

static int shared_step(int capability) {
    return capability < 80 ? 256 : 128;
}

int sim_shared_share(sim_processor processor, int blocks) {
    const int step = shared_step(processor.capability);
    return processor.shared_bytes / blocks / step * step;
}

/* From 9.0, blocks take their barriers from a common stock. Before that, 0 stands for no limit. */
static int barrier_stock(int capability) {
    if (capability < 90)
        return 0;
    return capability == 101 || capability >= 110 ? 24 : 64;
}

sim_occupancy sim_find_occupancy(sim_processor processor, sim_block_needs needs) {
    const int warps = (int)gs_ceil_div(needs.threads, SIM_LANES);
    const int stock = barrier_stock(processor.capability);
    const int64_t shared =
        gs_round_up(needs.shared_bytes + sim_reserved_shared(processor.capability),
                    shared_step(processor.capability));
    const sim_occupancy bounds[] = {
        {processor.threads / SIM_LANES / warps, "threads"},
        {processor.blocks, "blocks"},
        {warps_for_registers(needs.registers) / warps, "registers"},
        {shared ? (int)(processor.shared_bytes / shared) : processor.blocks, "shared memory"},
        {stock && needs.barriers ? stock / needs.barriers : processor.blocks, "barriers"}};
    sim_occupancy least = bounds[0];
    for (size_t k = 1; k < GS_LENGTH(bounds); k++)
        if (bounds[k].blocks < least.blocks)
            least = bounds[k];
    return least;
}
