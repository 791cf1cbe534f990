/* The cache of compiled code on disk.
 *
 * An entry is one file, named by its key. It holds the payload, followed by a digest of the key and
 * the payload. Entries appear by rename, so processes need no lock, and an entry whose digest is
 * wrong counts as missing. The digest comes last so that the dynamic loader can open a cached
 * shared library as it is. */
#ifndef GS_JIT_CACHE_H
#define GS_JIT_CACHE_H

#include "base/arena.h"
#include "base/hash.h"

typedef struct gs_blob {
    const char *data;
    size_t size;
} gs_blob;

/* Starts a key from the compiler's name, its target, and this build's embedded files. The caller
 * mixes in everything else that the result depends on. */
gs_digest gs_cache_key(const char *compiler, const char *target);

/* Returns the path of the entry's file, or NULL if the cache is switched off or has no directory
 * that is safe to use. */
const char *gs_cache_path(gs_arena *arena, gs_digest key);

/* Reads an entry into the arena. Returns false if it is missing or damaged. */
bool gs_cache_read(gs_arena *arena, gs_digest key, gs_blob *payload);

/* Writes an entry. A failure only costs a compilation later, so it is not reported. */
void gs_cache_write(gs_arena *arena, gs_digest key, gs_blob payload);

#endif
