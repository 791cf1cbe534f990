/* How the processes under `gridstride check`, `profile` or `view` hand their results over.
 *
 * Each process appends records to a file of its own, its journal, in a folder that the command has
 * made. It writes each record at once, so that a crash loses none. The command reads the journals
 * when the processes have ended, and then deletes them. */
#ifndef GS_REPORT_JOURNAL_H
#define GS_REPORT_JOURNAL_H

#include "report/record.h"

/* The environment variable that names the folder. */
#define REPORT_FOLDER_VARIABLE "GRIDSTRIDE_JOURNAL"

/* The one that says what to do: "profile", or "check" with any of "strict", "optimize", "profile"
 * and "trace". */
#define REPORT_MODE_VARIABLE "GRIDSTRIDE_JOURNAL_MODE"

/* ---- In a process that is observed ---- */

/* Until this is called, records are dropped. After it, a record that cannot be written is noted in
 * the ledger. */
void report_journal_open(void);

/* The sink that writes to this process's journal, and saves files beside it. */
report_sink report_journal_sink(void);

/* ---- In the command ---- */

/* The size of all the journals in the folder. */
uint64_t report_journal_bytes(const char *folder);

/* Calls `read` for every record, process by process in the order that they began. The fields stay
 * in the arena. If a journal cannot be read, it reads the others and then fails. */
gs_status report_journal_read(gs_arena *arena, const char *folder,
                              void (*read)(void *data, report_record *record), void *data);

#endif
