/* nvcc's steps. */
#include "base/library.h"
#include "cli/build/build.h"
#include "jit/source.h"
#include "ptx/notes.h"
#include "ptx/ptx.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_cuda(const cli_job *job, const char *path) {
    return job->language ? strcmp(job->language, "cu") == 0 : strcmp(cli_suffix(path), ".cu") == 0;
}

bool cli_is_source(const cli_job *job, const char *path) {
    const char *suffix = gs_format(job->inputs.arena, "%s ", cli_suffix(path));
    bool is_built = strstr(".o .a .so .obj .lib ", suffix) || strstr(cli_base_name(path), ".so.");
    return !is_built && (job->language || strstr(".cu .c .cc .cpp .cxx .ptx ", suffix));
}

static void add(gs_strings *command, const char *first, const char *second) {
    gs_strings_extend(command, (const char *[]){first, second, NULL});
}

static gs_strings start_command(cli_builder *b, const cli_job *job) {
    gs_strings command = {&b->arena};
    bool has_architecture = false;
    add(&command,
        b->is_for_gpu ? gs_format(&b->arena, "%s/nvidia/bin/nvcc", b->toolkit.likeness)
                      : gs_format(&b->arena, "%s/real/nvcc", b->toolkit.likeness),
        NULL);
    for (size_t k = 0; k < job->options.count; k++)
        has_architecture |=
            strstr("-arch --gpu-architecture -gencode --generate-code", job->options.items[k]) &&
            strlen(job->options.items[k]) > 4;
    if (!b->is_for_gpu)
        add(&command, "-gencode",
            gs_format(&b->arena, "arch=compute_%d,code=compute_%d", b->capability, b->capability));
    else if (!has_architecture)
        add(&command, "-arch", gs_format(&b->arena, "sm_%d", b->capability));
    /* Reports cite the host's lines too. A project's own -g comes later, and wins. */
    if (!b->is_for_gpu)
        add(&command, "-Xcompiler", "-g1");
    gs_strings_extend(&command, job->options.items);
    if (job->is_relocatable)
        add(&command, "-rdc=true", NULL);
    return command;
}

static gs_status finish_command(cli_builder *b, gs_strings *command, const char *output) {
    /* nvcc removes whatever is in an archive's place, even a device. */
    bool is_direct = !output || (cli_is_plain(output) &&
                                 !(gs_strings_has(command, "-lib") && cli_is_special(output)));
    const char *made = is_direct ? output : cli_scratch_path(b, ".out");
    if (made)
        add(command, "-o", made);
    GS_TRY(cli_execute(b, command));
    return cli_deliver(b, made, output);
}

static gs_status start_compiling(cli_builder *b, const cli_job *job, const char *source,
                                 gs_strings *command) {
    const char *plain;
    *command = start_command(b, job);
    GS_TRY(cli_plain_source(b, source, command, &plain));
    if (job->language)
        add(command, "-x", job->language);
    add(command, plain, NULL);
    return GS_OK;
}

gs_status cli_describe_preprocessor(cli_builder *b, const cli_job *job, const char *language,
                                    char **text) {
    const char *empty = cli_scratch_path(b, ".c");
    gs_strings command = {&b->arena};
    gs_strings_extend(&command, (const char *[]){"env", "LC_ALL=C", NULL});
    gs_strings_extend(&command, start_command(b, job).items);
    gs_strings_extend(&command, (const char *[]){"-E", "-x", language, empty, "-Xcompiler", "-v",
                                                 "-o", cli_scratch_path(b, ".i"), NULL});
    GS_TRY(gs_file_write(empty, "", 0));
    gs_status status = cli_execute(b, &command);
    b->exit_status = 0;
    return status ? status : gs_file_read(&b->arena, b->log, PTX_MAX_BYTES, text, &(size_t){0});
}

/* ptxas does not run, so the PTX gets a note of the limit that it would have been given. */
static void note_max_registers(const cli_job *job, gs_text *ptx) {
    const char *const from_environment[] = {gs_environment("NVCC_PREPEND_FLAGS"),
                                            gs_environment("NVCC_APPEND_FLAGS")};
    gs_strings options = {ptx->arena};
    gs_strings_extend(&options, job->options.items);
    for (size_t k = 0; k < GS_LENGTH(from_environment); k++)
        if (from_environment[k])
            gs_strings_add(&options, from_environment[k]);
    ptx_write_max_registers(ptx, ptx_max_registers_among(options.items, options.count));
}

