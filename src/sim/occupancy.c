/* Each resource of a multiprocessor bounds the number of resident blocks, and the least bound
 * holds. Registers and shared memory are handed out in steps, as NVIDIA's occupancy calculator has
 * it. */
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

/* From 9.0, blocks take their barriers from a common pool. Returns its size, or 0 for no limit. */
static int barrier_pool(int capability) {
    if (capability < 90)
        return 0;
    return capability == 101 || capability >= 110 ? 24 : 64;
}

sim_occupancy sim_find_occupancy(sim_processor processor, sim_block_needs needs) {
    const int warps = (int)gs_ceil_div(needs.threads, SIM_LANES);
    const int pool = barrier_pool(processor.capability);
    const int64_t shared =
        gs_round_up(needs.shared_bytes + sim_reserved_shared(processor.capability),
                    shared_step(processor.capability));
    const int by_shared = shared ? (int)(processor.shared_bytes / shared) : processor.blocks;
    const int by_barriers = pool && needs.barriers ? pool / needs.barriers : processor.blocks;
    const sim_occupancy bounds[] = {
        {.blocks = processor.threads / SIM_LANES / warps, .limit = "threads"},
        {.blocks = processor.blocks, .limit = "blocks"},
        {.blocks = warps_for_registers(needs.registers) / warps, .limit = "registers"},
        {.blocks = by_shared, .limit = "shared memory"},
        {.blocks = by_barriers, .limit = "barriers"}};
    sim_occupancy least = bounds[0];
    for (size_t k = 1; k < GS_LENGTH(bounds); k++)
        if (bounds[k].blocks < least.blocks)
            least = bounds[k];
    return least;
}
