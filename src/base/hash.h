/* 128-bit digests, and a table of pointers keyed by them. */
#ifndef GS_BASE_HASH_H
#define GS_BASE_HASH_H

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>

/* Starts zeroed. */
typedef struct gs_digest {
    uint64_t low, high;
} gs_digest;

/* Mixes in one piece. Where the pieces are cut matters, and NULL counts as "". */
void gs_digest_bytes(gs_digest *digest, const void *data, size_t size);
void gs_digest_string(gs_digest *digest, const char *string);
bool gs_digest_equal(gs_digest a, gs_digest b);

/* Safe to share between threads. Entries are never removed. */
typedef struct gs_table {
    pthread_mutex_t lock;
    struct gs_table_entry *entries;
    size_t count, capacity;
} gs_table;

#define GS_TABLE_INIT                                                                              \
    { PTHREAD_MUTEX_INITIALIZER, NULL, 0, 0 }

void *gs_table_get(gs_table *table, gs_digest key);

/* Keeps an earlier value of the key. With no memory left the entry is dropped: this is a cache. */
void gs_table_put(gs_table *table, gs_digest key, void *value);

#endif
