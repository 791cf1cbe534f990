/* The `gridstride` command: its subcommands, and how they report errors. */
#ifndef GS_CLI_CLI_H
#define GS_CLI_CLI_H

#include <getopt.h>
#include <gridstride.h>
#include <stdbool.h>

/* Exit statuses. As in a shell, a program that a signal ended gives EXIT_SIGNAL plus its number. */
enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_TIMEOUT = 124, EXIT_SIGNAL = 128 };

/* Each subcommand gets its own name as argv[0], and returns the exit status. */
int cli_devices(int argc, char **argv);
int cli_apply(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_check(int argc, char **argv);
int cli_profile(int argc, char **argv);
int cli_view(int argc, char **argv);
int cli_puzzle(int argc, char **argv);
int cli_nvcc(int argc, char **argv);

/* Whether the argument is --help or -h. */
bool cli_is_help(const char *argument);

/* Prints a mistake on a subcommand's command line, and where to find help. Returns EXIT_USAGE. */
int cli_usage_error(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Explains why getopt_long returned `result`, which is '?' or ':', for the argument `word`. If
 * there is no such option at all, `advice` is added to the message. Returns EXIT_USAGE. */
int cli_option_error(const char *command, int result, const char *word,
                     const struct option *options, const char *advice);

/* There are two error messages in this process. The public functions are in the shared library,
 * which has its own. The command has a private copy of the library's inner parts, whose gs_fail and
 * gs_error_cause use the other. */

/* Returns the shared library's latest error, without the name of its function. */
const char *cli_cause(void);

/* Prints the shared library's latest error, and returns EXIT_FAILED. */
int cli_library_error(void);

/* Prints the command's own latest error, and returns EXIT_FAILED. */
int cli_own_error(void);

#endif
