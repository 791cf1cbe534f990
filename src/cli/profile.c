/* `gridstride profile`. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/observed.h"
#include "report/json.h"

#include <string.h>
#include <strings.h>

static const char help[] =
    "Runs a CUDA program on the simulator, and counts what its optimised kernels do, by source "
    "line:\n"
    "sectors, bank conflicts, divergence, atomics and local memory. It prints the worst lines "
    "first,\n"
    "with advice, and claims no timings. The exit status is the program's if that is not 0; else "
    "1\n"
    "if a kernel was refused or none ran.\n"
    "\n"
    "  --gpu NAME               give the occupancy on this GPU, not the h100; such as a100 or t4\n"
    "  --json FILE              also write every count as JSON\n";

enum { GPU = CLI_OWN_OPTIONS, JSON };

static const struct option options[] = {
    {"gpu", required_argument, NULL, GPU}, {"json", required_argument, NULL, JSON}, {0}};

typedef struct profile {
    report_profile counts;
    const char *json;
} profile;

static gs_status read_option(void *data, int option, const char *value) {
    profile *p = data;
    gs_text names = {&p->counts.arena};
    if (option == JSON) {
        p->json = value;
        return GS_OK;
    }
    for (p->counts.gpu = report_gpus; p->counts.gpu->key; p->counts.gpu++) {
        if (strcasecmp(value, p->counts.gpu->key) == 0 ||
            strcasecmp(value, p->counts.gpu->name) == 0)
            return GS_OK;
        gs_text_format(&names, "%s%s", names.length ? ", " : "", p->counts.gpu->key);
    }
    return gs_fail(GS_ERROR_INVALID, "'%s' is not one of the GPUs: %s", value,
                   gs_text_string(&names));
}

static gs_status present(profile *own, const char *folder) {
    report_profile *p = &own->counts;
    gs_output output;
    GS_TRY(report_journal_read(&p->arena, folder, report_read_counts, p));
    cli_ask_ptxas(p, folder);
    GS_TRY(report_finish_profile(p));
    fputs(report_profile_text(p), stderr);
    if (!own->json)
        return GS_OK;
    GS_TRY(gs_output_open(&output, own->json));
    return gs_output_close(&output, report_write_profile(&output, p), false);
}

static int run(profile *p, cli_observed *o, int argc, char **argv) {
    const report_profile *counts = &p->counts;
    int status =
        cli_target_read(&o->target, argc, argv,
                        &(cli_extras){help, "--gpu a100 transpose.cu", options, read_option, p});
    if (status != CLI_GO_ON)
        return status;
    if (cli_check_output(&o->target, p->json) != GS_OK)
        return cli_usage_error("profile", "%s", gs_error_cause());
    o->target.wants_both = !o->target.is_debug && !o->target.is_one_ptx;
    if (!cli_run_observed(o, "profile"))
        return o->status;
    gs_status presented = present(p, o->folder);
    return cli_end_observed(
        o, presented, counts->kernel_count && !counts->refusals.count && !counts->is_incomplete);
}

int cli_profile(int argc, char **argv) {
    profile p = {{report_gpus}};
    int status = run(&p, &(cli_observed){{{&p.counts.arena}, {&p.counts.arena}}}, argc, argv);
    gs_arena_free(&p.counts.arena);
    return status;
}
