/* Reading the command line of `gridstride apply`, loading its files, and saving or printing the
 * result. A function here that returns an int returns 0, or else an exit status after printing a
 * message. */
#include "base/string.h"
#include "cli/apply/apply.h"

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
    "Runs an algorithm on .npy files. It prints the result, or saves it if -o is given.\n"
    "OP and its arguments are one of these:\n"
    "\n"
    "  sum|prod|min|max|argmin|argmax|any|all FILE\n"
    "                                reduce the whole array, or the axes that --axis names\n"
    "  dot FILE FILE                 sum the products of two arrays of the same shape\n"
    "  matmul FILE FILE              multiply matrices, with NumPy's rules for batches\n"
    "  scan FILE                     give running sums; the result is flat without --axis\n"
    "  map EXPRESSION NAME=VALUE...  evaluate a C expression for each element. A VALUE is a\n"
    "                                file or a number. Files with no NAME= are x, y and z\n"
    "  filter EXPRESSION NAME=VALUE...\n"
    "                                keep the first file's elements for which it is true\n"
    "  count EXPRESSION NAME=VALUE...\n"
    "                                count the elements for which it is true\n"
    "  find EXPRESSION NAME=VALUE...\n"
    "                                give the first position at which it is true, or -1\n"
    "  sort|argsort FILE             sort along the last axis, or the one that --axis names\n"
    "  unique FILE                   give the distinct elements, in order\n"
    "  reverse FILE                  reverse every axis, or those that --axis names\n"
    "  transpose FILE                reverse the order of the axes, or use --order\n"
    "  histogram FILE [EDGES]        count the elements in each bin; EDGES is a file too\n"
    "  correlate|convolve FILE FILTER\n"
    "                                slide the array in the file FILTER over the first one\n"
    "  pool FILE --window N[,N...]   sum each window of that shape\n"
    "\n"
    "These are the options. Some apply only to the operations that they name.\n"
    "\n"
    "  -o, --output FILE  save the result as a .npy file; a failure leaves the old file alone\n"
    "  --axis N           work along this axis; it may be given more than once\n"
    "  --device D         run on this device: cpu, sim, cuda or cuda:N\n"
    "  --dtype T          give the result this type, such as f64 or int32\n"
    "  --all              print every element of a large result\n"
    "  --exclusive        scan: leave each element out of its own result\n"
    "  --op OP            scan: use prod, min, max or another reduction in place of sum.\n"
    "                     pool: use mean, min or max\n"
    "  --header FILE      include a C header, so that the expression can call its functions\n"
    "  --fast-math        let the expression trade accuracy for speed\n"
    "  --indices          filter: give the elements' positions, not their values\n"
    "  --descending       sort, argsort: put the largest first; NaN is still last\n"
    "  --consecutive      unique: drop only repeats that are next to each other\n"
    "  --order N,N,...    transpose: put the axes in this order\n"
    "  --bins N           histogram: use this many equal bins (default: 10)\n"
    "  --range LOW,HIGH   histogram: cover this range (default: that of the elements)\n"
    "  --mode M           correlate, convolve, pool: valid, same or full, as in NumPy\n"
    "                     (default: full for convolve, and otherwise valid).\n"
    "                     matmul: auto, plain (no tensor cores) or tf32\n"
    "  --boundary B       correlate, convolve, pool: fill in what lies past the edges, by\n"
    "                     zero, clamp, reflect, symmetric or wrap\n"
    "  --stride N[,N...]  correlate, convolve, pool: move the window this far at each step\n"
    "\n"
    "Example: gridstride apply map 'a*x+y' a=2.5 x=x.npy y=y.npy -o z.npy\n";

enum { DEFAULT_BINS = 10, MAX_BINS = 1 << 30 };

/* The operation, an expression, and the inputs. */
enum { MAX_WORDS = 2 + GS_MAX_ARGS };

/* getopt_long gives FIRST_OPTION plus an apply_option. Those come first in the table, in their
 * order, so an apply_option is also an index into it. */
enum { FIRST_OPTION = 256, DEVICE = FIRST_OPTION + APPLY_OPTION_COUNT, DTYPE, ALL };

