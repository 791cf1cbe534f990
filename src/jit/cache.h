/* Compiled code on disk.
 *
 * An entry is one file named by its key: the payload, then a digest of key and payload. Entries
 * appear by rename, so processes need no lock, and one whose digest is wrong counts as missing. The
 * digest comes last so that the dynamic loader can open an entry as it is. */
#ifndef GS_JIT_CACHE_H
#define GS_JIT_CACHE_H

#include "base/arena.h"
#include "base/hash.h"

typedef struct gs_blob {
    const char *data;
    size_t size;
} gs_blob;

/* The start of a key: the compiler, its target, and this build's embedded files. */
gs_digest gs_cache_key(const char *compiler, const char *target);

/* The entry's file, or NULL if the cache is switched off or has no safe place. */
const char *gs_cache_path(gs_arena *arena, gs_digest key);

bool gs_cache_read(gs_arena *arena, gs_digest key, gs_blob *payload);

/* A failure only costs a compilation later, so it is not reported. */
void gs_cache_write(gs_arena *arena, gs_digest key, gs_blob payload);

#endif
