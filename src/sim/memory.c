#include "base/integer.h"
#include "sim/observer.h"
#include "sim/storage.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GAP = 1 << 20, REMEMBERED = 1024, PACKED_SHARE = 8, MARGIN_SHARE = 32 };
#define MOST_RESERVED ((uint64_t)1 << 43)
#define LEAST_RESERVED ((uint64_t)1 << 28)

typedef struct range {
    uint64_t address, size;
} range;

/* Part of the reserved addresses. */
typedef struct zone {
    uint64_t start, end, next;
} zone;

_Atomic uint64_t sim_free_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *table; /* a tree of allocations */
static _Atomic uint64_t reserved_start, reserved_end;
static zone main_zone, packed_zone;
static uint64_t used_bytes, heap_bytes;
static range freed[REMEMBERED];

int sim_by_range(const void *x, const void *y) {
    const uint64_t *a = x;
    const uint64_t *b = y;
    return a[0] < b[0] ? -(b[0] - a[0] >= a[1]) : a[0] - b[0] >= b[1];
}

static sim_allocation *overlapping(uint64_t address, uint64_t size) {
    sim_allocation **node = tfind((uint64_t[]){address, size}, &table, sim_by_range);
    return node ? *node : NULL;
}

static uint64_t total_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) / 4 * 3 * (uint64_t)getpagesize();
}

void gsim_memory_info(size_t *unused, size_t *total) {
    pthread_mutex_lock(&lock);
    *total = total_bytes();
    *unused = *total - used_bytes;
    pthread_mutex_unlock(&lock);
}

static void reserve_addresses(void) {
    for (uint64_t bytes = MOST_RESERVED; !reserved_end && bytes >= LEAST_RESERVED; bytes /= 2) {
        void *start =
            mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED)
            continue;
        reserved_start = (uintptr_t)start;
        reserved_end = reserved_start + bytes;
        uint64_t border = reserved_end - bytes / PACKED_SHARE;
        /* A negative index from the first allocation must not reach the host's own memory. */
        uint64_t first = reserved_start + bytes / MARGIN_SHARE;
        main_zone = (zone){.start = first, .end = border, .next = first};
        packed_zone = (zone){.start = border, .end = reserved_end, .next = border};
    }
}

/* Addresses go round the zone, so that a stale pointer stays invalid for long. */
static uint64_t find_room(zone *z, uint64_t size, uint64_t gap) {
    reserve_addresses();
    uint64_t span = gs_round_up((int64_t)size, GAP) + 2 * gap + GAP;
    for (int laps = 0; laps < 2;) {
        const sim_allocation *obstacle = overlapping(z->next, span);
        if (z->next + span > z->end) {
            z->next = z->start;
            laps++;
        } else if (obstacle) {
            z->next = obstacle->address + obstacle->size;
        } else {
            uint64_t address = gs_round_up((int64_t)(z->next + gap), GAP);
            z->next = address + size + gap - GAP;
            return address;
        }
    }
    return 0;
}

static bool is_guarded(void) {
    return sim_observing && sim_observing->guards_memory;
}

static uint64_t find_address(const sim_allocation *a) {
    bool is_wide = is_guarded() && a->memory != GSIM_HEAP;
    uint64_t address = is_wide ? find_room(&main_zone, a->size, sim_wide_gap(a->size)) : 0;
    return address ? address : find_room(&main_zone, a->size, GAP);
}

/* Gives the host a view of its own, among the device's addresses. */
static bool take_guardable(sim_allocation *a) {
    if (sim_storage_has_room_to_map()) {
        a->address = find_address(a);
        return a->address && sim_storage_map_twice(a);
    }
    a->address = find_room(&packed_zone, a->size, GAP);
    return a->address &&
           sim_storage_pack(a, packed_zone.start, packed_zone.end - packed_zone.start);
}

