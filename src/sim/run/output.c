/* Holds what kernels print in a buffer for each channel, and writes it out on request. */
#include "sim/run/output.h"

#include <stdio.h>

enum { MAX_HELD_BYTES = 4 << 20 };

static void empty(sim_output *output) {
    gs_arena_free(&output->arena);
    for (int channel = 0; channel < SIM_CHANNELS; channel++)
        output->held[channel] = (gs_text){.arena = &output->arena};
}

void sim_output_init(sim_output *output) {
    pthread_mutex_init(&output->lock, NULL);
    empty(output);
}

static void write_out(const gs_text *text, FILE *file) {
    if (!text->length)
        return;
    fwrite(text->data, 1, text->length, file);
    fflush(file);
}

void sim_flush_output(sim_output *output) {
    pthread_mutex_lock(&output->lock);
    write_out(&output->held[SIM_STDOUT], stdout);
    write_out(&output->held[SIM_STDERR], stderr);
    empty(output);
    pthread_mutex_unlock(&output->lock);
}

void sim_hold_output(sim_output *output, sim_channel channel, const gs_text *text) {
    pthread_mutex_lock(&output->lock);
    gs_text_bytes(&output->held[channel], gs_text_string(text), text->length);
    const bool is_full = output->held[channel].length > MAX_HELD_BYTES;
    pthread_mutex_unlock(&output->lock);
    if (is_full)
        sim_flush_output(output);
}
