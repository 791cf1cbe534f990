/* Reading nvcc's command line. */
#include "cli/build/build.h"

#include <string.h>

/* Options whose value may be the next word. Each list has a space after every name. */
static const char takes_value[] =
    "-o --output-file -include --pre-include -l --library -D --define-macro -U --undefine-macro -I "
    "--include-path -isystem --system-include -L --library-path -odir --output-directory -ccbin "
    "--compiler-bindir -arbin --archiver-binary -cudart --cudart -cudadevrt --cudadevrt -ldir "
    "--libdevice-directory -target-dir --target-directory -opt-info --optimization-info -O "
    "--optimize "
    "-Ofc --Ofast-compile -dopt --dopt -ftemplate-backtrace-limit --ftemplate-backtrace-limit "
    "-ftemplate-depth --ftemplate-depth -x --x -std --std -m --machine -Xcompiler "
    "--compiler-options "
    "-Xlinker --linker-options -Xarchive --archive-options -Xptxas --ptxas-options -Xnvlink "
    "--nvlink-options -Xcudafe -Xfatbin -Xcicc -static-global-template-stub "
    "--static-global-template-stub "
    "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility -t --threads "
    "-split-compile --split-compile -split-compile-extended --split-compile-extended "
    "-fdevice-time-trace --fdevice-time-trace -keep-dir --keep-dir -time --time -run-args "
    "--run-args "
    "-MT --dependency-target-name -MF --dependency-output -arch --gpu-architecture -code "
    "--gpu-code "
    "-gencode --generate-code -rdc --relocatable-device-code -e --entries -maxrregcount "
    "--maxrregcount "
    "-ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad -default-stream "
    "--default-stream -Werror --Werror -diag-error --diag-error -diag-suppress --diag-suppress "
    "-diag-warn --diag-warn -hls --host-linker-script -brief-diag --brief-diagnostics -jtd "
    "--jump-table-density -device-stack-protector --device-stack-protector -frandom-seed "
    "--frandom-seed -sanitize --sanitize -optf --options-file -compress-mode --compress-mode "
    "--arch ";

static const char overridden[] = "-keep --keep -keep-dir --keep-dir -save-temps --save-temps -dlto "
                                 "--dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto ";
static const char for_rules[] =
    "-MD --generate-dependencies-with-compile -MMD "
    "--generate-nonsystem-dependencies-with-compile -MF --dependency-output "
    "-MT --dependency-target-name -MP --generate-dependency-targets ";
static const char for_linking[] =
    "-l --library -L --library-path -Xlinker --linker-options -cudart --cudart "
    "-cudadevrt --cudadevrt -link --link -run --run -run-args --run-args ";
static const char with_paths[] =
    "-I --include-path -isystem --system-include -include --pre-include -L "
    "--library-path ";

static const struct {
    const char *names;
    cli_goal goal;
} goals[] = {
    {"-c --compile -dc --device-c -dw --device-w ", GOAL_OBJECTS},
    {"-lib --lib ", GOAL_ARCHIVE},
    {"-dlink --device-link ", GOAL_DEVICE_LINK},
    {"-cubin --cubin -fatbin --fatbin ", GOAL_DEVICE_CODE},
    {"-ptx --ptx -E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies "
     "-cuda --cuda -optix-ir --optix-ir -ltoir --ltoir ",
     GOAL_OTHER}};

static bool is_among(const char *name, const char *list) {
    size_t length = strlen(name);
    for (; *list; list = strchr(list, ' ') + 1)
        if (strncmp(list, name, length) == 0 && list[length] == ' ')
            return true;
    return false;
}

typedef struct option {
    const char *name, *value; /* the second may be NULL */
} option;

