#include "jit/host.h"

#include "base/command.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/library.h"
#include "base/temporary.h"
#include "jit/cache.h"
#include "jit/stack.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __aarch64__
#define MACHINE "aarch64"
#else
#define MACHINE "x86-64"
#endif

#define FRAME_WARNING "frame-larger-than"

/* Never -ffast-math: it links in start-up code that flushes subnormals in the whole process. */
static const char *const common_flags[] = {"-std=gnu11",
                                           "-D_GNU_SOURCE",
                                           "-O3",
                                           "-shared",
                                           "-fPIC",
                                           "-fwrapv",
                                           "-fsigned-char",
                                           "-pipe",
                                           "-fno-math-errno",
                                           "-fno-trapping-math",
                                           "-fno-strict-aliasing",
                                           "-fvisibility=hidden",
                                           "-Wl,-z,defs",
                                           NULL};
static const char *const exact_flags[] = {"-ffp-contract=off", NULL};
static const char *const fast_flags[] = {"-ffp-contract=fast", "-fno-signed-zeros",
                                         "-freciprocal-math", NULL};

static bool is_on_path(const char *name) {
    char file[PATH_MAX];
    return gs_command_find(name, NULL, file);
}

gs_status gs_host_compiler(const char **command) {
    static const char *const usual[] = {"cc", "gcc", "clang"};
    *command = gs_environment("GRIDSTRIDE_CC");
    if (*command)
        return is_on_path(*command)
                   ? GS_OK
                   : gs_fail(GS_ERROR_UNAVAILABLE,
                             "GRIDSTRIDE_CC is '%s', but there is no such C compiler", *command);
    for (size_t k = 0; k < GS_LENGTH(usual); k++) {
        *command = usual[k];
        if (is_on_path(*command))
            return GS_OK;
    }
    return gs_fail(GS_ERROR_UNAVAILABLE,
                   "expressions on the cpu need a C compiler, and there is no cc, gcc or clang on "
                   "the PATH; install one, or name it in GRIDSTRIDE_CC");
}

static gs_status compile(gs_arena *arena, const char *text, const gs_source *source,
                         const char *target, const char *directory, const char *library) {
    const char *compiler;
    GS_TRY(gs_host_compiler(&compiler));
    GS_TRY(gs_file_write_in(arena, directory, "gridstride.c", text));
    for (size_t k = 0; k < gs_embedded_count; k++)
        if (strstr(gs_embedded[k].name, ".h"))
            GS_TRY(gs_file_write_in(arena, directory, gs_embedded[k].name, gs_embedded[k].text));

    gs_strings command = {arena};
    gs_strings_add(&command, compiler);
    gs_strings_extend(&command, common_flags);
    gs_strings_extend(&command, source->fast_math ? fast_flags : exact_flags);
    /* Variables that overflow the stack would end the process, so the compiler measures them. */
    gs_strings_add(&command, gs_format(arena, "-W" FRAME_WARNING "=%zu", gs_stack_room()));
    if (*target)
        gs_strings_add(&command, target);
    /* Not -I, which would let a stray math.h in the working directory replace the real one. */
    for (size_t k = 0; k < source->directories.count; k++) {
        const char *path = source->directories.items[k];
        gs_strings_extend(&command, (const char *[]){"-iquote", path, "-idirafter", path, NULL});
    }
    gs_strings_extend(&command, (const char *[]){gs_format(arena, "%s/gridstride.c", directory),
                                                 "-o", library, "-lm", NULL});
    char *log = "";
    gs_status status = gs_command_capture(arena, &command, directory, GS_MAX_SOURCE_BYTES, &log);
    if (status == GS_OK && strstr(log, "[-W" FRAME_WARNING))
        return gs_fail(GS_ERROR_COMPILE,
                       "the code's local variables are past the limit of %zu KiB that a thread's "
                       "stack leaves them; pass a large array as an argument",
                       gs_stack_room() >> 10);
    if (access(library, R_OK) == 0)
        return GS_OK;
    GS_TRY(status);
    /* gcc puts an error inside our macros unless told not to, by a flag that clang refuses. */
    if (strstr(log, "in expansion of macro")) {
        gs_strings_add(&command, "-ftrack-macro-expansion=0");
        GS_TRY(gs_command_capture(arena, &command, directory, GS_MAX_SOURCE_BYTES, &log));
    }
    return gs_source_fail(source, arena, compiler, log);
}

static const void *open_entry(const char *path) {
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    return library ? dlsym(library, "gs_entry") : NULL;
}

static gs_status build(gs_arena *arena, const char *text, const gs_source *source,
                       const char *target, const char *directory, gs_digest key,
                       const void **entry) {
    /* The loader knows a library by its path, so no two may ever share one. */
    const char *library = gs_format(arena, "%s/%lx.so", directory, (unsigned long)key.low);
    GS_TRY(compile(arena, text, source, target, directory, library));
    char *data;
    size_t size;
    GS_TRY(gs_file_read(arena, library, SIZE_MAX, &data, &size));
    if (!source->uncacheable)
        gs_cache_write(arena, key, (gs_blob){data, size});
    *entry = open_entry(library);
    if (!*entry && !source->uncacheable)
        *entry = open_entry(gs_cache_path(arena, key));
    if (*entry)
        return GS_OK;
    const char *cause = dlerror();
    return gs_fail(
        GS_ERROR_UNAVAILABLE,
        "cannot load compiled code (%s); TMPDIR or GRIDSTRIDE_CACHE must allow execution",
        cause ? cause : library);
}

static gs_status build_in_temporary(gs_arena *arena, const char *text, const gs_source *source,
                                    const char *target, gs_digest key, const void **entry) {
    char directory[PATH_MAX];
    GS_TRY(gs_directory_temporary(directory));
    gs_temporary *watch = gs_temporary_watch(directory);
    gs_status status = build(arena, text, source, target, directory, key, entry);
    gs_directory_remove(directory);
    gs_temporary_forget(watch);
    return status;
}

static gs_table loaded = GS_TABLE_INIT;

__attribute__((constructor)) static void survive_fork(void) {
    static gs_fork_lock fork_lock = {.mutex = &loaded.lock};
    gs_hold_across_fork(&fork_lock);
}

gs_status gs_host_load(gs_arena *arena, const char *text, const gs_source *source,
                       const char *target, const void **entry) {
    GS_TRY(gs_arena_status(arena));
    gs_digest key = gs_cache_key(MACHINE, target);
    gs_digest_string(&key, gs_environment("GRIDSTRIDE_CC"));
    gs_digest_bytes(&key, &(size_t){gs_stack_room()}, sizeof(size_t));
    gs_digest_string(&key, text);
    gs_source_digest(source, &key);
    *entry = gs_table_get(&loaded, key);
    if (*entry)
        return GS_OK;

    gs_arena scratch = {0};
    gs_blob cached;
    gs_status status = GS_OK;
    if (gs_cache_read(&scratch, key, &cached))
        *entry = open_entry(gs_cache_path(&scratch, key));
    if (!*entry)
        status = build_in_temporary(&scratch, text, source, target, key, entry);
    gs_arena_free(&scratch);
    if (status == GS_OK && !source->uncacheable)
        gs_table_put(&loaded, key, (void *)*entry);
    return status;
}
