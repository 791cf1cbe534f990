/* Finding the architectures that a project asks for, and choosing the one to build for.
 *
 * nvcc must make PTX for just one architecture, so every option that names one is taken out. job.c
 * does that on the command line. But nvcc also reads options from files and from two variables,
 * each with its own rules for quotes. Those texts are therefore not split up: nvcc gets copies
 * that lack the architectures, and are otherwise the same. */
#include "base/library.h"
#include "base/string.h"
#include "cli/build/internal.h"

#include <unistd.h>

/* How deep options files may name each other. One that names itself would never end. */
enum { MAX_DEPTH = 15 };

static const char blanks[] = " \t\r\n";

/* A word of a text of options. */
typedef struct word {
    const char *start, *end;
    const char *plain; /* without its quotes and backslashes */
} word;

/* Returns the first word at or after `text`. At the end of the text, that is empty. */
static word read_word(gs_arena *arena, const char *text) {
    const char *start = text + strspn(text, blanks);
    const char *c = start;
    gs_text plain = {.arena = arena};
    for (bool is_quoted = false; *c && (is_quoted || !strchr(blanks, *c)); c++) {
        if (*c == '"') {
            is_quoted = !is_quoted;
            continue;
        }
        if (c[0] == '\\' && c[1])
            c++;
        gs_text_bytes(&plain, c, 1);
    }
    return (word){.start = start, .end = c, .plain = gs_text_string(&plain)};
}

/* Returns the value of the option that starts with this word. If the value is the next word, the
 * option is extended to the end of that. */
static const char *read_value(gs_arena *arena, word *option) {
    const char *equals = strchr(option->plain, '=');
    if (equals)
        return equals + 1;
    const word value = read_word(arena, option->end);
    option->end = value.end;
    return value.plain;
}

static gs_status take_from_files(cli_builder *builder, cli_job *job, int depth, const char **paths);

/* Notes the architectures in a text of options, and replaces `*text` by a copy without them. */
static gs_status take_from_text(cli_builder *builder, cli_job *job, int depth, const char **text) {
    gs_arena *arena = &builder->arena;
    gs_text rest = {.arena = arena};
    const char *copied = *text; /* `rest` stands for the text up to here */
    for (word each = read_word(arena, *text); *each.start; each = read_word(arena, each.end)) {
        const char *name = gs_substring(arena, each.plain, strcspn(each.plain, "="));
        const char *replacement = "";
        if (cli_is_architecture_option(name)) {
            gs_architecture_list(read_value(arena, &each), &job->architectures);
        } else if (cli_is_file_option(name)) {
            const char *given = read_value(arena, &each);
            const char *paths = given;
            GS_TRY(take_from_files(builder, job, depth + 1, &paths));
            if (strcmp(paths, given) == 0)
                continue;
            replacement = gs_format(arena, "%s %s", name, paths);
        } else {
            /* Such a value belongs to another tool, even if it looks like one of those options. */
            if (gs_starts_with(name, "-X") && cli_takes_value(name))
                read_value(arena, &each);
            continue;
        }
        gs_text_bytes(&rest, copied, (size_t)(each.start - copied));
        gs_text_add(&rest, replacement);
        copied = each.end;
    }
    gs_text_add(&rest, copied);
    *text = gs_text_string(&rest);
    return gs_arena_status(arena);
}

/* Likewise for a file. If the file cannot be read, it is left for nvcc to say so. */
static gs_status take_from_file(cli_builder *builder, cli_job *job, int depth, const char **path) {
    gs_arena *arena = &builder->arena;
    char *given;
    if (depth > MAX_DEPTH)
        return gs_fail(GS_ERROR_INVALID, "options files name each other more than %d deep, at %s",
                       MAX_DEPTH, *path);
    if (access(*path, R_OK) != 0 || cli_is_special(*path))
        return GS_OK;
    GS_TRY(gs_file_read(arena, *path, CLI_MAX_FILE_BYTES, &given, &(size_t){0}));
    gs_strings_add(&job->option_files, *path);
    const char *rest = given;
    GS_TRY(take_from_text(builder, job, depth, &rest));
    if (strcmp(rest, given) == 0)
        return GS_OK;

    /* The copy's name goes into the names of private symbols, so it must not vary by chance. */
    const char *folder;
    gs_digest key = {0};
    gs_digest_string(&key, rest);
    GS_TRY(cli_persistent_directory(arena, key, &folder));
    *path = gs_format(arena, "%s/options", folder);
    return gs_file_write(*path, rest, strlen(rest));
}

