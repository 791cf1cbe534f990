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
    "  --arch N   simulate this compute capability, whatever -arch or -gencode asks for\n"
    "             (default: GRIDSTRIDE_SIM_ARCH if that is set, and otherwise 7.5)\n"
    "  --one-ptx  build faster, by compiling each source only once and not both with and\n"
    "             without -G\n"
    "\n"
    "To build a whole project this way, run `gridstride run -- make`, which puts this command\n"
    "on the PATH as nvcc.\n";

static bool may_compile_device_code(const cli_job *job) {
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *input = job->inputs.items[k];
        if (cli_is_source(job, input) && strcmp(cli_suffix(input), ".cpp") != 0)
            return true;
    }
    return false;
}

/* Tells the user if the simulator's architecture overrides those that the project asked for. */
static void note_override(cli_builder *b, const cli_job *job) {
    gs_text asked = {.arena = &b->arena};
    for (size_t k = 0; k < job->architectures.count; k++)
        gs_text_format(&asked, "%s%s", k ? ", " : "", job->architectures.items[k]);
    if (may_compile_device_code(job) && asked.length &&
        strcmp(asked.data, gs_format(&b->arena, "%d", b->capability)) != 0)
        fprintf(stderr,
                "gridstride: note: building for the simulator's architecture, compute_%d, in place "
                "of %s; use --arch to simulate another\n",
                b->capability, asked.data);
}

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
    const char *capability = gs_environment("GRIDSTRIDE_SIM_ARCH");
    cli_job job;
    GS_TRY(cli_builder_open(b));
    if (capability)
        GS_TRY(cli_read_capability(capability, &b->capability));
    GS_TRY(cli_job_read(b, words, &job));
    note_override(b, &job);
    impose_debug(&job);
    GS_TRY(cli_job_run(b, &job));
    /* Tools such as PyCUDA put this output in their caches' keys, so it must differ from nvcc's. */
    if (gs_strings_has(&job.options, "--version") || gs_strings_has(&job.options, "-V"))
        printf("For the simulator of Gridstride %s\n", gs_version());
    return GS_OK;
}

int cli_nvcc(int argc, char **argv) {
    cli_builder b = {.capability = DEFAULT_CAPABILITY,
                     .wants_both = !gs_environment("GRIDSTRIDE_ONE_PTX")};
    if (argc == 2 && cli_is_help(argv[1])) {
        fputs(help, stdout);
        return 0;
    }
    int status = cli_builder_close(&b, build(&b, (const char *const *)argv + 1));
    if (b.signal)
        raise(b.signal);
    return status;
}
