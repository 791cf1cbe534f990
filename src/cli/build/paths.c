/* Paths, and getting files to and from nvcc under names that it can take.
 *
 * nvcc runs its steps through a shell, and splits lists at commas. An input with such characters in
 * its path is therefore given to nvcc as a link or a copy with a plain name. An output is written
 * under a scratch name, and moved afterwards. */
#include "base/library.h"
#include "base/string.h"
#include "base/token.h"
#include "cli/build/internal.h"
#include "jit/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char unsafe_characters[] = "\"$`\\,\n";

bool cli_is_plain(const char *path) {
    return !strpbrk(path, unsafe_characters);
}

const char *cli_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *cli_parent_of(gs_arena *arena, const char *path) {
    return path ? gs_substring(arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
}

const char *cli_suffix(const char *path) {
    const char *dot = strrchr(cli_base_name(path), '.');
    return dot ? dot : path + strlen(path);
}

/* The directory is in the cache. If the cache is off, or its path is not fit for nvcc and for
 * search paths, it is under /tmp. It can never be temporary, because build systems remember such
 * paths. */
gs_status cli_persistent_directory(gs_arena *arena, gs_digest key, const char **path) {
    char real[PATH_MAX];
    struct stat info;
    const char *entry = gs_cache_path(arena, key);
    *path = entry ? gs_format(arena, "%s.d", entry) : NULL;
    if (*path && gs_directory_make(*path) == GS_OK && realpath(*path, real) &&
        !strpbrk(real, " ':;") && cli_is_plain(real)) {
        *path = gs_format(arena, "%s", real);
        return GS_OK;
    }
    const char *fallback = gs_format(arena, "/tmp/gridstride-%d", (int)geteuid());
    GS_TRY(gs_directory_make(fallback));
    if (lstat(fallback, &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
        info.st_mode & (S_IRWXG | S_IRWXO))
        return gs_fail(GS_ERROR_IO,
                       "cannot use %s, because it is not a folder that is private to you; set "
                       "GRIDSTRIDE_CACHE to a folder with no spaces or punctuation in its path",
                       fallback);
    *path = gs_format(arena, "%s/%016zx%016zx.d", fallback, (size_t)key.high, (size_t)key.low);
    return gs_directory_make(*path);
}

/* Gives a plain path, in a persistent directory, for a link to the file `real` or a copy of it.
 * `purpose` keeps the two apart. The file keeps its name as far as it can. */
static gs_status plain_substitute(cli_builder *builder, const char *real, const char *purpose,
                                  const char **path) {
    const char *directory;
    gs_digest key = {0};
    gs_digest_string(&key, purpose);
    gs_digest_string(&key, real);
    GS_TRY(cli_persistent_directory(&builder->arena, key, &directory));
    char *name = (char *)gs_format(&builder->arena, "%s", cli_base_name(real));
    for (char *c = name; *c; c++)
        if (strchr(unsafe_characters, *c))
            *c = '_';
    *path = gs_format(&builder->arena, "%s/%s", directory, name);
    return GS_OK;
}

gs_status cli_plain_path(cli_builder *builder, const char *path, const char **plain) {
    char real[PATH_MAX];
    *plain = path;
    if (cli_is_plain(path) || !realpath(path, real))
        return GS_OK;
    GS_TRY(plain_substitute(builder, real, "link", plain));
    const char *name = cli_base_name(*plain);
    return cli_link_to(&builder->arena, cli_parent_of(&builder->arena, *plain), name, real);
}

/* Whether the bytes have the shape of UTF-8, in which the leading 1 bits of a character's first
 * byte count its bytes. */
static bool is_utf8(const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < 0x80)
            continue;
        if (gs_is_utf8_continuation(*c))
            return false;
        int length = __builtin_clz(~((unsigned)*c << 24));
        for (int k = 1; k < length; k++) {
            c++;
            if (!gs_is_utf8_continuation(*c))
                return false;
        }
    }
    return true;
}

/* In the Chinese encoding GBK, the second byte of a character can be a backslash. At the end of a
 * // comment, the compiler would then take the next line as part of the comment. This replaces each
 * such byte in a text that is not UTF-8, and returns whether there were any. */
static bool repair_gbk(char *text) {
    enum { LOWEST_LEAD_BYTE = 0x81 };
    bool has_changed = false;
    if (is_utf8(text))
        return false;
    for (char *c = text; *c; c++) {
        if ((unsigned char)*c < LOWEST_LEAD_BYTE || !c[1] || c[1] == '\n')
            continue;
        c++;
        if (*c == '\\' && c[1 + strspn(c + 1, " \t\r")] == '\n') {
            *c = '_';
            has_changed = true;
        }
    }
    return has_changed;
}

/* Makes the compiler cite `path` for the lines that follow. */
static void add_line_directive(gs_text *out, const char *path) {
    gs_text_add(out, "#line 1 \"");
    for (const char *c = path; *c; c++) {
        if (*c == '\n')
            gs_text_add(out, "\\n");
        else if (*c == '"' || *c == '\\')
            gs_text_format(out, "\\%c", *c);
        else
            gs_text_bytes(out, c, 1);
    }
    gs_text_add(out, "\"\n");
}

gs_status cli_plain_source(cli_builder *builder, const char *path, gs_strings *command,
                           const char **plain) {
    char real[PATH_MAX];
    char *text;
    *plain = path;
    GS_TRY(gs_file_read(&builder->arena, path, CLI_MAX_FILE_BYTES, &text, &(size_t){0}));
    if (!realpath(path, real))
        return GS_OK;
    bool was_repaired = repair_gbk(text);
    if (!was_repaired && cli_is_plain(path) && cli_is_plain(real))
        return GS_OK;

    gs_text copy = {.arena = &builder->arena};
    add_line_directive(&copy, real);
    gs_text_add(&copy, gs_skip_bom(text));
    GS_TRY(plain_substitute(builder, real, "copy", plain));
    GS_TRY(gs_file_write(*plain, gs_text_string(&copy), copy.length));
    const char *directory =
        gs_substring(&builder->arena, real, (size_t)(cli_base_name(real) - real));
    GS_TRY(cli_plain_path(builder, directory, &directory));
    cli_add_option(command, "-I", directory);
    return GS_OK;
}

bool cli_is_special(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

/* Creates the target of a dangling symbolic link, so that the link is followed and not replaced. */
static gs_status create_if_absent(const char *path) {
    if (access(path, F_OK) == 0)
        return GS_OK;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return gs_fail(GS_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
    close(file);
    return GS_OK;
}

gs_status cli_move_output(cli_builder *builder, const char *made, const char *path) {
    struct stat info;
    char *data;
    size_t size;
    if (made == path || access(made, F_OK) != 0) /* after --dryrun, there is no file */
        return GS_OK;
    bool exists = lstat(path, &info) == 0;
    if ((!exists || S_ISREG(info.st_mode)) && rename(made, path) == 0)
        return GS_OK;
    GS_TRY(gs_file_read(&builder->arena, made, CLI_MAX_FILE_BYTES, &data, &size));
    if (exists)
        GS_TRY(create_if_absent(path));
    GS_TRY(gs_file_write(path, data, size));
    if (!cli_is_special(path) && stat(made, &info) == 0)
        chmod(path, info.st_mode & ACCESSPERMS);
    return GS_OK;
}
