/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef GS_CLI_CLI_H
#define GS_CLI_CLI_H

#include <gridstride.h>
#include <stdbool.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_TIMEOUT = 124, EXIT_SIGNAL = 128 };

int cli_devices(int argc, char **argv);
int cli_apply(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_check(int argc, char **argv);
int cli_profile(int argc, char **argv);
int cli_view(int argc, char **argv);
int cli_puzzle(int argc, char **argv);
int cli_nvcc(int argc, char **argv);

/* These print a message and return the exit status: the first for a mistake on the command line,
 * the second for the library's latest error. */
int cli_usage_error(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int cli_library_error(void);

/* The library's latest error without the name of its function. */
const char *cli_cause(void);

/* Prints as NumPy does; a large array only in part, unless `whole`. */
gs_status cli_print(gs_stream *stream, const gs_array *array, bool whole);

#endif
