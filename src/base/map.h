/* Containers that live in an arena. */
#ifndef GS_BASE_MAP_H
#define GS_BASE_MAP_H

#include "base/arena.h"

/* Pointers by name; start it as {arena}. The same name with another `tag` is another key. It does
 * not copy the names. */
typedef struct gs_map {
    gs_arena *arena;
    struct gs_map_entry *entries;
    size_t count, capacity;
} gs_map;

void *gs_map_find(const gs_map *map, const char *name, size_t length, uint64_t tag);
void *gs_map_get(const gs_map *map, const char *name);

/* Replaces an earlier value. False if there is no memory. */
bool gs_map_set(gs_map *map, const char *name, size_t length, uint64_t tag, const void *value);

/* An array that holds `items` and has room for one more, or NULL. It must only ever have grown by
 * this function, one item at a time. */
void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size);

#endif
