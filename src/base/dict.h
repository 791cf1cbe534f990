/* Containers that live in an arena. */
#ifndef GS_BASE_DICT_H
#define GS_BASE_DICT_H

#include "base/arena.h"

/* Pointers by name; start it as {arena}. The same name with another `tag` is another key. It does
 * not copy the names. */
typedef struct gs_dict {
    gs_arena *arena;
    struct gs_dict_entry *entries;
    size_t count, capacity;
} gs_dict;

void *gs_dict_find(const gs_dict *dict, const char *name, size_t length, uint64_t tag);
void *gs_dict_get(const gs_dict *dict, const char *name);

/* Replaces an earlier value. False if there is no memory. */
bool gs_dict_set(gs_dict *dict, const char *name, size_t length, uint64_t tag, const void *value);

/* An array that holds `items` and has room for one more, or NULL. It must only ever have grown by
 * this function, one item at a time. */
void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size);

#endif
