/* An output is written to an unnamed file (O_TMPFILE) in its destination's directory. Committing
 * it links that file under a hidden name, and renames it over the destination. On a file system
 * without unnamed files, it has the hidden name from the start. */
#include "base/file.h"

#include "base/library.h"
#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPEN_DIRECTORIES = 8 };

static gs_status fail_io(const char *action, const char *path) {
    return gs_fail(GS_ERROR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static gs_status read_whole(gs_arena *arena, FILE *file, const char *path, size_t limit,
                            char **data, size_t *size) {
    struct stat info;
    if (fstat(fileno(file), &info) != 0 || !S_ISREG(info.st_mode))
        return gs_fail(GS_ERROR_IO, "%s is not a regular file", path);
    *size = (size_t)info.st_size;
    if (*size > limit)
        return gs_fail(GS_ERROR_INVALID, "%s is larger than the limit of %zu bytes", path, limit);
    *data = gs_arena_alloc(arena, *size + 1);
    if (!*data)
        return gs_fail_memory();
    return fread(*data, 1, *size, file) == *size ? GS_OK : fail_io("read", path);
}

gs_status gs_file_read(gs_arena *arena, const char *path, size_t limit, char **data, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_io("open", path);
    gs_status status = read_whole(arena, file, path, limit, data, size);
    fclose(file);
    return status;
}

gs_status gs_file_append(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "abe");
    if (!file)
        return fail_io("write", path);
    bool is_written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && is_written ? GS_OK : fail_io("write", path);
}

gs_status gs_directory_make(const char *path) {
    char prefix[PATH_MAX];
    size_t length = strnlen(path, sizeof prefix - 1);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(prefix, end + 1, "%s", path);
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST)
            return fail_io("create", prefix);
    }
    return GS_OK;
}

gs_status gs_directory_temporary(char path[PATH_MAX]) {
    const char *base = gs_environment("TMPDIR") ? gs_environment("TMPDIR") : "/tmp";
    snprintf(path, PATH_MAX, "%s/gridstride-XXXXXX", base);
    if (mkdtemp(path))
        return GS_OK;
    return gs_fail(
        GS_ERROR_IO,
        "cannot make a temporary directory in %s: %s; set TMPDIR to a writable directory", base,
        strerror(errno));
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *position) {
    (void)info;
    (void)kind;
    (void)position;
    remove(path);
    return 0;
}

void gs_directory_remove(const char *path) {
    nftw(path, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

/* The length of the directory part of the output's path, including the last slash. */
static int directory_length(const gs_output *output) {
    const char *slash = strrchr(output->path, '/');
    return slash ? (int)(slash - output->path) + 1 : 0;
}

/* Picks another hidden name beside the output. */
static const char *next_temporary(gs_output *output) {
    static atomic_uint serial;
    snprintf(output->temporary, sizeof output->temporary, "%.*s.gridstride-%d-%u.tmp",
             directory_length(output), output->path, (int)getpid(), serial++);
    gs_temporary_forget(output->watch);
    output->watch = gs_temporary_watch(output->temporary);
    return output->temporary;
}

/* A file with no name can be reached only by way of its descriptor, under /proc. */
typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Returns a descriptor, or -1 with errno set. An unnamed file is of no use without /proc. */
static int open_temporary(gs_output *output) {
    char directory[PATH_MAX + 1];
    snprintf(directory, sizeof directory, "%.*s.", directory_length(output), output->path);
    int descriptor = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor >= 0 && access(path_of(descriptor).text, F_OK) == 0)
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    do
        descriptor = open(next_temporary(output), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

/* linkat cannot replace a file, so the output gets a hidden name first, and is renamed later. */
static gs_status give_name(gs_output *output) {
    descriptor_path from = path_of(fileno(output->file));
    while (linkat(AT_FDCWD, from.text, AT_FDCWD, next_temporary(output), AT_SYMLINK_FOLLOW) != 0)
        if (errno != EEXIST)
            return fail_io("write", output->path);
    return GS_OK;
}

/* Removes the hidden name after a failure, and in any case stops watching it. */
static gs_status end_temporary(gs_output *output, gs_status status) {
    if (status != GS_OK && output->temporary[0])
        unlink(output->temporary);
    gs_temporary_forget(output->watch);
    output->watch = NULL;
    return status;
}

gs_status gs_output_open(gs_output *output, const char *path) {
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (!exists && errno != ENOENT)
        return fail_io("write", path);
    bool direct = exists && !S_ISREG(info.st_mode);
    if (direct || !realpath(path, output->path))
        snprintf(output->path, sizeof output->path, "%s", path);
    output->is_direct = direct;
    output->temporary[0] = '\0';
    output->watch = NULL;
    if (exists && access(path, W_OK) != 0)
        return fail_io("write", path);
    int descriptor = direct ? open(path, O_WRONLY | O_CLOEXEC) : open_temporary(output);
    if (descriptor < 0)
        return end_temporary(output, fail_io("write", path));
    if (exists && !direct)
        fchmod(descriptor, info.st_mode & 0777);
    output->file = fdopen(descriptor, "wb");
    if (output->file)
        return GS_OK;
    close(descriptor);
    return end_temporary(output, gs_fail_memory());
}

gs_status gs_output_write(gs_output *output, const void *data, size_t size) {
    if (size && fwrite(data, 1, size, output->file) != size)
        return fail_io("write", output->path);
    return GS_OK;
}

gs_status gs_output_close(gs_output *output, gs_status status, bool durable) {
    bool replacing = !output->is_direct;
    if (status == GS_OK &&
        (fflush(output->file) != 0 || (durable && replacing && fsync(fileno(output->file)) != 0)))
        status = fail_io("write", output->path);
    if (replacing && status == GS_OK && !output->temporary[0])
        status = give_name(output);
    if (fclose(output->file) != 0 && status == GS_OK)
        status = fail_io("write", output->path);
    if (replacing && status == GS_OK && rename(output->temporary, output->path) != 0)
        status = fail_io("write", output->path);
    return end_temporary(output, status);
}

gs_status gs_file_write(const char *path, const void *data, size_t size) {
    gs_output output;
    GS_TRY(gs_output_open(&output, path));
    return gs_output_close(&output, gs_output_write(&output, data, size), false);
}

gs_status gs_file_write_in(gs_arena *arena, const char *folder, const char *name,
                           const char *text) {
    return gs_file_write(gs_format(arena, "%s/%s", folder, name), text, strlen(text));
}