static const struct option options[] = {
    {"axis", required_argument, NULL, FIRST_OPTION + AXIS},
    {"exclusive", no_argument, NULL, FIRST_OPTION + EXCLUSIVE},
    {"op", required_argument, NULL, FIRST_OPTION + OP},
    {"header", required_argument, NULL, FIRST_OPTION + HEADER},
    {"fast-math", no_argument, NULL, FIRST_OPTION + FAST_MATH},
    {"descending", no_argument, NULL, FIRST_OPTION + DESCENDING},
    {"indices", no_argument, NULL, FIRST_OPTION + INDICES},
    {"consecutive", no_argument, NULL, FIRST_OPTION + CONSECUTIVE},
    {"order", required_argument, NULL, FIRST_OPTION + ORDER},
    {"bins", required_argument, NULL, FIRST_OPTION + BINS},
    {"range", required_argument, NULL, FIRST_OPTION + RANGE},
    {"mode", required_argument, NULL, FIRST_OPTION + MODE},
    {"boundary", required_argument, NULL, FIRST_OPTION + BOUNDARY},
    {"window", required_argument, NULL, FIRST_OPTION + WINDOW},
    {"stride", required_argument, NULL, FIRST_OPTION + STRIDE},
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
    char header[PATH_MAX + sizeof "#include \"\""];
    char *words[MAX_WORDS]; /* the arguments that are not options */
    int word_count;
    uint64_t large_numbers[GS_MAX_ARGS]; /* an argument that needs a u64 points at its element */
} command;

#define USAGE(...) cli_usage_error("apply", __VA_ARGS__)

static bool operation_takes(const command *c, apply_option option) {
    return c->request.operation->options & OPTION_BIT(option);
}

static int read_axis(command *c, const char *text) {
    char *end;
    long axis = strtol(text, &end, 10);
    if (end == text || *end)
        return USAGE("--axis takes a whole number, not '%s'", text);
    if (axis < -GS_MAX_DIMS || axis >= GS_MAX_DIMS)
        return USAGE("there is no axis %s, because an array has at most %d axes", text,
                     GS_MAX_DIMS);
    c->request.axes |= GS_AXIS(axis);
    return 0;
}

static int read_header(command *c, const char *path) {
    char full[PATH_MAX];
    const char *problem = NULL;
    if (!realpath(path, full))
        problem = strerror(errno);
    else if (strpbrk(full, "\">\\\n"))
        problem = "its path has a character that #include does not allow";
    if (problem) {
        fprintf(stderr, "gridstride: cannot include %s: %s\n", path, problem);
        return EXIT_FAILED;
    }
    snprintf(c->header, sizeof c->header, "#include \"%s\"", full);
    c->request.code.header = c->header;
    return 0;
}

/* Returns false unless the text is 1 to `most` whole numbers with commas between them. */
static bool parse_list(apply_list *list, const char *text, int most) {
    list->count = 0;
    for (;;) {
        char *end;
        errno = 0;
        long long value = strtoll(text, &end, 10);
        if (end == text || errno || list->count == most)
            return false;
        list->items[list->count++] = value;
        if (*end != ',')
            return !*end;
        text = end + 1;
    }
}

static int read_list(apply_list *list, apply_option option, const char *text, int most) {
    if (parse_list(list, text, most))
        return 0;
    return USAGE("--%s takes up to %d whole numbers, separated by commas, not '%s'",
                 options[option].name, most, text);
}

static int read_bins(int64_t *bins, const char *text) {
    apply_list list;
    if (!parse_list(&list, text, 1))
        return USAGE("--bins takes a whole number, not '%s'", text);
    *bins = list.items[0];
    return *bins >= 1 && *bins <= MAX_BINS ? 0 : USAGE("--bins must be from 1 to 2^30");
}

static int read_range(double range[2], const char *text) {
    char *comma;
    range[0] = strtod(text, &comma);
    if (comma > text && *comma == ',') {
        char *end;
        range[1] = strtod(comma + 1, &end);
        if (end > comma + 1 && !*end)
            return 0;
    }
    return USAGE("--range takes LOW,HIGH, not '%s'", text);
}

static int read_boundary(gs_boundary *boundary, const char *text) {
    /* These are in the order of gs_boundary. */
    static const char *const names[] = {"zero", "clamp", "reflect", "symmetric", "wrap", NULL};
    int index = gs_index_of(text, names);
    if (index < 0)
        return USAGE("--boundary takes zero, clamp, reflect, symmetric or wrap, not '%s'", text);
    *boundary = (gs_boundary)(GS_BOUNDARY_ZERO + index);
    return 0;
}

static int read_operation_option(command *c, apply_option option, const char *value) {
    apply_request *r = &c->request;
    r->given |= OPTION_BIT(option);
    switch (option) {
    case AXIS: return read_axis(c, value);
    case HEADER: return read_header(c, value);
    case OP: c->op = value; return 0;
    case FAST_MATH: r->code.fast_math = 1; return 0;
    case ORDER: return read_list(&r->order, ORDER, value, GS_MAX_DIMS);
    case WINDOW: return read_list(&r->window, WINDOW, value, APPLY_MAX_WINDOW_DIMS);
    case STRIDE: return read_list(&r->stride, STRIDE, value, APPLY_MAX_WINDOW_DIMS);
    case RANGE: return read_range(r->range, value);
    case BINS: return read_bins(&r->bins, value);
    case MODE: c->mode = value; return 0;
    case BOUNDARY: return read_boundary(&r->boundary, value);
    default: return 0; /* a flag, whose bit in `given` says all */
    }
}

