/* The command's entry point, which hands the arguments to a subcommand.
 *
 * The manual page and the shells' completions are made from the --help texts, by cmake/manual.awk.
 * So keep their layout: an entry is indented by two spaces, with two or more between its term and
 * its meaning. */
#include "base/error.h"
#include "base/string.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"devices", "list the devices that work here, and what to install for the others", cli_devices},
    {"apply", "run an algorithm on .npy files", cli_apply},
    {"run", "run a CUDA program, with or without a GPU", cli_run},
    {"check", "find races, bad accesses and other bugs in a CUDA program", cli_check},
    {"profile", "count memory traffic, bank conflicts and divergence by source line", cli_profile},
    {"view", "draw how a kernel's threads use memory, as a web page or a picture", cli_view},
    {"puzzle", "learn CUDA by solving puzzles", cli_puzzle},
    {"nvcc", "build for the simulator, in place of NVIDIA's nvcc", cli_nvcc},
};

enum { COMMAND_COUNT = GS_LENGTH(commands) };

bool cli_is_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

int cli_usage_error(const char *command, const char *format, ...) {
    va_list list;
    va_start(list, format);
    fputs("gridstride: ", stderr);
    vfprintf(stderr, format, list);
    fprintf(stderr, "\nTry 'gridstride %s%s--help'.\n", command, *command ? " " : "");
    va_end(list);
    return EXIT_USAGE;
}

int cli_option_error(const char *command, int result, const char *word,
                     const struct option *options, const char *advice) {
    if (result == ':')
        return cli_usage_error(command, "%s needs a value", word);
    if (!gs_starts_with(word, "--"))
        return cli_usage_error(command, "there is no option -%c%s", optopt, advice);

    /* A long option may be shortened, as long as no other starts in the same way. */
    const char *name = word + strlen("--");
    const size_t length = strcspn(name, "=");
    const struct option *match = NULL;
    for (const struct option *each = options; length && each->name; each++) {
        if (strncmp(each->name, name, length) != 0)
            continue;
        if (match)
            return cli_usage_error(command, "--%.*s is ambiguous: it could be --%s or --%s",
                                   (int)length, name, match->name, each->name);
        match = each;
    }
    if (match)
        return cli_usage_error(command, "--%s takes no value", match->name);
    return cli_usage_error(command, "there is no option %s%s", word, advice);
}

const char *cli_cause(void) {
    const char *message = gs_last_error();
    const char *colon = strstr(message, ": ");
    return colon && gs_starts_with(message, "gs_") ? colon + 2 : message;
}

int cli_library_error(void) {
    fprintf(stderr, "gridstride: %s\n", cli_cause());
    return EXIT_FAILED;
}

int cli_own_error(void) {
    fprintf(stderr, "gridstride: %s\n", gs_error_cause());
    return EXIT_FAILED;
}

static void print_help(FILE *out) {
    fputs("Usage: gridstride COMMAND [ARGUMENTS]\n\n", out);
    for (int k = 0; k < COMMAND_COUNT; k++)
        fprintf(out, "  %-9s %s\n", commands[k].name, commands[k].summary);
    fputs("\n"
          "None of these needs a GPU. Run 'gridstride COMMAND --help' for a command's options,\n"
          "or 'gridstride --version' for the version.\n",
          out);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (int k = 0; k < COMMAND_COUNT; k++)
        if (strcmp(argv[1], commands[k].name) == 0)
            return commands[k].run(argc - 1, argv + 1);
    if (cli_is_help(argv[1]) || strcmp(argv[1], "help") == 0)
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        printf("gridstride %s\n", gs_version());
    else if (argv[1][0] == '-')
        return cli_usage_error("", "a command must come before the option %s", argv[1]);
    else
        return cli_usage_error("", "there is no command '%s'", argv[1]);
    return 0;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "gridstride: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}
