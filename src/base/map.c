#include "base/map.h"

#include <string.h>

enum { FIRST_CAPACITY = 16, FIRST_ITEMS = 4 };

typedef struct gs_map_entry {
    const char *name;
    size_t length;
    uint64_t tag;
    const void *value;
} entry;

static entry *slot(const gs_map *map, const char *name, size_t length, uint64_t tag) {
    uint64_t hash = tag * 0x9E3779B97F4A7C15;
    for (size_t k = 0; k < length; k++)
        hash = (hash ^ (unsigned char)name[k]) * 0x100000001B3;
    for (hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9 >> 24;; hash++) {
        entry *e = &map->entries[hash & (map->capacity - 1)];
        if (!e->name || (e->length == length && e->tag == tag && !memcmp(e->name, name, length)))
            return e;
    }
}

void *gs_map_find(const gs_map *map, const char *name, size_t length, uint64_t tag) {
    return map->count ? (void *)slot(map, name, length, tag)->value : NULL;
}

void *gs_map_get(const gs_map *map, const char *name) {
    return gs_map_find(map, name, strlen(name), 0);
}

bool gs_map_set(gs_map *map, const char *name, size_t length, uint64_t tag, const void *value) {
    if (2 * map->count >= map->capacity) {
        gs_map larger = *map;
        larger.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
        larger.entries = gs_arena_alloc(map->arena, larger.capacity * sizeof(entry));
        if (!larger.entries)
            return false;
        for (size_t k = 0; k < map->capacity; k++) {
            const entry *e = &map->entries[k];
            if (e->name)
                *slot(&larger, e->name, e->length, e->tag) = *e;
        }
        *map = larger;
    }
    entry *e = slot(map, name, length, tag);
    map->count += !e->name;
    *e = (entry){name, length, tag, value};
    return true;
}

void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size) {
    if (count && (count < FIRST_ITEMS || (count & (count - 1))))
        return items;
    void *larger = gs_arena_alloc(arena, (count ? 2 * count : FIRST_ITEMS) * item_size);
    return larger && count ? memcpy(larger, items, count * item_size) : larger;
}
