/* Finding deadlocks that spin.
 *
 * While no memory changes, a block that comes back to a state that it had will do so for ever. Each
 * block compares its state with one that it saved, at doubling intervals (Brent's method). The host
 * could still change memory, so there is a deadlock only once it has waited a while too. */
#include "sim/host/block_order.h"
#include "sim/host/queue.h"
#include "sim/run/run.h"

#include <stdio.h>
#include <stdlib.h>

enum { QUIET_WORK = 1 << 16, FIRST_PATIENCE = 4, QUIET_SLICES = 4 };

/* In seconds: with no other thread in the program; with some; and if the kernel polls memory that
 * they can write directly. */
static const double graces[] = {0.5, 5, 30};

static sim_device *const device = &sim_the_device;
static _Atomic uint64_t epoch;

void sim_watch_progress(void) {
    epoch++;
}

uint64_t sim_watch_hash(const sim_block *block, bool has_spun) {
    bool is_quiet = !block->has_acted && block->cycle.epoch == epoch &&
                    block->cycle.quiet_slices >= QUIET_SLICES;
    return is_quiet && (has_spun || block->quiet_work >= QUIET_WORK) ? sim_block_hash(block) : 0;
}

bool sim_watch_repeats(sim_block *block, uint64_t hash) {
    sim_cycle *cycle = &block->cycle;
    if (cycle->epoch != epoch)
        *cycle = (sim_cycle){epoch};
    cycle->quiet_slices += cycle->quiet_slices < QUIET_SLICES;
    if (!hash)
        return false;
    if (hash == cycle->hash) {
        cycle->slices = 0;
        cycle->last_seen = gs_now();
        cycle->first_seen = cycle->first_seen ? cycle->first_seen : cycle->last_seen;
    } else if (++cycle->slices > cycle->patience) {
        *cycle = (sim_cycle){epoch, hash, 0, 2 * cycle->patience + FIRST_PATIENCE, QUIET_SLICES};
    }
    return cycle->first_seen != 0;
}

/* Beside the device's own, and that many of the host's. */
static bool has_other_threads(int waiting) {
    char line[128];
    long count = -1;
    FILE *file = fopen("/proc/self/status", "re");
    while (file && count < 0 && fgets(line, sizeof line, file))
        count = strncmp(line, "Threads:", 8) == 0 ? strtol(line + 8, NULL, 10) : -1;
    if (file)
        fclose(file);
    return count != device->thread_count + waiting;
}

bool sim_watch_all_repeat(const sim_block *residents) {
    bool polls_host = false;
    for (const sim_block *block = residents; block; block = block->next_resident) {
        if (block->cycle.epoch != epoch || !block->cycle.first_seen)
            return false;
        polls_host |= block->polls_host;
    }
    /* On a serial schedule, the thread that launched is still within that call. */
    return !polls_host || !has_other_threads(1);
}

bool sim_watch_is_deadlock(const sim_block *residents) {
    double least = graces[2];
    bool polls_host = false;
    if (!device->waiters || device->chores)
        return false;
    for (const sim_block *block = residents; block; block = block->next_resident) {
        const sim_cycle *cycle = &block->cycle;
        double since =
            cycle->first_seen > device->waited_since ? cycle->first_seen : device->waited_since;
        if (cycle->epoch != epoch || !cycle->first_seen || cycle->last_seen - since < graces[0])
            return false;
        least = cycle->last_seen - since < least ? cycle->last_seen - since : least;
        polls_host |= block->polls_host;
    }
    return least >= graces[has_other_threads(device->waiters) ? 1 + polls_host : 0];
}
