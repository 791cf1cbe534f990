/* The watched paths are in a fixed table, which the signal handler reads without a lock. All that
 * the handler calls must be async-signal-safe. */
#include "base/temporary.h"

#include "base/error.h"
#include "base/fork.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_WATCHED = 32, MAX_ATTEMPTS = 4 };

struct gs_temporary {
    _Atomic pid_t owner; /* 0 if the entry is free; a forked child ignores its parent's entries */
    char path[PATH_MAX];
};

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* The table is static so that the handler can reach it. All other code takes the lock. */
static gs_temporary watched[MAX_WATCHED];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* This uses raw system calls because readdir may allocate, which a signal handler must not do. */
static void empty_directory(const char *path) {
    _Alignas(struct dirent64) char entries[2048];
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return;
    for (;;) {
        long size = syscall(SYS_getdents64, directory, entries, sizeof entries);
        if (size <= 0)
            break;
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            unlinkat(directory, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(directory);
}

/* A compiler may still be writing in a directory, so one attempt may not empty it. */
static void remove_path(const char *path) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS && access(path, F_OK) == 0; attempt++) {
        if (unlink(path) == 0)
            return;
        empty_directory(path);
        rmdir(path);
    }
}

static void clean_up(int number) {
    struct sigaction current;
    /* If the program has since installed its own handler, that may call this one as the previous
     * handler, and does not expect the process to end. */
    if (sigaction(number, NULL, &current) != 0 || current.sa_handler != clean_up)
        return;
    for (const gs_temporary *each = watched; each < watched + MAX_WATCHED; each++)
        if (each->owner == getpid())
            remove_path(each->path);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

static void replace_handlers(void (*from)(int), void (*to)(int)) {
    for (size_t k = 0; k < GS_LENGTH(signals); k++) {
        struct sigaction current;
        if (sigaction(signals[k], NULL, &current) == 0 && current.sa_handler == from)
            sigaction(signals[k], &(struct sigaction){.sa_handler = to}, NULL);
    }
}

__attribute__((constructor)) static void survive_fork(void) {
    static gs_fork_lock fork_lock = {.mutex = &lock};
    gs_hold_across_fork(&fork_lock);
}

gs_temporary *gs_temporary_watch(const char *path) {
    gs_temporary *found = NULL;
    pid_t self = getpid();
    if (self == 1) /* by default, these signals do not end a container's first process */
        return NULL;
    pthread_mutex_lock(&lock);
    for (gs_temporary *each = watched; each < watched + MAX_WATCHED && !found; each++)
        if (each->owner != self)
            found = each;
    if (found) {
        snprintf(found->path, sizeof found->path, "%s", path);
        found->owner = self;
        replace_handlers(SIG_DFL, clean_up);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void gs_temporary_forget(gs_temporary *temporary) {
    if (!temporary)
        return;
    bool is_last = true;
    pid_t self = getpid();
    pthread_mutex_lock(&lock);
    temporary->owner = 0;
    for (const gs_temporary *each = watched; each < watched + MAX_WATCHED; each++)
        is_last &= each->owner != self;
    if (is_last)
        replace_handlers(clean_up, SIG_DFL);
    pthread_mutex_unlock(&lock);
}
