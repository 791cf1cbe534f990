/* Descendants are found by reading every process's parent from /proc. That is a snapshot, so code
 * that must reach them all asks again until none is left. */
#include "cli/descendants.h"

#include "base/dict.h"
#include "base/now.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 2000 };

/* A process that is stuck in the kernel may never die. */
static const double longest_kill_seconds = 10;

static void add_process(gs_arena *arena, cli_processes *list, const gs_process *process) {
    gs_process *items = gs_grow(arena, list->items, list->count, sizeof *items);
    if (!items)
        return;
    items[list->count++] = *process;
    list->items = items;
}

static cli_processes list_all(gs_arena *arena) {
    cli_processes all = {0};
    DIR *folder = opendir("/proc");
    if (!folder)
        return all;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        gs_process process;
        if (id > 0 && gs_process_read(id, &process) && !process.has_ended)
            add_process(arena, &all, &process);
    }
    closedir(folder);
    return all;
}

static bool has_children(void) {
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_spared(const cli_descendants *d, const gs_process *process) {
    for (size_t k = 0; k < d->spared.count; k++)
        if (d->spared.items[k].id == process->id &&
            d->spared.items[k].start_time == process->start_time)
            return true;
    return false;
}

void cli_descendants_follow(cli_descendants *d, gs_arena *arena) {
    *d = (cli_descendants){.arena = arena};
    d->spared = cli_descendants_list(d, arena);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void cli_descendants_spare(cli_descendants *d, const gs_process *child) {
    add_process(d->arena, &d->spared, child);
}

void cli_descendants_release(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

cli_processes cli_descendants_list(const cli_descendants *d, gs_arena *arena) {
    cli_processes found = {0};
    if (!has_children())
        return found;
    cli_processes all = list_all(arena);
    pid_t parent = getpid();
    /* A breadth-first search, in which `found` is also the queue. */
    for (size_t next = 0;; next++) {
        for (size_t k = 0; k < all.count; k++)
            if (all.items[k].parent == parent && !is_spared(d, &all.items[k]))
                add_process(arena, &found, &all.items[k]);
        if (next == found.count)
            return found;
        parent = found.items[next].id;
    }
}

bool cli_descendants_remain(const cli_descendants *d) {
    if (!d->spared.count)
        return has_children();
    gs_arena scratch = {0};
    bool remain = cli_descendants_list(d, &scratch).count;
    gs_arena_free(&scratch);
    return remain;
}

size_t cli_descendants_signal(const cli_descendants *d, int number) {
    gs_arena scratch = {0};
    cli_processes list = cli_descendants_list(d, &scratch);
    size_t count = 0;
    for (size_t k = 0; k < list.count; k++)
        if (kill(list.items[k].id, number) == 0)
            count++;
    gs_arena_free(&scratch);
    return count;
}

/* A process may start another just before it dies, so this goes on until none is found. */
void cli_descendants_kill(const cli_descendants *d) {
    double deadline = gs_now() + longest_kill_seconds;
    while (cli_descendants_signal(d, SIGKILL) && gs_now() < deadline)
        usleep(PAUSE_MICROSECONDS);
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}
