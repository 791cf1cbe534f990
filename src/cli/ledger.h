/* The command's side of the ledger, which report/ledger.h describes. */
#ifndef GS_CLI_LEDGER_H
#define GS_CLI_LEDGER_H

#include "base/error.h"
#include "report/ledger.h"

/* It starts zeroed, and may be closed without having been opened. */
typedef struct cli_ledger {
    report_ledger *table;
    int file;
    int listener; /* a socket, or -1 */
} cli_ledger;

/* Makes an empty ledger in the folder. */
gs_status cli_ledger_open(cli_ledger *ledger, const char *folder);

/* Copies this process's settings for the simulator into the ledger, and starts listening on a
 * socket. A descendant that has lost its environment asks for the ledger there. Returns false, with
 * errno set, if the system allows no socket. */
bool cli_ledger_listen(cli_ledger *ledger);

/* Sends the ledger to the processes that are asking for it. It does not wait for any. */
void cli_ledger_answer(const cli_ledger *ledger);

/* Closes the socket and the file, but does not remove the file. */
void cli_ledger_close(cli_ledger *ledger);

#endif
