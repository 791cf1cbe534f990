#include "base/command.h"

#include "base/library.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool gs_command_find(const char *name, bool (*accept)(const char *path), char path[PATH_MAX]) {
    if (strchr(name, '/')) {
        snprintf(path, PATH_MAX, "%s", name);
        return access(path, X_OK) == 0 && (!accept || accept(path));
    }
    for (const char *next = gs_environment("PATH"); next; next = strchr(next, ':')) {
        next += *next == ':';
        snprintf(path, PATH_MAX, "%.*s/%s", (int)strcspn(next, ":"), next, name);
        if (access(path, X_OK) == 0 && (!accept || accept(path)))
            return true;
    }
    return false;
}

gs_status gs_command_start(const char *const *command, const char *log, pid_t *child) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return gs_fail_memory();
    if (log) {
        posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, 1, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        posix_spawn_file_actions_adddup2(&actions, 1, 2);
    }
    int error = posix_spawnp(child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? gs_fail(GS_ERROR_UNAVAILABLE, "cannot run %s: %s", command[0], strerror(error))
                 : GS_OK;
}
