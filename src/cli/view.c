/* `gridstride view`. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/observed.h"
#include "cli/view/scene.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char help[] =
    "Runs a CUDA program on the simulator, checks it, and draws what its threads did with memory, "
    "in\n"
    "one page that works offline. Of a large run it draws the first launches and some blocks of "
    "each.\n"
    "The exit status is the program's if that is not 0; else 1 if there was nothing to draw.\n"
    "\n"
    "  -o, --output FILE        the page, or a still if it ends with .svg; gridstride.html by "
    "default\n"
    "  --kernel NAME            draw only the kernels with this in their names\n"
    "  --launch N               draw only this one of their launches, from 1\n"
    "  --block X[,Y[,Z]]        draw only this block; it may be given again\n"
    "  --from N                 skip the first N accesses of each thread\n"
    "  --shape NAME=AxB         draw that array in this shape; it may be given again\n"
    "  --optimize               draw optimised code, not -G's\n";

enum { KERNEL = CLI_OWN_OPTIONS, LAUNCH, BLOCK, FROM, SHAPE, OPTIMIZE };

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},    {"kernel", required_argument, NULL, KERNEL},
    {"launch", required_argument, NULL, LAUNCH}, {"block", required_argument, NULL, BLOCK},
    {"from", required_argument, NULL, FROM},     {"shape", required_argument, NULL, SHAPE},
    {"optimize", no_argument, NULL, OPTIMIZE},   {0}};

typedef struct view {
    report report;
    const char *path, *kernel;
    uint64_t launch, from;
    gs_strings shapes;
    gs_text blocks;
    int block_count;
    bool optimises;
} view;

/* Returns what follows the number, or NULL if there is none. */
static const char *read_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !errno ? end : NULL;
}

static gs_status read_block(view *v, const char *value) {
    uint64_t at[3] = {0};
    const char *c = read_number(value, at);
    for (int k = 1; c && *c == ',' && k < 3; k++)
        c = read_number(c + 1, at + k);
    if (!c || *c)
        return gs_fail(GS_ERROR_INVALID, "--block needs X, X,Y or X,Y,Z, not '%s'", value);
    gs_text_format(&v->blocks, " %" PRIu64 " %" PRIu64 " %" PRIu64, at[0], at[1], at[2]);
    return ++v->block_count <= REPORT_MOST_CHOSEN
               ? GS_OK
               : gs_fail(GS_ERROR_INVALID, "--block may be given at most %d times",
                         REPORT_MOST_CHOSEN);
}

static gs_status read_option(void *data, int option, const char *value) {
    view *v = data;
    const char *end;
    switch (option) {
    case 'o': v->path = value; return GS_OK;
    case KERNEL: v->kernel = value; return GS_OK;
    case BLOCK: return read_block(v, value);
    case SHAPE: gs_strings_add(&v->shapes, value); return view_read_shape(value, &(view_shape){0});
    case OPTIMIZE: v->optimises = true; return GS_OK;
    default:
        end = read_number(value, option == FROM ? &v->from : &v->launch);
        return end && !*end && (option == FROM || v->launch)
                   ? GS_OK
                   : gs_fail(GS_ERROR_INVALID, "--%s needs a whole number from %d, not '%s'",
                             option == FROM ? "from" : "launch", option != FROM, value);
    }
}

static gs_status check_output(const cli_target *target, const char *path) {
    const char *suffix = cli_suffix(path);
    if (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm") || !strcasecmp(suffix, ".svg"))
        return cli_check_output(target, path);
    return gs_fail(GS_ERROR_INVALID,
                   "the output's name must end with .html or .svg, and %s does not", path);
}

static gs_status present(view *v, cli_observed *o) {
    const cli_target *t = &o->target;
    GS_TRY(cli_present_findings(o, &v->report));
    GS_TRY(cli_write_view(
        o->folder, &v->report,
        &(cli_view_options){v->path, cli_base_name(cli_target_name(t)), v->shapes.items}));
    fprintf(stderr, "gridstride: wrote %s\n", v->path);
    return GS_OK;
}

static int run(view *v, cli_observed *o, int argc, char **argv) {
    const int status = cli_target_read(
        &o->target, argc, argv,
        &(cli_extras){help, "-o tree.svg --block 3 reduce.cu", options, read_option, v});
    if (status != CLI_GO_ON)
        return status;
    if (v->optimises && o->target.is_debug)
        return cli_usage_error("view", "--optimize and -G ask for different code");
    if (check_output(&o->target, v->path) != GS_OK)
        return cli_usage_error("view", "%s", gs_error_cause());
    setenv(REPORT_TRACE_VARIABLE,
           gs_format(&v->report.arena, "%" PRIu64 " %" PRIu64 " %d%s %s", v->launch, v->from,
                     v->block_count, gs_text_string(&v->blocks), v->kernel),
           1);
    cli_choose_checked_code(&o->target, v->optimises);
    if (!cli_run_observed(o, v->optimises ? "check trace optimize" : "check trace"))
        return o->status;
    return cli_end_observed(o, present(v, o), true);
}

int cli_view(int argc, char **argv) {
    view v = {.path = "gridstride.html", "", .shapes = {&v.report.arena}, {&v.report.arena}};
    report_start(&v.report);
    const int status = run(&v, &(cli_observed){{{&v.report.arena}, {&v.report.arena}}}, argc, argv);
    gs_arena_free(&v.report.arena);
    return status;
}
