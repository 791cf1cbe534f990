/* Writing and reading journals. See journal.h.
 *
 * A journal is a run of fields, each of which ends with a NUL. The field REPORT_RECORD_END closes
 * each record, so a record that a crash has cut short is ignored. */
#include "report/journal.h"

#include "base/file.h"
#include "base/library.h"
#include "base/now.h"
#include "report/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".journal"

/* This process's journal. */
static struct {
    char folder[PATH_MAX];
    char name[64];
    pid_t owner; /* the process that `name` is for; the child of a fork needs another */
    bool is_open;
    bool is_broken; /* it may end with part of a record, so nothing more is added */
} journal;

void report_journal_open(void) {
    const char *folder = gs_environment(REPORT_FOLDER_VARIABLE);
    snprintf(journal.folder, sizeof journal.folder, "%s", folder ? folder : "");
    journal.is_open = true;
}

/* The path of a file beside the journals. */
static const char *path_of(gs_arena *arena, const char *name) {
    return gs_format(arena, "%s/%s", journal.folder, name);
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
        const ssize_t written = TEMP_FAILURE_RETRY(write(file, data, length));
        if (written <= 0)
            return written ? errno : ENOSPC;
        report_ledger_count_bytes((size_t)written);
        data += written;
        length -= (size_t)written;
    }
    return 0;
}

/* Returns 0 or an errno. The file is opened each time, since a program may close descriptors that
 * it did not open. */
static int append(gs_arena *arena, const report_record *record) {
    gs_text bytes = {.arena = arena};
    gs_text_bytes(&bytes, record->next, (size_t)(record->end - record->next));
    gs_text_bytes(&bytes, REPORT_RECORD_END, sizeof REPORT_RECORD_END);
    const char *path = path_of(arena, journal.name);
    if (arena->failed)
        return ENOMEM;
    if (!*journal.folder)
        return EACCES;
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    int error = write_whole(file, bytes.data, bytes.length);
    if (close(file) != 0 && !error)
        error = errno;
    return error;
}

static void add_record(void *self, report_record *record) {
    (void)self;
    if (!journal.is_open)
        return;
    if (journal.owner != getpid()) {
        /* The name starts with the time, so that the journals sort in the order that they began. */
        journal.owner = getpid();
        journal.is_broken = false;
        snprintf(journal.name, sizeof journal.name, "%020.6f-%d" SUFFIX, gs_now(),
                 (int)journal.owner);
    }
    if (journal.is_broken)
        return;
    gs_arena arena = {0};
    const int error = record ? append(&arena, record) : ENOMEM;
    gs_arena_free(&arena);
    if (error) {
        journal.is_broken = true;
        report_ledger_note(REPORT_ENTRY_LOST, error);
    }
}

/* If this fails, the command finds that the file is missing, and says so. */
static void add_file(void *self, const char *name, const char *text) {
    (void)self;
    gs_arena arena = {0};
    const char *path = path_of(&arena, name);
    if (journal.is_open && access(path, F_OK) != 0)
        (void)gs_file_write(path, text, strlen(text));
    gs_arena_free(&arena);
}

report_sink report_journal_sink(void) {
    return (report_sink){.add_record = add_record, .add_file = add_file};
}

static int is_journal(const struct dirent *entry) {
    return strstr(entry->d_name, SUFFIX) != NULL;
}

uint64_t report_journal_bytes(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    uint64_t bytes = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat info;
        if (is_journal(entry) && fstatat(dirfd(listing), entry->d_name, &info, 0) == 0)
            bytes += (uint64_t)info.st_size;
    }
    closedir(listing);
    return bytes;
}

/* False if the file cannot be read. */
static bool read_journal(gs_arena *arena, const char *path, uint64_t process,
                         void (*read)(void *data, report_record *record), void *data) {
    char *text = NULL;
    size_t size = 0;
    if (gs_file_read(arena, path, SIZE_MAX / 2, &text, &size) != GS_OK)
        return false;
    const char *first_field = text;
    for (const char *field = text; field < text + size; field += strlen(field) + 1) {
        if (strcmp(field, REPORT_RECORD_END) == 0) {
            report_record record = {.process = process, .next = first_field, .end = field};
            read(data, &record);
            first_field = field + sizeof REPORT_RECORD_END;
        }
    }
    return true;
}

gs_status report_journal_read(gs_arena *arena, const char *folder,
                              void (*read)(void *data, report_record *record), void *data) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_journal, alphasort);
    bool has_read_all = count >= 0;
    for (int k = 0; k < count; k++) {
        const char *path = gs_format(arena, "%s/%s", folder, entries[k]->d_name);
        if (!read_journal(arena, path, (uint64_t)k, read, data))
            has_read_all = false;
        free(entries[k]);
    }
    free(entries);
    if (!has_read_all)
        return gs_fail(GS_ERROR_IO, "a process could not leave its results in %s", folder);
    return gs_arena_status(arena);
}
