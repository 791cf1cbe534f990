/* The processes that this one has started, and all that those have started in turn.
 *
 * While it follows them, this process is a "subreaper": it becomes the parent of any that is
 * orphaned. So none can get away, even if it changes its process group, calls setsid or becomes a
 * daemon. */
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

/* Starts following the processes that are started from now on. */
void cli_descendants_follow(cli_descendants *d, gs_arena *arena);

/* Leaves this child and its descendants alone from now on. */
void cli_descendants_spare(cli_descendants *d, const gs_process *child);

/* Stops adopting orphans. This must come before an exec, or the new program would go on adopting.
 */
void cli_descendants_release(void);

/* Lists the descendants that are running and not spared, each after its parent. */
cli_processes cli_descendants_list(const cli_descendants *d, gs_arena *arena);

/* Whether there are any descendants, even ones that /proc hides. Children that have ended count
 * until they have been waited for. */
bool cli_descendants_remain(const cli_descendants *d);

/* Sends a signal to each descendant, and returns how many it could be sent to. */
size_t cli_descendants_signal(const cli_descendants *d, int number);

/* Kills every descendant that it has permission to kill, and waits for them. */
void cli_descendants_kill(const cli_descendants *d);

#endif
