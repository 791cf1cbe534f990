#include "standin/driver/driver.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_arena arena;
static gs_dict kinds = {&arena};

void *drv_handle_make(drv_kind kind, size_t bytes) {
    pthread_mutex_lock(&lock);
    void *handle = gs_arena_alloc(&arena, bytes);
    if (handle && !gs_dict_set(&kinds, "", 0, (uintptr_t)handle, (void *)(uintptr_t)kind))
        handle = NULL;
    pthread_mutex_unlock(&lock);
    return handle;
}

bool drv_handle_is(const void *handle, drv_kind kind) {
    pthread_mutex_lock(&lock);
    const bool matches = (uintptr_t)gs_dict_find(&kinds, "", 0, (uintptr_t)handle) == kind;
    pthread_mutex_unlock(&lock);
    return matches;
}

void drv_handle_end(const void *handle) {
    pthread_mutex_lock(&lock);
    gs_dict_set(&kinds, "", 0, (uintptr_t)handle, NULL);
    pthread_mutex_unlock(&lock);
}
