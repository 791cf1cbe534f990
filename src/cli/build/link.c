/* Linking programs, shared libraries and archives.
 *
 * For the simulator, device code is not linked here at all. Each object registers its PTX when the
 * program starts, and the runtime's stand-in resolves the references between them. */
#include "cli/build/internal.h"

#include <string.h>

/* NVIDIA's wheels are not on the loader's path, so the program gets a run path to them. */
static gs_status add_nvidia_libraries(cli_builder *builder, gs_strings *command) {
    const char *libraries;
    GS_TRY(cli_plain_path(builder, builder->toolkit.libraries, &libraries));
    cli_add_option(command, "-L", libraries);
    cli_add_option(command, "-Xlinker", gs_format(&builder->arena, "-rpath,%s", libraries));
    return GS_OK;
}

static void add_stand_in(cli_builder *builder, gs_strings *command) {
    const char *shim_libraries = gs_format(&builder->arena, "%s/lib64", builder->toolkit.shim);
    const char *run_path = builder->toolkit.runtime_directory;
    /* nvcc gives -Xlinker's value to a shell without quotes, and a colon would split a run path. */
    if (!cli_is_plain(run_path) || strpbrk(run_path, " ':;&()<>|"))
        run_path = shim_libraries;
    gs_strings_add(command, "-nodlink");
    cli_add_option(command, "-L", shim_libraries);
    /* This avoids -l, which CMake would copy to its own links without the run path that it needs.
     */
    cli_add_option(
        command, "-Xlinker",
        gs_format(&builder->arena,
                  "-rpath,%s,--push-state,--no-as-needed,--library=gridstride-cudart,--pop-state",
                  run_path));
}

gs_status cli_link(cli_builder *builder, const cli_job *job, const gs_strings *objects,
                   const char *output) {
    gs_strings command = cli_nvcc_start(builder, job);
    for (size_t k = 0; k < objects->count; k++) {
        const char *object;
        GS_TRY(cli_plain_path(builder, objects->items[k], &object));
        gs_strings_add(&command, object);
    }
    if (job->goal == GOAL_ARCHIVE)
        gs_strings_add(&command, "-lib");
    else if (builder->is_for_gpu)
        GS_TRY(add_nvidia_libraries(builder, &command));
    else
        add_stand_in(builder, &command);
    gs_strings_extend(&command, job->linking.items);
    return cli_nvcc_run(builder, &command, output);
}

/* There is nothing to link, but the project's build expects an object, so it gets an empty one. */
gs_status cli_link_device_code(cli_builder *builder, const char *output) {
    static const char text[] = "typedef int nothing;\n";
    const char *source = cli_scratch_path(builder, ".c");
    const cli_job no_options = {0};
    gs_strings command = cli_nvcc_start(builder, &no_options);
    GS_TRY(gs_file_write(source, text, strlen(text)));
    cli_add_option(&command, "-c", source);
    return cli_nvcc_run(builder, &command, output);
}
