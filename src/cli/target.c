/* Choosing the device for a target, and getting it ready to run. */
#include "cli/target.h"

#include "base/library.h"
#include "cli/build/build.h"
#include "cli/cli.h"
#include "cli/maker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *cli_target_name(const cli_target *t) {
    return t->files.count ? t->files.items[0] : t->words[0];
}

static void show_only_gpu(gs_arena *arena, long ordinal) {
    const char *visible = gs_environment("CUDA_VISIBLE_DEVICES");
    for (long k = 0; visible && k < ordinal && strchr(visible, ','); k++)
        visible = strchr(visible, ',') + 1;
    setenv("CUDA_VISIBLE_DEVICES",
           visible ? gs_substring(arena, visible, strcspn(visible, ","))
                   : gs_format(arena, "%ld", ordinal),
           1);
}

static gs_status choose_device(const cli_target *t, bool prefers_gpu, cli_builder *b) {
    const char *name = t->device ? t->device : gs_environment("GRIDSTRIDE_DEVICE");
    bool asks_for_simulator = t->capability || t->seed || t->is_reversed;
    gs_device_info info = {sizeof info};
    if (t->is_observed && t->device && strcmp(name, "sim") != 0 && strcmp(name, "cpu") != 0)
        return gs_fail(GS_ERROR_INVALID,
                       "only the simulator can check and profile, so --device cannot be %s", name);
    if (!t->device && (t->is_observed || asks_for_simulator || !prefers_gpu))
        return GS_OK;
    if (name && (strcmp(name, "sim") == 0 || strcmp(name, "cpu") == 0))
        return GS_OK;
    if (gs_device_query(name ? name : "cuda", &info) != GS_OK)
        return name ? gs_fail(GS_ERROR_UNAVAILABLE, "%s", cli_cause()) : GS_OK;
    if (strncmp(info.name, "cuda:", 5) != 0)
        return GS_OK;
    if (asks_for_simulator)
        return gs_fail(GS_ERROR_INVALID,
                       "--reverse, --arch and --seed are for the simulator, not for %s", name);
    b->is_for_gpu = true;
    b->capability = info.capability;
    if (name && strchr(name, ':'))
        show_only_gpu(&b->arena, strtol(info.name + 5, NULL, 10));
    return GS_OK;
}

static gs_status set_up_simulator(const cli_target *t, cli_builder *b) {
    if (t->capability)
        setenv("GRIDSTRIDE_SIM_ARCH", gs_format(&b->arena, "%d", t->capability), 1);
    if (t->seed)
        setenv("GRIDSTRIDE_SIM_SEED", t->seed, 1);
    if (t->is_reversed)
        setenv("GRIDSTRIDE_SIM_REVERSE", "1", 1);
    if (t->is_debug || t->is_observed)
        setenv("GRIDSTRIDE_SIM_PTX", t->is_debug ? "debug" : "optimised", 1);
    if (t->is_observed && !t->device)
        setenv("GRIDSTRIDE_DEVICE", "sim", 1);
    if (t->is_one_ptx)
        setenv("GRIDSTRIDE_ONE_PTX", "1", 1);
    const char *capability = gs_environment("GRIDSTRIDE_SIM_ARCH");
    return capability ? cli_read_capability(capability, &b->capability) : GS_OK;
}

static gs_status build_sources(const cli_target *t, cli_builder *b, int *program) {
    gs_strings words = {&b->arena};
    bool has_standard = false;
    for (size_t k = 0; k < t->flags.count; k++)
        has_standard |=
            !strncmp(t->flags.items[k], "-std", 4) || !strncmp(t->flags.items[k], "--std", 5);
    gs_strings_extend(&words, (const char *[]){"--extended-lambda", "--expt-relaxed-constexpr",
                                               has_standard ? NULL : "-std=c++20", NULL});
    if (t->is_debug)
        gs_strings_add(&words, "-G");
    gs_strings_extend(&words, t->flags.items);
    for (size_t k = 0; k < t->files.count; k++) {
        const char *file = t->files.items[k];
        if (access(file, R_OK) != 0)
            return gs_fail(GS_ERROR_IO, "cannot open %s: %s", file, strerror(errno));
        if (!cli_is_source(&(cli_job){.inputs = words}, file) && cli_who_made(file) == NO_PROGRAM &&
            strcmp(cli_suffix(file), ".a") != 0)
            return gs_fail(GS_ERROR_INVALID,
                           "%s is neither an executable nor a source (.cu, .cpp, .cc, .cxx, .c, "
                           ".ptx or .py); the program's own arguments go after --",
                           file);
        gs_strings_add(&words, file);
    }
    GS_TRY(gs_arena_status(&b->arena));
    GS_TRY(cli_builder_open(b));
    return cli_build_program(b, words.items, program);
}

