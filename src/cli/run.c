/* `gridstride run`. */
#include "cli/cli.h"
#include "cli/target.h"

#include <stdio.h>

static const char help[] =
    "Builds CUDA sources and runs them: on the GPU if there is one, else on the simulator. Or "
    "runs\n"
    "what `gridstride nvcc` built; or a command, such as make, with that on the PATH as nvcc.\n"
    "The output and the exit status are the program's. Simulated timings are not a GPU's.\n"
    "\n";

int cli_run(int argc, char **argv) {
    gs_arena arena = {0};
    cli_target target = {{&arena}, {&arena}};
    int status = cli_target_read(&target, argc, argv, &(cli_extras){help, "saxpy.cu -- 1000"});
    if (status == CLI_GO_ON)
        status = cli_target_run(&target);
    if (target.ending.has_timed_out)
        fprintf(stderr, "gridstride: " CLI_TIMED_OUT "\n", target.timeout);
    cli_pass_on_signal(&target);
    gs_arena_free(&arena);
    return status;
}
