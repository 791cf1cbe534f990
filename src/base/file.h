/* Reading files whole, replacing them atomically, and making and removing directories. */
#ifndef GS_BASE_FILE_H
#define GS_BASE_FILE_H

#include "base/arena.h"

#include <limits.h>
#include <stdio.h>

/* Reads a regular file of at most `limit` bytes into the arena, and puts a NUL after the data. */
gs_status gs_file_read(gs_arena *arena, const char *path, size_t limit, char **data, size_t *size);

/* Creates or replaces a file through a gs_output, so that no reader ever sees part of it. */
gs_status gs_file_write(const char *path, const void *data, size_t size);

/* Like gs_file_write, for a string and the file `folder`/`name`. */
gs_status gs_file_write_in(gs_arena *arena, const char *folder, const char *name, const char *text);

/* Adds bytes to the end of a file, which is created if it does not exist. This is not atomic. */
gs_status gs_file_append(const char *path, const void *data, size_t size);

/* Makes a directory and any missing parents, all private to the user. It may exist already. */
gs_status gs_directory_make(const char *path);

/* Makes a new directory under TMPDIR, or under /tmp, and gives its path. */
gs_status gs_directory_temporary(char path[PATH_MAX]);

/* Removes a directory and all that is in it. Symbolic links are not followed. */
void gs_directory_remove(const char *path);

/* A file that is being written, and that replaces `path` only when it is committed. Until then it
 * has no name, where the file system allows that, so nothing is left behind however the process
 * ends. A pipe or a device is written directly, and a symbolic link is followed. */
typedef struct gs_output {
    FILE *file;
    char path[PATH_MAX];
    bool is_direct;                /* `path` is a pipe or a device */
    char temporary[PATH_MAX + 64]; /* the file's hidden name, or "" while it has none */
    struct gs_temporary *watch;    /* removes that name if a signal ends the process */
} gs_output;

/* Starts writing. If this succeeds, gs_output_close must follow. */
gs_status gs_output_open(gs_output *output, const char *path);

/* Appends bytes. The caller may also write to `output->file` itself. */
gs_status gs_output_write(gs_output *output, const void *data, size_t size);

/* Commits the file if `status` is GS_OK. Otherwise it discards the file, and returns `status`. If
 * `durable` is set, the data reaches the disk before it replaces the old file. */
gs_status gs_output_close(gs_output *output, gs_status status, bool durable);

#endif
