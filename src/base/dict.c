#include "base/dict.h"

#include <string.h>

enum { FIRST_CAPACITY = 16, FIRST_ITEMS = 4 };

typedef struct gs_dict_entry {
    const char *name;
    size_t length;
    uint64_t tag;
    const void *value;
} entry;

static entry *slot(const gs_dict *dict, const char *name, size_t length, uint64_t tag) {
    uint64_t hash = tag * 0x9E3779B97F4A7C15;
    for (size_t k = 0; k < length; k++)
        hash = (hash ^ (unsigned char)name[k]) * 0x100000001B3;
    for (hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9 >> 24;; hash++) {
        entry *e = &dict->entries[hash & (dict->capacity - 1)];
        if (!e->name || (e->length == length && e->tag == tag && !memcmp(e->name, name, length)))
            return e;
    }
}

void *gs_dict_find(const gs_dict *dict, const char *name, size_t length, uint64_t tag) {
    return dict->count ? (void *)slot(dict, name, length, tag)->value : NULL;
}

void *gs_dict_get(const gs_dict *dict, const char *name) {
    return gs_dict_find(dict, name, strlen(name), 0);
}

bool gs_dict_set(gs_dict *dict, const char *name, size_t length, uint64_t tag, const void *value) {
    if (2 * dict->count >= dict->capacity) {
        gs_dict larger = *dict;
        larger.capacity = dict->capacity ? 2 * dict->capacity : FIRST_CAPACITY;
        larger.entries = gs_arena_alloc(dict->arena, larger.capacity * sizeof(entry));
        if (!larger.entries)
            return false;
        for (size_t k = 0; k < dict->capacity; k++) {
            const entry *e = &dict->entries[k];
            if (e->name)
                *slot(&larger, e->name, e->length, e->tag) = *e;
        }
        *dict = larger;
    }
    entry *e = slot(dict, name, length, tag);
    dict->count += !e->name;
    *e = (entry){name, length, tag, value};
    return true;
}

void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size) {
    if (count && (count < FIRST_ITEMS || (count & (count - 1))))
        return items;
    void *larger = gs_arena_alloc(arena, (count ? 2 * count : FIRST_ITEMS) * item_size);
    return larger && count ? memcpy(larger, items, count * item_size) : larger;
}
