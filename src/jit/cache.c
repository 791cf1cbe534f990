/* The cache's directory is GRIDSTRIDE_CACHE, or else `gridstride` in XDG_CACHE_HOME or in ~/.cache.
 * GRIDSTRIDE_CACHE=off switches the cache off. */
#include "jit/cache.h"

#include "base/file.h"
#include "base/library.h"
#include "jit/source.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRY_BYTES = 1 << 30 };

gs_digest gs_cache_key(const char *compiler, const char *target) {
    gs_digest key = {0};
    gs_digest_string(&key, gs_embedded_digest);
    gs_digest_string(&key, compiler);
    gs_digest_string(&key, target);
    return key;
}

static const char *directory(gs_arena *arena) {
    const char *chosen = gs_environment("GRIDSTRIDE_CACHE");
    const char *base = gs_environment("XDG_CACHE_HOME");
    const char *home = gs_environment("HOME");
    if (chosen)
        return strcmp(chosen, "off") == 0 ? NULL : chosen;
    if (base)
        return gs_format(arena, "%s/gridstride", base);
    return home ? gs_format(arena, "%s/.cache/gridstride", home) : NULL;
}

const char *gs_cache_path(gs_arena *arena, gs_digest key) {
    const char *path = directory(arena);
    struct stat info;
    if (!path)
        return NULL;
    if (stat(path, &info) != 0 && (gs_directory_make(path) != GS_OK || stat(path, &info) != 0))
        return NULL;
    /* Entries are run as code, so a directory that any user can fill is not used. */
    if ((info.st_uid != geteuid() && info.st_uid != 0) || (info.st_mode & S_IWOTH))
        return NULL;
    return gs_format(arena, "%s/%016" PRIx64 "%016" PRIx64, path, key.high, key.low);
}

bool gs_cache_read(gs_arena *arena, gs_digest key, gs_blob *payload) {
    const char *path = gs_cache_path(arena, key);
    char *data;
    size_t size;
    gs_digest stored;
    if (!path || access(path, R_OK) != 0 ||
        gs_file_read(arena, path, MAX_ENTRY_BYTES, &data, &size) != GS_OK || size < sizeof stored)
        return false;
    size -= sizeof stored;
    memcpy(&stored, data + size, sizeof stored);
    gs_digest_bytes(&key, data, size);
    *payload = (gs_blob){.data = data, .size = size};
    return gs_digest_equal(key, stored);
}

void gs_cache_write(gs_arena *arena, gs_digest key, gs_blob payload) {
    const char *path = gs_cache_path(arena, key);
    gs_output output;
    if (!path || gs_output_open(&output, path) != GS_OK)
        return;
    gs_digest_bytes(&key, payload.data, payload.size);
    gs_status status = gs_output_write(&output, payload.data, payload.size);
    if (status == GS_OK)
        status = gs_output_write(&output, &key, sizeof key);
    gs_output_close(&output, status, false);
}
