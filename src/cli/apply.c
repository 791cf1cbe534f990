/* The command line of `gridstride apply`. */
#include "cli/apply.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: gridstride apply OP [EXPRESSION] FILE... [OPTIONS]\n"
    "\n"
    "Runs an algorithm on .npy files, and prints the result unless -o is given.\n"
    "\n"
    "  sum|prod|min|max|argmin|argmax|any|all FILE\n"
    "  dot FILE FILE                 the sum of the products of two arrays of one shape\n"
    "  scan FILE                     running sums; flat unless --axis is given\n"
    "  map EXPRESSION NAME=VALUE...  a C expression; a VALUE is a file or a number.\n"
    "                                Files with no NAME= are x, y and z\n"
    "\n"
    "  -o, --output FILE  write a .npy file; on failure an existing one stays as it was\n"
    "  --axis N           work along this axis, not the whole array; may be repeated\n"
    "  --device D         cpu, sim, cuda or cuda:N\n"
    "  --dtype T          the result's type, such as f64 or int32\n"
    "  --all              print every element of a large result\n"
    "  --exclusive        scan: leave each element out of its own result\n"
    "  --op OP            scan: with prod, min, max and so on, not sum\n"
    "  --header FILE      map: a C header whose functions the expression calls\n"
    "  --fast-math        map: trade accuracy for speed\n"
    "\n"
    "Example: gridstride apply map 'a*x+y' a=2.5 x=x.npy y=y.npy -o z.npy\n";

enum { AXIS = 256, DEVICE, DTYPE, ALL, EXCLUSIVE, OP, HEADER, FAST_MATH };

static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"axis", required_argument, NULL, AXIS},
                                        {"device", required_argument, NULL, DEVICE},
                                        {"dtype", required_argument, NULL, DTYPE},
                                        {"all", no_argument, NULL, ALL},
                                        {"exclusive", no_argument, NULL, EXCLUSIVE},
                                        {"op", required_argument, NULL, OP},
                                        {"header", required_argument, NULL, HEADER},
                                        {"fast-math", no_argument, NULL, FAST_MATH},
                                        {0}};

typedef struct command {
    apply_request request;
    const char *output, *device;
    bool print_all, wants_help;
    const char *given[3]; /* an option of each TAKES_ kind that was given */
    char header[PATH_MAX + 16];
    char *words[GS_MAX_ARGS + 2];
    int word_count;
} command;

#define USAGE(...) cli_usage_error("apply", __VA_ARGS__)

static int read_axis(command *c, const char *text) {
    char *end;
    long axis = strtol(text, &end, 10);
    if (end == text || *end)
        return USAGE("--axis takes a whole number, not '%s'", text);
    if (axis < -GS_MAX_DIMS || axis >= GS_MAX_DIMS)
        return USAGE("there is no axis %s: an array has at most %d", text, GS_MAX_DIMS);
    c->request.axes |= GS_AXIS(axis);
    c->given[0] = "--axis";
    return 0;
}

static int read_header(command *c, const char *path) {
    char full[PATH_MAX];
    if (!realpath(path, full) || strpbrk(full, "\">\\\n")) {
        fprintf(stderr, "gridstride: cannot include %s: %s\n", path,
                realpath(path, full) ? "C cannot spell its path" : strerror(errno));
        return EXIT_FAILED;
    }
    snprintf(c->header, sizeof c->header, "#include \"%s\"", full);
    c->request.code.header = c->header;
    c->given[2] = "--header";
    return 0;
}

static int read_option(command *c, int option, const char *value) {
    const apply_operation *named = option == OP ? apply_find(value) : NULL;
    switch (option) {
    case 'o': c->output = value; return 0;
    case 'h': c->wants_help = true; return 0;
    case DEVICE: c->device = value; return 0;
    case ALL: c->print_all = true; return 0;
    case AXIS: return read_axis(c, value);
    case HEADER: return read_header(c, value);
    case DTYPE: return gs_dtype_parse(&c->request.dtype, value) ? USAGE("%s", cli_cause()) : 0;
    case EXCLUSIVE:
        c->request.exclusive = true;
        c->given[1] = "--exclusive";
        return 0;
    case OP:
        c->request.scan_op = named ? gs_op_builtin(named->kind) : NULL;
        c->given[1] = "--op";
        return c->request.scan_op ? 0
                                  : USAGE("--op takes a reduction such as max, not '%s'", value);
    default:
        c->request.code.fast_math = 1;
        c->given[2] = "--fast-math";
        return 0;
    }
}

/* An expression may start with a minus, as in '-x'. Only -o and -h are short options, and an
 * expression's place is never taken by them unless they stand alone. */
static bool is_expression(const command *c, const char *word) {
    return c->word_count == 1 && strcmp(c->words[0], "map") == 0 && word[0] == '-' &&
           word[1] != '-' && strcmp(word, "-o") != 0 && strcmp(word, "-h") != 0;
}

