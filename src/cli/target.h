/* What `gridstride run` runs: sources, an executable or a command. */
#ifndef GS_CLI_TARGET_H
#define GS_CLI_TARGET_H

#include "base/arena.h"

typedef struct cli_target {
    gs_strings files;   /* none for a command */
    gs_strings flags;   /* for nvcc */
    char **words;       /* those after "--" */
    const char *device; /* NULL to choose */
    const char *seed;
    int capability; /* 0 if not given */
    bool is_debug, is_one_ptx;
    double timeout;
} cli_target;

/* Builds what needs building and runs it. It returns only with an error, or after a timeout. */
int cli_target_run(cli_target *target);

/* Runs the open file, or else words[0] from the PATH, in place of this process. With a timeout it
 * runs as a child instead, and this returns its exit status. */
int cli_supervise(int program, char *const *words, double timeout);

#endif
