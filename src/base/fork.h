/* Keeping a mutex usable in the child of a fork.
 *
 * Only the thread that calls fork exists in the child. If another thread holds a mutex at that
 * moment, nothing in the child will ever unlock it. The cure is to take the mutex just before every
 * fork, and to release it afterwards in both processes. */
#ifndef GS_BASE_FORK_H
#define GS_BASE_FORK_H

#include <pthread.h>

typedef struct gs_fork_lock {
    pthread_mutex_t *mutex;
    struct gs_fork_lock *next;
} gs_fork_lock;

/* Has every later fork hold `lock->mutex`. Call it once, from a constructor, with a static `lock`.
 * The mutexes are taken in no fixed order, so no thread may hold two of them at once. */
void gs_hold_across_fork(gs_fork_lock *lock);

#endif