/* The other kind of PTX is a convenience, so a build that fails only for that kind still stands. */
static bool make_other_ptx(cli_builder *b, const cli_job *job, const gs_strings *common,
                           const char *path) {
    gs_strings command = {&b->arena};
    const char *log = b->log;
    gs_strings_extend(&command, common->items);
    add(&command, job->is_debug ? "-lineinfo" : "-G", "-ptx");
    b->log = cli_scratch_path(b, ".log");
    bool is_made = b->wants_both && finish_command(b, &command, path) == GS_OK;
    b->log = log;
    b->exit_status = 0;
    return is_made;
}

static void define_ptx(gs_text *hook, const char *kind, const char *file, const char *notes) {
    gs_text_format(hook, "#define GS_%s_FILE \"%s\"\n", kind, file);
    gs_text_format(hook, "#define GS_%s_NOTES \"%s\"\n", kind, notes);
}

/* The host's compiler embeds the PTX that nvcc has kept, by way of standin/hook.h. */
static gs_status add_hook(cli_builder *b, const cli_job *job, const char *source,
                          gs_strings *command, const char **ptx) {
    gs_arena *arena = &b->arena;
    const char *plain = command->items[command->count - 1];
    const char *folder = cli_scratch_path(b, "");
    const char *other = gs_format(arena, "%s/other", folder);
    const char *own = *ptx = gs_format(arena, "%s/own", folder);
    const char *name = cli_base_name(plain);
    char real[PATH_MAX];
    gs_digest seed = {0};
    /* Both compilations must give private symbols the same names. */
    gs_digest_string(&seed, realpath(source, real) ? real : source);
    for (size_t k = 0; k < job->options.count; k++)
        gs_digest_string(&seed, job->options.items[k]);
    if (!job->has_seed)
        add(command, gs_format(arena, "--frandom-seed=%u", (unsigned)seed.low), NULL);
    GS_TRY(gs_directory_make(gs_format(arena, "%s/crt", folder)));
    if (symlink(gs_format(arena, "%.*s.ptx", (int)(cli_suffix(name) - name), name), own) != 0)
        return gs_fail(GS_ERROR_IO, "cannot create %s", own);
    gs_text notes = {arena};
    note_max_registers(job, &notes);
    const char *own_notes = gs_format(arena, "%s/notes", folder);
    const char *other_notes = own_notes;
    GS_TRY(gs_file_write(own_notes, gs_text_string(&notes), notes.length));
    if (!make_other_ptx(b, job, command, other)) {
        GS_TRY(gs_file_write(other, "", 0));
        other_notes = other;
    }
    GS_TRY(gs_file_write_in(arena, folder, "crt/gs_record.h", gs_embedded_text("gs_record.h")));
    gs_text hook = {arena};
    gs_text_add(&hook, "#pragma GCC system_header\n");
    define_ptx(&hook, job->is_debug ? "DEBUG" : "OPTIMISED", own, own_notes);
    define_ptx(&hook, job->is_debug ? "OPTIMISED" : "DEBUG", other, other_notes);
    gs_text_format(&hook, "#define GS_IS_DEBUG %d\n", job->is_debug);
    gs_text_format(&hook, "#define GS_CAPABILITY %d\n", b->capability);
    gs_text_add(&hook, gs_embedded_text("gs_hook.h"));
    GS_TRY(gs_file_write_in(arena, folder, "crt/host_runtime.h", gs_text_string(&hook)));
    /* Link-time optimisation would look for the files when they are gone. */
    gs_strings_extend(
        command, (const char *[]){"--keep", "--keep-dir", folder, "-Xcompiler", "-fno-lto", NULL});
    return GS_OK;
}

