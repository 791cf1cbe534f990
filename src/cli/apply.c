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
    "  matmul FILE FILE              the matrix product, with NumPy's rules for batches\n"
    "  scan FILE                     running sums; flat unless --axis is given\n"
    "  map EXPRESSION NAME=VALUE...  a C expression; a VALUE is a file or a number.\n"
    "                                Files with no NAME= are x, y and z\n"
    "  filter|count|find EXPRESSION NAME=VALUE...\n"
    "                                the first file's elements for which it is true; how\n"
    "                                many they are; the position of the first, or -1\n"
    "  sort|argsort FILE             along the last axis unless --axis is given\n"
    "  unique|reverse|transpose FILE\n"
    "  histogram FILE [EDGES]        the count in each bin\n"
    "  correlate|convolve FILE FILTER\n"
    "  pool FILE --window N[,N...]   the sum of each window\n"
    "\n"
    "  -o, --output FILE  write a .npy file; on failure an existing one stays as it was\n"
    "  --axis N           work along this axis, not the whole array; may be repeated\n"
    "  --device D         cpu, sim, cuda or cuda:N\n"
    "  --dtype T          the result's type, such as f64 or int32\n"
    "  --all              print every element of a large result\n"
    "  --exclusive        scan: leave each element out of its own result\n"
    "  --op OP            scan: with prod, min, max and so on; pool: mean, min or max\n"
    "  --header FILE      a C header whose functions the expression calls\n"
    "  --fast-math        let the expression trade accuracy for speed\n"
    "  --indices          filter: give positions, not values\n"
    "  --descending       sort, argsort: largest first; NaN is still last\n"
    "  --consecutive      unique: drop only repeats that are next to each other\n"
    "  --order N,N,...    transpose: the new order of the axes\n"
    "  --bins N           histogram: the default is 10\n"
    "  --range LOW,HIGH   histogram: the default is the least and greatest element\n"
    "  --mode M           windows: valid, same or full; the default is valid, or for\n"
    "                     convolve full. matmul: auto, plain (no tensor cores) or tf32\n"
    "  --boundary B       windows: zero, clamp, reflect, symmetric or wrap\n"
    "  --stride N[,N...]  windows: the step between results\n"
    "\n"
    "Example: gridstride apply map 'a*x+y' a=2.5 x=x.npy y=y.npy -o z.npy\n";

/* An apply_option's value for getopt is OWN more than its number, and those come first. */
enum { OWN = 256, DEVICE = OWN + APPLY_OPTIONS, DTYPE, ALL };

static const struct option options[] = {{"axis", required_argument, NULL, OWN + AXIS},
                                        {"exclusive", no_argument, NULL, OWN + EXCLUSIVE},
                                        {"op", required_argument, NULL, OWN + OP},
                                        {"header", required_argument, NULL, OWN + HEADER},
                                        {"fast-math", no_argument, NULL, OWN + FAST_MATH},
                                        {"descending", no_argument, NULL, OWN + DESCENDING},
                                        {"indices", no_argument, NULL, OWN + INDICES},
                                        {"consecutive", no_argument, NULL, OWN + CONSECUTIVE},
                                        {"order", required_argument, NULL, OWN + ORDER},
                                        {"bins", required_argument, NULL, OWN + BINS},
                                        {"range", required_argument, NULL, OWN + RANGE},
                                        {"mode", required_argument, NULL, OWN + MODE},
                                        {"boundary", required_argument, NULL, OWN + BOUNDARY},
                                        {"window", required_argument, NULL, OWN + WINDOW},
                                        {"stride", required_argument, NULL, OWN + STRIDE},
                                        {"output", required_argument, NULL, 'o'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"device", required_argument, NULL, DEVICE},
                                        {"dtype", required_argument, NULL, DTYPE},
                                        {"all", no_argument, NULL, ALL},
                                        {0}};

typedef struct command {
    apply_request request;
    const char *output, *device;
    bool print_all, wants_help;
    const char *op, *mode; /* read once the operation is known */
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
    return 0;
}

static int read_list(apply_list *list, const char *option, const char *text, int most) {
    list->count = 0;
    for (const char *at = text;; at++) {
        char *end;
        errno = 0;
        long long value = strtoll(at, &end, 10);
        if (end == at || errno || (*end && *end != ',') || list->count == most)
            return USAGE(most == 1
                             ? "--%s takes %d whole number, not '%s'"
                             : "--%s takes up to %d whole numbers with commas between, not '%s'",
                         option, most, text);
        list->at[list->count++] = value;
        if (!*(at = end))
            return 0;
    }
}

static int read_range(double range[2], const char *text) {
    char *middle;
    char *end = NULL;
    range[0] = strtod(text, &middle);
    if (middle > text && *middle == ',')
        range[1] = strtod(middle + 1, &end);
    return end && end > middle + 1 && !*end ? 0 : USAGE("--range takes LOW,HIGH, not '%s'", text);
}

/* The place of `word` in a list that ends with NULL, or -1. */
static int find_word(const char *const *words, const char *word) {
    for (int k = 0; words[k]; k++)
        if (strcmp(words[k], word) == 0)
            return k;
    return -1;
}