static gs_status check_executable(const char *path, cli_maker made_by, const cli_builder *b) {
    if (made_by == REAL_NVCC && !b->is_for_gpu)
        return gs_fail(GS_ERROR_UNSUPPORTED,
                       "%s was built by the real nvcc, so it cannot be simulated. Rebuild it "
                       "from clean with `gridstride nvcc` in nvcc's place, or under `gridstride "
                       "run -- make`; or "
                       "give its source to `gridstride run`",
                       path);
    if (made_by == OUR_NVCC && b->is_for_gpu)
        return gs_fail(GS_ERROR_UNSUPPORTED,
                       "%s was built for the simulator; for a GPU, rebuild it with nvcc", path);
    return GS_OK;
}

static gs_status add_script(const cli_target *t, gs_strings *words) {
    const char *script = t->files.items[0];
    if (t->files.count > 1)
        return gs_fail(GS_ERROR_INVALID, "%s follows a script, whose own arguments go after --",
                       t->files.items[1]);
    if (access(script, R_OK) != 0)
        return gs_fail(GS_ERROR_IO, "cannot open %s: %s", script, strerror(errno));
    gs_strings_extend(words, (const char *[]){"python3", script, NULL});
    return GS_OK;
}

static gs_status prepare(cli_target *t, cli_builder *b, gs_strings *words, int *program) {
    const char *first = cli_target_name(t);
    cli_maker made_by = t->files.count || strchr(first, '/') ? cli_who_made(first) : NO_PROGRAM;
    bool is_executable = t->files.count == 1 && made_by != NO_PROGRAM && access(first, X_OK) == 0;
    bool is_script = t->files.count && strcmp(cli_suffix(first), ".py") == 0;
    bool builds = t->files.count && !is_executable && !is_script;
    t->is_one_program = builds || (is_executable && !is_script && made_by != A_SCRIPT);
    GS_TRY(choose_device(t, builds || is_script || made_by == REAL_NVCC, b));
    if (t->device)
        setenv("GRIDSTRIDE_DEVICE", b->is_for_gpu ? "cuda" : t->device, 1);
    if (!b->is_for_gpu)
        GS_TRY(set_up_simulator(t, b));
    if (builds) {
        gs_strings_add(words,
                       gs_substring(words->arena, first, (size_t)(cli_suffix(first) - first)));
        GS_TRY(build_sources(t, b, program));
        return b->is_for_gpu ? GS_OK : cli_stand_in(&b->arena, &b->toolkit);
    }
    if (t->flags.count)
        return gs_fail(GS_ERROR_INVALID,
                       "-I, -D and --nvcc-flags are for sources, and none was given");
    GS_TRY(check_executable(first, made_by, b));
    if (is_script)
        GS_TRY(add_script(t, words));
    else if (is_executable)
        gs_strings_add(words,
                       gs_format(words->arena, "%s%s", strchr(first, '/') ? "" : "./", first));
    if (b->is_for_gpu)
        return GS_OK;
    /* It may need no compiler. One that does will hear from the wrapper that there is none. */
    return cli_stand_in(&b->arena,
                        cli_toolkit_open(&b->arena, &b->toolkit) == GS_OK ? &b->toolkit : NULL);
}

int cli_target_run(cli_target *t) {
    cli_builder b = {.capability = DEFAULT_CAPABILITY, .wants_both = t->wants_both};
    gs_strings words = {t->files.arena};
    int program = -1;
    gs_status status = prepare(t, &b, &words, &program);
    gs_strings_extend(&words, (const char *const *)t->words);
    int failure = cli_builder_close(&b, status ? status : gs_arena_status(words.arena));
    t->signal = b.signal;
    return failure ? failure : cli_supervise(t, program, (char *const *)words.items);
}
