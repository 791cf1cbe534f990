/* Compiling the user's expressions for the cpu device.
 *
 * The generated C and the embedded headers are written to a temporary directory. The system's
 * compiler makes a shared library there, which is loaded and also copied to the cache. */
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
    if (*command && is_on_path(*command))
        return GS_OK;
    if (*command)
        return gs_fail(GS_ERROR_UNAVAILABLE,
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

/* What to compile. The key is a digest of all the rest. */
typedef struct compilation {
    const char *text;
    const gs_source *source;
    const char *target;
    gs_digest key;
} compilation;

static gs_status write_sources(gs_arena *arena, const char *text, const char *directory) {
    GS_TRY(gs_file_write_in(arena, directory, "gridstride.c", text));
    for (size_t k = 0; k < gs_embedded_count; k++)
        if (strstr(gs_embedded[k].name, ".h"))
            GS_TRY(gs_file_write_in(arena, directory, gs_embedded[k].name, gs_embedded[k].text));
    return GS_OK;
}

static void add_flags(gs_strings *command, const compilation *job) {
    const gs_source *source = job->source;
    gs_strings_extend(command, common_flags);
    gs_strings_extend(command, source->fast_math ? fast_flags : exact_flags);
    /* Variables that overflow the stack would end the process, so the compiler measures them. */
    gs_strings_add(command, gs_format(command->arena, "-W" FRAME_WARNING "=%zu", gs_stack_room()));
    if (*job->target)
        gs_strings_add(command, job->target);
    /* -I would let a stray math.h in the working directory replace the real one. */
    for (size_t k = 0; k < source->directories.count; k++) {
        const char *path = source->directories.items[k];
        gs_strings_extend(command, (const char *[]){"-iquote", path, "-idirafter", path, NULL});
    }
}

/* Compiles in `directory`. The compiler has succeeded if the file `library` exists afterwards. */
static gs_status compile(gs_arena *arena, const compilation *job, const char *directory,
                         const char *library) {
    const char *compiler;
    GS_TRY(gs_host_compiler(&compiler));
    GS_TRY(write_sources(arena, job->text, directory));

    gs_strings command = {.arena = arena};
    gs_strings_add(&command, compiler);
    add_flags(&command, job);
    gs_strings_extend(&command, (const char *[]){gs_format(arena, "%s/gridstride.c", directory),
                                                 "-o", library, "-lm", NULL});
    char *log = "";
    gs_status status = gs_command_capture(arena, &command, directory, GS_MAX_SOURCE_BYTES, &log);
    if (status == GS_OK && strstr(log, "[-W" FRAME_WARNING))
        return gs_fail(GS_ERROR_COMPILE,
                       "the code's local variables are past the limit of %zu KiB, which is what "
                       "fits on a thread's stack; pass a large array as an argument instead",
                       gs_stack_room() >> 10);
    if (access(library, R_OK) == 0)
        return GS_OK;
    GS_TRY(status);
    /* gcc locates an error inside our macros, not in the user's line. The flag that stops this is
     * one that clang refuses, so it is added only on a second run. */
    if (strstr(log, "in expansion of macro")) {
        gs_strings_add(&command, "-ftrack-macro-expansion=0");
        GS_TRY(gs_command_capture(arena, &command, directory, GS_MAX_SOURCE_BYTES, &log));
    }
    return gs_source_fail(job->source, arena, compiler, log);
}

/* Loads a library, and returns its entry point or NULL. `path` may be NULL. */
static const void *load_entry(const char *path) {
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    return library ? dlsym(library, "gs_entry") : NULL;
}

static gs_status build_in(gs_arena *arena, const compilation *job, const char *directory,
                          const void **entry) {
    /* The loader knows a library by its path, so no two may ever share one. */
    const char *library = gs_format(arena, "%s/%lx.so", directory, (unsigned long)job->key.low);
    const bool is_cacheable = !job->source->uncacheable;
    GS_TRY(compile(arena, job, directory, library));
    char *data;
    size_t size;
    GS_TRY(gs_file_read(arena, library, SIZE_MAX, &data, &size));
    if (is_cacheable)
        gs_cache_write(arena, job->key, (gs_blob){.data = data, .size = size});
    *entry = load_entry(library);
    /* TMPDIR may be mounted noexec while the cache is not. */
    if (!*entry && is_cacheable)
        *entry = load_entry(gs_cache_path(arena, job->key));
    if (*entry)
        return GS_OK;
    const char *cause = dlerror();
    return gs_fail(
        GS_ERROR_UNAVAILABLE,
        "cannot load compiled code (%s); TMPDIR or GRIDSTRIDE_CACHE must allow execution",
        cause ? cause : library);
}

static gs_status build(gs_arena *arena, const compilation *job, const void **entry) {
    char directory[PATH_MAX];
    GS_TRY(gs_directory_temporary(directory));
    gs_temporary *watch = gs_temporary_watch(directory);
    gs_status status = build_in(arena, job, directory, entry);
    gs_directory_remove(directory);
    gs_temporary_forget(watch);
    return status;
}

/* The entry points that this process has loaded, by key. */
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
    const compilation job = {.text = text, .source = source, .target = target, .key = key};
    gs_blob cached;
    gs_status status = GS_OK;
    if (gs_cache_read(&scratch, key, &cached))
        *entry = load_entry(gs_cache_path(&scratch, key));
    if (!*entry)
        status = build(&scratch, &job, entry);
    gs_arena_free(&scratch);
    if (status == GS_OK && !source->uncacheable)
        gs_table_put(&loaded, key, (void *)*entry);
    return status;
}
