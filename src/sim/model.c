#include "sim/model.h"

#include "base/integer.h"
#include "base/library.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_CAPABILITY = 75, NEWEST_CAPABILITY = 199, MAX_THREADS = 1024 };
enum { LIMIT_HEAP = 2, LIMIT_COUNT = 7 };

sim_settings sim;

/* By cudaLimit. Only the heap's limit binds; the simulator has room beyond the others. */
#define DEFAULT_LIMITS 1024, 8650752, 8 << 20, 2, 2048, 64, 0
static _Atomic size_t limits[LIMIT_COUNT] = {DEFAULT_LIMITS};

const char *gsim_explain(void) {
    return gs_error_cause();
}

static int read_setting(const char *name, uint64_t least, uint64_t most, uint64_t *value) {
    const char *text = gs_environment(name);
    char *end;
    if (!text)
        return GSIM_OK;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (errno || *end || *text < '0' || *value < least || *value > most)
        return sim_fail(GSIM_INITIALIZATION,
                        "%s is '%s', but must be a whole number from %zu to %zu", name, text,
                        (size_t)least, (size_t)most);
    return GSIM_OK;
}

static bool has_wide_code(void) {
#ifdef __x86_64__
    const char *wanted = gs_environment("GRIDSTRIDE_CPU_ISA");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && !(wanted && strcmp(wanted, "x86-64") == 0);
#else
    return false;
#endif
}

static int read_settings(int preferred) {
    cpu_set_t cores;
    uint64_t work = 0;
    uint64_t reverse = 0;
    uint64_t capability = (uint64_t)gs_larger(preferred, OLDEST_CAPABILITY);
    uint64_t seed = 0;
    uint64_t deadline = 0;
    uint64_t threads = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (uint64_t)CPU_COUNT(&cores);
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_ARCH", OLDEST_CAPABILITY, NEWEST_CAPABILITY, &capability));
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_THREADS", 1, MAX_THREADS, &threads));
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_SEED", 0, UINT64_MAX, &seed));
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_DEADLINE", 0, UINT64_MAX, &deadline));
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_WORK", 0, UINT64_MAX, &work));
    SIM_TRY(read_setting("GRIDSTRIDE_SIM_REVERSE", 0, 1, &reverse));
    bool is_serial = reverse || gs_environment("GRIDSTRIDE_SIM_SEED") != NULL;
    sim = (sim_settings){.capability = (int)capability,
                         .threads = is_serial ? 1 : (int)threads,
                         .is_serial = is_serial,
                         .seed = seed,
                         .deadline = (double)deadline * 1e-3,
                         .has_wide_code = has_wide_code(),
                         .most_work = work,
                         .is_reversed = reverse};
    return GSIM_OK;
}

int gsim_start(int capability) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool has_started;
    if (has_started)
        return GSIM_OK;
    pthread_mutex_lock(&lock);
    int result = has_started ? GSIM_OK : read_settings(capability);
    has_started = result == GSIM_OK;
    pthread_mutex_unlock(&lock);
    return result;
}

bool gsim_library_retains(bool retains) {
    static atomic_bool is_retained;
    if (retains)
        is_retained = true;
    return is_retained;
}

bool gsim_runtime_thread(bool claims) {
    static _Thread_local bool is_claimed;
    return is_claimed |= claims;
}

/* What a block may ask for, on NVIDIA's devices of that capability. */
int sim_shared_limit(void) {
    int c = sim.capability;
    return (c < 80 ? 64 : c == 80 || c == 87 ? 163 : c < 90 || c >= 120 ? 99 : 227) << 10;
}

sim_processor sim_own_processor(void) {
    return (sim_processor){.capability = sim.capability,
                           .threads = SIM_PROCESSOR_THREADS,
                           .blocks = SIM_PROCESSOR_BLOCKS,
                           .shared_bytes =
                               sim_shared_limit() + sim_reserved_shared(sim.capability)};
}

size_t sim_heap_limit(void) {
    return limits[LIMIT_HEAP];
}

void sim_restore_limits(void) {
    static const size_t defaults[LIMIT_COUNT] = {DEFAULT_LIMITS};
    for (int k = 0; k < LIMIT_COUNT; k++)
        limits[k] = defaults[k];
}

int gsim_limit(int which, size_t *value, bool set) {
    if (which < 0 || which >= LIMIT_COUNT)
        return sim_fail(GSIM_UNSUPPORTED_LIMIT, "there is no limit number %d", which);
    if (set && which == 0 && *value > SIM_STACK_BYTES)
        return sim_fail(GSIM_INVALID_VALUE, "a thread's stack can have %d bytes at most",
                        SIM_STACK_BYTES);
    if (set)
        limits[which] = *value;
    *value = limits[which];
    return GSIM_OK;
}

/* The rest are 0: features that the simulator lacks, and the sizes of textures. */
int gsim_attribute(int which, int *value) {
    enum { LAST = 147 };
    const int values[LAST + 1] = {
        [1] = SIM_BLOCK_THREADS,
        [2] = SIM_BLOCK_THREADS, /* the block's sides, and the grid's */
        [3] = SIM_BLOCK_THREADS,
        [4] = 64,
        [5] = INT32_MAX,
        [6] = UINT16_MAX,
        [7] = UINT16_MAX,
        [8] = SIM_STATIC_SHARED,
        [9] = SIM_CONSTANT_BYTES,
        [10] = SIM_LANES,
        [11] = INT32_MAX,     /* pitch */
        [12] = SIM_REGISTERS, /* registers in a block */
        [13] = 1000000,       /* kHz */
        [14] = 512,           /* the alignment of allocations */
        [15] = 1,             /* copies overlap kernels */
        [16] = SIM_PROCESSORS,
        [19] = 1,       /* maps host memory */
        [31] = 1,       /* concurrent kernels */
        [36] = 1000000, /* the memory's kHz, and its bus */
        [37] = 256,
        [38] = 4 << 20, /* L2 */
        [39] = SIM_PROCESSOR_THREADS,
        [40] = 2,  /* copy engines */
        [41] = 1,  /* unified addresses */
        [51] = 32, /* the alignment of a pitch */
        [75] = sim.capability / 10,
        [76] = sim.capability % 10,
        [79] = 1, /* caches global and local memory */
        [80] = 1,
        [81] = sim_own_processor().shared_bytes,
        [82] = SIM_REGISTERS, /* registers in a multiprocessor */
        [83] = 1,             /* managed memory */
        [86] = 1,             /* atomics work with the host's */
        [87] = 2,             /* how much faster f32 is than f64 */
        [89] = 1,             /* the host may use managed memory during a launch */
        [90] = 1,             /* pre-emption */
        [91] = 1,             /* registered memory keeps its address */
        [95] = 1,             /* cooperative launches */
        [97] = sim_shared_limit(),
        [99] = 1,  /* registering memory */
        [102] = 1, /* virtual memory */
        [106] = SIM_PROCESSOR_BLOCKS,
        [111] = sim_reserved_shared(sim.capability),
        [115] = 1, /* memory pools */
    };
    if (which < 1 || which > LAST)
        return sim_fail(GSIM_INVALID_VALUE, "there is no attribute number %d", which);
    *value = values[which];
    return GSIM_OK;
}
