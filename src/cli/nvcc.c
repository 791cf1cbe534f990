/* `gridstride nvcc`: takes nvcc's arguments, and builds for the simulator. */
#include "base/library.h"
#include "cli/build/build.h"
#include "cli/cli.h"

#include <signal.h>
#include <string.h>

static const char help[] =
    "Usage: gridstride nvcc [--arch N] [--one-ptx] NVCC-ARGUMENTS...\n"
    "\n"
    "Takes the place of nvcc, and builds objects, libraries and programs whose kernels run on\n"
    "the simulator. It accepts nvcc's own arguments, which `nvcc --help` lists, and two more:\n"
    "\n"
    "  --arch N   build for this architecture, such as 80 or 90a, whatever -arch or -gencode\n"
    "             asks for (default: GRIDSTRIDE_SIM_ARCH if that is set, or else the highest\n"
    "             of 80, 86, 89, 90 and 90a that they ask for, or else 75)\n"
    "  --one-ptx  build faster, by compiling each source only once and not both with and\n"
    "             without -G\n"
    "\n"
    "To build a whole project this way, run `gridstride run -- make`, which puts this command\n"
    "on the PATH as nvcc.\n";

/* A file of device code has room for only one kind of PTX. Under a command that runs -G code, such
 * as `gridstride check`, it therefore gets that kind. */
static void impose_debug(cli_job *job) {
    const char *wanted = gs_environment("GRIDSTRIDE_SIM_PTX");
    const bool makes_ptx = job->goal == GOAL_DEVICE_CODE || gs_strings_has(&job->options, "-ptx") ||
                           gs_strings_has(&job->options, "--ptx");
    if (!job->is_debug && makes_ptx && wanted && strcmp(wanted, "debug") == 0) {
        job->is_debug = true;
        job->is_debug_imposed = true;
    }
}

static gs_status build(cli_builder *b, const char *const *words) {
    cli_job job;
    GS_TRY(cli_builder_open(b));
    GS_TRY(gs_architecture_from_environment(&b->architecture));
    GS_TRY(cli_job_read(b, words, &job));
    cli_note_architecture(b, &job);
    impose_debug(&job);
    GS_TRY(cli_job_run(b, &job));
    /* Tools such as PyCUDA put this output in their caches' keys, so it must differ from nvcc's. */
    if (gs_strings_has(&job.options, "--version") || gs_strings_has(&job.options, "-V"))
        printf("For the simulator of Gridstride %s\n", gs_version());
    return GS_OK;
}

int cli_nvcc(int argc, char **argv) {
    cli_builder b = {.wants_both = !gs_environment("GRIDSTRIDE_ONE_PTX")};
    if (argc == 2 && cli_is_help(argv[1])) {
        fputs(help, stdout);
        return 0;
    }
    int status = cli_builder_close(&b, build(&b, (const char *const *)argv + 1));
    if (b.signal)
        raise(b.signal);
    return status;
}
