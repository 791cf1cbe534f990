/* What kernels print. As on a GPU, it is held back until the host waits, unless there is very much
 * of it. Every function here is thread-safe. */
#ifndef GS_SIM_RUN_OUTPUT_H
#define GS_SIM_RUN_OUTPUT_H

#include "base/arena.h"

#include <pthread.h>

typedef enum sim_channel { SIM_STDOUT, SIM_STDERR, SIM_CHANNELS } sim_channel;

typedef struct sim_output {
    pthread_mutex_t lock;
    gs_arena arena;
    gs_text held[SIM_CHANNELS];
} sim_output;

void sim_output_init(sim_output *output);

/* Copies the text, to be written later. */
void sim_hold_output(sim_output *output, sim_channel channel, const gs_text *text);

/* Writes all that is held. */
void sim_flush_output(sim_output *output);

#endif
