/* Building a program for `gridstride run`, and keeping it.
 *
 * One entry of the cache lists the files that the build read, and another the places where it
 * looked for headers. A third, whose key has the contents of those files and what is at those
 * places, is the program. */
#include "cli/build/build.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30 };

static gs_digest key_of(const cli_builder *b, const char *const *words) {
    static const char *const variables[] = {
        "CPATH",        "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH",
        "LIBRARY_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
        "NVCC_CCBIN",   "INCLUDES",           "SYSTEM_INCLUDES"};
    char here[PATH_MAX];
    gs_digest key = b->toolkit.identity;
    gs_digest_bytes(&key, (int[]){b->capability, b->is_for_gpu, b->wants_both}, 3 * sizeof(int));
    gs_digest_string(&key, getcwd(here, sizeof here));
    for (size_t k = 0; k < GS_LENGTH(variables); k++)
        gs_digest_string(&key, getenv(variables[k]));
    while (*words)
        gs_digest_string(&key, *words++);
    return key;
}

/* `files` has a NUL after each name. False if one cannot be read, or has changed since `since`.
 */
static bool add_contents(gs_digest *key, gs_blob files, const struct timespec *since) {
    for (const char *name = files.data; name < files.data + files.size; name += strlen(name) + 1) {
        gs_arena arena = {0};
        struct stat info;
        char *data;
        size_t size;
        bool is_read = gs_file_read(&arena, name, MAX_FILE_BYTES, &data, &size) == GS_OK;
        if (is_read)
            gs_digest_bytes(key, data, size);
        gs_arena_free(&arena);
        if (!is_read || stat(name, &info) != 0)
            return false;
        if (since && cli_has_changed(name, &info, since))
            return false;
    }
    return true;
}

/* nvcc writes a rule with one file on each line, and a backslash before each space in a name. */
static gs_status read_rule(cli_builder *b, const char *path, gs_text *files) {
    char *text;
    GS_TRY(gs_file_read(&b->arena, path, MAX_FILE_BYTES, &text, &(size_t){0}));
    for (const char *c = strstr(text, " : "); c && *c; c++) {
        c += strspn(c, " :\\\n");
        for (; *c && *c != ' ' && *c != '\n'; c++)
            gs_text_bytes(files, c += c[0] == '\\' && c[1] == ' ', 1);
        if (!*c)
            break;
        gs_text_bytes(files, "", 1);
    }
    return GS_OK;
}

static bool log_has(cli_builder *b, const char *words) {
    char *text;
    return access(b->log, R_OK) == 0 &&
           gs_file_read(&b->arena, b->log, MAX_FILE_BYTES, &text, &(size_t){0}) == GS_OK &&
           strstr(text, words);
}

static gs_status show_log(cli_builder *b, gs_status status) {
    char *text;
    if (access(b->log, R_OK) == 0 &&
        gs_file_read(&b->arena, b->log, MAX_FILE_BYTES, &text, &(size_t){0}) == GS_OK)
        fputs(text, stderr);
    unlink(b->log);
    return status;
}

static gs_status compile(cli_builder *b, cli_job *job, const char *source, const char *object,
                         gs_text *files) {
    const char *rule = cli_scratch_path(b, ".rule");
    job->dependencies = (gs_strings){&b->arena};
    gs_strings_extend(&job->dependencies, (const char *[]){"-MD", "-MF", rule, NULL});
    gs_status status = cli_compile(b, job, source, object);
    /* A kernel that launches kernels needs it, but it slows the compilation of all others. */
    if (status != GS_OK && !job->is_relocatable && log_has(b, "separate compilation")) {
        job->is_relocatable = true;
        status = cli_compile(b, job, source, object);
    }
    GS_TRY(show_log(b, status));
    return access(rule, R_OK) == 0 ? read_rule(b, rule, files) : GS_OK;
}

