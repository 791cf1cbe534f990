#include "report/journal.h"

#include "base/file.h"
#include "base/library.h"
#include "base/now.h"
#include "report/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A field ends with a NUL, and a record with this field, which no other can be. */
static const char record_end[] = "\n", suffix[] = ".journal";

static char folder_path[PATH_MAX], own_name[64];
static bool is_open, is_broken;
static pid_t owner;

void report_journal_open(void) {
    const char *folder = gs_environment(REPORT_FOLDER_VARIABLE);
    snprintf(folder_path, sizeof folder_path, "%s", folder ? folder : "");
    is_open = true;
}

const char *report_journal_path(gs_arena *arena, const char *name) {
    return gs_format(arena, "%s/%s", folder_path, name);
}

/* Returns 0 or an errno. A write past the limit on a file's size would end the program with
 * SIGXFSZ, so it is not tried. */
static int write_whole(int file, const char *data, size_t length) {
    struct rlimit limit;
    struct stat info;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        fstat(file, &info) == 0 && (rlim_t)info.st_size + length > limit.rlim_cur)
        return EFBIG;
    while (length) {
        ssize_t written = TEMP_FAILURE_RETRY(write(file, data, length));
        if (written <= 0)
            return written ? errno : ENOSPC;
        report_ledger_count_bytes((size_t)written);
        data += written;
        length -= (size_t)written;
    }
    return 0;
}

/* Returns 0 or an errno. The file is opened each time, since a program may close what it did not
 * open. */
static int write_record(gs_arena *arena, const gs_text *record) {
    const char *path = report_journal_path(arena, own_name);
    if (arena->failed)
        return ENOMEM;
    if (!*folder_path)
        return EACCES;
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    int error = write_whole(file, record->data, record->length);
    if (close(file) != 0 && !error)
        error = errno;
    return error;
}

/* After a failure the file may end with part of a record, so nothing more is added to it. */
static void append(gs_arena *arena, const gs_text *record) {
    if (owner != getpid()) {
        owner = getpid();
        is_broken = false;
        snprintf(own_name, sizeof own_name, "%020.6f-%d%s", gs_now(), (int)owner, suffix);
    }
    int error = is_broken ? 0 : write_record(arena, record);
    if (error) {
        is_broken = true;
        report_ledger_note(REPORT_ENTRY_LOST, error);
    }
}

void report_journal_add(const char *kinds, ...) {
    gs_arena arena = {0};
    gs_text record = {&arena};
    int error = errno;
    va_list list;
    if (!is_open)
        return;
    va_start(list, kinds);
    for (; *kinds; kinds++) {
        const char *field = *kinds == 's' ? va_arg(list, const char *)
                                          : gs_format(&arena, "%" PRIu64, va_arg(list, uint64_t));
        field = field && strcmp(field, record_end) != 0 ? field : "";
        gs_text_bytes(&record, field, strlen(field) + 1);
    }
    va_end(list);
    gs_text_bytes(&record, record_end, sizeof record_end);
    append(&arena, &record);
    gs_arena_free(&arena);
    errno = error;
}

const char *report_take(report_record *record) {
    const char *field = record->next;
    if (field == record->end)
        return "";
    record->next += strlen(field) + 1;
    return field;
}

uint64_t report_take_number(report_record *record) {
    return strtoull(report_take(record), NULL, 10);
}

static int is_journal(const struct dirent *entry) {
    return strstr(entry->d_name, suffix) != NULL;
}

uint64_t report_journal_bytes(const char *folder) {
    DIR *listing = opendir(folder);
    uint64_t bytes = 0;
    if (!listing)
        return 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat info;
        if (is_journal(entry) && fstatat(dirfd(listing), entry->d_name, &info, 0) == 0)
            bytes += (uint64_t)info.st_size;
    }
    closedir(listing);
    return bytes;
}

gs_status report_journal_read(gs_arena *arena, const char *folder,
                              void (*read)(void *data, report_record *record), void *data) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_journal, alphasort);
    bool is_whole = count >= 0;
    for (int k = 0; k < count; k++) {
        char *text = NULL;
        size_t size = 0;
        const char *path = gs_format(arena, "%s/%s", folder, entries[k]->d_name);
        bool is_read = gs_file_read(arena, path, SIZE_MAX / 2, &text, &size) == GS_OK;
        is_whole &= is_read;
        for (const char *first = text, *c = text; is_read && c < text + size; c += strlen(c) + 1) {
            if (strcmp(c, record_end) == 0) {
                read(data, &(report_record){(uint64_t)k, first, c});
                first = c + sizeof record_end;
            }
        }
        free(entries[k]);
    }
    free(entries);
    return is_whole ? gs_arena_status(arena)
                    : gs_fail(GS_ERROR_IO, "a process could not leave its results in %s", folder);
}
