/* Built-in functions, which a kernel calls and no module defines: printf, assert, malloc, and the
 * device runtime. Each runs for one lane at a time. */
#ifndef GS_SIM_RUN_BUILTIN_H
#define GS_SIM_RUN_BUILTIN_H

#include "sim/run/gateway.h"

enum { SIM_MAX_ARGUMENTS = 8 };

/* Its bytes are zero beyond what the caller passed. A dim3 takes three words. */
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
    bool sets_error; /* its result is an error code, which becomes the thread's last error */
} sim_builtin;

/* The built-in function with that symbol, or NULL. */
const sim_builtin *sim_builtin_named(const char *name);

/* The device runtime's functions, without their prefix, up to a row with no name. */
extern const sim_builtin sim_runtime_builtins[];

/* Allocates GSIM_HEAP or GSIM_INTERNAL memory for the thread. Returns its address, or 0. */
uint64_t sim_heap_allocate(const sim_request *r, uint64_t size, gsim_memory memory);

/* Frees that, or faults if the address is not the start of such memory. */
void sim_heap_free(const sim_request *r, uint64_t address, gsim_memory memory);

/* cudaGraphSetConditional. */
uint64_t sim_set_condition(const sim_request *r);

/* vprintf and __assertfail. */
uint64_t sim_print(const sim_request *r);
uint64_t sim_fail_assertion(const sim_request *r);

#endif
