/* The paths at which a build may have searched for a header.
 *
 * The compiler lists the files that it read, but not the paths that it tried first. Suppose that
 * `-I a -I b` found b/x.h. If a/x.h is created later, a new build would read that, although no file
 * of the old build has changed. A new file can also change what __has_include says. So a cached
 * program also depends on what is at each searched path: nothing, a file or a folder.
 *
 * We list every name that the build may have asked for, in every folder that it may have searched.
 * That is more than the compiler tried, which at worst causes a needless build. A path is cut short
 * at its first missing part, so one missing `a/thrust` stands for all of Thrust's headers in `a`.
 */
#include "base/dict.h"
#include "base/string.h"
#include "cli/build/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 512 };

/* What is at a path. It starts at 1 so that it can be stored as a pointer that is not NULL. */
typedef enum presence { IS_ABSENT = 1, IS_FILE, IS_FOLDER } presence;

/* A set of strings that remembers the order in which they were added. */
typedef struct name_set {
    gs_strings list;
    gs_dict members;
} name_set;

typedef struct search {
    gs_arena *arena;
    char toolkit_headers[PATH_MAX];
    gs_dict presences; /* of the paths seen so far */
    name_set searched; /* the result */

    /* Names that may have been searched for. */
    name_set user_names;   /* those in quotes or brackets in the user's directives and options */
    name_set system_names; /* the same, in the system's and the toolkit's headers */
    name_set macro_names;  /* those in the user's #if and #define lines, which any file may use */
    name_set path_tails;   /* "b/x.h" and "x.h" for a file "a/b/x.h" that was read, since a macro
                              may have put any of them together */

    /* Folders that were searched because a file in them has an #include. */
    name_set user_folders;  /* the folders of all the user's files */
    name_set macro_folders; /* of those that include a file that a macro names */
} search;

static name_set empty_set(gs_arena *arena) {
    return (name_set){.list = {.arena = arena}, .members = {.arena = arena}};
}

static void add_name(name_set *set, const char *name) {
    if (!gs_dict_get(&set->members, name) &&
        gs_dict_set(&set->members, name, strlen(name), 0, name))
        gs_strings_add(&set->list, name);
}

static presence presence_at(const char *path, struct stat *info) {
    if (stat(path, info) != 0)
        return IS_ABSENT;
    return S_ISDIR(info->st_mode) ? IS_FOLDER : IS_FILE;
}

/* Returns what is at the first `length` bytes of the path. Anything but a folder ends the
 * compiler's search there, so it is added to the result. */
static presence known_presence(search *s, const char *path, size_t length) {
    presence known = (presence)(uintptr_t)gs_dict_find(&s->presences, path, length, 0);
    if (known)
        return known;
    const char *prefix = gs_substring(s->arena, path, length);
    known = presence_at(prefix, &(struct stat){0});
    gs_dict_set(&s->presences, prefix, strlen(prefix), 0, (void *)(uintptr_t)known);
    if (known != IS_FOLDER)
        add_name(&s->searched, prefix);
    return known;
}

/* Follows `folder`/`name` part by part, and adds the path at which it ends to the result. */
static void try_name(search *s, const char *folder, const char *name) {
    char path[PATH_MAX];
    bool is_absolute = *name == '/';
    int length = is_absolute ? snprintf(path, sizeof path, "%s", name)
                             : snprintf(path, sizeof path, "%s/%s", folder, name);
    if (length >= (int)sizeof path)
        return;
    for (int end = is_absolute ? 1 : (int)strlen(folder); end <= length; end++)
        if ((path[end] == '/' || !path[end]) && known_presence(s, path, (size_t)end) != IS_FOLDER)
            return;
    /* The compiler skips a folder that has a header's name, but a file may replace that folder. */
    add_name(&s->searched, gs_format(s->arena, "%s", path));
}

static void try_all(search *s, const gs_strings *folders, const name_set *names) {
    for (size_t k = 0; k < folders->count; k++)
        for (size_t j = 0; j < names->list.count; j++)
            try_name(s, folders->items[k], names->list.items[j]);
}

/* Adds to `found` each piece of the text that is in quotes or angle brackets. */
static void find_names(gs_arena *arena, const char *text, const char *end, gs_strings *found) {
    for (const char *c = text; c < end; c++) {
        if (*c != '"' && *c != '<')
            continue;
        size_t length = strcspn(c + 1, *c == '"' ? "\"\n" : "<>\n");
        if (length && length < LONGEST_NAME && c[1 + length] == (*c == '"' ? '"' : '>'))
            gs_strings_add(found, gs_substring(arena, c + 1, length));
    }
}

