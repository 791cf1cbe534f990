/* How the command learns what became of each process under `gridstride check`.
 *
 * A journal tells what a process found. It cannot tell that the process was killed half way, or
 * that the journal could not be written. The ledger does: it is a table in memory that the command
 * shares with all its processes. A process takes an entry when it starts to use CUDA, and gives it
 * back when it ends in good order, so an entry that is left over marks a run that was cut short.
 *
 * The table is mapped when the library is loaded. After that, writing to it needs no descriptor,
 * permission or disk space, and is safe in a signal handler. */
#ifndef GS_REPORT_LEDGER_H
#define GS_REPORT_LEDGER_H

#include "base/process.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The table is this file, among the journals. A process that cannot open it asks for it at a
 * socket, which belongs to the nearest of its ancestors that has the command's name. */
#define REPORT_LEDGER_FILE "ledger"
#define REPORT_COMMAND_NAME "gridstride"

enum {
    REPORT_LEDGER_LAYOUT = 1, /* a program may be linked with another release of the library */
    REPORT_LEDGER_ENTRIES = 1024,
    REPORT_LEDGER_COMMAND_BYTES = 116,
    REPORT_LEDGER_SETTINGS_BYTES = 16384
};

typedef enum report_entry_kind {
    REPORT_ENTRY_FREE,
    REPORT_ENTRY_RUNNING,        /* it has used CUDA, and has not ended in good order */
    REPORT_ENTRY_UNFINISHED,     /* it left while the device was still at work */
    REPORT_ENTRY_BROKEN_PIPE,    /* it was stopped because nothing read its output any more */
    REPORT_ENTRY_LOST,           /* it could not write its journal */
    REPORT_ENTRY_NVIDIA_RUNTIME, /* it tried to use CUDA through NVIDIA's own runtime */
    REPORT_ENTRY_KINDS
} report_entry_kind;

typedef struct report_entry {
    atomic_int kind;
    int32_t process;
    int32_t error; /* the errno that lost the journal */
    char command[REPORT_LEDGER_COMMAND_BYTES];
} report_entry;

typedef struct report_ledger {
    uint32_t layout;
    atomic_bool has_overflowed;     /* a process found no free entry */
    _Atomic uint64_t journal_bytes; /* written by all processes, to show if a journal is deleted */

    /* The command's variables, for a process whose environment was cleared. Each is NAME=VALUE and
     * a NUL, and an empty one ends them. */
    char settings[REPORT_LEDGER_SETTINGS_BYTES];
    report_entry entries[REPORT_LEDGER_ENTRIES];
} report_ledger;

/* ---- ledger_socket.c ---- */

/* Fills in the address of that command's socket, and returns its length. */
socklen_t report_ledger_address(const gs_process *command, struct sockaddr_un *address);

/* The process and the user at the other end of a connection; false if they are not known. */
bool report_ledger_peer(int connection, struct ucred *peer);

/* Passes an open file over a connection. */
void report_ledger_send(int connection, int file);

/* Opens the ledger of the command that this process descends from, and says which user runs that.
 * Returns -1 if there is none. */
int report_ledger_ask(uid_t *user);

/* ---- ledger.c, for a process under the command. With no ledger, these do nothing. ---- */

/* Finds the ledger. If the command's variables were taken out of the environment, it puts them
 * back. Returns what REPORT_MODE_VARIABLE says, or NULL if this process is under no command. */
const char *report_ledger_open(void);

/* Says that this process is using CUDA. False if it has said so already, and has not left since. */
bool report_ledger_join(void);

/* Turns this process's entry into one of that kind. False if it has none. */
bool report_ledger_leave(report_entry_kind kind);

/* Frees the entry of another process, which was ended on purpose after its work was done. */
void report_ledger_dismiss(pid_t process);

/* Adds an entry that stays, unless this process has added one of that kind already. */
void report_ledger_note(report_entry_kind kind, int error);

/* Adds to the count of the bytes that have been written to journals. */
void report_ledger_count_bytes(size_t bytes);

#endif
