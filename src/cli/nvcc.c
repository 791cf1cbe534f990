/* `gridstride nvcc`. */
#include "base/library.h"
#include "cli/build/build.h"
#include "cli/cli.h"

#include <signal.h>
#include <string.h>

static const char help[] =
    "Usage: gridstride nvcc [--arch N] [--one-ptx] NVCC-ARGUMENTS...\n"
    "\n"
    "Stands in for nvcc, and builds objects, libraries and programs whose kernels run on the\n"
    "simulator. It takes nvcc's own arguments, which `nvcc --help` lists, and two more:\n"
    "\n"
    "  --arch N   the compute capability to simulate, in place of the project's choice; 7.5 if\n"
    "             neither this nor GRIDSTRIDE_SIM_ARCH says\n"
    "  --one-ptx  compile each source once, and not both optimised and with -G\n"
    "\n"
    "`gridstride run -- make` puts it on the PATH as nvcc.\n";

static void note_override(const cli_builder *b, const cli_job *job) {
    gs_text asked = {job->inputs.arena};
    bool compiles = false;
    for (size_t k = 0; k < job->inputs.count; k++)
        compiles |= cli_is_source(job, job->inputs.items[k]) &&
                    strcmp(cli_suffix(job->inputs.items[k]), ".cpp") != 0;
    for (size_t k = 0; k < job->architectures.count; k++)
        gs_text_format(&asked, "%s%s", k ? ", " : "", job->architectures.items[k]);
    if (compiles && asked.length &&
        strcmp(asked.data, gs_format(asked.arena, "%d", b->capability)) != 0)
        fprintf(stderr,
                "gridstride: note: building for the simulator's architecture, compute_%d, in place "
                "of %s; "
                "--arch changes it\n",
                b->capability, asked.data);
}

static gs_status stand_in(cli_builder *b, const char *const *words) {
    cli_job job;
    GS_TRY(cli_builder_open(b));
    if (gs_environment("GRIDSTRIDE_SIM_ARCH"))
        GS_TRY(cli_read_capability(gs_environment("GRIDSTRIDE_SIM_ARCH"), &b->capability));
    GS_TRY(cli_job_read(b, words, &job));
    note_override(b, &job);
    /* Such a file has room for one kind of PTX, so it gets the kind that will be run. */
    const char *wanted = gs_environment("GRIDSTRIDE_SIM_PTX");
    const bool makes_ptx = job.goal == GOAL_DEVICE_CODE || gs_strings_has(&job.options, "-ptx") ||
                           gs_strings_has(&job.options, "--ptx");
    job.is_debug_imposed = !job.is_debug && makes_ptx && wanted && strcmp(wanted, "debug") == 0;
    job.is_debug |= job.is_debug_imposed;
    GS_TRY(cli_job_run(b, &job));
    /* PyCUDA, for one, has these lines in its cache's keys. */
    if (gs_strings_has(&job.options, "--version") || gs_strings_has(&job.options, "-V"))
        printf("For the simulator of Gridstride %s\n", gs_version());
    return GS_OK;
}

int cli_nvcc(int argc, char **argv) {
    cli_builder b = {.capability = DEFAULT_CAPABILITY,
                     .wants_both = !gs_environment("GRIDSTRIDE_ONE_PTX")};
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        fputs(help, stdout);
        return 0;
    }
    int status = cli_builder_close(&b, stand_in(&b, (const char *const *)argv + 1));
    if (b.signal)
        raise(b.signal);
    return status;
}
