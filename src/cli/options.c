/* Reading the command line of `gridstride run`. `check`, `profile` and `view` take the same
 * options, and add their own through a cli_extras. */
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
    "  -I DIR, -D NAME[=VALUE]  add a folder of headers, or define a macro, as with nvcc\n"
    "  --nvcc-flags 'FLAGS'     pass more flags to nvcc; quotes in FLAGS work as in a shell\n"
    "  -G, --debug              run unoptimised device code, as nvcc -G compiles it\n"
    "  --device D               use this device: sim, or for `run` also cuda or cuda:N\n"
    "  --arch N                 simulate this architecture, such as 80 or 90a (default: the\n"
    "                           highest from 80 to 90a that the build asks for, or else 75)\n"
    "  --seed N                 simulate on one core, in an order that repeats: 0 runs blocks\n"
    "                           and warps in order, and any other number shuffles them\n"
    "  --reverse                simulate on one core, running blocks and warps last to first\n"
    "  --timeout SECONDS        stop the program after this long, and exit with status 124\n"
    "  --one-ptx                build faster, by compiling each source only once and not both\n"
    "                           with and without -G\n"
    "\n"
    "Example: gridstride %s %s\n";

/* getopt_long gives this for an argument that is not an option, such as a file. */
enum { NOT_AN_OPTION = 1 };

/* Options with no letter get values past those of all characters. */
enum { NVCC_FLAGS = 256, DEVICE, ARCH, SEED, REVERSE, TIMEOUT, ONE_PTX };

enum { MAX_EXTRAS = 16 };

static const struct option options[] = {
    {"help", no_argument, NULL, 'h'},        {"nvcc-flags", required_argument, NULL, NVCC_FLAGS},
    {"debug", no_argument, NULL, 'G'},       {"device", required_argument, NULL, DEVICE},
    {"arch", required_argument, NULL, ARCH}, {"seed", required_argument, NULL, SEED},
    {"reverse", no_argument, NULL, REVERSE}, {"timeout", required_argument, NULL, TIMEOUT},
    {"one-ptx", no_argument, NULL, ONE_PTX}};

static const char blanks[] = " \t\n";

/* Whether `c` is at a backslash that escapes the next character. Inside single quotes none does,
 * and inside double quotes only one before a double quote or another backslash. */
static bool is_escape(const char *c, char quote) {
    if (c[0] != '\\' || !c[1])
        return false;
    return !quote || (quote == '"' && (c[1] == '"' || c[1] == '\\'));
}

/* Splits text into words. Quotes and backslashes work as in a shell, but nothing is expanded. */
static gs_status split_nvcc_flags(const char *text, gs_strings *words) {
    for (const char *c = text + strspn(text, blanks); *c; c += strspn(c, blanks)) {
        gs_text word = {.arena = words->arena};
        char quote = '\0';
        for (; *c && (quote || !strchr(blanks, *c)); c++) {
            if (quote && *c == quote) {
                quote = '\0';
            } else if (!quote && (*c == '"' || *c == '\'')) {
                quote = *c;
            } else {
                if (is_escape(c, quote))
                    c++;
                gs_text_bytes(&word, c, 1);
            }
        }
        if (quote)
            return gs_fail(GS_ERROR_INVALID, "--nvcc-flags has a quote that is never closed");
        gs_strings_add(words, gs_text_string(&word));
    }
    return GS_OK;
}

/* Handles -D. nvcc would split a definition at its commas, and let a shell expand it. So a
 * definition with such characters is written to a header, which nvcc is told to include. */