/* A file of PTX becomes an object that only registers it, to be linked with the others. */
static gs_status wrap_ptx(cli_builder *b, const cli_job *job, const char *source,
                          const char *object) {
    gs_arena scratch = {0};
    const char *copy = cli_scratch_path(b, ".ptx");
    const char *wrapper = cli_scratch_path(b, ".c");
    char *text;
    size_t size;
    GS_TRY(gs_file_read(&b->arena, source, PTX_MAX_BYTES, &text, &size));
    gs_status status = ptx_parse(&scratch, text, true, &(ptx_module){0});
    gs_arena_free(&scratch);
    if (status != GS_OK || strlen(text) != size)
        return gs_fail(GS_ERROR_COMPILE, "%s: %s", source,
                       status ? gs_error_cause() : "the PTX has a NUL byte in it");
    const char *code = gs_format(
        &b->arena,
        "%s\n__asm__(\".pushsection .rodata\\nptx: .incbin \\\"%s\\\"\\n.byte 0\\n.popsection\");\n"
        "extern __attribute__((visibility(\"hidden\"))) const char ptx[];\n"
        "void **__cudaRegisterFatBinary(struct gs_wrapper *);\n"
        "static struct gs_record record = {GS_RECORD_MARK, GS_RECORD_VERSION, 1, 0, 0, %d, 0,\n"
        "                                  ptx, \"\"};\n"
        "static struct gs_wrapper wrapper = {0, 1, 0, &record};\n"
        "__attribute__((constructor)) static void start(void) { __cudaRegisterFatBinary(&wrapper); "
        "}\n",
        gs_embedded_text("gs_record.h"), copy, b->capability);
    gs_text noted = {&b->arena};
    gs_text_bytes(&noted, text, size);
    note_max_registers(job, &noted);
    GS_TRY(gs_file_write(copy, gs_text_string(&noted), noted.length));
    GS_TRY(gs_file_write(wrapper, code, strlen(code)));
    gs_strings command = start_command(b, &(cli_job){.inputs = job->inputs});
    gs_strings_extend(&command, (const char *[]){"-c", wrapper, "-Xcompiler", "-fPIC", NULL});
    return finish_command(b, &command, object);
}

gs_status cli_compile(cli_builder *b, const cli_job *job, const char *source, const char *object) {
    gs_strings command;
    const char *ptx = NULL;
    if (!b->is_for_gpu && !job->language && strcmp(cli_suffix(source), ".ptx") == 0)
        return wrap_ptx(b, job, source, object);
    GS_TRY(start_compiling(b, job, source, &command));
    if (!b->is_for_gpu && is_cuda(job, source))
        GS_TRY(add_hook(b, job, source, &command, &ptx));
    gs_strings_extend(&command, job->dependencies.items);
    add(&command, job->is_debug ? "-G" : "-lineinfo", "-c");
    GS_TRY(finish_command(b, &command, object));
    /* `gridstride run` makes no archives. */
    return ptx && job->is_relocatable && !b->log ? cli_add_device_symbols(b, ptx, object) : GS_OK;
}

gs_status cli_link(cli_builder *b, const cli_job *job, const gs_strings *objects,
                   const char *output) {
    gs_strings command = start_command(b, job);
    const char *plain;
    for (size_t k = 0; k < objects->count; k++) {
        GS_TRY(cli_plain_path(b, objects->items[k], &plain));
        add(&command, plain, NULL);
    }
    if (job->goal == GOAL_ARCHIVE) {
        add(&command, "-lib", NULL);
    } else if (b->is_for_gpu) {
        GS_TRY(cli_plain_path(b, b->toolkit.libraries, &plain));
        gs_strings_extend(&command,
                          (const char *[]){"-L", plain, "-Xlinker",
                                           gs_format(&b->arena, "-rpath,%s", plain), NULL});
    } else {
        const char *folder = gs_format(&b->arena, "%s/lib64", b->toolkit.likeness);
        const char *beside = b->toolkit.runtime_directory;
        beside = cli_is_plain(beside) && !strpbrk(beside, " ':;&()<>|") ? beside : folder;
        /* CMake would copy an -l to links of its own, but not the run path that it needs. */
        gs_strings_extend(
            &command,
            (const char *[]){
                "-nodlink", "-L", folder, "-Xlinker",
                gs_format(
                    &b->arena,
                    "-rpath,%s,--push-state,--no-as-needed,--library=gridstride-cudart,--pop-state",
                    beside),
                NULL});
    }
    gs_strings_extend(&command, job->linking.items);
    return finish_command(b, &command, output);
}

static const char *output_for(cli_builder *b, const cli_job *job, const char *source,
                              const char *suffix) {
    const char *name = cli_base_name(source);
    const char *folder = job->output_directory;
    if (job->output)
        return job->output;
    return gs_format(&b->arena, "%s%s%.*s.%s", folder ? folder : "", folder ? "/" : "",
                     (int)(cli_suffix(name) - name), name, suffix);
}

