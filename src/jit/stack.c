#include "jit/stack.h"

#include "base/library.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For the frames of the program and the library, below the user's code. */
enum { RESERVED_BYTES = 512 << 10 };

/* Destroys the attributes. */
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

/* OMP_STACKSIZE is a number of KiB, unless B, K, M or G follows it. */
static size_t worker_stack(void) {
    static const char units[] = "bkmg";
    const char *setting = gs_environment("OMP_STACKSIZE");
    char *end = NULL;
    size_t number = setting ? strtoul(setting, &end, 10) : 0;
    if (number) {
        end += strspn(end, " \t");
        const char *unit = strchr(units, *end ? *end | 0x20 : 'k');
        if (unit)
            return number << 10 * (unit - units);
    }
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
        room = room < INT32_MAX ? room : INT32_MAX; /* the most that every compiler takes */
    }
    return room;
}
