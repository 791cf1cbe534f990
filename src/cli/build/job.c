/* Reading nvcc's command line.
 *
 * One command line turns into several runs of nvcc, so each option has to be sorted by the step
 * that needs it. The table lists the options that need special treatment, and those whose value may
 * be the next word, which must not be mistaken for an input. Any other option goes to every step.
 */
#include "base/string.h"
#include "cli/build/internal.h"

typedef enum value_kind { NO_VALUE, ANY_VALUE, PATH_VALUE } value_kind;

typedef enum option_role {
    ROLE_COMMON,       /* passed to every step */
    ROLE_DEPENDENCIES, /* passed when compiling, to write a makefile's rules */
    ROLE_LINKING,      /* passed when linking */
    ROLE_GPU_ONLY,     /* dropped for the simulator, whose build it would disturb */
    ROLE_ARCHITECTURE, /* passed on for a GPU, and only noted for the simulator */
    ROLE_OPTIONS_FILE, /* passed to every step, but for the simulator without its architectures */

    /* These set a field of the job, from which each step makes its own options. */
    ROLE_GOAL,
    ROLE_OUTPUT,
    ROLE_OUTPUT_DIRECTORY,
    ROLE_LANGUAGE,
    ROLE_DEBUG,
    ROLE_LINE_INFO,
    ROLE_RELOCATABLE,

    /* These are ours, and nvcc does not know them. */
    ROLE_SIMULATED_ARCHITECTURE,
    ROLE_ONE_PTX
} option_role;

typedef struct known_option {
    const char *short_name, *long_name; /* one of them may be NULL */
    value_kind value;
    option_role role;
    cli_goal goal; /* for ROLE_GOAL */
} known_option;

