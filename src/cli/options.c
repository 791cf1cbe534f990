/* The command line of `gridstride run`, which other commands extend. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: gridstride %s [OPTIONS] SOURCE... [-- ARGUMENTS]\n"
    "       gridstride %s [OPTIONS] EXECUTABLE|SCRIPT.py [-- ARGUMENTS]\n"
    "       gridstride %s [OPTIONS] -- COMMAND [ARGUMENTS]\n"
    "\n"
    "%s"
    "  -I DIR, -D NAME[=VALUE]  as for the compiler\n"
    "  --nvcc-flags 'FLAGS'     more flags for nvcc, with quotes as a shell has them\n"
    "  -G, --debug              run the device code as -G compiles it\n"
    "  --device D               sim, cuda or cuda:N\n"
    "  --arch N                 simulate this compute capability, not 7.5\n"
    "  --seed N                 simulate with a repeatable schedule, on one core: 0 for the plain\n"
    "                           order, and any other number for a shuffled one\n"
    "  --reverse                simulate on one core, taking blocks and warps from last to first\n"
    "  --timeout SECONDS        stop the program after that long, with exit status 124\n"
    "  --one-ptx                have nvcc compile each source once, not also with -G\n"
    "\n"
    "Example: gridstride %s %s\n";

enum { NVCC_FLAGS = 256, DEVICE, ARCH, SEED, REVERSE, TIMEOUT, ONE_PTX };
enum { A_FILE = 1, MAX_EXTRAS = 16 };

static const struct option options[] = {
    {"help", no_argument, NULL, 'h'},        {"nvcc-flags", required_argument, NULL, NVCC_FLAGS},
    {"debug", no_argument, NULL, 'G'},       {"device", required_argument, NULL, DEVICE},
    {"arch", required_argument, NULL, ARCH}, {"seed", required_argument, NULL, SEED},
    {"reverse", no_argument, NULL, REVERSE}, {"timeout", required_argument, NULL, TIMEOUT},
    {"one-ptx", no_argument, NULL, ONE_PTX}};

/* Quotes and backslashes work as in a shell; nothing is expanded. */
static gs_status split(const char *c, gs_strings *words) {
    while (*(c += strspn(c, " \t\n"))) {
        gs_text word = {words->arena};
        char quote = 0;
        for (; *c && (quote || !strchr(" \t\n", *c)); c++) {
            if (quote ? *c == quote : *c == '"' || *c == '\'')
                quote = (char)(quote ? 0 : *c);
            else
                gs_text_bytes(&word,
                              c += *c == '\\' && c[1] &&
                                   (!quote || (quote == '"' && strchr("\"\\", c[1]))),
                              1);
        }
        if (quote)
            return gs_fail(GS_ERROR_INVALID, "a quote in --nvcc-flags does not end");
        gs_strings_add(words, gs_text_string(&word));
    }
    return GS_OK;
}

/* nvcc would cut a definition at its commas and let a shell expand it, so such a one goes in a
 * file. */
static gs_status define(gs_strings *flags, const char *text) {
    gs_digest key = {0};
    const char *path;
    const char *value = strchr(text, '=');
    if (!value && !cli_is_plain(text))
        return gs_fail(GS_ERROR_INVALID, "-D needs a macro's name, not '%s'", text);
    if (!value || cli_is_plain(text)) {
        gs_strings_extend(flags, (const char *[]){"-D", text, NULL});
        return GS_OK;
    }
    const char *line =
        gs_format(flags->arena, "#define %.*s %s\n", (int)(value - text), text, value + 1);
    gs_digest_string(&key, line);
    GS_TRY(cli_lasting_directory(flags->arena, key, &path));
    path = gs_format(flags->arena, "%s/definition.h", path);
    gs_strings_extend(flags, (const char *[]){"-include", path, NULL});
    return gs_file_write(path, line, strlen(line));
}

gs_status cli_read_timeout(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return *end || !(*seconds > 0 && *seconds < 1e9)
               ? gs_fail(GS_ERROR_INVALID, "--timeout needs a positive number of seconds, not '%s'",
                         text)
               : GS_OK;
}

static gs_status read_option(cli_target *t, int option, const char *value) {
    char *end;
    errno = 0;
    switch (option) {
    case A_FILE: gs_strings_add(&t->files, value); return GS_OK;
    case 'I': gs_strings_extend(&t->flags, (const char *[]){"-I", value, NULL}); return GS_OK;
    case 'D': return define(&t->flags, value);
    case NVCC_FLAGS: return split(value, &t->flags);
    case DEVICE: t->device = value; return GS_OK;
    case ARCH: return cli_read_capability(value, &t->capability);
    case SEED:
        t->seed = value;
        return (strtoull(value, &end, 10), errno) || *end || *value < '0'
                   ? gs_fail(GS_ERROR_INVALID, "--seed needs a whole number below 2^64, not '%s'",
                             value)
                   : GS_OK;
    case REVERSE: t->is_reversed = true; return GS_OK;
    case TIMEOUT: return cli_read_timeout(value, &t->timeout);
    default: *(option == 'G' ? &t->is_debug : &t->is_one_ptx) = true; return GS_OK;
    }
}

int cli_target_read(cli_target *t, int argc, char **argv, const cli_extras *extras) {
    struct option all[GS_LENGTH(options) + MAX_EXTRAS + 1] = {{0}};
    const char *command = argv[0];
    memcpy(all, options, sizeof options);
    bool has_output = false;
    for (int k = 0; extras->options && extras->options[k].name && k < MAX_EXTRAS; k++)
        has_output |= (all[GS_LENGTH(options) + k] = extras->options[k]).val == 'o';
    const char *letters = has_output ? "-:hI:D:Go:" : "-:hI:D:G";
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, letters, all, NULL)) != -1;) {
        if (option == 'h') {
            printf(help, command, command, command, extras->help, command, extras->example);
            return 0;
        }
        if (option == '?' || option == ':')
            return cli_usage_error(command,
                                   option == ':' ? "%s needs a value"
                                                 : "there is no option %s; the program's own go "
                                                   "after --, and nvcc's in --nvcc-flags",
                                   option == '?' && optopt && optopt < NVCC_FLAGS
                                       ? gs_format(t->files.arena, "-%c", optopt)
                                       : argv[optind - 1]);
        if ((option < CLI_OWN_OPTIONS && option != 'o'
                 ? read_option(t, option, optarg)
                 : extras->read(extras->data, option, optarg)) != GS_OK)
            return cli_usage_error(command, "%s", gs_error_cause());
    }
    t->words = argv + optind;
    if (!t->files.count && !*t->words)
        return cli_usage_error(
            command, "%s needs a source file, an executable, or -- and a command", command);
    return CLI_GO_ON;
}