static int read_own_option(command *c, apply_option option, const char *value) {
    static const char *const boundaries[] = {"zero", "clamp", "reflect", "symmetric", "wrap", NULL};
    apply_request *r = &c->request;
    apply_list bins = {0};
    int status = 0;
    int found;
    r->given |= TAKES(option);
    switch (option) {
    case AXIS: return read_axis(c, value);
    case HEADER: return read_header(c, value);
    case OP: c->op = value; return 0;
    case FAST_MATH: r->code.fast_math = 1; return 0;
    case ORDER: return read_list(&r->order, "order", value, GS_MAX_DIMS);
    case WINDOW: return read_list(&r->window, "window", value, 3);
    case STRIDE: return read_list(&r->stride, "stride", value, 3);
    case RANGE: return read_range(r->range, value);
    case BINS:
        status = read_list(&bins, "bins", value, 1);
        r->bins = bins.at[0];
        return status || (r->bins >= 1 && r->bins <= 1 << 30)
                   ? status
                   : USAGE("--bins must be from 1 to 2^30");
    case MODE: c->mode = value; return 0;
    case BOUNDARY:
        r->boundary = (gs_boundary)(GS_BOUNDARY_ZERO + (found = find_word(boundaries, value)));
        return found < 0
                   ? USAGE("--boundary takes zero, clamp, reflect, symmetric or wrap, not '%s'",
                           value)
                   : 0;
    default: return 0;
    }
}

static int read_option(command *c, int option, const char *value) {
    switch (option) {
    case 'o': c->output = value; return 0;
    case 'h': c->wants_help = true; return 0;
    case DEVICE: c->device = value; return 0;
    case ALL: c->print_all = true; return 0;
    case DTYPE: return gs_dtype_parse(&c->request.dtype, value) ? USAGE("%s", cli_cause()) : 0;
    default: return read_own_option(c, (apply_option)(option - OWN), value);
    }
}

static int read_op(command *c) {
    static const char *const pools[] = {"sum", "mean", "min", "max", NULL};
    const apply_operation *named = apply_find(c->op);
    if (c->request.operation->takes & TAKES(WINDOW)) {
        c->request.pool_kind = (gs_pool_kind)(GS_POOL_SUM + find_word(pools, c->op));
        return c->request.pool_kind ? 0
                                    : USAGE("--op takes sum, mean, min or max, not '%s'", c->op);
    }
    c->request.scan_op = named ? gs_op_builtin(named->kind) : NULL;
    return c->request.scan_op ? 0 : USAGE("--op takes a reduction such as max, not '%s'", c->op);
}

static int read_mode(command *c) {
    static const char *const windows[] = {"valid", "same", "full", NULL};
    static const char *const products[] = {"auto", "plain", "tf32", NULL};
    const bool slides = c->request.operation->takes & TAKES(STRIDE);
    const char *const *words = slides ? windows : products;
    const int found = c->mode ? find_word(words, c->mode) : 0;
    if (found < 0)
        return USAGE("--mode takes %s, %s or %s, not '%s'", words[0], words[1], words[2], c->mode);
    if (slides)
        c->request.mode = (apply_mode)found;
    else
        c->request.matmul_mode = (gs_matmul_mode)found;
    return 0;
}

/* Options that need or exclude each other. */
static int check_options(const command *c) {
    const apply_request *r = &c->request;
    if (r->operation->takes & ~r->given & TAKES(WINDOW))
        return USAGE("pool needs --window, as in --window 3 or --window 2,2");
    if (r->given & (TAKES(BINS) | TAKES(RANGE)) && c->word_count > 2)
        return USAGE("a file of edges leaves no room for --bins or --range");
    if (r->given & TAKES(BOUNDARY) && r->given & TAKES(MODE) && r->mode == MODE_VALID)
        return USAGE("--boundary does not apply to --mode valid");
    for (int k = 0; k < r->stride.count; k++)
        if (r->stride.at[k] < 1)
            return USAGE("a stride must be at least 1");
    return 0;
}

/* An expression may start with a minus, as in '-x'. Only -o and -h are short options, and an
 * expression's place is never taken by them unless they stand alone. */
static bool is_expression(const command *c, const char *word) {
    const apply_operation *operation = c->word_count == 1 ? apply_find(c->words[0]) : NULL;
    return operation && !operation->files && word[0] == '-' && word[1] != '-' &&
           strcmp(word, "-o") != 0 && strcmp(word, "-h") != 0;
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
    for (int k = 0; k < APPLY_OPTIONS; k++)
        if (c->request.given & ~operation->takes & TAKES(k))
            return USAGE("--%s does not apply to %s", options[k].name, operation->name);
    int extra = c->word_count - 1 - operation->files;
    if (operation->files && (extra < 0 || extra > operation->more_files))
        return USAGE("%s takes %d file(s), but was given %d", operation->name, operation->files,
                     c->word_count - 1);
    if (!operation->files && c->word_count < 2)
        return USAGE("%s needs an expression", operation->name);
    int status = read_op(c);
    status = status ? status : read_mode(c);
    return status ? status : check_options(c);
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
    gs_status failure = status ? GS_OK : request->operation->run(request, &result);
    if (!status && !failure)
        failure = c->output ? gs_array_save(request->stream, c->output, result)
                            : cli_print(request->stream, result, c->print_all);
    if (failure)
        status = failure == APPLY_REPORTED ? EXIT_FAILED : cli_library_error();
    gs_array_release(result);
    for (size_t k = 0; k < request->arg_count; k++)
        if (request->args[k].kind == GS_ARG_ARRAY)
            gs_array_release((gs_array *)request->args[k].pointer);
    gs_stream_release(request->stream);
    return status;
}

int cli_apply(int argc, char **argv) {
    command c = {.request = {.bins = 10, .code = {sizeof(gs_code_options)}}, .op = "sum"};
    int status = read_words(&c, argc, argv);
    if (!status && c.wants_help) {
        fputs(help, stdout);
        return 0;
    }
    if (!status)
        status = check_words(&c);
    return status ? status : run(&c);
}