static gs_status add_definition(gs_strings *flags, const char *text) {
    if (cli_is_plain(text)) {
        gs_strings_extend(flags, (const char *[]){"-D", text, NULL});
        return GS_OK;
    }
    const char *equals = strchr(text, '=');
    if (!equals)
        return gs_fail(GS_ERROR_INVALID, "-D needs a macro's name, not '%s'", text);
    const char *line =
        gs_format(flags->arena, "#define %.*s %s\n", (int)(equals - text), text, equals + 1);
    const char *directory;
    gs_digest key = {0};
    gs_digest_string(&key, line);
    GS_TRY(cli_persistent_directory(flags->arena, key, &directory));
    const char *header = gs_format(flags->arena, "%s/definition.h", directory);
    gs_strings_extend(flags, (const char *[]){"-include", header, NULL});
    return gs_file_write(header, line, strlen(line));
}

gs_status cli_read_timeout(const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    bool is_in_range = *seconds > 0 && *seconds < CLI_FOR_EVER_SECONDS; /* false for NaN */
    if (*end || !is_in_range)
        return gs_fail(GS_ERROR_INVALID, "--timeout needs a positive number of seconds, not '%s'",
                       text);
    return GS_OK;
}

gs_status cli_read_seed(const char *text, int bits, uint64_t *seed) {
    char *end;
    errno = 0;
    *seed = strtoull(text, &end, 10);
    bool starts_with_digit = *text >= '0' && *text <= '9'; /* strtoull would accept a sign */
    if (errno || *end || !starts_with_digit || *seed > UINT64_MAX >> (64 - bits))
        return gs_fail(GS_ERROR_INVALID, "--seed needs a whole number below 2^%d, not '%s'", bits,
                       text);
    return GS_OK;
}

static gs_status read_option(cli_target *t, int option, const char *value) {
    switch (option) {
    case NOT_AN_OPTION: gs_strings_add(&t->files, value); break;
    case 'I': gs_strings_extend(&t->flags, (const char *[]){"-I", value, NULL}); break;
    case 'D': return add_definition(&t->flags, value);
    case 'G': t->is_debug = true; break;
    case NVCC_FLAGS: return split_nvcc_flags(value, &t->flags);
    case DEVICE: t->device = value; break;
    case ARCH: return gs_architecture_read(value, &t->architecture);
    case SEED: t->seed = value; return cli_read_seed(value, 64, &(uint64_t){0});
    case REVERSE: t->is_reversed = true; break;
    case TIMEOUT: return cli_read_timeout(value, &t->timeout);
    case ONE_PTX: t->is_one_ptx = true; break;
    }
    return GS_OK;
}

int cli_target_read(cli_target *t, int argc, char **argv, const cli_extras *extras) {
    struct option all[GS_LENGTH(options) + MAX_EXTRAS + 1] = {{0}};
    const char *command = argv[0];
    memcpy(all, options, sizeof options);
    bool has_output = false;
    for (int k = 0; extras->options && extras->options[k].name && k < MAX_EXTRAS; k++) {
        all[GS_LENGTH(options) + k] = extras->options[k];
        if (extras->options[k].val == 'o')
            has_output = true;
    }
    /* "-" asks for files in order among the options, and ":" tells a missing value from a mistake.
     */
    const char *letters = has_output ? "-:hI:D:Go:" : "-:hI:D:G";
    opterr = 0;
    for (;;) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, letters, all, NULL);
        if (option == -1)
            break;
        if (option == 'h') {
            printf(help, command, command, command, extras->help, command, extras->example);
            return 0;
        }
        if (option == '?' || option == ':')
            return cli_option_error(
                command, option, word, all,
                "; put the program's own options after --, and nvcc's in --nvcc-flags");
        bool is_extra = option >= CLI_OWN_OPTIONS || option == 'o';
        gs_status status =
            is_extra ? extras->read(extras->data, option, optarg) : read_option(t, option, optarg);
        if (status != GS_OK)
            return cli_usage_error(command, "%s", gs_error_cause());
    }
    t->words = argv + optind;
    if (!t->files.count && !*t->words)
        return cli_usage_error(
            command, "%s needs a source file, an executable, a script, or a command after --",
            command);
    return CLI_GO_ON;
}
