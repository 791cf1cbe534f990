/* Choosing the steps that carry out a job. Each source is compiled by an nvcc command of its own,
 * because each object needs its own PTX embedded. */
#include "cli/build/internal.h"

/* Returns the job's -o, or else the name that nvcc would make from the source's. */
static const char *output_for(cli_builder *builder, const cli_job *job, const char *source,
                              const char *suffix) {
    if (job->output)
        return job->output;
    const char *base = cli_base_name(source);
    const char *name =
        gs_format(&builder->arena, "%.*s.%s", (int)(cli_suffix(base) - base), base, suffix);
    return job->output_directory ? gs_format(&builder->arena, "%s/%s", job->output_directory, name)
                                 : name;
}

static gs_status compile_each(cli_builder *builder, const cli_job *job) {
    if (job->output && job->inputs.count > 1)
        return gs_fail(GS_ERROR_INVALID, "-o names one output, but there are %zu inputs",
                       job->inputs.count);
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *source = job->inputs.items[k];
        if (job->goal == GOAL_OBJECTS)
            GS_TRY(cli_compile(builder, job, source, output_for(builder, job, source, "o")));
        else
            GS_TRY(cli_compile_device_code(builder, job, source,
                                           output_for(builder, job, source, job->code_suffix)));
    }
    return GS_OK;
}

static gs_status compile_and_link(cli_builder *builder, const cli_job *job) {
    gs_strings objects = {.arena = &builder->arena};
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *input = job->inputs.items[k];
        const char *object = input;
        if (cli_is_source(job, input)) {
            object = cli_scratch_path(builder, ".o");
            GS_TRY(cli_compile(builder, job, input, object));
        }
        gs_strings_add(&objects, object);
    }
    return cli_link(builder, job, &objects, job->output);
}

/* Whether the job makes no object or program, as with -E, --dryrun or --version. */
static bool is_for_nvcc_alone(const cli_job *job) {
    const gs_strings *options = &job->options;
    bool is_dry_run = gs_strings_has(options, "--dryrun") || gs_strings_has(options, "-dryrun");
    bool may_have_inputs = job->inputs.count || gs_strings_has(options, "-optf") ||
                           gs_strings_has(options, "--options-file");
    return job->goal == GOAL_OTHER || is_dry_run || !may_have_inputs;
}

static gs_status leave_to_nvcc(cli_builder *builder, const cli_job *job) {
    gs_strings command = cli_nvcc_start(builder, job);
    gs_strings_extend(&command, job->dependencies.items);
    gs_strings_extend(&command, job->linking.items);
    gs_strings_extend(&command, job->inputs.items);
    gs_strings_add(&command, cli_debug_option(job));
    if (job->language)
        cli_add_option(&command, "-x", job->language);
    if (job->output_directory)
        cli_add_option(&command, "-odir", job->output_directory);
    return cli_nvcc_run(builder, &command, job->output);
}

gs_status cli_job_run(cli_builder *builder, const cli_job *job) {
    if (job->goal == GOAL_DEVICE_LINK)
        return cli_link_device_code(builder, output_for(builder, job, "a_dlink", "o"));
    if (is_for_nvcc_alone(job))
        return leave_to_nvcc(builder, job);
    if (job->goal == GOAL_OBJECTS || job->goal == GOAL_DEVICE_CODE)
        return compile_each(builder, job);
    return compile_and_link(builder, job);
}
