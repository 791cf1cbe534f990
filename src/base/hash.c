/* Digests are xxHash's XXH3. The table uses linear probing, and is never more than half full. */
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 64 };

struct gs_table_entry {
    gs_digest key;
    void *value; /* NULL if the entry is empty */
};

void gs_digest_bytes(gs_digest *digest, const void *data, size_t size) {
    XXH128_hash_t piece = XXH3_128bits(data, size);
    uint64_t both[4] = {digest->low, digest->high, piece.low64, piece.high64};
    XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
    *digest = (gs_digest){.low = mixed.low64, .high = mixed.high64};
}

void gs_digest_string(gs_digest *digest, const char *string) {
    gs_digest_bytes(digest, string ? string : "", string ? strlen(string) : 0);
}

bool gs_digest_equal(gs_digest a, gs_digest b) {
    return a.low == b.low && a.high == b.high;
}

/* The key's entry, or the empty one where it belongs. `capacity` is a power of two. */
static struct gs_table_entry *probe(struct gs_table_entry *entries, size_t capacity,
                                    gs_digest key) {
    size_t k = key.low & (capacity - 1);
    while (entries[k].value && !gs_digest_equal(entries[k].key, key))
        k = (k + 1) & (capacity - 1);
    return &entries[k];
}

void *gs_table_get(gs_table *table, gs_digest key) {
    pthread_mutex_lock(&table->lock);
    void *value = table->count ? probe(table->entries, table->capacity, key)->value : NULL;
    pthread_mutex_unlock(&table->lock);
    return value;
}

static bool grow(gs_table *table) {
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    struct gs_table_entry *entries = calloc(capacity, sizeof *entries);
    if (!entries)
        return false;
    for (size_t k = 0; k < table->capacity; k++)
        if (table->entries[k].value)
            *probe(entries, capacity, table->entries[k].key) = table->entries[k];
    free(table->entries);
    table->entries = entries;
    table->capacity = capacity;
    return true;
}

void gs_table_put(gs_table *table, gs_digest key, void *value) {
    pthread_mutex_lock(&table->lock);
    if (2 * table->count < table->capacity || grow(table)) {
        struct gs_table_entry *entry = probe(table->entries, table->capacity, key);
        if (!entry->value) {
            *entry = (struct gs_table_entry){.key = key, .value = value};
            table->count++;
        }
    }
    pthread_mutex_unlock(&table->lock);
}
