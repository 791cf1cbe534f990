/* What every build needs: a scratch folder, and a way to run compilers.
 *
 * A build that is interrupted, as by Ctrl-C, must leave no process and no scratch file behind. So
 * while a builder is open, those signals only set a flag. The build then fails, closing the builder
 * cleans up, and the caller raises the signal again. */
#include "base/command.h"
#include "base/string.h"
#include "cli/build/build.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

/* How signals are handled belongs to the process, so only one builder can be open at a time. */
static struct sigaction previous_actions[GS_LENGTH(interrupts)];
static struct sigaction previous_child_action;
static volatile sig_atomic_t caught_signal;
static bool is_open;

static void note_signal(int number) {
    caught_signal = number;
}

static void catch_signals(void) {
    for (size_t k = 0; k < GS_LENGTH(interrupts); k++)
        if (sigaction(interrupts[k], NULL, &previous_actions[k]) == 0 &&
            previous_actions[k].sa_handler != SIG_IGN)
            sigaction(interrupts[k], &(struct sigaction){.sa_handler = note_signal}, NULL);
    /* While SIGCHLD is ignored, no child leaves an exit status: neither nvcc, nor the steps that
     * nvcc runs, since it inherits the setting. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &previous_child_action);
}

static void restore_signals(void) {
    for (size_t k = 0; k < GS_LENGTH(interrupts); k++)
        sigaction(interrupts[k], &previous_actions[k], NULL);
    sigaction(SIGCHLD, &previous_child_action, NULL);
}

gs_status cli_builder_open(cli_builder *builder) {
    catch_signals();
    is_open = true;
    cli_descendants_follow(&builder->descendants, &builder->arena);
    GS_TRY(cli_toolkit_open(&builder->arena, &builder->toolkit));
    const char *temporary = getenv("TMPDIR");
    if (temporary && !cli_is_plain(temporary))
        return gs_fail(
            GS_ERROR_INVALID,
            "nvcc cannot work in TMPDIR, because its path has a quote, a comma, a dollar sign, a "
            "backslash or a line break in it; set TMPDIR to another directory");
    return gs_directory_temporary(builder->scratch);
}

/* A mismatched toolkit can still do some jobs, so it is mentioned only when the compiler failed. */
static void print_mismatch(cli_builder *builder) {
    const char *mismatch = cli_toolkit_mismatch(&builder->arena, &builder->toolkit);
    if (mismatch)
        fprintf(stderr, "gridstride: %s\n", mismatch);
}

int cli_builder_close(cli_builder *builder, gs_status status) {
    if (caught_signal)
        cli_descendants_kill(&builder->descendants);
    if (*builder->scratch)
        gs_directory_remove(builder->scratch);
    if (is_open) {
        restore_signals();
        cli_descendants_release();
    }
    builder->signal = caught_signal;

    int exit_status = 0;
    if (builder->signal) {
        exit_status = EXIT_SIGNAL + builder->signal;
    } else if (status != GS_OK && builder->exit_status) {
        print_mismatch(builder);
        exit_status = builder->exit_status;
    } else if (status != GS_OK) {
        exit_status = cli_own_error();
    }
    gs_arena_free(&builder->arena);
    return exit_status;
}

const char *cli_scratch_path(cli_builder *builder, const char *suffix) {
    builder->scratch_count++;
    return gs_format(&builder->arena, "%s/%d%s", builder->scratch, builder->scratch_count, suffix);
}

/* Passes the caught signal on, and gives the compiler a second to remove its own files.
 * cli_builder_close kills whatever is left. */
static void interrupt_compiler(cli_builder *builder, gs_child *compiler) {
    enum { PAUSES = 100, PAUSE_MICROSECONDS = 10000 };
    cli_descendants_signal(&builder->descendants, caught_signal);
    for (int k = 0; k < PAUSES && !gs_child_poll(compiler); k++)
        usleep(PAUSE_MICROSECONDS);
}

gs_status cli_execute(cli_builder *builder, const gs_strings *command) {
    const gs_command run = {.words = command, .log = builder->log, .interrupted = &caught_signal};
    gs_child compiler;
    if (caught_signal)
        return gs_fail(GS_ERROR_IO, "the build was interrupted");
    GS_TRY(gs_command_run(&run, &compiler));
    if (caught_signal) {
        interrupt_compiler(builder, &compiler);
        return gs_fail(GS_ERROR_IO, "the build was interrupted");
    }
    if (compiler.state != GS_CHILD_EXITED)
        return gs_fail(GS_ERROR_COMPILE, "the compiler was ended by signal %d (%s)",
                       compiler.signal, strsignal(compiler.signal));
    builder->exit_status = compiler.exit_status;
    return builder->exit_status ? gs_fail(GS_ERROR_COMPILE, "nvcc failed") : GS_OK;
}
