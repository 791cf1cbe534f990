#include "report/journal.h"

#include "base/file.h"
#include "base/library.h"
#include "base/now.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A field ends with a NUL, and a record with this field, which no other can be. */
static const char record_end[] = "\n", suffix[] = ".journal";

static char folder_path[PATH_MAX], own_name[64];
static pid_t owner;

bool report_journal_open(void) {
    const char *folder = gs_environment(REPORT_FOLDER_VARIABLE);
    snprintf(folder_path, sizeof folder_path, "%s", folder ? folder : "");
    return folder != NULL;
}

const char *report_journal_path(gs_arena *arena, const char *name) {
    return gs_format(arena, "%s/%s", folder_path, name);
}

/* The file is opened each time, since a program may close what it did not open. If it cannot be
 * written, it is replaced by a folder, which no reader takes for a clean run. */
static void append(gs_arena *arena, const gs_text *record) {
    if (owner != getpid())
        snprintf(own_name, sizeof own_name, "%020.6f-%d%s", gs_now(), (int)(owner = getpid()),
                 suffix);
    const char *path = report_journal_path(arena, own_name);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && !arena->failed &&
                      write(file, record->data, record->length) == (ssize_t)record->length;
    if (file >= 0)
        close(file);
    if (!is_written && access(folder_path, F_OK) == 0) {
        unlink(path);
        (void)gs_directory_make(path);
    }
}

void report_journal_add(const char *kinds, ...) {
    gs_arena arena = {0};
    gs_text record = {&arena};
    int error = errno;
    va_list list;
    if (!*folder_path)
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

gs_status report_journal_read(gs_arena *arena, const char *folder,
                              void (*read)(void *data, report_record *record), void *data) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_journal, alphasort);
    bool is_whole = count >= 0;
    for (int k = 0; k < count; k++) {
        char *text = NULL;
        size_t size = 0;
        is_whole =
            is_whole && gs_file_read(arena, gs_format(arena, "%s/%s", folder, entries[k]->d_name),
                                     SIZE_MAX / 2, &text, &size) == GS_OK;
        for (const char *first = text, *c = text; is_whole && c < text + size; c += strlen(c) + 1) {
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
