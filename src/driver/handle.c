/* The table of live handles. It maps each handle's address to its kind. Streams and events are not
 * in it, because the simulator checks those itself. */
#include "base/fork.h"
#include "driver/internal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_arena arena;
static gs_dict kinds = {.arena = &arena};

__attribute__((constructor)) static void survive_fork(void) {
    static gs_fork_lock fork_lock = {.mutex = &lock};
    gs_hold_across_fork(&fork_lock);
}

/* It needs the lock. False if there is no memory. */
static bool set_kind(const void *handle, drv_handle_kind kind) {
    return gs_dict_set(&kinds, "", 0, (uintptr_t)handle, (void *)(uintptr_t)kind);
}

void *drv_handle_create(drv_handle_kind kind, size_t bytes) {
    pthread_mutex_lock(&lock);
    void *handle = gs_arena_alloc(&arena, bytes);
    if (handle && !set_kind(handle, kind))
        handle = NULL;
    pthread_mutex_unlock(&lock);
    return handle;
}

bool drv_handle_is(const void *handle, drv_handle_kind kind) {
    pthread_mutex_lock(&lock);
    const uintptr_t found = (uintptr_t)gs_dict_find(&kinds, "", 0, (uintptr_t)handle);
    pthread_mutex_unlock(&lock);
    return found == kind;
}

void drv_handle_retire(const void *handle) {
    pthread_mutex_lock(&lock);
    set_kind(handle, DRV_HANDLE_NONE);
    pthread_mutex_unlock(&lock);
}