static gs_status build(cli_builder *b, cli_job *job, const char *output, gs_text *files) {
    static const char *const optional[] = {"cuda", "nvrtc"};
    gs_strings objects = {&b->arena};
    size_t device_sources = 0;
    b->log = cli_scratch_path(b, ".log");
    for (size_t k = 0; k < job->inputs.count; k++)
        device_sources += !strcmp(cli_suffix(job->inputs.items[k]), ".cu") ||
                          !strcmp(cli_suffix(job->inputs.items[k]), ".ptx");
    job->is_relocatable |= device_sources > 1;
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *input = job->inputs.items[k];
        const char *object = cli_is_source(job, input) ? cli_scratch_path(b, ".o") : input;
        gs_text_bytes(files, input, strlen(input) + 1);
        gs_strings_add(&objects, object);
        if (object != input)
            GS_TRY(compile(b, job, input, object, files));
    }
    /* The driver's API and NVRTC need no flag, if the toolkit has something to link to. */
    for (size_t k = 0; !b->is_for_gpu && k < GS_LENGTH(optional); k++)
        if (access(gs_format(&b->arena, "%s/lib64/lib%s.so", b->toolkit.likeness, optional[k]),
                   R_OK) == 0)
            gs_strings_extend(
                &job->linking,
                (const char *[]){"-Xlinker",
                                 gs_format(&b->arena,
                                           "--push-state,--as-needed,--library=%s,--pop-state",
                                           optional[k]),
                                 NULL});
    for (int k = 0; !b->is_for_gpu && cli_refused_library(k); k++)
        gs_strings_extend(&job->linking, (const char *[]){"-l", cli_refused_library(k), NULL});
    return show_log(b, cli_link(b, job, &objects, output));
}

static int open_entry(cli_builder *b, gs_digest key) {
    const char *path =
        gs_cache_read(&b->arena, key, &(gs_blob){0}) ? gs_cache_path(&b->arena, key) : NULL;
    return path && chmod(path, 0700) == 0 && access(path, X_OK) == 0
               ? open(path, O_RDONLY | O_CLOEXEC)
               : -1;
}

static gs_digest key_of_lookups(gs_digest key) {
    gs_digest_string(&key, "lookups");
    return key;
}

/* The open program, or -1 if none is kept for things as they are now. */
static int find_kept(cli_builder *b, gs_digest key) {
    gs_digest state = key;
    gs_blob files, lookups;
    if (!gs_cache_read(&b->arena, key, &files) ||
        !gs_cache_read(&b->arena, key_of_lookups(key), &lookups) ||
        !add_contents(&state, files, NULL))
        return -1;
    cli_digest_lookups(&state, lookups, NULL);
    return open_entry(b, state);
}

/* Keeps the program, if all that it depends on is known and has not changed since `began`. */
static void keep(cli_builder *b, const cli_job *job, gs_digest key, gs_blob files,
                 const struct timespec *began, gs_blob program) {
    gs_digest state = key;
    gs_blob lookups;
    /* Nothing says which libraries the linker took from a folder of the user's. */
    if (gs_strings_has(&job->linking, "-L") || gs_strings_has(&job->linking, "--library-path"))
        return;
    if (!gs_cache_path(&b->arena, key) || cli_list_lookups(b, job, files, &lookups) != GS_OK ||
        !add_contents(&state, files, began) || !cli_digest_lookups(&state, lookups, began))
        return;
    gs_cache_write(&b->arena, state, program);
    gs_cache_write(&b->arena, key_of_lookups(key), lookups);
    gs_cache_write(&b->arena, key, files);
}

gs_status cli_build_program(cli_builder *b, const char *const *words, int *program) {
    gs_digest key = key_of(b, words);
    *program = find_kept(b, key);
    if (*program >= 0)
        return GS_OK;

    const char *output = cli_scratch_path(b, "");
    gs_text files = {&b->arena};
    struct timespec began;
    cli_job job;
    char *data;
    size_t size;
    clock_gettime(CLOCK_REALTIME, &began);
    GS_TRY(cli_job_read(b, words, &job));
    if (job.goal != GOAL_PROGRAM || job.output || job.runs)
        return gs_fail(GS_ERROR_INVALID, "--nvcc-flags may not say what nvcc is to make, or where");
    GS_TRY(build(b, &job, output, &files));
    GS_TRY(gs_file_read(&b->arena, output, MAX_FILE_BYTES, &data, &size));
    keep(b, &job, key, (gs_blob){files.data, files.length}, &began, (gs_blob){data, size});
    *program = open(output, O_RDONLY | O_CLOEXEC);
    return *program >= 0 ? GS_OK
                         : gs_fail(GS_ERROR_IO, "cannot open %s: %s", output, strerror(errno));
}
