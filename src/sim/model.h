/* What the simulated device is like, and how it was set up. */
#ifndef GS_SIM_MODEL_H
#define GS_SIM_MODEL_H

#include "base/now.h"
#include "sim/occupancy.h"
#include "sim/sim.h"

/* None of these depends on the host, so that a program does the same work on every machine. */
enum {
    SIM_LANES = 32,
    SIM_PROCESSORS = 16,
    SIM_BLOCK_THREADS = 1024,
    SIM_PROCESSOR_THREADS = 1024,
    SIM_PROCESSOR_BLOCKS = 16,
    SIM_BARRIERS = 16,
    SIM_REGISTERS = 65536, /* of a multiprocessor, and the most for a block */
    SIM_STATIC_SHARED = 48 << 10,
    SIM_CONSTANT_BYTES = 64 << 10,
    SIM_PARAMETER_BYTES = 32764,
    SIM_STACK_BYTES = 512 << 10, /* of one thread, its registers included */
    SIM_CALL_DEPTH = 4096
};

/* Generic addresses that no host pointer can have. The windows are 2^32 bytes each. */
#define SIM_SHARED_WINDOW ((uint64_t)0x10001 << 32)
#define SIM_LOCAL_WINDOW ((uint64_t)0x10003 << 32)
#define SIM_PARAM_WINDOW ((uint64_t)0x10005 << 32)
#define SIM_FUNCTIONS ((uint64_t)0x20000 << 32)

typedef struct sim_settings {
    int capability;
    int threads;
    bool is_serial; /* the schedule repeats: one thread, and each call waits for its work */
    uint64_t seed;
    double deadline;    /* on gs_now's clock, or 0 */
    bool has_wide_code; /* the host runs the handlers that were built for AVX2 */
    uint64_t most_work; /* of one launch, in its warps' instructions, roughly; or 0 */
    bool is_reversed;   /* blocks and warps are taken from the last to the first */
} sim_settings;

extern sim_settings sim;

int sim_shared_limit(void);
sim_processor sim_own_processor(void);
size_t sim_heap_limit(void);
void sim_restore_limits(void);

/* Sets the calling thread's message and yields the code. */
#define sim_fail(code, ...) (gs_error_set(__VA_ARGS__), (int)(code))
#define sim_fail_memory() sim_fail(GSIM_OUT_OF_MEMORY, "out of host memory")

/* Gives the calling thread's failure some advice for a report, and returns the code. The text must
 * last. */
int sim_with_help(int code, const char *help);

#define SIM_TRY(call)                                                                              \
    do {                                                                                           \
        int try_result = (call);                                                                   \
        if (try_result != GSIM_OK)                                                                 \
            return try_result;                                                                     \
    } while (0)

#endif
