/* Giving nvcc names that it can take. */
#include "base/library.h"
#include "base/token.h"
#include "cli/build/build.h"
#include "jit/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 30 };

static const char awkward[] = "\"$`\\,\n";

bool cli_is_plain(const char *path) {
    return !strpbrk(path, awkward);
}

const char *cli_base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

const char *cli_suffix(const char *path) {
    const char *dot = strrchr(cli_base_name(path), '.');
    return dot ? dot : path + strlen(path);
}

/* Build systems remember these paths, so they cannot be temporary even if the cache is off. */
gs_status cli_lasting_directory(gs_arena *arena, gs_digest key, const char **path) {
    char real[PATH_MAX];
    struct stat info;
    const char *entry = gs_cache_path(arena, key);
    *path = entry ? gs_format(arena, "%s.d", entry) : NULL;
    if (*path && gs_directory_make(*path) == GS_OK && realpath(*path, real) &&
        !strpbrk(real, " ':;") && cli_is_plain(real)) {
        *path = gs_format(arena, "%s", real);
        return GS_OK;
    }
    const char *own = gs_format(arena, "/tmp/gridstride-%d", (int)geteuid());
    GS_TRY(gs_directory_make(own));
    if (lstat(own, &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
        info.st_mode & 077)
        return gs_fail(GS_ERROR_IO,
                       "%s is not yours alone; set GRIDSTRIDE_CACHE to a folder with a plain name",
                       own);
    *path = gs_format(arena, "%s/%016zx%016zx.d", own, (size_t)key.high, (size_t)key.low);
    return gs_directory_make(*path);
}

static const char *plain_name(gs_arena *arena, const char *path) {
    char *name = (char *)gs_format(arena, "%s", cli_base_name(path));
    for (char *c = name; (c = strpbrk(c, awkward));)
        *c = '_';
    return name;
}

static gs_status make_place(cli_builder *b, const char *real, const char *use, const char **place) {
    gs_digest key = {0};
    gs_digest_string(&key, use);
    gs_digest_string(&key, real);
    GS_TRY(cli_lasting_directory(&b->arena, key, place));
    *place = gs_format(&b->arena, "%s/%s", *place, plain_name(&b->arena, real));
    return GS_OK;
}

gs_status cli_plain_path(cli_builder *b, const char *path, const char **plain) {
    char real[PATH_MAX];
    *plain = path;
    if (cli_is_plain(path) || !realpath(path, real))
        return GS_OK;
    GS_TRY(make_place(b, real, "link", plain));
    return symlink(real, *plain) == 0 || errno == EEXIST
               ? GS_OK
               : gs_fail(GS_ERROR_IO, "cannot create %s: %s", *plain, strerror(errno));
}

/* The second byte of a GBK character can be a backslash. At the end of a comment's line, that would
 * make the next line part of the comment. Such a character follows no whole character of UTF-8. */
static bool mend_gbk(char *text) {
    bool has_changed = false;
    bool is_utf8 = true;
    for (const unsigned char *c = (unsigned char *)text; *c && is_utf8; c++)
        for (int more = *c < 0x80 ? 0 : __builtin_clz(~((unsigned)*c << 24)) - 1, k = 0;
             is_utf8 && *c >= 0x80 && k < more + !more; k++)
            is_utf8 = more && (*++c & 0xC0) == 0x80;
    for (char *c = text; *c && !is_utf8; c++) {
        if ((unsigned char)*c < 0x81 || !c[1] || c[1] == '\n')
            continue;
        if (*++c == '\\' && c[1 + strspn(c + 1, " \t\r")] == '\n') {
            *c = '_';
            has_changed = true;
        }
    }
    return has_changed;
}

/* A copy, whose first line tells the compiler the real name. */
gs_status cli_plain_source(cli_builder *b, const char *path, gs_strings *command,
                           const char **plain) {
    char real[PATH_MAX], *text;
    const char *directory;
    *plain = path;
    GS_TRY(gs_file_read(&b->arena, path, MAX_FILE_BYTES, &text, &(size_t){0}));
    if (!realpath(path, real) || (!mend_gbk(text) && cli_is_plain(path) && cli_is_plain(real)))
        return GS_OK;
    gs_text copy = {&b->arena};
    gs_text_add(&copy, "#line 1 \"");
    for (const char *c = real; *c; c++)
        gs_text_format(&copy, *c == '\n' ? "\\n" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    gs_text_format(&copy, "\"\n%s", gs_skip_bom(text));
    GS_TRY(make_place(b, real, "copy", plain));
    GS_TRY(gs_file_write(*plain, gs_text_string(&copy), copy.length));
    GS_TRY(cli_plain_path(b, gs_substring(&b->arena, real, (size_t)(cli_base_name(real) - real)),
                          &directory));
    gs_strings_extend(command, (const char *[]){"-I", directory, NULL});
    return GS_OK;
}

bool cli_is_special(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

/* Gives a link that leads nowhere its file, so that the link is followed and not replaced. */
static gs_status create_if_absent(const char *path) {
    if (access(path, F_OK) == 0)
        return GS_OK;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return gs_fail(GS_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
    close(file);
    return GS_OK;
}

gs_status cli_deliver(cli_builder *b, const char *made, const char *path) {
    struct stat info;
    char *data;
    size_t size;
    if (made == path || access(made, F_OK) != 0) /* as after --dryrun */
        return GS_OK;
    bool exists = lstat(path, &info) == 0;
    if ((!exists || S_ISREG(info.st_mode)) && rename(made, path) == 0)
        return GS_OK;
    GS_TRY(gs_file_read(&b->arena, made, MAX_FILE_BYTES, &data, &size));
    if (exists)
        GS_TRY(create_if_absent(path));
    GS_TRY(gs_file_write(path, data, size));
    if (!cli_is_special(path) && stat(made, &info) == 0)
        chmod(path, info.st_mode & 0777);
    return GS_OK;
}
