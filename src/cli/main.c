#include "cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"devices", "say what can run here, and how to get what cannot", cli_devices},
    {"apply", "run an algorithm on .npy files", cli_apply},
    {"run", "run a CUDA program, with or without a GPU", cli_run},
    {"check", "find its races, bad accesses and other bugs, with no GPU", cli_check},
    {"profile", "count its memory traffic, conflicts and divergence, by line", cli_profile},
    {"view", "draw what its threads do with memory, as a page or a picture", cli_view},
    {"puzzle", "learn CUDA by solving puzzles, with no GPU", cli_puzzle},
    {"nvcc", "stand in for nvcc, building for the simulator", cli_nvcc},
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

int cli_usage_error(const char *command, const char *format, ...) {
    va_list list;
    va_start(list, format);
    fputs("gridstride: ", stderr);
    vfprintf(stderr, format, list);
    fprintf(stderr, "\nTry 'gridstride %s%s--help'.\n", command, *command ? " " : "");
    va_end(list);
    return EXIT_USAGE;
}

const char *cli_cause(void) {
    const char *message = gs_last_error();
    const char *colon = strstr(message, ": ");
    return colon && strncmp(message, "gs_", 3) == 0 ? colon + 2 : message;
}

int cli_library_error(void) {
    fprintf(stderr, "gridstride: %s\n", cli_cause());
    return EXIT_FAILED;
}

static void print_help(FILE *out) {
    fputs("Usage: gridstride COMMAND [ARGUMENTS]\n\n", out);
    for (int k = 0; k < COMMAND_COUNT; k++)
        fprintf(out, "  %-9s %s\n", commands[k].name, commands[k].summary);
    fputs(
        "\n'gridstride COMMAND --help' says more, and 'gridstride --version' gives the version.\n",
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
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        printf("gridstride %s\n", gs_version());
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
