/* Global memory: every block that a kernel may touch, by address. */
#ifndef GS_SIM_MEMORY_H
#define GS_SIM_MEMORY_H

#include "base/arena.h"
#include "sim/model.h"
#include "sim/wait_rules.h"

#include <stdatomic.h>

/* Where an allocation's bytes are: see storage.c. */
typedef enum sim_storage {
    SIM_BORROWED, /* the program's own, or none yet */
    SIM_ON_HEAP,
    SIM_MAPPED,
    SIM_MAPPED_TWICE,
    SIM_PACKED
} sim_storage;

/* Device memory has addresses that are reserved but not mapped, with wide gaps between them, and
 * they are not used again soon. Its bytes live elsewhere, until the last reference is gone, so that
 * freeing memory under a running kernel cannot harm the host. */
typedef struct sim_allocation {
    uint64_t address, size;
    char *bytes;
    gsim_memory memory;
    unsigned flags;
    const char *name; /* of a module's variable, which only its program may free */
    bool is_constant;
    bool is_pooled; /* cudaMallocAsync made it */
    sim_storage storage;
    atomic_bool is_doomed; /* someone has undertaken to free it */
    atomic_int references;
    void *observed; /* the observer's own */
} sim_allocation;

static inline bool sim_is_hosts(const sim_allocation *a) {
    return a->memory >= GSIM_MANAGED && a->memory <= GSIM_REGISTERED;
}

static inline bool sim_starts_undefined(const sim_allocation *a) {
    return !a->name && (a->memory == GSIM_DEVICE || a->memory == GSIM_HEAP);
}

/* Whether the host's view of it can be protected while the device's is not. It may be NULL. */
static inline bool sim_is_guardable(const sim_allocation *a) {
    return a && (a->storage == SIM_MAPPED_TWICE || a->storage == SIM_PACKED);
}

/* NULL stands for memory that is in no allocation. */
sim_memory_class sim_class_of(const sim_allocation *a);

/* Allocates as `wanted` says; its `address` counts only for registered memory. The bytes are zero,
 * or for a checker, poisoned if CUDA leaves them undefined. The table holds the one reference. */
int sim_allocate(const sim_allocation *wanted, sim_allocation **made);
void sim_free(sim_allocation *allocation);

/* Frees all but modules' variables, and memory that outlives a reset. */
void sim_free_all(void);

/* With a new reference, or NULL. */
sim_allocation *sim_allocation_at(uint64_t address);
void sim_allocation_release(sim_allocation *allocation);

/* Grows whenever something is freed. */
extern _Atomic uint64_t sim_free_count;

/* Compares things that start with an address and a size. Those that overlap are equal. */
int sim_by_range(const void *x, const void *y);

/* How far an address lies outside a range; 0 within it. */
static inline uint64_t sim_distance(uint64_t address, uint64_t start, uint64_t size) {
    return address < start          ? start - address
           : address - start < size ? 0
                                    : address - start - size + 1;
}

/* Beside an allocation whose observer guards memory: wide enough that an index which is a few times
 * too large meets no neighbour. */
static inline uint64_t sim_wide_gap(uint64_t size) {
    return ((uint64_t)32 << 20) + 4 * size;
}

bool sim_is_device_address(uint64_t address);

/* Such as "8 bytes past the end of a 400-byte allocation", for an access that does not fit. */
const char *sim_describe_address(gs_arena *arena, uint64_t address);
const char *sim_describe_miss(gs_arena *arena, uint64_t address, uint64_t start, uint64_t size,
                              const char *what);

#endif
