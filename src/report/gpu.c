/* The GPUs that a profile can name, and how many blocks one of their multiprocessors holds. */
#include "base/integer.h"
#include "report/profile.h"

enum { KIB = 1024, REGISTERS = 65536, QUARTERS = 4, REGISTER_STEP = 256 };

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

/* A warp's registers lie in one quarter of the file. From 8.0 on, each block takes a further KiB of
 * shared memory for the device's own use. */
void report_find_occupancy(const report_gpu *gpu, report_profiled *kernel) {
    static const char *const limits[] = {"threads", "blocks", "registers", "shared memory"};
    report_usage *u = &kernel->usage;
    if (u->unknown || !kernel->run.block_threads)
        return;
    int64_t warps = gs_ceil_div((int64_t)kernel->run.block_threads, REPORT_LANES);
    int64_t warp_registers = gs_round_up(gs_larger(u->registers, 1) * REPORT_LANES, REGISTER_STEP);
    int64_t shared = u->shared_bytes + (int64_t)kernel->run.shared_bytes;
    shared = gpu->capability < 80 ? gs_round_up(shared, 256) : gs_round_up(shared + KIB, 128);
    int64_t blocks[] = {gpu->threads / REPORT_LANES / warps, gpu->blocks,
                        REGISTERS / QUARTERS / warp_registers * QUARTERS / warps,
                        shared ? gpu->shared_bytes / shared : gpu->blocks};
    size_t least = 0;
    for (size_t k = 1; k < GS_LENGTH(blocks); k++)
        least = blocks[k] < blocks[least] ? k : least;
    u->resident_blocks = (int)blocks[least], u->limit = limits[least];
    u->occupancy = (double)(blocks[least] * warps * REPORT_LANES) / gpu->threads;
}
