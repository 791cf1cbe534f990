/* What `gridstride run` runs: sources, an executable or a command. */
#ifndef GS_CLI_TARGET_H
#define GS_CLI_TARGET_H

#include "base/arena.h"
#include "cli/descendants.h"
#include "cli/ledger.h"

#include <getopt.h>

#define CLI_TIMED_OUT "timed out after %g s"

/* A process that was still running a while after the command had ended. */
typedef struct cli_leftover {
    pid_t id;
    char command[REPORT_LEDGER_COMMAND_BYTES];
    bool is_harmless; /* it has nothing to do with CUDA, and was not killed */
    struct cli_leftover *next;
} cli_leftover;

typedef struct cli_ending {
    pid_t first_process;
    bool has_timed_out;
    bool was_cut_short; /* by the timeout or an interrupt, which ended all its processes */
    cli_leftover *leftovers;
    bool has_hidden_leftovers; /* /proc does not show them */
    int socket_error;          /* why the ledger could not be offered at a socket, or 0 */
} cli_ending;

typedef struct cli_target {
    gs_strings files;   /* none for a command */
    gs_strings flags;   /* for nvcc */
    char **words;       /* those after "--" */
    const char *device; /* NULL to choose */
    const char *seed;
    bool is_reversed; /* the simulator takes blocks and warps from last to first */
    int capability;   /* 0 if not given */
    bool is_debug, is_one_ptx;
    double timeout;
    bool is_observed;   /* it must be simulated, and this process must outlive it */
    bool wants_both;    /* sources are compiled both with and without -G */
    cli_ledger *ledger; /* if it is observed */

    bool is_one_program; /* and not a command or a script */
    bool has_run;
    int signal; /* that ended it, or its build */
    cli_ending ending;
} cli_target;

enum { CLI_GO_ON = -1, CLI_OWN_OPTIONS = 512 };

/* What a command adds to the common options. Its own have the value 'o', or one from
 * CLI_OWN_OPTIONS on. */
typedef struct cli_extras {
    const char *help, *example;
    const struct option *options;
    gs_status (*read)(void *data, int option, const char *value);
    void *data;
} cli_extras;

/* Returns CLI_GO_ON, or the exit status. */
int cli_target_read(cli_target *target, int argc, char **argv, const cli_extras *extras);

/* Its first file, or else its command. */
const char *cli_target_name(const cli_target *target);

gs_status cli_read_timeout(const char *text, double *seconds);

/* Builds what needs building and runs it. A single program takes this process's place, unless it
 * has a timeout or is observed. Returns the exit status. */
int cli_target_run(cli_target *target);

/* Runs the open file, or else words[0] from the PATH, in that way. */
int cli_supervise(cli_target *target, int program, char *const *words);

/* Lists the descendants in `ending`, and kills those that are not harmless. */
void cli_settle_leftovers(cli_descendants *descendants, cli_ending *ending);

/* If a signal such as Ctrl-C's ended the target, this process ends by it too. */
void cli_pass_on_signal(const cli_target *target);

#endif
