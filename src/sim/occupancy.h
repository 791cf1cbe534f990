/* How many blocks of a kernel one multiprocessor holds at once. The rules serve the simulated
 * device, and the GPUs that a profile can name. */
#ifndef GS_SIM_OCCUPANCY_H
#define GS_SIM_OCCUPANCY_H

#include <stdint.h>

typedef struct sim_processor {
    int capability;
    int threads, blocks, shared_bytes; /* the most that it holds */
} sim_processor;

typedef struct sim_block_needs {
    int threads;
    int registers; /* of each thread; 0 if they are not to count */
    int barriers;
    int64_t shared_bytes; /* static and dynamic */
} sim_block_needs;

typedef struct sim_occupancy {
    int blocks;
    const char *limit; /* "threads", "blocks", "registers", "shared memory" or "barriers" */
} sim_occupancy;

sim_occupancy sim_find_occupancy(sim_processor processor, sim_block_needs needs);

/* The largest block whose threads can each have that many registers. */
int sim_threads_for_registers(int registers);

/* The shared memory that each block takes for the device's own use. */
int sim_reserved_shared(int capability);

/* Each block's part of the shared memory, if that many are resident. Like CUDA's own answer, it
 * includes what is reserved. */
int sim_shared_share(sim_processor processor, int blocks);

#endif