static int read_option(command *c, int option, const char *value) {
    switch (option) {
    case 'o': c->output = value; return 0;
    case 'h': c->wants_help = true; return 0;
    case DEVICE: c->device = value; return 0;
    case ALL: c->print_all = true; return 0;
    case DTYPE: return gs_dtype_parse(&c->request.dtype, value) ? USAGE("%s", cli_cause()) : 0;
    default: return read_operation_option(c, (apply_option)(option - FIRST_OPTION), value);
    }
}

static int read_pool_op(command *c) {
    /* These are in the order of gs_pool_kind. */
    static const char *const names[] = {"sum", "mean", "min", "max", NULL};
    int index = gs_index_of(c->op, names);
    if (index < 0)
        return USAGE("--op takes sum, mean, min or max, not '%s'", c->op);
    c->request.pool_kind = (gs_pool_kind)(GS_POOL_SUM + index);
    return 0;
}

static int read_scan_op(command *c) {
    const apply_operation *named = apply_operation_named(c->op);
    c->request.scan_op = named ? gs_op_builtin(named->kind) : NULL;
    return c->request.scan_op ? 0 : USAGE("--op takes a reduction such as max, not '%s'", c->op);
}

static int read_mode(command *c) {
    /* These are in the order of apply_mode, and of gs_matmul_mode. */
    static const char *const window_modes[] = {"valid", "same", "full", NULL};
    static const char *const matmul_modes[] = {"auto", "plain", "tf32", NULL};
    const bool slides_window = operation_takes(c, STRIDE);
    const char *const *names = slides_window ? window_modes : matmul_modes;
    const int index = c->mode ? gs_index_of(c->mode, names) : 0;
    if (index < 0)
        return USAGE("--mode takes %s, %s or %s, not '%s'", names[0], names[1], names[2], c->mode);
    if (slides_window)
        c->request.mode = (apply_mode)index;
    else
        c->request.matmul_mode = (gs_matmul_mode)index;
    return 0;
}

/* Checks the options that need or exclude each other. */
static int check_combinations(const command *c) {
    const apply_request *r = &c->request;
    const bool has_edges = c->word_count > 2;
    if (operation_takes(c, WINDOW) && !apply_has(r, WINDOW))
        return USAGE("pool needs --window, as in --window 3 or --window 2,2");
    if ((apply_has(r, BINS) || apply_has(r, RANGE)) && has_edges)
        return USAGE("--bins and --range cannot be used with a file of edges");
    if (apply_has(r, BOUNDARY) && apply_has(r, MODE) && r->mode == MODE_VALID)
        return USAGE("--boundary does not apply to --mode valid");
    for (int k = 0; k < r->stride.count; k++)
        if (r->stride.items[k] < 1)
            return USAGE("a stride must be at least 1");
    return 0;
}

/* An expression may start with a minus, as '-x' does. So where an expression is due, a word with
 * one dash is taken for it, unless it is exactly -o or -h, the only short options. */
static bool is_expression(const command *c, const char *word) {
    const apply_operation *operation =
        c->word_count == 1 ? apply_operation_named(c->words[0]) : NULL;
    return operation && !operation->files && word[0] == '-' && word[1] != '-' &&
           strcmp(word, "-o") != 0 && strcmp(word, "-h") != 0;
}

/* Reads the options, and gathers the other arguments in c->words. getopt_long is shown only the
 * options, because it would take an expression such as '-x' for one. */
static int read_arguments(command *c, int argc, char **argv) {
    bool have_options_ended = false;
    opterr = 0;
    while (optind < argc) {
        char *word = argv[optind];
        if (!have_options_ended && strcmp(word, "--") == 0) {
            have_options_ended = true;
            optind++;
        } else if (have_options_ended || word[0] != '-' || !word[1] || is_expression(c, word)) {
            if (c->word_count == MAX_WORDS)
                return USAGE("there are more than %d inputs", GS_MAX_ARGS);
            c->words[c->word_count++] = word;
            optind++;
        } else {
            int option = getopt_long(argc, argv, "+:o:h", options, NULL);
            if (option == '?' || option == ':')
                return cli_option_error("apply", option, word, options, "");
            int status = read_option(c, option, optarg);
            if (status)
                return status;
        }
    }
    return 0;
}

static int check_input_count(const apply_operation *operation, int count) {
    const int least = operation->files;
    const int most = least + operation->optional_files;
    if (!least)
        return count ? 0 : USAGE("%s needs an expression", operation->name);
    if (count >= least && count <= most)
        return 0;
    if (most > least)
        return USAGE("%s takes %d or %d files, but was given %d", operation->name, least, most,
                     count);
    return USAGE("%s takes %d file%s, but was given %d", operation->name, least, gs_plural(least),
                 count);
}

