#include "analysis/tracer.h"

#include "base/integer.h"
#include "base/library.h"

#include <stdlib.h>

enum {
    FIRST_LAUNCHES = 24, /* after these, only a kernel's first */
    MOST_LAUNCHES = 48,
    FIRST_BLOCKS = 16, /* and the last */

    /* Accesses. Nothing new is begun past one of these. */
    FOR_ALL = 150000,
    FOR_FIRST_BLOCKS = 12000,
    FOR_LAST_BLOCK = 40000,

    FOR_A_BLOCK = 20480,
    LEAST_WINDOW = 72, /* a whole phase of a matmul in tiles of 32 */
    MOST_WINDOW = 512
};

static struct {
    uint64_t launch, from, count, blocks[REPORT_MOST_CHOSEN][3];
    const char *kernel;
} wanted;

static uint64_t begun, chosen, traced;

static void read_wishes(void) {
    const char *text = gs_environment(REPORT_TRACE_VARIABLE);
    char *c = (char *)(text ? text : "");
    wanted.launch = strtoull(c, &c, 10);
    wanted.from = strtoull(c, &c, 10);
    wanted.count = strtoull(c, &c, 10) % (REPORT_MOST_CHOSEN + 1);
    for (uint64_t k = 0; k < 3 * wanted.count; k++)
        wanted.blocks[k / 3][k % 3] = strtoull(c, &c, 10);
    wanted.kernel = chk_format("%s", c + (*c == ' '));
}

bool chk_choose_launch(const sim_launch *launch, chk_traced_launch *own) {
    static gs_dict seen = {&chk_arena};
    const char *name = launch->kernel->name;
    if (!wanted.kernel)
        read_wishes();
    if (!strstr(name, wanted.kernel))
        return false;
    uint64_t *times = chk_intern(&seen, name, strlen(name), sizeof *times);
    own->number = ++begun;
    own->from = wanted.from;
    ++*times;
    own->window = (uint64_t)gs_clamp(FOR_A_BLOCK / launch->thread_count, LEAST_WINDOW, MOST_WINDOW);
    const bool is_chosen = wanted.launch ? begun == wanted.launch
                                         : traced < FOR_ALL && chosen < MOST_LAUNCHES &&
                                               (chosen < FIRST_LAUNCHES || *times == 1);
    chosen += is_chosen;
    return is_chosen;
}

bool chk_choose_block(const sim_block *block, const chk_traced_launch *own) {
    const uint32_t *at = block->index;
    for (uint64_t k = 0; k < wanted.count; k++)
        if (memcmp(wanted.blocks[k], (uint64_t[]){at[0], at[1], at[2]}, sizeof *wanted.blocks) == 0)
            return !own->blocks || traced < FOR_ALL;
    if (wanted.count || (own->blocks && traced >= FOR_ALL))
        return false;
    return block->number + 1 == block->launch->block_count
               ? own->accesses < FOR_LAST_BLOCK
               : own->blocks < FIRST_BLOCKS && own->accesses < FOR_FIRST_BLOCKS;
}

void chk_count_traced(chk_traced_launch *own, uint64_t accesses) {
    own->accesses += accesses;
    traced += accesses;
}
