/* The GPUs that a profile can name, and how many blocks one of their multiprocessors holds. */
#include "base/integer.h"
#include "report/profile.h"
#include "sim/occupancy.h"

#define GPU(KEY, NAME, CAPABILITY, PROCESSORS, THREADS, BLOCKS, SHARED_KIB)                        \
    {                                                                                              \
        .key = (KEY), .name = (NAME), .capability = (CAPABILITY), .processors = (PROCESSORS),      \
        .threads = (THREADS), .blocks = (BLOCKS), .shared_bytes = (SHARED_KIB)*1024                \
    }

/* The first is the default, and the only one that has been compared with a card. */
// clang-format off
const report_gpu report_gpus[] = {
    /*  key        name        capability  processors  threads  blocks  shared KiB */
    GPU("h100",    "H100",     90,         132,        2048,    32,     228),
    GPU("h200",    "H200",     90,         132,        2048,    32,     228),
    GPU("b200",    "B200",     100,        148,        2048,    32,     228),
    GPU("a100",    "A100",     80,         108,        2048,    32,     164),
    GPU("a10",     "A10",      86,         72,         1536,    16,     100),
    GPU("l4",      "L4",       89,         58,         1536,    24,     100),
    GPU("l40s",    "L40S",     89,         142,        1536,    24,     100),
    GPU("t4",      "T4",       75,         40,         1024,    16,     64),
    GPU("rtx3090", "RTX 3090", 86,         82,         1536,    16,     100),
    GPU("rtx4090", "RTX 4090", 89,         128,        1536,    24,     100),
    {.key = NULL}};
// clang-format on

uint64_t report_shared_bytes(const report_profiled *kernel) {
    return (uint64_t)kernel->usage.taken.shared_bytes + kernel->run.shared_bytes;
}

void report_find_occupancy(const report_gpu *gpu, report_profiled *kernel) {
    report_usage *u = &kernel->usage;
    if (u->unknown || !kernel->run.block_threads)
        return;
    const sim_processor processor = {.capability = gpu->capability,
                                     .threads = gpu->threads,
                                     .blocks = gpu->blocks,
                                     .shared_bytes = gpu->shared_bytes};
    const sim_block_needs needs = {.threads = (int)kernel->run.block_threads,
                                   .registers = u->taken.registers,
                                   .barriers = u->taken.barriers,
                                   .shared_bytes = (int64_t)report_shared_bytes(kernel)};
    const sim_occupancy found = sim_find_occupancy(processor, needs);
    u->resident_blocks = found.blocks;
    u->limit = found.limit;
    u->occupancy = (double)(found.blocks * gs_round_up(needs.threads, REPORT_LANES)) / gpu->threads;
}
