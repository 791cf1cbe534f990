/* What `check`, `profile` and `view` share: running a target whose processes keep journals. */
#ifndef GS_CLI_OBSERVED_H
#define GS_CLI_OBSERVED_H

#include "base/file.h"
#include "cli/target.h"
#include "report/findings.h"

typedef struct cli_observed {
    cli_target target;
    char folder[PATH_MAX];
    int status; /* the program's */
    cli_ledger ledger;
    bool has_presented;
} cli_observed;

/* Fails if a report could not be written there later, or would replace one of the target's files.
 */
gs_status cli_check_output(const cli_target *target, const char *path);

/* False if the target never ran. `status` then says how to exit, and the latest error says why; if
 * a signal interrupted the build, this process ends by it. */
bool cli_run_observed(cli_observed *o, const char *mode);

/* The same, but it always returns, and the caller must pass on the signal. */
bool cli_try_observed(cli_observed *o, const char *mode);

/* gaps.c. Adds what kept the run from being checked in full, such as a process that crashed. */
void cli_add_gaps(const cli_observed *o, report *r);

/* Reads, judges and prints them, with the gaps. */
gs_status cli_present_findings(cli_observed *o, report *r);

/* Removes the journals and the ledger. */
void cli_remove_journals(cli_observed *o);

/* Does that, prints any error, and returns the exit status. If no findings were presented, it also
 * prints the gaps, and does not pass a run that has any. */
int cli_end_observed(cli_observed *o, gs_status status, bool passes);

/* A check runs -G code unless it `optimises`. Registers are still counted in the optimised code,
 * unless -G was asked for. */
void cli_choose_checked_code(cli_target *target, bool optimises);

#endif
