/* `gridstride check`. */
#include "cli/cli.h"
#include "cli/observed.h"
#include "report/json.h"
#include "report/verdict.h"

#include <stdlib.h>

static const char help[] =
    "Runs a CUDA program on the simulator, and reports its races, bad accesses, uses of undefined\n"
    "values, misused barriers, deadlocks, leaks and failed calls. With a command, it gathers them\n"
    "from every process. The exit status is the program's if that is not 0; else 1 if there is an\n"
    "error, a kernel was refused, none ran, or some process could not be checked to its end.\n"
    "\n"
    "  --optimize               check optimised code, not -G's; it is faster, and may hide a bug\n"
    "  --strict                 make warnings errors; also report volatile flags, plain loads\n"
    "                           that seed a compare-and-swap, writes after __ldg, and undefined\n"
    "                           bytes that are copied to the host\n"
    "  --show-headers           report what lies wholly inside the toolkit's headers\n"
    "  --suppressions FILE      leave out what its lines match, such as 'race my_kernel'\n"
    "  --json FILE              also write the findings as JSON\n"
    "  --sarif FILE             also write them as SARIF, for a CI service\n";

enum { OPTIMIZE = CLI_OWN_OPTIONS, STRICT, SHOW_HEADERS, SUPPRESSIONS, JSON, SARIF };

static const struct option options[] = {{"optimize", no_argument, NULL, OPTIMIZE},
                                        {"strict", no_argument, NULL, STRICT},
                                        {"show-headers", no_argument, NULL, SHOW_HEADERS},
                                        {"suppressions", required_argument, NULL, SUPPRESSIONS},
                                        {"json", required_argument, NULL, JSON},
                                        {"sarif", required_argument, NULL, SARIF},
                                        {0}};

typedef struct check {
    report report;
    bool optimises;
    const char *json, *sarif;
} check;

static gs_status read_option(void *data, int option, const char *value) {
    check *c = data;
    if (option == SUPPRESSIONS)
        return report_read_rules(&c->report, value);
    if (option == JSON || option == SARIF)
        *(option == JSON ? &c->json : &c->sarif) = value;
    else
        *(option == OPTIMIZE ? &c->optimises
          : option == STRICT ? &c->report.is_strict
                             : &c->report.shows_headers) = true;
    return GS_OK;
}

/* A report that cannot be written fails the check. It is then not tried again. */
static void write_file(report *r, const char **path, gs_status (*write)(gs_output *, report *)) {
    gs_output output;
    if (!*path)
        return;
    if (gs_output_open(&output, *path) == GS_OK &&
        gs_output_close(&output, write(&output, r), false) == GS_OK)
        return;
    fprintf(stderr, "gridstride: %s\n", gs_error_cause());
    report_add_gap(r, "report-not-written", "%s", gs_error_cause());
    *path = NULL;
}

static void write_files(check *c) {
    bool wants_sarif = c->sarif;
    write_file(&c->report, &c->json, report_write_json);
    write_file(&c->report, &c->sarif, report_write_sarif);
    if (wants_sarif && !c->sarif) /* the JSON may say that the check passed */
        write_file(&c->report, &c->json, report_write_json);
}

/* An earlier run's report must not be left to say that this one passed. */
static int end_without_run(check *c, const cli_observed *o) {
    c->report.program_status = o->status;
    report_add_gap(&c->report, "not-run", "the program was not run: %s",
                   o->target.signal ? "its build was interrupted" : gs_error_cause());
    write_files(c);
    cli_pass_on_signal(&o->target);
    return o->status;
}

static int run(check *c, cli_observed *o, int argc, char **argv) {
    int status = cli_target_read(
        &o->target, argc, argv,
        &(cli_extras){help, "--json found.json reduce.cu", options, read_option, c});
    if (status != CLI_GO_ON)
        return status;
    if (c->optimises && o->target.is_debug)
        return cli_usage_error("check", "--optimize and -G ask for different code");
    if (cli_check_output(&o->target, c->json) != GS_OK ||
        cli_check_output(&o->target, c->sarif) != GS_OK)
        return cli_usage_error("check", "%s", gs_error_cause());
    c->report.subject = cli_target_name(&o->target);
    cli_choose_checked_code(&o->target, c->optimises);
    const char *mode =
        gs_format(&c->report.arena, "check%s%s", c->report.is_strict ? " strict" : "",
                  c->optimises ? " optimize" : "");
    if (!cli_try_observed(o, mode))
        return end_without_run(c, o);
    gs_status presented = cli_present_findings(o, &c->report);
    if (presented == GS_OK)
        write_files(c);
    return cli_end_observed(o, presented, report_passes(&c->report));
}

int cli_check(int argc, char **argv) {
    check c = {0};
    report_start(&c.report);
    int status = run(&c, &(cli_observed){{{&c.report.arena}, {&c.report.arena}}}, argc, argv);
    gs_arena_free(&c.report.arena);
    return status;
}
