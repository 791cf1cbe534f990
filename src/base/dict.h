/* Two containers that live in an arena: a dictionary, and a growing array. */
#ifndef GS_BASE_DICT_H
#define GS_BASE_DICT_H

#include "base/arena.h"

/* A map from keys to pointers, which starts as {arena}. A key is a name, which is any run of bytes,
 * together with a number, its tag. The names are not copied, so they must outlive the map. */
typedef struct gs_dict {
    gs_arena *arena;
    struct gs_dict_entry *entries;
    size_t count, capacity;
} gs_dict;

/* Returns the key's value, or NULL if it has none. */
void *gs_dict_find(const gs_dict *dict, const char *name, size_t length, uint64_t tag);

/* Like gs_dict_find, for a name that ends with a NUL and whose tag is 0. */
void *gs_dict_get(const gs_dict *dict, const char *name);

/* Sets the key's value, replacing any earlier one. Returns false if there is no memory. */
bool gs_dict_set(gs_dict *dict, const char *name, size_t length, uint64_t tag, const void *value);

/* Returns an array that holds the `count` items and has room for one more, or NULL if there is no
 * memory. The capacity is worked out from the count, so the array must only ever have grown through
 * this function, one item at a time. */
void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size);

#endif