/* Likewise for a list of files, with commas between. */
static gs_status take_from_files(cli_builder *builder, cli_job *job, int depth,
                                 const char **paths) {
    gs_text replaced = {.arena = &builder->arena};
    for (const char *c = *paths; *c; c += strspn(c, ",")) {
        const size_t length = strcspn(c, ",");
        const char *path = gs_substring(&builder->arena, c, length);
        GS_TRY(take_from_file(builder, job, depth, &path));
        gs_text_format(&replaced, "%s%s", replaced.length ? "," : "", path);
        c += length;
    }
    *paths = gs_text_string(&replaced);
    return GS_OK;
}

gs_status cli_take_architectures(cli_builder *builder, cli_job *job, const char **paths) {
    return take_from_files(builder, job, 0, paths);
}

static gs_status take_from_variables(cli_builder *builder, cli_job *job) {
    static const char *const names[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    builder->variables = (gs_strings){.arena = &builder->arena};
    for (size_t k = 0; k < GS_LENGTH(names); k++) {
        const char *given = gs_environment(names[k]);
        if (!given)
            continue;
        const char *rest = given;
        GS_TRY(take_from_text(builder, job, 0, &rest));
        if (strcmp(rest, given) != 0)
            gs_strings_add(&builder->variables,
                           gs_format(&builder->arena, "%s=%s", names[k], rest));
    }
    return GS_OK;
}

gs_status cli_choose_architecture(cli_builder *builder, cli_job *job) {
    if (builder->is_for_gpu)
        return GS_OK;
    GS_TRY(take_from_variables(builder, job));
    builder->is_architecture_given = builder->architecture.capability != 0;
    if (!builder->is_architecture_given)
        builder->architecture = gs_architecture_choose(&job->architectures);
    return GS_OK;
}

static bool may_compile_device_code(const cli_job *job) {
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *input = job->inputs.items[k];
        if (cli_is_source(job, input) && (job->language || strcmp(cli_suffix(input), ".cpp") != 0))
            return true;
    }
    return false;
}

void cli_note_architecture(cli_builder *builder, const cli_job *job) {
    const gs_strings *asked = &job->architectures;
    const char *name = gs_architecture_name(&builder->arena, builder->architecture);
    const bool follows_project =
        !builder->is_architecture_given && gs_architecture_is_followed(builder->architecture);
    if (!asked->count || follows_project || gs_strings_has(asked, name) ||
        !may_compile_device_code(job))
        return;
    gs_text list = {.arena = &builder->arena};
    for (size_t k = 0; k < asked->count; k++)
        gs_text_format(&list, "%s%s", k ? ", " : "", asked->items[k]);
    fprintf(stderr,
            "gridstride: note: building for the simulator's architecture, compute_%s, in place of "
            "%s%s\n",
            name, gs_text_string(&list),
            builder->is_architecture_given ? ", as --arch asks"
                                           : "; pass --arch 80, 90 or 90a to simulate a newer one");
}

void cli_suggest_architecture(cli_builder *builder, const char *errors) {
    /* The headers leave out what an architecture lacks, so the compiler only misses a name. */
    static const struct {
        const char *sign;
        int capability;
    } features[] = {{"cluster", 90},
                    {"sm_90", 90},
                    {"tensor_map", 90},
                    {"cp_async_bulk", 90},
                    {"fence_proxy_async", 90},
                    {"barrier_arrive_tx", 90},
                    {"cudaGridDependencySynchronize", 90},
                    {"cudaTriggerProgrammaticLaunchCompletion", 90},
                    {"sm_80", 80},
                    {"wmma", 80},
                    {"__reduce_", 80}};
    for (size_t k = 0; k < GS_LENGTH(features); k++) {
        if (builder->architecture.capability >= features[k].capability ||
            !strstr(errors, features[k].sign))
            continue;
        fprintf(stderr,
                "gridstride: note: this was compiled for sm_%d. If it needs a newer GPU, pass "
                "--arch %d\n",
                builder->architecture.capability, features[k].capability);
        return;
    }
}
