/* `gridstride view`: runs a target under the checker and the tracer, prints the findings, and draws
 * the trace. The drawing is done in view/. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/observed.h"
#include "cli/view/scene.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

static const char help[] =
    "Runs a CUDA program on the simulator, checks it, and draws what its threads did with\n"
    "memory. The result is one HTML page that works offline. For a large run, it draws only the\n"
    "first launches, and some blocks of each.\n"
    "\n"
    "If the program fails, the exit status is the program's. Otherwise it is 1 if there was\n"
    "nothing to draw. Findings do not change it.\n"
    "\n"
    "  -o, --output FILE        write the page to FILE, or one picture if FILE ends with .svg\n"
    "                           (default: gridstride.html)\n"
    "  --kernel NAME            draw only the kernels whose names contain NAME\n"
    "  --launch N               draw only the Nth launch of those kernels, counting from 1\n"
    "  --block X[,Y[,Z]]        draw only the block with this blockIdx; may be repeated\n"
    "  --from N                 skip the first N memory accesses of each thread\n"
    "  --shape NAME=AxB         draw the array NAME as A rows of B elements; may be repeated\n"
    "  --optimize               draw the optimised code, instead of the code built with -G\n";

enum { KERNEL = CLI_OWN_OPTIONS, LAUNCH, BLOCK, FROM, SHAPE, OPTIMIZE };

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},    {"kernel", required_argument, NULL, KERNEL},
    {"launch", required_argument, NULL, LAUNCH}, {"block", required_argument, NULL, BLOCK},
    {"from", required_argument, NULL, FROM},     {"shape", required_argument, NULL, SHAPE},
    {"optimize", no_argument, NULL, OPTIMIZE},   {0}};

typedef struct view {
    report report;
    const char *path;
    report_trace_request request;
    gs_strings shapes;
    bool optimises;
} view;

/* Returns what follows the number, or NULL if the text does not start with one. */
static const char *read_number(const char *text, uint64_t *number) {
    if (*text < '0' || *text > '9')
        return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

static gs_status read_count(const char *option, const char *value, unsigned least,
                            uint64_t *count) {
    const char *rest = read_number(value, count);
    if (!rest || *rest || *count < least)
        return gs_fail(GS_ERROR_INVALID, "%s needs a whole number from %u up, not '%s'", option,
                       least, value);
    return GS_OK;
}

static gs_status read_block(report_trace_request *request, const char *value) {
    if (request->block_count == REPORT_MOST_CHOSEN)
        return gs_fail(GS_ERROR_INVALID, "--block may be given at most %d times",
                       REPORT_MOST_CHOSEN);
    uint64_t *index = request->blocks[request->block_count++];
    const char *rest = read_number(value, &index[0]);
    for (int d = 1; rest && *rest == ',' && d < 3; d++)
        rest = read_number(rest + 1, &index[d]);
    if (!rest || *rest)
        return gs_fail(GS_ERROR_INVALID, "--block needs X, X,Y or X,Y,Z, not '%s'", value);
    return GS_OK;
}

static gs_status read_shape(view *v, const char *value) {
    view_given_shape given;
    GS_TRY(view_read_shape(value, &given));
    gs_strings_add(&v->shapes, value);
    return GS_OK;
}

static gs_status read_option(void *data, int option, const char *value) {
    view *v = data;
    switch (option) {
    case LAUNCH: return read_count("--launch", value, 1, &v->request.launch);
    case FROM: return read_count("--from", value, 0, &v->request.from);
    case BLOCK: return read_block(&v->request, value);
    case SHAPE: return read_shape(v, value);
    case KERNEL: v->request.kernel = value; break;
    case OPTIMIZE: v->optimises = true; break;
    default: v->path = value; break;
    }
    return GS_OK;
}

static gs_status check_output(const cli_target *target, const char *path) {
    const char *suffix = cli_suffix(path);
    if (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0 &&
        strcasecmp(suffix, ".svg") != 0)
        return gs_fail(GS_ERROR_INVALID,
                       "the output's name must end with .html or .svg, and %s does not", path);
    return cli_check_output(target, path);
}

/* Reads the journals, prints the findings, and writes the output. */
static gs_status present(view *v, cli_observed *o) {
    const cli_view_options drawing = {.path = v->path,
                                      .title = cli_base_name(cli_target_name(&o->target)),
                                      .shapes = v->shapes.items};
    GS_TRY(cli_present_findings(o, &v->report));
    GS_TRY(cli_write_view(o->folder, &v->report, &drawing));
    fprintf(stderr, "gridstride: wrote %s\n", v->path);
    return GS_OK;
}

static int run(view *v, cli_observed *o, int argc, char **argv) {
    const cli_extras extras = {.help = help,
                               .example = "-o tree.svg --block 3 reduce.cu",
                               .options = options,
                               .read = read_option,
                               .data = v};
    const int status = cli_target_read(&o->target, argc, argv, &extras);
    if (status != CLI_GO_ON)
        return status;
    if (v->optimises && o->target.is_debug)
        return cli_usage_error("view", "--optimize and -G ask for different code");
    if (check_output(&o->target, v->path) != GS_OK)
        return cli_usage_error("view", "%s", gs_error_cause());
    setenv(REPORT_TRACE_VARIABLE, report_format_trace_request(&v->report.arena, &v->request), 1);
    cli_choose_checked_code(&o->target, v->optimises);
    if (!cli_run_observed(o, v->optimises ? "check trace optimize" : "check trace"))
        return o->status;
    return cli_end_observed(o, present(v, o), true);
}

int cli_view(int argc, char **argv) {
    view v = {
        .path = "gridstride.html", .request = {.kernel = ""}, .shapes = {.arena = &v.report.arena}};
    report_start(&v.report);
    cli_observed observed = {.target = cli_empty_target(&v.report.arena)};
    const int status = run(&v, &observed, argc, argv);
    gs_arena_free(&v.report.arena);
    return status;
}
