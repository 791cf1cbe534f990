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
} cli_observed;

/* Fails if a report could not be written there later, or would replace one of the target's files.
 */
gs_status cli_check_output(const cli_target *target, const char *path);

/* False if the target never ran; `status` then says how to exit. */
bool cli_run_observed(cli_observed *o, const char *mode);

/* Reads, judges and prints them. */
gs_status cli_present_findings(const cli_observed *o, report *r);

/* Removes the journals, prints any error, and returns the exit status. */
int cli_end_observed(cli_observed *o, gs_status status, bool passes);

#endif
