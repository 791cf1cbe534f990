/* Thin wrappers around the dynamic loader and the environment. */
#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *gs_library_bind(void *library, const gs_symbol *symbols, size_t count, void *table) {
    for (size_t k = 0; k < count; k++) {
        void *address = dlsym(library, symbols[k].name);
        if (!address)
            return symbols[k].name;
        memcpy((char *)table + symbols[k].offset, &address, sizeof address);
    }
    return NULL;
}

const char *gs_library_directory(gs_arena *arena, const void *address) {
    Dl_info info;
    char real[PATH_MAX];
    /* Under the command, the library may have been loaded through a symbolic link. */
    if (!dladdr(address, &info) || !realpath(info.dli_fname, real))
        return ".";
    return gs_substring(arena, real, (size_t)(strrchr(real, '/') - real));
}

const char *gs_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