/* A backslash before a line's end joins the next line to it. */
static const char *end_of_directive(const char *start) {
    const char *end = strchrnul(start, '\n');
    while (*end && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\')))
        end = strchrnul(end + 1, '\n');
    return end;
}

/* Whether an #include spells out its file's name, and does not take it from a macro. */
static bool has_literal_operand(const char *directive) {
    const char *operand = directive + strcspn(directive, " \t\"<");
    operand += strspn(operand, " \t");
    return *operand == '"' || *operand == '<';
}

/* Notes the names in a file's preprocessor directives. Those in comments, and in branches that were
 * not taken, count too. `folder` is the file's, or NULL if it is a header of the system or toolkit.
 */
static void read_directives(search *s, const char *text, const char *folder) {
    const char *end;
    for (const char *hash = strchr(text, '#'); hash; hash = strchr(end, '#')) {
        const char *word = hash + 1 + strspn(hash + 1, " \t");
        bool is_include = gs_starts_with(word, "include");
        gs_strings found = {.arena = s->arena};
        end = end_of_directive(hash);
        find_names(s->arena, word, end, &found);
        for (size_t k = 0; k < found.count; k++) {
            add_name(folder ? &s->user_names : &s->system_names, found.items[k]);
            if (folder && is_include)
                try_name(s, folder, found.items[k]);
            else if (folder)
                add_name(&s->macro_names, found.items[k]);
        }
        if (folder && is_include && !has_literal_operand(word))
            add_name(&s->macro_folders, folder);
    }
}

/* Whether a file or a folder lies outside the system's and the toolkit's headers. */
static bool is_users(const search *s, const char *path) {
    const char *const system_folders[] = {"/usr/include", "/usr/lib", s->toolkit_headers};
    char real[PATH_MAX];
    if (!realpath(path, real))
        return true;
    for (size_t k = 0; k < GS_LENGTH(system_folders); k++) {
        size_t length = strlen(system_folders[k]);
        if (strncmp(real, system_folders[k], length) == 0 && (real[length] == '/' || !real[length]))
            return false;
    }
    return true;
}

/* Returns "a/b/." for "a/b/x.h", and "." for "x.h". */
static const char *folder_of(gs_arena *arena, const char *path) {
    return gs_format(arena, "%.*s.", (int)(cli_base_name(path) - path), path);
}

static gs_status read_file(search *s, const char *path) {
    const char *folder = is_users(s, path) ? folder_of(s->arena, path) : NULL;
    gs_arena scratch = {0};
    char *text;
    gs_status status = gs_file_read(&scratch, path, CLI_MAX_FILE_BYTES, &text, &(size_t){0});
    if (status == GS_OK)
        read_directives(s, text, folder);
    gs_arena_free(&scratch);
    if (folder)
        add_name(&s->user_folders, folder);
    add_name(&s->path_tails, path);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        add_name(&s->path_tails, slash + strspn(slash, "/"));
    return status;
}

/* Gives what the host's preprocessor prints for -v with the job's options, for "c" or "c++". */
static gs_status describe_preprocessor(cli_builder *builder, const cli_job *job,
                                       const char *language, char **text) {
    const char *empty = cli_scratch_path(builder, ".c");
    gs_strings command = {.arena = &builder->arena};
    gs_strings_extend(&command, (const char *[]){"env", "LC_ALL=C", NULL}); /* for English */
    gs_strings_extend(&command, cli_nvcc_start(builder, job).items);
    gs_strings_extend(&command, (const char *[]){"-E", "-x", language, empty, "-Xcompiler", "-v",
                                                 "-o", cli_scratch_path(builder, ".i"), NULL});
    GS_TRY(gs_file_write(empty, "", 0));
    gs_status status = cli_execute(builder, &command);
    builder->exit_status = 0; /* a failure here only keeps the program out of the cache */
    GS_TRY(status);
    return gs_file_read(&builder->arena, builder->log, CLI_MAX_FILE_BYTES, text, &(size_t){0});
}

/* Adds the folders that the compiler searches, and those that it would search if they existed. Its
 * -v lists the first kind one to a line, each after a space. */
static gs_status add_compilers_folders(cli_builder *builder, const cli_job *job,
                                       const char *language, name_set *folders) {
    static const char missing[] = "ignoring nonexistent directory \"";
    bool is_in_list = false;
    char *text;
    GS_TRY(describe_preprocessor(builder, job, language, &text));
    while (text) {
        char *line = strsep(&text, "\n");
        if (strcmp(line, "End of search list.") == 0)
            return GS_OK;
        if (gs_starts_with(line, missing)) {
            *strrchr(line, '"') = '\0';
            add_name(folders, line + strlen(missing));
        } else if (is_in_list && *line == ' ') {
            add_name(folders, line + 1);
        }
        if (strstr(line, "search starts here:"))
            is_in_list = true;
    }
    return gs_fail(GS_ERROR_COMPILE, "the compiler does not say where it looks for headers");
}

/* Lists the folders that any #include of the job may search. */
static gs_status list_folders(cli_builder *builder, const cli_job *job, name_set *folders) {
    bool has_c = job->language && strcmp(job->language, "c") == 0;
    add_name(folders, "."); /* for -include */
    for (size_t k = 0; k < job->inputs.count; k++) {
        if (strcmp(cli_suffix(job->inputs.items[k]), ".c") == 0)
            has_c = true;
        add_name(folders,
                 folder_of(&builder->arena, job->inputs.items[k])); /* see cli_plain_source */
    }
    if (has_c)
        GS_TRY(add_compilers_folders(builder, job, "c", folders));
    return add_compilers_folders(builder, job, "c++", folders);
}

/* An option may name a header too, as -DCONFIG=<mine.h> does. */
static void read_options(search *s, const gs_strings *options) {
    gs_strings found = {.arena = s->arena};
    for (size_t k = 0; k < options->count; k++)
        find_names(s->arena, options->items[k], strchr(options->items[k], '\0'), &found);
    for (size_t k = 0; k < found.count; k++)
        add_name(&s->user_names, found.items[k]);
}

/* Tries each name in each folder where it may have been searched for. The system's and the
 * toolkit's headers are not expected to start hiding one another, so the names that they ask for
 * are tried only in the user's folders. */
static void try_every_name(search *s, const gs_strings *search_folders) {
    gs_strings user_search_folders = {.arena = s->arena};
    for (size_t k = 0; k < search_folders->count; k++)
        if (is_users(s, search_folders->items[k]))
            gs_strings_add(&user_search_folders, search_folders->items[k]);
    try_all(s, search_folders, &s->user_names);
    try_all(s, &user_search_folders, &s->system_names);
    try_all(s, &user_search_folders, &s->path_tails);
    try_all(s, &s->user_folders.list, &s->macro_names);
    try_all(s, &s->macro_folders.list, &s->path_tails);
}

gs_status cli_list_searched_paths(cli_builder *builder, const cli_job *job, gs_blob files,
                                  gs_blob *paths) {
    gs_arena *arena = &builder->arena;
    search s = {.arena = arena,
                .presences = {.arena = arena},
                .searched = empty_set(arena),
                .user_names = empty_set(arena),
                .system_names = empty_set(arena),
                .path_tails = empty_set(arena),
                .macro_names = empty_set(arena),
                .user_folders = empty_set(arena),
                .macro_folders = empty_set(arena)};
    name_set folders = empty_set(arena);
    if (!realpath(builder->toolkit.headers, s.toolkit_headers))
        return gs_fail(GS_ERROR_IO, "cannot find %s", builder->toolkit.headers);
    GS_TRY(list_folders(builder, job, &folders));
    for (const char *path = files.data; path < files.data + files.size; path += strlen(path) + 1)
        GS_TRY(read_file(&s, path));
    read_options(&s, &job->options);
    try_every_name(&s, &folders.list);

    gs_text list = {.arena = arena};
    for (size_t k = 0; k < s.searched.list.count; k++)
        gs_text_bytes(&list, s.searched.list.items[k], strlen(s.searched.list.items[k]) + 1);
    *paths = (gs_blob){.data = list.data, .size = list.length};
    return gs_arena_status(arena);
}

bool cli_has_changed(const char *path, const struct stat *info, const struct timespec *since) {
    if (strstr(path, ".d/")) /* a copy that the build itself made, in a persistent directory */
        return false;
    if (info->st_ctim.tv_sec != since->tv_sec)
        return info->st_ctim.tv_sec > since->tv_sec;
    return info->st_ctim.tv_nsec > since->tv_nsec;
}

bool cli_digest_searched_paths(gs_digest *key, gs_blob paths, const struct timespec *since) {
    const char *end = paths.data + paths.size;
    gs_digest_bytes(key, paths.data, paths.size);
    for (const char *path = paths.data; path < end; path += strlen(path) + 1) {
        struct stat info;
        presence found = presence_at(path, &info);
        gs_digest_bytes(key, &found, sizeof found);
        if (since && found == IS_FILE && cli_has_changed(path, &info, since))
            return false;
    }
    return true;
}
