/* The paths at which a build may have looked for a header.
 *
 * The compiler lists the files that it read, but not the places that it tried first. A file that
 * appears in one of those hides the header that was read, or changes what __has_include says. So a
 * kept program also depends on what is at each place: nothing, a file or a folder.
 *
 * The places are every name that the build may have asked for, in every folder that it may have
 * searched. That is more than the compiler tried, which costs at worst a needless build. A path is
 * cut short at its first missing part, so one missing `thrust` stands for all of Thrust's headers.
 */
#include "cli/build/build.h"

#include "base/dict.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 1 << 30, LONGEST_NAME = 512 };

typedef enum presence { ABSENT = 1, A_FILE, A_FOLDER } presence;

/* Strings in the order that they were first added. */
typedef struct name_set {
    gs_strings list;
    gs_dict members;
} name_set;

typedef struct search {
    gs_arena *arena;
    char toolkit_headers[PATH_MAX];
    gs_dict presences;      /* of the paths seen so far */
    name_set places;        /* the result */
    name_set own_names;     /* that the user's files and options have in quotes or brackets */
    name_set other_names;   /* that the system's and the toolkit's have */
    name_set tails;         /* of the paths that were read: a macro may have made any of them */
    name_set loose_names;   /* from the user's #if and #define lines: any file may use them */
    name_set own_folders;   /* of the user's files */
    name_set macro_folders; /* of the user's files that include what a macro names */
} search;

static name_set empty_set(gs_arena *arena) {
    return (name_set){.list = {arena}, .members = {arena}};
}

static void add_name(name_set *set, const char *name) {
    if (!gs_dict_get(&set->members, name) &&
        gs_dict_set(&set->members, name, strlen(name), 0, name))
        gs_strings_add(&set->list, name);
}

static presence presence_at(const char *path, struct stat *info) {
    if (stat(path, info) != 0)
        return ABSENT;
    return S_ISDIR(info->st_mode) ? A_FOLDER : A_FILE;
}

/* For the first `length` bytes of the path. Anything but a folder ends a search, and is listed. */
static presence known_presence(search *s, const char *path, size_t length) {
    presence known = (presence)(uintptr_t)gs_dict_find(&s->presences, path, length, 0);
    if (known)
        return known;
    const char *kept = gs_substring(s->arena, path, length);
    known = presence_at(kept, &(struct stat){0});
    gs_dict_set(&s->presences, kept, strlen(kept), 0, (void *)(uintptr_t)known);
    if (known != A_FOLDER)
        add_name(&s->places, kept);
    return known;
}

static void try_name(search *s, const char *folder, const char *name) {
    char path[PATH_MAX];
    int length = *name == '/' ? snprintf(path, sizeof path, "%s", name)
                              : snprintf(path, sizeof path, "%s/%s", folder, name);
    if (length >= (int)sizeof path)
        return;
    for (int end = *name == '/' ? 1 : (int)strlen(folder); end <= length; end++)
        if ((path[end] == '/' || !path[end]) && known_presence(s, path, (size_t)end) != A_FOLDER)
            return;
    /* The compiler passes over a folder with a header's name, but a file may take its place. */
    add_name(&s->places, gs_format(s->arena, "%s", path));
}

static void try_all(search *s, const gs_strings *folders, const name_set *names) {
    for (size_t k = 0; k < folders->count; k++)
        for (size_t j = 0; j < names->list.count; j++)
            try_name(s, folders->items[k], names->list.items[j]);
}

/* Adds all that stands in quotes or angle brackets. */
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

static bool has_literal_operand(const char *directive) {
    const char *operand = directive + strcspn(directive, " \t\"<");
    operand += strspn(operand, " \t");
    return *operand == '"' || *operand == '<';
}

/* `folder` is the file's, or NULL if it is the system's or the toolkit's. Directives in comments
 * and in branches that were not taken count too. */
static void read_directives(search *s, const char *text, const char *folder) {
    for (const char *c = text, *end; (c = strchr(c, '#')); c = end) {
        const char *word = c + 1 + strspn(c + 1, " \t");
        bool is_include = strncmp(word, "include", strlen("include")) == 0;
        gs_strings found = {s->arena};
        end = end_of_directive(c);
        find_names(s->arena, word, end, &found);
        for (size_t k = 0; k < found.count; k++) {
            add_name(folder ? &s->own_names : &s->other_names, found.items[k]);
            if (folder && is_include)
                try_name(s, folder, found.items[k]);
            else if (folder)
                add_name(&s->loose_names, found.items[k]);
        }
        if (folder && is_include && !has_literal_operand(word))
            add_name(&s->macro_folders, folder);
    }
}

/* Whether a file or a folder lies outside the system's and the toolkit's headers. */
static bool is_users(const search *s, const char *path) {
    const char *const theirs[] = {"/usr/include", "/usr/lib", s->toolkit_headers};
    char real[PATH_MAX];
    if (!realpath(path, real))
        return true;
    for (size_t k = 0; k < GS_LENGTH(theirs); k++) {
        size_t length = strlen(theirs[k]);
        if (strncmp(real, theirs[k], length) == 0 && (real[length] == '/' || !real[length]))
            return false;
    }
    return true;
}

static const char *folder_of(gs_arena *arena, const char *path) {
    return gs_format(arena, "%.*s.", (int)(cli_base_name(path) - path), path);
}

