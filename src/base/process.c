/* Reading /proc/ID/stat and /proc/ID/cmdline, which the manual page proc(5) describes. */
#include "base/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fields of /proc/ID/stat, numbered as in proc(5). */
enum { FIELD_STATE = 3, FIELD_PARENT = 4, FIELD_THREADS = 20, FIELD_START_TIME = 22 };
enum { PATH_BYTES = 64, STAT_BYTES = 1024 };

/* Reads the start of one of the process's files, puts a NUL after it, and returns its length. */
static size_t read_start(pid_t id, const char *name, char *text, size_t size) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = 0;
    if (file >= 0) {
        got = read(file, text, size - 1);
        close(file);
    }
    size_t length = got > 0 ? (size_t)got : 0;
    text[length] = '\0';
    return length;
}

bool gs_process_read(pid_t id, gs_process *process) {
    char text[STAT_BYTES];
    const char *fields[FIELD_START_TIME + 1];
    read_start(id, "stat", text, sizeof text);

    /* The name is in brackets, and may itself hold brackets and spaces. */
    const char *name_start = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name_start || !name_end)
        return false;
    const char *next = name_end;
    for (int k = FIELD_STATE; k <= FIELD_START_TIME; k++) {
        next = strchr(next, ' ');
        if (!next)
            return false;
        next++;
        fields[k] = next;
    }

    /* A process whose first thread has ended looks like a zombie while its others go on. */
    bool is_zombie = *fields[FIELD_STATE] == 'Z' || *fields[FIELD_STATE] == 'X';
    *process = (gs_process){.id = id,
                            .parent = (pid_t)strtol(fields[FIELD_PARENT], NULL, 10),
                            .start_time = strtoull(fields[FIELD_START_TIME], NULL, 10),
                            .has_ended = is_zombie && strtol(fields[FIELD_THREADS], NULL, 10) <= 1};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(name_end - name_start - 1),
             name_start + 1);
    return true;
}

void gs_process_command(pid_t id, char *command, size_t size) {
    size_t length = read_start(id, "cmdline", command, size);
    while (length && !command[length - 1])
        length--;
    for (size_t k = 0; k < length; k++)
        if (!command[k] || command[k] == '\n')
            command[k] = ' ';
}
