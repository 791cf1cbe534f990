/* An observed process's side of the ledger: finding it, and keeping its entries. See ledger.h. */
#include "report/ledger.h"

#include "base/library.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A forked child inherits all of this, so each part says which process it is true of. */
static struct {
    report_ledger *ledger;
    char command[REPORT_LEDGER_COMMAND_BYTES];
    report_entry *entry;
    _Atomic pid_t entry_holder;
    _Atomic pid_t noted_by[REPORT_ENTRY_KINDS];
} own;

/* Maps the ledger in a file, and closes the file. NULL if it holds no ledger of this layout. */
static report_ledger *map_ledger(int file) {
    struct stat info;
    report_ledger *ledger = MAP_FAILED;
    if (file < 0)
        return NULL;
    if (fstat(file, &info) == 0 && info.st_size == sizeof *ledger)
        ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (ledger == MAP_FAILED)
        return NULL;
    if (ledger->layout == REPORT_LEDGER_LAYOUT)
        return ledger;
    munmap(ledger, sizeof *ledger);
    return NULL;
}

static report_ledger *open_in(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" REPORT_LEDGER_FILE, folder);
    return map_ledger(open(path, O_RDWR | O_CLOEXEC));
}

/* Puts the command's variables back in the environment. One that is set keeps its value. */
static void restore_settings(void) {
    const char *end = own.ledger->settings + sizeof own.ledger->settings;
    gs_arena arena = {0};
    for (const char *next = own.ledger->settings; next < end && *next;) {
        const char *setting = gs_substring(&arena, next, strnlen(next, (size_t)(end - next)));
        const char *name = gs_substring(&arena, setting, strcspn(setting, "="));
        if (strchr(setting, '=') && !gs_environment(name))
            setenv(name, strchr(setting, '=') + 1, 1);
        next += strlen(setting) + 1;
    }
    gs_arena_free(&arena);
}

const char *report_ledger_open(void) {
    const char *folder = gs_environment(REPORT_FOLDER_VARIABLE);
    uid_t user = geteuid();
    int error = errno;
    own.ledger = folder ? open_in(folder) : NULL;
    if (!own.ledger)
        own.ledger = map_ledger(report_ledger_ask(&user));
    if (own.ledger)
        gs_process_command(getpid(), own.command, sizeof own.command);

    /* Another user's command must not choose what this process does, or where it writes. */
    bool is_trusted = user == geteuid() && !getauxval(AT_SECURE);
    if (own.ledger && is_trusted && !(folder && gs_environment(REPORT_MODE_VARIABLE)))
        restore_settings();
    errno = error;

    const char *mode = gs_environment(REPORT_MODE_VARIABLE);
    if (mode && gs_environment(REPORT_FOLDER_VARIABLE))
        return mode;
    /* It has no journal. It checks all the same, and its first record will be noted as lost. */
    return own.ledger ? "check" : NULL;
}

static report_entry *take_entry(report_entry_kind kind, int error) {
    for (int k = 0; k < REPORT_LEDGER_ENTRIES; k++) {
        report_entry *entry = &own.ledger->entries[k];
        int expected = REPORT_ENTRY_FREE;
        if (atomic_compare_exchange_strong(&entry->kind, &expected, (int)kind)) {
            entry->process = getpid();
            entry->error = error;
            memcpy(entry->command, own.command, sizeof entry->command);
            return entry;
        }
    }
    own.ledger->has_overflowed = true;
    return NULL;
}

bool report_ledger_join(void) {
    pid_t self = getpid();
    if (!own.ledger || atomic_exchange(&own.entry_holder, self) == self)
        return false;
    own.entry = take_entry(REPORT_ENTRY_RUNNING, 0);
    return true;
}

bool report_ledger_leave(report_entry_kind kind) {
    report_entry *entry = own.entry;
    pid_t self = getpid();
    /* The child of a vfork shares this memory, and must leave it as it is. */
    if (!entry || entry->process != self ||
        !atomic_compare_exchange_strong(&own.entry_holder, &self, 0))
        return false;
    if (kind == REPORT_ENTRY_FREE)
        entry->process = 0;
    entry->kind = (int)kind;
    return true;
}

void report_ledger_dismiss(pid_t process) {
    for (int k = 0; own.ledger && k < REPORT_LEDGER_ENTRIES; k++) {
        report_entry *entry = &own.ledger->entries[k];
        if (entry->kind == REPORT_ENTRY_RUNNING && entry->process == process) {
            entry->process = 0;
            entry->kind = REPORT_ENTRY_FREE;
        }
    }
}

void report_ledger_note(report_entry_kind kind, int error) {
    pid_t self = getpid();
    if (own.ledger && atomic_exchange(&own.noted_by[kind], self) != self)
        take_entry(kind, error);
}

void report_ledger_count_bytes(size_t bytes) {
    if (own.ledger)
        own.ledger->journal_bytes += bytes;
}
