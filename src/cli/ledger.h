/* The command's side of the ledger, which report/ledger.h describes. */
#ifndef GS_CLI_LEDGER_H
#define GS_CLI_LEDGER_H

#include "base/error.h"
#include "report/ledger.h"

/* Starts zeroed, and may be closed as it is. */
typedef struct cli_ledger {
    report_ledger *table;
    int file;
    int listener; /* a socket, or -1 */
} cli_ledger;

/* Makes an empty ledger in the folder. */
gs_status cli_ledger_open(cli_ledger *ledger, const char *folder);

/* Records this process's variables for the simulator, and starts to listen for descendants that ask
 * for the ledger. False, with errno set, if the system allows no socket. */
bool cli_ledger_listen(cli_ledger *ledger);

/* Answers those that are asking. It does not wait. */
void cli_ledger_answer(const cli_ledger *ledger);

void cli_ledger_close(cli_ledger *ledger);

#endif