static gs_status append_to(const char *path, const gs_text *text) {
    FILE *file = fopen(path, "ae");
    const bool is_written = file && fwrite(text->data, text->length, 1, file) == 1;
    if (!file || fclose(file) != 0 || !is_written)
        return gs_fail(GS_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
    return GS_OK;
}

/* A cubin or a fat binary is PTX. If that is -G code only for the simulator's sake, the optimised
 * code goes with it, for counting registers. */
static gs_status compile_device_code(cli_builder *b, const cli_job *job, const char *source,
                                     const char *output) {
    const char *other = cli_scratch_path(b, ".ptx");
    gs_text notes = {&b->arena};
    gs_strings command;
    char *optimised;
    GS_TRY(start_compiling(b, job, source, &command));
    note_max_registers(job, &notes);
    if (job->is_debug_imposed && make_other_ptx(b, job, &command, other)) {
        GS_TRY(gs_file_read(&b->arena, other, PTX_MAX_BYTES, &optimised, &(size_t){0}));
        ptx_write_optimised(&notes, optimised);
    }
    gs_strings_extend(&command, job->dependencies.items);
    add(&command, job->is_debug ? "-G" : "-lineinfo", "-ptx");
    GS_TRY(finish_command(b, &command, output));
    return notes.length && !cli_is_special(output) ? append_to(output, &notes) : GS_OK;
}

static gs_status compile_each(cli_builder *b, const cli_job *job) {
    if (job->output && job->inputs.count > 1)
        return gs_fail(GS_ERROR_INVALID, "-o names one output, but there are %zu inputs",
                       job->inputs.count);
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *source = job->inputs.items[k];
        if (job->goal == GOAL_OBJECTS)
            GS_TRY(cli_compile(b, job, source, output_for(b, job, source, "o")));
        else
            GS_TRY(
                compile_device_code(b, job, source, output_for(b, job, source, job->code_suffix)));
    }
    return GS_OK;
}

static gs_status leave_to_nvcc(cli_builder *b, const cli_job *job) {
    gs_strings command = start_command(b, job);
    gs_strings_extend(&command, job->dependencies.items);
    gs_strings_extend(&command, job->linking.items);
    gs_strings_extend(&command, job->inputs.items);
    add(&command, job->is_debug ? "-G" : "-lineinfo", NULL);
    if (job->language)
        add(&command, "-x", job->language);
    if (job->output_directory)
        add(&command, "-odir", job->output_directory);
    return finish_command(b, &command, job->output);
}

/* Objects register themselves, so all that a device link has to leave is an empty object. */
static gs_status link_device_code(cli_builder *b, const cli_job *job) {
    const char *empty = cli_scratch_path(b, ".c");
    const char text[] = "typedef int nothing;\n";
    gs_strings command = start_command(b, &(cli_job){.inputs = job->inputs});
    GS_TRY(gs_file_write(empty, text, strlen(text)));
    add(&command, "-c", empty);
    return finish_command(b, &command, output_for(b, job, "a_dlink", "o"));
}

gs_status cli_job_run(cli_builder *b, const cli_job *job) {
    gs_strings objects = {&b->arena};
    if (job->goal == GOAL_DEVICE_LINK)
        return link_device_code(b, job);
    bool has_options_file =
        gs_strings_has(&job->options, "-optf") || gs_strings_has(&job->options, "--options-file");
    if (job->goal == GOAL_OTHER || gs_strings_has(&job->options, "--dryrun") ||
        gs_strings_has(&job->options, "-dryrun") || (!job->inputs.count && !has_options_file))
        return leave_to_nvcc(b, job);
    if (job->goal == GOAL_OBJECTS || job->goal == GOAL_DEVICE_CODE)
        return compile_each(b, job);
    for (size_t k = 0; k < job->inputs.count; k++) {
        const char *input = job->inputs.items[k];
        gs_strings_add(&objects, cli_is_source(job, input) ? cli_scratch_path(b, ".o") : input);
        GS_TRY(gs_arena_status(&b->arena));
        if (objects.items[k] != input)
            GS_TRY(cli_compile(b, job, input, objects.items[k]));
    }
    return cli_link(b, job, &objects, job->output);
}
