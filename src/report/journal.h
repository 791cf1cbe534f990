/* How the processes under `gridstride check` or `profile` hand over what they see.
 *
 * Each appends records to a file of its own in one folder, as soon as it has them, so that a crash
 * loses none. A record is a list of strings. The files live only as long as the command. */
#ifndef GS_REPORT_JOURNAL_H
#define GS_REPORT_JOURNAL_H

#include "base/arena.h"

/* The folder, and what to do: "profile", or "check" with any of "strict", "optimize", "profile" and
 * "trace". */
#define REPORT_FOLDER_VARIABLE "GRIDSTRIDE_JOURNAL"
#define REPORT_MODE_VARIABLE "GRIDSTRIDE_JOURNAL_MODE"

/* Until this is called, records are dropped. After it, one that cannot be written is noted in the
 * ledger. */
void report_journal_open(void);

/* The path of a file beside the journals. */
const char *report_journal_path(gs_arena *arena, const char *name);

/* Each letter of `kinds` is a field: 's' for a string and 'n' for a uint64_t. */
void report_journal_add(const char *kinds, ...);

typedef struct report_record {
    uint64_t process; /* the same for the records of one file */
    const char *next;
    const char *end;
} report_record;

/* These give "" and 0 after the last field. */
const char *report_take(report_record *record);
uint64_t report_take_number(report_record *record);

/* The size of all the journals in the folder. */
uint64_t report_journal_bytes(const char *folder);

/* Calls `read` for every record, process by process in the order that they began. The fields stay
 * in the arena. If a journal cannot be read, it reads the others and then fails. */
gs_status report_journal_read(gs_arena *arena, const char *folder,
                              void (*read)(void *data, report_record *record), void *data);

#endif
