/* The GPUs that a profile can name, and how many blocks one of their multiprocessors holds. */
#include "base/integer.h"
#include "report/profile.h"
#include "sim/occupancy.h"

enum { KIB = 1024 };

/* The first is the default, and the only one that has been compared with a card. */
const report_gpu report_gpus[] = {{"h100", "H100", 90, 132, 2048, 32, 228 * KIB},
                                  {"h200", "H200", 90, 132, 2048, 32, 228 * KIB},
                                  {"b200", "B200", 100, 148, 2048, 32, 228 * KIB},
                                  {"a100", "A100", 80, 108, 2048, 32, 164 * KIB},
                                  {"a10", "A10", 86, 72, 1536, 16, 100 * KIB},
                                  {"l4", "L4", 89, 58, 1536, 24, 100 * KIB},
                                  {"l40s", "L40S", 89, 142, 1536, 24, 100 * KIB},
                                  {"t4", "T4", 75, 40, 1024, 16, 64 * KIB},
                                  {"rtx3090", "RTX 3090", 86, 82, 1536, 16, 100 * KIB},
                                  {"rtx4090", "RTX 4090", 89, 128, 1536, 24, 100 * KIB},
                                  {0}};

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
                                   .shared_bytes =
                                       u->taken.shared_bytes + (int64_t)kernel->run.shared_bytes};
    const sim_occupancy found = sim_find_occupancy(processor, needs);
    u->resident_blocks = found.blocks;
    u->limit = found.limit;
    u->occupancy = (double)(found.blocks * gs_round_up(needs.threads, REPORT_LANES)) / gpu->threads;
}
