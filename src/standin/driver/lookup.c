/* Finding calls and errors by name. */
#include "standin/driver/driver.h"

#include "analysis/lifetime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { PER_THREAD = 2, LONGEST_NAME = 128 };

/* The calls whose parameters changed after 3.2, with the release that brought each later form. For
 * the others, the newest form is the one that we have. */
static const struct {
    const char *name, *first;
    struct {
        int version;
        const char *suffix;
    } later[2];
} changed[] = {{"cuCtxCreate", "_v2", {{11040, "_v3"}, {12050, "_v4"}}},
               {"cuCtxGetDevice", "", {{13000, "_v2"}}},
               {"cuCtxSynchronize", "", {{13000, "_v2"}}},
               {"cuGetProcAddress", "", {{12000, "_v2"}}},
               {"cuMemAdvise", "", {{12020, "_v2"}}},
               {"cuMemPrefetchAsync", "", {{12020, "_v2"}}},
               {"cuStreamGetCtx", "", {{12050, "_v2"}}}};

static const char *suffix_for(const char *name, int version) {
    for (size_t k = 0; k < GS_LENGTH(changed); k++) {
        const char *suffix = changed[k].first;
        for (int j = 0; j < 2 && changed[k].later[j].suffix; j++)
            suffix = version >= changed[k].later[j].version ? changed[k].later[j].suffix : suffix;
        if (strcmp(name, changed[k].name) == 0)
            return suffix;
    }
    return NULL;
}

static void *find(void *self, const char *name, const char *suffix, bool is_per_thread) {
    static const char *const kinds[] = {"_ptsz", "_ptds", ""};
    char symbol[2 * LONGEST_NAME];
    void *found = NULL;
    for (size_t k = is_per_thread ? 0 : 2; !found && k < GS_LENGTH(kinds); k++) {
        snprintf(symbol, sizeof symbol, "%.*s%s%s", LONGEST_NAME, name, suffix, kinds[k]);
        found = dlsym(self, symbol);
    }
    return found;
}

/* As with NVIDIA's, a name that is not found is no failure. */
GS_API int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                               int *status) {
    Dl_info own;
    DRV_PASS(name && function && dladdr(changed, &own) ? GSIM_OK : GSIM_INVALID_VALUE);
    void *self = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    const char *suffix = suffix_for(name, version);
    *function = NULL;
    if (self && strncmp(name, "cu", 2) == 0) {
        *function = find(self, name, suffix ? suffix : "_v2", flags & PER_THREAD);
        *function = *function || suffix ? *function : find(self, name, "", flags & PER_THREAD);
    }
    if (status)
        *status = !*function;
    return GSIM_OK;
}

GS_API int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
    DRV_PASS(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? GSIM_OK : GSIM_NOT_FOUND;
}

/* NVIDIA's compilers ask for undocumented tables, and do without them. Its runtime, static or
 * shared, asks for this one when it starts, and then fails every call. */
GS_API int cuGetExportTable(const void **table, const void *id) {
    static const unsigned char runtimes_table[] = {0x6b, 0xd5, 0xfb, 0x6c, 0x5b, 0xf4, 0xe7, 0x4a,
                                                   0x89, 0x87, 0xd9, 0x39, 0x12, 0xfd, 0x9d, 0xf9};
    if (table)
        *table = NULL;
    if (!id || memcmp(id, runtimes_table, sizeof runtimes_table) != 0)
        return GSIM_NOT_SUPPORTED;
    gs_private_process_note_runtime();
    return rt_refuse(GSIM_NOT_SUPPORTED,
                     "%s uses NVIDIA's own CUDA runtime, which cannot be simulated, so its CUDA "
                     "calls fail. The real nvcc built it, or a library that it loads. Rebuild that "
                     "from clean with `gridstride nvcc` in nvcc's place, or under `gridstride run "
                     "-- make`",
                     program_invocation_name);
}

/* clang-format off */
#define ERRORS(X)                                                                                  \
    X(1, INVALID_VALUE) X(2, OUT_OF_MEMORY) X(3, NOT_INITIALIZED) X(4, DEINITIALIZED)              \
    X(100, NO_DEVICE) X(101, INVALID_DEVICE) X(200, INVALID_IMAGE) X(201, INVALID_CONTEXT)         \
    X(209, NO_BINARY_FOR_GPU) X(215, UNSUPPORTED_LIMIT) X(217, PEER_ACCESS_UNSUPPORTED)            \
    X(218, INVALID_PTX) X(301, FILE_NOT_FOUND) X(400, INVALID_HANDLE) X(500, NOT_FOUND)            \
    X(600, NOT_READY) X(700, ILLEGAL_ADDRESS) X(701, LAUNCH_OUT_OF_RESOURCES)                      \
    X(702, LAUNCH_TIMEOUT) X(705, PEER_ACCESS_NOT_ENABLED) X(710, ASSERT)                          \
    X(712, HOST_MEMORY_ALREADY_REGISTERED) X(713, HOST_MEMORY_NOT_REGISTERED)                      \
    X(714, HARDWARE_STACK_ERROR) X(715, ILLEGAL_INSTRUCTION) X(716, MISALIGNED_ADDRESS)            \
    X(717, INVALID_ADDRESS_SPACE) X(718, INVALID_PC) X(719, LAUNCH_FAILED)                         \
    X(720, COOPERATIVE_LAUNCH_TOO_LARGE) X(800, NOT_PERMITTED) X(801, NOT_SUPPORTED) X(999, UNKNOWN)
/* clang-format on */

static const char *name_of(int code) {
#define ROW(number, name) {number, "CUDA_ERROR_" #name},
    static const struct {
        int code;
        const char *name;
    } errors[] = {{0, "CUDA_SUCCESS"}, ERRORS(ROW)};
    for (size_t k = 0; k < GS_LENGTH(errors); k++)
        if (errors[k].code == code)
            return errors[k].name;
    return NULL;
}

GS_API int cuGetErrorName(int code, const char **name) {
    return name && (*name = name_of(code)) ? GSIM_OK : GSIM_INVALID_VALUE;
}

GS_API int cuGetErrorString(int code, const char **text) {
    return text && (*text = name_of(code) ? gsim_error_text(code) : NULL) ? GSIM_OK
                                                                          : GSIM_INVALID_VALUE;
}
