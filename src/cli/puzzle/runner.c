/* The runner for CUDA C. It is a second `gridstride puzzle` process, which runs under the checker
 * and the profiler. It compiles the student's file with NVRTC, launches each case through the
 * library's public functions, and leaves the results in the files that plan.c lists. */
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/puzzle/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

typedef struct runner {
    gs_arena arena;
    const char *folder, *kernel_name, *signature;
    gs_stream *stream;
    gs_module *module;
    gs_kernel *kernel;
    gs_array *arrays[PUZZLE_MAX_ARGUMENTS];
} runner;

/* Makes a failure of the shared library the command's own error; see cli_cause. */
static gs_status from_library(gs_status status) {
    return status == GS_OK ? GS_OK : gs_fail(status, "%s", cli_cause());
}

static const char *path_of(runner *r, const char *name) {
    return gs_format(&r->arena, "%s/%s", r->folder, name);
}

/* Sends all that this process prints from now on to a file in the folder. */
static gs_status print_to(runner *r, const char *name) {
    int file = open(path_of(r, name), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return gs_fail(GS_ERROR_IO, "cannot write in %s: %s", r->folder, strerror(errno));
    fflush(stdout);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
    return GS_OK;
}

/* Fails with NVRTC's log. That cites `path(line):`, which is changed to the `file:line:` that
 * editors understand and that our findings use. */
static gs_status fail_to_compile(runner *r, const char *path, const char *file) {
    const char *log = cli_cause();
    const char *mark = gs_format(&r->arena, "\n%s(", path);
    gs_text out = {.arena = &r->arena};
    log += strcspn(log, "\n"); /* the first line is the library's own */
    for (const char *citation = strstr(log, mark); citation; citation = strstr(log, mark)) {
        const char *line = citation + strlen(mark);
        int digits = (int)strspn(line, "0123456789");
        gs_text_format(&out, "%.*s\n%s:%.*s", (int)(citation - log), log, file, digits, line);
        log = line + digits;
        if (*log == ')')
            log++;
    }
    return gs_fail(GS_ERROR_COMPILE, "The file does not compile yet:\n%s%s", gs_text_string(&out),
                   log);
}

static gs_status compile(runner *r) {
    char *file;
    char *text;
    char here[PATH_MAX];
    size_t size;
    GS_TRY(gs_file_read(&r->arena, path_of(r, "source"), PATH_MAX, &file, &size));
    GS_TRY(gs_file_read(&r->arena, file, PUZZLE_MAX_BYTES, &text, &size));
    /* Cached code cites its file's absolute path. So that goes in the name, and an identical file
     * in another folder gets code of its own. */
    const char *path = *file != '/' && getcwd(here, sizeof here)
                           ? gs_format(&r->arena, "%s/%s", here, file)
                           : file;
    const char *include_dirs[] = {
        gs_substring(&r->arena, path, (size_t)(cli_base_name(path) - path)), NULL};
    GS_TRY(from_library(gs_stream_create(&r->stream, "sim", NULL)));
    gs_status status =
        gs_module_compile(r->stream, &r->module, text,
                          GS_OPTIONS(gs_module_options, .name = path, .include_dirs = include_dirs,
                                     .flags = (const char *[]){"-G", "-std=c++20", "-w", NULL}));
    if (status == GS_ERROR_COMPILE && strchr(cli_cause(), '\n'))
        return fail_to_compile(r, path, file);
    GS_TRY(from_library(status));
    status = gs_module_kernel(r->module, &r->kernel, r->kernel_name);
    if (status == GS_ERROR_INVALID && strstr(cli_cause(), "has no kernel"))
        return gs_fail(status, "%s has no kernel named %s. The puzzle launches\n    %s", file,
                       r->kernel_name, r->signature);
    return from_library(status);
}

static gs_status load_argument(runner *r, const json_t *argument, size_t case_index, size_t k,
                               gs_arg *arg) {
    gs_dtype dtype = json_is_true(json_object_get(argument, "is_int")) ? GS_I32 : GS_F32;
    char *data;
    size_t size;
    GS_TRY(gs_file_read(&r->arena,
                        path_of(r, gs_format(&r->arena, "%zu-%zu.before", case_index, k)),
                        PUZZLE_MAX_BYTES, &data, &size));
    if (!json_array_size(json_object_get(argument, "shape"))) {
        *arg = gs_arg_scalar(NULL, dtype, data);
        return GS_OK;
    }
    GS_TRY(
        from_library(gs_array_from_host(r->stream, &r->arrays[k], data, dtype,
                                        GS_SHAPE((int64_t)(size / gs_dtype_size(dtype))), NULL)));
    *arg = gs_arg_array(NULL, r->arrays[k]);
    return GS_OK;
}

static gs_status save_array(runner *r, size_t case_index, size_t k) {
    size_t size = (size_t)gs_array_count(r->arrays[k]) * gs_array_itemsize(r->arrays[k]);
    void *data = gs_arena_alloc(&r->arena, size);
    if (!data)
        return gs_fail_memory();
    GS_TRY(from_library(gs_array_read(r->stream, data, size, r->arrays[k])));
    return gs_file_write(path_of(r, gs_format(&r->arena, "%zu-%zu.after", case_index, k)), data,
                         size);
}

static gs_status run_case(runner *r, const json_t *json, size_t case_index) {
    const json_t *arguments = json_object_get(json, "arguments");
    size_t count = json_array_size(arguments);
    gs_launch_config config = {.size = sizeof config};
    gs_arg args[PUZZLE_MAX_ARGUMENTS];
    for (size_t d = 0; d < 3; d++) {
        config.grid[d] = json_integer_value(json_array_get(json_object_get(json, "grid"), d));
        config.block[d] = json_integer_value(json_array_get(json_object_get(json, "block"), d));
    }
    for (size_t k = 0; k < count && k < PUZZLE_MAX_ARGUMENTS; k++)
        GS_TRY(load_argument(r, json_array_get(arguments, k), case_index, k, &args[k]));
    const char *printed = gs_format(&r->arena, "%zu.printed", case_index);
    GS_TRY(print_to(r, printed));
    gs_status status = gs_launch(r->stream, r->kernel, &config, args, count);
    if (status == GS_ERROR_INVALID || status == GS_ERROR_TYPE) {
        unlink(path_of(r, printed));
        return gs_fail(status,
                       "The kernel does not fit the puzzle: %s. The puzzle launches\n    %s",
                       cli_cause(), r->signature);
    }
    GS_TRY(from_library(status));
    status = gs_stream_wait(r->stream);
    if (status != GS_OK) {
        /* A student does not need CUDA's name for the error, which comes first, in brackets. */
        static const char name_end[] = "): ";
        const char *cause = strstr(cli_cause(), name_end);
        return gs_fail(status, "The kernel was stopped: %s",
                       cause ? cause + strlen(name_end) : cli_cause());
    }
    for (size_t k = 0; k < PUZZLE_MAX_ARGUMENTS; k++)
        if (r->arrays[k])
            GS_TRY(save_array(r, case_index, k));
    return GS_OK;
}

static gs_status run_all(runner *r, json_t *plan) {
    json_t *cases;
    if (json_unpack(plan, "{ss ss so}", "kernel", &r->kernel_name, "signature", &r->signature,
                    "cases", &cases) != 0)
        return gs_fail(GS_ERROR_FORMAT, "%s has no plan", r->folder);
    GS_TRY(print_to(r, "loading"));
    gs_status status = compile(r);
    for (size_t case_index = 0; status == GS_OK && case_index < json_array_size(cases);
         case_index++) {
        status = run_case(r, json_array_get(cases, case_index), case_index);
        for (size_t k = 0; k < PUZZLE_MAX_ARGUMENTS; k++) {
            gs_array_release(r->arrays[k]);
            r->arrays[k] = NULL;
        }
    }
    return status;
}

int puzzle_run_plan(const char *folder) {
    runner r = {.folder = folder};
    json_t *plan = json_load_file(path_of(&r, "plan.json"), 0, NULL);
    gs_status status = run_all(&r, plan);
    if (status != GS_OK && plan)
        status = gs_file_write_in(&r.arena, folder, "problem",
                                  gs_format(&r.arena, "%s", gs_error_cause()));
    gs_module_release(r.module);
    gs_stream_release(r.stream);
    json_decref(plan);
    gs_arena_free(&r.arena);
    return status == GS_OK ? 0 : puzzle_print_error();
}
