/* Programs are started with posix_spawn, which is cheap even in a process with much memory and many
 * threads, and which runs none of the host program's fork handlers. */
#include "base/command.h"

#include "base/file.h"
#include "base/library.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_acceptable(const char *path, bool (*accept)(const char *path)) {
    return access(path, X_OK) == 0 && (!accept || accept(path));
}

bool gs_command_find(const char *name, bool (*accept)(const char *path), char path[PATH_MAX]) {
    if (strchr(name, '/')) {
        snprintf(path, PATH_MAX, "%s", name);
        return is_acceptable(path, accept);
    }
    for (const char *folder = gs_environment("PATH"); folder; folder = strchr(folder, ':')) {
        if (*folder == ':')
            folder++;
        snprintf(path, PATH_MAX, "%.*s/%s", (int)strcspn(folder, ":"), folder, name);
        if (is_acceptable(path, accept))
            return true;
    }
    return false;
}

pid_t gs_child_fork(int death_signal) {
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, death_signal);
        if (getppid() != parent) /* it ended before the signal was asked for */
            _exit(EXIT_FAILURE);
    }
    return child;
}

void gs_child_set_status(gs_child *child, int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        child->state = GS_CHILD_KILLED;
        child->signal = WTERMSIG(wait_status);
    } else {
        child->state = GS_CHILD_EXITED;
        child->exit_status = WEXITSTATUS(wait_status);
    }
}

/* Calls waitpid once. If a signal interrupts that, the child still counts as running. */
static void update(gs_child *child, int flags) {
    int wait_status;
    pid_t ended = waitpid(child->id, &wait_status, flags);
    if (ended == child->id)
        gs_child_set_status(child, wait_status);
    else if (ended < 0 && errno != EINTR)
        child->state = GS_CHILD_REAPED;
}

void gs_child_wait(gs_child *child, const volatile sig_atomic_t *interrupted) {
    while (child->state == GS_CHILD_RUNNING && !(interrupted && *interrupted))
        update(child, 0);
}

bool gs_child_poll(gs_child *child) {
    if (child->state == GS_CHILD_RUNNING)
        update(child, WNOHANG);
    return child->state != GS_CHILD_RUNNING;
}

/* Starts a program without waiting for it. */
static gs_status start(const char *const *words, const char *log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return gs_fail_memory();
    if (log) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                         0600);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    int error = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return gs_fail(GS_ERROR_UNAVAILABLE, "cannot run %s: %s", words[0], strerror(error));
    return GS_OK;
}

gs_status gs_command_run(const gs_command *command, gs_child *child) {
    *child = (gs_child){.state = GS_CHILD_RUNNING};
    /* If memory ran out while the words were gathered, some of them are missing. */
    GS_TRY(gs_arena_status(command->words->arena));
    GS_TRY(start(command->words->items, command->log, &child->id));
    gs_child_wait(child, command->interrupted);
    return GS_OK;
}

static gs_status capture_in(gs_arena *arena, const gs_strings *words, const char *folder,
                            size_t limit, char **output) {
    const gs_command command = {.words = words, .log = gs_format(arena, "%s/log", folder)};
    gs_child child;
    size_t size;
    GS_TRY(gs_arena_status(arena));
    GS_TRY(gs_command_run(&command, &child));
    return gs_file_read(arena, command.log, limit, output, &size);
}

gs_status gs_command_capture(gs_arena *arena, const gs_strings *words, const char *folder,
                             size_t limit, char **output) {
    if (folder)
        return capture_in(arena, words, folder, limit, output);
    char temporary[PATH_MAX];
    GS_TRY(gs_directory_temporary(temporary));
    gs_status status = capture_in(arena, words, temporary, limit, output);
    gs_directory_remove(temporary);
    return status;
}
