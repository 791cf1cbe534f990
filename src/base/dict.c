/* The dictionary is a hash table with linear probing. Its capacity is a power of two, and it is
 * never more than half full, so a search always ends. */
#include "base/dict.h"

#include <string.h>

enum { FIRST_CAPACITY = 16, FIRST_ITEMS = 4 };

typedef struct gs_dict_entry {
    const char *name;
    size_t length;
    uint64_t tag;
    const void *value;
} entry;

/* FNV-1a over the name, seeded by the tag. FNV's low bits are weak, and those are what pick an
 * entry, so a round of SplitMix64 mixes the high bits into them. */
static uint64_t hash_key(const char *name, size_t length, uint64_t tag) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const uint64_t fnv_prime = 0x100000001B3;
    const uint64_t splitmix_factor = 0xBF58476D1CE4E5B9;
    uint64_t hash = tag * golden_ratio;
    for (size_t k = 0; k < length; k++)
        hash = (hash ^ (unsigned char)name[k]) * fnv_prime;
    return ((hash ^ (hash >> 29)) * splitmix_factor) >> 24;
}

/* Returns the key's entry, or the empty one where it belongs. */
static entry *probe(const gs_dict *dict, const char *name, size_t length, uint64_t tag) {
    for (uint64_t index = hash_key(name, length, tag);; index++) {
        entry *e = &dict->entries[index & (dict->capacity - 1)];
        if (!e->name || (e->length == length && e->tag == tag && !memcmp(e->name, name, length)))
            return e;
    }
}

void *gs_dict_find(const gs_dict *dict, const char *name, size_t length, uint64_t tag) {
    return dict->count ? (void *)probe(dict, name, length, tag)->value : NULL;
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
                *probe(&larger, e->name, e->length, e->tag) = *e;
        }
        *dict = larger;
    }
    entry *e = probe(dict, name, length, tag);
    if (!e->name)
        dict->count++;
    *e = (entry){.name = name, .length = length, .tag = tag, .value = value};
    return true;
}

void *gs_grow(gs_arena *arena, void *items, size_t count, size_t item_size) {
    if (!count)
        return gs_arena_alloc(arena, FIRST_ITEMS * item_size);
    /* The capacity doubles from FIRST_ITEMS, so the array is full when its count is a power of two.
     */
    bool is_full = count >= FIRST_ITEMS && (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    void *larger = gs_arena_alloc(arena, 2 * count * item_size);
    return larger ? memcpy(larger, items, count * item_size) : NULL;
}
