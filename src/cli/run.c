/* `gridstride run`: runs a target with no tool observing it. */
#include "cli/cli.h"
#include "cli/target.h"

#include <stdio.h>

static const char help[] =
    "Builds CUDA sources and runs the program: on the GPU if there is one, and otherwise on the\n"
    "simulator. It can also run a Python script, an executable that `gridstride nvcc` built, or\n"
    "a command such as make, which then finds `gridstride nvcc` on its PATH as nvcc.\n"
    "\n"
    "The output and the exit status are the program's. Times that are measured on the simulator\n"
    "say nothing about a GPU.\n"
    "\n";

int cli_run(int argc, char **argv) {
    const cli_extras extras = {.help = help, .example = "saxpy.cu -- 1000"};
    gs_arena arena = {0};
    cli_target target = cli_empty_target(&arena);
    int status = cli_target_read(&target, argc, argv, &extras);
    if (status == CLI_GO_ON)
        status = cli_target_run(&target);
    if (target.ending.has_timed_out)
        fprintf(stderr, "gridstride: " CLI_TIMED_OUT "\n", target.timeout);
    cli_pass_on_signal(&target);
    gs_arena_free(&arena);
    return status;
}