/* Finds the operation, and checks that the inputs and options suit it. */
static int read_operation(command *c) {
    if (c->word_count == 0)
        return USAGE("apply needs an operation, such as sum");
    const apply_operation *operation = apply_operation_named(c->words[0]);
    if (!operation)
        return USAGE("there is no operation '%s'", c->words[0]);
    c->request.operation = operation;
    for (apply_option option = 0; option < APPLY_OPTION_COUNT; option++)
        if (apply_has(&c->request, option) && !operation_takes(c, option))
            return USAGE("--%s does not apply to %s", options[option].name, operation->name);
    int status = check_input_count(operation, c->word_count - 1);
    if (!status)
        status = operation_takes(c, WINDOW) ? read_pool_op(c) : read_scan_op(c);
    if (!status)
        status = read_mode(c);
    return status ? status : check_combinations(c);
}

/* Reads an integer, a real number, or a complex one as Python writes it (2j or 1-2j). Returns false
 * if the text is none of those. An integer too large for an int64_t is stored in `large`. */
static bool read_number(gs_arg *arg, const char *name, const char *text, uint64_t *large) {
    const int base = strpbrk(text, "xX") ? 16 : 10;
    char *end;
    errno = 0;
    *arg = gs_arg_int(name, strtoll(text, &end, base));
    if (end > text && !*end && !errno)
        return true;

    errno = 0;
    *large = strtoull(text, &end, base);
    *arg = gs_arg_scalar(name, GS_U64, large);
    if (end > text && !*end && !errno && *text != '-')
        return true;

    double first = strtod(text, &end);
    if (end == text)
        return false;
    if (!*end) {
        *arg = gs_arg_real(name, first);
        return true;
    }
    bool has_real_part = *end == '+' || *end == '-';
    if (has_real_part)
        *arg = gs_arg_complex(name, first, strtod(end, &end));
    else
        *arg = gs_arg_complex(name, 0, first);
    return strcmp(end, "j") == 0;
}

/* Makes each input an argument of the request. Only an expression's inputs can have names, so for
 * other operations "a=b.npy" is just a file's name. */
static int load_inputs(command *c) {
    static const char *const default_names[] = {"x", "y", "z"};
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    apply_request *request = &c->request;
    const bool has_expression = !request->operation->files;
    size_t unnamed_count = 0;
    request->expression = has_expression ? c->words[1] : NULL;
    for (int k = has_expression ? 2 : 1; k < c->word_count; k++) {
        char *value = c->words[k];
        const char *name = value;
        size_t name_length = strspn(value, name_characters);
        size_t index = request->arg_count++;
        gs_arg *arg = &request->args[index];
        if (has_expression && name_length && value[name_length] == '=') {
            value[name_length] = '\0';
            value += name_length + 1;
            if (read_number(arg, name, value, &c->large_numbers[index]))
                continue;
        } else if (unnamed_count < GS_LENGTH(default_names)) {
            name = default_names[unnamed_count++];
        } else {
            return USAGE("only three files can go without a name; give '%s' one, as in w=%s", value,
                         value);
        }
        gs_array *array;
        gs_status status = gs_array_load(request->stream, &array, value);
        *arg = gs_arg_array(name, array);
        if (status != GS_OK)
            return cli_library_error();
    }
    return 0;
}

/* Runs the operation, and saves or prints its result. */
static int compute(const command *c) {
    const apply_request *request = &c->request;
    gs_array *result = NULL;
    gs_status status = request->operation->run(request, &result);
    if (status == GS_OK && c->output)
        status = gs_array_save(request->stream, c->output, result);
    else if (status == GS_OK)
        status = apply_print(request->stream, result, c->print_all);
    if (status != GS_OK && status != APPLY_REPORTED)
        cli_library_error();
    gs_array_release(result);
    return status == GS_OK ? 0 : EXIT_FAILED;
}

static int run(command *c) {
    apply_request *request = &c->request;
    if (gs_stream_create(&request->stream, c->device, NULL) != GS_OK)
        return cli_library_error();
    int status = load_inputs(c);
    if (!status)
        status = compute(c);
    for (size_t k = 0; k < request->arg_count; k++)
        if (request->args[k].kind == GS_ARG_ARRAY)
            gs_array_release((gs_array *)request->args[k].pointer);
    gs_stream_release(request->stream);
    return status;
}

int cli_apply(int argc, char **argv) {
    command c = {.request = {.bins = DEFAULT_BINS, .code = {.size = sizeof(gs_code_options)}},
                 .op = "sum"};
    int status = read_arguments(&c, argc, argv);
    if (!status && c.wants_help) {
        fputs(help, stdout);
        return 0;
    }
    if (!status)
        status = read_operation(&c);
    return status ? status : run(&c);
}