static const known_option known_options[] = {
    /* short name, long name, value, role */
    {"-c", "--compile", NO_VALUE, ROLE_GOAL, .goal = GOAL_OBJECTS},
    {"-dw", "--device-w", NO_VALUE, ROLE_GOAL, .goal = GOAL_OBJECTS},
    {"-dc", "--device-c", NO_VALUE, ROLE_GOAL, .goal = GOAL_OBJECTS},
    {"-lib", "--lib", NO_VALUE, ROLE_GOAL, .goal = GOAL_ARCHIVE},
    {"-dlink", "--device-link", NO_VALUE, ROLE_GOAL, .goal = GOAL_DEVICE_LINK},
    {"-cubin", "--cubin", NO_VALUE, ROLE_GOAL, .goal = GOAL_DEVICE_CODE},
    {"-fatbin", "--fatbin", NO_VALUE, ROLE_GOAL, .goal = GOAL_DEVICE_CODE},
    {"-ptx", "--ptx", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-E", "--preprocess", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-M", "--generate-dependencies", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-MM", "--generate-nonsystem-dependencies", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-cuda", "--cuda", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-optix-ir", "--optix-ir", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},
    {"-ltoir", "--ltoir", NO_VALUE, ROLE_GOAL, .goal = GOAL_OTHER},

    {"-o", "--output-file", ANY_VALUE, ROLE_OUTPUT},
    {"-odir", "--output-directory", ANY_VALUE, ROLE_OUTPUT_DIRECTORY},
    {"-x", "--x", ANY_VALUE, ROLE_LANGUAGE},
    {"-G", "--device-debug", NO_VALUE, ROLE_DEBUG},
    {"-lineinfo", "--generate-line-info", NO_VALUE, ROLE_LINE_INFO},
    {"-rdc", "--relocatable-device-code", ANY_VALUE, ROLE_RELOCATABLE},
    {"-arch", "--gpu-architecture", ANY_VALUE, ROLE_ARCHITECTURE},
    {"-code", "--gpu-code", ANY_VALUE, ROLE_ARCHITECTURE},
    {"-gencode", "--generate-code", ANY_VALUE, ROLE_ARCHITECTURE},
    {NULL, "--arch", ANY_VALUE, ROLE_SIMULATED_ARCHITECTURE},
    {NULL, "--one-ptx", NO_VALUE, ROLE_ONE_PTX},

    {"-keep", "--keep", NO_VALUE, ROLE_GPU_ONLY},
    {"-keep-dir", "--keep-dir", ANY_VALUE, ROLE_GPU_ONLY},
    {"-save-temps", "--save-temps", NO_VALUE, ROLE_GPU_ONLY},
    {"-dlto", "--dlink-time-opt", NO_VALUE, ROLE_GPU_ONLY},
    {"-lto", "--lto", NO_VALUE, ROLE_GPU_ONLY},
    {"-gen-opt-lto", "--gen-opt-lto", NO_VALUE, ROLE_GPU_ONLY},

    {"-MD", "--generate-dependencies-with-compile", NO_VALUE, ROLE_DEPENDENCIES},
    {"-MMD", "--generate-nonsystem-dependencies-with-compile", NO_VALUE, ROLE_DEPENDENCIES},
    {"-MF", "--dependency-output", ANY_VALUE, ROLE_DEPENDENCIES},
    {"-MT", "--dependency-target-name", ANY_VALUE, ROLE_DEPENDENCIES},
    {"-MP", "--generate-dependency-targets", NO_VALUE, ROLE_DEPENDENCIES},

    {"-l", "--library", ANY_VALUE, ROLE_LINKING},
    {"-L", "--library-path", PATH_VALUE, ROLE_LINKING},
    {"-Xlinker", "--linker-options", ANY_VALUE, ROLE_LINKING},
    {"-cudart", "--cudart", ANY_VALUE, ROLE_LINKING},
    {"-cudadevrt", "--cudadevrt", ANY_VALUE, ROLE_LINKING},
    {"-link", "--link", NO_VALUE, ROLE_LINKING},
    {"-run", "--run", NO_VALUE, ROLE_LINKING},
    {"-run-args", "--run-args", ANY_VALUE, ROLE_LINKING},

    {"-include", "--pre-include", PATH_VALUE, ROLE_COMMON},
    {"-D", "--define-macro", ANY_VALUE, ROLE_COMMON},
    {"-U", "--undefine-macro", ANY_VALUE, ROLE_COMMON},
    {"-I", "--include-path", PATH_VALUE, ROLE_COMMON},
    {"-isystem", "--system-include", PATH_VALUE, ROLE_COMMON},
    {"-ccbin", "--compiler-bindir", ANY_VALUE, ROLE_COMMON},
    {"-arbin", "--archiver-binary", ANY_VALUE, ROLE_COMMON},
    {"-ldir", "--libdevice-directory", ANY_VALUE, ROLE_COMMON},
    {"-target-dir", "--target-directory", ANY_VALUE, ROLE_COMMON},
    {"-opt-info", "--optimization-info", ANY_VALUE, ROLE_COMMON},
    {"-O", "--optimize", ANY_VALUE, ROLE_COMMON},
    {"-Ofc", "--Ofast-compile", ANY_VALUE, ROLE_COMMON},
    {"-dopt", "--dopt", ANY_VALUE, ROLE_COMMON},
    {"-ftemplate-backtrace-limit", "--ftemplate-backtrace-limit", ANY_VALUE, ROLE_COMMON},
    {"-ftemplate-depth", "--ftemplate-depth", ANY_VALUE, ROLE_COMMON},
    {"-std", "--std", ANY_VALUE, ROLE_COMMON},
    {"-m", "--machine", ANY_VALUE, ROLE_COMMON},
    {"-Xcompiler", "--compiler-options", ANY_VALUE, ROLE_COMMON},
    {"-Xarchive", "--archive-options", ANY_VALUE, ROLE_COMMON},
    {"-Xptxas", "--ptxas-options", ANY_VALUE, ROLE_COMMON},
    {"-Xnvlink", "--nvlink-options", ANY_VALUE, ROLE_COMMON},
    {"-Xcudafe", NULL, ANY_VALUE, ROLE_COMMON},
    {"-Xfatbin", NULL, ANY_VALUE, ROLE_COMMON},
    {"-Xcicc", NULL, ANY_VALUE, ROLE_COMMON},
    {"-static-global-template-stub", "--static-global-template-stub", ANY_VALUE, ROLE_COMMON},
    {"-device-entity-has-hidden-visibility", "--device-entity-has-hidden-visibility", ANY_VALUE,
     ROLE_COMMON},
    {"-t", "--threads", ANY_VALUE, ROLE_COMMON},
    {"-split-compile", "--split-compile", ANY_VALUE, ROLE_COMMON},
    {"-split-compile-extended", "--split-compile-extended", ANY_VALUE, ROLE_COMMON},
    {"-fdevice-time-trace", "--fdevice-time-trace", ANY_VALUE, ROLE_COMMON},
    {"-time", "--time", ANY_VALUE, ROLE_COMMON},
    {"-e", "--entries", ANY_VALUE, ROLE_COMMON},
    {"-maxrregcount", "--maxrregcount", ANY_VALUE, ROLE_COMMON},
    {"-ftz", "--ftz", ANY_VALUE, ROLE_COMMON},
    {"-prec-div", "--prec-div", ANY_VALUE, ROLE_COMMON},
    {"-prec-sqrt", "--prec-sqrt", ANY_VALUE, ROLE_COMMON},
    {"-fmad", "--fmad", ANY_VALUE, ROLE_COMMON},
    {"-default-stream", "--default-stream", ANY_VALUE, ROLE_COMMON},
    {"-Werror", "--Werror", ANY_VALUE, ROLE_COMMON},
    {"-diag-error", "--diag-error", ANY_VALUE, ROLE_COMMON},
    {"-diag-suppress", "--diag-suppress", ANY_VALUE, ROLE_COMMON},
    {"-diag-warn", "--diag-warn", ANY_VALUE, ROLE_COMMON},
    {"-hls", "--host-linker-script", ANY_VALUE, ROLE_COMMON},
    {"-brief-diag", "--brief-diagnostics", ANY_VALUE, ROLE_COMMON},
    {"-jtd", "--jump-table-density", ANY_VALUE, ROLE_COMMON},
    {"-device-stack-protector", "--device-stack-protector", ANY_VALUE, ROLE_COMMON},
    {"-frandom-seed", "--frandom-seed", ANY_VALUE, ROLE_COMMON},
    {"-sanitize", "--sanitize", ANY_VALUE, ROLE_COMMON},
    {"-optf", "--options-file", ANY_VALUE, ROLE_OPTIONS_FILE},
    {"-compress-mode", "--compress-mode", ANY_VALUE, ROLE_COMMON},
};

static const known_option other_option = {.value = NO_VALUE, .role = ROLE_COMMON};

/* An option as the command line has it. */
typedef struct option {
    const known_option *known;
    const char *name;
    const char *value; /* or NULL */
} option;

static const known_option *find_option(const char *name) {
    for (size_t k = 0; k < GS_LENGTH(known_options); k++) {
        const known_option *known = &known_options[k];
        if ((known->short_name && strcmp(name, known->short_name) == 0) ||
            (known->long_name && strcmp(name, known->long_name) == 0))
            return known;
    }
    return &other_option;
}

bool cli_is_architecture_option(const char *name) {
    return find_option(name)->role == ROLE_ARCHITECTURE;
}

bool cli_is_file_option(const char *name) {
    return find_option(name)->role == ROLE_OPTIONS_FILE;
}

bool cli_takes_value(const char *name) {
    return find_option(name)->value != NO_VALUE;
}

/* Whether it is the option with that short name, in either of its spellings. */
static bool is_option(option given, const char *short_name) {
    return given.known->short_name && strcmp(given.known->short_name, short_name) == 0;
}

/* Reads the option at `*next`, and moves past it. A value may be given as `-o=file` or `-o file`,
 * and for -D, -U, -I and -L also as `-Ifolder`. */
static gs_status read_option(gs_arena *arena, const char *const **next, option *given) {
    const char *word = **next;
    ++*next;
    const char *equals = strchr(word, '=');
    const char *name = gs_substring(arena, word, strcspn(word, "="));
    const char *value = NULL;
    if (find_option(name)->value == NO_VALUE) {
        bool is_joined = strchr("DUIL", word[1]);
        name = is_joined ? gs_substring(arena, word, 2) : word;
        value = is_joined ? word + 2 : NULL;
    } else if (equals) {
        value = equals + 1;
    } else if (**next) {
        value = **next;
        ++*next;
    } else {
        return gs_fail(GS_ERROR_INVALID, "%s needs a value", word);
    }
    *given = (option){.known = find_option(name), .name = name, .value = value};
    return GS_OK;
}

/* Adds the option to the list of the step that needs it. */
static gs_status pass_on(cli_builder *builder, cli_job *job, option given) {
    bool is_library = !given.value && gs_starts_with(given.name, "-l");
    bool is_runtime =
        strcmp(given.name, "-lcudart") == 0 || strcmp(given.name, "-lcudart_static") == 0;
    if (is_runtime && !builder->is_for_gpu) /* the stand-in is always linked */
        return GS_OK;
    if (given.known->value == PATH_VALUE)
        GS_TRY(cli_plain_path(builder, given.value, &given.value));
    gs_strings *list = &job->options;
    if (given.known->role == ROLE_DEPENDENCIES)
        list = &job->dependencies;
    else if (given.known->role == ROLE_LINKING || is_library)
        list = &job->linking;
    gs_strings_extend(list, (const char *[]){given.name, given.value, NULL});
    return GS_OK;
}

static gs_status apply_option(cli_builder *builder, cli_job *job, option given) {
    if (is_option(given, "-dc"))
        job->is_relocatable = true;
    if (is_option(given, "-frandom-seed"))
        job->has_seed = true;
    if (is_option(given, "-run"))
        job->runs = true;

    switch (given.known->role) {
    case ROLE_COMMON:
    case ROLE_DEPENDENCIES:
    case ROLE_LINKING: return pass_on(builder, job, given);
    case ROLE_GPU_ONLY: return builder->is_for_gpu ? pass_on(builder, job, given) : GS_OK;
    case ROLE_ARCHITECTURE:
        if (builder->is_for_gpu)
            return pass_on(builder, job, given);
        gs_architecture_list(given.value, &job->architectures);
        break;
    case ROLE_OPTIONS_FILE:
        if (!builder->is_for_gpu)
            GS_TRY(cli_take_architectures(builder, job, &given.value));
        return pass_on(builder, job, given);
    case ROLE_GOAL:
        job->goal = given.known->goal;
        job->code_suffix = given.name + strspn(given.name, "-");
        if (job->goal == GOAL_OTHER)
            return pass_on(builder, job, given);
        break;
    case ROLE_OUTPUT: job->output = given.value; break;
    case ROLE_OUTPUT_DIRECTORY: job->output_directory = given.value; break;
    case ROLE_LANGUAGE: job->language = given.value; break;
    case ROLE_DEBUG: job->is_debug = true; break;
    case ROLE_LINE_INFO: break; /* all code that is not -G gets it anyway */
    case ROLE_RELOCATABLE:
        if (strcmp(given.value, "true") == 0)
            job->is_relocatable = true;
        break;
    case ROLE_SIMULATED_ARCHITECTURE:
        return gs_architecture_read(given.value, &builder->architecture);
    case ROLE_ONE_PTX: builder->wants_both = false; break;
    }
    return GS_OK;
}

gs_status cli_job_read(cli_builder *builder, const char *const *words, cli_job *job) {
    const gs_strings empty = {.arena = &builder->arena};
    bool has_link_option = false;
    *job = (cli_job){.inputs = empty,
                     .options = empty,
                     .dependencies = empty,
                     .linking = empty,
                     .architectures = empty,
                     .option_files = empty};
    while (*words) {
        const char *word = *words;
        if (word[0] != '-' || !word[1]) {
            gs_strings_add(&job->inputs, word);
            words++;
            continue;
        }
        option given;
        GS_TRY(read_option(&builder->arena, &words, &given));
        GS_TRY(apply_option(builder, job, given));
        if (is_option(given, "-link"))
            has_link_option = true;
    }
    if (has_link_option && job->goal == GOAL_DEVICE_LINK)
        job->goal = GOAL_PROGRAM;
    GS_TRY(cli_choose_architecture(builder, job));
    return gs_arena_status(&builder->arena);
}

bool cli_is_source(const cli_job *job, const char *path) {
    static const char *const built[] = {"", ".o", ".a", ".so", ".obj", ".lib", NULL};
    static const char *const sources[] = {".cu", ".c", ".cc", ".cpp", ".cxx", ".ptx", NULL};
    const char *suffix = cli_suffix(path);
    if (gs_is_one_of(suffix, built) || strstr(cli_base_name(path), ".so."))
        return false;
    return job->language || gs_is_one_of(suffix, sources);
}
