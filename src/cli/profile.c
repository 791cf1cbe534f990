/* `gridstride profile`: runs a target under the profiler, asks ptxas about its kernels, and prints
 * the counts. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/observed.h"
#include "report/json.h"

#include <string.h>
#include <strings.h>

static const char help[] =
    "Runs a CUDA program on the simulator, and counts what each source line of its optimised\n"
    "kernels does: memory sectors, bank conflicts, divergence, atomics and local memory. It\n"
    "prints the worst lines first, with advice. It does not measure or predict time.\n"
    "\n"
    "If the program fails, the exit status is the program's. Otherwise it is 1 if a kernel could\n"
    "not be simulated, no kernel ran, or a process could not be followed to its end.\n"
    "\n"
    "  --gpu NAME               work out occupancy for this GPU, such as a100 or t4\n"
    "                           (default: h100)\n"
    "  --json FILE              also write every count to FILE as JSON\n";

enum { GPU = CLI_OWN_OPTIONS, JSON };

static const struct option options[] = {
    {"gpu", required_argument, NULL, GPU}, {"json", required_argument, NULL, JSON}, {0}};

typedef struct profile {
    report_profile counts;
    const char *json;
} profile;

static gs_status read_gpu(report_profile *counts, const char *name) {
    gs_text known = {.arena = &counts->arena};
    for (counts->gpu = report_gpus; counts->gpu->key; counts->gpu++) {
        if (strcasecmp(name, counts->gpu->key) == 0 || strcasecmp(name, counts->gpu->name) == 0)
            return GS_OK;
        gs_text_format(&known, "%s%s", known.length ? ", " : "", counts->gpu->key);
    }
    return gs_fail(GS_ERROR_INVALID, "'%s' is not one of the GPUs that --gpu knows: %s", name,
                   gs_text_string(&known));
}

static gs_status read_option(void *data, int option, const char *value) {
    profile *p = data;
    if (option == GPU)
        return read_gpu(&p->counts, value);
    p->json = value;
    return GS_OK;
}

/* Reads the journals in the folder, prints the profile, and writes the JSON. */
static gs_status present(profile *command, const char *folder) {
    report_profile *p = &command->counts;
    gs_output output;
    GS_TRY(report_journal_read(&p->arena, folder, report_read_counts, p));
    cli_ask_ptxas(p, folder);
    GS_TRY(report_finish_profile(p));
    fputs(report_profile_text(p), stderr);
    if (!command->json)
        return GS_OK;
    GS_TRY(gs_output_open(&output, command->json));
    return gs_output_close(&output, report_write_profile(&output, p), false);
}

static int run(profile *p, cli_observed *o, int argc, char **argv) {
    const report_profile *counts = &p->counts;
    const cli_extras extras = {.help = help,
                               .example = "--gpu a100 transpose.cu",
                               .options = options,
                               .read = read_option,
                               .data = p};
    int status = cli_target_read(&o->target, argc, argv, &extras);
    if (status != CLI_GO_ON)
        return status;
    if (cli_check_output(&o->target, p->json) != GS_OK)
        return cli_usage_error("profile", "%s", gs_error_cause());
    o->target.wants_both = !o->target.is_debug && !o->target.is_one_ptx;
    if (!cli_run_observed(o, "profile"))
        return o->status;
    gs_status presented = present(p, o->folder);
    bool is_complete = counts->kernel_count && !counts->refusals.count && !counts->is_incomplete;
    return cli_end_observed(o, presented, is_complete);
}

int cli_profile(int argc, char **argv) {
    profile p = {.counts = {.gpu = report_gpus}};
    cli_observed observed = {.target = cli_empty_target(&p.counts.arena)};
    int status = run(&p, &observed, argc, argv);
    gs_arena_free(&p.counts.arena);
    return status;
}
