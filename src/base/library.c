#include "base/library.h"

#include <dlfcn.h>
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
    const char *slash = dladdr(address, &info) ? strrchr(info.dli_fname, '/') : NULL;
    return slash ? gs_substring(arena, info.dli_fname, (size_t)(slash - info.dli_fname)) : ".";
}

const char *gs_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