/* Gives the allocation its bytes and its address. */
static bool take_storage(sim_allocation *a) {
    if (a->memory == GSIM_REGISTERED) {
        a->bytes = (char *)a->address;
        return true;
    }
    if (is_guarded() && sim_is_hosts(a) && take_guardable(a))
        return true;
    if (!sim_storage_take(a, sim_gives_only_promises() && sim_starts_undefined(a)))
        return false;
    a->address = sim_is_hosts(a) ? (uintptr_t)a->bytes : find_address(a);
    return a->address != 0;
}

static void destroy(sim_allocation *a) {
    sim_storage_release(a);
    free(a);
}

sim_memory_class sim_class_of(const sim_allocation *a) {
    if (!a)
        return SIM_PAGEABLE;
    if (sim_is_hosts(a))
        return a->memory == GSIM_MANAGED ? SIM_MANAGED : SIM_PINNED;
    return a->is_pooled ? SIM_POOL_MEMORY : SIM_DEVICE_MEMORY;
}

void sim_allocation_release(sim_allocation *a) {
    if (a && --a->references == 0)
        destroy(a);
}

static void count(const sim_allocation *a, int sign) {
    if (a->memory != GSIM_PINNED && a->memory != GSIM_REGISTERED)
        used_bytes += sign * a->size;
    if (a->memory == GSIM_HEAP)
        heap_bytes += sign * gs_round_up((int64_t)a->size, 16);
}

static int check_registered(const sim_allocation *a) {
    uint64_t page = a->address / getpagesize() * getpagesize();
    if (sim_is_device_address(a->address) || a->size > total_bytes() ||
        msync((void *)page, a->address - page + a->size, MS_ASYNC) != 0)
        return sim_fail(GSIM_INVALID_VALUE,
                        "%#" PRIx64 " does not start %" PRIu64 " bytes of host memory", a->address,
                        a->size);
    return overlapping(a->address, a->size)
               ? sim_fail(GSIM_ALREADY_REGISTERED, "some of that memory is the device's already")
               : GSIM_OK;
}

static int place(sim_allocation *a) {
    if (a->memory == GSIM_REGISTERED)
        SIM_TRY(check_registered(a));
    uint64_t room = a->memory == GSIM_PINNED || a->memory == GSIM_REGISTERED
                        ? total_bytes()
                        : total_bytes() - used_bytes;
    if (a->memory == GSIM_HEAP)
        room = (uint64_t)gs_clamp((int64_t)(sim_heap_limit() - heap_bytes), 0, (int64_t)room);
    if (a->size > room)
        return sim_fail(GSIM_OUT_OF_MEMORY,
                        "cannot allocate %" PRIu64 " bytes with %" PRIu64 " free", a->size, room);
    sim_allocation **node = take_storage(a) ? tsearch(a, &table, sim_by_range) : NULL;
    if (!node || *node != a)
        return sim_fail_memory();
    count(a, 1);
    return GSIM_OK;
}

int sim_allocate(const sim_allocation *wanted, sim_allocation **made) {
    sim_host_stack stack;
    sim_allocation *a = malloc(sizeof *a);
    if (!a)
        return sim_fail_memory();
    *a = (sim_allocation){.address = wanted->address,
                          .size = wanted->size,
                          .memory = wanted->memory,
                          .flags = wanted->flags,
                          .name = wanted->name,
                          .is_constant = wanted->is_constant,
                          .is_pooled = wanted->is_pooled,
                          .references = 1};
    pthread_mutex_lock(&lock);
    int result = place(a);
    pthread_mutex_unlock(&lock);
    if (result) {
        destroy(a);
        return result;
    }
    SIM_ANNOUNCE(allocate, a, sim_capture_host(&stack));
    *made = a;
    return GSIM_OK;
}

int gsim_allocate(void **data, size_t size, gsim_memory memory, unsigned flags) {
    sim_allocation wanted = {memory == GSIM_REGISTERED ? (uintptr_t)*data : 0, size, NULL, memory,
                             flags};
    sim_allocation *made;
    if (!size)
        return sim_fail(GSIM_INVALID_VALUE, "the size is 0");
    SIM_TRY(sim_allocate(&wanted, &made));
    *data = (void *)made->address;
    return GSIM_OK;
}

