/* The functions that the device provides: printf, malloc, and the runtime's calls from kernels. */
#ifndef GS_SIM_RUN_BUILTIN_H
#define GS_SIM_RUN_BUILTIN_H

#include "sim/run/gateway.h"

enum { SIM_MAX_ARGUMENTS = 8 };

/* Zero beyond what the caller passed. */
typedef union sim_argument {
    uint64_t bits;
    uint32_t words[4];
} sim_argument;

/* One thread's call. */
typedef struct sim_request {
    sim_warp *warp;
    uint32_t lane;
    bool is_last; /* of the lanes that call together */
    sim_argument arguments[SIM_MAX_ARGUMENTS];
} sim_request;

typedef struct sim_builtin {
    const char *name;
    uint64_t (*run)(const sim_request *r);
    bool sets_error; /* its result is a code, which becomes the thread's last error */
} sim_builtin;

const sim_builtin *sim_builtin_named(const char *name);

/* nested.c; it ends with an empty row. */
extern const sim_builtin sim_runtime_builtins[];

/* builtin.c */
uint64_t sim_heap_allocate(const sim_request *r, uint64_t size, gsim_memory memory);
void sim_heap_free(const sim_request *r, uint64_t address, gsim_memory memory);

/* print.c. Output waits until the host does, as on a GPU, unless there is very much of it. */
uint64_t sim_print(const sim_request *r);
uint64_t sim_fail_assertion(const sim_request *r);
void sim_flush_output(void);

#endif
