/* Chooses the launches and blocks to trace, within limits that keep a page small.
 *
 * Unless the user has named them, these are the first launches, and of each launch the first blocks
 * and the last. The last block is where a missing bounds check shows. */
#include "analysis/trace/state.h"
#include "base/integer.h"

enum {
    FIRST_LAUNCHES = 24, /* after these, only the first launch of each kernel is traced */
    MAX_LAUNCHES = 48,
    FIRST_BLOCKS = 16,

    /* Limits on traced accesses. A block that has begun is traced to its end all the same. */
    ACCESSES_IN_ALL = 150000,
    ACCESSES_FOR_FIRST_BLOCKS = 12000, /* of a launch */
    ACCESSES_FOR_LAST_BLOCK = 40000,   /* with those of the launch's first blocks */

    /* A block's threads share this many accesses out, within the two limits for each thread. */
    ACCESSES_FOR_A_BLOCK = 20480,
    MIN_WINDOW = 72, /* a whole phase of a matmul in tiles of 32 */
    MAX_WINDOW = 512
};

bool trace_choose_launch(tracer *t, const sim_launch *launch, trace_launch *chosen) {
    const char *name = launch->kernel->name;
    if (!strstr(name, t->request.kernel))
        return false;
    uint64_t *times = ana_intern(&t->heap, &t->launch_counts, name, strlen(name), sizeof *times);
    (*times)++;
    t->matching_launches++;

    if (t->request.launch) {
        if (t->matching_launches != t->request.launch)
            return false;
    } else {
        const bool has_room =
            t->traced_accesses < ACCESSES_IN_ALL && t->traced_launches < MAX_LAUNCHES;
        if (!has_room || (t->traced_launches >= FIRST_LAUNCHES && *times > 1))
            return false;
    }
    t->traced_launches++;
    chosen->number = t->matching_launches;
    chosen->from = t->request.from;
    chosen->window =
        (uint64_t)gs_clamp(ACCESSES_FOR_A_BLOCK / launch->thread_count, MIN_WINDOW, MAX_WINDOW);
    return true;
}

static bool is_requested(const report_trace_request *request, const sim_block *block) {
    for (size_t k = 0; k < request->block_count; k++) {
        const uint64_t *index = request->blocks[k];
        if (index[0] == block->index[0] && index[1] == block->index[1] &&
            index[2] == block->index[2])
            return true;
    }
    return false;
}

bool trace_choose_block(const tracer *t, const trace_launch *launch, const sim_block *block) {
    /* A launch that is traced gets one block, whatever has been traced before. */
    if (launch->traced_blocks && t->traced_accesses >= ACCESSES_IN_ALL)
        return false;
    if (t->request.block_count)
        return is_requested(&t->request, block);
    if (block->number + 1 == block->launch->block_count)
        return launch->traced_accesses < ACCESSES_FOR_LAST_BLOCK;
    return launch->traced_blocks < FIRST_BLOCKS &&
           launch->traced_accesses < ACCESSES_FOR_FIRST_BLOCKS;
}
