/* Finding other programs, running them, and waiting for child processes.
 *
 * A program gets its arguments directly, so no shell ever interprets them. It inherits this
 * process's environment, process group, signal mask and ignored signals. Nothing here changes how
 * this process handles a signal, because the library runs inside other people's programs. */
#ifndef GS_BASE_COMMAND_H
#define GS_BASE_COMMAND_H

#include "base/arena.h"

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Finds the first executable of that name on the PATH for which `accept` returns true. `accept` may
 * be NULL. A name that contains a slash is taken as the path itself. */
bool gs_command_find(const char *name, bool (*accept)(const char *path), char path[PATH_MAX]);

typedef enum gs_child_state {
    GS_CHILD_RUNNING,
    GS_CHILD_EXITED, /* with `exit_status` */
    GS_CHILD_KILLED, /* by `signal` */

    /* It has ended, but nothing says how: this process ignores SIGCHLD, or some other part of it
     * has waited for the child. */
    GS_CHILD_REAPED
} gs_child_state;

typedef struct gs_child {
    pid_t id;
    gs_child_state state;
    int exit_status;
    int signal;
} gs_child;

typedef struct gs_command {
    const gs_strings *words; /* the program, which is looked for on the PATH, and its arguments */

    /* The file that takes its standard output and standard error. It then has no input. If this is
     * NULL, it shares all three streams with this process. */
    const char *log;

    /* NULL, or a flag that a signal handler sets to stop the wait. The child is left running. */
    const volatile sig_atomic_t *interrupted;
} gs_command;

/* Runs the program and waits for it. This fails only if the program could not be started; `child`
 * says how it ended. */
gs_status gs_command_run(const gs_command *command, gs_child *child);

/* Runs a program, and gives all that it printed, which may be at most `limit` bytes. The output
 * passes through a file named "log" in `folder`, or in a temporary folder if that is NULL.
 *
 * There is no exit status, because the host program may reap the child before we do. Judge success
 * by the output, or by the files that the program wrote. */
gs_status gs_command_capture(gs_arena *arena, const gs_strings *words, const char *folder,
                             size_t limit, char **output);

/* Like fork, but the child is sent `death_signal` when this process ends. */
pid_t gs_child_fork(int death_signal);

/* Waits until the child has ended, or until `*interrupted` is set. That pointer may be NULL. */
void gs_child_wait(gs_child *child, const volatile sig_atomic_t *interrupted);

/* Updates the child's state without waiting, and returns whether it has ended. */
bool gs_child_poll(gs_child *child);

/* Sets the child's state from a status that waitpid gave. */
void gs_child_set_status(gs_child *child, int wait_status);

#endif