static gs_status read_file(search *s, const char *path) {
    const char *folder = is_users(s, path) ? folder_of(s->arena, path) : NULL;
    gs_arena scratch = {0};
    char *text;
    gs_status status = gs_file_read(&scratch, path, MAX_FILE_BYTES, &text, &(size_t){0});
    if (status == GS_OK)
        read_directives(s, text, folder);
    gs_arena_free(&scratch);
    if (folder)
        add_name(&s->own_folders, folder);
    add_name(&s->tails, path);
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        add_name(&s->tails, slash + strspn(slash, "/"));
    return status;
}

/* The compiler's -v lists its folders, each after a space, and those that it would search if they
 * existed. */
static gs_status add_compilers_folders(cli_builder *b, const cli_job *job, const char *language,
                                       name_set *folders) {
    static const char missing[] = "ignoring nonexistent directory \"";
    bool is_in_list = false;
    char *text;
    GS_TRY(cli_describe_preprocessor(b, job, language, &text));
    for (char *line; (line = strsep(&text, "\n"));) {
        if (strcmp(line, "End of search list.") == 0)
            return GS_OK;
        if (strncmp(line, missing, strlen(missing)) == 0) {
            *strrchr(line, '"') = '\0';
            add_name(folders, line + strlen(missing));
        } else if (is_in_list && *line == ' ') {
            add_name(folders, line + 1);
        }
        is_in_list |= strstr(line, "search starts here:") != NULL;
    }
    return gs_fail(GS_ERROR_COMPILE, "the compiler does not say where it looks for headers");
}

static gs_status list_folders(cli_builder *b, const cli_job *job, name_set *folders) {
    bool has_c = job->language && strcmp(job->language, "c") == 0;
    add_name(folders, "."); /* for -include */
    for (size_t k = 0; k < job->inputs.count; k++) {
        has_c |= strcmp(cli_suffix(job->inputs.items[k]), ".c") == 0;
        add_name(folders, folder_of(&b->arena, job->inputs.items[k])); /* see cli_plain_source */
    }
    if (has_c)
        GS_TRY(add_compilers_folders(b, job, "c", folders));
    return add_compilers_folders(b, job, "c++", folders);
}

gs_status cli_list_lookups(cli_builder *b, const cli_job *job, gs_blob files, gs_blob *lookups) {
    gs_arena *arena = &b->arena;
    search s = {.arena = arena,
                .presences = {arena},
                .places = empty_set(arena),
                .own_names = empty_set(arena),
                .other_names = empty_set(arena),
                .tails = empty_set(arena),
                .loose_names = empty_set(arena),
                .own_folders = empty_set(arena),
                .macro_folders = empty_set(arena)};
    name_set folders = empty_set(arena);
    gs_strings defined = {arena};
    gs_strings users_folders = {arena};
    gs_text list = {arena};
    if (!realpath(b->toolkit.headers, s.toolkit_headers))
        return gs_fail(GS_ERROR_IO, "cannot find %s", b->toolkit.headers);
    GS_TRY(list_folders(b, job, &folders));
    for (const char *path = files.data; path < files.data + files.size; path += strlen(path) + 1)
        GS_TRY(read_file(&s, path));
    for (size_t k = 0; k < job->options.count; k++) /* as in -DCONFIG=<mine.h> */
        find_names(arena, job->options.items[k], strchr(job->options.items[k], '\0'), &defined);
    for (size_t k = 0; k < defined.count; k++)
        add_name(&s.own_names, defined.items[k]);

    /* The system's and the toolkit's headers are not expected to start hiding one another. */
    for (size_t k = 0; k < folders.list.count; k++)
        if (is_users(&s, folders.list.items[k]))
            gs_strings_add(&users_folders, folders.list.items[k]);
    try_all(&s, &folders.list, &s.own_names);
    try_all(&s, &users_folders, &s.other_names);
    try_all(&s, &users_folders, &s.tails);
    try_all(&s, &s.own_folders.list, &s.loose_names);
    try_all(&s, &s.macro_folders.list, &s.tails);
    for (size_t k = 0; k < s.places.list.count; k++)
        gs_text_bytes(&list, s.places.list.items[k], strlen(s.places.list.items[k]) + 1);
    *lookups = (gs_blob){.data = list.data, .size = list.length};
    return gs_arena_status(arena);
}

bool cli_has_changed(const char *path, const struct stat *info, const struct timespec *since) {
    if (strstr(path, ".d/")) /* a copy that the build made in one of the cache's folders */
        return false;
    if (info->st_ctim.tv_sec != since->tv_sec)
        return info->st_ctim.tv_sec > since->tv_sec;
    return info->st_ctim.tv_nsec > since->tv_nsec;
}

bool cli_digest_lookups(gs_digest *key, gs_blob lookups, const struct timespec *since) {
    const char *end = lookups.data + lookups.size;
    gs_digest_bytes(key, lookups.data, lookups.size);
    for (const char *path = lookups.data; path < end; path += strlen(path) + 1) {
        struct stat info;
        presence found = presence_at(path, &info);
        gs_digest_bytes(key, &found, sizeof found);
        if (since && found == A_FILE && cli_has_changed(path, &info, since))
            return false;
    }
    return true;
}
