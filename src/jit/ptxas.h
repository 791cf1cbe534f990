/* Asking ptxas how many registers and how much memory a kernel uses on a GPU. The PTX alone does
 * not say, because its registers are virtual. */
#ifndef GS_JIT_PTXAS_H
#define GS_JIT_PTXAS_H

#include "base/arena.h"

typedef struct gs_ptxas_job {
    const char *ptx;
    const char *entries; /* the symbols of the kernels to ask about, with commas between */
    int capability;
    int max_registers; /* as -maxrregcount gives it, or 0 */
} gs_ptxas_job;

typedef struct gs_kernel_usage {
    int registers, barriers;
    int shared_bytes, stack_bytes, spill_store_bytes, spill_load_bytes;
} gs_kernel_usage;

/* Whether the PTX comes from -G. */
bool gs_is_debug_ptx(const char *ptx);

/* Runs `ptxas -v`, or reads the cache, and gives what it printed. Fails with GS_ERROR_UNAVAILABLE
 * if there is no ptxas, and with GS_ERROR_COMPILE if ptxas refuses the code. */
gs_status gs_ptxas_run(gs_arena *arena, const gs_ptxas_job *job, const char **log);

/* Reads one kernel's usage from that log. Returns false if the log does not mention the kernel. */
bool gs_ptxas_read(gs_arena *arena, const char *log, const char *symbol, gs_kernel_usage *usage);

#endif
