/* 128-bit digests, which are the keys of every cache, and a table of pointers keyed by them. */
#ifndef GS_BASE_HASH_H
#define GS_BASE_HASH_H

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>

/* A digest starts zeroed, and pieces of data are mixed into it one after another. */
typedef struct gs_digest {
    uint64_t low, high;
} gs_digest;

/* Mixes in one piece. The boundaries between pieces count: "ab", "c" differs from "a", "bc". */
void gs_digest_bytes(gs_digest *digest, const void *data, size_t size);

/* Mixes in a string as one piece. NULL counts as "". */
void gs_digest_string(gs_digest *digest, const char *string);

bool gs_digest_equal(gs_digest a, gs_digest b);

/* A cache of pointers that threads can share. Entries are never removed. */
typedef struct gs_table {
    pthread_mutex_t lock;
    struct gs_table_entry *entries;
    size_t count, capacity;
} gs_table;

#define GS_TABLE_INIT                                                                              \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* Returns the key's value, or NULL if it has none. */
void *gs_table_get(gs_table *table, gs_digest key);

/* Adds an entry, unless the key has a value already. If there is no memory, it does nothing. */
void gs_table_put(gs_table *table, gs_digest key, void *value);

#endif
