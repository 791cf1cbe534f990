/* ptxas assembles the PTX in a temporary folder. Its machine code is thrown away, and only its log
 * is cached. */
#include "jit/ptxas.h"

#include "base/architecture.h"
#include "base/command.h"
#include "base/file.h"
#include "base/library.h"
#include "jit/cache.h"
#include "jit/toolkit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LOG_BYTES = 64 << 20 };

/* Finds the ptxas that is in nvcc's directory. */
static gs_status find_ptxas(gs_arena *arena, const char **path) {
    static const char anchor; /* any address inside this library */
    char nvcc[PATH_MAX];
    if (gs_find_nvcc(arena, gs_library_directory(arena, &anchor), nvcc) == GS_OK) {
        *path = gs_format(arena, "%.*s/ptxas", (int)(strrchr(nvcc, '/') - nvcc), nvcc);
        if (access(*path, X_OK) == 0)
            return GS_OK;
    }
    return gs_fail(GS_ERROR_UNAVAILABLE, "there is no ptxas, which comes with nvcc");
}

bool gs_is_debug_ptx(const char *ptx) {
    const char *target = strstr(ptx, "\n.target ");
    return target && memmem(target, strcspn(target + 1, "\n") + 1, "debug", strlen("debug"));
}

/* Code for sm_90a can be assembled only as that, and not as sm_90. */
static gs_architecture architecture_for(const gs_ptxas_job *job) {
    const gs_architecture target = gs_architecture_of_ptx(job->ptx);
    if (target.capability == job->capability)
        return target;
    return (gs_architecture){.capability = job->capability};
}

static gs_strings options_for(gs_arena *arena, const gs_ptxas_job *job) {
    /* These are what nvcc passes for -G. */
    static const char *const debug_options[] = {"-g", "--dont-merge-basicblocks", "--return-at-end",
                                                NULL};
    gs_strings options = {.arena = arena};
    gs_strings_add(&options, "-v");
    gs_strings_add(&options, gs_format(arena, "-arch=sm_%s",
                                       gs_architecture_name(arena, architecture_for(job))));
    if (job->max_registers)
        gs_strings_add(&options, gs_format(arena, "-maxrregcount=%d", job->max_registers));
    if (gs_is_debug_ptx(job->ptx))
        gs_strings_extend(&options, debug_options);
    return options;
}

/* Assembles `folder`/in.ptx. `selection` is the option that says which kernels to assemble. */
static gs_status assemble(gs_arena *arena, const char *ptxas, const gs_ptxas_job *job,
                          const char *folder, const char *selection, char **log) {
    gs_strings command = {.arena = arena};
    gs_strings_add(&command, ptxas);
    gs_strings_extend(&command, options_for(arena, job).items);
    gs_strings_extend(&command, (const char *[]){selection, gs_format(arena, "%s/in.ptx", folder),
                                                 "-o", gs_format(arena, "%s/out", folder), NULL});
    GS_TRY(gs_command_capture(arena, &command, folder, MAX_LOG_BYTES, log));
    if (!strstr(*log, "Used ") || strstr(*log, "ptxas error") || strstr(*log, "ptxas fatal"))
        return gs_fail(GS_ERROR_COMPILE, "ptxas cannot build this code for sm_%d", job->capability);
    return GS_OK;
}

/* If ptxas refused the PTX because of its .version, returns the same text with ptxas's own version.
 * Otherwise returns NULL. A newer compiler, such as Numba's, writes its own version even when the
 * code uses nothing new. */
static const char *with_older_version(gs_arena *arena, const char *ptx, const char *log) {
    static const char complaint[] = "current version is '";
    static const char directive[] = ".version ";
    const char *own = strstr(log, complaint);
    const char *given = strstr(ptx, directive);
    if (!own || !given)
        return NULL;
    own += strlen(complaint);
    given += strlen(directive);
    gs_text text = {.arena = arena};
    gs_text_bytes(&text, ptx, (size_t)(given - ptx));
    gs_text_bytes(&text, own, strcspn(own, "'"));
    gs_text_add(&text, given + strspn(given, "0123456789."));
    return gs_text_string(&text);
}

static gs_status run_in(gs_arena *arena, const char *ptxas, const gs_ptxas_job *job,
                        const char *folder, char **log) {
    const char *entries = gs_format(arena, "--entry=%s", job->entries);
    GS_TRY(gs_file_write_in(arena, folder, "in.ptx", job->ptx));
    gs_status status = assemble(arena, ptxas, job, folder, entries, log);
    const char *older = status ? with_older_version(arena, job->ptx, *log) : NULL;
    if (older) {
        GS_TRY(gs_file_write_in(arena, folder, "in.ptx", older));
        status = assemble(arena, ptxas, job, folder, entries, log);
    }
    /* A module that calls functions of another can only be assembled as relocatable code. The
     * counts then leave those functions out. */
    return status ? assemble(arena, ptxas, job, folder, "--compile-only", log) : GS_OK;
}

static gs_digest key_of(gs_arena *arena, const char *ptxas, const gs_ptxas_job *job) {
    const gs_strings options = options_for(arena, job);
    gs_digest key = {0};
    gs_digest_file_identity(&key, ptxas);
    for (size_t k = 0; k < options.count; k++)
        gs_digest_string(&key, options.items[k]);
    gs_digest_string(&key, job->entries);
    gs_digest_string(&key, job->ptx);
    return key;
}

gs_status gs_ptxas_run(gs_arena *arena, const gs_ptxas_job *job, const char **log) {
    const char *ptxas;
    GS_TRY(find_ptxas(arena, &ptxas));
    const gs_digest key = key_of(arena, ptxas, job);
    gs_blob cached;
    if (gs_cache_read(arena, key, &cached)) {
        *log = gs_substring(arena, cached.data, cached.size);
        return gs_arena_status(arena);
    }
    char folder[PATH_MAX];
    char *output = "";
    GS_TRY(gs_directory_temporary(folder));
    const gs_status status = run_in(arena, ptxas, job, folder, &output);
    gs_directory_remove(folder);
    if (status == GS_OK)
        gs_cache_write(arena, key, (gs_blob){.data = output, .size = strlen(output)});
    *log = output;
    return status;
}

/* Returns the number that stands just before `words` in the text, or 0 if they are not there. */
static int number_before(const char *text, const char *words) {
    const char *start = strstr(text, words);
    if (!start)
        return 0;
    while (start > text && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return (int)strtol(start, NULL, 10);
}

/* A kernel's part of the log ends with a line such as "Used 10 registers, used 1 barriers". */
bool gs_ptxas_read(gs_arena *arena, const char *log, const char *symbol, gs_kernel_usage *usage) {
    const char *start = strstr(log, gs_format(arena, "Function properties for %s\n", symbol));
    const char *used = start ? strstr(start, "Used ") : NULL;
    if (!used)
        return false;
    const char *part = gs_substring(arena, start, (size_t)(used - start) + strcspn(used, "\n"));
    *usage = (gs_kernel_usage){.registers = number_before(part, " registers"),
                               .barriers = number_before(part, " barriers"),
                               .shared_bytes = number_before(part, " bytes smem"),
                               .stack_bytes = number_before(part, " bytes stack frame"),
                               .spill_store_bytes = number_before(part, " bytes spill stores"),
                               .spill_load_bytes = number_before(part, " bytes spill loads")};
    return true;
}
