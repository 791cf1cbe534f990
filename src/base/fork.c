/* One set of fork handlers for a list of mutexes. Only constructors add to the list, and they run
 * one at a time, so the list needs no lock of its own. */
#include "base/fork.h"

static gs_fork_lock *locks;

static void lock_all(void) {
    for (const gs_fork_lock *lock = locks; lock; lock = lock->next)
        pthread_mutex_lock(lock->mutex);
}

static void unlock_all(void) {
    for (const gs_fork_lock *lock = locks; lock; lock = lock->next)
        pthread_mutex_unlock(lock->mutex);
}

void gs_hold_across_fork(gs_fork_lock *lock) {
    lock->next = locks;
    locks = lock;
    if (!lock->next)
        pthread_atfork(lock_all, unlock_all, unlock_all);
}