void sim_free(sim_allocation *a) {
    sim_host_stack stack;
    pthread_mutex_lock(&lock);
    bool is_listed = overlapping(a->address, 1) == a;
    if (is_listed) {
        tdelete(a, &table, sim_by_range);
        count(a, -1);
        freed[sim_free_count++ % REMEMBERED] = (range){a->address, a->size};
    }
    pthread_mutex_unlock(&lock);
    if (!is_listed)
        return;
    SIM_ANNOUNCE(free, a, sim_capture_host(&stack));
    sim_allocation_release(a);
}

/* The first allocation that ends after `address`. */
static sim_allocation *first_from(uint64_t address) {
    sim_allocation *first = overlapping(address, UINT64_MAX - address);
    sim_allocation *earlier;
    while (first && first->address > address &&
           (earlier = overlapping(address, first->address - address)))
        first = earlier;
    return first;
}

void sim_free_all(void) {
    for (uint64_t address = 0;;) {
        pthread_mutex_lock(&lock);
        sim_allocation *a = first_from(address);
        if (a)
            a->references++;
        pthread_mutex_unlock(&lock);
        if (!a)
            return;
        address = a->address + a->size;
        if (!a->name && !(a->flags & GSIM_OUTLIVES_RESET))
            sim_free(a);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the reference taken above keeps it
        sim_allocation_release(a);
    }
}

sim_allocation *sim_allocation_at(uint64_t address) {
    pthread_mutex_lock(&lock);
    sim_allocation *found = overlapping(address, 1);
    if (found)
        found->references++;
    pthread_mutex_unlock(&lock);
    return found;
}

bool gsim_find(const void *address, gsim_span *span) {
    sim_allocation *a = sim_allocation_at((uintptr_t)address);
    bool is_found = a != NULL;
    if (is_found)
        *span = (gsim_span){(void *)a->address, a->size, a->memory, a->flags};
    sim_allocation_release(a);
    return is_found;
}

bool sim_is_device_address(uint64_t address) {
    return address >= reserved_start && address < reserved_end;
}

const char *sim_describe_miss(gs_arena *arena, uint64_t address, uint64_t start, uint64_t size,
                              const char *what) {
    if (address < start)
        return gs_format(arena, "%" PRIu64 " bytes before %s", start - address, what);
    if (address - start < size)
        return gs_format(arena, "across the end of %s", what);
    return address - start == size ? gs_format(arena, "just past the end of %s", what)
                                   : gs_format(arena, "%" PRIu64 " bytes past the end of %s",
                                               address - start - size, what);
}

static const char *describe(gs_arena *arena, uint64_t address) {
    uint64_t reach = sim_is_device_address(address) ? GAP / 2 : SIM_HOST_PADDING / 2;
    if (address < reach)
        return address ? "which is near a null pointer" : "a null pointer";
    const sim_allocation *near = overlapping(address, 1);
    for (size_t k = 0; !near && k < REMEMBERED; k++)
        if (address - freed[k].address < freed[k].size)
            return gs_format(arena, "in a %" PRIu64 "-byte allocation that was freed",
                             freed[k].size);
    near = near ? near : overlapping(address - reach, 2 * reach);
    if (!near)
        return sim_is_device_address(address) || address >= SIM_SHARED_WINDOW
                   ? "which is far from every allocation"
                   : "which is in no allocation of the device's (is it a pointer to host memory?)";
    return sim_describe_miss(arena, address, near->address, near->size,
                             near->name
                                 ? gs_format(arena, "the variable %s (%" PRIu64 " bytes)",
                                             sim_demangle(arena, near->name), near->size)
                                 : gs_format(arena, "a %" PRIu64 "-byte allocation", near->size));
}

const char *sim_describe_address(gs_arena *arena, uint64_t address) {
    pthread_mutex_lock(&lock);
    const char *words = describe(arena, address);
    pthread_mutex_unlock(&lock);
    return words;
}