static int read_words(command *c, int argc, char **argv) {
    bool only_words = false;
    for (opterr = 0; optind < argc;) {
        char *word = argv[optind];
        if (!only_words && strcmp(word, "--") == 0) {
            only_words = true;
            optind++;
        } else if (only_words || word[0] != '-' || !word[1] || is_expression(c, word)) {
            if (c->word_count == GS_MAX_ARGS + 2)
                return USAGE("there are more than %d inputs", GS_MAX_ARGS);
            c->words[c->word_count++] = argv[optind++];
        } else {
            int option = getopt_long(argc, argv, "+:o:h", options, NULL);
            if (option == '?' || option == ':')
                return USAGE(option == ':' ? "%s needs a value" : "there is no option %s", word);
            int status = read_option(c, option, optarg);
            if (status)
                return status;
        }
    }
    return 0;
}

static int check_words(command *c) {
    if (c->word_count == 0)
        return USAGE("apply needs an operation, such as sum");
    const apply_operation *operation = c->request.operation = apply_find(c->words[0]);
    if (!operation)
        return USAGE("there is no operation '%s'", c->words[0]);
    for (int k = 0; k < 3; k++)
        if (c->given[k] && !(operation->takes >> k & 1))
            return USAGE("%s does not apply to %s", c->given[k], operation->name);
    if (operation->files && c->word_count - 1 != operation->files)
        return USAGE("%s takes %d file(s), but was given %d", operation->name, operation->files,
                     c->word_count - 1);
    if (!operation->files && c->word_count < 2)
        return USAGE("%s needs an expression", operation->name);
    return 0;
}

/* False if the text is no number: an integer, a real, or a complex one as Python writes it. */
static bool read_number(gs_arg *arg, const char *name, const char *text, uint64_t *large) {
    char *end;
    errno = 0;
    bool is_hex = strpbrk(text, "xX");
    long long integer = strtoll(text, &end, is_hex ? 16 : 10);
    *arg = gs_arg_int(name, integer);
    if (end > text && !*end && !errno)
        return true;
    errno = 0;
    *large = strtoull(text, &end, is_hex ? 16 : 10);
    *arg = gs_arg_scalar(name, GS_U64, large);
    if (end > text && !*end && !errno && *text != '-')
        return true;
    double first = strtod(text, &end);
    *arg = gs_arg_real(name, first);
    if (end == text || !*end)
        return end > text;
    *arg = gs_arg_complex(name, 0, first);
    if (*end == '+' || *end == '-')
        *arg = gs_arg_complex(name, first, strtod(end, &end));
    return strcmp(end, "j") == 0;
}

static int read_inputs(command *c, uint64_t *large) {
    static const char *const unnamed[] = {"x", "y", "z"};
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    apply_request *request = &c->request;
    bool has_names = !request->operation->files;
    request->expression = has_names ? c->words[1] : NULL;
    for (int k = 1 + has_names, next = 0; k < c->word_count; k++) {
        char *value = c->words[k];
        const char *name = value;
        size_t length = strspn(value, name_characters);
        gs_arg *arg = &request->args[request->arg_count++];
        if (has_names && length && value[length] == '=') {
            value[length] = '\0';
            value += length + 1;
            if (read_number(arg, name, value, large++))
                continue;
        } else if (next < 3) {
            name = unnamed[next++];
        } else {
            return USAGE("give '%s' a name, as in w=%s", value, value);
        }
        gs_array *array;
        gs_status status = gs_array_load(request->stream, &array, value);
        *arg = gs_arg_array(name, array);
        if (status != GS_OK)
            return cli_library_error();
    }
    return 0;
}

static int run(command *c) {
    apply_request *request = &c->request;
    uint64_t large[GS_MAX_ARGS];
    gs_array *result = NULL;
    if (gs_stream_create(&request->stream, c->device, NULL) != GS_OK)
        return cli_library_error();
    int status = read_inputs(c, large);
    if (!status && (request->operation->run(request, &result) ||
                    (c->output ? gs_array_save(request->stream, c->output, result)
                               : cli_print(request->stream, result, c->print_all))))
        status = cli_library_error();
    gs_array_release(result);
    for (size_t k = 0; k < request->arg_count; k++)
        if (request->args[k].kind == GS_ARG_ARRAY)
            gs_array_release((gs_array *)request->args[k].pointer);
    gs_stream_release(request->stream);
    return status;
}

int cli_apply(int argc, char **argv) {
    command c = {.request = {.scan_op = GS_SUM, .code = {sizeof(gs_code_options)}}};
    int status = read_words(&c, argc, argv);
    if (!status && c.wants_help) {
        fputs(help, stdout);
        return 0;
    }
    if (!status)
        status = check_words(&c);
    return status ? status : run(&c);
}
