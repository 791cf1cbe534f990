/* The bytes behind allocations.
 *
 * Most come from calloc or mmap. But a checker protects the host's view of managed and pinned
 * memory, while kernels go on using it. So for a checker those bytes lie in a file in memory, which
 * is mapped twice: once for the host, and once for the device. */
#include "sim/storage.h"

#include "base/integer.h"
#include "sim/device.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    READ_WRITE = PROT_READ | PROT_WRITE,
    HUGE_PAGE_BYTES = 2 << 20,
    HUGE_BYTES = 2 * HUGE_PAGE_BYTES,
    POISON_FILE_BYTES = 16 << 20,
    MAX_POISON_WRITTEN = 4 * POISON_FILE_BYTES,
    MAX_MAPPED_TWICE = 4096 /* each takes about four of the usual 65,530 mappings */
};

/* Repeated, it is a NaN in every floating-point type of 16 bits or more, and a negative integer. */
static const uint16_t POISON = (uint16_t)GSIM_FILLING;

static size_t padded_size(const sim_allocation *a) {
    return a->size + SIM_HOST_PADDING;
}

/* A file of zeros that takes memory only where it is used, or -1. */
static int make_file(uint64_t size) {
    int file = memfd_create("gridstride", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    close(file);
    return -1;
}

static void write_poison(char *bytes, size_t size) {
    size_t at = 0;
    for (; at + sizeof POISON <= size; at += sizeof POISON)
        memcpy(bytes + at, &POISON, sizeof POISON);
    memcpy(bytes + at, &POISON, size - at);
}

/* Writing the poison would take memory for pages that the program may never use. So one file of it
 * is mapped again and again, and a page is copied only when it is written. */
static bool map_poison(char *bytes, size_t size) {
    int file = make_file(POISON_FILE_BYTES);
    char *poison = mmap(NULL, POISON_FILE_BYTES, READ_WRITE, MAP_SHARED, file, 0);
    bool is_mapped = poison != MAP_FAILED;
    if (is_mapped) {
        write_poison(poison, POISON_FILE_BYTES);
        munmap(poison, POISON_FILE_BYTES);
    }
    for (size_t at = 0; is_mapped && at < size; at += POISON_FILE_BYTES) {
        size_t length = (size_t)gs_smaller(POISON_FILE_BYTES, (int64_t)(size - at));
        is_mapped =
            mmap(bytes + at, length, READ_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
    }
    if (file >= 0)
        close(file);
    return is_mapped;
}

/* Gives back all of a mapping but `size` bytes that start where a huge page does. The mapping has
 * HUGE_PAGE_BYTES more than that. */
static char *keep_aligned(char *bytes, size_t size) {
    const size_t pages = (size_t)gs_round_up((int64_t)size, getpagesize());
    const size_t before = -(uintptr_t)bytes % HUGE_PAGE_BYTES;
    if (before)
        munmap(bytes, before);
    munmap(bytes + before + pages, HUGE_PAGE_BYTES - before);
    return bytes + before;
}

static void map_once(sim_allocation *a) {
    const size_t spare = a->size >= HUGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *bytes =
        mmap(NULL, padded_size(a) + spare, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    if (spare) {
        bytes = keep_aligned(bytes, padded_size(a));
        madvise(bytes, a->size, MADV_HUGEPAGE);
    }
    a->bytes = bytes;
    a->storage = SIM_MAPPED;
}

bool sim_storage_take(sim_allocation *a, bool poisons) {
    if (sim_is_host_visible(a) || a->size >= HUGE_BYTES) {
        map_once(a);
    } else {
        a->bytes = calloc(1, a->size);
        a->storage = SIM_ON_HEAP;
    }
    if (!a->bytes)
        return false;
    if (poisons && a->size > MAX_POISON_WRITTEN)
        return map_poison(a->bytes, a->size);
    if (poisons)
        write_poison(a->bytes, a->size);
    return true;
}

/* Maps a new file at `address` for the host, and again for the device. Returns the device's view,
 * or NULL. */
static char *map_views(uint64_t address, uint64_t size) {
    int file = make_file(size);
    if (file < 0)
        return NULL;
    char *bytes = mmap(NULL, size, READ_WRITE, MAP_SHARED, file, 0);
    if (bytes != MAP_FAILED &&
        mmap((void *)address, size, READ_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        munmap(bytes, size);
        bytes = MAP_FAILED;
    }
    close(file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

bool sim_storage_has_room_to_map(const sim_memory *memory) {
    return memory->views.mapped_twice < MAX_MAPPED_TWICE;
}

bool sim_storage_map_twice(sim_allocation *a) {
    a->bytes = map_views(a->address, padded_size(a));
    if (!a->bytes)
        return false;
    a->storage = SIM_MAPPED_TWICE;
    a->device->memory.views.mapped_twice++;
    return true;
}

static void map_packed_zone(sim_memory *memory) {
    const sim_zone *zone = &memory->packed_zone;
    const uint64_t size = zone->end - zone->start;
    sim_views *views = &memory->views;
    views->packed_bytes = map_views(zone->start, size);
    views->packed_by = getpid();
    /* A core dump would read every page of both views, and so give each page memory. */
    madvise((void *)zone->start, size, MADV_DONTDUMP);
    if (views->packed_bytes)
        madvise(views->packed_bytes, size, MADV_DONTDUMP);
}

bool sim_storage_pack(sim_allocation *a) {
    sim_memory *memory = &a->device->memory;
    if (!memory->views.packed_bytes)
        map_packed_zone(memory);
    if (!memory->views.packed_bytes || memory->views.packed_by != getpid())
        return false;
    a->bytes = memory->views.packed_bytes + (a->address - memory->packed_zone.start);
    a->storage = SIM_PACKED;
    return true;
}

void sim_storage_release(sim_allocation *a) {
    sim_views *views = &a->device->memory.views;
    switch (a->storage) {
    case SIM_BORROWED: break;
    case SIM_ON_HEAP: free(a->bytes); break;
    case SIM_MAPPED: munmap(a->bytes, padded_size(a)); break;
    case SIM_MAPPED_TWICE:
        /* The host's view goes back to being reserved addresses. */
        (void)mmap((void *)a->address, padded_size(a), PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
        munmap(a->bytes, padded_size(a));
        views->mapped_twice--;
        break;
    case SIM_PACKED:
        if (views->packed_by == getpid())
            madvise(a->bytes, padded_size(a), MADV_REMOVE);
        break;
    }
}

void sim_storage_destroy(sim_memory *memory) {
    if (memory->views.packed_bytes)
        munmap(memory->views.packed_bytes, memory->packed_zone.end - memory->packed_zone.start);
}
