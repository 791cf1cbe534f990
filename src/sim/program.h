/* Linked modules, and their kernels. */
#ifndef GS_SIM_PROGRAM_H
#define GS_SIM_PROGRAM_H

#include "base/dict.h"
#include "jit/ptxas.h"
#include "sim/code.h"
#include "sim/memory.h"

#include <pthread.h>

typedef struct sim_module {
    ptx_module ptx;
    gs_dict symbols; /* by name: what it means here */
    ptx_debug debug; /* read when a function is first decoded */
    const char *text;
    const char *source_name, *source; /* what it was compiled from, where that is no file */
    const char *unoptimised;          /* the same module as -G compiles it, or NULL */
    const char *optimised;            /* as it is compiled without -G, or NULL */
    bool lacks_options;               /* see gsim_notes */
} sim_module;

typedef struct sim_symbol {
    const sim_module *module;
    const ptx_variable *variable; /* one of these two */
    const ptx_function *function;
    sim_allocation *allocation; /* of a global or constant variable */
    uint32_t index;             /* of a function */
    bool is_address_taken;      /* known once the program has been scanned */
    gsim_kernel *kernel;
    struct sim_symbol *next;
} sim_symbol;

struct gsim_program {
    gs_arena arena;
    pthread_mutex_t lock; /* for decoding, which happens when a kernel is first needed */
    sim_module *modules;
    size_t module_count, constant_bytes;
    sim_symbol *symbols;
    sim_symbol **functions;
    uint32_t function_count;
    uint64_t function_base; /* the address of function 0 */
    bool is_scanned;
    bool is_for_host; /* it stands for no GPU, so registers do not limit it */
    gsim_program *next;
};

/* What ptxas says of a kernel. */
typedef struct sim_resources {
    gs_kernel_usage usage;
    const char *unknown; /* why it says nothing, or NULL */
    const char *doubt;   /* why the build for a GPU may differ, or NULL */
} sim_resources;

struct gsim_kernel {
    gsim_program *program;
    const sim_symbol *symbol;
    gs_arena arena;
    const char *name; /* demangled */
    atomic_bool is_decoded;
    gsim_kernel_info info;
    atomic_int max_dynamic_shared;
    sim_kernel_code code;
    bool has_resources;
    sim_resources resources;
    void *observed; /* the observer's own */
};

enum { SIM_FUNCTION_STRIDE = 16 };

static inline uint64_t sim_function_address(const gsim_program *p, const sim_symbol *function) {
    return p->function_base + (uint64_t)function->index * SIM_FUNCTION_STRIDE;
}

/* The function at that address, or NULL. */
const sim_symbol *sim_function_at(const gsim_program *program, uint64_t address);

/* Gives every loaded program's variables their first values again. */
void sim_programs_restore(void);

/* kernel.c */
int sim_kernel_prepare(gsim_kernel *kernel);

#define SIM_SHARED_LIMIT_HELP                                                                      \
    "a block cannot have that much shared memory at the simulated compute capability. Use less, "  \
    "or simulate your own GPU's with --arch"

/* launch_check.c: fails, with help, if a GPU would not take the launch or the simulator cannot. */
int sim_kernel_check(gsim_kernel *kernel, const gsim_config *config);

/* resources.c, for a kernel that is prepared. Without ptxas, registers and barriers do not count.
 */
int sim_kernel_occupancy(gsim_kernel *kernel, int threads, size_t dynamic_bytes, bool asks_ptxas);
int sim_check_registers(gsim_kernel *kernel, int threads);

/* decode/: fills the kernel's code and parameters. The caller holds the program's lock. */
int sim_decode(gsim_kernel *kernel);

/* It reads them if no function of the module has been decoded, and then needs that lock too. */
const ptx_debug *sim_debug_of(const gsim_program *program, const sim_module *module);

/* A C++ name as it was written, without its parameters. */
const char *sim_demangle(gs_arena *arena, const char *symbol);
bool sim_is_numbas(gs_arena *arena, const char *symbol);

/* The same for a variable, whose symbol says nothing if Numba made it. `declared` may be NULL. */
static inline const char *sim_name_of(gs_arena *arena, const char *symbol,
                                      const ptx_declared *declared) {
    return declared && declared->name && symbol[1] != 'Z' ? declared->name
                                                          : sim_demangle(arena, symbol);
}

#endif
