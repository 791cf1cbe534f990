/* The processes that this one has started, and all that those have started in turn.
 *
 * While it follows them, this process adopts orphans. So none can get away, whether it changes its
 * process group, calls setsid or becomes a daemon. */
#ifndef GS_CLI_DESCENDANTS_H
#define GS_CLI_DESCENDANTS_H

#include "base/arena.h"
#include "base/process.h"

typedef struct cli_processes {
    gs_process *items;
    size_t count;
} cli_processes;

typedef struct cli_descendants {
    gs_arena *arena;

    /* Children that are left alone, with their own descendants. At first they are those that this
     * process had already, such as the tee of `gridstride check a.cu 2> >(tee log)`. */
    cli_processes spared;
} cli_descendants;

void cli_descendants_follow(cli_descendants *d, gs_arena *arena);
void cli_descendants_spare(cli_descendants *d, const gs_process *child);

/* Stops adopting orphans. A program that takes this process's place would go on doing so. */
void cli_descendants_release(void);

/* Those that are running and not spared, each after its parent. */
cli_processes cli_descendants_list(const cli_descendants *d, gs_arena *arena);

/* Whether there are any, even some that /proc hides. Children that have ended count until they
 * have been waited for. */
bool cli_descendants_remain(const cli_descendants *d);

/* Sends each the signal, and returns how many took it. */
size_t cli_descendants_signal(const cli_descendants *d, int number);

/* Kills all that it is allowed to, and waits for them. */
void cli_descendants_kill(const cli_descendants *d);

#endif
