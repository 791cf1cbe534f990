/* The user's code runs on the calling thread and on OpenMP's workers, so the smaller of their
 * stacks is the limit. A size that cannot be found out counts as SIZE_MAX. */
#include "jit/stack.h"

#include "base/library.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This much is kept for the frames of the program and the library, which call the user's code. */
enum { RESERVED_BYTES = 512 << 10 };

/* Returns the stack size in the attributes, and destroys them. */
static size_t size_in(pthread_attr_t *attributes) {
    size_t bytes = SIZE_MAX;
    pthread_attr_getstacksize(attributes, &bytes);
    pthread_attr_destroy(attributes);
    return bytes;
}

static size_t own_stack(void) {
    pthread_attr_t attributes;
    struct rlimit limit;
    /* The main thread's attributes differ a little from run to run, and would spoil the cache. */
    if (syscall(SYS_gettid) == getpid())
        return getrlimit(RLIMIT_STACK, &limit) == 0 ? (size_t)limit.rlim_cur : SIZE_MAX;
    return pthread_getattr_np(pthread_self(), &attributes) == 0 ? size_in(&attributes) : SIZE_MAX;
}

/* Reads OMP_STACKSIZE, which is a number of KiB unless B, K, M or G follows it. Returns 0 if it
 * makes no sense. */
static size_t parse_stack_size(const char *setting) {
    char *unit;
    size_t number = strtoul(setting, &unit, 10);
    switch (unit[strspn(unit, " \t")]) {
    case 'b':
    case 'B': return number;
    case '\0':
    case 'k':
    case 'K': return number << 10;
    case 'm':
    case 'M': return number << 20;
    case 'g':
    case 'G': return number << 30;
    default: return 0;
    }
}

static size_t worker_stack(void) {
    const char *setting = gs_environment("OMP_STACKSIZE");
    size_t bytes = setting ? parse_stack_size(setting) : 0;
    if (bytes)
        return bytes;
    pthread_attr_t attributes;
    return pthread_attr_init(&attributes) == 0 ? size_in(&attributes) : SIZE_MAX;
}

size_t gs_stack_room(void) {
    static _Thread_local size_t room;
    if (!room) {
        size_t own = own_stack();
        size_t worker = worker_stack();
        size_t bytes = own < worker ? own : worker;
        room = bytes / 2 > RESERVED_BYTES ? bytes - RESERVED_BYTES : bytes / 2;
        if (room > INT32_MAX) /* the largest frame limit that every compiler accepts */
            room = INT32_MAX;
    }
    return room;
}