static gs_status read_option(gs_arena *arena, const char *const **next, option *o) {
    const char *word = *(*next)++;
    *o = (option){gs_substring(arena, word, strcspn(word, "=")), strchr(word, '=')};
    o->value += o->value != NULL;
    if (!is_among(o->name, takes_value) && word[1] && strchr("DUIL", word[1]))
        *o = (option){gs_substring(arena, word, 2), word + 2};
    else if (!is_among(o->name, takes_value))
        *o = (option){word};
    else if (!o->value && !(o->value = *(*next)++))
        return gs_fail(GS_ERROR_INVALID, "%s needs a value", word);
    return GS_OK;
}

static void add_architectures(cli_job *job, const char *value) {
    gs_arena *arena = job->architectures.arena;
    bool has_number = false;
    for (const char *c = value; (c = strchr(c, '_')); c++) {
        const char *number = gs_substring(arena, c + 1, strspn(c + 1, "0123456789af"));
        has_number = true;
        if (!gs_strings_has(&job->architectures, number))
            gs_strings_add(&job->architectures, number);
    }
    if (!has_number)
        gs_strings_add(&job->architectures, value);
}

/* True if the option has been dealt with, and is not to be passed on. */
static bool take(const cli_builder *b, cli_job *job, option o) {
    job->is_relocatable |= is_among(o.name, "-dc --device-c ") ||
                           (is_among(o.name, "-rdc --relocatable-device-code ") && o.value &&
                            !strcmp(o.value, "true"));
    job->has_seed |= is_among(o.name, "-frandom-seed --frandom-seed ");
    job->runs |= is_among(o.name, "-run --run ");
    for (size_t k = 0; k < GS_LENGTH(goals); k++) {
        if (is_among(o.name, goals[k].names)) {
            job->goal = goals[k].goal;
            job->code_suffix = o.name + strspn(o.name, "-");
            return job->goal != GOAL_OTHER;
        }
    }
    if (is_among(o.name, "-o --output-file "))
        job->output = o.value;
    else if (is_among(o.name, "-odir --output-directory "))
        job->output_directory = o.value;
    else if (is_among(o.name, "-x --x "))
        job->language = o.value;
    else if (is_among(o.name, "-G --device-debug "))
        job->is_debug = true;
    else if (!b->is_for_gpu &&
             is_among(o.name,
                      "-arch --gpu-architecture -code --gpu-code -gencode --generate-code "))
        add_architectures(job, o.value);
    else
        return is_among(o.name, "-lineinfo --generate-line-info -rdc --relocatable-device-code ") ||
               (!b->is_for_gpu && is_among(o.name, overridden));
    return true;
}

static gs_status pass_on(cli_builder *b, cli_job *job, option o) {
    bool is_library = !o.value && strncmp(o.name, "-l", 2) == 0;
    gs_strings *list = is_among(o.name, for_rules)                   ? &job->dependencies
                       : is_library || is_among(o.name, for_linking) ? &job->linking
                                                                     : &job->options;
    if (o.value && is_among(o.name, with_paths))
        GS_TRY(cli_plain_path(b, o.value, &o.value));
    if (!b->is_for_gpu && is_among(o.name, "-lcudart -lcudart_static "))
        return GS_OK;
    gs_strings_extend(list, (const char *[]){o.name, o.value, NULL});
    return GS_OK;
}

gs_status cli_job_read(cli_builder *b, const char *const *words, cli_job *job) {
    gs_arena *arena = &b->arena;
    bool links = false;
    *job = (cli_job){.inputs = {arena}, {arena}, {arena}, {arena}, {arena}};
    while (*words) {
        option o;
        if (**words != '-' || !(*words)[1]) {
            gs_strings_add(&job->inputs, *words++);
            continue;
        }
        GS_TRY(read_option(arena, &words, &o));
        links |= is_among(o.name, "-link --link ");
        if (strcmp(o.name, "--arch") == 0)
            GS_TRY(cli_read_capability(o.value, &b->capability));
        else if (strcmp(o.name, "--one-ptx") == 0)
            b->wants_both = false;
        else if (!take(b, job, o))
            GS_TRY(pass_on(b, job, o));
    }
    if (links && job->goal == GOAL_DEVICE_LINK)
        job->goal = GOAL_PROGRAM;
    return gs_arena_status(arena);
}
