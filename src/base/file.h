/* Reading files whole, and replacing them all at once. */
#ifndef GS_BASE_FILE_H
#define GS_BASE_FILE_H

#include "base/arena.h"

#include <limits.h>
#include <stdio.h>

/* Reads a regular file of at most `limit` bytes; a NUL follows the data. */
gs_status gs_file_read(gs_arena *arena, const char *path, size_t limit, char **data, size_t *size);

gs_status gs_file_write(const char *path, const void *data, size_t size);
gs_status gs_file_write_in(gs_arena *arena, const char *folder, const char *name, const char *text);

/* Makes a directory and its parents, private to the user. */
gs_status gs_directory_make(const char *path);

/* Makes a new directory under TMPDIR. */
gs_status gs_directory_temporary(char path[PATH_MAX]);

/* Removes a directory and all in it; links are not followed. */
void gs_directory_remove(const char *path);

/* A file that takes the place of `path` only when it is committed. A pipe or a device is written
 * directly, and a symbolic link is followed. Until then it has no name, where the file system
 * allows that, so that nothing is left behind however the process ends. */
typedef struct gs_output {
    FILE *file;
    char path[PATH_MAX];
    bool is_direct;
    char temporary[PATH_MAX + 64]; /* empty while the file has no name */
    struct gs_temporary *watch;    /* over that name */
} gs_output;

gs_status gs_output_open(gs_output *output, const char *path);
gs_status gs_output_write(gs_output *output, const void *data, size_t size);

/* Commits if `status` is GS_OK, and otherwise discards and returns it. `durable` syncs to disk. */
gs_status gs_output_close(gs_output *output, gs_status status, bool durable);

#endif
